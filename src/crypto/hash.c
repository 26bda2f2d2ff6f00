#include "crypto/hash.h"

#include <openssl/evp.h>
#include <sodium.h>

#include "codec/hex.h"
#include "crypto/guarded.h"

bool hash_equal(struct hash left, struct hash right)
{
    return sodium_memcmp(left.bytes, right.bytes, sizeof left.bytes) == 0;
}

bool hash_is_zero(struct hash hash)
{
    return sodium_is_zero(hash.bytes, sizeof hash.bytes) == 1;
}

struct hash hash_random(void)
{
    struct hash hash;

    random_fill(hash.bytes, sizeof hash.bytes);
    return hash;
}

struct hash sha256(struct bytes bytes)
{
    struct hash hash;

    INVARIANT(EVP_Digest(bytes.data, bytes.length, hash.bytes, NULL, EVP_sha256(), NULL) == 1);
    return hash;
}

struct hash sha256_pair(struct hash first, struct hash second)
{
    struct hash both[] = {first, second};

    return sha256((struct bytes){(const uint8_t *)both, sizeof both});
}

struct hash_text hash_format(struct hash hash)
{
    struct hash_text out = {"0x"};

    hex_write(BYTES_OF(hash.bytes), out.text + 2);
    return out;
}

enum status hash_parse(const char *text, struct hash *out, struct error *error)
{
    return hex_decode_exact(text, out->bytes, sizeof out->bytes, error);
}

int64_t hash_to_slot(struct hash hash)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < sizeof bits; i++)
        bits = bits << 8 | hash.bytes[i];
    return (int64_t)(bits >> 2);
}
