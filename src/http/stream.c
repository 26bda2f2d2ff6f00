/* libmicrohttpd pulls a reply's bytes on its polling thread. With none to give, the connection is suspended, and the
 * next write resumes it. A stream has two owners, its writer and its reply, and the last to let go frees it. */
#include "http/stream.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "http/exchange.h"

enum { BLOCK_BYTES = 16 << 10, PATIENT_BACKLOG_BYTES_MAX = 32 << 10 };

struct piece {
    struct piece *next;
    size_t sent;
    size_t length;
    uint8_t data[];
};

struct http_stream {
    struct http_streams *all; /* whose lock guards the links, and is taken first */
    struct http_stream *next;
    struct http_stream **link;

    pthread_mutex_t lock;
    pthread_cond_t drained;
    struct MHD_Connection *connection;
    struct piece *first;
    struct piece **last;
    size_t backlog_bytes;
    bool suspended;
    bool ended; /* it takes no more writes */
    bool aborted;
    int owners;
};

static void wake(struct http_stream *stream)
{
    if (stream->suspended)
        MHD_resume_connection(stream->connection);
    stream->suspended = false;
}

static void end(struct http_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    stream->ended = true;
    pthread_cond_signal(&stream->drained);
    wake(stream);
    pthread_mutex_unlock(&stream->lock);
}

void http_stream_close(struct http_stream *stream)
{
    end(stream);
    pthread_mutex_lock(&stream->lock);
    bool is_last = --stream->owners == 0;
    pthread_mutex_unlock(&stream->lock);
    if (!is_last)
        return;
    for (struct piece *piece = stream->first, *next; piece != NULL; piece = next) {
        next = piece->next;
        free(piece);
    }
    pthread_cond_destroy(&stream->drained);
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

void http_stream_abort(struct http_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    stream->aborted = true;
    pthread_mutex_unlock(&stream->lock);
    http_stream_close(stream);
}

static void on_reply_freed(void *context)
{
    struct http_stream *stream = context;

    pthread_mutex_lock(&stream->all->lock);
    *stream->link = stream->next;
    if (stream->next != NULL)
        stream->next->link = stream->link;
    pthread_mutex_unlock(&stream->all->lock);
    http_stream_close(stream);
}

static size_t take(struct http_stream *stream, char *target, size_t room)
{
    size_t taken = 0;

    while (stream->first != NULL && taken < room) {
        struct piece *piece = stream->first;
        size_t length = piece->length - piece->sent < room - taken ? piece->length - piece->sent : room - taken;

        memcpy(target + taken, piece->data + piece->sent, length);
        taken += length;
        piece->sent += length;
        if (piece->sent == piece->length) {
            stream->first = piece->next;
            free(piece);
        }
    }
    if (stream->first == NULL)
        stream->last = &stream->first;
    stream->backlog_bytes -= taken;
    pthread_cond_signal(&stream->drained);
    return taken;
}

static ssize_t on_read(void *context, uint64_t position, char *target, size_t room)
{
    struct http_stream *stream = context;

    (void)position;
    pthread_mutex_lock(&stream->lock);
    ssize_t taken = (ssize_t)take(stream, target, room);
    if (taken == 0 && stream->ended) {
        taken = stream->aborted ? MHD_CONTENT_READER_END_WITH_ERROR : MHD_CONTENT_READER_END_OF_STREAM;
    } else if (taken == 0) {
        stream->suspended = true;
        MHD_suspend_connection(stream->connection);
    }
    pthread_mutex_unlock(&stream->lock);
    return taken;
}

struct http_stream *http_reply_stream(struct http_request *request, unsigned status_code, int64_t size_bytes)
{
    struct http_exchange *exchange = request->exchange;
    struct http_streams *all = exchange->streams;
    struct http_stream *stream = malloc(sizeof *stream);

    INVARIANT(stream != NULL);
    *stream = (struct http_stream){.all = all, .connection = exchange->connection, .last = &stream->first, .owners = 2};
    INVARIANT(pthread_mutex_init(&stream->lock, NULL) == 0 && pthread_cond_init(&stream->drained, NULL) == 0);

    pthread_mutex_lock(&all->lock);
    stream->link = &all->first;
    stream->next = all->first;
    if (stream->next != NULL)
        stream->next->link = &stream->next;
    all->first = stream;
    pthread_mutex_unlock(&all->lock);

    http_reply_set_bare(exchange, status_code,
                        MHD_create_response_from_callback(size_bytes < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)size_bytes,
                                                          BLOCK_BYTES, on_read, stream, on_reply_freed));
    return stream;
}

void http_reply_start(struct http_request *request)
{
    request->exchange->has_started = true;
    MHD_resume_connection(request->exchange->connection);
}

struct http_stream *http_reply_events(struct http_request *request)
{
    struct http_exchange *exchange = request->exchange;
    struct http_stream *stream = http_reply_stream(request, MHD_HTTP_OK, -1);

    http_reply_add_usual_headers(exchange);
    http_reply_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, "text/event-stream");
    /* nginx would otherwise hold events back. */
    http_reply_add_header(exchange, "X-Accel-Buffering", "no");
    return stream;
}

static bool write_bytes(struct http_stream *stream, struct bytes bytes)
{
    size_t length = bytes.length;

    pthread_mutex_lock(&stream->lock);
    if (stream->backlog_bytes > HTTP_STREAM_BACKLOG_BYTES_MAX)
        stream->ended = true;

    bool is_open = !stream->ended;
    if (is_open) {
        struct piece *piece = malloc(sizeof *piece + length);

        INVARIANT(piece != NULL);
        *piece = (struct piece){.length = length};
        memcpy(piece->data, bytes.data, length);
        *stream->last = piece;
        stream->last = &piece->next;
        stream->backlog_bytes += length;
    }
    wake(stream);
    pthread_mutex_unlock(&stream->lock);
    return is_open;
}

/* It looks up once a second, to see whether the process is stopping. */
static bool await_room(struct http_stream *stream)
{
    bool is_stopping = false;

    pthread_mutex_lock(&stream->lock);
    while (stream->backlog_bytes > PATIENT_BACKLOG_BYTES_MAX && !stream->ended && !is_stopping) {
        struct timespec deadline;

        INVARIANT(clock_gettime(CLOCK_MONOTONIC, &deadline) == 0);
        deadline.tv_sec++;
        (void)pthread_cond_clockwait(&stream->drained, &stream->lock, CLOCK_MONOTONIC, &deadline);
        is_stopping = stop_requested();
    }
    pthread_mutex_unlock(&stream->lock);
    return !is_stopping;
}

bool http_stream_write(struct http_stream *stream, struct bytes piece)
{
    return piece.length == 0 || (await_room(stream) && write_bytes(stream, piece));
}

bool http_stream_send(struct http_stream *stream, const char *id, const char *name, const json_t *data)
{
    struct arena scratch = {0};
    struct buffer event = {.arena = &scratch};

    if (id != NULL)
        buffer_format(&event, "id: %s\n", id);
    if (name != NULL)
        buffer_format(&event, "event: %s\n", name);
    buffer_format(&event, "data: %s\n\n", json_compact(&scratch, data));

    bool is_open = write_bytes(stream, buffer_bytes(&event));
    arena_reset(&scratch);
    return is_open;
}

bool http_stream_keep_alive(struct http_stream *stream)
{
    return write_bytes(stream, bytes_from_text(":\n\n"));
}

size_t http_stream_backlog(struct http_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    size_t backlog_bytes = stream->backlog_bytes;
    pthread_mutex_unlock(&stream->lock);
    return backlog_bytes;
}

void http_streams_end(struct http_streams *streams)
{
    pthread_mutex_lock(&streams->lock);
    for (struct http_stream *stream = streams->first; stream != NULL; stream = stream->next)
        end(stream);
    pthread_mutex_unlock(&streams->lock);
}
