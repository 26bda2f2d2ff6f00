#include "chain/token.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "chain/typed.h"

static struct contract_call getter(struct arena *arena, struct address token, const char *signature)
{
    return eth_function(arena, token, signature, ABI_NOTHING);
}

enum status token_read_balance(struct rpc rpc, struct arena *arena, const struct token *token, struct address account,
                               struct amount *out, struct error *error)
{
    struct abi_value arguments = ABI_TUPLE(arena, abi_address(account));

    return eth_read_amount(rpc, arena, eth_function(arena, token->address, "balanceOf(address)", arguments), out,
                           error);
}

enum status token_read_authorization_used(struct rpc rpc, struct arena *arena, const struct token *token,
                                          struct address account, struct hash nonce, int64_t block, bool *out,
                                          struct error *error)
{
    struct abi_value arguments = ABI_TUPLE(arena, abi_address(account), abi_hash(nonce));
    struct abi_value state;

    TRY(eth_read_at(rpc, arena, eth_function(arena, token->address, "authorizationState(address,bytes32)", arguments),
                    block, "(bool)", &state, error));
    *out = abi_to_bool(state.items[0]);
    return OK;
}

static enum status read_text(struct rpc rpc, struct arena *arena, struct address token, const char *signature,
                             const char **out, struct error *error)
{
    struct abi_value result;

    TRY_IN(eth_read(rpc, arena, getter(arena, token, signature), "(string)", &result, error), error,
           "cannot read the token's %s", signature);
    *out = text_from_bytes(arena, result.items[0].bytes);
    return OK;
}

enum status token_read(struct rpc rpc, struct arena *arena, struct address address, struct token *out,
                       struct error *error)
{
    int64_t decimals;

    out->address = address;
    TRY(read_text(rpc, arena, address, "name()", &out->name, error));
    TRY(read_text(rpc, arena, address, "version()", &out->version, error));
    TRY(read_text(rpc, arena, address, "symbol()", &out->asset.symbol, error));
    TRY(eth_read_integer(rpc, arena, getter(arena, address, "decimals()"), &decimals, error));
    if (decimals > ASSET_DECIMALS_MAX)
        return FAIL(error, ERR_INPUT, "WRONG_TOKEN", "the token has %" PRId64 " decimals, over the limit of %d",
                    decimals, ASSET_DECIMALS_MAX);
    out->asset.decimals = (unsigned)decimals;
    return OK;
}

enum status token_check(struct rpc rpc, struct arena *arena, const struct network *network, struct error *error)
{
    const struct token *token = &network->token;
    struct abi_value domain;
    const char *symbol;
    int64_t decimals;

    TRY(eth_read_integer(rpc, arena, getter(arena, token->address, "decimals()"), &decimals, error));
    if (decimals != token->asset.decimals)
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "mend token.decimals in the network file",
                         "the token has %" PRId64 " decimals, but the network file says %u", decimals,
                         token->asset.decimals);
    TRY(read_text(rpc, arena, token->address, "symbol()", &symbol, error));
    if (strcasecmp(symbol, token->asset.symbol) != 0)
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "mend token.symbol in the network file",
                         "the token's symbol is \"%s\", but the network file says \"%s\"", symbol, token->asset.symbol);
    TRY(eth_read(rpc, arena, getter(arena, token->address, "DOMAIN_SEPARATOR()"), "(bytes32)", &domain, error));
    if (!hash_equal(abi_to_hash(domain.items[0]), typed_token_domain(arena, network)))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "mend token.name and token.version in the network file",
                         "the token's EIP-712 domain is not \"%s\", version \"%s\"", token->name, token->version);
    return OK;
}

enum status token_check_allowance(struct rpc rpc, struct arena *arena, const struct token *token,
                                  struct address account, struct address spender, struct amount amount, bool *out,
                                  struct error *error)
{
    struct abi_value allowance;

    TRY(eth_read(rpc, arena,
                 eth_function(arena, token->address, "allowance(address,address)",
                              ABI_TUPLE(arena, abi_address(account), abi_address(spender))),
                 "(uint256)", &allowance, error));
    *out = u256_compare(allowance.items[0].word, u256_from_amount(amount)) >= 0;
    return OK;
}

struct contract_call token_approve_call(struct arena *arena, const struct token *token, struct address spender,
                                        struct amount amount)
{
    return eth_function(arena, token->address, "approve(address,uint256)",
                        ABI_TUPLE(arena, abi_address(spender), abi_amount(amount)));
}
