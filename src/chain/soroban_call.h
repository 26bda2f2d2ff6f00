/* Calls of Soroban contracts, in the types that the rest of Tallyrod uses. No I/O. */
#ifndef TALLYROD_CHAIN_SOROBAN_CALL_H
#define TALLYROD_CHAIN_SOROBAN_CALL_H

#include "chain/chain.h"
#include "stellar/transaction.h"

/* Ledgers take 5 to 6 seconds. Whoever turns time into ledgers, or back, takes whichever errs on the safe side. */
enum { LEDGER_S_MIN = 5, LEDGER_S_MAX = 6 };

struct sc_value sc_party(struct arena *arena, struct address address);
/* False for another type, and for a muxed account. */
MUST_USE bool sc_to_party(struct sc_value value, struct address *out);

#define SOROBAN_CALL(arena, contract, function, ...)                                                                   \
    ((struct soroban_call){address_to_stellar(contract), (function), SC_LIST((arena), SC_VEC, __VA_ARGS__).list})

/* The lumen's own contract. */
struct address soroban_native_contract(struct arena *arena, const struct network *network);
struct soroban_call soroban_transfer(struct arena *arena, const struct network *network,
                                     struct plain_transfer transfer);
/* False unless it is a transfer of the network's token or of lumens. */
MUST_USE bool soroban_read_transfer(struct arena *arena, const struct network *network, const struct soroban_call *call,
                                    struct plain_transfer *out);

/* On Stellar a contract_call's data is an unsigned envelope, of which only the operation counts. `entry` is another's
 * authorisation that it carries, or NULL. */
struct contract_call soroban_pack(struct arena *arena, struct soroban_call call, const struct authorization *entry);

#endif
