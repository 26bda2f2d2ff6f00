/* Stellar's RPC methods, in fixed types. */
#ifndef TALLYROD_CHAIN_SOROBAN_H
#define TALLYROD_CHAIN_SOROBAN_H

#include "chain/rpc.h"
#include "stellar/transaction.h"

/* ERR_INPUT, with the code WRONG_NETWORK, unless the server's network has that passphrase. */
MUST_USE enum status soroban_check_network(struct rpc rpc, struct arena *arena, const char *passphrase,
                                           struct error *error);
/* The last that the account has used. One that does not exist is ERR_NOT_FOUND, with the code ACCOUNT_NOT_FUNDED. */
MUST_USE enum status soroban_read_sequence(struct rpc rpc, struct arena *arena, struct hash account, int64_t *out,
                                           struct error *error);

struct simulation {
    int64_t ledger; /* the latest */
    struct sc_value result;
    /* For an operation with none, the entries that it needs, unsigned. Nothing says that they are harmless. */
    struct authorization *entries;
    size_t entry_count;
    struct resources resources;
    struct resources restoring; /* of a transaction that must restore archived entries first; or none */
};

/* A call that would fail is ERR_REVERTED. Its code is TRUSTLINE_MISSING, ACCOUNT_NOT_FUNDED, AUTHORIZATION_EXPIRED,
 * NOT_AUTHORIZED or REVERTED, and its detail has the host's words, with any contract's own number for the error. */
MUST_USE enum status soroban_simulate(struct rpc rpc, struct arena *arena, struct hash source,
                                      const struct stellar_operation *operation, struct simulation *out,
                                      struct error *error);

/* OK if the network has taken it, now or before. If it is refused, which is no proof that it cannot get there by
 * another way, that is ERR_REMOTE, with the code TRANSACTION_REFUSED. */
MUST_USE enum status soroban_send(struct rpc rpc, struct arena *arena, struct bytes envelope, struct error *error);

enum sighting_status { NOT_SEEN, SEEN_SUCCEEDED, SEEN_FAILED };

struct sighting {
    enum sighting_status status;
    int64_t oldest_s; /* when the first ledger that the server still has was closed, */
    int64_t latest_s; /* and the last */
};

MUST_USE enum status soroban_look_for(struct rpc rpc, struct arena *arena, struct hash transaction,
                                      struct sighting *out, struct error *error);

#endif
