/* Safe primes, for the Paillier keys of threshold signing. */
#ifndef TALLYROD_CRYPTO_PRIME_H
#define TALLYROD_CRYPTO_PRIME_H

#include "base/bytes.h"

/* A random prime p of that many bytes, big-endian, for which (p - 1) / 2 is prime too. It takes seconds, and can be
 * ERR_STOPPED. The arena wipes it. */
MUST_USE enum status prime_find_safe(struct arena *arena, size_t size_bytes, struct bytes *out, struct error *error);

#endif
