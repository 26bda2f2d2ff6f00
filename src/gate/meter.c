#include "gate/meter.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "gate/earnings.h"
#include "gate/tabs.h"
#include "gate/upstream.h"
#include "http/stream.h"
#include "pay/events.h"
#include "pay/mpp.h"

#define HEADERS "Content-Type: text/event-stream\nCache-Control: private, no-store\nX-Accel-Buffering: no\n"

enum { BATCH_UNITS_MAX = 256, FIRST_PAUSE_MS = 2, PAUSE_MS_MAX = 250 };

/* Units as they will be sent. */
struct batch {
    struct buffer text;
    size_t ends[BATCH_UNITS_MAX];
    size_t count;
    size_t paid;
};

struct meter {
    struct visit *visit;
    struct session *session;
    struct sale *sale;
    int64_t units_max;
    uint64_t received_bytes;
    struct cutter cutter;
    struct reply refusal;       /* the upstream's, if it made one */
    struct http_stream *stream; /* otherwise */
    struct amount required;     /* for the next unit, as of the last charge */
};

static enum status write_out(const struct meter *meter, struct bytes text, struct error *error)
{
    if (!http_stream_write(meter->stream, text))
        return FAIL(error, ERR_CONFLICT, "CALLER_LEFT", "the stream was cut short");
    return OK;
}

static struct bytes span_of(const struct batch *batch, size_t count)
{
    size_t start = batch->paid > 0 ? batch->ends[batch->paid - 1] : 0;

    return bytes_slice(buffer_bytes(&batch->text), start, batch->ends[batch->paid + count - 1] - start);
}

static int64_t fewer(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

/* Charges for as many of the batch as the vouchers cover. */
static enum status charge(struct entry entry, struct meter *meter, const struct batch *batch, int64_t *out_count,
                          struct error *error)
{
    struct tab *tab = &meter->session->tab;
    struct sale next = *meter->sale;
    struct amount cost;
    struct dues dues;

    TRY(tabs_find(entry, tab->channel, tab, error));
    /* Its one reserved unit is owed to a stream that was running when the channel began to close. */
    if (tab->state >= TAB_SEALED || (tab->state != TAB_OPEN && next.units > 0))
        return FAIL(error, ERR_CONFLICT, "CHANNEL_CLOSING", "the channel is being closed");
    TRY(sale_sum_dues(entry, tab->channel, INT64_MAX, &dues, error));

    struct amount others = next.units == 0 ? amount_less(dues.reserved, next.price) : dues.reserved;
    *out_count = fewer(amount_count_of(tab_balance(tab, others), next.price),
                       fewer((int64_t)(batch->count - batch->paid), meter->units_max - next.units));
    meter->required = tab_required(tab, others, next.price);
    if (*out_count == 0)
        return OK;
    INVARIANT(amount_multiply(next.price, (uint64_t)*out_count, &cost));
    tab_charge(tab, cost, meter->session->voucher, clock_now_s());
    TRY(tabs_save(entry, tab, error));
    TRY(sale_add_piece(entry, &next, next.units, span_of(batch, (size_t)*out_count), error));
    TRY(earnings_add(entry, next.route, next.protocol, next.units == 0, cost, error));
    next.state = SALE_PAID;
    next.units += *out_count;
    /* A fleeting sale's row went with its first charge. */
    return next.is_fleeting && meter->sale->units > 0 ? OK : sale_update(entry, &next, false, error);
}

/* A long stream has no request that would have its channel read from the chain again. */
static enum status check_watched(const struct tab *tab, struct error *error)
{
    if (tab->checked_s != 0 && clock_now_s() > tab->checked_s + 3 * (int64_t)TAB_CHECK_S)
        return FAIL(error, ERR_CONFLICT, "GATE_UNAVAILABLE", "the gate cannot read the channel from the chain");
    return OK;
}

static enum status charge_and_send(struct meter *meter, struct batch *batch, int64_t *out_count, struct error *error)
{
    struct arena scratch = {0};
    struct entry entry;
    enum status status = store_begin(&meter->visit->gate->store, &scratch, DB_WRITE, &entry, error);

    if (status == OK)
        status = db_end(entry.transaction, charge(entry, meter, batch, out_count, error), error);
    arena_reset(&scratch);
    if (status != OK || *out_count == 0)
        return status;
    meter->sale->state = SALE_PAID;
    meter->sale->units += *out_count;
    TRY(write_out(meter, span_of(batch, (size_t)*out_count), error));
    batch->paid += (size_t)*out_count;
    return check_watched(&meter->session->tab, error);
}

/* The voucher may come to another gate, so it is the database that is watched. */
static enum status await_voucher(struct meter *meter, struct arena *scratch, struct batch *batch, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + VOUCHER_WAIT_S * 1000L;
    struct amount asked = AMOUNT_ZERO;

    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = fewer(pause_ms + pause_ms / 2, PAUSE_MS_MAX)) {
        int64_t count = 0;

        TRY(charge_and_send(meter, batch, &count, error));
        if (count > 0)
            return OK;
        if (clock_monotonic_ms() >= deadline_ms)
            return FAIL(error, ERR_CONFLICT, "VOUCHER_TOO_LOW", "no voucher came within %d seconds", VOUCHER_WAIT_S);
        if (amount_compare(asked, meter->required) != 0)
            TRY(write_out(meter,
                          event_format(scratch, MPP_EVENT_NEED_VOUCHER,
                                       session_need(scratch, &meter->session->tab, meter->required)),
                          error));
        else if (pause_ms == PAUSE_MS_MAX)
            TRY(write_out(meter, bytes_from_text(":\n\n"), error));
        asked = meter->required;
        TRY(stop_or_sleep(pause_ms, error));
    }
}

static enum status sell(struct meter *meter, struct arena *scratch, struct batch *batch, struct error *error)
{
    while (batch->paid < batch->count) {
        if (meter->sale->units == meter->units_max)
            return FAIL(error, ERR_CONFLICT, "LIMIT_REACHED", "there is more than the buyer's limit pays for");
        TRY(await_voucher(meter, scratch, batch, error));
    }
    batch->text.length = batch->count = batch->paid = 0;
    return OK;
}

/* An event with no data, such as a comment, is no unit. Nor may the upstream speak for the gate. */
static void add_unit(struct batch *batch, struct bytes unit, bool is_line)
{
    struct arena *arena = batch->text.arena;
    struct bytes field;

    if (!is_line &&
        (!event_read_field(arena, unit, "data", &field) ||
         (event_read_field(arena, unit, "event", &field) && mpp_is_own_event(text_from_bytes(arena, field)))))
        return;
    buffer_append(&batch->text, bytes_from_text(is_line ? "data: " : ""));
    buffer_append(&batch->text, unit);
    buffer_append(&batch->text, bytes_from_text("\n\n"));
    batch->ends[batch->count++] = batch->text.length;
}

static enum status sell_what_is_whole(struct meter *meter, struct arena *scratch, struct error *error)
{
    struct batch batch = {.text.arena = scratch};
    int64_t units_before = meter->sale->units;

    for (struct bytes unit; cutter_next(&meter->cutter, &unit);) {
        add_unit(&batch, unit, meter->cutter.by_line);
        if (batch.count == BATCH_UNITS_MAX)
            TRY(sell(meter, scratch, &batch, error));
    }
    TRY(sell(meter, scratch, &batch, error));
    return meter->sale->units > units_before ? OK : write_out(meter, bytes_from_text(":\n\n"), error);
}

static enum status take_piece(void *context, struct bytes piece, struct error *error)
{
    struct meter *meter = context;
    struct arena scratch = {0};

    meter->received_bytes += piece.length;
    TRY(reply_check_size(meter->visit, meter->received_bytes, error));
    if (meter->stream == NULL)
        return spool_write(meter->refusal.body, piece, error);
    TRY(cutter_feed(&meter->cutter, piece, error));

    enum status status = sell_what_is_whole(meter, &scratch, error);
    arena_reset(&scratch);
    return status;
}

static enum status begin(void *context, const struct http_result *head, struct error *error)
{
    struct meter *meter = context;
    struct visit *visit = meter->visit;
    const char *type = http_result_header(visit->arena, head, "Content-Type");

    if (!http_is_success(head->status_code))
        return reply_from_head(visit, head, &meter->refusal, error);
    if (!meter->cutter.by_line && visit->gate->settings->upstream.url != NULL &&
        (type == NULL || strcasestr(type, "text/event-stream") == NULL))
        return FAIL(error, ERR_REMOTE, "BAD_REPLY",
                    "the route is sold by the event, but its reply is no text/event-stream");
    meter->stream =
        deliver_begin(visit, &(struct reply){.status_code = 200, .headers = HEADERS}, -1,
                      session_receipt_header(visit, session_receipt(visit, meter->session, 0, (struct hash){0})));
    return OK;
}

static struct bytes interruption(struct arena *arena, const char *code, const char *detail)
{
    return event_format(arena, MPP_EVENT_INTERRUPTED, json_make(arena, "{ss ss}", "code", code, "detail", detail));
}

static struct bytes last_receipt(const struct visit *visit, const struct session *session, const struct sale *sale)
{
    return event_format(visit->arena, MPP_EVENT_RECEIPT,
                        session_receipt(visit, session, sale->units, (struct hash){0}));
}

static enum status record_end(struct entry entry, struct sale *sale, struct bytes ending, struct error *error)
{
    sale->reply = (struct reply){.status_code = 200};
    if (ending.length > 0)
        TRY(sale_add_piece(entry, sale, sale->units, ending, error));
    return sale_update(entry, sale, true, error);
}

/* `failure` is NULL if the upstream came to its end. */
static void finish(struct meter *meter, const struct error *failure)
{
    struct visit *visit = meter->visit;
    struct bytes ending = {0};
    struct entry entry;
    struct error error;

    if (failure != NULL && failure->status == ERR_SYSTEM)
        log_failure(failure, "cannot serve %s", visit->route->name);
    if (failure != NULL)
        ending = interruption(visit->arena, failure->code,
                              failure->status == ERR_SYSTEM ? "the gate failed" : failure->detail);
    if (meter->sale->units > 0 && !meter->sale->is_fleeting &&

        (store_begin(&visit->gate->store, visit->arena, DB_WRITE, &entry, &error) != OK ||
         db_end(entry.transaction, record_end(entry, meter->sale, ending, &error), &error) != OK))
        log_failure(&error, "cannot record the end of a stream");
    if (http_stream_write(meter->stream, ending) &&
        http_stream_write(meter->stream, last_receipt(visit, meter->session, meter->sale)))
        http_stream_close(meter->stream);
    else
        http_stream_abort(meter->stream);
}

enum status meter_serve(struct visit *visit, struct session *session, struct sale *sale, struct error *error)
{
    const char *limit = http_request_header(visit->request, MPP_UNITS_MAX);
    struct meter meter = {.visit = visit,
                          .session = session,
                          .sale = sale,
                          .units_max = INT64_MAX,
                          .cutter = {.by_line = visit->route->unit == UNIT_LINE, .held.arena = visit->arena}};
    struct http_receiver receiver = {.begin = begin, .body = {take_piece, &meter}, .times_stalls = true};

    if (limit != NULL && text_to_integer(limit, 1, INT64_MAX, &meter.units_max, error) != OK)
        return FAIL(error, ERR_INPUT, "BAD_HEADER", MPP_UNITS_MAX ": %s", error->detail);

    enum status status = upstream_call(visit, sale, &receiver, error);
    if (meter.stream == NULL)
        return status == OK ? deliver_reply(visit, &meter.refusal, NO_RECEIPT, error) : status;
    if (status == OK && cutter_rest(&meter.cutter).length > 0)
        status = take_piece(&meter, bytes_from_text(meter.cutter.by_line ? "\n" : "\n\n"), error);
    finish(&meter, status == OK ? NULL : error);
    return OK;
}

enum status meter_repeat(struct visit *visit, const struct session *session, struct sale *sale, struct error *error)
{
    struct reply reply = {200, HEADERS, sale->reply.body};

    if (sale->reply.status_code == 0)
        TRY(spool_write(reply.body, interruption(visit->arena, "STOPPED", "the gate stopped before the stream's end"),
                        error));
    TRY(spool_write(reply.body, last_receipt(visit, session, sale), error));
    return deliver_reply(visit, &reply,
                         session_receipt_header(visit, session_receipt(visit, session, sale->units, (struct hash){0})),
                         error);
}
