#include "crypto/hmac.h"

#include <sodium.h>
#include <string.h>

struct hash hmac_sha256(struct bytes key, struct bytes message)
{
    crypto_auth_hmacsha256_state state;
    struct hash tag;

    crypto_auth_hmacsha256_init(&state, key.data, key.length);
    crypto_auth_hmacsha256_update(&state, message.data, message.length);
    crypto_auth_hmacsha256_final(&state, tag.bytes);
    return tag;
}

bool secrets_equal(struct bytes left, struct bytes right)
{
    return left.length == right.length && (left.length == 0 || sodium_memcmp(left.data, right.data, left.length) == 0);
}

static const char *encode(struct arena *arena, struct bytes bytes, int variant)
{
    size_t size = sodium_base64_encoded_len(bytes.length, variant);

    return sodium_bin2base64(ARENA_NEW(arena, char, size), size, bytes.data, bytes.length, variant);
}

const char *base64_encode(struct arena *arena, struct bytes bytes)
{
    return encode(arena, bytes, sodium_base64_VARIANT_ORIGINAL);
}

const char *base64url_encode(struct arena *arena, struct bytes bytes)
{
    return encode(arena, bytes, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

static bool decode(struct arena *arena, const char *text, size_t length, int variant, struct bytes *out)
{
    uint8_t *data = ARENA_NEW(arena, uint8_t, length);

    out->data = data;
    return sodium_base642bin(data, length, text, length, NULL, &out->length, NULL, variant) == 0;
}

bool base64_decode(struct arena *arena, const char *text, struct bytes *out)
{
    return decode(arena, text, strlen(text), sodium_base64_VARIANT_ORIGINAL, out);
}

bool base64_decode_any(struct arena *arena, const char *text, struct bytes *out)
{
    size_t length = strcspn(text, "=");
    int variant = strpbrk(text, "+/") != NULL ? sodium_base64_VARIANT_ORIGINAL_NO_PADDING
                                              : sodium_base64_VARIANT_URLSAFE_NO_PADDING;

    return text[length + strspn(text + length, "=")] == '\0' && decode(arena, text, length, variant, out);
}
