/* Reading the network's ERC-20 token. */
#ifndef TALLYROD_CHAIN_TOKEN_H
#define TALLYROD_CHAIN_TOKEN_H

#include "chain/eth.h"

#define TOKEN_AUTHORIZATION_USED "AuthorizationUsed(address,bytes32)"
#define TOKEN_TRANSFER_EVENT "Transfer(address,address,uint256)"

/* EIP-3009's call that anyone may send for a payer, with a key's signature or with any. */
#define TOKEN_RELAY_VRS                                                                                                \
    "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,bytes32)"
#define TOKEN_RELAY_BYTES "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,bytes)"

MUST_USE enum status token_read_balance(struct rpc rpc, struct arena *arena, const struct token *token,
                                        struct address account, struct amount *out, struct error *error);
/* Whether `spender` may take that much from the account. */
MUST_USE enum status token_check_allowance(struct rpc rpc, struct arena *arena, const struct token *token,
                                           struct address account, struct address spender, struct amount amount,
                                           bool *out, struct error *error);
struct contract_call token_approve_call(struct arena *arena, const struct token *token, struct address spender,
                                        struct amount amount);
/* Whether an EIP-3009 nonce had been used, or cancelled, as of a block. */
MUST_USE enum status token_read_authorization_used(struct rpc rpc, struct arena *arena, const struct token *token,
                                                   struct address account, struct hash nonce, int64_t block, bool *out,
                                                   struct error *error);
/* Fills in a token's name, version, symbol and decimals from its contract. */
MUST_USE enum status token_read(struct rpc rpc, struct arena *arena, struct address address, struct token *out,
                                struct error *error);
/* Checks the network file's decimals, symbol and EIP-712 domain against the contract. Wrong decimals or a wrong symbol
 * would misread every amount and limit, and a wrong domain would make every authorization worthless. */
MUST_USE enum status token_check(struct rpc rpc, struct arena *arena, const struct network *network,
                                 struct error *error);

#endif
