#include "task/client.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "http/url.h"
#include "market/board.h"
#include "task/access.h"
#include "task/funds.h"
#include "task/view.h"

enum { ACCESS_LIFE_S = 600, PLANNING_MS = 15 * 60 * 1000, RETRIES = 2, WATCH_MS_MIN = 200 };

static enum status sign_in(struct task_client *client, struct arena *arena, struct error *error)
{
    const struct market *market = client->market;
    struct pact_outlook outlook;
    const char *token;

    if (clock_now_s() < client->renew_s)
        return OK;
    TRY(network_require(market->network, "vault", error));
    TRY(wallet_client_outlook(market->wallet, arena, &outlook, error));

    int64_t life_s = outlook.left_s / 2 < ACCESS_LIFE_S ? outlook.left_s / 2 : ACCESS_LIFE_S;
    TRY(access_sign(market, arena, clock_now_s() + life_s, &token, error));
    text_copy(client->token, sizeof client->token, token);
    client->renew_s = clock_now_s() + life_s / 2;
    return OK;
}

/* Each of these routes is safe to repeat: POST /tasks by its request id. */
static struct http_call call_for(const struct task_client *client, struct arena *arena, const char *path,
                                 const json_t *body)
{
    return (struct http_call){.service = "the node",
                              .url = text_format(arena, "%s%s", client->market->node.node_url, path),
                              .bearer = client->token,
                              .json = body,
                              .retries = RETRIES};
}

static enum status ask(struct task_client *client, struct arena *arena, const char *path, const json_t *body,
                       json_t **out, struct error *error)
{
    TRY(sign_in(client, arena, error));

    struct http_call call = call_for(client, arena, path, body);
    return http_fetch_json(client->market->node.http, arena, &call, out, error);
}

/* Writes each member of what was signed over the node's, but for the list of that name, which must be as long. */
static enum status overlay(struct field shown, json_t *signed_part, const char *list, struct error *error)
{
    size_t count = json_array_size(json_object_get(signed_part, list));
    const char *key;
    json_t *value;

    TRY(field_object(shown, NULL, error));
    json_object_foreach (signed_part, key, value) {
        if (!text_equal(key, list))
            json_put(shown.value, key, value);
    }
    if (json_array_size(field_get(shown, list).value) != count)
        return FAIL_FIELD(field_get(shown, list), error, "does not match the plan's document");
    return OK;
}

static enum status overlay_plan(struct field view, json_t *plan, struct error *error)
{
    json_t *steps = json_object_get(plan, "steps");

    TRY(overlay(view, plan, "steps", error));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        struct field step = field_at(field_get(view, "steps"), i);
        json_t *lines = json_object_get(json_array_get(steps, i), "lines");

        TRY(overlay(step, json_array_get(steps, i), "lines", error));
        for (size_t j = 0; j < json_array_size(lines); j++)
            TRY(overlay(field_at(field_get(step, "lines"), j), json_array_get(lines, j), "", error));
    }
    return OK;
}

static enum status read_view(const struct market *market, struct field view, const struct hash *id,
                             struct held_task *out, struct error *error)
{
    struct asset token = market->network->token.asset;
    struct field document = field_get(view, "document");
    const char *text;
    size_t status;

    TRY(field_text(document, &text, error));
    TRY(field_choice(field_get(view, "status"), TASK_STATUS_NAMES, &status, error));
    TRY(plan_read(view.arena, token, text, &out->plan, error));
    if (!address_equal(out->plan.user, market->account) || (id != NULL && !hash_equal(*id, out->plan.task_id)))
        return FAIL_FIELD(document, error, "is the plan of another task");
    TRY(overlay_plan(view, plan_to_json(view.arena, token, &out->plan), error));
    json_put(view.value, "task_id", json_make(view.arena, "s", hash_format(out->plan.task_id).text));
    json_object_del(view.value, "document");
    json_object_del(view.value, "typed_data");
    out->status = (enum task_status)status;
    out->view = view.value;
    return OK;
}

/* Where the node is behind the vault, or wrong, the vault's word stands. */
static enum task_status correct_status(enum task_status status, enum vault_status chain)
{
    if (chain == VAULT_OPEN)
        return TASK_RUNNING;
    return chain == VAULT_NONE && (status == TASK_COMPLETED || status == TASK_PARTIAL) ? TASK_RUNNING : status;
}

static enum status take_view(const struct task_client *client, struct arena *arena, json_t *view, const struct hash *id,
                             struct held_task *out, struct error *error)
{
    const struct market *market = client->market;

    TRY(board_blame_node(read_view(market, field_root(arena, view, ""), id, out, error), error));
    TRY(vault_read_task(market->chain, arena, market->network, out->plan.task_id, BLOCK_LATEST, &out->chain, error));
    view_set_amounts(arena, market->network->token.asset, view, &out->chain);
    out->status = correct_status(out->status, out->chain.status);
    json_put(view, "status", json_make(arena, "s", TASK_STATUS_NAMES[out->status]));
    return OK;
}

/* `verb` is "" for a GET. */
static enum status ask_about(struct task_client *client, struct arena *arena, struct hash id, const char *verb,
                             const json_t *body, struct held_task *out, struct error *error)
{
    json_t *view;

    TRY(ask(client, arena, text_format(arena, "/tasks/%s%s", hash_format(id).text, verb), body, &view, error));
    return take_view(client, arena, view, &id, out, error);
}

enum status task_place(struct task_client *client, struct arena *arena, const struct task_order *order,
                       struct held_task *out, json_t **out_faults, struct error *error)
{
    struct asset token = client->market->network->token.asset;
    struct hash_text fresh = hash_format(hash_random());
    struct http_result result;
    struct error unused;
    json_t *reply;
    int64_t now_s;

    *out_faults = NULL;
    TRY(sign_in(client, arena, error));

    struct http_call call = call_for(client, arena, "/tasks", order_to_json(arena, token, order));
    call.idempotency_key = order->request_id != NULL ? order->request_id : fresh.text;
    call.timeout_ms = PLANNING_MS;
    TRY(http_fetch(client->market->node.http, arena, &call, &result, error));

    enum status status = http_read_json(arena, &call, result, &reply, error);
    if (status != OK && error_is(error, "BAD_PLAN") && json_parse(arena, result.body, &reply, &unused) == OK &&
        json_is_array(json_object_get(reply, "faults")))
        *out_faults = json_object_get(reply, "faults");
    TRY(status);
    TRY(take_view(client, arena, reply, NULL, out, error));
    TRY(chain_now(client->market->chain, arena, &now_s, error));
    return order_check_plan(arena, token, order, &out->plan, now_s > clock_now_s() ? now_s : clock_now_s(), error);
}

enum status task_fetch(struct task_client *client, struct arena *arena, struct hash id, struct held_task *out,
                       struct error *error)
{
    return ask_about(client, arena, id, "", NULL, out, error);
}

enum status task_approve(struct task_client *client, struct arena *arena, struct held_task *task, struct error *error)
{
    const struct market *market = client->market;
    struct vault_plan terms = plan_for_vault(arena, &task->plan);
    struct bytes signature;

    if (task->status == TASK_APPROVED || task->chain.line_count > 0)
        return OK;
    if (task->status != TASK_AWAITING_APPROVAL || task->chain.status != VAULT_NONE)
        return FAIL(error, ERR_CONFLICT, "WRONG_TASK_STATUS", "the task is %s, so it cannot be approved",
                    TASK_STATUS_NAMES[task->chain.status != VAULT_NONE ? TASK_CANCELLED : task->status]);
    TRY(funds_check(market, arena, terms.user, terms.orchestrator, plan_cost(&task->plan), error));
    TRY(vault_plan_ready(market->chain, arena, &terms, error));
    TRY(wallet_client_sign(market->wallet, arena, market->account, vault_plan_typed(arena, market->network, &terms),
                           &signature, error));
    return ask_about(
        client, arena, task->plan.task_id, "/approve",
        json_make(arena, "{ss}", "signature", hex_encode(arena, vault_approval_join(arena, &terms, signature))), task,
        error);
}

enum status task_reject(struct task_client *client, struct arena *arena, struct hash id, struct held_task *out,
                        struct error *error)
{
    return ask_about(client, arena, id, "/reject", json_make(arena, "{}"), out, error);
}

/* A plan that was signed could be used until its deadline, whatever the node says of it. */
static enum status revoke(struct task_client *client, struct arena *arena, struct hash id, struct error *error)
{
    const struct market *market = client->market;
    struct receipt receipt;
    struct held_task task;
    int64_t now_s;

    TRY(task_fetch(client, arena, id, &task, error));
    TRY(chain_now(market->chain, arena, &now_s, error));
    if (now_s > task.plan.approve_by_s)
        return OK;

    struct vault_request request = {.signature = VAULT_REVOKE_PLAN, .user = market->account, .id = task.plan.hash};
    return market_transact(market, arena, vault_call(arena, market->network, request), &receipt, error);
}

/* The orchestrator may create or end the task meanwhile, so each call's failure is judged by what the vault then has.
 */
static enum status cancel_in_vault(struct task_client *client, struct arena *arena, struct hash id,
                                   struct vault_task *out, struct error *error)
{
    const struct market *market = client->market;
    enum vault_status before;
    struct receipt receipt;
    struct error failure;

    TRY(network_require(market->network, "vault", error));
    TRY(vault_read_task(market->chain, arena, market->network, id, BLOCK_LATEST, out, error));
    while ((before = out->status) == VAULT_NONE ||
           (before == VAULT_OPEN && address_equal(out->user, market->account))) {
        enum status status =
            before == VAULT_NONE
                ? revoke(client, arena, id, &failure)
                : market_transact(market, arena, vault_task_call(arena, market->network, VAULT_CANCEL_TASK, id),
                                  &receipt, &failure);

        TRY(vault_read_task(market->chain, arena, market->network, id, BLOCK_LATEST, out, error));
        if (out->status == before)
            return status == OK ? OK : (*error = failure).status;
    }
    return OK;
}

enum status task_cancel(struct task_client *client, struct arena *arena, struct hash id, json_t **out,
                        struct error *error)
{
    struct vault_task chain;
    struct held_task task;

    TRY(cancel_in_vault(client, arena, id, &chain, error));

    bool is_cancelled = chain.status == VAULT_CANCELLED && address_equal(chain.user, client->market->account);
    enum status status = ask_about(client, arena, id, "/cancel", json_make(arena, "{}"), &task, error);
    if (!is_cancelled) {
        *out = status == OK ? task.view : NULL;
        return status;
    }
    if (status != OK && !error_is(error, "WRONG_TASK_STATUS"))
        log_failure(error, "the vault has cancelled the task, but the node was not told");
    *out = status == OK ? task.view
                        : json_make(arena, "{ss ss}", "task_id", hash_format(id).text, "symbol",
                                    client->market->network->token.asset.symbol);
    json_put(*out, "status", json_make(arena, "s", TASK_STATUS_NAMES[TASK_CANCELLED]));
    view_set_amounts(arena, client->market->network->token.asset, *out, &chain);
    return OK;
}

enum status task_await(struct task_client *client, struct arena *arena, enum task_status status, int64_t limit_s,
                       struct held_task *task, struct error *error)
{
    int64_t poll_ms = client->market->network->poll_ms;
    int64_t started_ms = clock_monotonic_ms();
    struct hash id = task->plan.task_id;
    enum task_status latest = task->status;
    struct log_repeats repeats = {0};

    while (latest <= status && (clock_monotonic_ms() - started_ms) / 1000 < limit_s) {
        struct arena round = {0};
        struct held_task seen;

        TRY(stop_or_sleep(poll_ms > WATCH_MS_MIN ? poll_ms : WATCH_MS_MIN, error));

        enum status result = task_fetch(client, &round, id, &seen, error);
        if (result == OK)
            latest = seen.status;
        arena_reset(&round);
        if (result != OK && result != ERR_UNREACHABLE)
            return result;
        log_round(&repeats, result, error, "following the task");
    }
    return task_fetch(client, arena, id, task, error);
}

enum status task_list(struct task_client *client, struct arena *arena, const char *before, int64_t limit, json_t **out,
                      struct error *error)
{
    json_t *query = json_make(arena, "{sI ss?}", "limit", (json_int_t)limit, "before", before);
    size_t count;

    TRY(ask(client, arena, http_url_with_query(arena, "/tasks", query), NULL, out, error));
    return board_blame_node(field_array(field_get(field_root(arena, *out, ""), "tasks"), (size_t)limit, &count, error),
                            error);
}

enum status task_fetch_output(struct task_client *client, struct arena *arena, struct hash id, const char *step,
                              json_t **out, struct bytes *out_bytes, struct error *error)
{
    const char *path = text_format(arena, "/tasks/%s/output", hash_format(id).text);

    TRY(ask(client, arena, http_url_with_query(arena, path, json_make(arena, "{ss}", "step", step)), NULL, out, error));

    const char *text = json_string_value(json_object_get(*out, "base64"));
    if (text == NULL || !base64_decode(arena, text, out_bytes))
        return board_blame_node(FAIL(error, ERR_INPUT, "BAD_FIELD", "base64: it is missing, or is not base64"), error);
    return OK;
}
