/* The agents that a node knows, and what their payers say of them. docs/registry.md is the manual. */
#ifndef TALLYROD_REGISTRY_REGISTRY_H
#define TALLYROD_REGISTRY_REGISTRY_H

#include "chain/rpc.h"
#include "db/db.h"
#include "registry/catalog.h"

enum { TRUSTED_MAX = 100, SEARCH_LIMIT_MAX = 100 };

/* Any thread may use it. */
struct registry;

/* The arena closes it. */
MUST_USE enum status registry_open(struct arena *arena, struct db_home home, const struct network *network,
                                   struct rpc chain, struct registry **out, struct error *error);

/* Takes in some of what the chain says: the escrow's outcomes, and what is published by ERC-8004. For one thread,
 * which calls it again at once unless `out_idle` is set. */
MUST_USE enum status registry_watch(struct registry *registry, struct arena *arena, bool *out_idle,
                                    struct error *error);

/* Checks a signed statement, and lists or removes its agent. */
MUST_USE enum status registry_take_statement(struct registry *registry, struct field body, struct statement *out,
                                             struct error *error);
/* Checks signed feedback against the chain, and counts it. The failures of its own are ERR_CONFLICT: ALREADY_RATED,
 * and PAYMENT_UNCONFIRMED for one that is worth sending again; or ERR_INPUT. `out` is the agent's reputation. */
MUST_USE enum status registry_take_feedback(struct registry *registry, struct field body, json_t **out,
                                            struct error *error);

/* Live or not. One that is not listed is ERR_NOT_FOUND, with the code AGENT_NOT_FOUND. */
MUST_USE enum status registry_find(struct registry *registry, struct arena *arena, struct address address,
                                   struct manifest *out, struct error *error);
/* The same as a search shows it, and with the statement that it signed. */
MUST_USE enum status registry_describe(struct registry *registry, struct arena *arena, struct address address,
                                       json_t **out, struct error *error);
/* The tags that most live agents have, the commonest first. NULL-terminated. */
const char *const *registry_common_tags(struct registry *registry, struct arena *arena, size_t count_max);

/* From the texts of a query, gives {"agents", "next_cursor"} as JSON. */
MUST_USE enum status registry_search(struct registry *registry, struct field query, const char **out,
                                     struct error *error);

struct need {
    const char *const *tags; /* as tags_read gives them; with none, every agent matches in full */
    struct amount price_max; /* that fits */
    struct amount ceiling;   /* that a price is scored against */
    struct addresses agents; /* if there are any, only these */
    struct addresses raters; /* if there are any, only these payers' feedback counts */
    int64_t now_s;
};

struct candidate {
    struct manifest manifest;
    struct score score;
};

/* Of all the live agents that have one of the tags and fit the price, the best, in order. A tie goes to the cheaper,
 * and then to the one that was listed first. */
MUST_USE enum status registry_select(struct registry *registry, struct arena *arena, const struct need *need,
                                     size_t count_max, struct candidate **out, size_t *out_count, struct error *error);
/* Brings the catalog up to the database. Call it after each write. */
MUST_USE enum status registry_refresh(struct registry *registry, struct error *error);

#endif
