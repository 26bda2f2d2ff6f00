/* What a user can ask of the orchestrator. */
#include "task/orchestrator_parts.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "codec/times.h"
#include "task/access.h"
#include "task/funds.h"
#include "task/hiring.h"

enum { PLANNING_MAX = 8, STALE_MARGIN_S = 300 };

static enum status check_account(const struct orchestrator *orchestrator, struct arena *arena, struct address user,
                                 struct amount cost, struct error *error)
{
    const struct market *market = &orchestrator->market;

    return funds_check(market, arena, user, market->account, cost, error);
}

static enum status make_draft(struct orchestrator *orchestrator, struct arena *arena, const struct task_order *order,
                              struct faults *faults, struct draft *out, struct hires *out_hires, struct error *error)
{
    struct hiring hiring = {&orchestrator->market, orchestrator->registry, orchestrator->settings->guard, order};
    struct adviser adviser;

    if (order->text == NULL) {
        draft_read(field_root(arena, order->plan, ""), orchestrator->network->token.asset, faults, out);
        return hiring_fill(&hiring, arena, out, faults, out_hires, error);
    }
    if (orchestrator->settings->brain == NULL)
        return FAIL_HINT(error, ERR_INPUT, "NO_BRAIN", "write the steps yourself, and give them with --plan FILE",
                         "this node has no model or brain to plan a task with");
    TRY(orchestrator_adviser(orchestrator, arena, &adviser, error));
    return advice_plan(adviser, arena, &hiring, faults, out, out_hires, error);
}

/* Unless the draft says, a task cannot go stale while its steps are within their time. */
static int64_t stale_after_s(const struct draft *draft, const struct plan *plan)
{
    int64_t needed_s = plan_longest_run_s(plan) + STALE_MARGIN_S;

    if (draft->stale_after_s != 0)
        return draft->stale_after_s;
    return needed_s < STALE_AFTER_S_MIN   ? STALE_AFTER_S_MIN
           : needed_s < STALE_AFTER_S_MAX ? needed_s
                                          : STALE_AFTER_S_MAX;
}

static enum status make_plan(struct orchestrator *orchestrator, struct arena *arena, struct address user,
                             const struct task_order *order, struct faults *faults, struct plan *out,
                             json_t **out_scores, struct error *error)
{
    struct asset token = orchestrator->network->token.asset;
    struct draft draft;
    struct hires hires;
    int64_t now_s;

    TRY(make_draft(orchestrator, arena, order, faults, &draft, &hires, error));
    TRY(faults_check(faults, error));
    TRY(chain_now(orchestrator->market.chain, arena, &now_s, error));

    struct plan plan = {.task = draft.task,
                        .user = user,
                        .orchestrator = orchestrator->market.account,
                        .budget = order->budget,
                        .salt = hash_random(),
                        .approve_by_s = (now_s > clock_now_s() ? now_s : clock_now_s()) + order->approve_within_s,
                        .steps = draft.steps,
                        .step_count = draft.step_count,
                        .lines = hires.lines,
                        .line_count = draft.line_count};
    plan.stale_after_s = stale_after_s(&draft, &plan);
    *out_scores = hires.scores;

    const char *document = json_compact(arena, plan_to_json(arena, token, &plan));
    if (strlen(document) > PLAN_DOCUMENT_BYTES_MAX)
        return FAIL_HINT(error, ERR_INPUT, "PLAN_TOO_LARGE", "give a large input by its URL",
                         "the plan has %zu bytes with its agents, and the limit is %d", strlen(document),
                         PLAN_DOCUMENT_BYTES_MAX);
    return plan_read(arena, token, document, out, error);
}

static enum status place(struct orchestrator *orchestrator, struct arena *arena, struct address user,
                         const struct task_order *order, struct faults *faults, struct request_mark mark,
                         struct hash *out_id, struct error *error)
{
    struct plan plan;
    json_t *scores;

    TRY(tasks_check_room(orchestrator->db, arena, user, error));
    TRY(orchestrator_join(orchestrator, error));
    /* So that a brain is not asked on behalf of an empty account. */
    TRY(check_account(orchestrator, arena, user, AMOUNT_ZERO, error));
    TRY(make_plan(orchestrator, arena, user, order, faults, &plan, &scores, error));
    TRY(check_account(orchestrator, arena, user, plan_cost(&plan), error));
    *out_id = plan.task_id;

    enum status status = tasks_add(orchestrator->db, arena, &plan, scores, mark, error);
    if (status != OK && error_is(error, "DUPLICATE_KEY"))
        return tasks_find_request(orchestrator->db, arena, user, mark, out_id, error);
    return status;
}

enum status orchestrator_place(struct orchestrator *orchestrator, struct arena *arena, struct address user,
                               const struct task_order *order, struct faults *faults, struct hash *out_id,
                               struct error *error)
{
    struct request_mark mark = {order->request_id, order_hash(arena, orchestrator->network->token.asset, order)};
    struct addresses users = orchestrator->settings->users;
    enum status status;

    if (users.count > 0 && !addresses_have(users, user))
        return FAIL_HINT(error, ERR_DENIED, "NOT_A_USER", "ask its operator to add you to task_users",
                         "this node does not run the tasks of %s", address_format(user).text);
    TRY(tasks_find_request(orchestrator->db, arena, user, mark, out_id, error));
    if (!hash_is_zero(*out_id))
        return OK;
    if (atomic_fetch_add(&orchestrator->planning_count, 1) < PLANNING_MAX)
        status = place(orchestrator, arena, user, order, faults, mark, out_id, error);
    else
        status = FAIL_HINT(error, ERR_STOPPED, "SERVER_BUSY", "try again in a moment",
                           "the node is planning its limit of %d tasks", PLANNING_MAX);
    atomic_fetch_sub(&orchestrator->planning_count, 1);
    return status;
}

static enum status too_late(const struct task *task, const char *verb, struct error *error)
{
    return FAIL(error, ERR_CONFLICT, "WRONG_TASK_STATUS", "the task is %s, so it cannot be %s",
                TASK_STATUS_NAMES[task->status], verb);
}

enum status orchestrator_approve(struct orchestrator *orchestrator, struct arena *arena, struct task *task,
                                 struct bytes approval, struct error *error)
{
    const struct network *network = orchestrator->network;
    struct vault_plan terms = plan_for_vault(arena, &task->plan);
    struct bytes signature = vault_approval_split(&terms, approval);

    if (task->status == TASK_AWAITING_APPROVAL) {
        TRY(orchestrator_join(orchestrator, error));
        TRY(access_check_signature(orchestrator->market.chain, arena, network, vault_plan_typed(arena, network, &terms),
                                   signature, terms.user, error));
        TRY(check_account(orchestrator, arena, terms.user, plan_cost(&task->plan), error));
        TRY(tasks_approve(orchestrator->db, task->number, approval, error));
        TRY(orchestrator_load(orchestrator, arena, task->number, task, error));
    }
    return task->signature.length > 0 ? OK : too_late(task, "approved", error);
}

enum status orchestrator_reject(struct orchestrator *orchestrator, struct arena *arena, struct task *task,
                                struct error *error)
{
    TRY(tasks_reject(orchestrator->db, task->number, error));
    TRY(orchestrator_load(orchestrator, arena, task->number, task, error));
    if (task->status == TASK_REJECTED)
        return OK;

    enum status status = too_late(task, "rejected", error);
    if (!task_has_ended(task->status))
        error_set_hint(error, "cancel it");
    return status;
}

enum status orchestrator_cancel(struct orchestrator *orchestrator, struct arena *arena, struct task *task,
                                struct error *error)
{
    TRY(tasks_cancel(orchestrator->db, task->number, error));
    TRY(orchestrator_load(orchestrator, arena, task->number, task, error));
    return task->is_cancelled || task->status == TASK_CANCELLED ? OK : too_late(task, "cancelled", error);
}
