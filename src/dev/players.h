/* The local chain's accounts: their funds, Pacts and configs. Each step does only what is still missing. */
#ifndef TALLYROD_DEV_PLAYERS_H
#define TALLYROD_DEV_PLAYERS_H

#include "chain/rpc.h"
#include "dev/world.h"

/* What the example providers demand, and the demo's second job does not give. */
enum { EXAMPLE_DELIVERY_WINDOW_S_MIN = 30 };

/* The network file, and the configs of the owner and of a guest, which need no Pact. */
MUST_USE enum status players_write_network(struct arena *arena, const struct world *world, struct error *error);
/* The wallet must be serving. */
MUST_USE enum status players_enrol(struct rpc chain, struct arena *arena, struct world *world, struct error *error);
/* The accounts' and the node's. Without agents a person plays each part, and gets longer to dispute. */
MUST_USE enum status players_write_configs(struct arena *arena, const struct world *world, bool agents,
                                           struct error *error);

/* The contents of dev.json. */
json_t *players_announcement(struct arena *arena, const struct world *world);
/* Gives the account gas and sends a mint, which anvil_wait waits for. */
MUST_USE enum status players_fund(struct rpc chain, struct arena *arena, const struct world *world,
                                  struct address account, struct amount amount, struct hash *out, struct error *error);

#endif
