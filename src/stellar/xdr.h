/* XDR (RFC 4506): big-endian words of four bytes, with bytes padded by zeros to a whole word.
 *
 * A reader remembers its first fault and gives zeros from then on, so a decoder reads straight through and asks once,
 * at the end. Every value has one encoding, and no other is accepted. What is read is a view of the input. */
#ifndef TALLYROD_STELLAR_XDR_H
#define TALLYROD_STELLAR_XDR_H

#include "crypto/hash.h"

enum { XDR_DEPTH_MAX = 64, XDR_BYTES_MAX = 1 << 20 };

void xdr_put_u32(struct buffer *out, uint32_t number);
void xdr_put_u64(struct buffer *out, uint64_t number);
void xdr_put_hash(struct buffer *out, struct hash hash);
/* With its length. */
void xdr_put_bytes(struct buffer *out, struct bytes bytes);

struct xdr {
    struct arena *arena;
    struct bytes rest;
    size_t depth;
    const char *fault; /* or NULL */
};

struct xdr xdr_open(struct arena *arena, struct bytes bytes);
/* ERR_INPUT, with the code BAD_XDR, unless all was read and without a fault. `what` is as in "a transaction". */
MUST_USE enum status xdr_finish(struct xdr *xdr, const char *what, struct error *error);
void xdr_fail(struct xdr *xdr, const char *fault);

uint32_t xdr_u32(struct xdr *xdr);
uint64_t xdr_u64(struct xdr *xdr);
int64_t xdr_natural(struct xdr *xdr); /* a signed 64 bits that must not be negative */
bool xdr_bool(struct xdr *xdr);
struct hash xdr_hash(struct xdr *xdr);
/* A tag that must have that value. */
void xdr_expect(struct xdr *xdr, uint32_t tag, const char *fault);
/* A whole number of words. After a fault it is empty. */
struct bytes xdr_fixed(struct xdr *xdr, size_t length);
struct bytes xdr_bytes(struct xdr *xdr, size_t length_max);
/* Of a list whose items each take at least `item_bytes`, so that room for them is in proportion to the input. */
size_t xdr_count(struct xdr *xdr, size_t item_bytes);
/* All that was read since `rest` was that. */
struct bytes xdr_since(const struct xdr *xdr, struct bytes earlier_rest);

/* Round whatever can hold more of itself. False, and no xdr_leave, after a fault or past the limit. */
bool xdr_enter(struct xdr *xdr);
void xdr_leave(struct xdr *xdr);

#endif
