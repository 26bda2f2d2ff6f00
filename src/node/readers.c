#include "node/readers.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "http/stream.h"

/* A reader that has gone is noticed only by a write, and holds its place until then. */
enum { BACKLOG_BYTES_MAX = 64 << 10, KEEP_ALIVE_MS = 5000 };

void readers_open(struct readers *readers)
{
    *readers = (struct readers){0};
    INVARIANT(pthread_mutex_init(&readers->lock, NULL) == 0);
}

static void drop(struct reader **link)
{
    struct reader *reader = *link;

    *link = reader->next;
    http_stream_close(reader->stream);
    free(reader);
}

void readers_close(struct readers *readers)
{
    while (readers->first != NULL)
        drop(&readers->first);
    pthread_mutex_destroy(&readers->lock);
}

static enum status check_room(const struct readers *readers, const char *caller, struct error *error)
{
    size_t count = 0;
    size_t own_count = 0;

    for (const struct reader *reader = readers->first; reader != NULL; reader = reader->next) {
        count++;
        own_count += text_equal(reader->caller, caller);
    }
    if (own_count >= EVENT_READERS_PER_CALLER_MAX)
        return FAIL_HINT(error, ERR_CONFLICT, "TOO_MANY_STREAMS", "close one, and wait a few seconds",
                         "%s has its limit of %d event streams", caller, EVENT_READERS_PER_CALLER_MAX);
    if (count >= EVENT_READERS_MAX)
        return FAIL_HINT(error, ERR_STOPPED, "SERVER_BUSY", "try again in a moment",
                         "the node has its limit of %d event streams", EVENT_READERS_MAX);
    return OK;
}

void reader_send(struct reader *reader, struct reader_event event)
{
    reader->is_over |= !http_stream_send(reader->stream, event.id, event.name, event.data);
    reader->written_ms = clock_monotonic_ms();
}

enum status readers_add(struct readers *readers, struct http_request *request, int64_t subject, int64_t place,
                        const struct reader_event *first, struct error *error)
{
    pthread_mutex_lock(&readers->lock);

    enum status status = check_room(readers, request->caller, error);
    if (status == OK) {
        struct reader *reader = malloc(sizeof *reader);

        INVARIANT(reader != NULL);
        *reader = (struct reader){.next = readers->first,
                                  .stream = http_reply_events(request),
                                  .subject = subject,
                                  .place = place,
                                  .written_ms = clock_monotonic_ms()};
        text_copy(reader->caller, sizeof reader->caller, request->caller);
        if (first != NULL)
            reader_send(reader, *first);
        readers->first = reader;
    }
    pthread_mutex_unlock(&readers->lock);
    return status;
}

enum status readers_serve(struct readers *readers,
                          enum status (*feed)(void *context, struct reader *reader, struct error *error), void *context,
                          struct error *error)
{
    enum status status = OK;

    pthread_mutex_lock(&readers->lock);
    for (struct reader **link = &readers->first; *link != NULL && status == OK;) {
        struct reader *reader = *link;

        if (http_stream_backlog(reader->stream) < BACKLOG_BYTES_MAX)
            status = feed(context, reader, error);
        if (clock_monotonic_ms() - reader->written_ms >= KEEP_ALIVE_MS) {
            reader->is_over |= !http_stream_keep_alive(reader->stream);
            reader->written_ms = clock_monotonic_ms();
        }
        if (reader->is_over)
            drop(link);
        else
            link = &reader->next;
    }
    pthread_mutex_unlock(&readers->lock);
    return status;
}
