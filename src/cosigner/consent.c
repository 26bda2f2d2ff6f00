#include "cosigner/consent.h"

#include <inttypes.h>

#include "base/clock.h"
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
    return OK;
}

static enum status try_grant(const struct plea *plea, struct grant *grant, struct ask *ask, bool *out_was_read,
                             struct error *error)
{
    struct admission admission = {.wallet = plea->wallet, .grant = grant, .ask = ask};
    struct arena *arena = plea->parameters.arena;

    *out_was_read = false;
    TRY(judge_alive(grant, clock_now_s(), error));
    TRY(ask_read(plea->wallet->ledger.network, grant, plea->method, plea->parameters, NULL, ask, error));
    *out_was_read = true;
    TRY(admission_complete(&admission, arena, error));
    return admission_charge(&admission, arena, (struct answer){"", plea->attempt, calls_keep}, error);
}

/* What one Pact leaves to the owner, no older one may settle. */
static bool is_owners_to_decide(const struct error *denial)
{
    return error_is(denial, "REQUEST_REJECTED") || error_is(denial, "TOO_MANY_PENDING") ||
           error_is(denial, "TOO_LARGE_TO_HOLD");
}

/* The denial that is reported is the newest Pact's, among those that have not ended if there are any. */
static enum status charge(const struct plea *plea, struct error *error)
{
    const struct grant *denier = NULL;
    bool was_read = false;
    struct ask denied;

    for (size_t i = 0; i < plea->grant_count; i++) {
        struct error failure;
        struct ask ask = {0};
        bool is_read;
        enum status status = try_grant(plea, &plea->grants[i], &ask, &is_read, &failure);

        if (status == OK)
            return OK;
        if (status != ERR_DENIED)
            return (*error = failure).status;
        if (denier == NULL || is_owners_to_decide(&failure) ||
            ((error_is(error, "PACT_REVOKED") || error_is(error, "PACT_EXPIRED")) &&
             judge_alive(&plea->grants[i], clock_now_s(), &(struct error){0}) == OK)) {
            denier = &plea->grants[i];
            denied = ask;
            was_read = is_read;
            *error = failure;
        }
        if (is_owners_to_decide(&failure))
            break;
    }
    INVARIANT(denier != NULL);
    admission_record_denial(plea->wallet, plea->parameters.arena, denier, was_read ? &denied : NULL, error);
    return ERR_DENIED;
}

static enum status charge_blank(const struct plea *plea, const struct attempt *attempt, struct error *error)
{
    struct arena *arena = plea->parameters.arena;
    enum status status =
        calls_charge_blank(plea->wallet->ledger, arena, plea->grants, plea->grant_count, attempt, error);

    if (status == ERR_DENIED)
        admission_record_denial(plea->wallet, arena, &plea->grants[0], NULL, error);
    return status;
}

static enum status charge_transaction(struct plea *plea, const struct account *account,
                                      const struct transaction *transaction, struct error *error)
{
    struct arena *arena = plea->parameters.arena;
    struct attempt attempt = calls_attempt(arena, account->signer.address, transaction);
    json_t *call =
        eth_call_to_json(arena, account->signer.address, (struct contract_call){transaction->to, transaction->data});
    bool is_charged = false;

    TRY(calls_prepare(account, arena, &attempt, &is_charged, error));
    if (is_charged)
        return OK;
    if (transaction_is_blank(transaction, account->signer.address))
        return charge_blank(plea, &attempt, error);
    json_put(call, "value", json_make(arena, "s", u256_format_quantity(transaction->value).text));
    plea->method = "eth_sendTransaction";
    plea->parameters = field_root(arena, json_make(arena, "[O]", call), "params");
    plea->attempt = &attempt;

    enum status status = charge(plea, error);
    plea->attempt = NULL;
    return status;
}

enum status consent_give(struct wallet *wallet, struct account *account, struct field request,
                         struct bytes *out_preimage, struct error *error)
{
    struct plea plea = {.wallet = wallet, .parameters = field_get(request, "params")};
    struct transaction transaction = {0};
    struct arena *arena = request.arena;
    struct signing signing;

    TRY(field_text(field_get(request, "method"), &plea.method, error));
    if (!text_equal(plea.method, "eth_signTransaction")) {
        TRY(ask_read_signing(plea.method, plea.parameters, &signing, error));
        TRY(find_grants(&plea, arena, account, error));
        *out_preimage = signing.preimage;
        return charge(&plea, error);
    }
    TRY(read_transaction(account, field_at(plea.parameters, 0), &transaction, error));
    TRY(find_grants(&plea, arena, account, error));
    *out_preimage = transaction_preimage(arena, &transaction);
    pthread_mutex_lock(&account->sending);

    enum status status = charge_transaction(&plea, account, &transaction, error);
    pthread_mutex_unlock(&account->sending);
    return status;
}
