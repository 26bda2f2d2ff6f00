#include "gate/deliver.h"

#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "gate/upstream.h"
#include "http/stream.h"
#include "pay/mpp.h"

enum { RELAYED_HEADER_BYTES_MAX = HTTP_SENT_HEADER_BYTES_MAX - (1 << 10) }; /* the rest is for ours */

/* A redirect to the upstream's own address would lead round the gate. */
static const char *relocate(const struct visit *visit, const char *location)
{
    const char *upstream = visit->gate->settings->upstream.url;

    if (upstream == NULL || !text_starts_with(location, upstream) || location[strlen(upstream)] != '/')
        return location;
    return text_format(visit->arena, "%s%s", visit_origin(visit), location + strlen(upstream));
}

enum status reply_from_head(const struct visit *visit, const struct http_result *head, struct reply *out,
                            struct error *error)
{
    struct buffer headers = {.arena = visit->arena};
    bool is_paid = !amount_is_zero(visit->route->price);
    const char *cursor = head->headers;
    const char *name;
    const char *value;

    if (head->status_code > 599)
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "its status is %u", head->status_code);
    while (http_headers_next(visit->arena, &cursor, &name, &value)) {
        if (!upstream_header_is_ours(name) && !(is_paid && strcasecmp(name, "Cache-Control") == 0))
            buffer_format(&headers, "%s: %s\n", name,
                          strcasecmp(name, "Location") == 0 ? relocate(visit, value) : value);
    }
    /* It could be charged for, and then not fit in the connection's buffer. */
    if (headers.length > RELAYED_HEADER_BYTES_MAX)
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "its headers are over the limit of %s",
                    text_size(RELAYED_HEADER_BYTES_MAX).text);
    /* Or a shared cache would give it to those who have not paid. */
    if (is_paid)
        buffer_format(&headers, "Cache-Control: private, no-store\n");
    *out =
        (struct reply){head->status_code, buffer_text(&headers), spool_make(visit->arena, visit->gate->store.folder)};
    return OK;
}

enum status reply_check_size(const struct visit *visit, uint64_t size_bytes, struct error *error)
{
    uint64_t bytes_max = visit->gate->settings->upstream.reply_bytes_max;

    if (size_bytes > bytes_max)
        return FAIL(error, ERR_TOO_LARGE, "REPLY_TOO_LARGE", "the reply is over the gate's limit of %s",
                    text_size(bytes_max).text);
    return OK;
}

/* MPP has no receipt on an error. */
static void add_headers(struct visit *visit, const struct reply *reply, struct receipt_header receipt)
{
    const char *cursor = reply->headers;
    const char *name;
    const char *value;

    while (http_headers_next(visit->arena, &cursor, &name, &value))
        http_reply_relay_header(visit->request, name, value);
    if (receipt.name != NULL && (protocol_is_goods(reply->status_code) || !text_equal(receipt.name, MPP_RECEIPT)))
        http_reply_header(visit->request, receipt.name, receipt.value);
}

enum status deliver_reply(struct visit *visit, const struct reply *reply, struct receipt_header receipt,
                          struct error *error)
{
    TRY(http_reply_relayed(visit->request, reply->status_code, reply->body, error));
    add_headers(visit, reply, receipt);
    return OK;
}

struct http_stream *deliver_begin(struct visit *visit, const struct reply *reply, int64_t size_bytes,
                                  struct receipt_header receipt)
{
    struct http_stream *stream = http_reply_stream(visit->request, reply->status_code, size_bytes);

    add_headers(visit, reply, receipt);
    http_reply_start(visit->request);
    visit->has_replied = true;
    return stream;
}

struct delivery {
    struct visit *visit;
    struct reply reply;

    /* Of one that is streamed. */
    struct receipt_header receipt;
    struct http_stream *stream;
    bool is_kept;
    bool is_too_long;       /* to be kept */
    int64_t declared_bytes; /* or -1 */
    struct bytes last_byte; /* held back until the reply is kept, or the caller would have it whole before then */
};

static enum status begin_spooling(void *context, const struct http_result *head, struct error *error)
{
    struct delivery *delivery = context;

    return reply_from_head(delivery->visit, head, &delivery->reply, error);
}

static enum status spool_piece(void *context, struct bytes piece, struct error *error)
{
    struct delivery *delivery = context;

    TRY(reply_check_size(delivery->visit, delivery->reply.body->size_bytes + piece.length, error));
    return spool_write(delivery->reply.body, piece, error);
}

enum status deliver_spool(struct visit *visit, const struct sale *sale, struct reply *out, struct error *error)
{
    struct delivery delivery = {.visit = visit};
    struct http_receiver receiver = {.begin = begin_spooling, .body = {spool_piece, &delivery}};

    TRY(upstream_call(visit, sale, &receiver, error));
    *out = delivery.reply;
    return OK;
}

static int64_t declared_bytes(struct arena *arena, const struct http_result *head)
{
    const char *length = http_result_header(arena, head, "Content-Length");
    struct error undeclared;
    int64_t size_bytes;

    if (length == NULL || http_result_header(arena, head, "Transfer-Encoding") != NULL ||
        text_to_integer(length, 0, INT64_MAX, &size_bytes, &undeclared) != OK)
        return -1;
    return size_bytes;
}

static enum status begin_streaming(void *context, const struct http_result *head, struct error *error)
{
    struct delivery *delivery = context;
    struct visit *visit = delivery->visit;

    TRY(begin_spooling(delivery, head, error));
    delivery->declared_bytes = declared_bytes(visit->arena, head);
    delivery->stream = deliver_begin(visit, &delivery->reply, delivery->declared_bytes, delivery->receipt);
    return OK;
}

static enum status stream_piece(void *context, struct bytes piece, struct error *error)
{
    struct delivery *delivery = context;

    if (delivery->is_kept &&
        reply_check_size(delivery->visit, delivery->reply.body->size_bytes + piece.length, error) != OK) {
        delivery->is_kept = false;
        delivery->is_too_long = true;
    }
    if (delivery->is_kept)
        TRY(spool_write(delivery->reply.body, piece, error));
    if (delivery->is_kept && piece.length > 0 && (int64_t)delivery->reply.body->size_bytes == delivery->declared_bytes)
        delivery->last_byte = bytes_copy(delivery->visit->arena, (struct bytes){piece.data + --piece.length, 1});
    if (piece.length > 0 && !http_stream_write(delivery->stream, piece) && !delivery->is_kept)
        return FAIL(error, ERR_CONFLICT, "CALLER_LEFT", "the caller has gone");
    return OK;
}

/* The caller has had its reply, so a failure here only means that the same payment would run the upstream again. */
static void keep(struct visit *visit, struct sale *sale, struct reply reply)
{
    const struct store *store = &visit->gate->store;
    struct error error;

    sale->reply = reply;
    if (sale_store_body(store, visit->arena, sale, &error) != OK ||
        sale_save(store, visit->arena, sale, SALE_PAID, true, &error) != OK)
        log_failure(&error, "cannot keep a reply");
}

/* Or one payment would run the upstream for ever, for a buyer who asks for long replies. */
static void keep_apology(struct visit *visit, struct sale *sale)
{
    struct reply reply = {410, "Content-Type: text/plain\n", spool_make(visit->arena, visit->gate->store.folder)};
    struct error unused;

    INVARIANT(spool_write(reply.body, bytes_from_text("This reply was sent once, and was too long to be kept.\n"),
                          &unused) == OK);
    keep(visit, sale, reply);
}

enum status deliver_stream(struct visit *visit, struct sale *sale, struct receipt_header receipt, struct error *error)
{
    struct delivery delivery = {.visit = visit, .receipt = receipt, .is_kept = sale != NULL};
    struct http_receiver receiver = {.begin = begin_streaming, .body = {stream_piece, &delivery}, .times_stalls = true};
    enum status status = upstream_call(visit, sale, &receiver, error);
    bool is_goods = sale != NULL && protocol_is_goods(delivery.reply.status_code);

    if (is_goods && delivery.is_too_long)
        keep_apology(visit, sale);
    else if (is_goods && status == OK)
        keep(visit, sale, delivery.reply);
    if (status == OK && delivery.last_byte.length > 0)
        (void)http_stream_write(delivery.stream, delivery.last_byte);
    if (status == OK)
        http_stream_close(delivery.stream);
    else if (delivery.stream != NULL)
        http_stream_abort(delivery.stream);
    return status;
}
