#include "registry/erc8004.h"

#include <string.h>

#include "base/text.h"
#include "chain/erc8004.h"
#include "chain/logs.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "crypto/keccak.h"
#include "registry/reputation.h"

#define DATA_URI "data:application/json;base64,"
#define OWN_KEY "tallyrod"

enum { FEEDBACK_URI_PLACE = 6 };

static const char *wrap(struct arena *arena, const char *json)
{
    return text_format(arena, DATA_URI "%s", base64_encode(arena, bytes_from_text(json)));
}

static json_t *unwrap(struct arena *arena, const struct event_log *log, const char *types, size_t place)
{
    struct abi_value values;
    struct error unused;
    struct bytes bytes;
    json_t *json;

    if (abi_decode(arena, types, log->data, &values, &unused) != OK)
        return NULL;

    const char *uri = text_from_bytes(arena, values.items[place].bytes);
    if (!text_starts_with(uri, DATA_URI) || !base64_decode(arena, uri + strlen(DATA_URI), &bytes) ||
        json_parse(arena, bytes, &json, &unused) != OK)
        return NULL;
    return json_object_get(json, OWN_KEY);
}

json_t *erc8004_read_statement(struct arena *arena, const struct event_log *log)
{
    return unwrap(arena, log, "(string)", 0);
}

json_t *erc8004_read_feedback(struct arena *arena, const struct event_log *log)
{
    return unwrap(arena, log, "(uint64,int128,uint8,string,string,string,string,bytes32)", FEEDBACK_URI_PLACE);
}

/* An address may own identities that other programs made. Those are left alone. */
static enum status find_identity(const struct market *market, struct arena *arena, struct address agent,
                                 struct hash *out, struct error *error)
{
    struct log_search search = {.contract = market->network->identity_registry,
                                .topics = json_make(arena, "[s n s]",
                                                    hash_format(keccak256(bytes_from_text(IDENTITY_REGISTERED))).text,
                                                    hash_format(abi_to_hash(abi_address(agent))).text),
                                .first_block = market->network->start_block};
    struct event_logs logs;

    TRY(network_require(market->network, "identity_registry", error));
    TRY(logs_find_all(market->chain, arena, search, &logs, error));
    for (size_t i = 0; i < logs.count; i++) {
        if (erc8004_read_statement(arena, &logs.items[i]) != NULL) {
            *out = logs.items[i].topics[1];
            return OK;
        }
    }
    return FAIL_HINT(error, ERR_NOT_FOUND, "NO_IDENTITY", "it gets one by publishing its manifest with --on-chain",
                     "%s has no identity in the ERC-8004 registry", address_format(agent).text);
}

enum status erc8004_check_identity(const struct market *market, struct arena *arena, struct address agent,
                                   struct error *error)
{
    struct hash id;

    return find_identity(market, arena, agent, &id, error);
}

/* The ERC's registration file, for any program to read, with the signed statement in it. */
static enum status make_registration(struct arena *arena, const struct network *network,
                                     const struct statement *statement, const char **out, struct error *error)
{
    struct manifest manifest = {.name = "", .description = ""};
    bool is_active = statement->document[0] != '\0';
    json_t *services = json_make(arena, "[]");

    if (is_active) {
        TRY(statement_open(arena, statement, network->token.asset, &manifest, error));
        json_push(services, json_make(arena, "{ss ss}", "name", "web", "endpoint", manifest.endpoint));
    }

    json_t *file =
        json_make(arena, "{ss ss ss sO sb sb s[s] sO}", "type",
                  "https://eips.ethereum.org/EIPS/eip-8004#registration-v1", "name", manifest.name, "description",
                  manifest.description, "services", services, "x402Support", (manifest.protocols & PROTOCOLS_X402) != 0,
                  "active", is_active, "supportedTrust", "reputation", OWN_KEY, statement_to_json(arena, statement));
    *out = wrap(arena, json_compact(arena, file));
    return OK;
}

static enum status transact(const struct market *market, struct arena *arena, struct contract_call call,
                            struct hash *out, struct error *error)
{
    struct receipt receipt;

    TRY(market_transact(market, arena, call, &receipt, error));
    *out = receipt.transaction;
    return OK;
}

enum status erc8004_publish_statement(const struct market *market, struct arena *arena,
                                      const struct statement *statement, struct hash *out_transaction,
                                      struct error *error)
{
    struct address registry = market->network->identity_registry;
    const char *uri;
    struct hash id;

    TRY(make_registration(arena, market->network, statement, &uri, error));

    enum status status = find_identity(market, arena, statement->agent, &id, error);
    if (status != OK && error_is(error, "NO_IDENTITY"))
        return transact(market, arena,
                        eth_function(arena, registry, IDENTITY_REGISTER, ABI_TUPLE(arena, abi_text(uri))),
                        out_transaction, error);
    TRY(status);
    return transact(market, arena,
                    eth_function(arena, registry, IDENTITY_SET_URI, ABI_TUPLE(arena, abi_hash(id), abi_text(uri))),
                    out_transaction, error);
}

/* The tags and their scales, from 0 to 100, are those of the ERC's examples. */
enum status erc8004_publish_feedback(const struct market *market, struct arena *arena, const struct feedback *feedback,
                                     struct hash *out_transaction, struct error *error)
{
    const char *file = json_compact(arena, json_make(arena, "{sO}", OWN_KEY, feedback_to_json(arena, feedback)));
    bool is_rated = feedback->rating > 0;
    struct hash id;

    TRY(network_require(market->network, "reputation_registry", error));
    TRY(find_identity(market, arena, feedback->agent, &id, error));

    struct abi_value arguments =
        ABI_TUPLE(arena, abi_hash(id), abi_integer(is_rated ? 100 * feedback->rating / RATING_MAX : 100),
                  abi_integer(0), abi_text(is_rated ? "starred" : "successRate"), abi_text(""), abi_text(""),
                  abi_text(wrap(arena, file)), abi_hash(keccak256(bytes_from_text(file))));
    return transact(market, arena,
                    eth_function(arena, market->network->reputation_registry, REPUTATION_GIVE_FEEDBACK, arguments),
                    out_transaction, error);
}
