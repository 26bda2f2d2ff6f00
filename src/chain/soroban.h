/* Stellar's RPC methods, in fixed types. */
#ifndef TALLYROD_CHAIN_SOROBAN_H
#define TALLYROD_CHAIN_SOROBAN_H

#include "chain/soroban_call.h"

/* ERR_INPUT, with the code WRONG_NETWORK, unless the server's network has that passphrase. */
MUST_USE enum status soroban_check_network(struct rpc rpc, struct arena *arena, const char *passphrase,
                                           struct error *error);

struct soroban_account {
    int64_t balance;  /* in stroops, less the reserve that it must keep */
    int64_t sequence; /* the last that it has used */
};

/* One that does not exist is ERR_CONFLICT, with the code ACCOUNT_NOT_FUNDED. */
MUST_USE enum status soroban_read_account(struct rpc rpc, struct arena *arena, struct hash account,
                                          struct soroban_account *out, struct error *error);

/* The ledger has an entry for a used nonce until the authorisation that used it ends, and may drop it after that. */
struct nonce_use {
    int64_t ledger; /* in which it was used; or 0 if it has no entry */
    int64_t latest_ledger;
};

MUST_USE enum status soroban_read_nonce(struct rpc rpc, struct arena *arena, struct address signer, uint64_t nonce,
                                        struct nonce_use *out, struct error *error);

/* In stroops, of the resources of a transfer that another has authorised. A payer that is a contract runs its own code,
 * at the sender's cost. */
enum { SOROBAN_RELAY_FEE_MAX = 5000000 };

struct simulation {
    int64_t ledger; /* the latest */
    struct sc_value result;
    struct resources resources;
    struct resources restoring; /* of a transaction that must restore archived entries first; or none */
};

/* A call that would fail is ERR_REVERTED. Its code is TRUSTLINE_MISSING, ACCOUNT_NOT_FUNDED, AUTHORIZATION_EXPIRED,
 * NOT_AUTHORIZED or REVERTED, and its detail has the host's words, with any contract's own number for the error. */
MUST_USE enum status soroban_simulate(struct rpc rpc, struct arena *arena, struct hash source,
                                      const struct stellar_operation *operation, struct simulation *out,
                                      struct error *error);

/* What a call that changes nothing gives, at the latest ledger, which must be no earlier than that one. */
MUST_USE enum status soroban_read(struct rpc rpc, struct arena *arena, struct soroban_call call, int64_t ledger,
                                  struct sc_value *out, struct error *error);

/* OK if the network has taken it, now or before. If it is refused, which is no proof that it cannot get there by
 * another way, that is ERR_REMOTE, with the code TRANSACTION_REFUSED. */
MUST_USE enum status soroban_send(struct rpc rpc, struct arena *arena, struct bytes envelope, struct error *error);

enum sighting_status { NOT_SEEN, SEEN_SUCCEEDED, SEEN_FAILED };

struct sighting {
    enum sighting_status status;
    int64_t oldest_s; /* when the first ledger that the server still has was closed, */
    int64_t latest_s; /* and the last */
    int64_t oldest_ledger;
    int64_t latest_ledger;

    int64_t ledger; /* these are of one that was seen */
    int64_t fee;
    struct bytes envelope;
};

MUST_USE enum status soroban_look_for(struct rpc rpc, struct arena *arena, struct hash transaction,
                                      struct sighting *out, struct error *error);
/* It has no logs. */
struct receipt soroban_receipt(struct arena *arena, struct hash transaction, const struct sighting *sighting);

struct event_search {
    struct address contract;
    json_t *topics; /* as getEvents takes them, or NULL */
    int64_t first_ledger;
    int64_t last_ledger; /* or BLOCK_LATEST */
    bool has_gap;        /* is set if the server, which keeps a week or less, had forgotten the first ones */
};

MUST_USE enum status soroban_find_events(struct rpc rpc, struct arena *arena, struct event_search *search,
                                         struct event_logs *out, struct error *error);
MUST_USE enum status soroban_open_event(struct arena *arena, const struct event_log *log, struct sc_values *out_topics,
                                        struct sc_value *out_value, struct error *error);

/* A transfer of the network's token that was authorised, and was unused before `first_ledger`. */
struct traced_transfer {
    struct address from;
    struct address to;
    uint64_t nonce;
    int64_t first_ledger;
    int64_t last_ledger;
};

struct trace {
    /* A transaction moved the token between those two, and names the nonce. No use of the authorisation can look
     * otherwise, but one that is not a plain call of `transfer` could be made to look so. */
    bool is_found;
    struct receipt receipt;
    bool is_over; /* no later ledger can take it */
    bool has_gap; /* so not finding it shows nothing */
};

MUST_USE enum status soroban_trace(struct rpc rpc, struct arena *arena, const struct network *network,
                                   const struct traced_transfer *traced, struct trace *out, struct error *error);

#endif
