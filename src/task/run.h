/* One go at a task, on a thread of its own: lock its funds, run its steps, end it, and account for it. */
#ifndef TALLYROD_TASK_RUN_H
#define TALLYROD_TASK_RUN_H

#include "task/orchestrator_parts.h"

struct run {
    struct orchestrator *orchestrator;
    struct arena *arena;
    struct task task;        /* only its number need be set at first */
    struct vault_task chain; /* as it was last read */
};

/* run.c. OK with the task not yet settled means that it waits for something, such as a channel's grace period. */
MUST_USE enum status run_task(struct run *run, struct error *error);
/* Reads the task again, from the store and the chain. */
MUST_USE enum status run_reload(struct run *run, struct error *error);
MUST_USE enum status run_transact(const struct run *run, struct contract_call call, struct error *error);
/* The id of a line's purchase, which the agent of a direct line gets as its Idempotency-Key. */
const char *run_request_id(struct arena *arena, const struct plan *plan, size_t line);

/* steps.c. Runs each step as soon as it is ready, until none is left or the task is over. */
MUST_USE enum status run_steps(const struct run *run, struct error *error);

/* step.c. Tries the step's lines until one delivers or all have failed. It fails only by the orchestrator's own
 * trouble, which counts against no agent. */
MUST_USE enum status run_step(struct run *run, size_t step, struct error *error);

/* errand.c. One try of a line. The attempt's `is_blamed` says whose fault a failure is. */
struct errand {
    const struct run *run;
    size_t step;
    size_t line;
    struct attempt attempt;
    struct bytes output;
    bool is_hopeless; /* another try would fail in the same way */
};

MUST_USE enum status errand_run(struct errand *errand, struct error *error);
/* Has the vault pay a direct or relay line, unless it has. */
MUST_USE enum status errand_release(const struct errand *errand, struct error *error);

/* ending.c. Asks a session's seller to close the line's channel, if it is open. A refusal is only logged. */
void run_close_channel(const struct run *run, size_t line);
MUST_USE enum status run_end(struct run *run, struct error *error);

/* appraisal.c. Has the brain rate a line's output, if it has not had the chance. */
MUST_USE enum status run_appraise(struct run *run, size_t step, size_t line, struct error *error);
/* Gives feedback for each line that was paid, and clears `out_is_done` if some must wait. */
MUST_USE enum status run_report(struct run *run, bool *out_is_done, struct error *error);

/* receipt.c. Sets the task's receipt from the chain: {"spent", "refunded", "held", "lines", "transactions"}. */
MUST_USE enum status run_write_receipt(struct run *run, struct error *error);

#endif
