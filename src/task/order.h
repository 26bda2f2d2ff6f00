/* What a user asks of the orchestrator: the body of POST /tasks. No I/O. */
#ifndef TALLYROD_TASK_ORDER_H
#define TALLYROD_TASK_ORDER_H

#include "registry/registry.h"
#include "task/draft.h"

enum { APPROVE_WITHIN_S_USUAL = 3600, APPROVE_WITHIN_S_MAX = 24 * 3600 };

struct task_order {
    const char *text; /* for a brain to plan; or NULL, with a draft in `plan` */
    json_t *plan;
    struct amount budget;
    struct addresses agents; /* each is empty if anyone will do */
    struct addresses raters;
    int64_t approve_within_s;
    const char *request_id; /* under which it is placed once; or NULL. It travels as Idempotency-Key. */
};

MUST_USE enum status order_read(struct field body, struct asset token, struct task_order *out, struct error *error);
json_t *order_to_json(struct arena *arena, struct asset token, const struct task_order *order);
/* Of all that decides its plan. */
struct hash order_hash(struct arena *arena, struct asset token, const struct task_order *order);

bool order_trusts(const struct task_order *order, struct address agent);
/* That a node's plan keeps to the order: its budget, its agents, its limits, its time and its steps, with no relay that
 * was not asked for. Otherwise ERR_REMOTE, with the code PLAN_MISMATCH. */
MUST_USE enum status order_check_plan(struct arena *arena, struct asset token, const struct task_order *order,
                                      const struct plan *plan, int64_t now_s, struct error *error);

#endif
