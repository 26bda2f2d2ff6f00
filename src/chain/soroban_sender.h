/* Sends one Stellar account's transactions, so that each has its effect at most once whenever the process is killed.
 * The caller lets one thread at a time use a sender, and its database needs SOROBAN_SENDER_TABLES.
 *
 * A transaction is prepared, recorded, and only then sent. It is good for a minute of the ledger's own clock, and until
 * that has passed it is only ever sent again as it is. The network takes one at a time from an account, so an earlier
 * one that is still open is seen to its end first. */
#ifndef TALLYROD_CHAIN_SOROBAN_SENDER_H
#define TALLYROD_CHAIN_SOROBAN_SENDER_H

#include "chain/sender.h"
#include "chain/soroban.h"

#define SOROBAN_SENDER_TABLES                                                                                          \
    "CREATE TABLE envelopes ("                                                                                         \
    "    hash BYTEA PRIMARY KEY,"                                                                                      \
    "    account BYTEA NOT NULL,"                                                                                      \
    "    sequence BIGINT NOT NULL,"                                                                                    \
    "    state BIGINT NOT NULL,"                                                                                       \
    "    made_s BIGINT NOT NULL,"                                                                                      \
    "    raw BYTEA NOT NULL);"                                                                                         \
    "CREATE INDEX envelopes_in_order ON envelopes (account, sequence);"                                                \
    "CREATE INDEX open_envelopes ON envelopes (account) WHERE state = 0;"

/* In stroops. */
enum { SOROBAN_FEE_MAX = 200000000 };

struct soroban_sender {
    struct rpc rpc;
    struct db *db;
    struct hash network;
    struct identity key;
    int64_t poll_ms;
    int64_t fee_max; /* of a transaction's resources */

    struct sender_books books; /* of which only `settle` is used */
};

/* Waits for the account's last transaction, and simulates this one. If archived entries need a transaction of their own
 * first, it is that which is prepared, and `out_is_restoring` is set: send it, and prepare again.
 *
 * The attempt is signed. Its one unit of gas has the whole fee as its price, and `sent_block` is the ledger's time. */
MUST_USE enum status soroban_prepare(const struct soroban_sender *sender, struct arena *arena,
                                     const struct stellar_operation *operation, struct attempt *out,
                                     bool *out_is_restoring, struct error *error);
MUST_USE enum status soroban_record(struct db_transaction *transaction, struct address account,
                                    const struct attempt *prepared, struct error *error);
/* Sends the open transaction, if there is one, and settles it if it has ended. Call it after recording, and then every
 * ledger or so. A refusal is only logged, since a server can pass on what it claims to refuse. */
MUST_USE enum status soroban_tend(const struct soroban_sender *sender, struct arena *arena, bool *out_is_open,
                                  struct error *error);
/* For a transaction that the server does not show. ERR_CONFLICT, with the code TRANSACTION_DROPPED, if it is ours and
 * never will be in a ledger; or TRANSACTION_UNKNOWN, if the server has forgotten the ledgers that would tell. */
MUST_USE enum status soroban_check_alive(struct db *db, struct arena *arena, struct hash transaction,
                                         struct error *error);

#endif
