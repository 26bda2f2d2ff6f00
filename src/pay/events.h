/* Cuts a stream into lines, or into server-sent events. No I/O. */
#ifndef TALLYROD_PAY_EVENTS_H
#define TALLYROD_PAY_EVENTS_H

#include <jansson.h>

#include "base/bytes.h"

enum { EVENT_BYTES_MAX = 256 << 10 };

/* `struct cutter cutter = {.held.arena = arena};` is ready to cut events. */
struct cutter {
    bool by_line;
    struct buffer held;
    size_t start;   /* of the first that has not been taken */
    size_t scanned; /* no end lies between `start` and here */
    bool after_return;
};

/* CR and CRLF become LF. If what was left uncut is over EVENT_BYTES_MAX: ERR_TOO_LARGE. */
MUST_USE enum status cutter_feed(struct cutter *cutter, struct bytes piece, struct error *error);
/* The next whole one, without the line end or blank line after it. It is good until the next feed. */
bool cutter_next(struct cutter *cutter, struct bytes *out);
/* What has no end yet. */
struct bytes cutter_rest(const struct cutter *cutter);

/* The lines of an event's field, such as "data", joined by LF. False if it has none. */
bool event_read_field(struct arena *arena, struct bytes event, const char *name, struct bytes *out);
struct bytes event_format(struct arena *arena, const char *name, const json_t *data);

#endif
