/* Frames over TLS or a pair of pipes, without blocking. A frame is four bytes of length, big-endian, a byte for its
 * kind, a byte for a party's number, and then that many bytes. Buffers are wiped, since a share passes through some.
 *
 * Over TLS each side sends an empty frame when it has been quiet, and gives up on a peer that has been for too long. So
 * a duct must be stepped at least once a second. One thread uses it at a time. */
#ifndef TALLYROD_THRESHOLD_DUCT_H
#define TALLYROD_THRESHOLD_DUCT_H

#include <poll.h>

#include "crypto/tls.h"

enum { FRAME_BYTES_MAX = 4 << 20, DUCT_SILENCE_S_MAX = 20, DUCT_WATCHES = 2, DUCTS_MAX = 4 };

struct frame {
    uint8_t kind; /* never 0 */
    uint8_t party;
    struct bytes payload;
};

struct duct;

/* These take over the descriptors. */
struct duct *duct_open_tls(struct tls_circle *circle, int fd, bool is_caller);
struct duct *duct_open_pipes(int read_fd, int write_fd);
void duct_close(struct duct *duct);             /* NULL is allowed */
struct hash duct_peer(const struct duct *duct); /* once a frame has come over TLS */

/* Queues a copy, which later steps send. */
void duct_send(struct duct *duct, struct frame frame);
/* Sends and receives what it can. The kind is 0 unless a frame is whole, which is good until the next step. */
MUST_USE enum status duct_step(struct duct *duct, struct frame *out, struct error *error);
/* What to wait for after a step that gave no frame. */
void duct_watch(const struct duct *duct, struct pollfd out[DUCT_WATCHES]);
/* For the end: steps it until all is sent, and drops whatever comes. */
MUST_USE enum status duct_flush(struct duct *duct, int64_t deadline_ms, struct error *error);

/* The next frame from any of them, skipping those that are NULL. `out_index` is of the one that gave it, or that
 * failed. It is `count` for ERR_STOPPED, and for the deadline: ERR_UNREACHABLE, with the code TIMED_OUT. */
MUST_USE enum status ducts_await(struct duct *const *ducts, size_t count, int64_t deadline_ms, size_t *out_index,
                                 struct frame *out, struct error *error);

#endif
