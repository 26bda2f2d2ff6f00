/* Chooses the agents for a draft.
 *
 * Step by step, it takes the best score that leaves enough of the budget for the cheapest agents of the later steps.
 * So it finds a plan whenever one fits. An agent that is chosen and does not answer is struck off, and it chooses
 * again. */
#ifndef TALLYROD_TASK_HIRING_H
#define TALLYROD_TASK_HIRING_H

#include "market/market.h"
#include "task/order.h"

enum { DEAD_AGENTS_MAX = 16 };

struct hiring {
    const struct market *market; /* the orchestrator's */
    struct registry *registry;
    const struct http_guard *guard;
    const struct task_order *order;
};

struct hires {
    struct plan_line *lines;
    json_t *scores; /* one for each line */
};

/* It also adds the faults of a draft that already has some. `out` is whole only if there are none at all. */
MUST_USE enum status hiring_fill(const struct hiring *hiring, struct arena *arena, const struct draft *draft,
                                 struct faults *faults, struct hires *out, struct error *error);

#endif
