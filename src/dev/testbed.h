/* Setting up the local Stellar network, which has a friendbot. The dollar's issuer also deploys the contracts, and its
 * key is the file `issuer` in the folder. */
#ifndef TALLYROD_DEV_TESTBED_H
#define TALLYROD_DEV_TESTBED_H

#include "chain/chain.h"
#include "dev/world.h"

/* The test network's, since x402's own clients know no other but the public one's. Every key here is new. */
#define TESTBED_PASSPHRASE "Test SDF Network ; September 2015"

/* Fills in the network's token, and its vault, which it deploys from that Wasm unless it has one. */
MUST_USE enum status testbed_deploy(struct rpc chain, struct arena *arena, struct world *world, const char *wasm_path,
                                    struct error *error);
/* Unless it exists. It gets 10,000 XLM. */
MUST_USE enum status testbed_create_account(struct rpc chain, struct arena *arena, struct address account,
                                            struct error *error);
/* Returns once it is in a ledger. The account needs a trustline. */
MUST_USE enum status testbed_mint(struct rpc chain, struct arena *arena, const struct world *world,
                                  struct address account, struct amount amount, struct hash *out, struct error *error);

#endif
