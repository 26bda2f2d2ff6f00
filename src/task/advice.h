/* What the orchestrator asks its brain: whether a task can be done, how, and how well a step was done. Whatever a user
 * or an agent wrote reaches the brain as an exhibit, which is fenced. */
#ifndef TALLYROD_TASK_ADVICE_H
#define TALLYROD_TASK_ADVICE_H

#include "brain/brain.h"
#include "task/hiring.h"

enum { RATED_BYTES_MAX = 32 << 10 };

struct adviser {
    const struct brain *brain;
    const char *folder; /* for a command to work in */
};

/* Plans the order's text, and hires for it. A task that the brain thinks cannot be done is ERR_INPUT, with the code
 * INFEASIBLE. A plan with faults goes back to the brain once, and those of its second are left in `faults`. */
MUST_USE enum status advice_plan(struct adviser adviser, struct arena *arena, const struct hiring *hiring,
                                 struct faults *faults, struct draft *out_draft, struct hires *out_hires,
                                 struct error *error);

/* From 1 to 5. An output that is not text, or is over the limit, is not rated by a part of it: that is an error. */
MUST_USE enum status advice_rate(struct adviser adviser, struct arena *arena, const struct plan *plan,
                                 const struct plan_step *step, struct bytes output, int64_t *out, struct error *error);

#endif
