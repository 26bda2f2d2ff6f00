/* What a local chain's folder holds, and the part of it that lasts from one run to the next.
 *
 *     dev.json       how to reach everything; there only while it all runs
 *     network.json   the network file                   config/   a config for each role
 *     world.json     addresses and Pact tokens          brains/   the example brains
 *     chain.json     the chain's state                      logs/     each child's output
 *     wallet/        keys and the ledger                state/    the node's index and blobs, and agents' journals
 *
 * network.json, config/ and brains/ are written anew at each start. */
#ifndef TALLYROD_DEV_WORLD_H
#define TALLYROD_DEV_WORLD_H

#include "chain/network.h"

enum role {
    ROLE_CLIENT,
    ROLE_PROVIDER,
    ROLE_EVALUATOR,
    ROLE_WATCHER,
    ROLE_PANEL,
    ROLE_BUYER,
    ROLE_SELLER,
    ROLE_USER,
    ROLE_ORCHESTRATOR
};

/* Each names its Pact in examples/pacts/. */
extern const char *const ROLE_NAMES[];

struct player {
    const char *name; /* of its account in the wallet */
    enum role role;
    struct address address;
    const char *pact_token; /* NULL until it has been funded and has a Pact */
};

enum { PLAYER_COUNT = 19 };

struct world {
    const char *folder;
    const char *wallet_url;
    bool is_split; /* then a co-signer serves its owner at the first of these, and calls the wallet at the second */
    const char *cosigner_url;
    const char *link_address;
    const char *accounts_url;
    const char *pages_url; /* or NULL, with no specialists */
    const char *node_token;
    const char *database_url; /* or NULL */
    struct {
        const char *url;
        const char *key;
        const char *owner_token;
        const char *agent_token;
    } kernel;
    struct network network; /* with a zero escrow until the contracts are deployed */
    struct address minter;
    struct player players[PLAYER_COUNT];
    size_t player_count; /* Stellar has none of those who deal in jobs */
};

const char *world_path(struct arena *arena, const struct world *world, const char *name);
/* NULL if there is none. */
const struct player *world_find_player(const struct world *world, const char *name);
/* A player's or a contract's name, or else the address. */
struct address_text world_name(const struct world *world, struct address address);

/* Reads world.json, if there is one, which must then be of that family, unless that is FAMILY_ANY.
 * Of the network it gives only the addresses and the start block. */
MUST_USE enum status world_load(struct arena *arena, const char *folder, enum family family, struct world *out,
                                struct error *error);
MUST_USE enum status world_save(struct arena *arena, const struct world *world, struct error *error);

#endif
