/* How far a task has got, as its lines' attempts tell. No I/O. */
#ifndef TALLYROD_TASK_PROGRESS_H
#define TALLYROD_TASK_PROGRESS_H

#include "task/plan.h"

/* The numbers of these two are stored. */
enum task_status {
    TASK_AWAITING_APPROVAL,
    TASK_APPROVED,
    TASK_RUNNING,
    TASK_COMPLETED,
    TASK_PARTIAL,
    TASK_FAILED,
    TASK_REJECTED,
    TASK_CANCELLED,
    TASK_EXPIRED,
    TASK_STALE,
};

enum attempt_state {
    ATTEMPT_UNTRIED,
    ATTEMPT_RUNNING,
    ATTEMPT_ANSWERED, /* a direct line, which has its output and is yet to be paid */
    ATTEMPT_DELIVERED,
    ATTEMPT_FAILED,
};

extern const char *const TASK_STATUS_NAMES[]; /* NULL-terminated */

static inline bool task_has_ended(enum task_status status)
{
    return status > TASK_RUNNING;
}

/* What has been done with one line. */
struct attempt {
    enum attempt_state state;
    int64_t failures;
    json_t *problem; /* the last failure's, or NULL */
    bool is_blamed;  /* on its agent, and not on the plan or the orchestrator */
    const char *content_type;
    int64_t output_bytes;
    int64_t latency_ms;
    int64_t rating;    /* or 0 */
    bool is_appraised; /* the brain has had its chance to give one */
    bool is_reported;  /* to the registry, or there was nothing to report */
};

json_t *problem_of(struct arena *arena, const struct error *error);

/* Sets of steps. */
struct progress {
    uint64_t completed;
    uint64_t failed;
    uint64_t skipped; /* they depend on one that failed, by however many others */
    uint64_t ready;   /* the rest of those whose inputs are all there, whether or not they have begun */
};

struct progress progress_of(const struct plan *plan, const struct attempt *attempts);
/* The step's first line that has not failed, or else its last. */
size_t progress_line(const struct plan_step *step, const struct attempt *attempts);
const char *progress_step_status(const struct plan *plan, const struct attempt *attempts, size_t step,
                                 enum task_status status);
/* For a task that the vault has ended in that way. */
enum task_status progress_outcome(const struct plan *plan, const struct attempt *attempts, enum vault_status ending,
                                  bool is_cancelled);

#endif
