/* Setting up a development chain, with methods that only anvil has. */
#ifndef TALLYROD_DEV_ANVIL_H
#define TALLYROD_DEV_ANVIL_H

#include "chain/eth.h"
#include "dev/world.h"

/* A restored chain takes its time from this machine again, which runs it backwards if someone had wound it on. */
MUST_USE enum status anvil_keep_time(struct rpc chain, struct arena *arena, struct error *error);

/* Whether the chain lacks any of the contracts that can be added to an older folder. Their addresses become zero: a
 * chain that was killed soon after they were added has lost them. */
MUST_USE enum status anvil_find_missing(struct rpc chain, struct arena *arena, struct network *network, bool *out,
                                        struct error *error);
/* Deploys each contract whose address is zero, the token too, from a key that is then thrown away. Fills them in. */
MUST_USE enum status anvil_deploy(struct rpc chain, struct arena *arena, struct world *world, struct error *error);

/* Tops up the account's gas and sends the mint, without waiting for it. */
MUST_USE enum status anvil_fund(struct rpc chain, struct arena *arena, const struct world *world,
                                struct address account, struct amount amount, struct hash *out, struct error *error);
/* Registers the user's orchestrator and deposits from the user's balance, unless the user has ever deposited. */
MUST_USE enum status anvil_open_vault_account(struct rpc chain, struct arena *arena, const struct network *network,
                                              struct address user, struct amount deposit, struct address orchestrator,
                                              struct error *error);
MUST_USE enum status anvil_wait(struct rpc chain, struct arena *arena, struct hash transaction, const char *purpose,
                                struct error *error);

#endif
