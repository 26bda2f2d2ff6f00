/* A 32-byte value: a digest, and also a salt or a nonce. */
#ifndef TALLYROD_CRYPTO_HASH_H
#define TALLYROD_CRYPTO_HASH_H

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"

struct hash {
    uint8_t bytes[32];
};

struct hash_text {
    char text[67];
};

bool hash_equal(struct hash left, struct hash right); /* in constant time */
bool hash_is_zero(struct hash hash);
struct hash hash_random(void);          /* from the system's generator */
int64_t hash_to_slot(struct hash hash); /* its first 62 bits, for file_lock_slot */
struct hash sha256(struct bytes bytes);
struct hash sha256_pair(struct hash first, struct hash second); /* of the two joined */

/* 0x and 64 digits. */
struct hash_text hash_format(struct hash hash);
MUST_USE enum status hash_parse(const char *text, struct hash *out, struct error *error);

#endif
