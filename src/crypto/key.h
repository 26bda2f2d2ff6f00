/* ECDSA on secp256k1. An open key may be used by several threads at once. */
#ifndef TALLYROD_CRYPTO_KEY_H
#define TALLYROD_CRYPTO_KEY_H

#include "crypto/hash.h"
#include "crypto/secret.h"

struct key;

struct public_key {
    uint8_t bytes[64]; /* x, then y */
};

struct signature {
    uint8_t r[32];
    uint8_t s[32];
    uint8_t parity; /* of the point's y: 0 or 1 */
};

struct key *key_open_random(void);
/* From a 32-byte scalar, which is copied to guarded memory. */
MUST_USE enum status key_open(struct bytes scalar, struct key **out, struct error *error);
/* From 64 hexadecimal digits, with or without 0x and spaces around them. An error repeats none of them. */
MUST_USE enum status key_open_hex(const struct secret *text, struct key **out, struct error *error);
void key_close(struct key *key);                           /* NULL is allowed */
void key_close_with(struct arena *arena, struct key *key); /* leaves that to the arena */
struct public_key key_public(const struct key *key);
/* For keystores alone. The view is of the key's own guarded memory. */
struct bytes key_scalar(const struct key *key);

/* Deterministic (RFC 6979), with a low s. */
struct signature key_sign(const struct key *key, struct hash digest);
/* Replaces a high s with its low twin. The parity is then to be found again. */
void signature_lower(struct signature *signature);
/* Refuses a high s, as Ethereum's transactions and OpenZeppelin's contracts do: ERR_INPUT, BAD_SIGNATURE. */
MUST_USE enum status signature_recover(const struct signature *signature, struct hash digest, struct public_key *out,
                                       struct error *error);

#endif
