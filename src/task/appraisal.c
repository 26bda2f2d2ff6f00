/* Rating what agents delivered, and telling the registry. */
#include "task/run.h"

#include "base/log.h"
#include "registry/client.h"
#include "registry/erc8004.h"

static enum status save(const struct run *run, size_t line, struct error *error)
{
    return attempts_save(run->orchestrator->db, run->arena, run->task.number, line, &run->task.attempts[line], NULL,
                         error);
}

enum status run_appraise(struct run *run, size_t step, size_t line, struct error *error)
{
    const struct orchestrator *orchestrator = run->orchestrator;
    const struct plan *plan = &run->task.plan;
    struct attempt *attempt = &run->task.attempts[line];
    struct adviser adviser;
    struct bytes output;

    if (attempt->state != ATTEMPT_DELIVERED || attempt->is_appraised || orchestrator->settings->brain == NULL)
        return OK;
    TRY(attempts_read_output(orchestrator->db, run->arena, run->task.number, line, &output, error));
    TRY(orchestrator_adviser(orchestrator, run->arena, &adviser, error));

    enum status status = advice_rate(adviser, run->arena, plan, &plan->steps[step], output, &attempt->rating, error);
    if (status == ERR_STOPPED)
        return status;
    if (status != OK) {
        log_failure(error, "step %s of task %s is not rated", plan->steps[step].id, hash_format(plan->task_id).text);
        attempt->rating = 0;
    }
    attempt->is_appraised = true;
    return save(run, line, error);
}

/* `out` is NULL if the agent was paid nothing, and `out_is_known` false if that could still change. */
static enum status name_payment(const struct run *run, size_t line, const char **out, bool *out_is_known,
                                struct error *error)
{
    const struct plan *plan = &run->task.plan;
    const struct vault_line *state = &run->chain.lines[line];
    struct payment_name name = {PAYMENT_TASK_LINE, plan->task_id, (int64_t)line};
    enum purchase_fate fate = amount_is_zero(state->spent) ? FATE_UNPAID : FATE_PAID;

    if (state->kind == LINE_RELAY) {
        name.kind = PAYMENT_TRANSFER;
        TRY(buyer_find_fate(&run->orchestrator->buyer, run->arena, run_request_id(run->arena, plan, line), &fate,
                            &name.hash, error));
    }
    *out_is_known = state->status != LINE_IN_CHANNEL && fate != FATE_UNDECIDED;
    *out = fate == FATE_PAID ? payment_name_format(run->arena, name) : NULL;
    return OK;
}

static enum status give_feedback(const struct run *run, size_t line, const char *payment, struct error *error)
{
    const struct orchestrator *orchestrator = run->orchestrator;
    const struct attempt *attempt = &run->task.attempts[line];
    bool is_success = attempt->state == ATTEMPT_DELIVERED;
    struct feedback feedback = {.agent = run->task.plan.lines[line].agent,
                                .payment = payment,
                                .is_success = is_success,
                                .rating = is_success ? attempt->rating : 1,
                                .latency_ms = is_success ? attempt->latency_ms : 0};
    struct hash transaction;
    json_t *reputation;

    TRY(feedback_sign(&orchestrator->market, run->arena, &feedback, error));
    TRY(registry_take_feedback(orchestrator->registry,
                               field_root(run->arena, feedback_to_json(run->arena, &feedback), ""), &reputation,
                               error));
    if (orchestrator->settings->is_on_chain &&
        erc8004_publish_feedback(&orchestrator->market, run->arena, &feedback, &transaction, error) != OK &&
        !error_is(error, "NO_IDENTITY"))
        log_failure(error, "the feedback on %s is not on the chain", payment);
    return OK;
}

static enum status report_line(struct run *run, size_t line, bool *out_is_done, struct error *error)
{
    struct attempt *attempt = &run->task.attempts[line];
    const char *payment;
    bool is_known;

    if (attempt->is_reported ||
        !(attempt->state == ATTEMPT_DELIVERED || (attempt->state == ATTEMPT_FAILED && attempt->is_blamed)))
        return OK;
    TRY(name_payment(run, line, &payment, &is_known, error));

    enum status status = is_known && payment != NULL ? give_feedback(run, line, payment, error) : OK;
    if (!is_known || (status != OK && error_is(error, "PAYMENT_UNCONFIRMED"))) {
        *out_is_done = false;
        return OK;
    }
    if (status != OK && !is_lasting(error))
        return status;
    if (status != OK && !error_is(error, "ALREADY_RATED"))
        log_failure(error, "there is no feedback on %s", payment);
    attempt->is_reported = true;
    return save(run, line, error);
}

enum status run_report(struct run *run, bool *out_is_done, struct error *error)
{
    for (size_t i = 0; i < run->chain.line_count; i++)
        TRY(report_line(run, i, out_is_done, error));
    return OK;
}
