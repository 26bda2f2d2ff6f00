#include "task/plan.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "crypto/keccak.h"
#include "evm/field.h"

static bool add_prices(const struct plan *plan, struct amount *out)
{
    bool fits = true;

    *out = AMOUNT_ZERO;
    for (size_t i = 0; i < plan->line_count && fits; i++)
        fits = amount_add(*out, plan->lines[i].price, out);
    return fits;
}

struct amount plan_cost(const struct plan *plan)
{
    struct amount cost;

    INVARIANT(add_prices(plan, &cost));
    return cost;
}

struct address plan_payee(const struct plan *plan, size_t line)
{
    return plan->lines[line].kind == LINE_RELAY ? plan->orchestrator : plan->lines[line].agent;
}

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

enum status step_id_read(struct field field, const char **out, struct error *error)
{
    const char *id;

    if (json_is_integer(field.value))
        id = json_compact(field.arena, field.value);
    else
        TRY(field_text(field, &id, error));
    id = text_trim(field.arena, id);
    if (id[0] == '\0' || strlen(id) > STEP_ID_BYTES_MAX || id[strspn(id, ID_CHARACTERS)] != '\0')
        return FAIL_FIELD(field, error, "must be 1 to %d letters, digits, dots, hyphens or underscores",
                          STEP_ID_BYTES_MAX);
    *out = id;
    return OK;
}

static json_t *line_to_json(struct arena *arena, struct asset token, const struct plan *plan, size_t index)
{
    const struct plan_line *line = &plan->lines[index];

    return json_make(arena, "{si ss ss ss ss ss ss ss ss ss}", "line", (int)index, "agent",
                     address_format(line->agent).text, "name", line->name, "endpoint", line->endpoint, "method",
                     line->method, "kind", LINE_KIND_NAMES[line->kind], "payee",
                     address_format(plan_payee(plan, index)).text, "unit", line->unit, "unit_price",
                     amount_format(line->unit_price, token).text, "price", amount_format(line->price, token).text);
}

static json_t *step_to_json(struct arena *arena, struct asset token, const struct plan *plan,
                            const struct plan_step *step)
{
    json_t *needs = json_make(arena, "[]");
    json_t *lines = json_make(arena, "[]");

    for (size_t i = 0; i < plan->step_count; i++) {
        if ((step->needs & STEP_BIT(i)) != 0)
            json_push(needs, json_make(arena, "s", plan->steps[i].id));
    }
    for (size_t i = 0; i < step->line_count; i++)
        json_push(lines, line_to_json(arena, token, plan, step->first_line + i));
    return json_make(arena, "{ss ss sO sO ss sO}", "id", step->id, "action", step->action, "input", step->input,
                     "depends_on", needs, "timeout", duration_format(step->timeout_s).text, "lines", lines);
}

json_t *plan_to_json(struct arena *arena, struct asset token, const struct plan *plan)
{
    json_t *steps = json_make(arena, "[]");

    for (size_t i = 0; i < plan->step_count; i++)
        json_push(steps, step_to_json(arena, token, plan, &plan->steps[i]));
    return json_make(arena, "{ss ss ss ss ss ss ss ss ss sO}", "task", plan->task, "user",
                     address_format(plan->user).text, "orchestrator", address_format(plan->orchestrator).text, "budget",
                     amount_format(plan->budget, token).text, "cost", amount_format(plan_cost(plan), token).text,
                     "symbol", token.symbol, "salt", hash_format(plan->salt).text, "approve_by",
                     time_format(plan->approve_by_s).text, "stale_after", duration_format(plan->stale_after_s).text,
                     "steps", steps);
}

static enum status read_line(struct field field, struct asset token, struct plan_line *out, struct error *error)
{
    size_t kind;

    TRY(field_address_on(FAMILY_ANY, field_get(field, "agent"), &out->agent, error));
    TRY(field_text(field_get(field, "name"), &out->name, error));
    TRY(field_text(field_get(field, "endpoint"), &out->endpoint, error));
    TRY(field_text(field_get(field, "method"), &out->method, error));
    TRY(field_choice(field_get(field, "kind"), LINE_KIND_NAMES, &kind, error));
    out->kind = (enum line_kind)kind;
    TRY(field_text(field_get(field, "unit"), &out->unit, error));
    TRY(field_amount(field_get(field, "unit_price"), token, &out->unit_price, error));
    return field_amount(field_get(field, "price"), token, &out->price, error);
}

/* A dependency that it cannot read is left out, which the last check of plan_read then finds. */
static enum status read_step(struct field field, struct asset token, struct plan *plan, struct plan_step *out,
                             struct error *error)
{
    struct field lines = field_get(field, "lines");
    json_t *needs = field_get(field, "depends_on").value;

    TRY(field_text(field_get(field, "action"), &out->action, error));
    TRY(field_object(field_get(field, "input"), NULL, error));
    out->input = field_get(field, "input").value;
    TRY(field_duration(field_get(field, "timeout"), &out->timeout_s, error));
    for (size_t i = 0; i < json_array_size(needs); i++) {
        const char *id = json_string_value(json_array_get(needs, i));
        size_t index = steps_find(plan->steps, plan->step_count, id != NULL ? id : "");

        out->needs |= index < plan->step_count ? STEP_BIT(index) : 0;
    }
    out->first_line = plan->line_count;
    TRY(field_array(lines, PLAN_LINES_MAX - plan->line_count, &out->line_count, error));
    if (out->line_count == 0)
        return FAIL_FIELD(lines, error, "is empty");
    for (size_t i = 0; i < out->line_count; i++)
        TRY(read_line(field_at(lines, i), token, &plan->lines[plan->line_count++], error));
    return OK;
}

static enum status read_steps(struct field steps, struct asset token, struct plan *out, struct error *error)
{
    TRY(field_array(steps, PLAN_LINES_MAX, &out->step_count, error));
    out->steps = ARENA_NEW(steps.arena, struct plan_step, out->step_count);
    out->lines = ARENA_NEW(steps.arena, struct plan_line, PLAN_LINES_MAX);
    for (size_t i = 0; i < out->step_count; i++)
        TRY(step_id_read(field_get(field_at(steps, i), "id"), &out->steps[i].id, error));
    for (size_t i = 0; i < out->step_count; i++)
        TRY(read_step(field_at(steps, i), token, out, &out->steps[i], error));
    return OK;
}

enum status plan_read(struct arena *arena, struct asset token, const char *document, struct plan *out,
                      struct error *error)
{
    const char *approve_by;
    struct amount cost;
    json_t *json;

    *out = (struct plan){.document = document, .hash = keccak256(bytes_from_text(document))};
    if (strlen(document) > PLAN_DOCUMENT_BYTES_MAX)
        return FAIL_HINT(error, ERR_TOO_LARGE, "PLAN_TOO_LARGE", "give the agents URLs in place of large inputs",
                         "the plan is over the limit of %s", text_size(PLAN_DOCUMENT_BYTES_MAX).text);
    TRY(json_parse(arena, bytes_from_text(document), &json, error));

    struct field root = field_root(arena, json, "document");
    TRY(field_text(field_get(root, "task"), &out->task, error));
    TRY(field_address_on(FAMILY_ANY, field_get(root, "user"), &out->user, error));
    TRY(field_address_on(FAMILY_ANY, field_get(root, "orchestrator"), &out->orchestrator, error));
    TRY(field_amount(field_get(root, "budget"), token, &out->budget, error));
    TRY(field_hash(field_get(root, "salt"), &out->salt, error));
    TRY(field_text(field_get(root, "approve_by"), &approve_by, error));
    TRY(field_duration(field_get(root, "stale_after"), &out->stale_after_s, error));
    TRY(read_steps(field_get(root, "steps"), token, out, error));
    if (!add_prices(out, &cost) || amount_compare(cost, out->budget) > 0)
        return FAIL_FIELD(root, error, "its prices add up to more than its budget");
    if (!time_parse(approve_by, &out->approve_by_s) || !json_equal(json, plan_to_json(arena, token, out)))
        return FAIL_FIELD(root, error, "it contradicts itself, or says more than a plan does");
    out->task_id = vault_task_id(arena, out->user, out->hash);
    return OK;
}

struct vault_plan plan_for_vault(struct arena *arena, const struct plan *plan)
{
    struct vault_line *lines = ARENA_NEW(arena, struct vault_line, plan->line_count);

    for (size_t i = 0; i < plan->line_count; i++)
        lines[i] = (struct vault_line){
            .payee = plan_payee(plan, i), .price = plan->lines[i].price, .kind = plan->lines[i].kind};
    return (struct vault_plan){.plan_hash = plan->hash,
                               .user = plan->user,
                               .orchestrator = plan->orchestrator,
                               .nonce = plan->hash,
                               .deadline_s = plan->approve_by_s,
                               .stale_after_s = plan->stale_after_s,
                               .lines = lines,
                               .line_count = plan->line_count};
}

size_t steps_find(const struct plan_step *steps, size_t count, const char *id)
{
    size_t index = 0;

    while (index < count && (steps[index].id == NULL || !text_equal(steps[index].id, id)))
        index++;
    return index;
}

/* Warshall's closure. */
uint64_t steps_in_cycles(const struct plan_step *steps, size_t count)
{
    uint64_t reach[PLAN_LINES_MAX];
    uint64_t found = 0;

    for (size_t i = 0; i < count; i++)
        reach[i] = steps[i].needs;
    for (size_t via = 0; via < count; via++) {
        for (size_t i = 0; i < count; i++)
            reach[i] |= (reach[i] & STEP_BIT(via)) != 0 ? reach[via] : 0;
    }
    for (size_t i = 0; i < count; i++)
        found |= reach[i] & STEP_BIT(i);
    return found;
}

int64_t plan_longest_run_s(const struct plan *plan)
{
    int64_t ends_s[PLAN_LINES_MAX] = {0};
    int64_t longest_s = 0;

    /* Steps come in any order, and each pass settles at least one more. */
    for (size_t pass = 0; pass < plan->step_count; pass++) {
        for (size_t i = 0; i < plan->step_count; i++) {
            const struct plan_step *step = &plan->steps[i];
            int64_t start_s = 0;

            for (size_t other = 0; other < plan->step_count; other++) {
                if ((step->needs & STEP_BIT(other)) != 0 && ends_s[other] > start_s)
                    start_s = ends_s[other];
            }
            ends_s[i] = start_s + step->timeout_s * STEP_TRIES_MAX * (int64_t)step->line_count;
            longest_s = ends_s[i] > longest_s ? ends_s[i] : longest_s;
        }
    }
    return longest_s;
}
