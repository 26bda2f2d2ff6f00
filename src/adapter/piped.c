#include "adapter/piped.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "mcp/envelope.h"

#define FAIL_ENDED(error) FAIL((error), ERR_UNREACHABLE, "SERVER_ENDED", "it has ended, or does not read its input")

enum { CHUNK_BYTES = 64 << 10, CHECK_MS = 100, GRACE_MS = 2000, WRITE_MS_MAX = 30000, METHOD_NOT_FOUND = -32601 };

struct waiter {
    const json_t *id;
    json_t *reply; /* a reference of its own */
    struct waiter *next;
};

struct piped {
    struct process process;
    int write_fd;
    int read_fd;
    size_t line_bytes_max;
    pthread_t reader;
    pthread_mutex_t writing;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t news;
    struct waiter *waiters;
    _Atomic bool has_ended;
};

static bool write_all(const struct piped *piped, struct bytes rest)
{
    int64_t deadline_ms = clock_monotonic_ms() + WRITE_MS_MAX;

    while (rest.length > 0 && !piped->has_ended && clock_monotonic_ms() < deadline_ms) {
        ssize_t length = write(piped->write_fd, rest.data, rest.length);

        if (length > 0)
            rest = bytes_slice(rest, (size_t)length, rest.length - (size_t)length);
        else if (errno == EAGAIN || errno == EINTR)
            (void)poll(&(struct pollfd){.fd = piped->write_fd, .events = POLLOUT}, 1, CHECK_MS);
        else
            break;
    }
    return rest.length == 0;
}

/* Half a line would spoil all that came after it, so a failure is final. */
static bool send_line(struct piped *piped, struct arena *arena, const json_t *message)
{
    struct bytes line = bytes_from_text(text_format(arena, "%s\n", json_compact(arena, message)));

    pthread_mutex_lock(&piped->writing);
    if (!write_all(piped, line))
        piped->has_ended = true;
    pthread_mutex_unlock(&piped->writing);
    return !piped->has_ended;
}

static void answer_request(struct piped *piped, struct arena *arena, json_t *id, const char *method)
{
    json_t *reply = json_make(arena, "{ss sO}", "jsonrpc", "2.0", "id", id);

    if (text_equal(method, "ping"))
        json_put(reply, "result", json_make(arena, "{}"));
    else
        json_put(reply, "error",
                 json_make(arena, "{si ss}", "code", METHOD_NOT_FOUND, "message", "only tools are relayed"));
    (void)send_line(piped, arena, reply);
}

static void take_line(struct piped *piped, struct arena *arena, struct bytes line)
{
    struct error ignored;
    json_t *message;

    if (json_parse(arena, line, &message, &ignored) != OK) {
        struct envelope envelope = {0};

        /* Or its caller would wait for it until the time was up. */
        envelope_feed(&envelope, line);
        message = json_make(arena, "{sO* s{ss}}", "id", envelope_find_id(&envelope, arena, false), "error", "message",
                            ignored.detail);
    }

    json_t *id = json_object_get(message, "id");
    const char *method = json_string_value(json_object_get(message, "method"));
    if (id != NULL && method != NULL)
        answer_request(piped, arena, id, method);
    if (id == NULL || method != NULL)
        return;
    pthread_mutex_lock(&piped->lock);
    for (struct waiter *waiter = piped->waiters; waiter != NULL; waiter = waiter->next) {
        if (waiter->reply == NULL && json_equal(waiter->id, id))
            waiter->reply = json_deep_copy(message);
    }
    pthread_cond_broadcast(&piped->news);
    pthread_mutex_unlock(&piped->lock);
}

static void *read_lines(void *object)
{
    struct piped *piped = object;
    struct arena arena = {0};
    struct buffer line = {.arena = &arena};
    uint8_t chunk[CHUNK_BYTES];

    while (!piped->has_ended) {
        if (poll(&(struct pollfd){.fd = piped->read_fd, .events = POLLIN}, 1, CHECK_MS) <= 0)
            continue;

        ssize_t length = read(piped->read_fd, chunk, sizeof chunk);
        if (length <= 0 || line.length > piped->line_bytes_max)
            break;
        for (const uint8_t *at = chunk, *end; at < chunk + length; at = end + 1) {
            end = memchr(at, '\n', (size_t)(chunk + length - at));
            buffer_append(&line, (struct bytes){at, (size_t)((end != NULL ? end : chunk + length) - at)});
            if (end == NULL)
                break;
            take_line(piped, &arena, buffer_bytes(&line));
            arena_reset(&arena);
            line = (struct buffer){.arena = &arena};
        }
    }
    arena_reset(&arena);
    piped->has_ended = true;
    return NULL;
}

static void close_piped(void *object)
{
    struct piped *piped = object;

    piped->has_ended = true;
    INVARIANT(pthread_join(piped->reader, NULL) == 0);
    close(piped->write_fd);
    close(piped->read_fd);
    process_stop(&piped->process, GRACE_MS);
}

enum status piped_open(struct arena *arena, const struct process_command *command, size_t line_bytes_max,
                       struct piped **out, struct error *error)
{
    struct piped *piped = ARENA_NEW(arena, struct piped, 1);

    *piped = (struct piped){.line_bytes_max = line_bytes_max,
                            .writing = PTHREAD_MUTEX_INITIALIZER,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .news = PTHREAD_COND_INITIALIZER};
    TRY(process_start_piped(command, &piped->process, &piped->write_fd, &piped->read_fd, error));
    INVARIANT(fcntl(piped->write_fd, F_SETFL, O_NONBLOCK) == 0);
    INVARIANT(pthread_create(&piped->reader, NULL, read_lines, piped) == 0);
    arena_defer(arena, close_piped, piped);
    *out = piped;
    return OK;
}

/* Under the lock. */
static enum status await_reply(struct piped *piped, const struct waiter *waiter, int64_t limit_s, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + limit_s * 1000;

    while (waiter->reply == NULL) {
        int64_t until_ms = clock_now_ms() + CHECK_MS;

        TRY(stop_check(error));
        if (piped->has_ended)
            return FAIL_ENDED(error);
        if (clock_monotonic_ms() >= deadline_ms)
            return FAIL(error, ERR_UNREACHABLE, "TIMED_OUT", "it gave no reply in %d seconds", (int)limit_s);
        (void)pthread_cond_timedwait(&piped->news, &piped->lock,
                                     &(struct timespec){until_ms / 1000, until_ms % 1000 * 1000000});
    }
    return OK;
}

enum status piped_exchange(struct piped *piped, struct arena *arena, const json_t *message, int64_t limit_s,
                           json_t **out, struct error *error)
{
    json_t *id = json_object_get(message, "id");
    struct waiter waiter = {.id = id};
    struct waiter **link = &piped->waiters;

    if (id == NULL)
        return send_line(piped, arena, message) ? OK : FAIL_ENDED(error);
    pthread_mutex_lock(&piped->lock);
    waiter.next = piped->waiters;
    piped->waiters = &waiter;
    pthread_mutex_unlock(&piped->lock);

    (void)send_line(piped, arena, message);
    pthread_mutex_lock(&piped->lock);
    enum status status = await_reply(piped, &waiter, limit_s, error);
    while (*link != &waiter)
        link = &(*link)->next;
    *link = waiter.next;
    pthread_mutex_unlock(&piped->lock);

    if (status == OK)
        *out = json_keep(arena, waiter.reply);
    else
        (void)send_line(piped, arena,
                        json_make(arena, "{ss ss s{sO}}", "jsonrpc", "2.0", "method", "notifications/cancelled",
                                  "params", "requestId", id));
    return status;
}
