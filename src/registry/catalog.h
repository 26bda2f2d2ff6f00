/* The listed agents, in memory, so that a search costs about as much as its page.
 *
 * Each tag has a list of its agents' ranks, in order, and one more list has every agent's. A rank is one number that
 * sorts by reputation and then by seniority, so it is also a cursor that stays good while the lists change. */
#ifndef TALLYROD_REGISTRY_CATALOG_H
#define TALLYROD_REGISTRY_CATALOG_H

#include "registry/manifest.h"
#include "registry/reputation.h"

/* An agent's number is below the first. */
enum { CATALOG_AGENTS_MAX = 200000, RANK_NUMBER_BITS = 24, RANK_MAX = ((REPUTATION_MAX + 1) << RANK_NUMBER_BITS) - 1 };

/* Any thread may use it. The arena frees it. */
struct catalog *catalog_open(struct arena *arena, struct asset asset);

/* Replaces what it has for that number. With no manifest, it only removes. */
void catalog_put(struct catalog *catalog, struct arena *arena, uint32_t number, const struct manifest *manifest,
                 const struct standing *standing);

/* As a JSON object. False if no agent has that number. */
MUST_USE bool catalog_write(struct catalog *catalog, uint32_t number, int64_t now_s, struct buffer *out);

/* For qsort, of numbers or of structures that start with one. */
int catalog_compare_numbers(const void *left, const void *right);

struct rated_agent {
    uint32_t number;
    struct standing standing;
};

/* Whom a user trusts. Both lists are in the order of the agents' numbers. */
struct trusted {
    bool limits_agents;
    const uint32_t *agents;
    size_t agent_count;
    bool limits_raters;
    const struct rated_agent *rated; /* by those raters; any other agent has no record */
    size_t rated_count;
};

struct filter {
    const char *const *tags; /* as tags_read gives them, or NULL */
    bool has_price_max;
    struct amount price_max;
    unsigned protocols; /* it must take one of these, if there are any */
    int reputation_min;
    int64_t live_after_s; /* -1 for any */
};

struct page {
    int64_t after; /* a rank, or -1 for the start */
    size_t count_max;
    int64_t now_s;
};

/* Writes those that have every tag, best first, as JSON objects with commas between. Gives the `after` of the next
 * page, or -1 if there is none. */
int64_t catalog_search(struct catalog *catalog, struct arena *arena, const struct filter *filter,
                       const struct trusted *trust, struct page page, struct buffer *out);

struct choice {
    uint32_t number;
    struct amount price;
    struct score score;
};

/* The best scores of those that have any of the tags. Gives how many it put in `out`. */
size_t catalog_select(struct catalog *catalog, const struct filter *filter, const struct trusted *trust,
                      struct amount ceiling, struct choice *out, size_t count_max);

/* The tags that most live agents have, the commonest first. NULL-terminated. */
const char *const *catalog_common_tags(struct catalog *catalog, struct arena *arena, int64_t now_s, size_t count_max);

#endif
