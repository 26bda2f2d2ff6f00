#include "pay/events.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"

enum status cutter_feed(struct cutter *cutter, struct bytes piece, struct error *error)
{
    struct bytes rest = cutter_rest(cutter);

    if (rest.length > EVENT_BYTES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "EVENT_TOO_LARGE", "%s is over the limit of %s",
                    cutter->by_line ? "a line" : "an event", text_size(EVENT_BYTES_MAX).text);
    if (rest.length > 0)
        memmove(cutter->held.data, rest.data, rest.length);
    cutter->scanned -= cutter->start;
    cutter->start = 0;
    cutter->held.length = rest.length;

    uint8_t *next = buffer_extend(&cutter->held, piece.length);
    for (size_t i = 0; i < piece.length; i++) {
        if (piece.data[i] != '\n' || !cutter->after_return)
            *next++ = piece.data[i] == '\r' ? '\n' : piece.data[i];
        cutter->after_return = piece.data[i] == '\r';
    }
    cutter->held.length = (size_t)(next - cutter->held.data);
    return OK;
}

bool cutter_next(struct cutter *cutter, struct bytes *out)
{
    const uint8_t *data = cutter->held.data;

    while (cutter->scanned < cutter->held.length) {
        size_t at = cutter->scanned++;

        if (data[at] != '\n')
            continue;
        if (!cutter->by_line && at == cutter->start) {
            cutter->start++;
        } else if (cutter->by_line || data[at - 1] == '\n') {
            *out = (struct bytes){data + cutter->start, at - cutter->start - !cutter->by_line};
            cutter->start = cutter->scanned;
            return true;
        }
    }
    return false;
}

struct bytes cutter_rest(const struct cutter *cutter)
{
    size_t length = cutter->held.length - cutter->start;

    return (struct bytes){length > 0 ? cutter->held.data + cutter->start : NULL, length};
}

bool event_read_field(struct arena *arena, struct bytes event, const char *name, struct bytes *out)
{
    struct buffer value = {.arena = arena};
    size_t name_length = strlen(name);
    bool is_found = false;

    for (size_t start = 0, end = 0; start < event.length; start = end + 1) {
        const uint8_t *line_end = memchr(event.data + start, '\n', event.length - start);
        size_t at = start + name_length;

        end = line_end != NULL ? (size_t)(line_end - event.data) : event.length;
        if (at > end || memcmp(event.data + start, name, name_length) != 0 || (at < end && event.data[at] != ':'))
            continue;
        at += at < end;
        at += at < end && event.data[at] == ' ';
        buffer_append(&value, bytes_from_text(is_found ? "\n" : ""));
        buffer_append(&value, (struct bytes){event.data + at, end - at});
        is_found = true;
    }
    *out = buffer_bytes(&value);
    return is_found;
}

struct bytes event_format(struct arena *arena, const char *name, const json_t *data)
{
    return bytes_from_text(text_format(arena, "event: %s\ndata: %s\n\n", name, json_compact(arena, data)));
}
