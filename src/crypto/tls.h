/* TLS 1.3 between machines that know one another's identities. Each side shows a certificate that it signed itself, of
 * which only the key counts. No session is resumed. */
#ifndef TALLYROD_CRYPTO_TLS_H
#define TALLYROD_CRYPTO_TLS_H

#include "crypto/identity.h"

struct tls_circle;
struct tls;

/* An identity, with those that it will speak to. The arena frees it, and must keep `others`. */
struct tls_circle *tls_circle_make(struct arena *arena, struct identity own, const struct hash *others, size_t count);

/* Over a socket that does not block, and that stays the caller's. The first reads and writes make the handshake. */
struct tls *tls_open(struct tls_circle *circle, int fd, bool is_caller);
void tls_close(struct tls *tls); /* NULL is allowed */

/* With a count of 0, try again when the socket is ready as `out_wants_write` says. A failure is ERR_UNREACHABLE, or for
 * a stranger on either side ERR_UNAUTHORIZED. */
MUST_USE enum status tls_read(struct tls *tls, uint8_t *out, size_t room, size_t *out_count, bool *out_wants_write,
                              struct error *error);
MUST_USE enum status tls_write(struct tls *tls, struct bytes bytes, size_t *out_count, bool *out_wants_write,
                               struct error *error);
/* Once something has been read. */
struct hash tls_peer(const struct tls *tls);

#endif
