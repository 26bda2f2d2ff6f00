/* The index's events in the order in which it learnt of them, with its rollbacks among them. */
#ifndef TALLYROD_MARKET_FEED_H
#define TALLYROD_MARKET_FEED_H

#include <jansson.h>

#include "codec/amount.h"
#include "db/db.h"
#include "evm/address.h"

struct feed_item {
    int64_t sequence;
    int64_t job_id;   /* 0 for what is about no one job */
    bool is_rollback; /* which can concern any */
    const char *name; /* the escrow's event, or "RolledBack" */
    json_t *data;
};

struct feed_head {
    const char *identity; /* of this index: another's numbers mean nothing here */
    int64_t sequence;     /* the last, or 0 */
};

MUST_USE enum status feed_read_head(struct db *db, struct arena *arena, struct feed_head *out, struct error *error);
MUST_USE enum status feed_read(struct db *db, struct arena *arena, int64_t after, int64_t limit, struct feed_item **out,
                               size_t *out_count, struct error *error);

struct feed_filter {
    int64_t job_id;           /* or 0, for the jobs of */
    struct addresses clients; /* these, or with none, of anyone */
    int64_t limit;
};

/* Adds jobs' last events to a list, the newest first: each item's data, with its `time` and any `amount`. */
MUST_USE enum status feed_read_recent(struct db *db, struct arena *arena, struct asset token, struct feed_filter filter,
                                      json_t *list, struct error *error);

#endif
