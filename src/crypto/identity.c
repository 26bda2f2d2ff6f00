#include "crypto/identity.h"

#include <sodium.h>
#include <string.h>

#include "crypto/guarded.h"

/* Lives in guarded memory. */
struct workspace {
    uint8_t signing_key[crypto_sign_SECRETKEYBYTES];
    uint8_t box_key[crypto_box_SECRETKEYBYTES];
    uint8_t other[crypto_box_PUBLICKEYBYTES];
    struct hash id;
};

static struct workspace *open_workspace(const uint8_t *seed)
{
    struct workspace *workspace = guarded_allocate(sizeof *workspace);

    INVARIANT(crypto_sign_seed_keypair(workspace->id.bytes, workspace->signing_key, seed) == 0);
    INVARIANT(crypto_sign_ed25519_sk_to_curve25519(workspace->box_key, workspace->signing_key) == 0);
    return workspace;
}

static struct identity adopt(struct arena *arena, uint8_t *seed)
{
    struct workspace *workspace = open_workspace(seed);
    struct identity identity = {workspace->id, seed};

    guarded_free(workspace);
    arena_defer(arena, guarded_free, seed);
    return identity;
}

struct identity identity_from_seed(struct arena *arena, const uint8_t seed[IDENTITY_SEED_BYTES])
{
    return adopt(arena, memcpy(guarded_allocate(IDENTITY_SEED_BYTES), seed, IDENTITY_SEED_BYTES));
}

struct identity identity_random(struct arena *arena)
{
    uint8_t *seed = guarded_allocate(IDENTITY_SEED_BYTES);

    random_fill(seed, IDENTITY_SEED_BYTES);
    return adopt(arena, seed);
}

bool identity_is_id(struct hash id)
{
    uint8_t unused[crypto_box_PUBLICKEYBYTES];

    return crypto_sign_ed25519_pk_to_curve25519(unused, id.bytes) == 0;
}

struct identity_signature identity_sign(struct identity own, struct hash digest)
{
    struct workspace *workspace = open_workspace(own.seed);
    struct identity_signature signature;

    INVARIANT(crypto_sign_detached(signature.bytes, NULL, digest.bytes, sizeof digest.bytes, workspace->signing_key) ==
              0);
    guarded_free(workspace);
    return signature;
}

struct bytes identity_box(struct arena *arena, struct identity own, struct hash other, struct bytes message)
{
    size_t length = crypto_box_NONCEBYTES + crypto_box_MACBYTES + message.length;
    struct workspace *workspace = open_workspace(own.seed);
    uint8_t *box = ARENA_NEW(arena, uint8_t, length);

    random_fill(box, crypto_box_NONCEBYTES);
    INVARIANT(crypto_sign_ed25519_pk_to_curve25519(workspace->other, other.bytes) == 0);
    INVARIANT(crypto_box_easy(box + crypto_box_NONCEBYTES, message.data, message.length, box, workspace->other,
                              workspace->box_key) == 0);
    guarded_free(workspace);
    return (struct bytes){box, length};
}

bool identity_unbox(struct arena *arena, struct identity own, struct hash other, struct bytes box, struct bytes *out)
{
    if (box.length <= crypto_box_NONCEBYTES + crypto_box_MACBYTES)
        return false;

    size_t length = box.length - crypto_box_NONCEBYTES - crypto_box_MACBYTES;
    struct workspace *workspace = open_workspace(own.seed);
    uint8_t *message = guarded_allocate(length);
    bool is_open = crypto_sign_ed25519_pk_to_curve25519(workspace->other, other.bytes) == 0 &&
                   crypto_box_open_easy(message, box.data + crypto_box_NONCEBYTES, box.length - crypto_box_NONCEBYTES,
                                        box.data, workspace->other, workspace->box_key) == 0;

    guarded_free(workspace);
    arena_defer(arena, guarded_free, message);
    *out = (struct bytes){message, length};
    return is_open;
}

bool identity_verify(struct hash id, struct hash digest, struct bytes signature)
{
    return signature.length == crypto_sign_BYTES &&
           crypto_sign_verify_detached(signature.data, digest.bytes, sizeof digest.bytes, id.bytes) == 0;
}
