#include "buyer/courier.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"

enum { FIRST_PAUSE_MS = 200, PAUSE_MS_MAX = 3000 };

#define NAME "the reply's file"

bool courier_has_goods(const struct courier *courier)
{
    return protocol_is_goods(courier->reply.status_code);
}

/* Until a payment is sent, the reply is nobody's loss, and needs no name. */
static enum status open_file(struct courier *courier, struct error *error)
{
    if (courier->purchase->state == PURCHASE_NONE)
        return file_create_nameless(courier->arena, courier->buyer->folder, &courier->fd, error);
    return file_create(courier->arena, purchase_reply_path(courier->buyer, courier->arena, courier->purchase->id),
                       &courier->fd, error);
}

static enum status begin(void *context, const struct http_result *head, struct error *error)
{
    struct courier *courier = context;
    const char *type = http_result_header(courier->arena, head, "Content-Type");

    courier->reply = *head;
    courier->reply.headers = text_format(courier->arena, "%s", head->headers);
    if (!courier_has_goods(courier))
        return OK;
    courier->is_live =
        courier->wish->live.write != NULL && type != NULL && strcasestr(type, "text/event-stream") != NULL;
    return open_file(courier, error);
}

static enum status check_size(uint64_t size_bytes, uint64_t bytes_max, struct error *error)
{
    if (size_bytes > bytes_max)
        return FAIL(error, ERR_REMOTE, "REPLY_TOO_LARGE", "the seller's reply is over the limit of %s",
                    text_size(bytes_max).text);
    return OK;
}

enum status courier_keep(struct courier *courier, struct bytes piece, struct error *error)
{
    courier->size_bytes += piece.length;
    TRY(check_size(courier->size_bytes, courier->wish->reply_bytes_max, error));
    TRY(file_write_fd(courier->fd, NAME, piece, error));
    if (!courier->is_live || courier->size_bytes <= courier->shown_bytes)
        return OK;

    size_t fresh = courier->size_bytes - courier->shown_bytes;
    courier->shown_bytes = courier->size_bytes;
    return sink_write(courier->wish->live, bytes_slice(piece, piece.length - fresh, fresh), error);
}

static enum status take_piece(void *context, struct bytes piece, struct error *error)
{
    struct courier *courier = context;

    if (courier_has_goods(courier))
        return courier->filter.write != NULL ? sink_write(courier->filter, piece, error)
                                             : courier_keep(courier, piece, error);
    TRY(check_size(courier->refusal.length + piece.length, JSON_BYTES_MAX, error));
    buffer_append(&courier->refusal, piece);
    return OK;
}

enum status courier_send(struct courier *courier, const char *const *lines, struct error *error)
{
    const struct wish *wish = courier->wish;
    struct http_receiver receiver = {.begin = begin, .body = {take_piece, courier}, .times_stalls = true};
    struct http_call call = {.service = "the seller",
                             .method = wish->method,
                             .url = wish->url,
                             .headers = http_headers_join(courier->arena, wish->headers, lines),
                             .body = wish->body,
                             .receiver = &receiver,
                             .guard = courier->buyer->guard,
                             .timeout_ms = wish->timeout_s * 1000};
    struct http_result unused;

    courier->reply = (struct http_result){.headers = ""};
    courier->refusal.arena = courier->arena;
    courier->refusal.length = courier->size_bytes = 0;
    courier->is_live = false;
    TRY(http_fetch(courier->buyer->market->chain.http, courier->arena, &call, &unused, error));
    courier->reply.body = buffer_bytes(&courier->refusal);
    return OK;
}

enum status courier_store(struct courier *courier, const char *receipt_header, struct error *error)
{
    const char *text = http_result_header(courier->arena, &courier->reply, receipt_header);
    struct purchase *purchase = courier->purchase;
    struct error unreadable;
    struct field receipt;

    if (purchase->receipt == NULL && text != NULL &&
        protocol_decode(courier->arena, text, "", &receipt, &unreadable) == OK)
        purchase->receipt = receipt.value;
    purchase->status_code = courier->reply.status_code;
    purchase->content_type = http_result_header(courier->arena, &courier->reply, "Content-Type");
    if (fsync(courier->fd) != 0)
        return FAIL_SYSTEM(error, "cannot write " NAME);
    return folder_sync(path_join(courier->arena, courier->buyer->folder, "replies"), error);
}

bool courier_may_retry(const struct courier *courier, enum status status)
{
    const struct http_result *reply = &courier->reply;

    if (status != OK)
        return status == ERR_UNREACHABLE;
    if (reply->status_code == 402)
        return text_equal(quote_refusal_reason(courier->arena, reply), "settlement_pending");
    return (reply->status_code == 503 || reply->status_code == 429) && reply->retry_after_s > 0;
}

bool courier_rest(struct courier *courier)
{
    int64_t now_ms = clock_monotonic_ms();
    struct error stopped;

    if (courier->deadline_ms == 0)
        courier->deadline_ms = now_ms + courier->wish->patience_s * 1000;
    courier->pause_ms = courier->pause_ms == 0                 ? FIRST_PAUSE_MS
                        : 2 * courier->pause_ms < PAUSE_MS_MAX ? 2 * courier->pause_ms
                                                               : PAUSE_MS_MAX;
    if (courier->reply.retry_after_s > (courier->deadline_ms - now_ms) / 1000)
        return false;

    int64_t pause_ms = courier->reply.retry_after_s > 0 ? courier->reply.retry_after_s * 1000 : courier->pause_ms;
    return now_ms + pause_ms <= courier->deadline_ms && stop_or_sleep(pause_ms, &stopped) == OK;
}

enum status courier_fail_refused(const struct courier *courier, const char *hint, struct error *error)
{
    return FAIL_HINT(error, ERR_REMOTE, "PAYMENT_REFUSED", hint, "the seller refused the payment: %.300s",
                     quote_refusal_reason(courier->arena, &courier->reply));
}

enum status courier_fail_undecided(const struct courier *courier, struct error *error)
{
    const char *cause =
        courier->reply.status_code >= 400 ? quote_refusal_reason(courier->arena, &courier->reply) : error->detail;

    error_set(error, ERR_UNREACHABLE, "PAYMENT_UNDECIDED", "a payment was sent, and its reply has not come: %.500s",
              cause);
    error_set_hint(error, "make the same request again, which signs nothing new and collects the reply");
    text_copy(error->subject, sizeof error->subject, courier->purchase->id);
    return ERR_UNREACHABLE;
}
