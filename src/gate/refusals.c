#include "gate/refusals.h"

#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "gate/offers.h"
#include "pay/x402.h"

#define PAY_HINT "pay with an x402 or MPP client, such as `tallyrod pay`"

struct refusal {
    const char *code;
    unsigned status_code;
    const char *type; /* of MPP's problems; NULL for a failure that is no payment's fault */
};

static const struct refusal SESSION_REFUSALS[] = {
    {"BAD_PAYLOAD", 400, "malformed-credential"},
    {BAD_CHALLENGE, 402, "session/challenge-not-found"},
    {CHALLENGE_EXPIRED, 402, "session/challenge-not-found"},
    {"BAD_SIGNATURE", 402, "session/invalid-signature"},
    {"WRONG_SIGNER", 402, "session/signer-mismatch"},
    {"VOUCHER_EXCEEDS_DEPOSIT", 402, "session/amount-exceeds-deposit"},
    {"VOUCHER_TOO_LOW", 402, "session/insufficient-balance"},
    {"VOUCHER_PUBLISHED", 402, "session/insufficient-balance"},
    {"DEPOSIT_TOO_LOW", 402, "session/insufficient-balance"},
    {"WRONG_TRANSACTION", 402, "verification-failed"},
    {"TRANSACTION_REVERTED", 409, "session/transaction-reverted"},
    {"CHANNEL_NOT_FOUND", 410, "session/channel-not-found"},
    {"CHANNEL_CLOSING", 410, "session/channel-finalized"},
    {"CHANNEL_CLOSED", 410, "session/channel-finalized"},
};

static const struct refusal REFUSALS[] = {
    {"PAYMENT_REQUIRED", 402, "payment-required"},
    {"BAD_PAYLOAD", 402, "malformed-credential"},
    {"METHOD_UNSUPPORTED", 400, "method-unsupported"},
    {BAD_CHALLENGE, 402, "invalid-challenge"},
    {PAYMENT_USED, 402, "invalid-challenge"},
    {CHALLENGE_EXPIRED, 402, "payment-expired"},
    {PAYMENT_EXPIRED, 402, "payment-expired"},
    {"WRONG_VALUE", 402, "payment-insufficient"},
    {"FACILITATOR_REFUSED", 402, "verification-failed"},
    {SETTLEMENT_PENDING, 503, NULL},
    {"SERVER_BUSY", 503, NULL},
    {"BAD_PATH", 400, NULL},
    {"BAD_HEADER", 400, NULL},
    {"BAD_PAYMENT_ID", 400, NULL},
    {"ROUTE_NOT_FOUND", 404, NULL},
    {"PAYMENT_IN_USE", 409, NULL},
    {"PAYMENT_ID_REUSED", 409, NULL},
    {"UPSTREAM_FAILED", 502, NULL},
    {"UPSTREAM_TIMED_OUT", 504, NULL},
};

static const struct refusal *find(const struct refusal *table, size_t count, const struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (error_is(error, table[i].code))
            return &table[i];
    }
    return NULL;
}

static const struct refusal *refusal_for(const struct visit *visit, const struct error *error)
{
    static const struct refusal unverified = {"", 402, "verification-failed"};
    const struct refusal *found = visit->is_session ? find(SESSION_REFUSALS, COUNT_OF(SESSION_REFUSALS), error) : NULL;

    if (found == NULL)
        found = find(REFUSALS, COUNT_OF(REFUSALS), error);
    return found == NULL && x402_reason(FAMILY_EVM, error) != NULL ? &unverified : found;
}

static const char *title_of(unsigned status_code)
{
    switch (status_code) {
    case 402: return "Payment Required";
    case 409: return "Conflict";
    case 410: return "Gone";
    default: return "Bad Request";
    }
}

/* Its cause is the operator's business, so it goes to the log. */
static enum status reply_own_fault(struct visit *visit, const struct error *cause)
{
    struct error error;

    log_failure(cause, "cannot serve %s", visit->route != NULL ? visit->route->name : "a request");
    error_set(&error, ERR_UNREACHABLE, "GATE_UNAVAILABLE", "the fault is the gate's, and its log has the cause");
    error_set_hint(&error, "send the same request again, and sign no new payment");
    return http_reply_failure(visit->request, 503, &error);
}

enum status refusal_reply(struct visit *visit, const struct error *error)
{
    const struct refusal *refusal = refusal_for(visit, error);
    struct arena *arena = visit->arena;

    if (refusal == NULL)
        return reply_own_fault(visit, error);
    if (refusal->type == NULL)
        return http_reply_failure(visit->request, refusal->status_code, error);

    unsigned status_code = refusal->status_code != 402 || offers_exist(visit) ? refusal->status_code : 400;
    json_t *problem = json_make(arena, "{ss ss si ss ss ss}", "type",
                                text_format(arena, "https://paymentauth.org/problems/%s", refusal->type), "title",
                                title_of(status_code), "status", (int)status_code, "code", error->code, "detail",
                                error->detail, "hint", error->hint[0] != '\0' ? error->hint : PAY_HINT);
    if (visit->facts != NULL)
        INVARIANT(json_object_update(problem, visit->facts) == 0);
    if (status_code != 402)
        return http_reply_problem_json(visit->request, status_code, problem);

    const char *reason = x402_reason(visit->gate->network->family, error);
    return offers_reply(visit, problem, reason != NULL ? reason : error->detail);
}
