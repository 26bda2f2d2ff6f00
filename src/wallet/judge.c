#include "wallet/judge.h"

#include <inttypes.h>

#include "codec/times.h"

#define NEW_PACT_HINT "the owner can issue a new Pact with `tallyrod pact create`"
#define WIDER_PACT_HINT "the owner can issue a Pact that allows it with `tallyrod pact create`"
#define LARGER_PACT_HINT "the owner can issue a larger Pact with `tallyrod pact create`"
#define EXTEND_HINT "the owner can add to it with `tallyrod pact extend`"
#define ROLLING_HINT "wait, or ask the owner for a larger Pact"

enum status judge_alive(const struct grant *grant, int64_t now_s, struct error *error)
{
    if (grant->revoked)
        return FAIL_HINT(error, ERR_DENIED, "PACT_REVOKED", NEW_PACT_HINT, "the owner has revoked Pact \"%s\"",
                         grant->pact.name);
    if (now_s >= grant->expires_s)
        return FAIL_HINT(error, ERR_DENIED, "PACT_EXPIRED", EXTEND_HINT, "Pact \"%s\" expired at %s", grant->pact.name,
                         time_format(grant->expires_s).text);
    return OK;
}

/* In the order of testing, so the greatest over a Pact's policies is the nearest miss. */
enum fit { WRONG_TYPE, WRONG_TARGET, WRONG_CHAIN, WRONG_FUNCTION, WRONG_TOKEN, WRONG_PAYEE, WRONG_PARTY, FITS };

struct miss {
    enum fit fit;
    const char *role;     /* with WRONG_PARTY */
    struct address party; /* or the payee */
};

static bool allows_chain(const struct policy *policy, int64_t chain_id)
{
    for (size_t i = 0; i < policy->chain_count; i++) {
        if (policy->chains[i] == chain_id)
            return true;
    }
    return policy->chain_count == 0;
}

static struct miss fit_parties(const struct policy *policy, const struct intent *intent)
{
    const struct terms *terms = intent->terms;

    if (!address_list_allows(policy->lists[CLIENTS], terms->client))
        return (struct miss){WRONG_PARTY, "client", terms->client};
    if (!address_list_allows(policy->lists[ARBITERS], terms->arbiter))
        return (struct miss){WRONG_PARTY, "arbiter", terms->arbiter};
    if (intent->pays_provider && !address_list_allows(policy->lists[PROVIDERS], intent->provider))
        return (struct miss){WRONG_PARTY, "provider", intent->provider};
    for (size_t i = 0; i < terms->committee.size; i++) {
        if (!address_list_allows(policy->lists[COMMITTEES], terms->committee.members[i]))
            return (struct miss){WRONG_PARTY, "evaluator", terms->committee.members[i]};
    }
    return (struct miss){.fit = FITS};
}

/* False if the policy allows every payee. */
static bool find_stranger(const struct policy *policy, const struct intent *intent, struct address *out)
{
    size_t count = intent->plan != NULL ? intent->plan->line_count : 1;

    for (size_t i = 0; i < count; i++) {
        *out = intent->plan != NULL ? intent->plan->lines[i].payee : intent->payee;
        if (!address_list_allows(policy->lists[PAYEES], *out))
            return true;
    }
    return false;
}

static struct miss fit_of(const struct network *network, const struct policy *policy, const struct intent *intent)
{
    struct address token = intent->purse == PURSE_TOKEN ? network->token.address : native_token_address();
    enum fit fit = FITS;
    struct address stranger;

    if ((intent->policy_types & POLICY_BIT(policy->type)) == 0)
        fit = WRONG_TYPE;
    else if (!address_list_allows(policy->lists[TARGETS], intent->target))
        fit = WRONG_TARGET;
    else if (!allows_chain(policy, network->chain_id))
        fit = WRONG_CHAIN;
    else if (!policy_covers_function(policy, intent->function))
        fit = WRONG_FUNCTION;
    else if (intent->pays && !address_list_allows(policy->lists[TOKENS], token))
        fit = WRONG_TOKEN;
    else if (intent->pays && find_stranger(policy, intent, &stranger))
        return (struct miss){.fit = WRONG_PAYEE, .party = stranger};
    /* An appeal or a challenge makes no new deal, but it does pay the arbiter. */
    else if (stake_is_with_arbiter(intent->stake) && !address_list_allows(policy->lists[ARBITERS], intent->payee))
        return (struct miss){WRONG_PARTY, "arbiter", intent->payee};
    return fit == FITS && intent->deals ? fit_parties(policy, intent) : (struct miss){.fit = fit};
}

static enum status deny_target(const struct network *network, const struct pact *pact, struct address target,
                               struct error *error)
{
    return FAIL_HINT(error, ERR_DENIED, "CONTRACT_NOT_WHITELISTED", WIDER_PACT_HINT,
                     "Pact \"%s\" allows no calls to %s", pact->name, network_name(network, target).text);
}

enum status judge_match(const struct network *network, const struct pact *pact, const struct intent *intent,
                        uint32_t *out_policies, struct error *error)
{
    struct miss nearest = {.fit = WRONG_TYPE};

    *out_policies = 0;
    for (size_t i = 0; i < pact->policy_count; i++) {
        struct miss miss = fit_of(network, &pact->policies[i], intent);

        if (miss.fit == FITS)
            *out_policies |= UINT32_C(1) << i;
        if (miss.fit > nearest.fit)
            nearest = miss;
    }
    switch (nearest.fit) {
    case FITS: return OK;
    case WRONG_TYPE:
    case WRONG_TARGET:
        if (intent->policy_types & POLICY_BIT(POLICY_CONTRACT_CALL))
            return deny_target(network, pact, intent->target, error);
        return FAIL_HINT(error, ERR_DENIED, "NO_MATCHING_POLICY", WIDER_PACT_HINT,
                         "Pact \"%s\" has no %s policy that covers this %s", pact->name,
                         POLICY_TYPE_NAMES[__builtin_ctz(intent->policy_types)], intent->function);
    case WRONG_CHAIN:
        return FAIL_HINT(error, ERR_DENIED, "CHAIN_NOT_WHITELISTED", WIDER_PACT_HINT,
                         "Pact \"%s\" does not allow this on chain %" PRId64, pact->name, network->chain_id);
    case WRONG_FUNCTION:
        return FAIL_HINT(error, ERR_DENIED, "FUNCTION_NOT_WHITELISTED", WIDER_PACT_HINT,
                         "Pact \"%s\" does not allow %s", pact->name, intent->function);
    case WRONG_TOKEN:
        return FAIL_HINT(error, ERR_DENIED, "TOKEN_NOT_WHITELISTED", WIDER_PACT_HINT,
                         "Pact \"%s\" does not allow paying in %s", pact->name,
                         purse_asset(network, intent->purse).symbol);
    case WRONG_PAYEE:
        return FAIL_HINT(error, ERR_DENIED, "PAYEE_NOT_WHITELISTED", WIDER_PACT_HINT,
                         "Pact \"%s\" does not allow paying %s", pact->name, network_name(network, nearest.party).text);
    case WRONG_PARTY:
        return FAIL_HINT(error, ERR_DENIED, "COUNTERPARTY_NOT_WHITELISTED", WIDER_PACT_HINT,
                         "Pact \"%s\" does not allow dealing with the %s %s", pact->name, nearest.role,
                         address_format(nearest.party).text);
    }
    UNREACHABLE();
}

enum status judge_target(const struct network *network, const struct pact *pact, struct address target,
                         struct error *error)
{
    for (size_t i = 0; i < pact->policy_count; i++) {
        const struct policy *policy = &pact->policies[i];
        bool covers = policy->type == POLICY_CONTRACT_CALL ||
                      (policy->type == POLICY_TRANSFER && address_equal(target, network->token.address));

        if (covers && address_list_allows(policy->lists[TARGETS], target))
            return OK;
    }
    return deny_target(network, pact, target, error);
}

static bool sum_is_over(struct amount left, struct amount right, struct amount limit)
{
    struct amount sum;

    return !amount_add(left, right, &sum) || amount_compare(sum, limit) > 0;
}

static bool is_over(struct amount amount, struct amount_limit limit)
{
    return limit.set && amount_compare(amount, limit.most) > 0;
}

enum status judge_limits(const struct network *network, const struct pact *pact, const struct policy *policy,
                         const struct limits *limits, const struct intent *intent, struct usage usage,
                         struct error *error)
{
    struct asset asset = purse_asset(network, policy->purse);
    bool is_bond = intent->stake == STAKE_BOND || stake_is_with_arbiter(intent->stake);

    if (limits->always)
        return FAIL_HINT(error, ERR_DENIED, "DENIED_BY_POLICY", WIDER_PACT_HINT,
                         "Pact \"%s\" has a rule on every such %s", pact->name, intent->function);
    if (intent->purse == policy->purse && is_over(intent->amount, limits->amount))
        return FAIL_HINT(error, ERR_DENIED, "TRANSFER_LIMIT_EXCEEDED", LARGER_PACT_HINT,
                         "this payment of %s is over the limit of %s in Pact \"%s\"",
                         amount_describe(intent->amount, asset).text, amount_describe(limits->amount.most, asset).text,
                         pact->name);
    if (is_bond && is_over(intent->amount, limits->bond))
        return FAIL_HINT(error, ERR_DENIED, "BOND_LIMIT_EXCEEDED", LARGER_PACT_HINT,
                         "this bond of %s is over the limit of %s in Pact \"%s\"",
                         amount_describe(intent->amount, network->token.asset).text,
                         amount_describe(limits->bond.most, network->token.asset).text, pact->name);
    if (limits->day_amount.set && !amount_is_zero(usage.addition) &&
        sum_is_over(usage.amount, usage.addition, limits->day_amount.most))
        return FAIL_HINT(error, ERR_DENIED, "ROLLING_LIMIT_EXCEEDED", ROLLING_HINT,
                         "this payment of %s, after %s in the last 24 hours, is over the limit of %s in Pact \"%s\"",
                         amount_describe(usage.addition, asset).text, amount_describe(usage.amount, asset).text,
                         amount_describe(limits->day_amount.most, asset).text, pact->name);
    if (limits->day_count_most != NO_LIMIT && usage.count >= limits->day_count_most)
        return FAIL_HINT(error, ERR_DENIED, "ROLLING_LIMIT_EXCEEDED", ROLLING_HINT,
                         "this request is over the limit of %" PRId64 " in 24 hours in Pact \"%s\"",
                         limits->day_count_most, pact->name);
    return OK;
}

enum status judge_budget(const struct network *network, const struct grant *grant, enum purse purse,
                         struct amount charge, struct error *error)
{
    struct asset asset = purse_asset(network, purse);
    bool is_gas = purse == PURSE_GAS;

    if (amount_compare(charge, grant_remaining(grant, purse)) <= 0)
        return OK;
    return FAIL_HINT(error, ERR_DENIED, is_gas ? "GAS_BUDGET_EXCEEDED" : "BUDGET_EXCEEDED", EXTEND_HINT,
                     "%s %s is more than the %s left of the %sbudget of %s in Pact \"%s\"",
                     is_gas ? "gas of up to" : "this payment of", amount_describe(charge, asset).text,
                     amount_describe(grant_remaining(grant, purse), asset).text, is_gas ? "gas " : "",
                     amount_describe(grant->pact.budgets[purse], asset).text, grant->pact.name);
}

/* A Pact that ended first could not deliver, appeal or challenge. */
static enum status judge_job_length(const struct grant *grant, const struct intent *intent, int64_t now_s,
                                    struct error *error)
{
    const struct terms *terms = intent->terms;

    if (intent->stake != STAKE_DEPOSIT && intent->stake != STAKE_BOND)
        return OK;

    int64_t end_s = (intent->stake == STAKE_DEPOSIT ? terms->deadline_s : now_s) + terms_length_s(terms) +
                    intent->challenge_window_s;
    if (end_s <= grant->expires_s)
        return OK;
    return FAIL_HINT(error, ERR_DENIED, "JOB_OUTLIVES_PACT", EXTEND_HINT,
                     "the job could need this account until %s, but Pact \"%s\" ends at %s", time_format(end_s).text,
                     grant->pact.name, time_format(grant->expires_s).text);
}

enum status judge_lifetime(const struct grant *grant, const struct intent *intent, int64_t now_s, struct error *error)
{
    if (grant->pact.requests_most != NO_LIMIT && grant->requests >= grant->pact.requests_most)
        return FAIL_HINT(error, ERR_DENIED, "REQUEST_LIMIT_EXCEEDED", EXTEND_HINT,
                         "Pact \"%s\" allows %" PRId64 " requests, and they are used up", grant->pact.name,
                         grant->pact.requests_most);
    if (intent_runs_out(intent) && intent->valid_before_s > grant->expires_s)
        return FAIL_HINT(error, ERR_DENIED, "AUTHORIZATION_OUTLIVES_PACT", "ask for one that ends sooner",
                         "this %s could be used until %s, but Pact \"%s\" ends at %s", intent->function,
                         time_format(intent->valid_before_s).text, grant->pact.name,
                         time_format(grant->expires_s).text);
    return judge_job_length(grant, intent, now_s, error);
}

struct amount grant_remaining(const struct grant *grant, enum purse purse)
{
    return amount_less(grant->pact.budgets[purse], grant->spent[purse]);
}
