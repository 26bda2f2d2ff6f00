/* The hosted agents: tasks for their client, and the record of what they did. */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "market/runs.h"
#include "node/jobs.h"
#include "node/requests.h"

enum { ENTRIES_PER_REQUEST_MAX = 100 };

/* A thread can have one transaction open, and this needs both databases. `out` is NULL if all of it is concealed. */
static enum status load_run(const struct page_source *source, struct arena *arena, int64_t id, json_t **out,
                            struct error *error)
{
    struct db_transaction *transaction;
    struct job job = {0};
    struct run run = {0};

    TRY(db_begin(source->node->records, DB_READ, &transaction, error));
    TRY(db_end(transaction, runs_load(transaction, arena, id, &run, error), error));

    enum status status = run.job_id != 0 ? node_load_job(source->node, arena, run.job_id, &job, error) : ERR_NOT_FOUND;
    if (status != ERR_NOT_FOUND)
        TRY(status);
    json_put(run.json, "job_status", json_make(arena, "s?", status == OK ? JOB_STATUS_NAMES[job.state.status] : NULL));
    *out = run_conceal(&run, job.state.status) ? run.json : NULL;
    return OK;
}

/* One can be merged into another between being found and being loaded. */
static enum status load_run_if_there(const struct page_source *source, struct arena *arena, int64_t id, json_t **out,
                                     struct error *error)
{
    enum status status = load_run(source, arena, id, out, error);

    return status == ERR_NOT_FOUND ? OK : status;
}

static enum status reply_run(const struct node *node, struct http_request *request, unsigned status_code, int64_t id,
                             struct error *error)
{
    json_t *run = NULL;

    TRY(load_run_if_there(&(struct page_source){.node = node}, request->arena, id, &run, error));
    if (run == NULL)
        return FAIL(error, ERR_NOT_FOUND, "RUN_NOT_FOUND", "id: there is no such run");
    return http_reply_json(request, status_code, run);
}

enum status get_run(void *service, struct http_request *request, struct error *error)
{
    int64_t id;

    TRY(request_id(request, &id, error));
    return reply_run(service, request, 200, id, error);
}

enum status get_runs(void *service, struct http_request *request, struct error *error)
{
    struct page_source source = {.node = service, .load = load_run_if_there};
    struct db_transaction *transaction;
    struct db_rows ids = {0};
    struct paging paging;
    struct field query;
    json_t *page;
    size_t status;

    TRY(request_query(request, KEYS("status", "job_id", "before", "limit"), &query, error));
    TRY(read_paging(query, &paging, error));

    struct run_filter filter = {.before_id = paging.before, .limit = paging.limit + 1};
    TRY(optional_integer(field_get(query, "job_id"), 1, INT64_MAX, &filter.job_id, error));
    if (field_present(field_get(query, "status"))) {
        TRY(field_choice(field_get(query, "status"), RUN_STATUS_NAMES, &status, error));
        filter.status = RUN_STATUS_NAMES[status];
    }
    TRY(db_begin(source.node->records, DB_READ, &transaction, error));
    TRY(db_end(transaction, runs_find(transaction, request->arena, filter, &ids, error), error));
    TRY(fill_page(&source, request->arena, "runs", ids, paging.limit, &page, error));
    return http_reply_json(request, 200, page);
}

static enum status check_may_trigger(const struct node *node, const struct http_request *request, struct error *error)
{
    const struct node_settings *settings = node->settings;

    if (settings->trigger_token != NULL || !node->is_private)
        TRY(request_check_token(request, settings->trigger_token, "trigger_token", error));
    if (settings->limits.exempt_token == NULL)
        return FAIL_HINT(error, ERR_CONFLICT, "NO_HOSTED_AGENTS",
                         "its operator must give the node and `tallyrod agent client` the same node_token",
                         "this node hosts no agents");
    return OK;
}

enum status post_trigger(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct asset asset = node->network->token.asset;
    struct arena *arena = request->arena;
    struct db_transaction *transaction;
    const char *key;
    struct terms terms;
    struct field body;
    struct spec spec;
    int64_t id = 0;

    TRY(check_may_trigger(node, request, error));
    TRY(request_idempotency_key(request, &key, error));
    TRY(request_body(request, KEYS(TASK_KEYS), &body, error));
    TRY(read_task(node, body, &spec, &terms, error));
    /* Its public location can appear between two tries, which must be the same request. */
    spec.input.uri = library_uri(&node->library, arena, spec.input.hash);

    json_t *order = json_make(arena, "{sO ss ss ss ss}", "spec", spec_to_json(arena, &spec), "reward",
                              amount_format(terms.reward, asset).text, "fee", amount_format(terms.fee, asset).text,
                              "bond", amount_format(terms.bond, asset).text, "symbol", asset.symbol);
    TRY(db_begin(node->records, DB_WRITE, &transaction, error));
    TRY(db_end(transaction, runs_queue(transaction, arena, key, order, clock_now_s(), &id, error), error));
    return reply_run(node, request, 202, id, error);
}

enum status post_claim(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct db_transaction *transaction;
    struct hash claimant;
    struct field body;
    int64_t id;

    TRY(request_check_token(request, node->settings->limits.exempt_token, "node_token", error));
    TRY(request_id(request, &id, error));
    TRY(request_body(request, KEYS("claimant"), &body, error));
    TRY(field_hash(field_get(body, "claimant"), &claimant, error));
    TRY(db_begin(node->records, DB_WRITE, &transaction, error));
    TRY(db_end(transaction, runs_claim(transaction, request->arena, id, hash_format(claimant).text, error), error));
    return http_reply_empty(request, 204);
}

enum status post_entries(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct db_transaction *transaction;
    enum status status = OK;
    struct field body;
    size_t count;

    TRY(request_check_token(request, node->settings->limits.exempt_token, "node_token", error));
    TRY(request_body(request, KEYS("entries"), &body, error));

    struct field entries = field_get(body, "entries");
    TRY(field_array(entries, ENTRIES_PER_REQUEST_MAX, &count, error));
    TRY(db_begin(node->records, DB_WRITE, &transaction, error));
    for (size_t i = 0; status == OK && i < count; i++)
        status = runs_save_entry(transaction, field_at(entries, i), clock_now_s(), error);
    TRY(db_end(transaction, status, error));
    return http_reply_empty(request, 204);
}
