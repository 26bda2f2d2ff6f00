#include "wallet/admit.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "chain/escrow.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "wallet/audit.h"
#include "wallet/deposits.h"
#include "wallet/holds.h"
#include "wallet/reclaim.h"
#include "wallet/stakes.h"

enum { DAY_S = 24 * 3600 };

struct admission {
    struct wallet *wallet;
    struct grant *grant;
    struct ask *ask;

    const char *earlier; /* the result, if this request id has had one */
    struct assessment assessment;
    struct hold hold; /* with no id unless it needs review */
};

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

/* `attempt` is NULL for a signature. Those are deterministic, so none is stored: a repeated request is signed again. */
static enum status weigh_and_charge(struct books books, struct admission *admission, const struct attempt *attempt,
                                    struct error *error)
{
    const char *result = attempt != NULL ? text_format(books.arena, "%s", hash_format(attempt->hash).text) : "";
    const struct ask *ask = admission->ask;
    struct grant *grant = admission->grant;

    TRY(weigh(books, admission, attempt != NULL ? attempt_gas_cost(attempt) : AMOUNT_ZERO, error));
    if (admission->earlier != NULL || is_held(admission))
        return OK;
    if (!grant->is_owner)
        TRY(spend_charge(books, grant, &ask->intent, &admission->assessment, error));
    if (attempt != NULL) {
        TRY(outbox_add(books.transaction, grant->account, attempt, error));
        TRY(stakes_drop_forfeited(books, grant->account, &ask->intent, error));
        TRY(deposits_note(books, grant, &ask->intent, error));
    }
    if (attempt != NULL && !grant->is_owner)
        TRY(reclaim_note_call(books, grant->id, ask->key.id, &ask->intent, attempt, &admission->assessment, error));
    if (admission->hold.id != NULL)
        TRY(holds_collect(books, &admission->hold, result, error));
    TRY(ledger_remember(books, grant->id, ask->key, result, error));
    return audit_append(books,
                        (struct audit_entry){.event = "allowed",
                                             .pact = grant->id,
                                             .request_id = ask->key.id,
                                             .intent = &ask->intent,
                                             .reference = attempt != NULL ? result : admission->hold.id,
                                             .detail = ask->intent.plan != NULL ? ask->intent.text : NULL},
                        error);
}

static enum status conclude(struct books books, const struct admission *admission, enum status status,
                            struct error *error)
{
    TRY(db_end(books.transaction, status, error));
    return is_held(admission) ? hold_check(&admission->hold, error) : OK;
}

static enum status sign(struct admission *admission, struct arena *arena, const struct account *account,
                        const char **out, struct error *error)
{
    struct books books;

    TRY(ledger_begin(admission->wallet->ledger, arena, DB_WRITE, &books, error));
    TRY(conclude(books, admission, weigh_and_charge(books, admission, NULL, error), error));

    struct signature signature = key_sign(account->key, admission->ask->key.contents);
    *out = hex_encode(arena, signature_encode(arena, &signature));
    return OK;
}

/* The Pact is asked twice: first so that a denial comes before any word from the chain, then to charge. */
static enum status send_in_turn(struct admission *admission, struct arena *arena, const struct sender *sender,
                                struct sender_streak *streak, const char **out, json_t **out_revert,
                                struct error *error)
{
    struct ledger ledger = admission->wallet->ledger;
    struct attempt attempt;
    struct books books;

    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    TRY(conclude(books, admission, weigh(books, admission, AMOUNT_ZERO, error), error));
    if (admission->earlier != NULL) {
        *out = admission->earlier;
        *streak = (struct sender_streak){0};
        TRY(hash_parse(*out, &attempt.origin, error));
        return sender_repeat(sender, arena, attempt.origin, error);
    }
    TRY(sender_prepare(sender, streak, arena, admission->ask->call, admission->ask->value, &attempt, out_revert,
                       error));
    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    TRY(conclude(books, admission, weigh_and_charge(books, admission, &attempt, error), error));
    *out = text_format(arena, "%s", hash_format(attempt.hash).text);
    log_info("%s of %s was sent as %s", admission->ask->intent.function, admission->grant->id, *out);
    return sender_broadcast(sender, arena, &attempt, error);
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

/* Fills in what only the chain knows. If that fails, a denial that needs none of it is the better answer. */
static enum status complete_intent(struct wallet *wallet, struct arena *arena, const struct grant *grant,
                                   struct intent *intent, struct error *error)
{
    TRY(vault_channels_recognize(&wallet->vault_channels, wallet->ledger, arena, wallet->chain, grant, intent, error));

    enum status status = find_provider(wallet, arena, intent, error);
    struct intent known = *intent;
    uint32_t unused;

    if (status == OK)
        status = find_challenge_window(wallet, arena, intent, error);
    if (status == OK || grant->is_owner)
        return status;
    known.pays_provider = false;
    TRY(judge_alive(grant, clock_now_s(), error));
    TRY(judge_match(wallet->ledger.network, &grant->pact, &known, &unused, error));
    return status;
}

enum status admit(struct wallet *wallet, struct arena *arena, struct grant *grant, struct ask *ask,
                  const char **out_result, json_t **out_revert, struct error *error)
{
    struct admission admission = {.wallet = wallet, .grant = grant, .ask = ask};
    struct account *account;

    TRY(wallet_find_account(wallet, grant, &account, error));
    TRY(complete_intent(wallet, arena, grant, &ask->intent, error));
    if (!ask->is_transaction)
        return sign(&admission, arena, account, out_result, error);

    account->queued++;
    pthread_mutex_lock(&account->sending);
    enum status status =
        send_in_turn(&admission, arena, &account->sender, &account->streak, out_result, out_revert, error);
    if (--account->queued == 0 || status != OK)
        account->streak = (struct sender_streak){0};
    account->sent_ms = clock_monotonic_ms();
    pthread_mutex_unlock(&account->sending);
    return status;
}

static enum status dry_run(struct wallet *wallet, struct grant *grant, struct field request, json_t *verdict,
                           struct error *error)
{
    const struct network *network = wallet->ledger.network;
    struct arena *arena = request.arena;
    struct assessment assessment;
    struct books books;
    const char *method;
    struct ask ask;

    TRY(field_text(field_get(request, "method"), &method, error));
    TRY(ask_read(network, grant, method, field_get(request, "params"), NULL, &ask, error));
    TRY(complete_intent(wallet, arena, grant, &ask.intent, error));
    json_put(verdict, "description", json_make(arena, "s", intent_describe(arena, network, &ask.intent)));
    TRY(ledger_begin(wallet->ledger, arena, DB_READ, &books, error));
    TRY(db_end(books.transaction, spend_assess(books, grant, &ask.intent, AMOUNT_ZERO, &assessment, error), error));
    if (assessment.review_reason != NULL)
        return FAIL(error, ERR_PENDING, "PENDING_APPROVAL", "it would wait for the owner's approval, because %s",
                    assessment.review_reason);
    return OK;
}

enum status admit_check(struct wallet *wallet, struct grant *grant, struct field request, json_t **out,
                        struct error *error)
{
    struct arena *arena = request.arena;

    *out = json_make(arena, "{ss sn}", "decision", "allow", "description");
    enum status status = dry_run(wallet, grant, request, *out, error);
    if (status != ERR_DENIED && status != ERR_PENDING)
        return status;
    INVARIANT(
        json_object_update(*out, json_make(arena, "{ss ss ss ss}", "decision", status == ERR_DENIED ? "deny" : "hold",
                                           "code", error->code, "detail", error->detail, "hint", error->hint)) == 0);
    return OK;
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

enum status admit_recall(struct wallet *wallet, struct arena *arena, const struct grant *grant, const struct ask *ask,
                         const char **out_hash, struct error *error)
{
    struct books books;

    *out_hash = NULL;
    if (!ask->is_transaction)
        return OK;
    TRY(ledger_begin(wallet->ledger, arena, DB_READ, &books, error));
    return db_end(books.transaction, ledger_recall(books, grant->id, ask->key, out_hash, error), error);
}

void admit_record_denial(struct wallet *wallet, struct arena *arena, const struct grant *grant, const struct ask *ask,
                         const struct error *denial)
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
