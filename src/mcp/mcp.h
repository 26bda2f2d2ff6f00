/* The marketplace as Model Context Protocol tools, for one agent under one Pact. docs/mcp.md is the manual. */
#ifndef TALLYROD_MCP_MCP_H
#define TALLYROD_MCP_MCP_H

#include "agent/trust.h"
#include "chain/network.h"
#include "http/client.h"
#include "mcp/files.h"
#include "mcp/toolbox.h"

/* The parts of `struct trust` that a job's terms alone can offend. */
enum limit {
    LIMIT_EVALUATORS,
    LIMIT_ARBITERS,
    LIMIT_REWARD_MIN,
    LIMIT_BOND_MAX,
    LIMIT_BOND_PER_REWARD_MAX,
    LIMIT_DELIVERY_WINDOW_MIN,
    LIMIT_DELIVERY_WINDOW_MAX,
    LIMIT_VOTING_WINDOW_MIN,
    LIMIT_DISPUTE_WINDOW_MIN,
    LIMIT_PAYOUT_WAIT_MAX,
    LIMIT_COUNT,
};

struct limit_source {
    const char *setting;
    bool is_owners; /* so a model cannot lift it; a default only warns */
};

/* Every call reads these, from its own thread. */
struct mcp_settings {
    const struct network *network;
    struct http_client *http;
    const char *wallet_url;
    const char *pact_token; /* or NULL, until `onboard` has been approved */
    const char *profile;    /* tells apart the servers that share a state folder */
    const char *state_folder;
    struct files files;
    struct http_guard guard;        /* for the URLs that a model fetches */
    const json_t *posting_defaults; /* for the arguments of post_job that are left out */
    struct trust trust;
    struct limit_source limits[LIMIT_COUNT];
};

/* The settings must outlive it. */
struct toolbox market_toolbox(struct mcp_settings *settings);

#endif
