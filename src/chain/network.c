#include "chain/network_parts.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "http/client.h"

enum { SYMBOL_BYTES_MAX = 16, NAME_BYTES_MAX = 32 };

/* In the order of `enum contract`. The first two must be there. */
static const struct {
    const char *name;
    size_t offset;
} CONTRACTS[CONTRACT_COUNT] = {
    {"escrow", offsetof(struct network, escrow)},
    {"arbiter", offsetof(struct network, arbiter)},
    {"uma_arbiter", offsetof(struct network, uma_arbiter)},
    {"channel", offsetof(struct network, channel)},
    {"vault", offsetof(struct network, vault)},
    {"identity_registry", offsetof(struct network, identity_registry)},
    {"reputation_registry", offsetof(struct network, reputation_registry)},
};

enum { REQUIRED_CONTRACT_COUNT = 2 };

const char *const FAMILY_NAMES[] = {[FAMILY_EVM] = "evm", [FAMILY_STELLAR] = "stellar", NULL};

struct asset family_coin(enum family family)
{
    return family == FAMILY_STELLAR ? (struct asset){"XLM", STELLAR_DECIMALS} : (struct asset){"ETH", 18};
}

const char *network_caip(struct arena *arena, const struct network *network)
{
    return network->family == FAMILY_STELLAR ? network_stellar_name(network)
                                             : text_format(arena, "eip155:%" PRId64, network->chain_id);
}

const char *network_contract_name(enum contract contract)
{
    return CONTRACTS[contract].name;
}

struct address *network_contract(struct network *network, enum contract contract)
{
    return (struct address *)((char *)network + CONTRACTS[contract].offset);
}

static struct address contract_at(const struct network *network, size_t index)
{
    struct address address;

    memcpy(&address, (const char *)network + CONTRACTS[index].offset, sizeof address);
    return address;
}

/* NULL if it is none of them. */
static const char *contract_name(const struct network *network, struct address address)
{
    for (size_t i = 0; i < COUNT_OF(CONTRACTS) && !address_is_zero(address); i++) {
        if (address_equal(address, contract_at(network, i)))
            return CONTRACTS[i].name;
    }
    return NULL;
}

static enum status read_url(struct field field, const char **out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    TRY_IN(http_url_parse(field.arena, text, out, error), error, "%s", field.path);
    return OK;
}

enum status network_read_fallbacks(struct field list, struct network *out, struct error *error)
{
    if (out->family == FAMILY_STELLAR)
        return FAIL_FIELD(list, error, "a Stellar network takes no fallbacks");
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

static enum status check_names(struct field by_contract, struct error *error)
{
    const char *names[COUNT_OF(CONTRACTS) + 1] = {0};

    for (size_t i = 0; i < COUNT_OF(CONTRACTS); i++)
        names[i] = CONTRACTS[i].name;
    return field_object(by_contract, names, error);
}

enum status network_read_creations(struct field creations, struct network *out, struct error *error)
{
    if (creations.value == NULL)
        return OK;
    TRY(check_names(creations, error));
    for (size_t i = 0; i < COUNT_OF(CONTRACTS); i++) {
        if (field_get(creations, CONTRACTS[i].name).value != NULL)
            TRY(field_hash(field_get(creations, CONTRACTS[i].name), &out->creations[i], error));
    }
    return OK;
}

static enum status read_contracts(struct field contracts, struct network *out, struct error *error)
{
    TRY(check_names(contracts, error));
    for (size_t i = 0; i < COUNT_OF(CONTRACTS); i++) {
        struct field field = field_get(contracts, CONTRACTS[i].name);
        struct address address;

        if (i >= REQUIRED_CONTRACT_COUNT && field.value == NULL)
            continue;
        TRY(field_address(field, &address, error));
        if (i >= REQUIRED_CONTRACT_COUNT && contract_name(out, address) != NULL)
            return FAIL_FIELD(field, error, "must be a contract of its own, and not the %s",
                              contract_name(out, address));
        *network_contract(out, (enum contract)i) = address;
    }
    return OK;
}

static enum status read_evm(struct field root, struct network *out, struct error *error)
{
    TRY(field_object(root,
                     KEYS("chain", "chain_id", "rpc_url", "fallback_rpc_urls", "node_url", "explorer_url", "token",
                          "contracts", "creations", "start_block", "confirmations", "poll_ms"),
                     error));
    TRY(field_integer(field_get(root, "chain_id"), 1, INT64_C(1) << 53, &out->chain_id, error));
    if (field_get(root, "fallback_rpc_urls").value != NULL)
        TRY(network_read_fallbacks(field_get(root, "fallback_rpc_urls"), out, error));
    TRY(read_token(field_get(root, "token"), &out->token, error));
    TRY(read_contracts(field_get(root, "contracts"), out, error));
    TRY(network_read_creations(field_get(root, "creations"), out, error));
    /* A null is refused: it is more often a script's slip than a wish for the default. */
    if (field_get(root, "confirmations").value != NULL)
        TRY(field_integer(field_get(root, "confirmations"), 0, CONFIRMATIONS_MAX, &out->confirmations, error));
    return OK;
}

static enum status read_network(struct field root, struct network *out, struct error *error)
{
    size_t family = FAMILY_EVM;

    if (field_get(root, "chain").value != NULL)
        TRY(field_choice(field_get(root, "chain"), FAMILY_NAMES, &family, error));
    *out = (struct network){
        .family = (enum family)family, .confirmations = CONFIRMATIONS_DEFAULT, .poll_ms = NETWORK_POLL_MS_DEFAULT};
    TRY((out->family == FAMILY_STELLAR ? network_read_stellar : read_evm)(root, out, error));
    TRY(read_url(field_get(root, "rpc_url"), &out->rpc_url, error));
    TRY(read_url(field_get(root, "node_url"), &out->node_url, error));
    if (field_get(root, "explorer_url").value != NULL)
        TRY(read_url(field_get(root, "explorer_url"), &out->explorer_url, error));
    TRY(field_quantity(field_get(root, "start_block"), &out->start_block, error));
    if (field_get(root, "poll_ms").value != NULL)
        TRY(field_integer(field_get(root, "poll_ms"), NETWORK_POLL_MS_MIN, NETWORK_POLL_MS_MAX, &out->poll_ms, error));
    return OK;
}

enum status network_read(struct arena *arena, const char *path, struct network *out, struct error *error)
{
    json_t *json;

    TRY(json_read_file(arena, path, &json, error));
    TRY_IN(read_network(field_root(arena, json, ""), out, error), error, "%s", path);
    return OK;
}

json_t *network_creations_to_json(struct arena *arena, const struct network *network)
{
    json_t *json = json_make(arena, "{}");

    for (size_t i = 0; i < COUNT_OF(CONTRACTS); i++) {
        if (!hash_is_zero(network->creations[i]))
            json_put(json, CONTRACTS[i].name, json_make(arena, "s", hash_format(network->creations[i]).text));
    }
    return json;
}

json_t *network_to_json(struct arena *arena, const struct network *network)
{
    if (network->family == FAMILY_STELLAR)
        return network_stellar_to_json(arena, network);

    const struct token *token = &network->token;
    json_t *json = json_make(arena, "{sI ss ss}", "chain_id", (json_int_t)network->chain_id, "rpc_url",
                             network->rpc_url, "node_url", network->node_url);

    if (network->explorer_url != NULL)
        json_put(json, "explorer_url", json_make(arena, "s", network->explorer_url));
    json_put(json, "token",
             json_make(arena, "{ss ss ss ss si}", "address", address_format(token->address).text, "name", token->name,
                       "version", token->version, "symbol", token->asset.symbol, "decimals",
                       (int)token->asset.decimals));
    json_put(json, "contracts", json_make(arena, "{}"));
    for (size_t i = 0; i < COUNT_OF(CONTRACTS); i++) {
        if (!address_is_zero(contract_at(network, i)))
            json_put(json_object_get(json, "contracts"), CONTRACTS[i].name,
                     json_make(arena, "s", address_format(contract_at(network, i)).text));
    }
    json_put(json, "creations", network_creations_to_json(arena, network));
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

bool network_is_vault(const struct network *network, struct address address)
{
    return !address_is_zero(address) && address_equal(address, network->vault);
}

bool network_strands_funds(const struct network *network, struct address address)
{
    return address_is_zero(address) || address_equal(address, network->token.address) ||
           contract_name(network, address) != NULL;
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

bool network_lacks(const struct network *network, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(CONTRACTS); i++) {
        if (strcasecmp(name, CONTRACTS[i].name) == 0)
            return address_is_zero(contract_at(network, i));
    }
    return false;
}

enum status network_require(const struct network *network, const char *name, struct error *error)
{
    if (network_lacks(network, name))
        return FAIL(error, ERR_INPUT, "NO_SUCH_CONTRACT", "the network file has no contracts.%s", name);
    return OK;
}

enum status network_read_address(const struct network *network, struct field field, struct address *out,
                                 struct error *error)
{
    struct buffer names = {.arena = field.arena};
    const char *text;

    TRY(field_text(field, &text, error));
    text = text_trim(field.arena, text);
    if (strncasecmp(text, "0x", 2) == 0 || (network->family == FAMILY_STELLAR && strlen(text) > NAME_BYTES_MAX))
        return field_address_on(network->family, field, out, error);
    for (size_t i = 0; i < COUNT_OF(CONTRACTS); i++) {
        buffer_format(&names, "%s%s", i > 0 ? ", " : "", CONTRACTS[i].name);
        if (strcasecmp(text, CONTRACTS[i].name) != 0)
            continue;
        *out = contract_at(network, i);
        return address_is_zero(*out)
                   ? FAIL_FIELD(field, error, "the network file has no contracts.%s", CONTRACTS[i].name)
                   : OK;
    }
    *out = network->token.address;
    if (strcasecmp(text, network->token.asset.symbol) != 0)
        return FAIL_FIELD(field, error, "\"%s\" is neither an address nor one of the names %s and %s", text,
                          buffer_text(&names), network->token.asset.symbol);
    return OK;
}

bool network_amount_is_native(const struct network *network, struct field amount)
{
    const char *text = json_string_value(amount.value);

    return text != NULL && strcasestr(text, network->token.asset.symbol) == NULL &&
           strcasestr(text, family_coin(network->family).symbol) != NULL;
}

struct address_text network_name(const struct network *network, struct address address)
{
    struct address_text name = address_format(address);

    if (contract_name(network, address) != NULL)
        text_copy(name.text, sizeof name.text, contract_name(network, address));
    else if (address_equal(address, network->token.address))
        text_copy(name.text, sizeof name.text, network->token.asset.symbol);
    return name;
}

const char *network_store(struct arena *arena, const struct network *network, const char *name)
{
    bool is_stellar = network->family == FAMILY_STELLAR;

    return text_format(arena, "%" PRId64 "-%s%s%s", network->chain_id,
                       address_format(is_stellar ? network->vault : network->escrow).text, name[0] != '\0' ? "/" : "",
                       name);
}

const char *network_folder(struct arena *arena, const struct network *network, const char *folder)
{
    return path_join(arena, folder, network_store(arena, network, ""));
}
