#include "chain/network.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "http/client.h"

enum { SYMBOL_BYTES_MAX = 16, CONFIRMATIONS_DEFAULT = 2, POLL_MS_DEFAULT = 2000 };

static enum status read_url(struct field field, const char **out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    TRY_IN(http_url_parse(field.arena, text, out, error), error, "%s", field.path);
    return OK;
}

enum status network_read_fallbacks(struct field list, struct network *out, struct error *error)
{
    TRY(field_array(list, FALLBACK_URLS_MAX, &out->fallback_count, error));
    for (size_t i = 0; i < out->fallback_count; i++)
        TRY(read_url(field_at(list, i), &out->fallback_urls[i], error));
    return OK;
}

static enum status read_token(struct field field, struct token *out, struct error *error)
{
    int64_t decimals;

    TRY(field_object(field, KEYS("address", "name", "version", "symbol", "decimals"), error));
    TRY(field_address(field_get(field, "address"), &out->address, error));
    TRY(field_text(field_get(field, "name"), &out->name, error));
    TRY(field_text(field_get(field, "version"), &out->version, error));
    TRY(field_text(field_get(field, "symbol"), &out->asset.symbol, error));
    if (out->asset.symbol[0] == '\0' || strlen(out->asset.symbol) > SYMBOL_BYTES_MAX)
        return FAIL_FIELD(field_get(field, "symbol"), error, "must have 1 to %d characters", SYMBOL_BYTES_MAX);
    TRY(field_integer(field_get(field, "decimals"), 0, ASSET_DECIMALS_MAX, &decimals, error));
    out->asset.decimals = (unsigned)decimals;
    return OK;
}

static enum status read_optional_contract(struct field field, const struct network *network, struct address *out,
                                          struct error *error)
{
    struct address address;

    if (field.value == NULL)
        return OK;
    TRY(field_address(field, &address, error));
    if (address_equal(address, network->escrow) || network_is_arbiter(network, address))
        return FAIL_FIELD(field, error, "must be a contract of its own, and not the escrow or an arbiter");
    *out = address;
    return OK;
}

static enum status read_network(struct field root, struct network *out, struct error *error)
{
    struct field contracts = field_get(root, "contracts");

    *out = (struct network){.confirmations = CONFIRMATIONS_DEFAULT, .poll_ms = POLL_MS_DEFAULT};
    TRY(field_object(root,
                     KEYS("chain_id", "rpc_url", "fallback_rpc_urls", "node_url", "token", "contracts", "start_block",
                          "confirmations", "poll_ms"),
                     error));
    TRY(field_integer(field_get(root, "chain_id"), 1, INT64_C(1) << 53, &out->chain_id, error));
    TRY(read_url(field_get(root, "rpc_url"), &out->rpc_url, error));
    if (field_get(root, "fallback_rpc_urls").value != NULL)
        TRY(network_read_fallbacks(field_get(root, "fallback_rpc_urls"), out, error));
    TRY(read_url(field_get(root, "node_url"), &out->node_url, error));
    TRY(read_token(field_get(root, "token"), &out->token, error));
    TRY(field_object(contracts, KEYS("escrow", "arbiter", UMA_ARBITER_NAME, "channel"), error));
    TRY(field_address(field_get(contracts, "escrow"), &out->escrow, error));
    TRY(field_address(field_get(contracts, "arbiter"), &out->arbiter, error));
    TRY(read_optional_contract(field_get(contracts, UMA_ARBITER_NAME), out, &out->uma_arbiter, error));
    TRY(read_optional_contract(field_get(contracts, "channel"), out, &out->channel, error));
    TRY(field_quantity(field_get(root, "start_block"), &out->start_block, error));
    /* A null is refused: it is more often a script's slip than a wish for the default. */
    if (field_get(root, "confirmations").value != NULL)
        TRY(field_integer(field_get(root, "confirmations"), 0, 10000, &out->confirmations, error));
    if (field_get(root, "poll_ms").value != NULL)
        TRY(field_integer(field_get(root, "poll_ms"), 10, 600000, &out->poll_ms, error));
    return OK;
}

enum status network_read(struct arena *arena, const char *path, struct network *out, struct error *error)
{
    json_t *json;

    TRY(json_read_file(arena, path, &json, error));
    TRY_IN(read_network(field_root(arena, json, ""), out, error), error, "%s", path);
    return OK;
}

json_t *network_to_json(struct arena *arena, const struct network *network)
{
    const struct token *token = &network->token;
    json_t *json = json_make(arena, "{sI ss ss}", "chain_id", (json_int_t)network->chain_id, "rpc_url",
                             network->rpc_url, "node_url", network->node_url);

    json_put(json, "token",
             json_make(arena, "{ss ss ss ss si}", "address", address_format(token->address).text, "name", token->name,
                       "version", token->version, "symbol", token->asset.symbol, "decimals",
                       (int)token->asset.decimals));
    json_put(json, "contracts",
             json_make(arena, "{ss ss}", "escrow", address_format(network->escrow).text, "arbiter",
                       address_format(network->arbiter).text));
    if (!address_is_zero(network->uma_arbiter))
        json_put(json_object_get(json, "contracts"), UMA_ARBITER_NAME,
                 json_make(arena, "s", address_format(network->uma_arbiter).text));
    if (!address_is_zero(network->channel))
        json_put(json_object_get(json, "contracts"), "channel",
                 json_make(arena, "s", address_format(network->channel).text));
    json_put(json, "start_block", json_make(arena, "I", (json_int_t)network->start_block));
    json_put(json, "confirmations", json_make(arena, "I", (json_int_t)network->confirmations));
    json_put(json, "poll_ms", json_make(arena, "I", (json_int_t)network->poll_ms));
    return json;
}

bool network_is_uma(const struct network *network, struct address address)
{
    return !address_is_zero(address) && address_equal(address, network->uma_arbiter);
}

bool network_is_arbiter(const struct network *network, struct address address)
{
    return address_equal(address, network->arbiter) || network_is_uma(network, address);
}

bool network_is_channel(const struct network *network, struct address address)
{
    return !address_is_zero(address) && address_equal(address, network->channel);
}

bool network_strands_funds(const struct network *network, struct address address)
{
    return address_is_zero(address) || address_equal(address, network->token.address) ||
           address_equal(address, network->escrow) || network_is_arbiter(network, address) ||
           network_is_channel(network, address);
}

size_t network_custodians(const struct network *network, struct address out[CUSTODIANS_MAX])
{
    const struct address all[CUSTODIANS_MAX] = {network->escrow, network->arbiter, network->uma_arbiter,
                                                network->channel};
    size_t count = 0;

    for (size_t i = 0; i < CUSTODIANS_MAX; i++) {
        if (!address_is_zero(all[i]))
            out[count++] = all[i];
    }
    return count;
}

enum status network_read_address(const struct network *network, struct field field, struct address *out,
                                 struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    text = text_trim(field.arena, text);
    if (strcasecmp(text, UMA_ARBITER_NAME) == 0 && address_is_zero(network->uma_arbiter))
        return FAIL_FIELD(field, error, "the network file has no contracts." UMA_ARBITER_NAME);
    if (strcasecmp(text, "channel") == 0 && address_is_zero(network->channel))
        return FAIL_FIELD(field, error, "the network file has no contracts.channel");
    if (strcasecmp(text, "escrow") == 0)
        *out = network->escrow;
    else if (strcasecmp(text, "channel") == 0)
        *out = network->channel;
    else if (strcasecmp(text, "arbiter") == 0)
        *out = network->arbiter;
    else if (strcasecmp(text, UMA_ARBITER_NAME) == 0)
        *out = network->uma_arbiter;
    else if (strcasecmp(text, network->token.asset.symbol) == 0)
        *out = network->token.address;
    else if (strncasecmp(text, "0x", 2) == 0)
        return field_address(field, out, error);
    else
        return FAIL_FIELD(
            field, error,
            "\"%s\" is neither an address nor one of the names escrow, arbiter, uma_arbiter, channel and %s", text,
            network->token.asset.symbol);
    return OK;
}

bool network_amount_is_native(const struct network *network, struct field amount)
{
    const char *text = json_string_value(amount.value);

    return text != NULL && strcasestr(text, network->token.asset.symbol) == NULL &&
           strcasestr(text, ASSET_NATIVE.symbol) != NULL;
}

struct address_text network_name(const struct network *network, struct address address)
{
    struct address_text name = address_format(address);

    if (address_equal(address, network->escrow))
        text_copy(name.text, sizeof name.text, "escrow");
    else if (address_equal(address, network->arbiter))
        text_copy(name.text, sizeof name.text, "arbiter");
    else if (network_is_uma(network, address))
        text_copy(name.text, sizeof name.text, UMA_ARBITER_NAME);
    else if (network_is_channel(network, address))
        text_copy(name.text, sizeof name.text, "channel");
    else if (address_equal(address, network->token.address))
        text_copy(name.text, sizeof name.text, network->token.asset.symbol);
    return name;
}

const char *network_folder(struct arena *arena, const struct network *network, const char *folder)
{
    return path_join(arena, folder,
                     text_format(arena, "%" PRId64 "-%s", network->chain_id, address_format(network->escrow).text));
}
