/* What can be asked of a network, whichever family it is of. On Stellar a block is a ledger, which is final at once. */
#ifndef TALLYROD_CHAIN_CHAIN_H
#define TALLYROD_CHAIN_CHAIN_H

#include "chain/eth.h"

/* That the RPC URL leads to the network, and that its contracts and its token are what the file says. */
MUST_USE enum status chain_check_network(struct rpc rpc, struct arena *arena, const struct network *network,
                                         struct error *error);
MUST_USE enum status chain_head(struct rpc rpc, struct arena *arena, struct block *out, struct error *error);
/* The time that the next block would have, as near as can be told. */
MUST_USE enum status chain_now(struct rpc rpc, struct arena *arena, int64_t *out_s, struct error *error);

/* Of the coin that pays for gas, and of the network's token. On Stellar an account that does not exist, or has no
 * trustline, is a failure that names that; chain_or_nothing turns it into a balance of zero. */
MUST_USE enum status chain_native_balance(struct rpc rpc, struct arena *arena, struct address account,
                                          struct amount *out, struct error *error);
MUST_USE enum status chain_token_balance(struct rpc rpc, struct arena *arena, const struct token *token,
                                         struct address account, struct amount *out, struct error *error);
MUST_USE enum status chain_or_nothing(enum status status, struct amount *balance, const struct error *error);
/* What to set aside for a call that would take that much gas on an EVM chain. */
MUST_USE enum status chain_call_cost(struct rpc rpc, struct arena *arena, int64_t gas, struct amount *out,
                                     struct error *error);
/* ERR_CONFLICT, with the code NOT_ENOUGH_GAS, unless the account has that much of the chain's own coin. */
MUST_USE enum status chain_check_gas(struct rpc rpc, struct arena *arena, struct address account, struct amount cost,
                                     struct error *error);

struct plain_transfer {
    struct address from;
    struct address to;
    struct amount amount;
    bool is_native;
};

/* `out_value` is what must be sent with the call. */
struct contract_call chain_transfer_call(struct arena *arena, const struct network *network,
                                         struct plain_transfer transfer, struct amount *out_value);

/* One that is in no block is ERR_NOT_FOUND. */
MUST_USE enum status chain_receipt(struct rpc rpc, struct arena *arena, struct hash transaction, struct receipt *out,
                                   struct error *error);
/* Waits for a transaction to be in a block. If it is not in time: ERR_UNREACHABLE, NOT_MINED. */
MUST_USE enum status chain_wait_receipt(struct rpc rpc, struct arena *arena, struct hash transaction,
                                        struct patience patience, struct receipt *out, struct error *error);
/* For a receipt that did not succeed: always ERR_REVERTED, with the reason if trying the call again shows one. */
MUST_USE enum status chain_explain_failure(struct rpc rpc, struct arena *arena, const struct receipt *receipt,
                                           struct contract_call call, struct error *error);
/* How much of the network's token the transaction moved from the one to the other. */
struct amount chain_paid_in(struct arena *arena, const struct network *network, const struct receipt *receipt,
                            struct address from, struct address to);
/* As that family's tools write it, which for Stellar is without the 0x. Reading takes either. */
struct hash_text chain_format_hash(enum family family, struct hash transaction);
MUST_USE enum status chain_read_hash(struct field field, struct hash *out, struct error *error);

#endif
