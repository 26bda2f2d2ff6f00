/* Stellar's encodings. XDR is in base64, and a key is its seed in hexadecimal. */
#include "probe.h"

#include "base/text.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "evm/field.h"
#include "stellar/transaction.h"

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

    TRY(field_base64(field_get(request, "xdr"), &bytes, error));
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
    struct identity_signature signature;
    struct hash task_id;
    int64_t line;

    TRY(read_signer(request, &key, &network, error));
    TRY(field_base64(field_get(request, "entry"), &bytes, error));

    struct xdr xdr = xdr_open(request.arena, bytes);
    struct authorization entry = authorization_read(&xdr);
    TRY(xdr_finish(&xdr, "an authorisation", error));
    struct hash digest = sha256(authorization_preimage(request.arena, network, &entry));
    if (field_present(field_get(request, "task_id"))) {
        TRY(field_hash(field_get(request, "task_id"), &task_id, error));
        TRY(field_integer(field_get(request, "line"), 0, UINT32_MAX, &line, error));
        signature = identity_sign(key, authorization_line_digest(request.arena, digest, task_id, (uint32_t)line));
        authorization_set_line_signature(request.arena, &entry, task_id, (uint32_t)line, BYTES_OF(signature.bytes));
    } else {
        signature = identity_sign(key, digest);
        authorization_set_signature(request.arena, &entry, BYTES_OF(signature.bytes));
    }
    authorization_put(&out, &entry);
    reply_xdr(reply, "entry", request.arena, buffer_bytes(&out));
    return OK;
}

static enum status read_envelope(struct field request, struct stellar_transaction *out, struct error *error)
{
    struct bytes bytes;

    TRY(field_base64(field_get(request, "envelope"), &bytes, error));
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

const struct operation stellar_operations[] = {
    {"stellar_address", address},
    {"stellar_asset_contract", asset_contract},
    {"stellar_value", value},
    {"stellar_sign_entry", sign_entry},
    {"stellar_sign_envelope", sign_envelope},

    {NULL, NULL},
};
