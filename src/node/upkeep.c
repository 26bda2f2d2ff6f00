/* What the node does for its operator: readiness, metrics, and dropping what has been kept for long enough. */
#include "base/clock.h"
#include "chain/escrow.h"
#include "http/metrics.h"
#include "market/retention.h"
#include "node/routes.h"
#include "task/orchestrator.h"
#include "task/store.h"

enum status node_check_ready(void *service, struct arena *arena, struct error *error)
{
    struct node *node = service;

    (void)arena;
    TRY(db_check(node->index, error));
    if (!node->is_following)
        return FAIL(error, ERR_UNREACHABLE, "CHAIN_STALLED", "the node cannot follow the chain");
    return OK;
}

enum status node_measure(void *service, struct buffer *text, struct error *error)
{
    struct node *node = service;
    int64_t value;

    metrics_add(text, "tallyrod_node_leads", "gauge", "Whether this node is the one that follows the chain.",
                db_lock_is_held(node->lead));
    metrics_add(text, "tallyrod_node_blob_bytes", "gauge", "Blobs that it has put on its disk.",
                (int64_t)node->library.held_bytes);
    TRY(follower_read_cursor(node->index, text->arena, &value, error));
    metrics_add(text, "tallyrod_node_indexed_block", "gauge", "The last block in the index.", value);
    if (node->orchestrator == NULL)
        return OK;
    metrics_add(text, "tallyrod_node_runs_tasks", "gauge", "Whether this node is the one that runs tasks.",
                orchestrator_leads(node->orchestrator));
    TRY(tasks_count_open(orchestrator_db(node->orchestrator), text->arena, &value, error));
    metrics_add(text, "tallyrod_node_open_tasks", "gauge", "Tasks that wait or run.", value);
    return OK;
}

enum status node_drop_old(struct node *node, struct arena *arena, bool *out_idle, struct error *error)
{
    int64_t before_s = clock_now_s() - node->settings->retention_s;

    TRY(retention_drop(node->index, node->records, arena, before_s, out_idle, error));
    return node->orchestrator != NULL ? orchestrator_drop_old(node->orchestrator, arena, before_s, out_idle, error)
                                      : OK;
}
