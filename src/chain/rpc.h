/* A JSON-RPC 2.0 client, for a chain or for a Tallyrod wallet. A call that gets no answer, an error page, a request to
 * slow down, or a replica that lacks its block is repeated with backoff. So one that has an effect needs a request id,
 * or must be harmless to repeat. */
#ifndef TALLYROD_CHAIN_RPC_H
#define TALLYROD_CHAIN_RPC_H

#include "chain/network.h"
#include "http/client.h"

enum { RPC_REPLY_BYTES_MAX = 16 << 20 };

struct rpc {
    struct http_client *http;
    enum family family;
    const char *service; /* for errors: "the chain" */
    const char *url;
    const char *bearer;            /* or NULL */
    const char *request_id;        /* sent as Idempotency-Key; or NULL */
    int64_t timeout_ms;            /* of one try */
    struct rpc_failover *failover; /* or NULL; shared by the copies of this struct, on any thread */
    struct rpc_floor *floor;       /* likewise */
};

/* For a short while after a transaction of our own, what is read at the latest block is read no earlier than its block,
 * which a replica that lags then refuses. */
void rpc_raise_floor(struct rpc rpc, int64_t block);
int64_t rpc_floor(struct rpc rpc); /* or -1 */

struct rpc rpc_for_chain(struct http_client *http, const char *url);
/* With the network's fallbacks: when one URL gives no answer the next is tried, and kept for as long as it answers.
 * None is used until it has shown that it serves the network's chain. The arena must outlast the result. */
struct rpc rpc_for_network(struct arena *arena, struct http_client *http, const struct network *network);

/* The result, which may be null. A revert is ERR_REVERTED, decoded; a wallet's refusal is the error that the wallet
 * had; and any other error object is ERR_REMOTE. */
MUST_USE enum status rpc_call(struct rpc rpc, struct arena *arena, const char *method, json_t *parameters,
                              struct field *out, struct error *error);

/* The two halves of rpc_call, for a caller that passes the reply on. It is an object with a `result` or an `error`. */
MUST_USE enum status rpc_exchange(struct rpc rpc, struct arena *arena, const char *method, json_t *parameters,
                                  json_t **out_reply, struct error *error);
MUST_USE enum status rpc_read_reply(struct rpc rpc, struct arena *arena, const char *method, json_t *reply,
                                    struct field *out, struct error *error);

/* The error object from which rpc_read_reply gets this error back. */
json_t *rpc_error_to_json(struct arena *arena, const struct error *error);

/* Field readers blame the input. Round a reader of a result, this blames whoever sent it. */
MUST_USE enum status rpc_blame(struct rpc rpc, enum status status, struct error *error);

#endif
