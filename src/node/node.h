/* `tallyrod node`: follows the chain, serves the marketplace and the registry, and may run tasks. It holds no account's
 * key, and no Pact token but its orchestrator's. */
#ifndef TALLYROD_NODE_NODE_H
#define TALLYROD_NODE_NODE_H

#include "blob/stores.h"
#include "chain/network.h"
#include "db/db.h"
#include "evidence/client.h"
#include "http/server.h"

struct orchestrator_settings;

/* Each URL may be NULL. */
struct dashboard_settings {
    const char *wallet_url;         /* where the owner's page is */
    const char *local_accounts_url; /* the local chain's stand-in for a browser wallet */
    struct kernel_client kernel;    /* whose holdouts and log it shows */
};

struct node_settings {
    struct db_home home;
    struct http_front front;
    const struct blob_stores *stores;
    uint64_t storage_bytes_max;
    int64_t retention_s;
    struct http_limits limits; /* whose exempt token is that of the agents which the operator hosts */
    const char *trigger_token; /* these two may be NULL */
    const char *register_token;
    const struct orchestrator_settings *orchestrator; /* or NULL */
    struct dashboard_settings dashboard;
};

/* Serves until the process is asked to stop. */
MUST_USE enum status node_serve(struct arena *arena, const struct network *network, struct http_client *http,
                                const struct node_settings *settings, struct error *error);

#endif
