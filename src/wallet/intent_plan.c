/* Reads a plan for the vault, and puts it into words. */
#include "wallet/intent_parts.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"

static enum status read_line(struct field field, struct vault_line *out, struct error *error)
{
    struct u256 price;
    int64_t kind;

    TRY(field_address(field_get(field, "payee"), &out->payee, error));
    TRY(field_u256(field_get(field, "price"), &price, error));
    TRY(field_quantity(field_get(field, "kind"), &kind, error));
    if (kind > LINE_RELAY)
        return FAIL_UNDECODABLE(error, "the vault has no line of the kind %" PRId64, kind);
    INVARIANT(u256_to_amount(price, &out->price));
    out->kind = (enum line_kind)kind;
    return OK;
}

static const char *describe(struct arena *arena, struct asset asset, const struct vault_plan *plan)
{
    struct buffer words = {.arena = arena};

    buffer_format(&words, "let %s pay from the vault", address_format(plan->orchestrator).text);
    for (size_t i = 0; i < plan->line_count; i++) {
        const struct vault_line *line = &plan->lines[i];

        buffer_format(&words, "%s %s to %s (%s%s)", i == 0 ? "" : ",", amount_describe(line->price, asset).text,
                      address_format(line->payee).text, LINE_KIND_NAMES[line->kind],
                      line->kind == LINE_RELAY ? ": it is trusted to pass that on" : "");
    }
    buffer_format(
        &words, "; stale after %s; hash %s",
        duration_format(plan->stale_after_s > STALE_AFTER_S_MIN ? plan->stale_after_s : STALE_AFTER_S_MIN).text,
        hash_format(plan->plan_hash).text);
    return buffer_text(&words);
}

enum status intent_set_plan(struct arena *arena, const struct network *network, const struct vault_plan *plan,
                            struct intent *out, struct error *error)
{
    if (plan->line_count == 0 || plan->line_count > PLAN_LINES_MAX)
        return FAIL_UNDECODABLE(error, "a plan has 1 to %d lines, but this has %zu", PLAN_LINES_MAX, plan->line_count);
    for (size_t i = 0; i < plan->line_count; i++) {
        TRY(intent_check_reachable(network, plan->lines[i].payee, error));
        if (!amount_add(out->amount, plan->lines[i].price, &out->amount))
            return FAIL(error, ERR_DENIED, "BUDGET_EXCEEDED", "the sum of this plan's lines is over any budget");
    }
    out->valid_before_s = plan->deadline_s + 1;
    out->plan = plan;
    out->pays = true;
    out->payee = network->vault;
    out->text = describe(arena, network->token.asset, plan);
    return OK;
}

enum status intent_read_plan(const struct network *network, struct field message, struct intent *out,
                             struct error *error)
{
    struct vault_plan *plan = ARENA_NEW(message.arena, struct vault_plan, 1);
    struct field list = field_get(message, "lines");
    struct vault_line *lines = ARENA_NEW(message.arena, struct vault_line, json_array_size(list.value));

    TRY(field_hash(field_get(message, "planHash"), &plan->plan_hash, error));
    TRY(field_address(field_get(message, "user"), &plan->user, error));
    TRY(field_address(field_get(message, "orchestrator"), &plan->orchestrator, error));
    TRY(field_hash(field_get(message, "nonce"), &plan->nonce, error));
    TRY(field_quantity(field_get(message, "staleAfter"), &plan->stale_after_s, error));
    for (; plan->line_count < json_array_size(list.value); plan->line_count++)
        TRY(read_line(field_at(list, plan->line_count), &lines[plan->line_count], error));
    TRY(intent_read_deadline(field_get(message, "deadline"), out, error));
    plan->lines = lines;
    plan->deadline_s = out->valid_before_s - 1;
    return intent_set_plan(message.arena, network, plan, out, error);
}
