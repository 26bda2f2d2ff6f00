/* `tallyrod dev`: a local chain with the contracts, a wallet, a node and the example agents, each a child process. */
#ifndef TALLYROD_DEV_DEV_H
#define TALLYROD_DEV_DEV_H

#include <stdio.h>

#include "brain/model.h"
#include "evm/address.h"
#include "http/client.h"

/* Blocks must come well within the wait for a receipt. */
enum { DEV_PORT_COUNT = 20, DEV_BLOCK_TIME_S_MAX = 60 };

struct dev_settings {
    const char *folder;
    const char *anvil; /* or NULL to look beside the executable, and then in PATH */
    int64_t port;
    int64_t block_time_s;     /* 0 mines each transaction at once */
    const char *database_url; /* for the node and the gates; or NULL */
    bool agents;
    bool specialists;
    enum family family;
    bool threshold;
    const struct model_settings *model; /* for the agents to think with, or NULL */

    /* Called when all is ready, with the contents of dev.json; or after the demo, with its summary. */
    void (*on_ready)(void *context, json_t *result);
    void *context;

    /* An anvil that is already running, in place of our own; and a token on it, in place of the test dollar. */
    const char *chain_url;
    struct address token;
    struct address minter;

    bool demo;
    bool once;
    const char *input_path; /* or NULL */
    FILE *story;            /* where the demo is told */
};

/* Runs until the process is asked to stop, or with `once` until the demo is over. */
MUST_USE enum status dev_run(struct arena *arena, struct http_client *http, const struct dev_settings *settings,
                             struct error *error);

/* Mints tokens for an address or a named account of a running local chain, and tops up its gas. */
MUST_USE enum status dev_fund(struct arena *arena, struct http_client *http, const char *folder, const char *who,
                              const char *amount_text, json_t **out, struct error *error);

/* ERR_UNREACHABLE unless a local chain is running in the folder. */
MUST_USE enum status dev_check_running(struct arena *arena, const char *folder, struct error *error);
/* The config of an account, of "owner", of "node", of "specialist", or of "guest", which has only the network. */
const char *dev_config_path(struct arena *arena, const char *folder, const char *name);

#endif
