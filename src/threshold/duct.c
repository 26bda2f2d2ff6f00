#include "threshold/duct.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop.h"

enum { HEAD_BYTES = 6, QUEUED_BYTES_MAX = 4 * FRAME_BYTES_MAX, HEARTBEAT = '.', QUIET_MS = 4000, WAKE_MS = 200 };

struct queue {
    uint8_t *data;
    size_t length;
    size_t capacity;
};

struct duct {
    int read_fd;
    int write_fd;
    struct tls *tls; /* or NULL */
    struct queue in; /* one frame at most */
    struct queue out;
    bool has_given;   /* the frame in `in` */
    bool wants_write; /* to go on, after the last step */
    bool is_overfull;
    int64_t heard_ms;
    int64_t spoke_ms;
};

static void release(struct queue *queue)
{
    if (queue->data != NULL)
        explicit_bzero(queue->data, queue->capacity);
    free(queue->data);
}

static void reserve(struct queue *queue, size_t capacity)
{
    if (capacity <= queue->capacity)
        return;

    struct queue larger = {malloc(capacity), queue->length, capacity};
    INVARIANT(larger.data != NULL);
    if (queue->length > 0)
        memcpy(larger.data, queue->data, queue->length);
    release(queue);
    *queue = larger;
}

static void drop_first(struct queue *queue, size_t count)
{
    queue->length -= count;
    memmove(queue->data, queue->data + count, queue->length);
    explicit_bzero(queue->data + queue->length, count);
}

struct duct *duct_open_pipes(int read_fd, int write_fd)
{
    struct duct *duct = malloc(sizeof *duct);
    int64_t now_ms = clock_monotonic_ms();

    INVARIANT(duct != NULL && fcntl(read_fd, F_SETFL, O_NONBLOCK) == 0 && fcntl(write_fd, F_SETFL, O_NONBLOCK) == 0);
    *duct = (struct duct){.read_fd = read_fd, .write_fd = write_fd, .heard_ms = now_ms, .spoke_ms = now_ms};
    return duct;
}

struct duct *duct_open_tls(struct tls_circle *circle, int fd, bool is_caller)
{
    struct duct *duct = duct_open_pipes(fd, fd);

    duct->tls = tls_open(circle, fd, is_caller);
    return duct;
}

void duct_close(struct duct *duct)
{
    if (duct == NULL)
        return;
    tls_close(duct->tls);
    close(duct->read_fd);
    if (duct->write_fd != duct->read_fd)
        close(duct->write_fd);
    release(&duct->in);
    release(&duct->out);
    free(duct);
}

struct hash duct_peer(const struct duct *duct)
{
    return tls_peer(duct->tls);
}

void duct_send(struct duct *duct, struct frame frame)
{
    size_t length = frame.payload.length;
    const uint8_t head[HEAD_BYTES] = {(uint8_t)(length >> 24),
                                      (uint8_t)(length >> 16),
                                      (uint8_t)(length >> 8),
                                      (uint8_t)length,
                                      frame.kind,
                                      frame.party};
    struct queue *out = &duct->out;

    duct->is_overfull |= length > FRAME_BYTES_MAX || out->length + length > QUEUED_BYTES_MAX;
    if (duct->is_overfull)
        return;
    reserve(out, out->length + HEAD_BYTES + length);
    memcpy(out->data + out->length, head, HEAD_BYTES);
    if (length > 0)
        memcpy(out->data + out->length + HEAD_BYTES, frame.payload.data, length);
    out->length += HEAD_BYTES + length;
    duct->spoke_ms = clock_monotonic_ms();
}

static enum status send_some(struct duct *duct, struct error *error)
{
    for (size_t count = 1; count > 0 && duct->out.length > 0; drop_first(&duct->out, count)) {
        if (duct->tls != NULL) {
            TRY(tls_write(duct->tls, (struct bytes){duct->out.data, duct->out.length}, &count, &duct->wants_write,
                          error));
            continue;
        }

        ssize_t written = write(duct->write_fd, duct->out.data, duct->out.length);
        duct->wants_write = written < 0 && (errno == EAGAIN || errno == EINTR);
        /* A reader that has gone may have left its reason, so that is found out by reading. */
        count = written >= 0 ? (size_t)written : duct->wants_write ? 0 : duct->out.length;
    }
    return OK;
}

static enum status read_some(struct duct *duct, size_t wanted, size_t *out_count, struct error *error)
{
    bool wants_write = false;

    reserve(&duct->in, duct->in.length + wanted);
    if (duct->tls != NULL) {
        TRY(tls_read(duct->tls, duct->in.data + duct->in.length, wanted, out_count, &wants_write, error));
        duct->wants_write |= wants_write;
        return OK;
    }

    ssize_t count = read(duct->read_fd, duct->in.data + duct->in.length, wanted);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "it has ended");
    *out_count = count > 0 ? (size_t)count : 0;
    return OK;
}

static enum status receive(struct duct *duct, struct frame *out, struct error *error)
{
    struct queue *in = &duct->in;

    for (size_t count = 1; count > 0; in->length += count) {
        const uint8_t *head = in->data;
        size_t length = in->length < HEAD_BYTES
                            ? 0
                            : (size_t)head[0] << 24 | (size_t)head[1] << 16 | (size_t)head[2] << 8 | head[3];

        if (in->length >= HEAD_BYTES && (length > FRAME_BYTES_MAX || head[4] == 0))
            return FAIL(error, ERR_REMOTE, "BAD_FRAME", "it sent a frame that is malformed, or over %d bytes",
                        FRAME_BYTES_MAX);
        if (in->length == HEAD_BYTES + length) {
            duct->has_given = true;
            duct->heard_ms = clock_monotonic_ms();
            *out = (struct frame){head[4], head[5], {head + HEAD_BYTES, length}};
            return OK;
        }
        TRY(read_some(duct, HEAD_BYTES + length - in->length, &count, error));
    }
    return OK;
}

/* A failure to send counts only once nothing is left to read, which may be the peer's reason for leaving. */
enum status duct_step(struct duct *duct, struct frame *out, struct error *error)
{
    int64_t now_ms = clock_monotonic_ms();
    struct error unsent;

    if (duct->is_overfull)
        return FAIL(error, ERR_REMOTE, "BAD_FRAME", "more waits to be sent to it than can be held");
    if (duct->tls != NULL && now_ms - duct->spoke_ms >= QUIET_MS)
        duct_send(duct, (struct frame){.kind = HEARTBEAT});
    duct->wants_write = false;

    enum status sent = send_some(duct, &unsent);
    do {
        if (duct->has_given)
            drop_first(&duct->in, duct->in.length);
        duct->has_given = false;
        *out = (struct frame){0};

        enum status status = receive(duct, out, error);
        if (status != OK && (sent == OK || status == ERR_UNAUTHORIZED))
            return status;
    } while (out->kind == HEARTBEAT && clock_monotonic_ms() - now_ms < WAKE_MS);
    if (out->kind == HEARTBEAT)
        out->kind = 0;
    if (out->kind == 0 && sent != OK)
        return (*error = unsent).status;
    if (duct->tls != NULL && now_ms - duct->heard_ms > DUCT_SILENCE_S_MAX * INT64_C(1000))
        return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "it has been silent for %d s", DUCT_SILENCE_S_MAX);
    return OK;
}

void duct_watch(const struct duct *duct, struct pollfd out[DUCT_WATCHES])
{
    out[0] = (struct pollfd){.fd = duct != NULL ? duct->read_fd : -1, .events = POLLIN};
    out[1] = (struct pollfd){.fd = duct != NULL && duct->wants_write ? duct->write_fd : -1, .events = POLLOUT};
}

static enum status wait_for(struct duct *const *ducts, size_t count, int64_t deadline_ms, struct error *error)
{
    int64_t left_ms = deadline_ms - clock_monotonic_ms();
    struct pollfd watches[DUCTS_MAX * DUCT_WATCHES];

    INVARIANT(count <= DUCTS_MAX);
    if (left_ms <= 0)
        return FAIL(error, ERR_UNREACHABLE, "TIMED_OUT", "it did not answer in time");
    for (size_t i = 0; i < count; i++)
        duct_watch(ducts[i], &watches[i * DUCT_WATCHES]);
    (void)poll(watches, count * DUCT_WATCHES, left_ms < WAKE_MS ? (int)left_ms : WAKE_MS);
    return stop_check(error);
}

enum status duct_flush(struct duct *duct, int64_t deadline_ms, struct error *error)
{
    for (;;) {
        struct frame unused;
        enum status status = duct_step(duct, &unused, error);

        if (duct->out.length == 0)
            return OK;
        TRY(status);
        TRY(wait_for(&duct, 1, deadline_ms, error));
    }
}

enum status ducts_await(struct duct *const *ducts, size_t count, int64_t deadline_ms, size_t *out_index,
                        struct frame *out, struct error *error)
{
    for (;;) {
        for (*out_index = 0; *out_index < count; ++*out_index) {
            if (ducts[*out_index] == NULL)
                continue;
            TRY(duct_step(ducts[*out_index], out, error));
            if (out->kind != 0)
                return OK;
        }
        TRY(wait_for(ducts, count, deadline_ms, error));
    }
}
