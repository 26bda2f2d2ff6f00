/* Tasks, as their user has them from a node.
 *
 * The node is not believed about money. A plan is read from the document that hashes to the task's id, and is signed
 * from that; amounts are read from the vault; and a cancellation goes to the vault first. */
#ifndef TALLYROD_TASK_CLIENT_H
#define TALLYROD_TASK_CLIENT_H

#include "market/market.h"
#include "task/order.h"
#include "task/progress.h"

/* Start it with only the market. It signs in as often as it has to. */
struct task_client {
    const struct market *market;
    char token[1024];
    int64_t renew_s;
};

struct held_task {
    struct plan plan;
    enum task_status status;
    struct vault_task chain;
    json_t *view;
};

/* With the code BAD_PLAN, `out_faults` is the node's list of them. Otherwise it is NULL. */
MUST_USE enum status task_place(struct task_client *client, struct arena *arena, const struct task_order *order,
                                struct held_task *out, json_t **out_faults, struct error *error);
MUST_USE enum status task_fetch(struct task_client *client, struct arena *arena, struct hash id, struct held_task *out,
                                struct error *error);
/* Has the wallet sign the plan. */
MUST_USE enum status task_approve(struct task_client *client, struct arena *arena, struct held_task *task,
                                  struct error *error);
MUST_USE enum status task_reject(struct task_client *client, struct arena *arena, struct hash id, struct held_task *out,
                                 struct error *error);
/* It works with no node, once the vault has the task. `out` is then only {"task_id", "status"} and the amounts. */
MUST_USE enum status task_cancel(struct task_client *client, struct arena *arena, struct hash id, json_t **out,
                                 struct error *error);

/* Until its status is past `status`, or for that long, which is not an error. It outlasts a node's restart. */
MUST_USE enum status task_await(struct task_client *client, struct arena *arena, enum task_status status,
                                int64_t limit_s, struct held_task *task, struct error *error);

/* `before` is a task's id, or NULL. */
MUST_USE enum status task_list(struct task_client *client, struct arena *arena, const char *before, int64_t limit,
                               json_t **out, struct error *error);
/* {"step", "whole", "content_type", "base64"} */
MUST_USE enum status task_fetch_output(struct task_client *client, struct arena *arena, struct hash id,
                                       const char *step, json_t **out, struct bytes *out_bytes, struct error *error);

#endif
