/* Durations and times as text. */
#ifndef TALLYROD_CODEC_TIMES_H
#define TALLYROD_CODEC_TIMES_H

#include <stdint.h>

#include "base/error.h"

enum { DURATION_S_MAX = 10 * 365 * 24 * 3600 };

/* 90s, 15m, 2h, 7d, or several as in 1h30m. A bare number is refused, since its unit would be a guess. */
MUST_USE enum status duration_parse(const char *text, int64_t *out_s, struct error *error);

struct time_text {
    char text[32];
};

/* In a form that duration_parse reads: "45s", "1m30s", "7d". A negative duration is "0s". */
struct time_text duration_format(int64_t duration_s);
/* RFC 3339 in UTC. A time outside the years 1970 to 9999 is moved to the nearest within them. */
struct time_text time_format(int64_t time_s);
/* RFC 3339 with any offset. A fraction of a second is dropped. */
MUST_USE bool time_parse(const char *text, int64_t *out_s);

#endif
