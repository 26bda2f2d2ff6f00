#include "gate/collect.h"

#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "gate/offers.h"
#include "pay/proof.h"
#include "pay/x402.h"

enum {
    POLL_MS_MAX = 250,
    PAUSE_MS_MAX = 1000,
    RECEIPT_WAIT_S_MAX = 5, /* then the logs are searched, in case another transaction has taken its place */
    FACILITATOR_TIMEOUT_MS = 60000,
};

static enum status ask_facilitator(const struct gate *gate, struct arena *arena, const char *path, const json_t *body,
                                   struct field *out, struct error *error)
{
    struct http_call call = {.service = "the facilitator",
                             .url = text_format(arena, "%s%s", gate->settings->facilitator_url, path),
                             .bearer = gate->settings->facilitator_token,
                             .json = body,
                             .timeout_ms = FACILITATOR_TIMEOUT_MS};
    struct http_result result;
    json_t *reply;

    TRY(http_fetch(gate->chain.http, arena, &call, &result, error));
    /* Some give a refusal with status 400 or 500, so the body decides. */
    if (json_parse(arena, result.body, &reply, error) != OK || !json_is_object(reply))
        return FAIL_HINT(error, ERR_REMOTE, "BAD_REPLY", "check its URL",
                         "%s answered %s with HTTP status %u, and no JSON", http_call_describe(arena, &call), path,
                         result.status_code);
    *out = field_root(arena, reply, "");
    return OK;
}

/* Whichever protocol carried it, it is the same authorization. */
static json_t *facilitator_request(const struct gate *gate, struct arena *arena, const struct signed_transfer *payment)
{
    struct x402_price price = {.payee = payment->payee, .lifetime_s = offers_lifetime_s(gate)};

    INVARIANT(u256_to_amount(payment->value, &price.amount));

    json_t *requirements = x402_requirements(arena, gate->network, 2, price);
    return json_make(arena, "{si sO sO}", "x402Version", 2, "paymentPayload",
                     x402_payment(arena, 2, requirements, payment), "paymentRequirements", requirements);
}

static enum status check_supported(const struct gate *gate, struct arena *arena, struct error *error)
{
    const char *name = x402_network_name(arena, gate->network, 2);
    struct field reply;

    TRY(ask_facilitator(gate, arena, "/supported", NULL, &reply, error));

    struct field kinds = field_get(reply, "kinds");
    for (size_t i = 0; i < json_array_size(kinds.value); i++) {
        if (protocol_says(field_get(field_at(kinds, i), "scheme"), "exact") &&
            protocol_says(field_get(field_at(kinds, i), "network"), name))
            return OK;
    }
    return FAIL_HINT(error, ERR_INPUT, "UNKNOWN_NETWORK", "choose another facilitator, or check its token",
                     "the facilitator's /supported does not list the scheme exact on %s", name);
}

static enum status check_pact(struct gate *gate, struct arena *arena, struct error *error)
{
    TRY_IN(wallet_client_check_leave(gate->settings->wallet, arena, gate->settings->account,
                                     transfer_sample_call(arena, gate->network), &gate->may_relay, error),
           error, "no payment could be settled");
    return OK;
}

enum status collect_check_means(struct gate *gate, struct arena *arena, struct error *error)
{
    return gate->settings->facilitator_url != NULL ? check_supported(gate, arena, error)
                                                   : check_pact(gate, arena, error);
}

static const char *reason_in(struct field reply, const char *key)
{
    const char *reason = json_string_value(field_get(reply, key).value);

    return reason != NULL ? reason : "it gave no reason";
}

static enum status check_with_facilitator(const struct gate *gate, struct arena *arena,
                                          const struct signed_transfer *payment, struct error *error)
{
    struct field reply;

    TRY(ask_facilitator(gate, arena, "/verify", facilitator_request(gate, arena, payment), &reply, error));
    if (json_is_true(field_get(reply, "isValid").value))
        return OK;

    const char *reason = reason_in(reply, "invalidReason");
    if (!json_is_false(field_get(reply, "isValid").value) || text_starts_with(reason, "unexpected_"))
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the facilitator cannot verify a payment: %s", reason);
    return FAIL(error, ERR_INPUT, "FACILITATOR_REFUSED", "%.200s", reason);
}

static enum status check_with_chain(struct gate *gate, struct arena *arena, const struct signed_transfer *payment,
                                    struct error *error)
{
    const struct gate_settings *settings = gate->settings;

    return transfer_check(gate->chain, &gate->clock, arena, gate->network,
                          settings->wallet.url != NULL ? settings->account : settings->payee, payment, error);
}

enum status collect_check(struct gate *gate, struct arena *arena, const struct signed_transfer *payment,
                          struct error *error)
{
    TRY(check_with_chain(gate, arena, payment, error));
    return gate->settings->facilitator_url != NULL ? check_with_facilitator(gate, arena, payment, error)
                                                   : check_pact(gate, arena, error);
}

struct errand {
    struct gate *gate;
    struct http_request *request;
    struct sale *sale;
    int64_t deadline_ms;
    bool is_grounded; /* whoever sends it has said that none of its transactions is on its way */
    bool has_failed;  /* in a block, at our expense */
    struct log_repeats repeats;
};

static void linger(const struct errand *errand)
{
    if (errand->request != NULL)
        http_request_linger(errand->request, true);
}

static enum status send_by_facilitator(struct errand *errand, struct arena *arena, struct hash *out,
                                       struct error *error)
{
    struct field reply;

    linger(errand);
    TRY(ask_facilitator(errand->gate, arena, "/settle",
                        facilitator_request(errand->gate, arena, &errand->sale->payment), &reply, error));
    if (chain_read_hash(field_get(reply, "transaction"), out, error) == OK)
        return OK;
    errand->is_grounded = json_is_false(field_get(reply, "success").value) &&
                          !protocol_says(field_get(reply, "errorReason"), "settlement_pending") &&
                          !protocol_says(field_get(reply, "errorReason"), "unexpected_settle_error");
    return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the facilitator named no transaction: %s",
                reason_in(reply, "errorReason"));
}

static enum status send_by_wallet(struct errand *errand, struct arena *arena, struct hash *out, struct error *error)
{
    struct gate *gate = errand->gate;
    struct wallet_client wallet = gate->settings->wallet;
    struct contract_call call = transfer_call(arena, gate->network, &errand->sale->payment);
    struct timespec deadline = {.tv_sec = errand->deadline_ms / 1000 + 1};

    wallet.request_id = text_format(arena, "%s", hash_format(errand->sale->request_id).text);
    if (sem_clockwait(&gate->senders, CLOCK_MONOTONIC, &deadline) != 0)
        return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "the wallet is too busy to send it");

    enum status status = wallet_client_send(wallet, arena, gate->settings->account, call, AMOUNT_ZERO, out, error);
    sem_post(&gate->senders);
    errand->is_grounded = status == ERR_REVERTED;
    return status;
}

static int64_t poll_ms_of(const struct gate *gate)
{
    return gate->network->poll_ms < POLL_MS_MAX ? gate->network->poll_ms : POLL_MS_MAX;
}

/* Sets the sale's transaction if it has paid. */
static enum status send_and_wait(struct errand *errand, struct arena *arena, struct error *error)
{
    const struct gate *gate = errand->gate;
    struct receipt receipt;
    struct hash hash;

    errand->is_grounded = false;
    if (gate->settings->facilitator_url != NULL)
        TRY(send_by_facilitator(errand, arena, &hash, error));
    else
        TRY(send_by_wallet(errand, arena, &hash, error));
    linger(errand);

    int64_t left_s = (errand->deadline_ms - clock_monotonic_ms()) / 1000;
    TRY(chain_wait_receipt(
        gate->chain, arena, hash,
        (struct patience){poll_ms_of(gate), left_s < RECEIPT_WAIT_S_MAX ? left_s : RECEIPT_WAIT_S_MAX}, &receipt,
        error));
    errand->is_grounded = !proof_is_in(arena, gate->network, &errand->sale->payment, &receipt);
    errand->has_failed = errand->is_grounded && gate->settings->facilitator_url == NULL;
    if (!errand->is_grounded)
        errand->sale->transaction = hash;
    return OK;
}

static bool is_payers_fault(const struct error *error)
{
    return error_is(error, PAYMENT_UNFUNDED) || error_is(error, PAYMENT_UNSIGNED) ||
           error_is(error, PAYMENT_WOULD_FAIL);
}

/* Sets the sale's transaction if it has paid, and is ERR_INPUT if it never will. The dry run comes before the verdict,
 * so that one which fails because the payment has just landed is not believed. */
static enum status look(const struct errand *errand, struct arena *arena, bool *out_may_send, struct error *error)
{
    struct gate *gate = errand->gate;
    struct sale *sale = errand->sale;
    struct error refusal;
    enum status trial = check_with_chain(gate, arena, &sale->payment, &refusal);
    enum verdict verdict;

    *out_may_send = false;
    TRY(proof_judge(gate->chain, arena, gate->network, &sale->payment, sale->first_block, &verdict, &sale->transaction,
                    error));
    switch (verdict) {
    case VERDICT_PAID: return OK;
    case VERDICT_DOUBTFUL:
        return FAIL(error, ERR_INPUT, PAYMENT_USED, "the payment may have been made, but no plain transfer shows that");
    case VERDICT_CANCELLED: return FAIL_PAYMENT_USED(error);
    case VERDICT_EXPIRED:
        return FAIL(error, ERR_INPUT, PAYMENT_EXPIRED, "the payment expired before it was in a block");
    case VERDICT_OPEN: break;
    }
    /* A transaction in the pool could still succeed, if the payer is topped up. To send it again is to ask if one is.
     */
    bool is_failing = trial == ERR_INPUT && is_payers_fault(&refusal);
    if (is_failing && errand->is_grounded) {
        *error = refusal;
        return ERR_INPUT;
    }
    /* To send it again would let a payer that is a contract burn our gas without end. */
    if (errand->has_failed && trial == OK)
        return FAIL(error, ERR_INPUT, SETTLEMENT_FAILED, "the transaction failed, and moved nothing");
    *out_may_send = trial == OK || is_failing;
    return OK;
}

static enum status take_step(struct errand *errand, struct arena *arena, bool is_fresh, struct error *error)
{
    bool may_send = is_fresh;

    if (!is_fresh)
        TRY(look(errand, arena, &may_send, error));
    if (!may_send)
        return OK;

    enum status status = send_and_wait(errand, arena, error);
    /* Only a look at the chain can refuse a payment. */
    return status == ERR_INPUT ? ERR_REMOTE : status;
}

/* The buyer's name for it is free again, for a payment that is good. */
static enum status decline(const struct errand *errand, struct arena *arena, const struct error *refusal,
                           struct error *error)
{
    errand->sale->alias = (struct hash){0};
    TRY(sale_save(&errand->gate->store, arena, errand->sale, SALE_DECLINED, true, error));
    *error = *refusal;
    return ERR_INPUT;
}

enum status collect(struct gate *gate, struct arena *arena, struct http_request *request, struct sale *sale,
                    bool is_fresh, struct error *error)
{
    struct errand errand = {.gate = gate, .request = request, .sale = sale, .deadline_ms = clock_monotonic_ms()};
    int64_t pause_ms = poll_ms_of(gate);

    if (!is_fresh)
        transfer_recognise(arena, gate->network, &sale->payment);
    if (request != NULL)
        errand.deadline_ms += gate->settings->settle_wait_s * 1000;
    for (;; is_fresh = false) {
        struct arena scratch = {0};
        bool was_grounded = errand.is_grounded;
        struct error failure;
        enum status status = take_step(&errand, &scratch, is_fresh, &failure);

        arena_reset(&scratch);
        if (!hash_is_zero(sale->transaction))
            return sale_save(&gate->store, arena, sale, SALE_PAID, request == NULL || sale->reply.status_code != 0,
                             error);
        if (status == ERR_INPUT && x402_reason(gate->network->family, &failure) != NULL)
            return decline(&errand, arena, &failure, error);
        if (request != NULL && status != OK && status != ERR_REVERTED && !error_is(&failure, "NOT_MINED"))
            log_round(&errand.repeats, status, &failure, "settling a payment");
        if (is_fresh || (errand.is_grounded && !was_grounded))
            continue;
        linger(&errand);
        if (status == ERR_DENIED || clock_monotonic_ms() >= errand.deadline_ms ||
            stop_or_sleep(pause_ms, &failure) != OK)
            return FAIL_SETTLEMENT_PENDING(error);
        pause_ms = pause_ms < PAUSE_MS_MAX ? pause_ms + pause_ms / 2 : pause_ms;
    }
}
