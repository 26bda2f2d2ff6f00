#include "gate/charge.h"

#include "base/clock.h"
#include "gate/collect.h"

struct checkout {
    const struct order *order;
    struct hash key;
    struct hash request_hash;
    struct hash proof_hash;
};

/* The payer's balance, which is read only if it has other payments under way. */
struct funds {
    int64_t since_ms; /* no later than the chain was asked */
    bool is_known;
    bool is_needed;
    struct u256 balance;
};

static bool covers(struct u256 balance, struct amount first, struct amount second, struct amount third)
{
    return amount_add(first, second, &first) && amount_add(first, third, &first) &&
           u256_compare(balance, u256_from_amount(first)) >= 0;
}

/* What is being settled may or may not have left the balance that was read, so that is waited for. */
static enum status check_funds(const struct visit *visit, const struct funds *funds, struct dues dues,
                               struct error *error)
{
    struct amount price = visit->route->price;

    if (covers(funds->balance, price, dues.reserved, dues.moving))
        return OK;
    if (covers(funds->balance, price, dues.reserved, AMOUNT_ZERO) && clock_monotonic_ms() < visit->deadline_ms)
        return FAIL_SALE_BUSY(error);
    return FAIL(error, ERR_INPUT, PAYMENT_UNFUNDED, "the payer's %s base units are taken by its other payments",
                u256_format(funds->balance).text);
}

static enum status insert_if_funded(struct entry entry, const struct visit *visit, struct sale *sale,
                                    struct funds *funds, struct error *error)
{
    struct dues dues;

    TRY(sale_sum_dues(entry, sale->source, funds->since_ms, &dues, error));
    /* A balance that was read is checked even with no dues left: they may have been paid out of it just before. */
    if (funds->is_known || !amount_is_zero(dues.reserved) || !amount_is_zero(dues.moving)) {
        funds->is_needed = !funds->is_known;
        if (funds->is_needed)
            return OK;
        TRY(check_funds(visit, funds, dues, error));
    }
    funds->is_needed = false;
    return sale_insert(entry, sale, error);
}

static enum status check_and_insert(const struct visit *visit, struct arena *scratch, struct sale *sale,
                                    struct error *error)
{
    struct gate *gate = visit->gate;
    struct funds funds = {.since_ms = clock_now_ms()};
    struct entry entry;

    TRY(collect_check(gate, scratch, &sale->payment, error));
    /* Or the work would be done for a payment that had expired by the time it could be sent. */
    if (!visit->route->settles_first)
        TRY(transfer_check_margin(&sale->payment, &gate->clock, gate->settings->upstream.timeout_s + PAYMENT_MARGIN_S,
                                  error));
    for (;;) {
        TRY(store_begin(&gate->store, scratch, DB_WRITE, &entry, error));
        TRY(db_end(entry.transaction, insert_if_funded(entry, visit, sale, &funds, error), error));
        if (!funds.is_needed)
            return OK;
        funds = (struct funds){.since_ms = clock_now_ms(), .is_known = true};
        TRY(transfer_read_funds(gate->chain, scratch, &gate->network->token, &sale->payment, &funds.balance, error));
    }
}

static enum status reserve(const struct visit *visit, const struct checkout *checkout, struct sale *sale,
                           struct error *error)
{
    const struct order *order = checkout->order;
    struct arena scratch = {0};

    sale->alias = order->alias;
    sale->source = address_word(order->payment.payer);
    sale->request_hash = checkout->request_hash;
    sale->proof_hash = checkout->proof_hash;
    sale->route = visit->route->name;
    sale->protocol = order->protocol;
    sale->price = visit->route->price;
    sale->state = visit->route->settles_first ? SALE_SETTLING : SALE_RESERVED;
    sale->payment = order->payment;
    sale->first_block = visit->gate->confirmed_block;
    sale->request_id = hash_random();

    enum status status = check_and_insert(visit, &scratch, sale, error);
    arena_reset(&scratch);
    return status;
}

static enum status hand_over(struct visit *visit, const struct order *order, struct sale *sale, struct error *error)
{
    if (sale->reply.status_code == 0)
        return deliver_stream(visit, sale, order_receipt(visit, order, sale), error);
    TRY(sale_load_body(&visit->gate->store, sale, error));
    return deliver_reply(visit, &sale->reply, order_receipt(visit, order, sale), error);
}

static enum status start(struct visit *visit, const struct checkout *checkout, struct sale *sale, struct error *error)
{
    struct gate *gate = visit->gate;

    TRY(reserve(visit, checkout, sale, error));
    if (sale->state == SALE_RESERVED) {
        TRY(deliver_spool(visit, sale, &sale->reply, error));
        if (!protocol_is_goods(sale->reply.status_code))
            return deliver_reply(visit, &sale->reply, NO_RECEIPT, error);
        TRY(sale_store_body(&gate->store, visit->arena, sale, error));
        TRY(sale_save(&gate->store, visit->arena, sale, SALE_SETTLING, false, error));
    }
    TRY(collect(gate, visit->arena, visit->request, sale, true, error));
    return hand_over(visit, checkout->order, sale, error);
}

static enum status resume(struct visit *visit, const struct order *order, struct sale *sale, struct error *error)
{
    struct gate *gate = visit->gate;

    /* It keeps its request id, so one that failed in a block is never sent again. */
    if (sale->state == SALE_DECLINED)
        TRY(sale_save(&gate->store, visit->arena, sale, SALE_SETTLING, false, error));
    if (sale->state == SALE_SETTLING)
        TRY(collect(gate, visit->arena, visit->request, sale, false, error));
    return hand_over(visit, order, sale, error);
}

/* While the first use is undecided, a 402 would have its buyer sign again. */
static enum status refuse_second_use(const struct sale *sale, struct error *error)
{
    if (sale->state == SALE_SETTLING)
        return FAIL_HINT(error, ERR_CONFLICT, "PAYMENT_IN_USE", "send the request that it was first sent with",
                         "the payment is being settled for another request");
    return FAIL(error, ERR_INPUT, PAYMENT_USED, "the payment was used for another request");
}

/* Only its payer may have a sale under its identifier, so the new payment must be signed, and not one from the chain.
 */
static enum status check_payer(const struct visit *visit, const struct order *order, struct error *error)
{
    struct gate *gate = visit->gate;
    enum status status = transfer_check(gate->chain, &gate->clock, visit->arena, gate->network, gate->settings->payee,
                                        &order->payment, error);

    return status == ERR_INPUT && error_is(error, PAYMENT_UNFUNDED) ? OK : status;
}

/* A new payment under a name that a sale has. That sale is served again, and the new payment is not used. */
static enum status serve_namesake(struct visit *visit, const struct checkout *checkout, struct hash key,
                                  struct sale *sale, struct error *error)
{
    TRY(sale_take(&visit->gate->store, visit->arena, key, sale, error));
    if (sale->state == SALE_NONE || sale->state == SALE_DECLINED)
        return FAIL_SALE_BUSY(error);
    if (checkout->order->protocol == PROTOCOL_MPP_CHARGE)
        return refuse_second_use(sale, error);
    TRY(check_payer(visit, checkout->order, error));
    if (!hash_equal(sale->request_hash, checkout->request_hash))
        return FAIL_HINT(error, ERR_CONFLICT, "PAYMENT_ID_REUSED", "give each request its own identifier",
                         "the payment identifier was used for another request");
    return resume(visit, checkout->order, sale, error);
}

static enum status serve(struct visit *visit, const struct checkout *checkout, struct sale *sale, struct error *error)
{
    const struct store *store = &visit->gate->store;
    const struct order *order = checkout->order;
    struct hash namesake;

    TRY(sale_take(store, visit->arena, checkout->key, sale, error));
    if (sale->state != SALE_NONE) {
        if (!hash_equal(sale->request_hash, checkout->request_hash) ||
            !hash_equal(sale->proof_hash, checkout->proof_hash))
            return refuse_second_use(sale, error);
        return resume(visit, order, sale, error);
    }
    if (order->objection.status != OK) {
        *error = order->objection;
        return ERR_INPUT;
    }
    TRY(sale_find_alias(store, visit->arena, order->alias, &namesake, error));
    if (hash_is_zero(namesake))
        return start(visit, checkout, sale, error);
    sale_leave(store, visit->arena, sale);
    return serve_namesake(visit, checkout, namesake, sale, error);
}

static enum status attempt(struct visit *visit, void *checkout, struct error *error)
{
    struct sale sale;
    enum status status = serve(visit, checkout, &sale, error);

    sale_leave(&visit->gate->store, visit->arena, &sale);
    return status;
}

enum status charge_serve(struct visit *visit, const struct order *order, struct error *error)
{
    struct checkout checkout = {.order = order,
                                .key = transfer_key(visit->arena, visit->gate->network, &order->payment),
                                .proof_hash =
                                    hash_for(PROTOCOL_NAMES[order->protocol],
                                             transfer_fingerprint(visit->arena, &order->payment), order->secret)};

    TRY(visit_hash_request(visit, &checkout.request_hash, error));
    return visit_persist(visit, attempt, &checkout, error);
}
