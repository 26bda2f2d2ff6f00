/* Ends a task in the vault, and gets back for its user what was not spent. Every part may be done again. */
#include "task/run.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "chain/chain.h"
#include "chain/channel.h"
#include "task/funds.h"

enum { CLOSING_S_MAX = 60, LATE_SETTLEMENT_MS = 30000 };

static struct hash channel_of(const struct run *run, size_t line)
{
    const struct plan *plan = &run->task.plan;

    return vault_channel_id(run->arena, run->orchestrator->network, plan->task_id, line, plan->lines[line].agent,
                            plan->orchestrator);
}

static enum status read_channel(const struct run *run, size_t line, struct channel_state *out, struct error *error)
{
    const struct market *market = &run->orchestrator->market;

    return channel_read(market->chain, run->arena, market->network, channel_of(run, line), BLOCK_LATEST, out, error);
}

static bool is_in_channel(const struct run *run, size_t line)
{
    return line < run->chain.line_count && run->chain.lines[line].status == LINE_IN_CHANNEL;
}

struct closing {
    const struct run *run;
    size_t line;
};

static enum status ask_to_close(void *context, struct error *error)
{
    const struct closing *closing = context;
    const struct run *run = closing->run;
    struct channel_state state;
    struct arena scratch = {0};
    json_t *unused;

    TRY(read_channel(run, closing->line, &state, error));
    if (state.is_final || state.close_requested_s != 0)
        return OK;

    enum status status =
        buyer_close_channel(&run->orchestrator->buyer, &scratch, channel_of(run, closing->line), false, &unused, error);
    arena_reset(&scratch);
    return status;
}

void run_close_channel(const struct run *run, size_t line)
{
    struct closing closing = {run, line};
    struct error error;

    if (is_in_channel(run, line) &&
        stop_after(CLOSING_S_MAX, (struct timed_work){ask_to_close, &closing}, &error) != OK &&
        error.status != ERR_STOPPED)
        log_failure(&error, "the seller has not closed channel %s", hash_format(channel_of(run, line)).text);
}

/* The first call asks the contract to close the channel, and the second, after its grace period, takes the refund. */
static enum status reclaim_channel(const struct run *run, size_t line, struct error *error)
{
    const struct market *market = &run->orchestrator->market;
    int64_t due_s;

    run_close_channel(run, line);
    TRY(funds_reclaim_due(market, run->arena, channel_of(run, line), &due_s, error));
    if (due_s != 0)
        return OK;
    return run_transact(
        run, vault_line_call(run->arena, market->network, VAULT_RECLAIM_CHANNEL, run->task.plan.task_id, line), error);
}

static enum status give_back(const struct run *run, size_t line, struct error *error)
{
    const struct market *market = &run->orchestrator->market;
    struct amount amount = run->chain.lines[line].spent;

    TRY(funds_allow(market, run->arena, amount, error));
    return run_transact(
        run,
        vault_payment_call(run->arena, market->network, VAULT_RETURN_PAYMENT, run->task.plan.task_id, line, amount),
        error);
}

/* What the orchestrator got for a seller and did not pass on is the user's, once the seller can no longer take it. */
static enum status settle_relay(const struct run *run, size_t line, bool *out_is_done, struct error *error)
{
    struct orchestrator *orchestrator = run->orchestrator;
    struct hash transaction;
    enum purchase_fate fate;

    TRY(buyer_find_fate(&orchestrator->buyer, run->arena, run_request_id(run->arena, &run->task.plan, line), &fate,
                        &transaction, error));
    *out_is_done &= fate != FATE_UNDECIDED;
    if (fate != FATE_UNPAID)
        return OK;
    pthread_mutex_lock(&orchestrator->returning);

    enum status status = give_back(run, line, error);
    pthread_mutex_unlock(&orchestrator->returning);
    return status;
}

static enum status recover_line(const struct run *run, size_t line, bool *out_is_done, struct error *error)
{
    const struct vault_line *state = &run->chain.lines[line];

    if (state->status == LINE_IN_CHANNEL)
        return reclaim_channel(run, line, error);
    if (state->kind == LINE_RELAY && !amount_is_zero(state->spent))
        return settle_relay(run, line, out_is_done, error);
    return OK;
}

static enum status is_owed(const struct run *run, size_t line, bool *out, struct error *error)
{
    struct hash transaction;
    enum purchase_fate fate = FATE_UNPAID;

    if (run->chain.lines[line].kind == LINE_X402 && run->task.attempts[line].state == ATTEMPT_DELIVERED &&
        amount_is_zero(run->chain.lines[line].spent))
        TRY(buyer_find_fate(&run->orchestrator->buyer, run->arena, run_request_id(run->arena, &run->task.plan, line),
                            &fate, &transaction, error));
    *out = fate == FATE_UNDECIDED;
    return OK;
}

/* The task's end voids an authorization, so a seller that has answered first is given a while to settle. */
static enum status await_settlements(struct run *run, struct error *error)
{
    int64_t last_ms = clock_monotonic_ms() + LATE_SETTLEMENT_MS;
    size_t line = 0;

    while (line < run->chain.line_count && run->chain.status == VAULT_OPEN && !run->task.is_cancelled &&
           clock_monotonic_ms() < last_ms) {
        bool waits;

        TRY(is_owed(run, line, &waits, error));
        if (waits) {
            TRY(stop_or_sleep(run->orchestrator->network->poll_ms, error));
            TRY(run_reload(run, error));
        }
        line += !waits;
    }
    return OK;
}

static enum status close_in_vault(struct run *run, struct error *error)
{
    const struct market *market = &run->orchestrator->market;
    struct error failure;
    int64_t now_s;

    TRY(chain_now(market->chain, run->arena, &now_s, error));

    const char *signature = now_s >= run->chain.stale_s ? VAULT_FORCE_COMPLETE : VAULT_COMPLETE_TASK;
    enum status status =
        run_transact(run, vault_task_call(run->arena, market->network, signature, run->task.plan.task_id), &failure);
    TRY(run_reload(run, error));
    if (run->chain.status != VAULT_OPEN && run->chain.status != VAULT_NONE)
        return OK;
    if (status != OK)
        return (*error = failure).status;
    return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the chain does not show that the task has ended");
}

/* That all of its money is accounted for, as deep in the chain as the network asks. */
static enum status check_confirmed(const struct run *run, bool *out_is_done, struct error *error)
{
    const struct market *market = &run->orchestrator->market;
    struct vault_task confirmed;
    struct block head;

    TRY(chain_head(market->chain, run->arena, &head, error));

    int64_t block = head.number - market->network->confirmations;
    *out_is_done &= block >= market->network->start_block;
    if (!*out_is_done)
        return OK;
    TRY(vault_read_task(market->chain, run->arena, market->network, run->task.plan.task_id, block, &confirmed, error));
    *out_is_done = confirmed.status == run->chain.status && amount_is_zero(confirmed.held) &&
                   amount_compare(confirmed.spent, run->chain.spent) == 0;
    return OK;
}

enum status run_end(struct run *run, struct error *error)
{
    struct task *task = &run->task;
    bool is_done = true;

    TRY(run_reload(run, error));
    TRY(await_settlements(run, error));
    if (run->chain.status == VAULT_OPEN)
        TRY(close_in_vault(run, error));
    if (run->chain.status == VAULT_NONE)
        return FAIL(error, ERR_REMOTE, "REORGANISED", "the chain no longer has the task");
    /* One line's trouble holds up neither the others nor the receipt. */
    for (size_t i = 0; i < run->chain.line_count; i++) {
        enum status status = recover_line(run, i, &is_done, error);

        if (status == ERR_STOPPED)
            return status;
        if (status != OK)
            log_failure(error, "line %zu of task %s is not settled yet", i, hash_format(task->plan.task_id).text);
        is_done &= status == OK;
    }
    for (size_t i = 0; i < task->plan.step_count; i++)
        TRY(run_appraise(run, i, progress_line(&task->plan.steps[i], task->attempts), error));
    TRY(run_reload(run, error));
    TRY(run_write_receipt(run, error));
    task->status = progress_outcome(&task->plan, task->attempts, run->chain.status, task->is_cancelled);
    TRY(tasks_save(run->orchestrator->db, run->arena, task, error));
    TRY(run_report(run, &is_done, error));
    TRY(check_confirmed(run, &is_done, error));
    task->is_settled = is_done;
    return is_done ? tasks_save(run->orchestrator->db, run->arena, task, error) : OK;
}
