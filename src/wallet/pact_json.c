/* Writes a Pact in the form that pact.c reads. */
#include "codec/json.h"
#include "codec/times.h"
#include "wallet/pact.h"

static void put_unless_empty(json_t *object, const char *key, json_t *value)
{
    if (json_array_size(value) > 0 || json_object_size(value) > 0)
        json_put(object, key, value);
}

static void put_limit(struct arena *arena, json_t *object, const char *key, struct asset asset,
                      struct amount_limit limit)
{
    if (limit.set)
        json_put(object, key, json_make(arena, "s", amount_format(limit.most, asset).text));
}

static void put_most(struct arena *arena, json_t *object, const char *key, int64_t most)
{
    if (most != NO_LIMIT)
        json_put(object, key, json_make(arena, "I", (json_int_t)most));
}

static json_t *limits_to_json(struct arena *arena, const struct network *network, enum purse purse,
                              const struct limits *limits)
{
    json_t *json = json_make(arena, "{}");
    json_t *rolling = json_make(arena, "{}");

    if (limits->always)
        json_put(json, "always", json_true());
    put_limit(arena, json, "amount_gt", purse_asset(network, purse), limits->amount);
    put_limit(arena, json, "bond_gt", network->token.asset, limits->bond);
    put_limit(arena, rolling, "amount_gt", purse_asset(network, purse), limits->day_amount);
    put_most(arena, rolling, "tx_count_gt", limits->day_count_most);
    put_unless_empty(json, "rolling_24h", rolling);
    return json;
}

static json_t *when_to_json(struct arena *arena, const struct policy *policy)
{
    json_t *when = json_make(arena, "{}");
    json_t *chains = json_make(arena, "[]");
    json_t *functions = json_make(arena, "[]");

    for (size_t i = 0; i < policy->chain_count; i++)
        json_push(chains, json_make(arena, "I", (json_int_t)policy->chains[i]));
    for (size_t i = 0; i < policy->functions.count; i++)
        json_push(functions, json_make(arena, "s", policy->functions.items[i]));
    put_unless_empty(when, "chain_in", chains);
    put_unless_empty(when, "function_in", functions);
    for (size_t list = 0; list < LIST_COUNT; list++) {
        json_t *addresses = json_make(arena, "[]");

        for (size_t i = 0; i < policy->lists[list].count; i++)
            json_push(addresses, json_make(arena, "s", address_format(policy->lists[list].items[i]).text));
        put_unless_empty(when, LIST_KEYS[list], addresses);
    }
    return when;
}

json_t *pact_to_json(struct arena *arena, const struct network *network, const struct pact *pact)
{
    struct amount_text tokens = amount_format(pact->budgets[PURSE_TOKEN], network->token.asset);
    json_t *policies = json_make(arena, "[]");
    json_t *budget =
        amount_is_zero(pact->budgets[PURSE_NATIVE])
            ? json_make(arena, "s", tokens.text)
            : json_make(arena, "{ss ss}", network->token.asset.symbol, tokens.text, family_coin(network->family).symbol,
                        amount_format(pact->budgets[PURSE_NATIVE], family_coin(network->family)).text);
    json_t *json = json_make(arena, "{ss ss ss sO ss}", "name", pact->name, "account", pact->account, "expires_in",
                             duration_format(pact->lifetime_s).text, "budget", budget, "gas_budget",
                             amount_format(pact->budgets[PURSE_GAS], family_coin(network->family)).text);

    put_most(arena, json, "max_requests", pact->requests_most);
    for (size_t i = 0; i < pact->policy_count; i++) {
        const struct policy *policy = &pact->policies[i];
        json_t *item = json_make(arena, "{ss}", "type", POLICY_TYPE_NAMES[policy->type]);

        put_unless_empty(item, "when", when_to_json(arena, policy));
        put_unless_empty(item, "deny_if", limits_to_json(arena, network, policy->purse, &policy->deny));
        put_unless_empty(item, "review_if", limits_to_json(arena, network, policy->purse, &policy->review));
        json_push(policies, item);
    }
    json_put(json, "policies", policies);
    return json;
}
