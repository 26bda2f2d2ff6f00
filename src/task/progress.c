#include "task/progress.h"

#include "base/text.h"
#include "codec/json.h"

const char *const TASK_STATUS_NAMES[] = {"AwaitingApproval", "Approved",  "Running", "Completed", "Partial", "Failed",
                                         "Rejected",         "Cancelled", "Expired", "Stale",     NULL};

json_t *problem_of(struct arena *arena, const struct error *error)
{
    return json_make(arena, "{ss ss}", "code", error->code, "detail",
                     text_from_bytes(arena, bytes_from_text(error->detail)));
}

size_t progress_line(const struct plan_step *step, const struct attempt *attempts)
{
    size_t line = step->first_line;

    while (attempts[line].state == ATTEMPT_FAILED && line + 1 < step->first_line + step->line_count)
        line++;
    return line;
}

struct progress progress_of(const struct plan *plan, const struct attempt *attempts)
{
    struct progress progress = {0};
    uint64_t before;

    for (size_t i = 0; i < plan->step_count; i++) {
        enum attempt_state state = attempts[progress_line(&plan->steps[i], attempts)].state;

        progress.completed |= state == ATTEMPT_DELIVERED ? STEP_BIT(i) : 0;
        progress.failed |= state == ATTEMPT_FAILED ? STEP_BIT(i) : 0;
    }
    do {
        before = progress.skipped;
        for (size_t i = 0; i < plan->step_count; i++)
            progress.skipped |= (plan->steps[i].needs & (progress.failed | progress.skipped)) != 0 ? STEP_BIT(i) : 0;
    } while (progress.skipped != before);
    for (size_t i = 0; i < plan->step_count; i++)
        progress.ready |= (plan->steps[i].needs & ~progress.completed) == 0 ? STEP_BIT(i) : 0;
    progress.ready &= ~(progress.completed | progress.failed);
    return progress;
}

const char *progress_step_status(const struct plan *plan, const struct attempt *attempts, size_t step,
                                 enum task_status status)
{
    struct progress progress = progress_of(plan, attempts);

    if (progress.completed & STEP_BIT(step))
        return "Completed";
    if (progress.failed & STEP_BIT(step))
        return "Failed";
    if (progress.skipped & STEP_BIT(step))
        return "Skipped";
    if (task_has_ended(status))
        return "Cancelled";
    return attempts[plan->steps[step].first_line].state == ATTEMPT_UNTRIED ? "Pending" : "Running";
}

enum task_status progress_outcome(const struct plan *plan, const struct attempt *attempts, enum vault_status ending,
                                  bool is_cancelled)
{
    struct progress progress = progress_of(plan, attempts);

    if ((progress.ready | progress.failed) == 0)
        return TASK_COMPLETED;
    if (ending == VAULT_CANCELLED || is_cancelled)
        return TASK_CANCELLED;
    if (ending == VAULT_STALE)
        return TASK_STALE;
    return progress.completed != 0 ? TASK_PARTIAL : TASK_FAILED;
}
