/* A secret inside a JSON file, under a passphrase: scrypt, then XChaCha20-Poly1305. The tag also covers the file's
 * other members, so none of them can be changed without the passphrase. */
#ifndef TALLYROD_CRYPTO_SEAL_H
#define TALLYROD_CRYPTO_SEAL_H

#include "crypto/keystore.h"

/* Adds the member `sealed` to an object that is otherwise complete. */
MUST_USE enum status seal_put(struct arena *arena, json_t *file, struct bytes contents, const struct secret *passphrase,
                              enum keystore_cost cost, struct error *error);
/* The arena wipes the result. A tag that does not match is ERR_UNAUTHORIZED, with the code WRONG_PASSPHRASE. */
MUST_USE enum status seal_open(struct arena *arena, json_t *file, const struct secret *passphrase, struct bytes *out,
                               struct error *error);

#endif
