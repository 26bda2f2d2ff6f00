/* What a wallet needs to know of the Soroban vault's calls. stellar/vault/interface.json says what each does. No I/O.
 */
#ifndef TALLYROD_CHAIN_VAULT_STELLAR_H
#define TALLYROD_CHAIN_VAULT_STELLAR_H

#include "chain/soroban_call.h"
#include "chain/vault.h"

/* False unless it is exactly one of the calls that vault_call makes. `approval` is left empty. */
MUST_USE bool vault_stellar_read_call(struct arena *arena, const struct network *network,
                                      const struct soroban_call *call, struct vault_request *out);

#endif
