#include "cosigner/consent.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "cosigner/calls.h"
#include "wallet/admission.h"

enum { GAS_MAX = 30000000 };

/* A request, in the form in which an agent would have made it of a wallet. */
struct plea {
    struct wallet *wallet;
    const char *method;
    struct field parameters;
    const struct attempt *attempt; /* or NULL */
    struct grant *grants;          /* the account's, the newest first; at least one */
    size_t grant_count;

    const struct grant *denier; /* under which a denial is recorded, */
    const struct ask *denied;   /* and the request as that read it; or NULL */
};

static enum status read_transaction(const struct account *account, struct field fields, struct transaction *out,
                                    struct error *error)
{
    const struct sender *sender = &account->sender;

    if (!field_present(field_get(fields, "to")))
        return FAIL(error, ERR_DENIED, "UNDECODABLE_REQUEST", "it creates no contract");
    TRY(field_quantity(field_get(fields, "chainId"), &out->chain_id, error));
    TRY(field_quantity(field_get(fields, "nonce"), &out->nonce, error));
    TRY(field_quantity(field_get(fields, "gas"), &out->gas, error));
    TRY(field_u256(field_get(fields, "maxFeePerGas"), &out->max_fee_per_gas, error));
    TRY(field_u256(field_get(fields, "maxPriorityFeePerGas"), &out->max_priority_fee_per_gas, error));
    TRY(field_address(field_get(fields, "to"), &out->to, error));
    TRY(field_u256(field_get(fields, "value"), &out->value, error));
    TRY(field_hex(field_get(fields, "data"), &out->data, error));
    if (out->chain_id != sender->chain_id)
        return FAIL(error, ERR_DENIED, "WRONG_CHAIN", "it is for chain %" PRId64 ", not chain %" PRId64,
                    sender->chain_id, out->chain_id);
    if (out->gas > GAS_MAX || u256_compare(out->max_fee_per_gas, sender->fee_ceiling) > 0)
        return FAIL_HINT(error, ERR_DENIED, "FEE_ABOVE_CEILING", "raise its --fee-ceiling",
                         "the transaction's gas, or its fee, is over the ceiling");
    return OK;
}

static enum status find_grants(struct plea *plea, struct arena *arena, const struct account *account,
                               struct error *error)
{
    struct grant *all = NULL;
    struct books books;
    size_t count = 0;

    TRY(ledger_begin(plea->wallet->ledger, arena, DB_READ, &books, error));
    TRY(db_end(books.transaction, ledger_list(books, &all, &count, error), error));
    plea->grants = ARENA_NEW(arena, struct grant, count);
    while (count-- > 0) {
        if (address_equal(all[count].account, account->signer.address))
            plea->grants[plea->grant_count++] = all[count];
    }
    if (plea->grant_count == 0)
        return FAIL_HINT(error, ERR_DENIED, "NO_MATCHING_POLICY", "the owner can issue one with `tallyrod pact create`",
                         "the account %s has no Pact", account->name);
    plea->denier = &plea->grants[0];
    return OK;
}

/* `out_ask` is set once the request has been read. */
static enum status try_grant(const struct plea *plea, struct grant *grant, struct ask **out_ask, struct error *error)
{
    struct arena *arena = plea->parameters.arena;
    struct admission admission = {.wallet = plea->wallet, .grant = grant};

    TRY(judge_alive(grant, clock_now_s(), error));
    admission.ask = ARENA_NEW(arena, struct ask, 1);
    TRY(ask_read(plea->wallet->ledger.network, grant, plea->method, plea->parameters, NULL, admission.ask, error));
    *out_ask = admission.ask;
    TRY(admission_complete(&admission, arena, error));
    return admission_charge(&admission, arena, (struct answer){"", plea->attempt, calls_keep}, error);
}

/* What one Pact has left to the owner, no older one may settle, whatever else that Pact now says against it. */
static enum status is_owners_to_decide(const struct plea *plea, const struct grant *grant, const struct ask *ask,
                                       const struct error *denial, bool *out, struct error *error)
{
    struct books books;

    *out = error_is(denial, "TOO_MANY_PENDING") || error_is(denial, "TOO_LARGE_TO_HOLD");
    if (*out || ask == NULL)
        return OK;
    TRY(ledger_begin(plea->wallet->ledger, plea->parameters.arena, DB_READ, &books, error));
    return db_end(books.transaction,
                  holds_have(books, grant->id, ask->key, plea->wallet->rules.review_window_s, out, error), error);
}

/* The denial that is reported is the newest Pact's, among those that have not ended if there are any. */
static enum status charge(struct plea *plea, struct error *error)
{
    bool is_final = false;

    for (size_t i = 0; i < plea->grant_count && !is_final; i++) {
        struct grant *grant = &plea->grants[i];
        struct ask *ask = NULL;
        struct error failure;
        enum status status = try_grant(plea, grant, &ask, &failure);

        if (status == OK)
            return OK;
        if (status != ERR_DENIED)
            return (*error = failure).status;
        TRY(is_owners_to_decide(plea, grant, ask, &failure, &is_final, error));
        if (i == 0 || is_final ||
            ((error_is(error, "PACT_REVOKED") || error_is(error, "PACT_EXPIRED")) &&
             judge_alive(grant, clock_now_s(), &(struct error){0}) == OK)) {
            plea->denier = grant;
            plea->denied = ask;
            *error = failure;
        }
    }
    return ERR_DENIED;
}

static enum status charge_transaction(struct plea *plea, const struct account *account,
                                      const struct transaction *transaction, struct error *error)
{
    struct arena *arena = plea->parameters.arena;
    struct attempt attempt = calls_attempt(arena, account->signer.address, transaction);
    json_t *call =
        eth_call_to_json(arena, account->signer.address, (struct contract_call){transaction->to, transaction->data});
    bool is_charged = false;

    TRY(calls_prepare(plea->wallet->ledger, &account->sender, arena, &attempt, &is_charged, error));
    if (is_charged)
        return OK;
    if (transaction_is_blank(transaction, account->signer.address))
        return calls_charge_blank(plea->wallet->ledger, arena, plea->grants, plea->grant_count, &attempt, error);
    json_put(call, "value", json_make(arena, "s", u256_format_quantity(transaction->value).text));
    plea->method = "eth_sendTransaction";
    plea->parameters = field_root(arena, json_make(arena, "[O]", call), "params");
    plea->attempt = &attempt;

    enum status status = charge(plea, error);
    plea->attempt = NULL;
    return status;
}

static enum status judge(struct plea *plea, struct account *account, struct bytes *out_preimage, struct error *error)
{
    struct transaction transaction = {0};
    struct signing signing;

    TRY(find_grants(plea, plea->parameters.arena, account, error));
    if (!text_equal(plea->method, "eth_signTransaction")) {
        TRY(ask_read_signing(plea->method, plea->parameters, &signing, error));
        *out_preimage = signing.preimage;
        return charge(plea, error);
    }
    TRY(read_transaction(account, field_at(plea->parameters, 0), &transaction, error));
    *out_preimage = transaction_preimage(plea->parameters.arena, &transaction);
    pthread_mutex_lock(&account->sending);

    enum status status = charge_transaction(plea, account, &transaction, error);
    pthread_mutex_unlock(&account->sending);
    return status;
}

enum status consent_give(struct wallet *wallet, struct account *account, struct field request,
                         struct bytes *out_preimage, struct error *error)
{
    struct plea plea = {.wallet = wallet, .parameters = field_get(request, "params")};

    TRY(field_text(field_get(request, "method"), &plea.method, error));

    enum status status = judge(&plea, account, out_preimage, error);
    if (status == ERR_DENIED && plea.denier != NULL)
        admission_record_denial(wallet, request.arena, plea.denier, plea.denied, error);
    else if (status == ERR_DENIED)
        log_failure(error, "denied a request");
    return status;
}
