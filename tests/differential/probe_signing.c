/* Hashes, addresses, signatures, transactions and keystores. */
#include "probe.h"

#include "codec/json.h"
#include "crypto/keccak.h"
#include "crypto/keystore.h"
#include "evm/field.h"
#include "evm/message.h"
#include "evm/transaction.h"

static void close_secret(void *secret)
{
    secret_close(secret);
}

static enum status read_key(struct field request, struct key **out, struct error *error)
{
    struct bytes scalar;

    TRY(field_hex(field_get(request, "key"), &scalar, error));
    TRY(key_open(scalar, out, error));
    key_close_with(request.arena, *out);
    return OK;
}

static enum status read_passphrase(struct field request, struct secret **out, struct error *error)
{
    const char *text;

    TRY(field_text(field_get(request, "passphrase"), &text, error));
    *out = secret_open(bytes_from_text(text));
    arena_defer(request.arena, close_secret, *out);
    return OK;
}

static enum status hash_pieces(struct field request, json_t *reply, struct error *error)
{
    struct field pieces = field_get(request, "pieces");
    struct keccak state = {0};

    for (size_t i = 0; i < json_array_size(pieces.value); i++) {
        struct bytes piece;

        TRY(field_hex(field_at(pieces, i), &piece, error));
        keccak_update(&state, piece);
    }
    reply_text(reply, "keccak", hash_format(keccak_finish(&state)).text);
    return OK;
}

static enum status hash_whole(struct field request, json_t *reply, struct error *error)
{
    struct bytes data;

    TRY(field_hex(field_get(request, "data"), &data, error));
    reply_text(reply, "keccak", hash_format(keccak256(data)).text);
    reply_text(reply, "sha256", hash_format(sha256(data)).text);
    return OK;
}

static enum status eip191(struct field request, json_t *reply, struct error *error)
{
    struct bytes message;

    TRY(field_hex(field_get(request, "message"), &message, error));
    reply_text(reply, "digest", hash_format(eip191_digest(message)).text);
    return OK;
}

static enum status eip712(struct field request, json_t *reply, struct error *error)
{
    struct eip712 hashed;

    TRY(eip712_hash(field_get(request, "typed_data"), &hashed, error));
    reply_text(reply, "digest", hash_format(hashed.digest).text);
    reply_text(reply, "separator", hash_format(hashed.domain_separator).text);
    return OK;
}

static enum status read_address(struct field request, json_t *reply, struct error *error)
{
    struct address address;

    TRY(field_address(field_get(request, "address"), &address, error));
    reply_text(reply, "address", address_format(address).text);
    return OK;
}

static enum status created_address(struct field request, json_t *reply, struct error *error)
{
    struct address sender;
    int64_t nonce;

    TRY(field_address(field_get(request, "sender"), &sender, error));
    TRY(field_quantity(field_get(request, "nonce"), &nonce, error));
    reply_text(reply, "address", address_format(transaction_created_address(request.arena, sender, nonce)).text);
    return OK;
}

static enum status sign(struct field request, json_t *reply, struct error *error)
{
    struct hash digest;
    struct key *key;

    TRY(read_key(request, &key, error));
    TRY(field_hash(field_get(request, "digest"), &digest, error));
    struct signature signature = key_sign(key, digest);
    reply_hex(reply, "signature", signature_encode(request.arena, &signature));
    reply_text(reply, "address", address_format(address_from_public_key(key_public(key))).text);
    return OK;
}

static enum status recover(struct field request, json_t *reply, struct error *error)
{
    struct address address;
    struct bytes signature;
    struct hash digest;

    TRY(field_hex(field_get(request, "signature"), &signature, error));
    TRY(field_hash(field_get(request, "digest"), &digest, error));
    TRY(address_recover(signature, digest, &address, error));
    reply_text(reply, "address", address_format(address).text);
    return OK;
}

static enum status read_transaction(struct field field, struct transaction *out, struct error *error)
{
    *out = (struct transaction){.creates_contract = !field_present(field_get(field, "to"))};
    if (!out->creates_contract)
        TRY(field_address(field_get(field, "to"), &out->to, error));
    TRY(field_quantity(field_get(field, "chainId"), &out->chain_id, error));
    TRY(field_quantity(field_get(field, "nonce"), &out->nonce, error));
    TRY(field_quantity(field_get(field, "gas"), &out->gas, error));
    TRY(field_u256(field_get(field, "maxPriorityFeePerGas"), &out->max_priority_fee_per_gas, error));
    TRY(field_u256(field_get(field, "maxFeePerGas"), &out->max_fee_per_gas, error));
    TRY(field_u256(field_get(field, "value"), &out->value, error));
    return field_hex(field_get(field, "data"), &out->data, error);
}

static enum status sign_transaction(struct field request, json_t *reply, struct error *error)
{
    struct transaction transaction;
    struct key *key;

    TRY(read_key(request, &key, error));
    TRY(read_transaction(field_get(request, "transaction"), &transaction, error));
    struct signature signature = key_sign(key, keccak256(transaction_preimage(request.arena, &transaction)));
    reply_hex(reply, "raw", transaction_encode(request.arena, &transaction, &signature));
    return OK;
}

static enum status encrypt_key(struct field request, json_t *reply, struct error *error)
{
    struct secret *passphrase;
    struct key *key;
    json_t *keystore;
    bool light;

    TRY(read_key(request, &key, error));
    TRY(read_passphrase(request, &passphrase, error));
    TRY(field_bool(field_get(request, "light"), &light, error));
    TRY(keystore_encrypt(request.arena, key, passphrase, light ? KEYSTORE_LIGHT : KEYSTORE_STANDARD, &keystore, error));
    json_put(reply, "keystore", keystore);
    return OK;
}

static enum status decrypt_key(struct field request, json_t *reply, struct error *error)
{
    struct secret *passphrase;
    struct key *key;

    TRY(read_passphrase(request, &passphrase, error));
    TRY(keystore_decrypt(request.arena, field_get(request, "keystore").value, passphrase, &key, error));
    reply_hex(reply, "key", key_scalar(key));
    key_close(key);
    return OK;
}

const struct operation signing_operations[] = {
    {"hash", hash_whole},
    {"hash_pieces", hash_pieces},
    {"eip191", eip191},
    {"eip712", eip712},
    {"address", read_address},
    {"created_address", created_address},
    {"sign", sign},
    {"recover", recover},
    {"sign_transaction", sign_transaction},
    {"keystore_encrypt", encrypt_key},
    {"keystore_decrypt", decrypt_key},
    {NULL, NULL},
};
