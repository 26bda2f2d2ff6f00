#include "task/run.h"

#include "base/text.h"
#include "chain/chain.h"

/* Deeper than a reorganisation that could move the transaction to an earlier block. */
enum { REORGANISED_BLOCKS_MAX = 64 };

enum status run_reload(struct run *run, struct error *error)
{
    const struct orchestrator *orchestrator = run->orchestrator;

    TRY(orchestrator_load(orchestrator, run->arena, run->task.number, &run->task, error));
    return vault_read_task(orchestrator->market.chain, run->arena, orchestrator->network, run->task.plan.task_id,
                           BLOCK_LATEST, &run->chain, error);
}

enum status run_transact(const struct run *run, struct contract_call call, struct error *error)
{
    struct receipt receipt;

    return market_transact(&run->orchestrator->market, run->arena, call, &receipt, error);
}

const char *run_request_id(struct arena *arena, const struct plan *plan, size_t line)
{
    return text_format(arena, "%s:%zu", hash_format(plan->task_id).text, line);
}

/* From here on the chain may have the task, so a cancellation can no longer end it unseen. */
static enum status begin_locking(struct run *run, struct error *error)
{
    const struct orchestrator *orchestrator = run->orchestrator;
    struct block head;

    TRY(chain_head(orchestrator->market.chain, run->arena, &head, error));
    return tasks_begin_locking(orchestrator->db, run->task.number,
                               head.number > REORGANISED_BLOCKS_MAX ? head.number - REORGANISED_BLOCKS_MAX : 0, error);
}

/* The request id makes a second run wait for the first one's transaction, and not be refused beside it. */
static enum status lock_funds(struct run *run, struct error *error)
{
    struct market market = run->orchestrator->market;
    struct vault_plan terms = plan_for_vault(run->arena, &run->task.plan);
    struct vault_request request = {.signature = VAULT_CREATE_TASK, .plan = &terms, .approval = run->task.signature};
    struct receipt receipt;
    struct error failure;
    int64_t now_s;

    market.wallet.request_id = text_format(run->arena, "%s:lock", hash_format(run->task.plan.task_id).text);
    TRY(chain_now(market.chain, run->arena, &now_s, error));

    enum status status =
        market_transact(&market, run->arena, vault_call(run->arena, market.network, request), &receipt, &failure);
    TRY(run_reload(run, error));
    if (run->chain.status != VAULT_NONE)
        return OK;
    if (status == OK)
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the chain does not show the task that it has just created");
    if (status == ERR_STOPPED || (!is_lasting(&failure) && now_s <= terms.deadline_s))
        return (*error = failure).status;
    error_set(error, status, "FUNDS_NOT_LOCKED", "the vault did not lock the funds, so nothing ran: %s",
              failure.detail);
    run->task.status = run->task.is_cancelled ? TASK_CANCELLED : TASK_FAILED;
    run->task.problem = problem_of(run->arena, error);
    run->task.is_settled = true;
    return tasks_save(run->orchestrator->db, run->arena, &run->task, error);
}

enum status run_task(struct run *run, struct error *error)
{
    struct orchestrator *orchestrator = run->orchestrator;
    struct task *task = &run->task;

    TRY(orchestrator_load(orchestrator, run->arena, task->number, task, error));
    if (task->status == TASK_AWAITING_APPROVAL)
        return tasks_expire(orchestrator->db, task->number, error);
    TRY(orchestrator_join(orchestrator, error));
    if (task->first_block < 0)
        TRY(begin_locking(run, error));
    TRY(run_reload(run, error));
    if (!task->is_settled && run->chain.status == VAULT_NONE)
        TRY(lock_funds(run, error));
    if (task->is_settled)
        return OK;
    if (run->chain.status == VAULT_OPEN && !task_has_ended(task->status))
        TRY(run_steps(run, error));
    return run_end(run, error);
}
