#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include <inttypes.h>

enum { MESSAGE_BYTES_MAX = 2048 };

/* Like standard error itself, these are the process's and the thread's, and cannot be passed to all who log. */
static bool is_json;
static _Thread_local const char *request_id;

void log_use_json(void)
{
    is_json = true;
}

void log_set_request(const char *id)
{
    request_id = id;
}

static void add_time(struct buffer *line)
{
    int64_t now_ms = clock_now_ms();
    struct tm parts;
    char stamp[32];

    (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", gmtime_r(&(time_t){now_ms / 1000}, &parts));
    if (is_json)
        buffer_format(line, "{\"time\":\"%s.%03dZ\"", stamp, (int)(now_ms % 1000));
    else
        buffer_format(line, "%sZ", stamp);
}

/* Printable text has no control character, so only two need escaping. */
static void add_member(struct buffer *line, const char *key, const char *text)
{
    if (text == NULL || text[0] == '\0')
        return;
    buffer_format(line, ",\"%s\":\"", key);
    for (const char *at = text_printable(line->arena, text_from_bytes(line->arena, bytes_from_text(text))); *at != '\0';
         at++) {
        if (*at == '"' || *at == '\\')
            buffer_append(line, bytes_from_text("\\"));
        buffer_append(line, (struct bytes){(const uint8_t *)at, 1});
    }
    buffer_format(line, "\"");
}

static void write_json(struct buffer *line, const char *level, const char *message, const struct error *error)
{
    add_time(line);
    add_member(line, "level", level != NULL ? level : "info");
    add_member(line, "message", message);
    add_member(line, "request_id", request_id);
    if (error != NULL) {
        add_member(line, "code", error->code);
        add_member(line, "detail", error->detail);
        add_member(line, "hint", error->hint);
    }
    (void)fprintf(stderr, "%s}\n", buffer_text(line));
}

static void write_text(struct buffer *line, const char *level, const char *message, const struct error *error)
{
    if (level != NULL) {
        add_time(line);
        buffer_format(line, " %-7s ", level);
    }
    buffer_format(line, "%s", message);
    if (error != NULL)
        buffer_format(line, ": %s (%s)%s%s", error->detail, error->code, error->hint[0] ? "; " : "", error->hint);
    if (request_id != NULL)
        buffer_format(line, " [request %s]", request_id);
    (void)fprintf(stderr, "%s\n", text_printable(line->arena, buffer_text(line)));
}

__attribute__((format(printf, 3, 0))) static void write_line(const char *level, const struct error *error,
                                                             const char *format, va_list arguments)
{
    struct arena arena = {0};
    char message[MESSAGE_BYTES_MAX];

    (void)vsnprintf(message, sizeof message, format, arguments);
    (is_json ? write_json : write_text)(&(struct buffer){.arena = &arena}, level, message, error);
    arena_reset(&arena);
}

void log_request(struct logged_request request)
{
    struct arena arena = {0};
    struct buffer line = {.arena = &arena};

    if (!is_json)
        return;
    add_time(&line);
    add_member(&line, "level", "info");
    add_member(&line, "message", "request");
    add_member(&line, "request_id", request.id);
    add_member(&line, "method", request.method);
    add_member(&line, "route", request.route);
    (void)fprintf(stderr, "%s,\"status\":%u,\"duration_ms\":%" PRId64 "}\n", buffer_text(&line), request.status_code,
                  request.duration_ms);
    arena_reset(&arena);
}

bool log_fatal(const struct error *error)
{
    struct arena arena = {0};

    if (is_json)
        write_json(&(struct buffer){.arena = &arena}, "error", "failed", error);
    arena_reset(&arena);
    return is_json;
}

#define WRITE_LINE(level, error, format)                                                                               \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        write_line((level), (error), (format), arguments);                                                             \
        va_end(arguments);                                                                                             \
    } while (0)

void log_info(const char *format, ...)
{
    WRITE_LINE("info", NULL, format);
}

void log_warning(const char *format, ...)
{
    WRITE_LINE("warning", NULL, format);
}

void log_failure(const struct error *error, const char *format, ...)
{
    if (error->status != ERR_STOPPED)
        WRITE_LINE("warning", error, format);
}

void log_progress(const char *format, ...)
{
    WRITE_LINE(NULL, NULL, format);
}

void log_round(struct log_repeats *repeats, enum status status, const struct error *error, const char *activity)
{
    if (status == OK) {
        if (repeats->last.status != OK)
            log_info("%s works again", activity);
        repeats->last.status = OK;
    } else if (repeats->last.status == OK || !error_is(error, repeats->last.code)) {
        log_failure(error, "%s failed, and will be tried again", activity);
        repeats->last = *error;
    }
}
