#include "wallet/pact.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"

enum { NAME_BYTES_MAX = 120, LIFETIME_S_DEFAULT = 30 * 24 * 3600 };

/* A tenth of an ether, or 10 lumens. */
#define LUMENS_BUDGET_DEFAULT amount_from_units(100000000)
#define GAS_BUDGET_DEFAULT amount_from_units(UINT64_C(100000000000000000))

const char *const POLICY_TYPE_NAMES[] = {"contract_call", "transfer", "payment", "message", NULL};
const char *const LIST_KEYS[LIST_COUNT] = {"target_in",   "token_in",     "payee_in",  "client_in",
                                           "provider_in", "committee_in", "arbiter_in"};

bool address_list_allows(struct address_list list, struct address address)
{
    for (size_t i = 0; i < list.count; i++) {
        if (address_equal(list.items[i], address))
            return true;
    }
    return list.count == 0;
}

bool policy_covers_function(const struct policy *policy, const char *function)
{
    for (size_t i = 0; i < policy->functions.count; i++) {
        if (text_equal(policy->functions.items[i], function))
            return true;
    }
    return policy->functions.count == 0 && !text_equal(function, VAULT_PAYMENT) && !text_equal(function, VAULT_VOUCHER);
}

bool limits_are_set(const struct limits *limits)
{
    return limits->always || limits->amount.set || limits->bond.set || limits->day_amount.set ||
           limits->day_count_most != NO_LIMIT;
}

/* In a limit, null or an empty list could be meant as "nothing" or as "no limit", so neither is accepted. */
static bool is_written(struct field field)
{
    return field.value != NULL;
}

static enum status read_count(struct field list, size_t *out, struct error *error)
{
    *out = 0;
    if (!is_written(list))
        return OK;
    TRY(field_array(list, POLICY_LIST_MAX, out, error));
    if (*out == 0)
        return FAIL_FIELD(list, error, "the list is empty; leave it out to match anything, or remove the policy");
    return OK;
}

static enum status read_address(const struct network *network, struct field field, struct address *out,
                                struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    text = text_trim(field.arena, text);
    if (strcasecmp(text, family_coin(network->family).symbol) == 0 ||
        text_equal(text, address_format(native_token_address()).text))
        *out = native_token_address();
    else if (strcasecmp(text, "permit2") == 0)
        *out = permit2_address();
    else
        return network_read_address(network, field, out, error);
    return OK;
}

/* So that one document serves networks with and without the contracts that are optional. */
static bool names_absent_contract(const struct network *network, struct field field)
{
    return json_is_string(field.value) &&
           network_lacks(network, text_trim(field.arena, json_string_value(field.value)));
}

/* Left empty, a list would match anything. */
static enum status refuse_emptied(struct field list, struct error *error)
{
    return FAIL_FIELD(list, error, "it names only %s%s, which the network file does not have",
                      json_string_value(field_at(list, 0).value), json_array_size(list.value) > 1 ? " and others" : "");
}

static bool was_emptied(struct field written, struct address_list list)
{
    return is_written(written) && list.count == 0;
}

static struct field targets_of(struct field policy)
{
    return field_get(field_get(policy, "when"), LIST_KEYS[TARGETS]);
}

static enum status read_addresses(const struct network *network, struct field list, struct address_list *out,
                                  struct error *error)
{
    size_t written;

    TRY(read_count(list, &written, error));

    struct address *items = ARENA_NEW(list.arena, struct address, written);
    *out = (struct address_list){.items = items};
    for (size_t i = 0; i < written; i++) {
        if (!names_absent_contract(network, field_at(list, i)))
            TRY(read_address(network, field_at(list, i), &items[out->count++], error));
    }
    return OK;
}

static enum status read_functions(enum policy_type type, struct field list, struct name_list *out, struct error *error)
{
    TRY(read_count(list, &out->count, error));

    const char *const *known = out->count > 0 ? intent_function_names(list.arena, type) : NULL;
    const char **items = ARENA_NEW(list.arena, const char *, out->count);
    for (size_t i = 0; i < out->count; i++) {
        size_t index;

        TRY(field_choice(field_at(list, i), known, &index, error));
        items[i] = known[index];
    }
    out->items = items;
    return OK;
}

static enum status read_chains(struct field list, struct policy *out, struct error *error)
{
    TRY(read_count(list, &out->chain_count, error));

    int64_t *chains = ARENA_NEW(list.arena, int64_t, out->chain_count);
    for (size_t i = 0; i < out->chain_count; i++)
        TRY(field_integer(field_at(list, i), 1, INT64_MAX, &chains[i], error));
    out->chains = chains;
    return OK;
}

static enum status read_when(const struct network *network, struct field when, struct policy *out, struct error *error)
{
    if (is_written(when))
        TRY(field_object(when,
                         KEYS("chain_in", "function_in", LIST_KEYS[TARGETS], LIST_KEYS[TOKENS], LIST_KEYS[PAYEES],
                              LIST_KEYS[CLIENTS], LIST_KEYS[PROVIDERS], LIST_KEYS[COMMITTEES], LIST_KEYS[ARBITERS]),
                         error));
    TRY(read_chains(field_get(when, "chain_in"), out, error));
    TRY(read_functions(out->type, field_get(when, "function_in"), &out->functions, error));
    for (size_t i = 0; i < LIST_COUNT; i++) {
        struct field list = field_get(when, LIST_KEYS[i]);

        TRY(read_addresses(network, list, &out->lists[i], error));
        if (i != TARGETS && was_emptied(list, out->lists[i]) &&
            !was_emptied(field_get(when, LIST_KEYS[TARGETS]), out->lists[TARGETS]))
            return refuse_emptied(list, error);
        if (i >= CLIENTS && out->lists[i].count > 0 && out->type != POLICY_CONTRACT_CALL)
            return FAIL_FIELD(list, error,
                              "only a contract_call shows a job's parties, so it would limit nothing here");
    }
    if (out->lists[PROVIDERS].count > 0 && !policy_covers_function(out, "release"))
        return FAIL_FIELD(field_get(when, LIST_KEYS[PROVIDERS]), error,
                          "only a release shows its provider, so it would limit nothing here");
    if (out->type == POLICY_CONTRACT_CALL && !is_written(field_get(when, LIST_KEYS[TARGETS])))
        return FAIL_FIELD(when, error, "a contract_call policy must name its contracts in target_in");
    if (!address_list_allows(out->lists[TOKENS], network->token.address) &&
        address_list_allows(out->lists[TOKENS], native_token_address()))
        out->purse = PURSE_NATIVE;
    return OK;
}

static enum status read_limit(struct asset asset, struct field field, struct amount_limit *out, struct error *error)
{
    out->set = is_written(field);
    return out->set ? field_amount(field, asset, &out->most, error) : OK;
}

static enum status read_most(struct field field, int64_t *out, struct error *error)
{
    *out = NO_LIMIT;
    return is_written(field) ? field_integer(field, 0, INT64_C(1) << 53, out, error) : OK;
}

static enum status read_limits(const struct network *network, const struct policy *policy, struct field field,
                               struct limits *out, struct error *error)
{
    struct asset asset = purse_asset(network, policy->purse);
    struct field rolling = field_get(field, "rolling_24h");
    struct field bond = field_get(field, "bond_gt");

    if (is_written(field))
        TRY(field_object(field, KEYS("always", "amount_gt", "bond_gt", "rolling_24h"), error));
    if (is_written(rolling))
        TRY(field_object(rolling, KEYS("amount_gt", "tx_count_gt"), error));
    if (is_written(field_get(field, "always")))
        TRY(field_bool(field_get(field, "always"), &out->always, error));
    if (is_written(bond) && policy->type != POLICY_CONTRACT_CALL)
        return FAIL_FIELD(bond, error, "only a contract_call shows a bond, so it would limit nothing here");
    TRY(read_limit(asset, field_get(field, "amount_gt"), &out->amount, error));
    TRY(read_limit(network->token.asset, bond, &out->bond, error));
    TRY(read_limit(asset, field_get(rolling, "amount_gt"), &out->day_amount, error));
    return read_most(field_get(rolling, "tx_count_gt"), &out->day_count_most, error);
}

static enum status read_policy(const struct network *network, struct field field, struct policy *out,
                               struct error *error)
{
    size_t type;

    TRY(field_object(field, KEYS("type", "when", "deny_if", "review_if"), error));
    TRY(field_choice(field_get(field, "type"), POLICY_TYPE_NAMES, &type, error));
    out->type = (enum policy_type)type;
    TRY(read_when(network, field_get(field, "when"), out, error));
    TRY(read_limits(network, out, field_get(field, "deny_if"), &out->deny, error));
    return read_limits(network, out, field_get(field, "review_if"), &out->review, error);
}

/* One whose targets are all absent can match nothing, and is left out. */
static enum status read_policies(const struct network *network, struct field list, struct pact *out,
                                 struct error *error)
{
    size_t written;

    TRY(field_array(list, POLICIES_MAX, &written, error));

    struct policy *policies = ARENA_NEW(list.arena, struct policy, written);
    out->policies = policies;
    for (size_t i = 0; i < written; i++) {
        struct policy policy = {.place = i};

        TRY(read_policy(network, field_at(list, i), &policy, error));
        if (!was_emptied(targets_of(field_at(list, i)), policy.lists[TARGETS]))
            policies[out->policy_count++] = policy;
    }
    return written > 0 && out->policy_count == 0 ? refuse_emptied(targets_of(field_at(list, 0)), error) : OK;
}

/* "1" cannot be a limit on both a dollar and an ether. */
static enum status check_units(const struct network *network, const struct pact *pact, struct error *error)
{
    for (size_t i = 0; i < pact->policy_count && !amount_is_zero(pact->budgets[PURSE_NATIVE]); i++) {
        const struct policy *policy = &pact->policies[i];
        bool limits_amounts = policy->deny.amount.set || policy->deny.day_amount.set || policy->review.amount.set ||
                              policy->review.day_amount.set;

        if (limits_amounts && policy->type == POLICY_TRANSFER && policy->purse == PURSE_TOKEN &&
            address_list_allows(policy->lists[TOKENS], native_token_address()))
            return FAIL(error, ERR_INPUT, "BAD_FIELD",
                        "policies[%zu].when.token_in: the Pact can also spend %s, so name the one asset that this "
                        "policy's amounts are in",
                        policy->place, family_coin(network->family).symbol);
    }
    return OK;
}

static enum status read_name(struct field field, const char **out, struct error *error)
{
    TRY(field_text(field, out, error));
    *out = text_trim(field.arena, *out);
    if (**out == '\0' || strlen(*out) > NAME_BYTES_MAX)
        return FAIL_FIELD(field, error, "must have 1 to %d characters", NAME_BYTES_MAX);
    return OK;
}

static enum status read_amount_into(struct field field, struct asset asset, struct amount *out, struct error *error)
{
    return is_written(field) ? field_amount(field, asset, out, error) : OK;
}

/* `budget` is an amount of the token, an amount that ends in ETH, or an object with an amount for each symbol. */
static enum status read_budgets(const struct network *network, struct field document, struct amount out[PURSE_COUNT],
                                struct error *error)
{
    struct field budget = field_get(document, "budget");
    struct asset token = network->token.asset;

    if (json_is_object(budget.value)) {
        TRY(field_object(budget, KEYS(token.symbol, family_coin(network->family).symbol), error));
        TRY(read_amount_into(field_get(budget, token.symbol), token, &out[PURSE_TOKEN], error));
        TRY(read_amount_into(field_get(budget, family_coin(network->family).symbol), family_coin(network->family),
                             &out[PURSE_NATIVE], error));
    } else if (network_amount_is_native(network, budget)) {
        TRY(field_amount(budget, family_coin(network->family), &out[PURSE_NATIVE], error));
    } else {
        TRY(read_amount_into(budget, token, &out[PURSE_TOKEN], error));
    }
    return read_amount_into(field_get(document, "gas_budget"), family_coin(network->family), &out[PURSE_GAS], error);
}

enum status pact_from_json(const struct network *network, struct field document, struct pact *out, struct error *error)
{
    struct field lifetime = field_get(document, "expires_in");

    *out = (struct pact){.lifetime_s = LIFETIME_S_DEFAULT,
                         .budgets[PURSE_GAS] =
                             network->family == FAMILY_STELLAR ? LUMENS_BUDGET_DEFAULT : GAS_BUDGET_DEFAULT};
    TRY(field_object(document,
                     KEYS("name", "account", "expires_in", "budget", "gas_budget", "max_requests", "policies"), error));
    TRY(read_name(field_get(document, "name"), &out->name, error));
    TRY(read_name(field_get(document, "account"), &out->account, error));
    if (is_written(lifetime))
        TRY(field_duration(lifetime, &out->lifetime_s, error));
    if (out->lifetime_s == 0)
        return FAIL_FIELD(lifetime, error, "a Pact must last longer than no time at all");
    TRY(read_budgets(network, document, out->budgets, error));
    TRY(read_most(field_get(document, "max_requests"), &out->requests_most, error));
    TRY(read_policies(network, field_get(document, "policies"), out, error));
    return check_units(network, out, error);
}

enum status pact_extend(const struct network *network, struct field additions, struct pact *pact, int64_t *out_more_s,
                        struct error *error)
{
    struct amount more[PURSE_COUNT] = {AMOUNT_ZERO};
    struct field requests = field_get(additions, "max_requests");
    int64_t more_requests;

    TRY(field_object(additions, KEYS("expires_in", "budget", "gas_budget", "max_requests"), error));
    if (json_object_size(additions.value) == 0)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "there is nothing to add");
    *out_more_s = 0;
    if (is_written(field_get(additions, "expires_in")))
        TRY(field_duration(field_get(additions, "expires_in"), out_more_s, error));
    TRY(read_budgets(network, additions, more, error));
    for (size_t i = 0; i < PURSE_COUNT; i++) {
        if (!amount_add(pact->budgets[i], more[i], &pact->budgets[i]))
            return FAIL(error, ERR_INPUT, "BAD_AMOUNT", "the budget would be too large to hold");
    }
    TRY(read_most(requests, &more_requests, error));
    if (more_requests != NO_LIMIT &&
        (pact->requests_most == NO_LIMIT || pact->requests_most > INT64_C(1) << 52 || more_requests > INT64_C(1) << 52))
        return FAIL_FIELD(requests, error, "the Pact has no limit on its requests that could be raised");
    if (more_requests != NO_LIMIT)
        pact->requests_most += more_requests;
    return check_units(network, pact, error);
}
