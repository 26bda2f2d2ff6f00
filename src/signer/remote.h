/* A signer that speaks Ethereum's JSON-RPC methods for signing, as Web3Signer and custody services do. */
#ifndef TALLYROD_SIGNER_REMOTE_H
#define TALLYROD_SIGNER_REMOTE_H

#include "chain/rpc.h"
#include "chain/signer.h"

struct remote_place {
    const char *url;
    const char *bearer; /* or NULL */
};

/* It asks nothing yet. The arena must outlast it. */
struct signer remote_signer(struct arena *arena, struct http_client *http, struct remote_place place,
                            struct address address, int64_t timeout_ms);
/* Checks that the service has that account. A zero address is filled in, if the service has only one. */
MUST_USE enum status remote_find_account(struct arena *arena, struct http_client *http, struct remote_place place,
                                         struct address *address, struct error *error);

#endif
