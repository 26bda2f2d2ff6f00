/* Tasks, which only their user may see, and the vault, which anyone may. */
#include "node/routes.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "http/problem.h"
#include "node/requests.h"
#include "task/access.h"
#include "task/funds.h"
#include "task/orchestrator.h"
#include "task/vault_ledger.h"
#include "task/view.h"

enum { USUAL_LIMIT = 50, LIMIT_MAX = 100, TASKS_BYTES_MAX = 512 << 10 };

static enum status check_orchestrator(const struct node *node, struct error *error)
{
    if (node->orchestrator != NULL)
        return OK;
    return FAIL_HINT(error, ERR_NOT_FOUND, "NO_ORCHESTRATOR", "its operator can give it an orchestrator_token",
                     "this node does not run tasks");
}

static enum status sign_in(const struct node *node, struct http_request *request, struct address *out_user,
                           struct error *error)
{
    TRY(check_orchestrator(node, error));
    return access_check(node->chain, request->arena, node->network, http_request_bearer(request), out_user, error);
}

static enum status load(const struct node *node, struct arena *arena, int64_t number, struct task *out,
                        struct error *error)
{
    return tasks_load(orchestrator_db(node->orchestrator), arena, node->network->token.asset, number, out, error);
}

static enum status find(const struct node *node, struct arena *arena, struct address user, const char *text,
                        int64_t *out_number, struct error *error)
{
    struct hash id;

    TRY_IN(hash_parse(text, &id, error), error, "the task's id");
    return tasks_find(orchestrator_db(node->orchestrator), arena, user, id, out_number, error);
}

static enum status load_named(const struct node *node, struct http_request *request, struct task *out,
                              struct error *error)
{
    struct address user;
    int64_t number;

    TRY(sign_in(node, request, &user, error));
    TRY(find(node, request->arena, user, http_request_parameter(request, "id"), &number, error));
    return load(node, request->arena, number, out, error);
}

static enum status reply_task(const struct node *node, struct http_request *request, unsigned status_code,
                              const struct task *task, struct error *error)
{
    json_t *view;

    TRY(view_whole(orchestrator_db(node->orchestrator), request->arena, node->network, task, &view, error));
    return http_reply_json(request, status_code, view);
}

enum status get_orchestrator(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    json_t *description;

    TRY(check_orchestrator(node, error));
    TRY(orchestrator_describe(node->orchestrator, request->arena, &description, error));
    return http_reply_json(request, 200, description);
}

enum status post_task(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct faults faults = faults_make(request->arena);
    struct task_order order;
    struct address user;
    struct field body;
    struct task task;
    struct hash id;
    int64_t number;

    TRY(sign_in(node, request, &user, error));
    TRY(request_body(request, NULL, &body, error));
    TRY(order_read(body, node->network->token.asset, &order, error));
    TRY(request_idempotency_key(request, &order.request_id, error));
    http_request_linger(request, true);

    enum status status = orchestrator_place(node->orchestrator, request->arena, user, &order, &faults, &id, error);
    http_request_linger(request, false);
    if (status != OK && error_is(error, "BAD_PLAN")) {
        json_t *problem = http_problem_write(request->arena, 400, error);

        json_put(problem, "faults", faults.list);
        return http_reply_problem_json(request, 400, problem);
    }
    TRY(status);
    TRY(tasks_find(orchestrator_db(node->orchestrator), request->arena, user, id, &number, error));
    TRY(load(node, request->arena, number, &task, error));
    return reply_task(node, request, 201, &task, error);
}

enum status get_tasks(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct arena *arena = request->arena;
    json_t *tasks = json_make(arena, "[]");
    const char *before = NULL;
    int64_t before_number = INT64_MAX;
    int64_t limit = USUAL_LIMIT;
    size_t bytes = 0;
    size_t count = 0;
    struct address user;
    struct db_rows rows;
    struct field query;

    TRY(sign_in(node, request, &user, error));
    TRY(request_query(request, KEYS("limit", "before"), &query, error));
    TRY(optional_integer(field_get(query, "limit"), 1, LIMIT_MAX, &limit, error));
    TRY(optional_text(field_get(query, "before"), &before, error));
    if (before != NULL)
        TRY(find(node, arena, user, before, &before_number, error));
    TRY(tasks_list(orchestrator_db(node->orchestrator), arena, user, before_number, limit + 1, &rows, error));
    for (; count < rows.count && count < (size_t)limit && bytes < TASKS_BYTES_MAX; count++) {
        struct task task;

        TRY(load(node, arena, rows.at[count][0].integer, &task, error));
        json_push(tasks, view_summary(arena, node->network->token.asset, &task));
        bytes += strlen(json_compact(arena, json_array_get(tasks, count)));
    }

    json_t *next = count < rows.count ? json_object_get(json_array_get(tasks, count - 1), "task_id") : NULL;
    return http_reply_json(request, 200, json_make(arena, "{sO sO?}", "tasks", tasks, "next_before", next));
}

enum status get_task(void *service, struct http_request *request, struct error *error)
{
    struct task task;

    TRY(load_named(service, request, &task, error));
    return reply_task(service, request, 200, &task, error);
}

enum status get_task_output(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct arena *arena = request->arena;
    struct bytes output;
    struct field query;
    struct task task;
    const char *id;

    TRY(load_named(node, request, &task, error));
    TRY(request_query(request, KEYS("step"), &query, error));
    TRY(field_text(field_get(query, "step"), &id, error));

    size_t step = steps_find(task.plan.steps, task.plan.step_count, id);
    if (step == task.plan.step_count)
        return FAIL(error, ERR_NOT_FOUND, "STEP_NOT_FOUND", "the task has no step \"%.64s\"", id);

    /* If no line delivered, one may have the start of a stream. */
    size_t line = progress_line(&task.plan.steps[step], task.attempts);
    bool is_whole = task.attempts[line].state == ATTEMPT_DELIVERED;
    if (!is_whole && task.attempts[line].output_bytes == 0)
        line = task.plan.steps[step].first_line;
    if (!is_whole && (task.attempts[line].state != ATTEMPT_FAILED || task.attempts[line].output_bytes == 0))
        return FAIL(error, ERR_NOT_FOUND, "NO_OUTPUT", "step %s is %s, and has no output", id,
                    progress_step_status(&task.plan, task.attempts, step, task.status));
    TRY(attempts_read_output(orchestrator_db(node->orchestrator), arena, task.number, line, &output, error));
    return http_reply_json(request, 200,
                           json_make(arena, "{ss sb ss? ss}", "step", id, "whole", is_whole, "content_type",
                                     task.attempts[line].content_type, "base64", base64_encode(arena, output)));
}

enum status post_task_approval(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct bytes signature;
    struct field body;
    struct task task;

    TRY(load_named(node, request, &task, error));
    TRY(request_body(request, KEYS("signature"), &body, error));
    TRY(field_hex(field_get(body, "signature"), &signature, error));
    TRY(orchestrator_approve(node->orchestrator, request->arena, &task, signature, error));
    return reply_task(node, request, 200, &task, error);
}

enum status post_task_rejection(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct task task;

    TRY(load_named(node, request, &task, error));
    TRY(orchestrator_reject(node->orchestrator, request->arena, &task, error));
    return reply_task(node, request, 200, &task, error);
}

enum status post_task_cancellation(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct task task;

    TRY(load_named(node, request, &task, error));
    TRY(orchestrator_cancel(node->orchestrator, request->arena, &task, error));
    return reply_task(node, request, 200, &task, error);
}

enum status get_task_events(void *service, struct http_request *request, struct error *error)
{
    struct node *node = service;
    struct task task;

    TRY(load_named(node, request, &task, error));
    return readers_add(&node->task_readers, request, task.number, 0, NULL, error);
}

/* Each event is the whole task, so a reader that missed some needs only the last. */
static enum status send_task(const struct node *node, struct arena *arena, struct reader *reader, struct error *error)
{
    struct task task;
    int64_t revision;

    TRY(tasks_read_revision(orchestrator_db(node->orchestrator), arena, reader->subject, &revision, error));
    if (revision == reader->place)
        return OK;
    TRY(load(node, arena, reader->subject, &task, error));
    reader->place = task.revision;
    reader_send(reader, (struct reader_event){text_format(arena, "%" PRId64, task.revision),
                                              task_has_ended(task.status) ? "Ended" : "Progress",
                                              view_progress(arena, node->network->token.asset, &task)});
    reader->is_over |= task_has_ended(task.status);
    return OK;
}

enum status node_feed_task_reader(void *node, struct reader *reader, struct error *error)
{
    struct arena arena = {0};
    enum status status = send_task(node, &arena, reader, error);

    arena_reset(&arena);
    return status;
}

static enum status read_owner(const struct node *node, const struct http_request *request, struct address *out,
                              struct error *error)
{
    TRY(network_require(node->network, "vault", error));
    return address_parse_on(node->network->family, http_request_parameter(request, "address"), out, error);
}

enum status get_vault(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct address user;
    json_t *account;

    TRY(read_owner(node, request, &user, error));
    TRY(funds_describe(node->chain, request->arena, node->network, user, &account, error));
    return http_reply_json(request, 200, account);
}

enum status get_ledger(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    int64_t before = INT64_MAX;
    int64_t limit = USUAL_LIMIT;
    struct address user;
    struct field query;
    json_t *page;

    TRY(read_owner(node, request, &user, error));
    TRY(request_query(request, KEYS("limit", "before"), &query, error));
    TRY(optional_integer(field_get(query, "limit"), 1, LIMIT_MAX, &limit, error));
    TRY(optional_integer(field_get(query, "before"), 1, INT64_MAX, &before, error));
    TRY(vault_ledger_read(node->ledger.db, request->arena, node->network->token.asset, user, before, limit, &page,
                          error));
    return http_reply_json(request, 200, page);
}
