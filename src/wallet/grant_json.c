#include "wallet/grant_json.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"

static const char *separator(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 == count ? " or " : ", ";
}

static void describe_addresses(struct buffer *words, const struct network *network, const char *lead,
                               struct address_list list)
{
    for (size_t i = 0; i < list.count; i++) {
        struct address_text name = network_name(network, list.items[i]);

        buffer_format(words, "%s%s", i == 0 ? lead : separator(i, list.count),
                      address_equal(list.items[i], native_token_address()) ? family_coin(network->family).symbol
                      : address_equal(list.items[i], permit2_address())    ? "permit2"
                                                                           : name.text);
    }
}

static void describe_limits(struct buffer *words, const struct network *network, enum purse purse,
                            const struct limits *limits, const char *lead)
{
    struct asset asset = purse_asset(network, purse);

    if (limits->amount.set)
        buffer_format(words, "%s %s at a time", lead, amount_describe(limits->amount.most, asset).text);
    if (limits->bond.set)
        buffer_format(words, "%s %s as a bond", lead, amount_describe(limits->bond.most, network->token.asset).text);
    if (limits->day_amount.set)
        buffer_format(words, "%s %s in 24 hours", lead, amount_describe(limits->day_amount.most, asset).text);
    if (limits->day_count_most != NO_LIMIT)
        buffer_format(words, "%s %" PRId64 " times in 24 hours", lead, limits->day_count_most);
}

static const char *describe_policy(struct arena *arena, const struct network *network, const struct policy *policy)
{
    static const char *const verbs[] = {"call", "transfer", "authorize payments", "sign messages"};
    static const char *const leads[LIST_COUNT] = {
        NULL, " in ", " to ", ", with the client ", ", releasing to ", ", judged by ", ", with the arbiter "};
    struct buffer words = {.arena = arena};

    buffer_format(&words, "%s%s", policy->deny.always ? "never " : "", verbs[policy->type]);
    describe_addresses(&words, network, policy->type == POLICY_CONTRACT_CALL ? " " : " for ", policy->lists[TARGETS]);
    for (size_t i = 0; i < policy->functions.count; i++)
        buffer_format(&words, "%s%s%s", i == 0 ? " (" : separator(i, policy->functions.count),
                      policy->functions.items[i], i + 1 == policy->functions.count ? ")" : "");
    for (size_t list = TOKENS; list < LIST_COUNT; list++)
        describe_addresses(&words, network, leads[list], policy->lists[list]);
    if (policy->lists[PAYEES].count == 0 && (policy->type == POLICY_TRANSFER || policy->type == POLICY_PAYMENT))
        buffer_format(&words, " to anyone");
    for (size_t i = 0; i < policy->chain_count; i++)
        buffer_format(&words, "%s%" PRId64, i == 0 ? " on chain " : separator(i, policy->chain_count),
                      policy->chains[i]);
    describe_limits(&words, network, policy->purse, &policy->deny, ", up to");
    if (policy->review.always)
        buffer_format(&words, "; it always asks the owner");
    describe_limits(&words, network, policy->purse, &policy->review, "; it asks the owner above");
    return buffer_text(&words);
}

static bool policy_allows(const struct policy *policy, enum policy_type type, struct address target,
                          const char *function)
{
    return policy->type == type && !policy->deny.always && address_list_allows(policy->lists[TARGETS], target) &&
           policy_covers_function(policy, function);
}

static bool allows_function(const struct pact *pact, enum policy_type type, struct address target, const char *function)
{
    for (size_t i = 0; i < pact->policy_count; i++) {
        if (policy_allows(&pact->policies[i], type, target, function))
            return true;
    }
    return false;
}

static bool can_give_allowances(const struct network *network, const struct pact *pact)
{
    struct address token = network->token.address;

    return allows_function(pact, POLICY_CONTRACT_CALL, token, "approve") ||
           allows_function(pact, POLICY_CONTRACT_CALL, token, "increaseAllowance") ||
           allows_function(pact, POLICY_PAYMENT, token, "permit");
}

/* Whether some policy allows the call with that list left out. */
static bool leaves_open(const struct pact *pact, struct address target, const char *function, enum list list)
{
    for (size_t i = 0; i < pact->policy_count; i++) {
        const struct policy *policy = &pact->policies[i];

        if (policy_allows(policy, POLICY_CONTRACT_CALL, target, function) &&
            (list == LIST_COUNT ? !policy->deny.bond.set && !policy->deny.amount.set : policy->lists[list].count == 0))
            return true;
    }
    return false;
}

static void list_vault_gaps(struct arena *arena, const struct network *network, const struct pact *pact, json_t *list)
{
    struct address vault = network->vault;
    const struct {
        bool applies;
        const char *warning;
    } gaps[] = {
        {allows_function(pact, POLICY_CONTRACT_CALL, vault, "deposit"),
         "by its budget, what it deposits in the vault: that stays the account's own until a plan spends it"},
        {allows_function(pact, POLICY_CONTRACT_CALL, vault, "registerOrchestrator"),
         "which orchestrator may start the account's plans"},
        {allows_function(pact, POLICY_PAYMENT, vault, "Plan"),
         "what a plan buys, or how long its task runs: one that has started can be paid after the Pact ends"},
        {allows_function(pact, POLICY_CONTRACT_CALL, vault, "cancelTask") ||
             allows_function(pact, POLICY_CONTRACT_CALL, vault, "revokePlan"),
         "which of the account's tasks and plans it cancels, whoever signed them"},
        {allows_function(pact, POLICY_MESSAGE, vault, "TaskAccess"),
         "which nodes it signs in to, where it can see all the account's tasks"},
        {allows_function(pact, POLICY_CONTRACT_CALL, vault, "releasePayment") ||
             allows_function(pact, POLICY_CONTRACT_CALL, vault, "openChannel") ||
             allows_function(pact, POLICY_PAYMENT, network->token.address, VAULT_PAYMENT) ||
             allows_function(pact, POLICY_PAYMENT, network->channel, VAULT_VOUCHER),
         "by its budget, what it pays of users' money in the vault: it can pay every line that they signed, for "
         "nothing in return"},
    };

    for (size_t i = 0; i < COUNT_OF(gaps) && !address_is_zero(vault); i++) {
        if (gaps[i].applies)
            json_push(list, json_make(arena, "s", gaps[i].warning));
    }
}

static json_t *list_gaps(struct arena *arena, const struct network *network, const struct pact *pact)
{
    static const struct {
        const char *functions[2];
        enum list list; /* LIST_COUNT for the bond */
        const char *warning;
    } gaps[] = {
        {{"postJob", "fund"}, COMMITTEES, "the committee of its jobs, who could award the reward to anyone"},
        {{"postJob", "fund"}, ARBITERS, "the arbiter of its jobs, who could award the reward to anyone on appeal"},
        {{"release", "release"}, PROVIDERS, "the provider to whom it releases a reward"},
        {{"revealAccept", "revealAccept"}, CLIENTS, "the clients it works for, and a bond can be forfeited to any"},
        {{"revealAccept", "revealAccept"},
         COMMITTEES,
         "the committees that judge it, and any can take a fee from its bond"},
        {{"revealAccept", "dispute"}, LIST_COUNT, "the size of one bond, except by the budget"},
    };
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        if (leaves_open(pact, network->escrow, gaps[i].functions[0], gaps[i].list) ||
            leaves_open(pact, network->escrow, gaps[i].functions[1], gaps[i].list))
            json_push(list, json_make(arena, "s", gaps[i].warning));
    }
    if (allows_function(pact, POLICY_CONTRACT_CALL, network->escrow, "postJob") ||
        allows_function(pact, POLICY_CONTRACT_CALL, network->escrow, "fund"))
        json_push(list, json_make(arena, "s", "who takes its jobs: anyone can, and is paid if the committee approves"));
    if (leaves_open(pact, network->uma_arbiter, "challenge", LIST_COUNT))
        json_push(list, json_make(arena, "s", "the size of a challenge's bond, except by the budget"));
    if (allows_function(pact, POLICY_CONTRACT_CALL, network->escrow, "release"))
        json_push(list, json_make(arena, "s", "which of the account's jobs it releases, whoever funded them"));
    list_vault_gaps(arena, network, pact, list);
    if (can_give_allowances(network, pact))
        json_push(list, json_make(arena, "s", "how long an allowance lasts: `pact revoke` can cancel those it gave"));
    return list;
}

static const char *describe_purses(struct arena *arena, const struct network *network, const struct pact *pact,
                                   const struct amount amounts[PURSE_COUNT])
{
    struct buffer words = {.arena = arena};

    buffer_format(&words, "%s", amount_describe(amounts[PURSE_TOKEN], network->token.asset).text);
    if (!amount_is_zero(pact->budgets[PURSE_NATIVE]))
        buffer_format(&words, ", %s", amount_describe(amounts[PURSE_NATIVE], family_coin(network->family)).text);
    buffer_format(&words, " and %s of gas", amount_describe(amounts[PURSE_GAS], family_coin(network->family)).text);
    return buffer_text(&words);
}

static json_t *purse_to_json(struct arena *arena, const struct network *network, const struct grant *grant,
                             enum purse purse)
{
    struct asset asset = purse_asset(network, purse);

    return json_make(arena, "{ss ss ss}", "symbol", asset.symbol, "spent",
                     amount_format(grant->spent[purse], asset).text, "remaining",
                     amount_format(grant_remaining(grant, purse), asset).text);
}

json_t *grant_to_json(struct arena *arena, const struct network *network, const struct grant *grant, int64_t now_s)
{
    const struct pact *pact = &grant->pact;
    const char *status = grant->revoked ? "revoked" : now_s >= grant->expires_s ? "expired" : "active";
    json_t *json = json_make(arena, "{ss ss}", "id", grant->id, "status", status);
    json_t *allows = json_make(arena, "[]");
    struct amount left[PURSE_COUNT];

    for (size_t i = 0; i < pact->policy_count; i++)
        json_push(allows, json_make(arena, "s", describe_policy(arena, network, &pact->policies[i])));
    for (size_t i = 0; i < PURSE_COUNT; i++)
        left[i] = grant_remaining(grant, (enum purse)i);

    INVARIANT(json_object_update(json, pact_to_json(arena, network, pact)) == 0);
    INVARIANT(json_object_update(json, purse_to_json(arena, network, grant, PURSE_TOKEN)) == 0);
    INVARIANT(
        json_object_update(
            json,
            json_make(arena, "{sO sO sI ss ss ss sI ss ss sO sO}", "native",
                      purse_to_json(arena, network, grant, PURSE_NATIVE), "gas",
                      purse_to_json(arena, network, grant, PURSE_GAS), "requests", (json_int_t)grant->requests,
                      "address", address_format(grant->account).text, "created_at", time_format(grant->created_s).text,
                      "expires_at", time_format(grant->expires_s).text, "seconds_left",
                      (json_int_t)(grant->revoked || now_s > grant->expires_s ? 0 : grant->expires_s - now_s),
                      "can_lose", describe_purses(arena, network, pact, pact->budgets), "left",
                      describe_purses(arena, network, pact, left), "allows", allows, "does_not_limit",
                      list_gaps(arena, network, pact))) == 0);
    return json;
}
