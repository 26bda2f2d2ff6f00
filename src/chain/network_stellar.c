/* The network file of a Stellar network. */
#include "chain/network_parts.h"

#include "base/text.h"
#include "codec/json.h"

#define TEST_PASSPHRASE "Test SDF Network ; September 2015"
#define PUBLIC_PASSPHRASE "Public Global Stellar Network ; September 2015"

static enum status read_contract(struct field field, struct address *out, struct error *error)
{
    TRY(field_address_on(FAMILY_STELLAR, field, out, error));
    return out->kind == ADDRESS_STELLAR_CONTRACT ? OK : FAIL_FIELD(field, error, "a contract's address starts with C");
}

/* The symbol and the contract follow from the asset, so they need not be there, and must agree if they are. */
static enum status read_token(struct field token, struct network *out, struct error *error)
{
    struct field symbol = field_get(token, "symbol");
    struct address written;
    const char *asset;
    int64_t decimals;

    TRY(field_object(token, KEYS("asset", "address", "symbol", "decimals"), error));
    TRY(field_text(field_get(token, "asset"), &asset, error));
    TRY_FIELD(network_set_asset(token.arena, out, asset, error), field_get(token, "asset"), error);
    if (field_present(field_get(token, "decimals")))
        TRY(field_integer(field_get(token, "decimals"), STELLAR_DECIMALS, STELLAR_DECIMALS, &decimals, error));
    if (field_present(symbol) && !json_equal(symbol.value, json_make(token.arena, "s", out->token.asset.symbol)))
        return FAIL_FIELD(symbol, error, "the asset's code is %s", out->token.asset.symbol);
    if (!field_present(field_get(token, "address")))
        return OK;
    TRY(read_contract(field_get(token, "address"), &written, error));
    if (!address_equal(written, out->token.address))
        return FAIL_FIELD(field_get(token, "address"), error, "under this passphrase the asset's contract is %s",
                          address_format(out->token.address).text);
    return OK;
}

enum status network_set_asset(struct arena *arena, struct network *network, const char *asset, struct error *error)
{
    struct stellar_asset parsed;

    network->token.name = text_trim(arena, asset);
    TRY(stellar_asset_parse(network->token.name, &parsed, error));
    if (parsed.code[0] == '\0')
        return FAIL(error, ERR_INPUT, "BAD_ASSET", "the token must be an issued asset, as CODE:ISSUER");
    network->token.asset = (struct asset){text_format(arena, "%s", parsed.code), STELLAR_DECIMALS};
    network->token.address =
        address_from_stellar(stellar_asset_contract(arena, stellar_network_id(network->passphrase), &parsed));
    return OK;
}

enum status network_read_stellar(struct field root, struct network *out, struct error *error)
{
    TRY(field_object(root,
                     KEYS("chain", "passphrase", "rpc_url", "node_url", "explorer_url", "token", "contracts",
                          "start_block", "poll_ms"),
                     error));
    out->confirmations = 0;
    TRY(field_text(field_get(root, "passphrase"), &out->passphrase, error));
    TRY(read_token(field_get(root, "token"), out, error));
    TRY(field_object(field_get(root, "contracts"), KEYS("vault"), error));
    return read_contract(field_get(field_get(root, "contracts"), "vault"), &out->vault, error);
}

json_t *network_stellar_to_json(struct arena *arena, const struct network *network)
{
    const struct token *token = &network->token;

    return json_make(arena, "{ss ss ss ss ss* s{ss ss ss si} s{ss} sI sI}", "chain", FAMILY_NAMES[FAMILY_STELLAR],
                     "passphrase", network->passphrase, "rpc_url", network->rpc_url, "node_url", network->node_url,
                     "explorer_url", network->explorer_url, "token", "asset", token->name, "address",
                     address_format(token->address).text, "symbol", token->asset.symbol, "decimals",
                     (int)token->asset.decimals, "contracts", "vault", address_format(network->vault).text,
                     "start_block", (json_int_t)network->start_block, "poll_ms", (json_int_t)network->poll_ms);
}

const char *network_stellar_name(const struct network *network)
{
    return text_equal(network->passphrase, PUBLIC_PASSPHRASE) ? "stellar:pubnet"
           : text_equal(network->passphrase, TEST_PASSPHRASE) ? "stellar:testnet"
                                                              : "stellar:local";
}
