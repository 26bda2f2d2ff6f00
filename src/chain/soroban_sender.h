/* Sends one Stellar account's transactions, so that each request has its effect at most once whenever the process is
 * killed. The caller lets one thread at a time use a sender, and its database needs SOROBAN_SENDER_TABLES.
 *
 * A transaction is recorded before it is sent, and is good only for a short time. Until that has passed on the ledger's
 * own clock it is only ever sent again as it is. The network takes one at a time from an account, so an earlier one
 * that is still open is seen to its end first. */
#ifndef TALLYROD_CHAIN_SOROBAN_SENDER_H
#define TALLYROD_CHAIN_SOROBAN_SENDER_H

#include "chain/soroban.h"
#include "db/db.h"

#define SOROBAN_SENDER_TABLES                                                                                          \
    "CREATE TABLE envelopes ("                                                                                         \
    "    account BYTEA NOT NULL,"                                                                                      \
    "    request_id TEXT NOT NULL,"                                                                                    \
    "    operation BYTEA NOT NULL,"                                                                                    \
    "    state BIGINT NOT NULL,"                                                                                       \
    "    hash BYTEA NOT NULL,"                                                                                         \
    "    sequence BIGINT NOT NULL,"                                                                                    \
    "    made_s BIGINT NOT NULL,"                                                                                      \
    "    last_s BIGINT NOT NULL,"                                                                                      \
    "    raw BYTEA NOT NULL,"                                                                                          \
    "    PRIMARY KEY (account, request_id));"                                                                          \
    "CREATE INDEX open_envelopes ON envelopes (account) WHERE state = 0;"

struct soroban_sender {
    struct rpc rpc;
    struct db *db;
    struct hash network;
    struct identity key;
    uint32_t inclusion_fee; /* these two are in stroops */
    uint32_t fee_ceiling;
    int64_t lifetime_s; /* of a transaction */
    int64_t poll_ms;
};

/* Returns once the operation has succeeded in a ledger, after restoring any archived entries that it needs. Only the
 * authorisation entries that it has are sent, so judge and sign those first.
 *
 * The same request id gives the first result again; with another operation, ERR_CONFLICT. One that failed in a ledger
 * is ERR_REVERTED, with the code TRANSACTION_FAILED, for good. After any other failure it may be tried again under that
 * id. ERR_CONFLICT, with the code TRANSACTION_UNKNOWN, means that the server has forgotten the ledgers that would show.
 */
MUST_USE enum status soroban_submit(const struct soroban_sender *sender, struct arena *arena, const char *request_id,
                                    const struct stellar_operation *operation, struct hash *out, struct error *error);

#endif
