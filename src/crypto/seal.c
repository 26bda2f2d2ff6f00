#include "crypto/seal.h"

#include <sodium.h>

#include "codec/field.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/guarded.h"
#include "crypto/hmac.h"

#define MEMBER "sealed"

enum { LIGHT_POWER = 12, STANDARD_POWER = 18, POWER_MAX = 20, SCRYPT_R = 8 };
enum { KEY_BYTES = crypto_aead_xchacha20poly1305_ietf_KEYBYTES, TAG_BYTES = crypto_aead_xchacha20poly1305_ietf_ABYTES };

/* Each seal has a salt, and so a key, of its own. */
static const uint8_t NONCE[crypto_aead_xchacha20poly1305_ietf_NPUBBYTES] = {0};

static uint8_t *guarded_in(struct arena *arena, size_t size)
{
    uint8_t *memory = guarded_allocate(size);

    arena_defer(arena, guarded_free, memory);
    return memory;
}

static enum status derive(const struct secret *passphrase, struct hash salt, int64_t power, uint8_t *out,
                          struct error *error)
{
    struct bytes password = secret_bytes(passphrase);

    if (crypto_pwhash_scryptsalsa208sha256_ll(password.data, password.length, salt.bytes, sizeof salt.bytes,
                                              UINT64_C(1) << power, SCRYPT_R, 1, out, KEY_BYTES) != 0)
        return FAIL_SYSTEM(error, "cannot run scrypt");
    return OK;
}

static struct bytes other_members(struct arena *arena, json_t *file)
{
    json_t *others = json_keep(arena, json_copy(file));

    (void)json_object_del(others, MEMBER);
    return bytes_from_text(json_canonical(arena, others));
}

enum status seal_put(struct arena *arena, json_t *file, struct bytes contents, const struct secret *passphrase,
                     enum keystore_cost cost, struct error *error)
{
    int power = cost == KEYSTORE_LIGHT ? LIGHT_POWER : STANDARD_POWER;
    uint8_t *sealed = ARENA_NEW(arena, uint8_t, contents.length + TAG_BYTES);
    struct bytes others = other_members(arena, file);
    uint8_t *key = guarded_allocate(KEY_BYTES);
    struct hash salt = hash_random();
    enum status status = derive(passphrase, salt, power, key, error);

    if (status == OK)
        INVARIANT(crypto_aead_xchacha20poly1305_ietf_encrypt(sealed, NULL, contents.data, contents.length, others.data,
                                                             others.length, NULL, NONCE, key) == 0);
    guarded_free(key);
    TRY(status);
    json_put(file, MEMBER,
             json_make(arena, "{si ss ss}", "scrypt_log_n", power, "salt", hash_format(salt).text, "ciphertext",
                       base64_encode(arena, (struct bytes){sealed, contents.length + TAG_BYTES})));
    return OK;
}

enum status seal_open(struct arena *arena, json_t *file, const struct secret *passphrase, struct bytes *out,
                      struct error *error)
{
    struct field member = field_get(field_root(arena, file, ""), MEMBER);
    struct bytes sealed;
    struct hash salt;
    const char *text;
    int64_t power;

    TRY(field_integer(field_get(member, "scrypt_log_n"), 1, POWER_MAX, &power, error));
    TRY(field_text(field_get(member, "salt"), &text, error));
    TRY_FIELD(hash_parse(text, &salt, error), field_get(member, "salt"), error);
    TRY(field_text(field_get(member, "ciphertext"), &text, error));
    if (!base64_decode(arena, text, &sealed) || sealed.length < TAG_BYTES)
        return FAIL_FIELD(field_get(member, "ciphertext"), error, "it is damaged");

    struct bytes others = other_members(arena, file);
    uint8_t *contents = guarded_in(arena, sealed.length - TAG_BYTES + 1);
    uint8_t *key = guarded_allocate(KEY_BYTES);
    enum status status = derive(passphrase, salt, power, key, error);

    if (status == OK && crypto_aead_xchacha20poly1305_ietf_decrypt(contents, NULL, NULL, sealed.data, sealed.length,
                                                                   others.data, others.length, NONCE, key) != 0)
        status = FAIL(error, ERR_UNAUTHORIZED, "WRONG_PASSPHRASE", "the passphrase is wrong, or the file was changed");
    guarded_free(key);
    *out = (struct bytes){contents, sealed.length - TAG_BYTES};
    return status;
}
