/* A Pact's document: what its owner allows an agent to have signed. docs/pacts.md gives the format. */
#ifndef TALLYROD_WALLET_PACT_H
#define TALLYROD_WALLET_PACT_H

#include "wallet/intent.h"

enum { POLICIES_MAX = 32, POLICY_LIST_MAX = 1024, NO_LIMIT = -1 };

/* A list that is left out has no items, and matches anything. */
struct address_list {
    const struct address *items;
    size_t count;
};

struct name_list {
    const char *const *items;
    size_t count;
};

/* The lists of addresses in `when`. */
enum list { TARGETS, TOKENS, PAYEES, CLIENTS, PROVIDERS, COMMITTEES, ARBITERS, LIST_COUNT };

struct amount_limit {
    bool set;
    struct amount most;
};

/* `deny_if` or `review_if`. */
struct limits {
    bool always;
    struct amount_limit amount;
    struct amount_limit bond;
    struct amount_limit day_amount;
    int64_t day_count_most;
};

struct policy {
    size_t place; /* in the document that it was read from */
    enum policy_type type;
    const int64_t *chains;
    size_t chain_count;
    struct name_list functions;
    struct address_list lists[LIST_COUNT];
    enum purse purse; /* that its amounts are in */
    struct limits deny;
    struct limits review;
};

struct pact {
    const char *name;
    const char *account;
    int64_t lifetime_s;
    struct amount budgets[PURSE_COUNT];
    int64_t requests_most;
    const struct policy *policies;
    size_t policy_count;
};

extern const char *const POLICY_TYPE_NAMES[];
extern const char *const LIST_KEYS[LIST_COUNT];

bool address_list_allows(struct address_list list, struct address address);
/* A list that is left out covers all but the two that spend other people's money at no charge. */
bool policy_covers_function(const struct policy *policy, const char *function);
bool limits_are_set(const struct limits *limits);

MUST_USE enum status pact_from_json(const struct network *network, struct field document, struct pact *out,
                                    struct error *error);
/* With addresses in place of names, so that a later change to the network file cannot widen it. */
json_t *pact_to_json(struct arena *arena, const struct network *network, const struct pact *pact);

/* Adds to the budgets and the count from {"budget", "gas_budget", "max_requests", "expires_in"}, which are written as
 * in a Pact. `out_more_s` is the time to add. */
MUST_USE enum status pact_extend(const struct network *network, struct field additions, struct pact *pact,
                                 int64_t *out_more_s, struct error *error);

#endif
