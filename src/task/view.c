#include "task/view.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"

/* With this, a view stays within what json_parse takes. */
enum { SHOWN_OUTPUT_BYTES_MAX = 256 << 10 };

static json_t *amount_json(struct arena *arena, struct amount amount, struct asset token)
{
    return json_make(arena, "s", amount_format(amount, token).text);
}

static json_t *from_receipt(struct arena *arena, const struct task *task, const char *key)
{
    json_t *value = json_object_get(task->receipt, key);

    return value != NULL ? value : json_make(arena, "s", "0");
}

json_t *view_summary(struct arena *arena, struct asset token, const struct task *task)
{
    const struct plan *plan = &task->plan;

    return json_make(arena, "{ss ss ss ss sO sO sO sO sO ss sb sO?}", "task_id", hash_format(plan->task_id).text,
                     "status", TASK_STATUS_NAMES[task->status], "task", plan->task, "created_at",
                     time_format(task->created_s).text, "budget", amount_json(arena, plan->budget, token), "cost",
                     amount_json(arena, plan_cost(plan), token), "spent", from_receipt(arena, task, "spent"),
                     "refunded", from_receipt(arena, task, "refunded"), "held", from_receipt(arena, task, "held"),
                     "symbol", token.symbol, "settled", task->is_settled, "problem", task->problem);
}

static json_t *known(struct arena *arena, int64_t number)
{
    return number > 0 ? json_make(arena, "I", (json_int_t)number) : json_null();
}

static void fill_line(struct arena *arena, const struct task *task, size_t line, json_t *out)
{
    const struct attempt *attempt = &task->attempts[line];
    json_t *spent = json_array_get(json_object_get(task->receipt, "lines"), line);
    bool is_on_a_try = attempt->state != ATTEMPT_UNTRIED && attempt->state != ATTEMPT_FAILED;

    json_put(out, "score", json_array_get(task->scores, line));
    json_put(out, "tries", json_make(arena, "I", (json_int_t)attempt->failures + is_on_a_try));
    json_put(out, "spent", spent != NULL ? spent : json_make(arena, "s", "0"));
    json_put(out, "problem", attempt->problem != NULL ? attempt->problem : json_null());
}

static void fill_step(struct arena *arena, const struct task *task, size_t index, json_t *out)
{
    const struct plan_step *step = &task->plan.steps[index];
    size_t line = progress_line(step, task->attempts);
    const struct attempt *attempt = &task->attempts[line];

    json_put(out, "status",
             json_make(arena, "s", progress_step_status(&task->plan, task->attempts, index, task->status)));
    for (size_t i = 0; i < step->line_count; i++)
        fill_line(arena, task, step->first_line + i, json_array_get(json_object_get(out, "lines"), i));
    if (attempt->state != ATTEMPT_DELIVERED)
        return;
    json_put(out, "delivered_by", json_make(arena, "i", (int)line));
    json_put(out, "latency_ms", known(arena, attempt->latency_ms));
    json_put(out, "rating", known(arena, attempt->rating));
    json_put(out, "content_type", json_make(arena, "s?", attempt->content_type));
    json_put(out, "output_bytes", json_make(arena, "I", (json_int_t)attempt->output_bytes));
}

json_t *view_progress(struct arena *arena, struct asset token, const struct task *task)
{
    json_t *view = view_summary(arena, token, task);
    json_t *transactions = json_object_get(task->receipt, "transactions");

    INVARIANT(json_object_update(view, plan_to_json(arena, token, &task->plan)) == 0);
    for (size_t i = 0; i < task->plan.step_count; i++)
        fill_step(arena, task, i, json_array_get(json_object_get(view, "steps"), i));
    json_put(view, "transactions", transactions != NULL ? transactions : json_make(arena, "[]"));
    return view;
}

enum status view_whole(struct db *db, struct arena *arena, const struct network *network, const struct task *task,
                       json_t **out, struct error *error)
{
    const struct plan *plan = &task->plan;
    struct vault_plan terms = plan_for_vault(arena, plan);
    size_t room = SHOWN_OUTPUT_BYTES_MAX;

    *out = view_progress(arena, network->token.asset, task);
    json_put(*out, "document", json_make(arena, "s", plan->document));
    if (task->status == TASK_AWAITING_APPROVAL && network->family == FAMILY_EVM)
        json_put(*out, "typed_data", vault_plan_typed(arena, network, &terms));
    for (size_t i = plan->step_count; i-- > 0;) {
        size_t line = progress_line(&plan->steps[i], task->attempts);
        struct bytes output;

        if (task->attempts[line].state != ATTEMPT_DELIVERED || (size_t)task->attempts[line].output_bytes > room)
            continue;
        TRY(attempts_read_output(db, arena, task->number, line, &output, error));
        if (!text_is_valid(output))
            continue;

        json_t *text = json_make(arena, "s", text_from_bytes(arena, output));
        size_t size = strlen(json_compact(arena, text));
        if (size <= room) {
            json_put(json_array_get(json_object_get(*out, "steps"), i), "output", text);
            room -= size;
        }
    }
    return OK;
}

void view_set_amounts(struct arena *arena, struct asset token, json_t *view, const struct vault_task *chain)
{
    json_t *steps = json_object_get(view, "steps");
    size_t line = 0;

    json_put(view, "spent", amount_json(arena, chain->spent, token));
    json_put(view, "refunded",
             amount_json(arena, amount_less(amount_less(chain->cost, chain->spent), chain->held), token));
    json_put(view, "held", amount_json(arena, chain->held, token));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        json_t *lines = json_object_get(json_array_get(steps, i), "lines");

        for (size_t j = 0; j < json_array_size(lines); j++, line++)
            json_put(json_array_get(lines, j), "spent",
                     amount_json(arena, line < chain->line_count ? chain->lines[line].spent : AMOUNT_ZERO, token));
    }
}
