#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct bytes bytes_from_text(const char *text)
{
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

struct bytes bytes_copy(struct arena *arena, struct bytes bytes)
{
    uint8_t *copy = ARENA_NEW(arena, uint8_t, bytes.length);

    if (bytes.length > 0)
        memcpy(copy, bytes.data, bytes.length);
    return (struct bytes){copy, bytes.length};
}

bool bytes_equal(struct bytes left, struct bytes right)
{
    return left.length == right.length && (left.length == 0 || memcmp(left.data, right.data, left.length) == 0);
}

struct bytes bytes_slice(struct bytes bytes, size_t start, size_t length)
{
    INVARIANT(start <= bytes.length && length <= bytes.length - start);
    return (struct bytes){length > 0 ? bytes.data + start : NULL, length};
}

/* There is always one zero byte after the contents, which is what lets buffer_text return them in place. */
uint8_t *buffer_extend(struct buffer *buffer, size_t length)
{
    INVARIANT(length < ARENA_BYTES_MAX);
    size_t needed = buffer->length + length + 1;

    if (buffer->data == NULL || needed > buffer->capacity) {
        size_t capacity = needed > 2 * buffer->capacity ? needed + 64 : 2 * buffer->capacity;
        uint8_t *grown = ARENA_NEW(buffer->arena, uint8_t, capacity);

        if (buffer->data != NULL)
            memcpy(grown, buffer->data, buffer->length);
        buffer->data = grown;
        buffer->capacity = capacity;
    }
    buffer->length += length;
    return buffer->data + buffer->length - length;
}

void buffer_append(struct buffer *buffer, struct bytes bytes)
{
    if (bytes.length > 0)
        memcpy(buffer_extend(buffer, bytes.length), bytes.data, bytes.length);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    INVARIANT(length >= 0);
    va_start(arguments, format);
    (void)vsnprintf((char *)buffer_extend(buffer, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->length};
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data != NULL ? (const char *)buffer->data : "";
}

enum status sink_write(struct sink sink, struct bytes piece, struct error *error)
{
    return sink.write(sink.context, piece, error);
}
