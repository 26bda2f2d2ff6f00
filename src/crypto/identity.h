/* An Ed25519 key: a Stellar account's, or the one by which a party to threshold keys is known to the others. */
#ifndef TALLYROD_CRYPTO_IDENTITY_H
#define TALLYROD_CRYPTO_IDENTITY_H

#include "crypto/hash.h"

enum { IDENTITY_SEED_BYTES = 32 };

struct identity {
    struct hash id;      /* the public key */
    const uint8_t *seed; /* in guarded memory */
};

/* These copy the seed, and have the arena wipe it. */
struct identity identity_from_seed(struct arena *arena, const uint8_t seed[IDENTITY_SEED_BYTES]);
struct identity identity_random(struct arena *arena);
/* Whether it is a point that a public key can be. */
bool identity_is_id(struct hash id);

struct identity_signature {
    uint8_t bytes[64];
};

struct identity_signature identity_sign(struct identity own, struct hash digest);

bool identity_verify(struct hash id, struct hash digest, struct bytes signature);

/* libsodium's box. It shows that one of the two wrote it, but not which, nor when: say those inside it. */
struct bytes identity_box(struct arena *arena, struct identity own, struct hash other, struct bytes message);
/* The arena wipes the result. */
MUST_USE bool identity_unbox(struct arena *arena, struct identity own, struct hash other, struct bytes box,
                             struct bytes *out);

#endif
