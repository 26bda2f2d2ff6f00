#include "task/draft.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "evm/field.h"
#include "registry/registry.h"

enum { USUAL_TIMEOUT_S = 60 };

struct faults faults_make(struct arena *arena)
{
    return (struct faults){.arena = arena, .list = json_make(arena, "[]")};
}

bool faults_note(struct faults *faults, enum status status)
{
    if (status != OK && json_array_size(faults->list) < FAULTS_MAX)
        json_push(faults->list,
                  json_make(faults->arena, "{ss ss}", "code", faults->fault.code, "detail", faults->fault.detail));
    return status == OK;
}

enum status faults_check(const struct faults *faults, struct error *error)
{
    struct buffer all = {.arena = faults->arena};
    size_t count = json_array_size(faults->list);

    if (count == 0)
        return OK;
    for (size_t i = 0; i < count; i++)
        buffer_format(&all, "%s%s", i > 0 ? "; " : "",
                      json_string_value(json_object_get(json_array_get(faults->list, i), "detail")));
    return FAIL_HINT(error, ERR_INPUT, "BAD_PLAN", "nothing was locked; docs/tasks.md describes plans",
                     "the plan has %zu fault%s: %s", count, count == 1 ? "" : "s", buffer_text(&all));
}

enum status draft_read_text(struct field field, const char **out, struct error *error)
{
    TRY(field_text(field, out, error));
    *out = text_trim(field.arena, *out);
    if (**out == '\0')
        return FAIL_FIELD(field, error, "is empty");
    if (strlen(*out) > TASK_TEXT_BYTES_MAX)
        return FAIL_FIELD(field, error, "is over the limit of %s", text_size(TASK_TEXT_BYTES_MAX).text);
    return OK;
}

/* Each unknown key is a fault of its own. */
static bool check_object(struct field field, const char *const *keys, struct faults *faults)
{
    if (!faults_note(faults, field_object(field, NULL, &faults->fault)))
        return false;
    for (void *at = json_object_iter(field.value); at != NULL; at = json_object_iter_next(field.value, at)) {
        struct field alone = field;

        alone.value = json_make(field.arena, "{sn}", json_object_iter_key(at));
        faults_note(faults, field_object(alone, keys, &faults->fault));
    }
    return true;
}

/* Steps are often numbered. */
static enum status read_own_id(struct field field, struct draft *draft, size_t index, struct error *error)
{
    const char *id;

    TRY(step_id_read(field, &id, error));

    size_t first = steps_find(draft->steps, index, id);
    if (first < index)
        return FAIL(error, ERR_INPUT, "DUPLICATE_STEP", "%s: \"%s\" is already the id of steps[%zu]", field.path, id,
                    first);
    draft->steps[index].id = id;
    return OK;
}

static enum status read_need(struct field field, const struct draft *draft, uint64_t *needs, struct error *error)
{
    const char *id;

    TRY(step_id_read(field, &id, error));

    size_t index = steps_find(draft->steps, draft->step_count, id);
    if (index == draft->step_count)
        return FAIL(error, ERR_INPUT, "UNKNOWN_STEP", "%s: there is no step \"%s\"", field.path, id);
    *needs |= STEP_BIT(index);
    return OK;
}

static void read_needs(struct field field, const struct draft *draft, uint64_t *out, struct faults *faults)
{
    size_t count = 0;

    if (json_is_string(field.value) || json_is_integer(field.value))
        faults_note(faults, read_need(field, draft, out, &faults->fault));
    else if (field_present(field) && !faults_note(faults, field_array(field, DRAFT_LINES_MAX, &count, &faults->fault)))
        return;
    for (size_t i = 0; i < count; i++)
        faults_note(faults, read_need(field_at(field, i), draft, out, &faults->fault));
}

static enum status read_input(struct field field, json_t **out, struct error *error)
{
    *out = json_make(field.arena, "{}");
    if (!field_present(field))
        return OK;
    TRY(field_object(field, NULL, error));
    if (json_object_get(field.value, "action") != NULL || json_object_get(field.value, "results") != NULL)
        return FAIL_FIELD(field, error, "cannot have the keys action or results, which are added for the agent");
    *out = field.value;
    return OK;
}

static enum status read_span(struct field field, int64_t least_s, int64_t most_s, int64_t *out_s, struct error *error)
{
    if (!field_present(field))
        return OK;
    TRY(field_duration(field, out_s, error));
    if (*out_s < least_s || *out_s > most_s)
        return FAIL_FIELD(field, error, "must be from %s to %s", duration_format(least_s).text,
                          duration_format(most_s).text);
    return OK;
}

static enum status read_agent(struct field field, struct address *out, struct error *error)
{
    TRY(field_address_on(FAMILY_ANY, field, out, error));
    return address_is_zero(*out) ? FAIL_FIELD(field, error, "is the zero address") : OK;
}

static enum status read_price_max(struct field field, struct asset token, struct amount *out, struct error *error)
{
    TRY(field_amount(field, token, out, error));
    return amount_is_zero(*out) ? FAIL_FIELD(field, error, "must be more than zero") : OK;
}

static enum status check_choosable(const struct vacancy *vacancy, size_t line_count, struct error *error)
{
    if (vacancy->tags[0] == NULL && address_is_zero(vacancy->agent))
        return FAIL_FIELD(vacancy->field, error, "needs capabilities or an agent");
    if (vacancy->tags[0] == NULL && line_count > 1 && address_is_zero(vacancy->fallback))
        return FAIL_FIELD(vacancy->field, error, "needs capabilities by which to choose a fallback, or its address");
    if (!address_is_zero(vacancy->agent) && address_equal(vacancy->agent, vacancy->fallback))
        return FAIL_FIELD(vacancy->field, error, "has its own agent as its fallback");
    return OK;
}

static void read_vacancy(struct asset token, size_t line_count, struct vacancy *out, struct faults *faults)
{
    struct field tags = field_get(out->field, "capabilities");
    struct field agent = field_get(out->field, "agent");
    struct field fallback = field_get(out->field, "fallback");
    struct field price_max = field_get(out->field, "price_max");
    struct field units_max = field_get(out->field, "units_max");
    struct field relay = field_get(out->field, "relay");
    struct error *fault = &faults->fault;
    bool is_sound = true;

    out->tags = ARENA_NEW(faults->arena, const char *, 1);
    if (field_present(tags))
        is_sound &= faults_note(faults, tags_read(tags, &out->tags, fault));
    if (field_present(agent))
        is_sound &= faults_note(faults, read_agent(agent, &out->agent, fault));
    if (field_present(fallback) && !json_is_boolean(fallback.value))
        is_sound &= faults_note(faults, read_agent(fallback, &out->fallback, fault));
    if (field_present(price_max))
        is_sound &= faults_note(faults, read_price_max(price_max, token, &out->price_max, fault));
    if (field_present(units_max))
        is_sound &= faults_note(faults, field_integer(units_max, 1, MANIFEST_UNITS_MAX, &out->units_max, fault));
    if (field_present(relay))
        is_sound &= faults_note(faults, field_bool(relay, &out->is_relayed, fault));
    out->is_sound = is_sound && faults_note(faults, check_choosable(out, line_count, fault));
}

static void read_step(struct asset token, struct draft *draft, size_t index, struct faults *faults)
{
    struct plan_step *step = &draft->steps[index];
    struct field field = draft->vacancies[index].field;
    struct field fallback = field_get(field, "fallback");
    struct error *fault = &faults->fault;

    step->timeout_s = USUAL_TIMEOUT_S;
    step->first_line = draft->line_count;
    step->line_count = field_present(fallback) && !json_is_false(fallback.value) ? 2 : 1;
    draft->line_count += step->line_count;
    if (!check_object(field,
                      KEYS("id", "action", "capabilities", "agent", "input", "depends_on", "fallback", "timeout",
                           "price_max", "units_max", "relay"),
                      faults))
        return;
    faults_note(faults, draft_read_text(field_get(field, "action"), &step->action, fault));
    faults_note(faults, read_input(field_get(field, "input"), &step->input, fault));
    faults_note(faults, read_span(field_get(field, "timeout"), 1, STEP_TIMEOUT_S_MAX, &step->timeout_s, fault));
    read_needs(field_get(field, "depends_on"), draft, &step->needs, faults);
    read_vacancy(token, step->line_count, &draft->vacancies[index], faults);
}

static enum status check_cycles(struct arena *arena, const struct draft *draft, struct error *error)
{
    uint64_t found = steps_in_cycles(draft->steps, draft->step_count);
    struct buffer ids = {.arena = arena};

    for (size_t i = 0; i < draft->step_count; i++) {
        if ((found & STEP_BIT(i)) != 0)
            buffer_format(&ids, "%s%s", ids.length > 0 ? ", " : "", draft->steps[i].id);
    }
    return found == 0 ? OK : FAIL(error, ERR_INPUT, "CYCLE", "these steps depend on themselves: %s", buffer_text(&ids));
}

static enum status count_steps(struct field steps, size_t *out, struct error *error)
{
    size_t count;

    TRY(field_array(steps, DRAFT_LINES_MAX, &count, error));
    *out = count;
    return count == 0 ? FAIL_FIELD(steps, error, "is empty") : OK;
}

void draft_read(struct field plan, struct asset token, struct faults *faults, struct draft *out)
{
    struct field steps = field_get(plan, "steps");
    struct error *fault = &faults->fault;

    *out = (struct draft){0};
    if (!check_object(plan, KEYS("task", "stale_after", "steps"), faults))
        return;
    faults_note(faults, draft_read_text(field_get(plan, "task"), &out->task, fault));
    faults_note(faults, read_span(field_get(plan, "stale_after"), STALE_AFTER_S_MIN, STALE_AFTER_S_MAX,
                                  &out->stale_after_s, fault));
    faults_note(faults, count_steps(steps, &out->step_count, fault));
    out->steps = ARENA_NEW(plan.arena, struct plan_step, out->step_count);
    out->vacancies = ARENA_NEW(plan.arena, struct vacancy, out->step_count);

    /* The ids come first, since a step may depend on a later one. */
    for (size_t i = 0; i < out->step_count; i++) {
        out->vacancies[i].field = field_at(steps, i);
        if (json_is_object(out->vacancies[i].field.value))
            faults_note(faults, read_own_id(field_get(field_at(steps, i), "id"), out, i, fault));
    }
    for (size_t i = 0; i < out->step_count; i++)
        read_step(token, out, i, faults);
    faults_note(faults, check_cycles(plan.arena, out, fault));
    if (out->line_count > DRAFT_LINES_MAX)
        faults_note(faults, FAIL(fault, ERR_INPUT, "TOO_MANY_LINES",
                                 "with its fallbacks the plan has %zu lines, over the limit of %d", out->line_count,
                                 DRAFT_LINES_MAX));
}
