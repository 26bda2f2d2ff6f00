/* Reads a plan for the vault, and puts it into words. */
#include "wallet/intent_parts.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"

static enum status read_line(const struct network *network, struct field field, struct vault_line *out,
                             struct error *error)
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
    return intent_check_reachable(network, out->payee, error);
}

static enum status read_lines(const struct network *network, struct field list, struct vault_plan *plan,
                              struct amount *out_cost, struct error *error)
{
    size_t count = json_array_size(list.value);

    if (count == 0 || count > PLAN_LINES_MAX)
        return FAIL_UNDECODABLE(error, "a plan has 1 to %d lines, but this has %zu", PLAN_LINES_MAX, count);

    struct vault_line *lines = ARENA_NEW(list.arena, struct vault_line, count);
    *out_cost = AMOUNT_ZERO;
    for (size_t i = 0; i < count; i++) {
        TRY(read_line(network, field_at(list, i), &lines[i], error));
        if (!amount_add(*out_cost, lines[i].price, out_cost))
            return FAIL(error, ERR_DENIED, "BUDGET_EXCEEDED", "the sum of this plan's lines is over any budget");
    }
    plan->lines = lines;
    plan->line_count = count;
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

enum status intent_read_plan(const struct network *network, struct field message, struct intent *out,
                             struct error *error)
{
    struct vault_plan *plan = ARENA_NEW(message.arena, struct vault_plan, 1);

    TRY(field_hash(field_get(message, "planHash"), &plan->plan_hash, error));
    TRY(field_address(field_get(message, "user"), &plan->user, error));
    TRY(field_address(field_get(message, "orchestrator"), &plan->orchestrator, error));
    TRY(field_hash(field_get(message, "nonce"), &plan->nonce, error));
    TRY(field_quantity(field_get(message, "staleAfter"), &plan->stale_after_s, error));
    TRY(read_lines(network, field_get(message, "lines"), plan, &out->amount, error));
    TRY(intent_read_deadline(field_get(message, "deadline"), out, error));
    plan->deadline_s = out->valid_before_s - 1;
    out->plan = plan;
    out->pays = true;
    out->payee = network->vault;
    out->text = describe(message.arena, network->token.asset, plan);
    return OK;
}
