/* Keccak-256 as Ethereum uses it: the original padding, not that of SHA3-256. */
#ifndef TALLYROD_CRYPTO_KECCAK_H
#define TALLYROD_CRYPTO_KECCAK_H

#include "base/bytes.h"
#include "crypto/hash.h"

struct hash keccak256(struct bytes bytes);

/* For input that comes in pieces. `struct keccak state = {0};` is ready to use. */
struct keccak {
    uint64_t lanes[25];
    size_t absorbed;
};

void keccak_update(struct keccak *state, struct bytes bytes);
/* With its NUL, so that what follows cannot be taken for part of it. */
void keccak_add_text(struct keccak *state, const char *text);
struct sink keccak_sink(struct keccak *state);
struct hash keccak_finish(struct keccak *state); /* wipes the state, which is then ready again */

#endif
