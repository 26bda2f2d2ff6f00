#include "crypto/key.h"

#include <ctype.h>
#include <secp256k1.h>
#include <secp256k1_recovery.h>
#include <string.h>

#include "codec/hex.h"
#include "crypto/guarded.h"

enum { SCALAR_BYTES = 32 };

/* Lives in guarded memory. Nothing changes it once it is open, which is what lets threads share it. */
struct key {
    secp256k1_context *context;
    struct public_key public_key;
    uint8_t scalar[SCALAR_BYTES];
};

static struct key *allocate_key(void)
{
    struct key *key = guarded_allocate(sizeof *key);
    uint8_t seed[32];

    key->context = secp256k1_context_create(SECP256K1_CONTEXT_SIGN);
    INVARIANT(key->context != NULL);
    /* Blinds multiplications by the scalar against side channels. */
    random_fill(seed, sizeof seed);
    INVARIANT(secp256k1_context_randomize(key->context, seed) == 1);
    explicit_bzero(seed, sizeof seed);
    return key;
}

static struct public_key serialize_point(const secp256k1_context *context, const secp256k1_pubkey *point)
{
    struct public_key out;
    uint8_t tagged[1 + sizeof out.bytes];
    size_t length = sizeof tagged;

    INVARIANT(secp256k1_ec_pubkey_serialize(context, tagged, &length, point, SECP256K1_EC_UNCOMPRESSED) == 1);
    memcpy(out.bytes, tagged + 1, sizeof out.bytes);
    return out;
}

/* False if the scalar is zero, or not below the order of the curve. */
static bool derive_public_key(struct key *key)
{
    secp256k1_pubkey point;

    if (secp256k1_ec_pubkey_create(key->context, &point, key->scalar) != 1)
        return false;
    key->public_key = serialize_point(key->context, &point);
    return true;
}

struct key *key_open_random(void)
{
    struct key *key = allocate_key();

    do
        random_fill(key->scalar, sizeof key->scalar);
    while (!derive_public_key(key));
    return key;
}

enum status key_open(struct bytes scalar, struct key **out, struct error *error)
{
    if (scalar.length != SCALAR_BYTES)
        return FAIL(error, ERR_INPUT, "BAD_KEY", "a private key has %d bytes, but this has %zu", SCALAR_BYTES,
                    scalar.length);

    struct key *key = allocate_key();
    memcpy(key->scalar, scalar.data, SCALAR_BYTES);
    if (!derive_public_key(key)) {
        key_close(key);
        return FAIL(error, ERR_INPUT, "BAD_KEY", "the private key is zero, or too large for the curve secp256k1");
    }
    *out = key;
    return OK;
}

enum status key_open_hex(const struct secret *text, struct key **out, struct error *error)
{
    struct bytes line = secret_bytes(text);

    while (line.length > 0 && isspace(line.data[line.length - 1]))
        line.length--;

    uint8_t *scalar = guarded_allocate(SCALAR_BYTES + line.length + 1);
    char *digits = memcpy(scalar + SCALAR_BYTES, line.data, line.length);
    enum status status;

    digits += strspn(digits, " \t");
    if (hex_read(hex_has_prefix(digits) ? digits + strlen("0x") : digits, scalar, SCALAR_BYTES))
        status = key_open((struct bytes){scalar, SCALAR_BYTES}, out, error);
    else
        status = FAIL(error, ERR_INPUT, "BAD_KEY", "a private key is %d hexadecimal digits, with or without 0x",
                      2 * SCALAR_BYTES);
    guarded_free(scalar);
    return status;
}

void key_close(struct key *key)
{
    if (key == NULL)
        return;
    secp256k1_context_destroy(key->context);
    guarded_free(key);
}

static void close_deferred(void *key)
{
    key_close(key);
}

void key_close_with(struct arena *arena, struct key *key)
{
    arena_defer(arena, close_deferred, key);
}

struct public_key key_public(const struct key *key)
{
    return key->public_key;
}

struct bytes key_scalar(const struct key *key)
{
    return BYTES_OF(key->scalar);
}

struct signature key_sign(const struct key *key, struct hash digest)
{
    secp256k1_ecdsa_recoverable_signature recoverable;
    struct signature out;
    uint8_t compact[2 * SCALAR_BYTES];
    int recovery_id;

    INVARIANT(secp256k1_ecdsa_sign_recoverable(key->context, &recoverable, digest.bytes, key->scalar, NULL, NULL) == 1);
    secp256k1_ecdsa_recoverable_signature_serialize_compact(key->context, compact, &recovery_id, &recoverable);
    /* The ids 2 and 3, which Ethereum cannot express, come up once in about 2^128 signatures. */
    INVARIANT(recovery_id <= 1);
    memcpy(out.r, compact, SCALAR_BYTES);
    memcpy(out.s, compact + SCALAR_BYTES, SCALAR_BYTES);
    out.parity = (uint8_t)recovery_id;
    return out;
}

void signature_lower(struct signature *signature)
{
    secp256k1_context *context = secp256k1_context_create(SECP256K1_CONTEXT_NONE);
    secp256k1_ecdsa_signature plain;
    uint8_t compact[2 * SCALAR_BYTES];

    INVARIANT(context != NULL);
    memcpy(compact, signature->r, SCALAR_BYTES);
    memcpy(compact + SCALAR_BYTES, signature->s, SCALAR_BYTES);
    if (secp256k1_ecdsa_signature_parse_compact(context, &plain, compact) == 1) {
        (void)secp256k1_ecdsa_signature_normalize(context, &plain, &plain);
        (void)secp256k1_ecdsa_signature_serialize_compact(context, compact, &plain);
        memcpy(signature->s, compact + SCALAR_BYTES, SCALAR_BYTES);
    }
    secp256k1_context_destroy(context);
}

static enum status recover(const secp256k1_context *context, const struct signature *signature, struct hash digest,
                           struct public_key *out, struct error *error)
{
    secp256k1_ecdsa_recoverable_signature recoverable;
    secp256k1_ecdsa_signature plain;
    secp256k1_pubkey point;
    uint8_t compact[2 * SCALAR_BYTES];

    if (signature->parity > 1)
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "the signature's parity is %d, not 0 or 1", signature->parity);
    memcpy(compact, signature->r, SCALAR_BYTES);
    memcpy(compact + SCALAR_BYTES, signature->s, SCALAR_BYTES);
    if (secp256k1_ecdsa_recoverable_signature_parse_compact(context, &recoverable, compact, signature->parity) != 1)
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "the signature's r or s is too large for the curve");
    secp256k1_ecdsa_recoverable_signature_convert(context, &plain, &recoverable);
    if (secp256k1_ecdsa_signature_normalize(context, NULL, &plain) == 1)
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "the signature has a high s, which Ethereum does not accept");
    if (secp256k1_ecdsa_recover(context, &point, &recoverable, digest.bytes) != 1)
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "no key could have made this signature");
    *out = serialize_point(context, &point);
    return OK;
}

enum status signature_recover(const struct signature *signature, struct hash digest, struct public_key *out,
                              struct error *error)
{
    /* libsecp256k1 has no version macro. Releases from 0.2.0, which have the static context, define this one. */
#ifdef SECP256K1_DEPRECATED
    return recover(secp256k1_context_static, signature, digest, out, error);
#else
    secp256k1_context *context = secp256k1_context_create(SECP256K1_CONTEXT_VERIFY);

    INVARIANT(context != NULL);
    enum status status = recover(context, signature, digest, out, error);
    secp256k1_context_destroy(context);
    return status;
#endif
}
