#include "wallet/admission.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "chain/escrow.h"
#include "codec/json.h"
#include "wallet/audit.h"
#include "wallet/deposits.h"
#include "wallet/reclaim.h"
#include "wallet/stakes.h"

enum { DAY_S = 24 * 3600 };

static bool is_held(const struct admission *admission)
{
    return admission->hold.id != NULL && !text_equal(admission->hold.state, HOLD_APPROVED);
}

/* A request that is held gives OK here, so that its hold is committed. */
static enum status weigh(struct books books, struct admission *admission, struct amount gas, struct error *error)
{
    struct ask *ask = admission->ask;
    struct grant *grant = admission->grant;

    admission->hold.id = NULL;
    TRY(ledger_recall(books, grant->id, ask->key, &admission->earlier, error));
    if (admission->earlier != NULL || grant->is_owner)
        return OK;
    TRY(holds_check_request_id(books, grant->id, ask->key, error));
    TRY(spend_assess(books, grant, &ask->intent, gas, &admission->assessment, error));
    if (admission->assessment.review_reason == NULL)
        return OK;

    json_t *request = json_make(books.arena, "{ss sO}", "method", ask->method, "params", ask->parameters);
    struct hold wanted = {.pact = grant->id,
                          .key = ask->key,
                          .request = json_compact(books.arena, request),
                          .description = intent_describe(books.arena, books.network, &ask->intent),
                          .reason = admission->assessment.review_reason};
    return holds_enter(books, &wanted, &ask->intent, admission->wallet->rules.review_window_s, &admission->hold, error);
}

static enum status weigh_and_charge(struct books books, struct admission *admission, struct answer answer,
                                    struct error *error)
{
    const struct attempt *attempt = answer.attempt;
    const struct ask *ask = admission->ask;
    struct grant *grant = admission->grant;

    TRY(weigh(books, admission, attempt != NULL ? attempt_gas_cost(attempt) : AMOUNT_ZERO, error));
    if (admission->earlier != NULL || is_held(admission))
        return OK;
    if (!grant->is_owner)
        TRY(spend_charge(books, grant, &ask->intent, &admission->assessment, error));
    if (attempt != NULL) {
        TRY(answer.keep_attempt(books, grant->account, attempt, error));
        TRY(stakes_drop_forfeited(books, grant->account, &ask->intent, error));
        TRY(deposits_note(books, grant, &ask->intent, error));
    }
    if (attempt != NULL && !grant->is_owner)
        TRY(reclaim_note_call(books, grant->id, ask->key.id, &ask->intent, attempt, &admission->assessment, error));
    if (admission->hold.id != NULL)
        TRY(holds_collect(books, &admission->hold, answer.result, error));
    TRY(ledger_remember(books, grant->id, ask->key, answer.result, error));
    struct hash_text hash = hash_format(attempt != NULL ? attempt->hash : (struct hash){0});
    return audit_append(books,
                        (struct audit_entry){.event = "allowed",
                                             .pact = grant->id,
                                             .request_id = ask->key.id,
                                             .intent = &ask->intent,
                                             .reference = attempt != NULL ? hash.text : admission->hold.id,
                                             .detail = ask->intent.plan != NULL ? ask->intent.text : NULL},
                        error);
}

static enum status conclude(struct books books, const struct admission *admission, enum status status,
                            struct error *error)
{
    TRY(db_end(books.transaction, status, error));
    return is_held(admission) ? hold_check(&admission->hold, error) : OK;
}

enum status admission_weigh(struct admission *admission, struct arena *arena, struct amount gas, struct error *error)
{
    struct books books;

    TRY(ledger_begin(admission->wallet->ledger, arena, DB_WRITE, &books, error));
    return conclude(books, admission, weigh(books, admission, gas, error), error);
}

enum status admission_charge(struct admission *admission, struct arena *arena, struct answer answer,
                             struct error *error)
{
    struct books books;

    TRY(ledger_begin(admission->wallet->ledger, arena, DB_WRITE, &books, error));
    return conclude(books, admission, weigh_and_charge(books, admission, answer, error), error);
}

/* Whom a release pays is the one thing that calldata does not show. Once work is in, the provider cannot change. Before
 * that it is not known, though the call might already succeed behind a delivery that is waiting for a block. */
static enum status find_provider(const struct wallet *wallet, struct arena *arena, struct intent *intent,
                                 struct error *error)
{
    struct job_state state;

    if (!intent->pays_provider)
        return OK;
    TRY(escrow_read_job(wallet->chain, arena, wallet->ledger.network->escrow, intent->job_id, &state, error));
    if (state.status < JOB_SUBMITTED)
        return FAIL_HINT(error, ERR_CONFLICT, "WRONG_STATUS", "try again once the delivery is in a block",
                         "job %" PRId64 " has no work in yet, so a release would pay nobody who is known",
                         intent->job_id);
    intent->provider = state.provider;
    return OK;
}

static enum status find_challenge_window(struct wallet *wallet, struct arena *arena, struct intent *intent,
                                         struct error *error)
{
    bool joins_job = intent->stake == STAKE_DEPOSIT || intent->stake == STAKE_BOND;

    if (!joins_job || !network_is_uma(wallet->ledger.network, intent->terms->arbiter))
        return OK;
    intent->challenge_window_s = wallet->challenge_window_s;
    if (intent->challenge_window_s != 0)
        return OK;
    TRY(arbiter_read_window(wallet->chain, arena, intent->terms->arbiter, &intent->challenge_window_s, error));
    wallet->challenge_window_s = intent->challenge_window_s;
    return OK;
}

static enum status find_time(const struct wallet *wallet, struct arena *arena, struct intent *intent,
                             struct error *error)
{
    struct block head;

    TRY(chain_head(wallet->chain, arena, &head, error));
    return intent_date(intent, head.number, clock_now_s(), error);
}

/* If the chain cannot be read, a denial that needs nothing of it is the better answer. */
enum status admission_complete(struct admission *admission, struct arena *arena, struct error *error)
{
    struct intent *intent = &admission->ask->intent;
    const struct grant *grant = admission->grant;
    struct wallet *wallet = admission->wallet;

    TRY(vault_channels_recognize(&wallet->vault_channels, wallet->ledger, arena, wallet->chain, grant, intent, error));

    enum status status = find_provider(wallet, arena, intent, error);
    struct intent known = *intent;
    uint32_t unused;

    if (status == OK)
        status = find_challenge_window(wallet, arena, intent, error);
    if (status == OK && text_equal(admission->ask->method, "stellar_signAuthEntry"))
        status = find_time(wallet, arena, intent, error);
    if (status == OK || grant->is_owner)
        return status;
    known.pays_provider = false;
    TRY(judge_alive(grant, clock_now_s(), error));
    TRY(judge_match(wallet->ledger.network, &grant->pact, &known, &unused, error));
    return status;
}

/* Even a revoked token can be denied for ever, and a full disk would stop the owner too. */
static enum status record_denial(struct books books, struct audit_entry entry, const struct error *denial,
                                 struct error *error)
{
    struct db_rows rows;

    TRY(books_query(
        books,
        SQL("UPDATE pacts SET denials = CASE WHEN denial_day = $2 THEN denials + 1 ELSE 1 END, denial_day = $2"
            " WHERE id = $1 RETURNING denials",
            db_text(entry.pact), db_integer(books.now_s / DAY_S)),
        &rows, error));
    int64_t count = rows.count > 0 ? rows.at[0][0].integer : 1;

    if (count > DENIALS_RECORDED_MAX + 1)
        return OK;
    if (count > DENIALS_RECORDED_MAX)
        entry = (struct audit_entry){
            .event = "flooded", .pact = entry.pact, .detail = "its further denials today are not recorded"};
    log_failure(denial, "denied a request of %s", entry.pact);
    return audit_append(books, entry, error);
}

void admission_record_denial(struct wallet *wallet, struct arena *arena, const struct grant *grant,
                             const struct ask *ask, const struct error *denial)
{
    struct audit_entry entry = {.event = "denied",
                                .pact = grant->id,
                                .code = denial->code,
                                .request_id = ask != NULL ? ask->key.id : NULL,
                                .intent = ask != NULL ? &ask->intent : NULL,
                                .detail = denial->detail};
    struct books books;
    struct error error;

    if (ledger_begin(wallet->ledger, arena, DB_WRITE, &books, &error) != OK ||
        db_end(books.transaction, record_denial(books, entry, denial, &error), &error) != OK)
        log_failure(&error, "cannot record a denial");
}
