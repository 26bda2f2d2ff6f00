/* Stellar's encodings, and its RPC client and sender. XDR is in base64, and a key is its seed in hexadecimal. */
#include "probe.h"

#include "base/text.h"
#include "chain/soroban_sender.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "evm/field.h"

static enum status read_base64(struct field field, struct bytes *out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    return base64_decode(field.arena, text, out) ? OK : FAIL_FIELD(field, error, "it is not base64");
}

static enum status read_signer(struct field request, struct identity *out_key, struct hash *out_network,
                               struct error *error)
{
    const char *passphrase;
    struct hash seed;

    TRY(field_hash(field_get(request, "key"), &seed, error));
    TRY(field_text(field_get(request, "passphrase"), &passphrase, error));
    *out_key = identity_from_seed(request.arena, seed.bytes);
    *out_network = stellar_network_id(passphrase);
    return OK;
}

static void reply_xdr(json_t *reply, const char *key, struct arena *arena, struct bytes bytes)
{
    reply_text(reply, key, base64_encode(arena, bytes));
}

static enum status address(struct field request, json_t *reply, struct error *error)
{
    struct stellar_address parsed;
    const char *text;

    TRY(field_text(field_get(request, "text"), &text, error));
    TRY(stellar_address_parse(text, &parsed, error));

    struct sc_value value = sc_address(request.arena, parsed);
    INVARIANT(sc_to_address(value, &parsed));
    reply_text(reply, "text", stellar_address_format(parsed).text);
    reply_xdr(reply, "xdr", request.arena, sc_encode(request.arena, value));
    return OK;
}

static enum status asset_contract(struct field request, json_t *reply, struct error *error)
{
    struct stellar_asset asset;
    const char *passphrase;
    const char *text;

    TRY(field_text(field_get(request, "asset"), &text, error));
    TRY(field_text(field_get(request, "passphrase"), &passphrase, error));
    TRY(stellar_asset_parse(text, &asset, error));
    reply_text(
        reply, "contract",
        stellar_address_format(stellar_asset_contract(request.arena, stellar_network_id(passphrase), &asset)).text);
    return OK;
}

static enum status value(struct field request, json_t *reply, struct error *error)
{
    struct sc_value decoded;
    struct amount amount;
    struct bytes bytes;

    TRY(read_base64(field_get(request, "xdr"), &bytes, error));
    TRY(sc_decode(request.arena, bytes, &decoded, error));
    if (sc_to_amount(decoded, &amount)) {
        reply_text(reply, "amount", amount_format(amount, (struct asset){"USDC", STELLAR_DECIMALS}).text);
        decoded = sc_amount(request.arena, amount);
    }
    reply_xdr(reply, "xdr", request.arena, sc_encode(request.arena, decoded));
    return OK;
}

/* With a `task_id` and a `line`, it is signed for the vault. */
static enum status sign_entry(struct field request, json_t *reply, struct error *error)
{
    struct buffer out = {.arena = request.arena};
    struct identity key;
    struct hash network;
    struct bytes bytes;
    struct hash task_id;
    int64_t line;

    TRY(read_signer(request, &key, &network, error));
    TRY(read_base64(field_get(request, "entry"), &bytes, error));

    struct xdr xdr = xdr_open(request.arena, bytes);
    struct authorization entry = authorization_read(&xdr);
    TRY(xdr_finish(&xdr, "an authorisation", error));
    if (field_present(field_get(request, "task_id"))) {
        TRY(field_hash(field_get(request, "task_id"), &task_id, error));
        TRY(field_integer(field_get(request, "line"), 0, UINT32_MAX, &line, error));
        authorization_sign_line(request.arena, network, &entry, key, task_id, (uint32_t)line);
    } else {
        authorization_sign(request.arena, network, &entry, key);
    }
    authorization_put(&out, &entry);
    reply_xdr(reply, "entry", request.arena, buffer_bytes(&out));
    return OK;
}

static enum status read_envelope(struct field request, struct stellar_transaction *out, struct error *error)
{
    struct bytes bytes;

    TRY(read_base64(field_get(request, "envelope"), &bytes, error));
    return stellar_envelope_decode(request.arena, bytes, out, error);
}

static enum status sign_envelope(struct field request, json_t *reply, struct error *error)
{
    struct stellar_transaction transaction;
    struct identity key;
    struct hash network;

    TRY(read_signer(request, &key, &network, error));
    TRY(read_envelope(request, &transaction, error));
    reply_text(reply, "hash", hash_format(stellar_transaction_hash(request.arena, network, &transaction)).text);
    reply_xdr(reply, "envelope", request.arena, stellar_envelope_encode(request.arena, network, &transaction, &key));
    return OK;
}

/* The operation of an `envelope`, with whatever entries the simulation asks of its source if it has none; or `trust`.
 */
static enum status read_operation(struct field request, const struct soroban_sender *sender,
                                  struct stellar_operation *out, struct error *error)
{
    struct stellar_transaction transaction;
    struct simulation simulation;
    const char *asset;

    if (field_present(field_get(request, "trust"))) {
        *out = (struct stellar_operation){.type = OPERATION_CHANGE_TRUST};
        TRY(field_text(field_get(request, "trust"), &asset, error));
        return stellar_asset_parse(asset, &out->trusted, error);
    }
    TRY(read_envelope(request, &transaction, error));
    *out = transaction.operation;
    if (out->entry_count > 0)
        return OK;
    TRY(soroban_simulate(sender->rpc, request.arena, sender->key.id, out, &simulation, error));
    out->entries = simulation.entries;
    out->entry_count = simulation.entry_count;
    return OK;
}

static void close_client(void *http)
{
    http_client_close(http);
}

static enum status submit(struct field request, json_t *reply, struct error *error)
{
    static const char *const migrations[] = {SOROBAN_SENDER_TABLES};
    static const struct db_schema schema = {"probe", migrations, COUNT_OF(migrations)};
    struct soroban_sender sender = {.inclusion_fee = 100, .fee_ceiling = 1000000000, .lifetime_s = 600, .poll_ms = 20};
    struct http_client *http = http_client_open();
    struct arena *arena = request.arena;
    struct stellar_operation operation;
    const char *passphrase;
    const char *request_id;
    const char *path;
    const char *url;
    struct hash hash;

    arena_defer(arena, close_client, http);
    TRY(read_signer(request, &sender.key, &sender.network, error));
    TRY(field_text(field_get(request, "passphrase"), &passphrase, error));
    TRY(field_text(field_get(request, "request_id"), &request_id, error));
    TRY(field_text(field_get(request, "database"), &path, error));
    TRY(field_text(field_get(request, "url"), &url, error));
    sender.rpc = rpc_for_chain(http, url);
    TRY(soroban_check_network(sender.rpc, arena, passphrase, error));
    TRY(db_open(path, &schema, &sender.db, error));
    db_close_with(arena, sender.db);
    TRY(read_operation(request, &sender, &operation, error));
    TRY(soroban_submit(&sender, arena, request_id, &operation, &hash, error));
    reply_text(reply, "hash", hash_format(hash).text + 2);
    return OK;
}

const struct operation stellar_operations[] = {
    {"stellar_address", address},
    {"stellar_asset_contract", asset_contract},
    {"stellar_value", value},
    {"stellar_sign_entry", sign_entry},
    {"stellar_sign_envelope", sign_envelope},
    {"stellar_submit", submit},
    {NULL, NULL},
};
