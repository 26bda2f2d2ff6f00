/* A step's tries, and who is to blame for one that fails. */
#include "task/run.h"

#include "base/stop.h"

enum { FIRST_BACKOFF_MS = 500 };

static enum status save(const struct errand *errand, const struct bytes *output, struct error *error)
{
    const struct run *run = errand->run;

    return attempts_save(run->orchestrator->db, run->arena, run->task.number, errand->line, &errand->attempt, output,
                         error);
}

/* A try can also fail because the orchestrator's own chain or wallet is away, or because the task has just ended. */
static enum status check_own_side(const struct run *run, struct error *error)
{
    const struct market *market = &run->orchestrator->market;
    struct vault_task chain;
    struct address account;

    TRY(stop_check(error));
    TRY(vault_read_task(market->chain, run->arena, market->network, run->task.plan.task_id, BLOCK_LATEST, &chain,
                        error));
    if (chain.status != VAULT_OPEN)
        return FAIL(error, ERR_STOPPED, "TASK_ENDED", "the task is no longer open");

    enum status status = wallet_client_account(market->wallet, run->arena, &account, error);
    return status != OK && is_lasting(error) ? OK : status;
}

static enum status note_failure(struct errand *errand, const struct error *failure, struct error *error)
{
    struct attempt *attempt = &errand->attempt;

    if (failure->status == ERR_SYSTEM || failure->status == ERR_PENDING || is_short_of_gas(failure))
        return (*error = *failure).status;
    TRY(check_own_side(errand->run, error));
    attempt->failures++;
    attempt->problem = problem_of(errand->run->arena, failure);
    if (errand->is_hopeless || attempt->failures >= STEP_TRIES_MAX)
        attempt->state = ATTEMPT_FAILED;
    TRY(save(errand, errand->output.length > 0 ? &errand->output : NULL, error));
    return attempt->state == ATTEMPT_FAILED ? OK : stop_or_sleep(FIRST_BACKOFF_MS << (attempt->failures - 1), error);
}

static enum status try_once(struct errand *errand, struct error *error)
{
    bool is_direct = errand->run->task.plan.lines[errand->line].kind == LINE_DIRECT;
    struct error failure;

    if (errand_run(errand, &failure) != OK)
        return note_failure(errand, &failure, error);
    errand->attempt.state = is_direct ? ATTEMPT_ANSWERED : ATTEMPT_DELIVERED;
    errand->attempt.problem = NULL;
    return save(errand, &errand->output, error);
}

/* An agent that has answered is owed its price, so this is tried for as long as there is hope. */
static enum status pay_directly(struct errand *errand, struct error *error)
{
    struct error failure;
    enum status status = errand_release(errand, &failure);

    if (status == OK) {
        errand->attempt.state = ATTEMPT_DELIVERED;
        return save(errand, NULL, error);
    }
    if (!is_lasting(&failure))
        return (*error = failure).status;
    errand->is_hopeless = true;
    errand->attempt.is_blamed = false;
    return note_failure(errand, &failure, error);
}

enum status run_step(struct run *run, size_t step, struct error *error)
{
    struct task *task = &run->task;

    TRY(orchestrator_load(run->orchestrator, run->arena, task->number, task, error));
    for (;;) {
        size_t line = progress_line(&task->plan.steps[step], task->attempts);
        struct errand errand = {.run = run, .step = step, .line = line, .attempt = task->attempts[line]};

        switch (errand.attempt.state) {
        case ATTEMPT_UNTRIED:
            errand.attempt.state = ATTEMPT_RUNNING;
            TRY(save(&errand, NULL, error));
            break;
        case ATTEMPT_RUNNING: TRY(try_once(&errand, error)); break;
        case ATTEMPT_ANSWERED: TRY(pay_directly(&errand, error)); break;
        case ATTEMPT_DELIVERED:
        case ATTEMPT_FAILED: return OK;
        }
        task->attempts[line] = errand.attempt;
    }
}
