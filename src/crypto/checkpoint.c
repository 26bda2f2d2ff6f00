#include "crypto/checkpoint.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "base/text.h"
#include "codec/hex.h"
#include "crypto/guarded.h"
#include "crypto/hmac.h"

#define SIGNATURE_LINE "\xe2\x80\x94 %s "
#define REFUSE(error, cause) FAIL((error), ERR_INPUT, "BAD_CHECKPOINT", "the checkpoint " cause)

enum { ED25519_TYPE = 1, KEY_ID_BYTES = 4, NAME_KEY_BYTES = 8 };

struct verifier {
    const char *name;
    uint8_t typed_key[1 + crypto_sign_PUBLICKEYBYTES];
};

struct log_signer {
    struct verifier verifier;
    const char *key;
    uint8_t *secret;
};

/* Its first KEY_ID_BYTES are the id. */
static struct hash key_id(struct arena *arena, const struct verifier *verifier)
{
    struct buffer hashed = {.arena = arena};

    buffer_format(&hashed, "%s\n", verifier->name);
    buffer_append(&hashed, BYTES_OF(verifier->typed_key));
    return sha256(buffer_bytes(&hashed));
}

static const char *format_key(struct arena *arena, const struct verifier *verifier)
{
    return text_format(arena, "%s+%.*s+%s", verifier->name, 2 * KEY_ID_BYTES,
                       hash_format(key_id(arena, verifier)).text + 2,
                       base64_encode(arena, BYTES_OF(verifier->typed_key)));
}

const struct log_signer *log_signer_make(struct arena *arena, const char *prefix, struct hash seed)
{
    struct log_signer *signer = ARENA_NEW(arena, struct log_signer, 1);
    uint8_t *public_key = signer->verifier.typed_key + 1;

    signer->secret = guarded_allocate(crypto_sign_SECRETKEYBYTES);
    arena_defer(arena, guarded_free, signer->secret);
    signer->verifier.typed_key[0] = ED25519_TYPE;
    INVARIANT(crypto_sign_seed_keypair(public_key, signer->secret, seed.bytes) == 0);
    signer->verifier.name =
        text_format(arena, "%s%s", prefix, hex_encode(arena, (struct bytes){public_key, NAME_KEY_BYTES}) + 2);
    signer->key = format_key(arena, &signer->verifier);
    return signer;
}

const char *log_signer_key(const struct log_signer *signer)
{
    return signer->key;
}

const char *checkpoint_sign(struct arena *arena, const struct log_signer *signer, struct merkle_head head)
{
    const char *name = signer->verifier.name;
    const char *body =
        text_format(arena, "%s\n%" PRIu64 "\n%s\n", name, head.size, base64_encode(arena, BYTES_OF(head.root.bytes)));
    struct hash id = key_id(arena, &signer->verifier);
    uint8_t signature[KEY_ID_BYTES + crypto_sign_BYTES];

    memcpy(signature, id.bytes, KEY_ID_BYTES);
    INVARIANT(
        crypto_sign_detached(signature + KEY_ID_BYTES, NULL, (const uint8_t *)body, strlen(body), signer->secret) == 0);
    return text_format(arena, "%s\n" SIGNATURE_LINE "%s\n", body, name, base64_encode(arena, BYTES_OF(signature)));
}

static enum status parse_key(struct arena *arena, const char *key, struct verifier *out, struct error *error)
{
    size_t name_length = strcspn(key, "+ \t\n");
    const char *last_part = key[name_length] == '+' ? strchr(key + name_length + 1, '+') : NULL;
    struct bytes typed_key;

    if (name_length > 0 && last_part != NULL && base64_decode(arena, last_part + 1, &typed_key) &&
        typed_key.length == sizeof out->typed_key && typed_key.data[0] == ED25519_TYPE) {
        out->name = text_format(arena, "%.*s", (int)name_length, key);
        memcpy(out->typed_key, typed_key.data, typed_key.length);
        if (text_equal(format_key(arena, out), key))
            return OK;
    }
    return FAIL(error, ERR_INPUT, "BAD_KEY", "\"%.120s\" is not an Ed25519 verifier key, as in NAME+KEY_ID+BASE64",
                text_printable(arena, key));
}

enum status checkpoint_check_key(struct arena *arena, const char *key, struct error *error)
{
    struct verifier verifier;

    return parse_key(arena, key, &verifier, error);
}

static const char *take_line(struct arena *arena, const char **cursor)
{
    size_t length = strcspn(*cursor, "\n");
    const char *line = text_format(arena, "%.*s", (int)length, *cursor);

    *cursor += length + ((*cursor)[length] == '\n');
    return line;
}

static bool is_signed(struct arena *arena, const struct verifier *verifier, struct bytes body, const char *lines)
{
    const char *start = text_format(arena, SIGNATURE_LINE, verifier->name);
    struct hash id = key_id(arena, verifier);

    while (*lines != '\0') {
        const char *line = take_line(arena, &lines);
        struct bytes signature;

        if (text_starts_with(line, start) && base64_decode(arena, line + strlen(start), &signature) &&
            signature.length == KEY_ID_BYTES + crypto_sign_BYTES && memcmp(signature.data, id.bytes, KEY_ID_BYTES) == 0)
            return crypto_sign_verify_detached(signature.data + KEY_ID_BYTES, body.data, body.length,
                                               verifier->typed_key + 1) == 0;
    }
    return false;
}

enum status checkpoint_verify(struct arena *arena, const char *key, const char *note, struct merkle_head *out,
                              struct error *error)
{
    const char *gap = strstr(note, "\n\n");
    struct verifier verifier;
    struct bytes root;
    int64_t size;

    TRY(parse_key(arena, key, &verifier, error));
    if (gap == NULL ||
        !is_signed(arena, &verifier, (struct bytes){(const uint8_t *)note, (size_t)(gap + 1 - note)}, gap + 2))
        return REFUSE(error, "is not signed with that key");
    if (!text_equal(take_line(arena, &note), verifier.name))
        return REFUSE(error, "is another log's");
    if (text_to_integer(take_line(arena, &note), 0, INT64_MAX, &size, error) != OK ||
        !base64_decode(arena, take_line(arena, &note), &root) || root.length != sizeof out->root.bytes)
        return REFUSE(error, "has no size and root");
    out->size = (uint64_t)size;
    memcpy(out->root.bytes, root.data, root.length);
    return OK;
}
