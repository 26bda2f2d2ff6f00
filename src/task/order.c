#include "task/order.h"

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "crypto/keccak.h"
#include "evm/field.h"

/* An empty list must not be taken for "anyone". */
static enum status read_trusted(struct field list, struct addresses *out, struct error *error)
{
    if (!field_present(list))
        return OK;
    TRY(field_addresses_on(FAMILY_ANY, list, TRUSTED_MAX, out, error));
    return out->count > 0 ? OK : FAIL_FIELD(list, error, "is empty; leave it out to trust anyone");
}

enum status order_read(struct field body, struct asset token, struct task_order *out, struct error *error)
{
    struct field text = field_get(body, "task");
    struct field plan = field_get(body, "plan");
    struct field within = field_get(body, "approve_within");

    *out = (struct task_order){.approve_within_s = APPROVE_WITHIN_S_USUAL};
    TRY(field_object(body, KEYS("task", "plan", "budget", "trusted_agents", "trusted_raters", "approve_within"),
                     error));
    if (field_present(text) == field_present(plan))
        return FAIL(error, ERR_INPUT, "BAD_FIELD", "give either a task, for the orchestrator to plan, or a plan");
    if (field_present(text))
        TRY(draft_read_text(text, &out->text, error));
    else
        out->plan = plan.value;
    TRY(field_amount(field_get(body, "budget"), token, &out->budget, error));
    if (amount_is_zero(out->budget))
        return FAIL_FIELD(field_get(body, "budget"), error, "must be more than zero");
    if (field_present(within))
        TRY(field_duration(within, &out->approve_within_s, error));
    if (out->approve_within_s < 1 || out->approve_within_s > APPROVE_WITHIN_S_MAX)
        return FAIL_FIELD(within, error, "must be from 1s to %s", duration_format(APPROVE_WITHIN_S_MAX).text);
    TRY(read_trusted(field_get(body, "trusted_agents"), &out->agents, error));
    return read_trusted(field_get(body, "trusted_raters"), &out->raters, error);
}

static json_t *trusted_to_json(struct arena *arena, struct addresses addresses)
{
    return addresses.count > 0 ? addresses_to_json(arena, addresses) : NULL;
}

json_t *order_to_json(struct arena *arena, struct asset token, const struct task_order *order)
{
    return json_make(arena, "{ss* sO* ss sO* sO* ss}", "task", order->text, "plan", order->plan, "budget",
                     amount_format(order->budget, token).text, "trusted_agents", trusted_to_json(arena, order->agents),
                     "trusted_raters", trusted_to_json(arena, order->raters), "approve_within",
                     duration_format(order->approve_within_s).text);
}

struct hash order_hash(struct arena *arena, struct asset token, const struct task_order *order)
{
    struct task_order timeless = *order;

    timeless.approve_within_s = 0;
    return keccak256(bytes_from_text(json_canonical(arena, order_to_json(arena, token, &timeless))));
}

bool order_trusts(const struct task_order *order, struct address agent)
{
    for (size_t i = 0; i < order->agents.count; i++) {
        if (address_equal(order->agents.items[i], agent))
            return true;
    }
    return order->agents.count == 0;
}

static bool fills(const struct vacancy *vacancy, struct address named, const struct plan_line *line)
{
    return (address_is_zero(named) || address_equal(named, line->agent)) &&
           (amount_is_zero(vacancy->price_max) || amount_compare(line->price, vacancy->price_max) <= 0) &&
           vacancy->is_relayed == (line->kind == LINE_RELAY);
}

static bool follows_draft(const struct plan *plan, const struct draft *draft)
{
    bool follows = plan->step_count == draft->step_count && text_equal(plan->task, draft->task) &&
                   (draft->stale_after_s == 0 || plan->stale_after_s == draft->stale_after_s);

    for (size_t i = 0; i < plan->step_count && follows; i++) {
        const struct vacancy *vacancy = &draft->vacancies[i];
        const struct plan_step *wanted = &draft->steps[i];
        const struct plan_step *step = &plan->steps[i];
        const struct plan_line *lines = &plan->lines[step->first_line];

        follows = text_equal(step->id, wanted->id) && text_equal(step->action, wanted->action) &&
                  json_equal(step->input, wanted->input) && step->needs == wanted->needs &&
                  step->timeout_s == wanted->timeout_s && step->line_count == wanted->line_count &&
                  fills(vacancy, vacancy->agent, &lines[0]) &&
                  (step->line_count == 1 || fills(vacancy, vacancy->fallback, &lines[1]));
    }
    return follows;
}

static const char *find_mismatch(struct arena *arena, struct asset token, const struct task_order *order,
                                 const struct plan *plan)
{
    struct faults faults = faults_make(arena);
    struct draft draft;

    if (amount_compare(plan->budget, order->budget) != 0)
        return "has another budget";
    for (size_t i = 0; i < plan->line_count; i++) {
        if (!order_trusts(order, plan->lines[i].agent))
            return "hires an agent that is not trusted";
        if (order->plan == NULL && plan->lines[i].kind == LINE_RELAY)
            return "pays the orchestrator";
    }
    if (plan->stale_after_s > STALE_AFTER_S_MAX)
        return "would lock its funds for too long";
    if (order->plan == NULL)
        return text_equal(plan->task, text_trim(arena, order->text)) ? NULL : "is for another task";
    draft_read(field_root(arena, order->plan, ""), token, &faults, &draft);
    return json_array_size(faults.list) == 0 && follows_draft(plan, &draft) ? NULL : "is not the one that was sent";
}

enum status order_check_plan(struct arena *arena, struct asset token, const struct task_order *order,
                             const struct plan *plan, int64_t now_s, struct error *error)
{
    enum { CLOCK_SKEW_S = 300 };
    const char *mismatch = plan->approve_by_s > now_s + order->approve_within_s + CLOCK_SKEW_S
                               ? "could be started later than was asked"
                               : find_mismatch(arena, token, order, plan);

    if (mismatch == NULL)
        return OK;
    return FAIL_HINT(error, ERR_REMOTE, "PLAN_MISMATCH", "nothing was signed; do not trust this node",
                     "the node's plan %s", mismatch);
}
