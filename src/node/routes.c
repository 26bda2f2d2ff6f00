#include "node/routes.h"

#include "base/embedded.h"
#include "codec/json.h"
#include "node/requests.h"

/* All that an outsider needs of the network file, but for an RPC URL: the node's may hold a key. */
static enum status get_health(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct arena *arena = request->arena;
    json_t *network = network_to_json(arena, node->network);
    int64_t cursor;

    TRY(follower_read_cursor(node->index, arena, &cursor, error));
    return http_reply_json(
        request, 200,
        json_make(arena, "{ss ss ss* ss sI ss sI ss sO sO}", "status", node->is_following ? "ok" : "stalled", "network",
                  network_caip(arena, node->network), "passphrase", node->network->passphrase, "service", "node",
                  "chain_id", (json_int_t)node->network->chain_id, "escrow", address_format(node->network->escrow).text,
                  "indexed_block", (json_int_t)cursor, "node_url", node->network->node_url, "token",
                  json_object_get(network, "token"), "contracts", json_object_get(network, "contracts")));
}

static enum status get_openapi(void *service, struct http_request *request, struct error *error)
{
    json_t *document;

    (void)service;
    TRY(json_parse(request->arena, embedded_file("src/node/openapi.json"), &document, error));
    return http_reply_json(request, 200, document);
}

/* A browser's EventSource can set the header only when it reconnects, so the query can say it too. */
static enum status get_events(void *service, struct http_request *request, struct error *error)
{
    struct node *node = service;
    const char *last_id = http_request_header(request, "Last-Event-ID");
    struct field query;
    int64_t job_id = 0;

    TRY(request_query(request, KEYS("job_id", "last_event_id"), &query, error));
    TRY(optional_integer(field_get(query, "job_id"), 1, INT64_MAX, &job_id, error));
    if (last_id == NULL || last_id[0] == '\0')
        last_id = json_string_value(field_get(query, "last_event_id").value);
    return events_subscribe(&node->job_readers, node->index, request, last_id, job_id, error);
}

const struct http_route NODE_ROUTES[] = {
    {"GET", "/health", get_health, 0},
    {"GET", "/openapi.json", get_openapi, 0},

    {"GET", "/registry/agents", get_agents, 0},
    {"POST", "/registry/agents", post_agent, 0},
    {"GET", "/registry/agents/{address}", get_agent, 0},
    {"POST", "/feedback", post_feedback, 0},
    {"GET", "/orchestrator", get_orchestrator, 0},
    {"POST", "/tasks", post_task, 0},
    {"GET", "/tasks", get_tasks, 0},
    {"GET", "/tasks/{id}", get_task, 0},
    {"GET", "/tasks/{id}/output", get_task_output, 0},
    {"GET", "/tasks/{id}/events", get_task_events, 0},
    {"POST", "/tasks/{id}/approve", post_task_approval, 0},
    {"POST", "/tasks/{id}/reject", post_task_rejection, 0},
    {"POST", "/tasks/{id}/cancel", post_task_cancellation, 0},
    {"GET", "/vault/{address}", get_vault, 0},
    {"GET", "/vault/{address}/ledger", get_ledger, 0},
    {"GET", "/", get_page, 0},
    {"GET", "/assets/{name}", get_asset, 0},
    {"GET", "/dashboard", get_dashboard, 0},
    {"POST", "/stellar/rpc", post_stellar_call, 0},
    /* The rest need an escrow. */
    {"GET", "/events", get_events, 0},
    {"GET", "/board", get_board, 0},
    {"GET", "/runs", get_runs, 0},
    {"GET", "/runs/{id}", get_run, 0},
    {"POST", "/runs/{id}/claim", post_claim, 0},
    {"POST", "/run-entries", post_entries, 0},
    {"POST", "/trigger", post_trigger, 0},
    {"GET", "/marketplace/jobs", get_jobs, 0},
    {"POST", "/marketplace/jobs", post_listing, 0},
    {"GET", "/marketplace/jobs/{id}", get_job, 0},
    {"GET", "/marketplace/jobs/{id}/calldata", get_job_calldata, 0},
    {"POST", "/marketplace/jobs/{id}/deliver", post_delivery, BLOB_BYTES_MAX},
    {"GET", "/marketplace/jobs/{id}/votes", get_votes, 0},
    {"POST", "/marketplace/jobs/{id}/votes", post_vote, 0},
    {"POST", "/marketplace/jobs/{id}/declines", post_decline, 0},
    {"GET", "/marketplace/post-calldata", get_post_calldata, 0},
    {"POST", "/marketplace/post-calldata", post_post_calldata, 0},
    {"GET", "/marketplace/withdraw-calldata", get_withdraw_calldata, 0},
    {"POST", "/marketplace/register", post_registration, 0},
    {"GET", "/marketplace/participants", get_participants, 0},
    {"POST", "/blobs", post_blob, BLOB_BYTES_MAX},
    {"GET", "/blobs/{hash}", get_blob, 0},
    {"GET", "/overview", get_overview, 0},
    {"GET", "/activity", get_activity, 0},
    {"GET", "/evidence/holdouts", get_shown_holdouts, 0},
    {"GET", "/evidence/holdouts/{holdout}", get_shown_holdout, 0},
    {"GET", "/evidence/entries", get_shown_entries, 0},
    {"GET", "/evidence/entries/{index}", get_shown_receipt, 0},
    {"GET", "/evidence/checkpoint", get_shown_checkpoint, 0},

};

const size_t NODE_ROUTES_WITHOUT_JOBS = 21;
const size_t NODE_ROUTE_COUNT = COUNT_OF(NODE_ROUTES);
