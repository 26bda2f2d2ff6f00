/* The node's orchestrator: it plans users' tasks, and runs those that they sign. docs/tasks.md is the manual.
 *
 * It can spend only what a signed plan's lines allow, which the vault enforces. A task is run from what tasks.db and
 * the chain say of it, so a run that is cut off anywhere is simply begun again. */
#ifndef TALLYROD_TASK_ORCHESTRATOR_H
#define TALLYROD_TASK_ORCHESTRATOR_H

#include "brain/brain.h"
#include "task/draft.h"
#include "task/order.h"
#include "task/store.h"

struct orchestrator_settings {
    const char *wallet_url;
    const char *pact_token;
    const struct brain *brain; /* or NULL */
    const struct http_guard *guard;
    struct addresses users; /* or empty, for anyone */
    bool is_on_chain;       /* its feedback goes to ERC-8004 too */
};

/* Any thread may use it. */
struct orchestrator;

/* It needs the wallet only later. The arena waits for its runs, and closes it. */
MUST_USE enum status orchestrator_open(struct arena *arena, const struct orchestrator_settings *settings,
                                       const struct network *network, struct rpc chain, struct registry *registry,
                                       struct db_home home, struct orchestrator **out, struct error *error);
/* tasks.db, for reading. */
struct db *orchestrator_db(const struct orchestrator *orchestrator);
/* {"address", "has_brain"} */
MUST_USE enum status orchestrator_describe(struct orchestrator *orchestrator, struct arena *arena, json_t **out,
                                           struct error *error);

/* Of the orchestrators that share a store, one at a time runs the tasks. */
bool orchestrator_leads(const struct orchestrator *orchestrator);
/* Starts a run for each task that needs one. For one thread. The runs end when the process is asked to stop, or when
 * another orchestrator may have taken the lead. */
MUST_USE enum status orchestrator_dispatch(struct orchestrator *orchestrator, struct arena *arena, struct error *error);

/* As tasks_drop_old, with the purchases that were made for such tasks. */
MUST_USE enum status orchestrator_drop_old(struct orchestrator *orchestrator, struct arena *arena, int64_t before_s,
                                           bool *out_idle, struct error *error);

/* Plans a task, which then awaits approval. With the code BAD_PLAN, `faults` has all that is wrong. */
MUST_USE enum status orchestrator_place(struct orchestrator *orchestrator, struct arena *arena, struct address user,
                                        const struct task_order *order, struct faults *faults, struct hash *out_id,
                                        struct error *error);
/* Each of these three may be repeated, and reloads the task. One that comes too late is WRONG_TASK_STATUS. */
MUST_USE enum status orchestrator_approve(struct orchestrator *orchestrator, struct arena *arena, struct task *task,
                                          struct bytes approval, struct error *error);
MUST_USE enum status orchestrator_reject(struct orchestrator *orchestrator, struct arena *arena, struct task *task,
                                         struct error *error);
MUST_USE enum status orchestrator_cancel(struct orchestrator *orchestrator, struct arena *arena, struct task *task,
                                         struct error *error);

#endif
