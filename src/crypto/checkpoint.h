/* A log's signed tree head: a C2SP tlog-checkpoint in a C2SP signed-note, under Ed25519. The log's origin is also its
 * key's name. A public key is written as a "verifier key": NAME+KEY_ID+BASE64. */
#ifndef TALLYROD_CRYPTO_CHECKPOINT_H
#define TALLYROD_CRYPTO_CHECKPOINT_H

#include "crypto/merkle.h"

struct log_signer;

/* Its name is `prefix` and some digits of the key. The secret is in guarded memory, which the arena frees. */
const struct log_signer *log_signer_make(struct arena *arena, const char *prefix, struct hash seed);
const char *log_signer_key(const struct log_signer *signer);

/* The same head always gives the same text. */
const char *checkpoint_sign(struct arena *arena, const struct log_signer *signer, struct merkle_head head);

/* ERR_INPUT, with the code BAD_KEY. */
MUST_USE enum status checkpoint_check_key(struct arena *arena, const char *key, struct error *error);
/* Others' signatures, such as witnesses', are ignored. A fault is ERR_INPUT, with the code BAD_CHECKPOINT. */
MUST_USE enum status checkpoint_verify(struct arena *arena, const char *key, const char *note, struct merkle_head *out,
                                       struct error *error);

#endif
