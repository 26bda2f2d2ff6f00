/* registry.db: the statements that stand, and every rating, with their sums for each agent and payer. */
#ifndef TALLYROD_REGISTRY_STORE_H
#define TALLYROD_REGISTRY_STORE_H

#include "db/db.h"
#include "registry/manifest.h"
#include "registry/reputation.h"

extern const struct db_schema REGISTRY_SCHEMA;

/* An agent's row. Its revision is raised above all others by each change to its statement or its ratings. */
struct agent_row {
    uint32_t number;
    int64_t revision;
    struct statement statement;
};

/* The same one again changes nothing. An older one is ERR_CONFLICT, with the code MANIFEST_OUTDATED. */
MUST_USE enum status agents_save(struct db_transaction *transaction, struct arena *arena,
                                 const struct statement *statement, int64_t now_s, struct error *error);
/* One that is not listed is ERR_NOT_FOUND, with the code AGENT_NOT_FOUND. */
MUST_USE enum status agents_find(struct db_transaction *transaction, struct arena *arena, struct address address,
                                 struct agent_row *out, struct error *error);
MUST_USE enum status agents_read(struct db_transaction *transaction, struct arena *arena, uint32_t number,
                                 struct agent_row *out, struct error *error);
/* The next few that have changed, in the order of their revisions. */
MUST_USE enum status agents_read_changed(struct db_transaction *transaction, struct arena *arena, int64_t revision,
                                         struct agent_row **out, size_t *out_count, struct error *error);

/* Whose word a rating is, from the weakest. The numbers are stored. */
enum rater { RATER_ESCROW, RATER_ORCHESTRATOR, RATER_PAYER };

/* What became of one payment or job. */
struct rating {
    const char *payment; /* in one spelling, so that it counts once */
    struct address agent;
    struct address payer;
    struct amount amount;
    int64_t block; /* in which the chain showed it */
    bool is_success;
    int64_t stars;      /* or 0 */
    int64_t latency_ms; /* or 0 */
    enum rater rater;
};

/* It takes the place of a weaker one for the same payment. Any other repeat is ERR_CONFLICT, ALREADY_RATED. */
MUST_USE enum status ratings_add(struct db_transaction *transaction, struct arena *arena, const struct rating *rating,
                                 struct error *error);
MUST_USE enum status ratings_find(struct db_transaction *transaction, struct arena *arena, const struct rating *key,
                                  struct rating *out, bool *out_is_found, struct error *error);
MUST_USE enum status ratings_roll_back(struct db_transaction *transaction, struct arena *arena, int64_t last_block,
                                       struct error *error);

/* From all of its payers. */
MUST_USE enum status ratings_read_standing(struct db_transaction *transaction, struct arena *arena,
                                           struct address agent, struct standing *out, struct error *error);

struct payer_sums {
    uint32_t number; /* the agent's */
    struct tally tally;
    struct amount volume;
};

/* For each listed agent that it has rated. */
MUST_USE enum status ratings_read_payer(struct db_transaction *transaction, struct arena *arena, struct address payer,
                                        struct payer_sums **out, size_t *out_count, struct error *error);

#endif
