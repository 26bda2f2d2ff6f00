#include "stellar/xdr.h"

#include <string.h>

enum { WORD_BYTES = 4 };

static size_t padding_of(size_t length)
{
    return (WORD_BYTES - length % WORD_BYTES) % WORD_BYTES;
}

void xdr_put_u32(struct buffer *out, uint32_t number)
{
    uint8_t *word = buffer_extend(out, WORD_BYTES);

    for (size_t i = WORD_BYTES; i-- > 0; number >>= 8)
        word[i] = (uint8_t)number;
}

void xdr_put_u64(struct buffer *out, uint64_t number)
{
    xdr_put_u32(out, (uint32_t)(number >> 32));
    xdr_put_u32(out, (uint32_t)number);
}

void xdr_put_hash(struct buffer *out, struct hash hash)
{
    buffer_append(out, BYTES_OF(hash.bytes));
}

void xdr_put_bytes(struct buffer *out, struct bytes bytes)
{
    INVARIANT(bytes.length <= UINT32_MAX);
    xdr_put_u32(out, (uint32_t)bytes.length);
    buffer_append(out, bytes);
    (void)buffer_extend(out, padding_of(bytes.length));
}

struct xdr xdr_open(struct arena *arena, struct bytes bytes)
{
    return (struct xdr){arena, bytes, 0, bytes.length > XDR_BYTES_MAX ? "it is over the limit of 1 MiB" : NULL};
}

enum status xdr_finish(struct xdr *xdr, const char *what, struct error *error)
{
    if (xdr->rest.length > 0)
        xdr_fail(xdr, "there is more after its end");
    if (xdr->fault != NULL)
        return FAIL(error, ERR_INPUT, "BAD_XDR", "this is not %s that can be read: %s", what, xdr->fault);
    return OK;
}

void xdr_fail(struct xdr *xdr, const char *fault)
{
    if (xdr->fault == NULL)
        xdr->fault = fault;
}

struct bytes xdr_fixed(struct xdr *xdr, size_t length)
{
    if (length > xdr->rest.length)
        xdr_fail(xdr, "it is cut short");
    if (xdr->fault != NULL)
        return (struct bytes){0};

    struct bytes taken = bytes_slice(xdr->rest, 0, length);
    xdr->rest = bytes_slice(xdr->rest, length, xdr->rest.length - length);
    return taken;
}

static uint64_t read_number(struct xdr *xdr, size_t length)
{
    struct bytes digits = xdr_fixed(xdr, length);
    uint64_t number = 0;

    for (size_t i = 0; i < digits.length; i++)
        number = number << 8 | digits.data[i];
    return number;
}

uint32_t xdr_u32(struct xdr *xdr)
{
    return (uint32_t)read_number(xdr, sizeof(uint32_t));
}

uint64_t xdr_u64(struct xdr *xdr)
{
    return read_number(xdr, sizeof(uint64_t));
}

int64_t xdr_natural(struct xdr *xdr)
{
    uint64_t number = xdr_u64(xdr);

    if (number <= INT64_MAX)
        return (int64_t)number;
    xdr_fail(xdr, "a number is negative, or too large");
    return 0;
}

bool xdr_bool(struct xdr *xdr)
{
    uint32_t number = xdr_u32(xdr);

    if (number > 1)
        xdr_fail(xdr, "a flag is neither 0 nor 1");
    return number == 1;
}

struct hash xdr_hash(struct xdr *xdr)
{
    struct hash hash = {0};
    struct bytes bytes = xdr_fixed(xdr, sizeof hash.bytes);

    if (bytes.length > 0)
        memcpy(hash.bytes, bytes.data, bytes.length);
    return hash;
}

void xdr_expect(struct xdr *xdr, uint32_t tag, const char *fault)
{
    if (xdr_u32(xdr) != tag)
        xdr_fail(xdr, fault);
}

struct bytes xdr_bytes(struct xdr *xdr, size_t length_max)
{
    size_t length = xdr_u32(xdr);

    if (length > length_max)
        xdr_fail(xdr, "a string is too long");

    struct bytes bytes = xdr_fixed(xdr, length);
    if (read_number(xdr, padding_of(length)) != 0)
        xdr_fail(xdr, "its padding is not zero");
    return bytes;
}

size_t xdr_count(struct xdr *xdr, size_t item_bytes)
{
    size_t count = xdr_u32(xdr);

    if (count > xdr->rest.length / item_bytes)
        xdr_fail(xdr, "a list is longer than what follows it");
    return xdr->fault == NULL ? count : 0;
}

struct bytes xdr_since(const struct xdr *xdr, struct bytes earlier_rest)
{
    return bytes_slice(earlier_rest, 0, earlier_rest.length - xdr->rest.length);
}

bool xdr_enter(struct xdr *xdr)
{
    if (xdr->depth == XDR_DEPTH_MAX)
        xdr_fail(xdr, "it nests past the limit of 64 levels");
    xdr->depth += xdr->fault == NULL;
    return xdr->fault == NULL;
}

void xdr_leave(struct xdr *xdr)
{
    xdr->depth--;
}
