/* HMAC-SHA256, and the base64 in which such keys and tags are usually written. */
#ifndef TALLYROD_CRYPTO_HMAC_H
#define TALLYROD_CRYPTO_HMAC_H

#include "crypto/hash.h"

struct hash hmac_sha256(struct bytes key, struct bytes message);
/* In a time that shows only their lengths. */
bool secrets_equal(struct bytes left, struct bytes right);

/* The standard alphabet, with padding. */
const char *base64_encode(struct arena *arena, struct bytes bytes);
MUST_USE bool base64_decode(struct arena *arena, const char *text, struct bytes *out);
/* The alphabet for URLs, with no padding. */
const char *base64url_encode(struct arena *arena, struct bytes bytes);
/* Either alphabet, with padding or without. */
MUST_USE bool base64_decode_any(struct arena *arena, const char *text, struct bytes *out);

#endif
