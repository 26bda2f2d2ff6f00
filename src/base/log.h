/* Lines on standard error. Each is written whole, and is safe for a terminal whatever its arguments hold. */
#ifndef TALLYROD_BASE_LOG_H
#define TALLYROD_BASE_LOG_H

#include "base/error.h"
#include <stdint.h>

/* From here on each line is a JSON object. Call it before any thread starts. */
void log_use_json(void);
/* The calling thread's lines name this request, or for NULL none. The text must last until the next call. */
void log_set_request(const char *id);

/* A line for a request that was answered, in JSON alone. */
struct logged_request {
    const char *id;
    const char *method;
    const char *route;
    unsigned status_code;
    int64_t duration_ms;
};

void log_request(struct logged_request request);
/* The last line of a command that has failed. False, with nothing written, unless lines are JSON. */
bool log_fatal(const struct error *error);

/* A service's record, with the time and level. */
void log_info(const char *format, ...) PRINTF(1);
void log_warning(const char *format, ...) PRINTF(1);
/* A warning that ends with the error's detail, code and hint. ERR_STOPPED is not worth a line, and gets none. */
void log_failure(const struct error *error, const char *format, ...) PRINTF(2);

/* A command's progress, for the person who is waiting: the text alone. */
void log_progress(const char *format, ...) PRINTF(1);

/* For a loop, which would otherwise log the same failure every round. Start it zeroed. */
struct log_repeats {
    struct error last;
};

/* Logs a failure that differs from the last round's, and the first success after a failure. */
void log_round(struct log_repeats *repeats, enum status status, const struct error *error, const char *activity);

#endif
