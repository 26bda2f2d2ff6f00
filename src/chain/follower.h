/* Follows some contracts' logs into a database.
 *
 * Each step stores the logs of a range of blocks and a checkpoint, the number and hash of the range's last block, in
 * one transaction. The newest checkpoint is the cursor. When the chain no longer has that block, the follower rolls
 * back to the newest checkpoint that it does have, or to the start. A step writes only if the cursor is still the one
 * that it started from, so two followers of one database do no harm.
 *
 * A provider's replicas may lag. One that lacks the end of a range answers with no logs and no error, so the newest
 * blocks are each asked for by hash, which it refuses. The database needs this table:
 *
 *     CREATE TABLE checkpoints (number BIGINT PRIMARY KEY, hash BYTEA NOT NULL) */
#ifndef TALLYROD_CHAIN_FOLLOWER_H
#define TALLYROD_CHAIN_FOLLOWER_H

#include "chain/eth.h"
#include "db/db.h"

struct follower {
    struct rpc rpc;
    struct db *db;
    struct addresses contracts;
    json_t *topics; /* as eth_getLogs takes them, or NULL for every log */
    int64_t start_block;
    int64_t confirmations;
    bool needs_times; /* where a provider's logs have none, it then asks for each of their blocks */
    enum status (*apply)(struct db_transaction *transaction, struct arena *arena, struct event_logs logs,
                         struct error *error);
    /* Undoes what `apply` did for the blocks after this one. */
    enum status (*roll_back)(struct db_transaction *transaction, struct arena *arena, int64_t last_block,
                             struct error *error);
    /* The topics of the logs that cannot be done without, for a block that has too many to be fetched; or NULL. */
    json_t *(*essentials)(struct arena *arena);

    /* The follower's own; start them at zero. */
    int64_t range_blocks;
    bool was_refused;
    unsigned successes;
    unsigned absences; /* steps in a row that did not find the cursor's block */
};

/* Indexes one range, or rolls back. Call it again at once unless `out_idle` is set. */
MUST_USE enum status follower_step(struct follower *follower, struct arena *arena, bool *out_idle, struct error *error);

/* The last block indexed, or -1. */
MUST_USE enum status follower_read_cursor(struct db *db, struct arena *arena, int64_t *out, struct error *error);

#endif
