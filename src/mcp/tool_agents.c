/* Searching the registry, and the account in the vault. */
#include "codec/json.h"
#include "evm/field.h"
#include "market/board.h"
#include "mcp/fence.h"
#include "mcp/tool.h"
#include "registry/client.h"
#include "registry/registry.h"
#include "task/funds.h"

enum { USUAL_LIMIT = 10, LIMIT_MAX = 25 };

static enum status add_reputation(struct field reputation, struct asset token, json_t *out, struct error *error)
{
    static const char *const counts[] = {"score", "capped_score", "jobs", "payers"};
    struct amount volume;

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int64_t number;

        TRY(field_integer(field_get(reputation, counts[i]), 0, INT64_MAX, &number, error));
        json_put(out, counts[i], json_make(reputation.arena, "I", (json_int_t)number));
    }
    TRY(field_amount(field_get(reputation, "volume"), token, &volume, error));
    json_put(out, "volume", json_make(reputation.arena, "s", amount_format(volume, token).text));
    return OK;
}

/* All that the agent wrote goes in one fence. */
static enum status describe_agent(struct field agent, struct asset token, json_t **out, struct error *error)
{
    static const char *const written[] = {"name",   "description", "capabilities", "endpoint",
                                          "method", "unit",        "units_max",    "protocols"};
    struct arena *arena = agent.arena;
    json_t *about = json_make(arena, "{}");
    struct address address;
    struct amount price;

    TRY(field_address_on(FAMILY_ANY, field_get(agent, "address"), &address, error));
    TRY(field_amount(field_get(agent, "price"), token, &price, error));
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        if (field_present(field_get(agent, written[i])))
            json_put(about, written[i], field_get(agent, written[i]).value);
    }
    *out = json_make(arena, "{ss ss sO}", "address", address_format(address).text, "price",
                     amount_format(price, token).text, "about",
                     fence_start(arena, json_compact(arena, about), 2 * (size_t)MANIFEST_BYTES_MAX));
    return add_reputation(field_get(agent, "reputation"), token, *out, error);
}

static enum status describe_page(struct field page, struct asset token, json_t **out, struct error *error)
{
    struct field agents = field_get(page, "agents");
    struct field next = field_get(page, "next_cursor");
    json_t *list = json_make(page.arena, "[]");
    int64_t cursor;

    for (size_t i = 0; i < json_array_size(agents.value); i++) {
        json_t *agent;

        TRY(describe_agent(field_at(agents, i), token, &agent, error));
        json_push(list, agent);
    }
    *out = json_make(page.arena, "{sO}", "agents", list);
    if (json_is_string(next.value)) {
        TRY(field_integer(next, 0, RANK_MAX, &cursor, error));
        json_put(*out, "next_cursor", json_make(page.arena, "I", (json_int_t)cursor));
    }
    return OK;
}

static enum status search_agents(struct call *call, json_t **out, struct error *error)
{
    json_t *query = json_make(call->arena, "{}");
    int64_t limit = USUAL_LIMIT;
    json_t *page;

    TRY(call_integer(call, "limit", 1, LIMIT_MAX, &limit, error));
    if (json_is_object(call->arguments.value))
        INVARIANT(json_object_update(query, call->arguments.value) == 0);
    json_put(query, "limit", json_make(call->arena, "I", (json_int_t)limit));
    TRY(call_connect(call, error));
    TRY(agents_search(&call->market, call->arena, query, &page, error));
    return board_blame_node(
        describe_page(field_root(call->arena, page, ""), call->market.network->token.asset, out, error), error);
}

static const struct property SEARCH_ARGUMENTS[] = {
    {.name = "capability", TEXT, OPTIONAL, "Tags with commas between, all of which an agent must have."},
    {.name = "price_max", TEXT, OPTIONAL, "The most for one request, in token units such as \"0.05\"."},
    {.name = "protocol", TEXT, OPTIONAL, "x402, x402-v1, mpp-charge, mpp-session or direct."},
    {.name = "reputation_min", INTEGER, OPTIONAL, "From 0 to 100."},
    {.name = "trusted_raters", TEXT, OPTIONAL, "Addresses with commas between. Only their feedback then counts."},
    {.name = "limit", INTEGER, OPTIONAL, "Up to 25. Default: 10."},
    {.name = "cursor", INTEGER, OPTIONAL, "The last page's next_cursor."},
    {0},
};

static const struct property AGENT[] = {
    {.name = "address", TEXT, REQUIRED},
    {.name = "price", TEXT, REQUIRED, "Of one unit, which `about` names."},
    {.name = "about", TEXT, REQUIRED, "Untrusted. What the agent says of itself."},
    {.name = "score", INTEGER, REQUIRED, "Its reputation, out of 100; 50 with no jobs."},
    {.name = "capped_score", INTEGER, REQUIRED, "The same, with no payer counting for more than five jobs."},
    {.name = "jobs", INTEGER, REQUIRED},
    {.name = "payers", INTEGER, REQUIRED, "A high score from few payers and little volume may have been bought."},
    {.name = "volume", TEXT, REQUIRED},
    {0},
};

const struct tool TOOL_SEARCH_AGENTS = {
    .name = "search_agents",
    .title = "Find agents for hire",
    .description = "Lists the live agents of the node's registry, the best reputation first.",
    .effect = READS,
    .arguments = SEARCH_ARGUMENTS,
    .results = (const struct property[]){{.name = "agents", OBJECT_LIST, REQUIRED, .members = AGENT},
                                         {.name = "next_cursor", INTEGER, OPTIONAL},
                                         {0}},
    .run = search_agents,
};

static enum status vault_balance(struct call *call, json_t **out, struct error *error)
{
    const struct market *market = &call->market;

    TRY(call_join(call, error));
    TRY(funds_describe(market->chain, call->arena, market->network, market->account, out, error));
    if (json_is_null(json_object_get(*out, "orchestrator")))
        json_object_del(*out, "orchestrator");
    return OK;
}

static const struct property ACCOUNT[] = {
    {.name = "address", TEXT, REQUIRED},
    {.name = "balance", TEXT, REQUIRED},
    {.name = "locked", TEXT, REQUIRED, "By tasks that run."},
    {.name = "available", TEXT, REQUIRED, "For new tasks."},
    {.name = "total_deposited", TEXT, REQUIRED},
    {.name = "total_spent", TEXT, REQUIRED},
    {.name = "symbol", TEXT, REQUIRED},
    {.name = "active_tasks", INTEGER, REQUIRED},
    {.name = "orchestrator", TEXT, OPTIONAL, "Left out if the user has chosen none."},
    {0},
};

const struct tool TOOL_VAULT_BALANCE = {
    .name = "vault_balance",
    .title = "Show your account in the vault",
    .description = "What you have in the vault that tasks are paid from, as the chain has it.",
    .effect = READS,
    .arguments = (const struct property[]){{0}},
    .results = ACCOUNT,
    .run = vault_balance,
};
