/* Runs of bytes that carry their length, and a buffer that grows in an arena. */
#ifndef TALLYROD_BASE_BYTES_H
#define TALLYROD_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

/* A view: it owns nothing. `data` may be NULL when `length` is 0. */
struct bytes {
    const uint8_t *data;
    size_t length;
};

#define BYTES_OF(array) ((struct bytes){(array), sizeof(array)})

struct bytes bytes_from_text(const char *text);
struct bytes bytes_copy(struct arena *arena, struct bytes bytes);
bool bytes_equal(struct bytes left, struct bytes right);
/* The range must lie within `bytes`. */
struct bytes bytes_slice(struct bytes bytes, size_t start, size_t length);

/* `struct buffer buffer = {.arena = arena};` is ready to use. The arena's cap is its only ceiling, so code that
 * fills one from outside checks `length` against its own limit first. */
struct buffer {
    struct arena *arena;
    uint8_t *data;
    size_t length;
    size_t capacity;
};

/* Adds `length` zero bytes and returns them. The pointer is good until the buffer next grows. */
uint8_t *buffer_extend(struct buffer *buffer, size_t length);
void buffer_append(struct buffer *buffer, struct bytes bytes);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF(2);
struct bytes buffer_bytes(const struct buffer *buffer);
/* The contents, with a NUL after them. */
const char *buffer_text(const struct buffer *buffer);

/* Whatever takes bytes as they come. A piece is good only during the call. */
struct sink {
    enum status (*write)(void *context, struct bytes piece, struct error *error);
    void *context;
};

MUST_USE enum status sink_write(struct sink sink, struct bytes piece, struct error *error);

#endif
