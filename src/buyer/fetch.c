/* One wish from start to end: the purchase that it must go on with, or else a request that may turn out to be free. */
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "buyer/by_session.h"
#include "buyer/by_transfer.h"
#include "codec/json.h"
#include "pay/proof.h"

static bool is_session(const struct purchase *purchase)
{
    return purchase->quote.protocol == PROTOCOL_MPP_SESSION;
}

/* One that was never sent gives way to a lower limit. One that was is not sent again over it. */
static enum status review(const struct courier *courier, struct error *error)
{
    struct purchase *purchase = courier->purchase;
    struct asset token = courier->buyer->market->network->token.asset;

    /* Another node has the reply on its disk, so the seller is asked for it again, with the same payment. */
    if (courier->buyer->is_shared && (purchase->state == PURCHASE_RECEIVED || purchase->state == PURCHASE_DONE) &&
        !file_exists(purchase_reply_path(courier->buyer, courier->arena, purchase->id)))
        purchase->state = PURCHASE_SENT;
    if (purchase->state != PURCHASE_NONE && !is_session(purchase))
        TRY(by_transfer_review(courier->buyer, courier->arena, purchase, error));

    bool is_over = amount_compare(purchase->amount, courier->wish->max) > 0;
    if (is_over && purchase->state == PURCHASE_SENT)
        return FAIL_HINT(error, ERR_CONFLICT, "PRICE_OVER_MAX", "give that much as --max to go on with it",
                         "this request has an undecided payment of up to %s, which is over the limit of %s",
                         amount_describe(purchase->amount, token).text,
                         amount_describe(courier->wish->max, token).text);
    if (is_over && purchase->state == PURCHASE_PLANNED)
        TRY(purchase_save(courier->buyer, courier->arena, purchase, PURCHASE_NONE, error));
    if (purchase->state == PURCHASE_UNPAID || (purchase->state == PURCHASE_NONE && purchase->quote.terms != NULL))
        return purchase_renew(courier->buyer, courier->arena, purchase, error);
    return OK;
}

static enum status plan(struct courier *courier, struct error *error)
{
    struct purchase *purchase = courier->purchase;

    TRY(quote_choose(courier->arena, courier->buyer->market->network, courier->wish, &courier->reply, clock_now_s(),
                     &purchase->quote, error));
    if (!http_url_is_confidential(courier->arena, purchase->url))
        log_progress("warning: over plain HTTP, anyone on the way can use this payment");
    /* A session has nothing to remember until its first voucher. */
    if (is_session(purchase)) {
        by_session_plan(courier);
        return OK;
    }
    TRY(by_transfer_plan(courier, error));
    return purchase_save(courier->buyer, courier->arena, purchase, PURCHASE_PLANNED, error);
}

static enum status pursue(struct courier *courier, struct error *error)
{
    struct purchase *purchase = courier->purchase;

    if (purchase->state == PURCHASE_NONE) {
        TRY(courier_send(courier, (const char *const[]){NULL}, error));
        if (courier->reply.status_code != 402)
            return OK;
        TRY(plan(courier, error));
    }
    if (purchase->state >= PURCHASE_RECEIVED)
        return OK;
    return is_session(purchase) ? by_session_pursue(courier, error) : by_transfer_pursue(courier, error);
}

static void explain_error_reply(const struct courier *courier, struct error *trouble)
{
    const char *location = http_result_header(courier->arena, &courier->reply, "Location");

    error_set(trouble, ERR_REMOTE, "HTTP_ERROR", "the seller answered with HTTP status %u%s%.500s",
              courier->reply.status_code, location != NULL ? ", and points to " : "", location != NULL ? location : "");
    if (courier->purchase->state == PURCHASE_UNANSWERED)
        error_set_hint(trouble, "it was paid for; the same request tries again with that payment");
    else if (courier->purchase->state == PURCHASE_SENT)
        error_set_hint(trouble, "no charge is known; the same request tries again, and cannot pay twice");
    else
        error_set_hint(trouble, "nothing was paid");
}

/* A reply that was free, or is an error. */
static enum status take_from_courier(const struct courier *courier, struct goods *out, struct error *error)
{
    out->status_code = courier->reply.status_code;
    out->content_type = http_result_header(courier->arena, &courier->reply, "Content-Type");
    out->fd = courier->fd;
    if (courier_has_goods(courier))
        return OK;
    explain_error_reply(courier, &out->trouble);
    TRY(file_create_nameless(courier->arena, courier->buyer->folder, &out->fd, error));
    return file_write_fd(out->fd, "the reply's file", courier->reply.body, error);
}

static enum status take_from_disk(const struct courier *courier, struct goods *out, struct error *error)
{
    const struct purchase *purchase = courier->purchase;
    const char *path = purchase_reply_path(courier->buyer, courier->arena, purchase->id);
    const char *code = "";
    const char *detail = "it gave no reason";

    if (!file_exists(path))
        return FAIL_HINT(error, ERR_NOT_FOUND, "REPLY_NOT_KEPT", "give another request id to buy it again",
                         "this was bought in purchase %s, whose reply is no longer kept", purchase->id);
    out->status_code = purchase->status_code;
    out->content_type = purchase->content_type;
    if (purchase->interruption != NULL) {
        (void)json_unpack(purchase->interruption, "{s?s s?s}", "code", &code, "detail", &detail);
        error_set(&out->trouble, ERR_REMOTE, text_equal(code, "LIMIT_REACHED") ? "LIMIT_REACHED" : "STREAM_INTERRUPTED",
                  "the stream ended early: %.300s", detail);
        error_set_hint(&out->trouble, "only what came was paid for");
        out->was_abandoned = text_equal(code, "CALLER_LEFT");
    }
    return file_open(courier->arena, path, &out->fd, error);
}

enum status buyer_fetch(const struct buyer *buyer, struct arena *arena, const struct wish *wish, struct goods *out,
                        struct error *error)
{
    struct purchase *purchase = ARENA_NEW(arena, struct purchase, 1);
    struct courier courier = {.buyer = buyer, .arena = arena, .wish = wish, .purchase = purchase};

    TRY(purchase_take(buyer, arena, wish, purchase, error));
    TRY(review(&courier, error));
    *out = (struct goods){.is_repeat = purchase->state == PURCHASE_DONE, .purchase = purchase};
    TRY(pursue(&courier, error));
    if (purchase->state == PURCHASE_LOST && is_session(purchase))
        return FAIL_HINT(error, ERR_REMOTE, "PAID_BUT_REFUSED", "another request would pay again",
                         "the seller has charged channel %s for this request, but no longer has its reply",
                         hash_format(purchase->channel).text);
    if (purchase->state == PURCHASE_LOST && hash_is_zero(purchase->transaction))
        return FAIL_HINT(error, ERR_REMOTE, "PAID_BUT_REFUSED", "look in an explorer; another request could pay again",
                         "the seller refuses the payment, and the chain does not show that it went unused");
    if (purchase->state == PURCHASE_LOST)
        return FAIL_HINT(
            error, ERR_REMOTE, "PAID_BUT_REFUSED", "show the seller the transaction; another request would pay again",
            "the seller was paid in transaction %s, but refuses that payment", hash_format(purchase->transaction).text);
    out->was_shown = courier.is_live;
    if (purchase->state != PURCHASE_NONE)
        out->payment = purchase_to_json(arena, buyer->market->network, purchase);
    if (purchase->state == PURCHASE_RECEIVED || purchase->state == PURCHASE_DONE)
        return take_from_disk(&courier, out, error);
    return take_from_courier(&courier, out, error);
}

enum status buyer_finish(const struct buyer *buyer, struct arena *arena, const struct wish *wish,
                         const struct goods *goods, struct error *error)
{
    if (goods->purchase->state != PURCHASE_RECEIVED)
        return OK;
    TRY(purchase_save(buyer, arena, goods->purchase, PURCHASE_DONE, error));
    if (wish->request_id != NULL || wish->once_in_s > 0)
        return OK;
    return file_remove(purchase_reply_path(buyer, arena, goods->purchase->id), error);
}

/* One that a request is working on is left to it. */
static enum status review_idle(const struct buyer *buyer, struct arena *arena, struct purchase *purchase,
                               struct error *error)
{
    struct arena lock = {0};
    enum status status = purchase_lock_choice(buyer, &lock, purchase->key, false, error);

    if (status == OK)
        status = purchase_lock(buyer, &lock, purchase->id, false, error);
    if (status == OK)
        status = purchase_find(buyer, arena, purchase->id, purchase, error);
    if (status == OK)
        status = by_transfer_review(buyer, arena, purchase, error);
    arena_reset(&lock);
    return status == ERR_CONFLICT || status == ERR_NOT_FOUND ? OK : status;
}

enum status buyer_find_fate(const struct buyer *buyer, struct arena *arena, const char *request_id,
                            enum purchase_fate *out, struct hash *out_transaction, struct error *error)
{
    const struct market *market = buyer->market;
    struct purchase purchase;
    enum verdict verdict;

    *out = FATE_UNPAID;
    *out_transaction = (struct hash){0};
    TRY(purchase_find_request(buyer, arena, request_id, &purchase, error));
    if (purchase.state < PURCHASE_SENT || purchase.state == PURCHASE_UNPAID)
        return OK;
    TRY(proof_judge(market->chain, arena, market->network, &purchase.payment, purchase.first_block, &verdict,
                    out_transaction, error));
    *out = verdict == VERDICT_OPEN ? FATE_UNDECIDED : verdict == VERDICT_PAID ? FATE_PAID : FATE_UNPAID;
    return OK;
}

enum status buyer_history(const struct buyer *buyer, struct arena *arena, const char *before, int64_t limit,
                          json_t **out, struct error *error)
{
    struct purchase *purchases;
    size_t count;

    *out = json_make(arena, "[]");
    TRY(purchase_list(buyer, arena, before, limit, &purchases, &count, error));
    for (struct purchase *purchase = purchases; purchase < purchases + count; purchase++) {
        if (purchase->state <= PURCHASE_SENT && !is_session(purchase))
            TRY(review_idle(buyer, arena, purchase, error));
        if (purchase->state != PURCHASE_NONE)
            json_push(*out, purchase_to_json(arena, buyer->market->network, purchase));
    }
    return OK;
}
