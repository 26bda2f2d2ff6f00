/* What one account must remember across a crash, written before the transaction that depends on it.
 * Everything else about its progress is read back from the chain. */
#ifndef TALLYROD_MARKET_JOURNAL_H
#define TALLYROD_MARKET_JOURNAL_H

#include "db/db.h"
#include "market/vote.h"

struct journal {
    struct db *db;
    const char *folder;
};

/* In a folder under `state_folder`, for this escrow and account. The arena closes it. */
MUST_USE enum status journal_open(struct arena *arena, const char *state_folder, const struct network *network,
                                  struct address account, struct journal *out, struct error *error);

/* Waits for a lock among all the threads and processes that share the journal, and holds it until the arena is reset.
 * `slot` is one byte of what is to be locked, so that the lock files are few. */
MUST_USE enum status journal_take_turn(struct journal journal, struct arena *arena, const char *kind, uint8_t slot,
                                       struct error *error);

struct bid {
    struct hash salt; /* zero if there is no bid */
    int64_t opened_block;
    bool by_hand;          /* a person's, which a provider's loop leaves alone */
    int64_t deliver_by_s;  /* the last second of its delivery window, once it has won; or 0 */
    struct hash work_hash; /* of the finished deliverable, or zero */
};

MUST_USE enum status journal_read_bid(struct journal journal, struct arena *arena, const struct job *job,
                                      struct bid *out, struct error *error);
MUST_USE enum status journal_save_bid(struct journal journal, const struct job *job, const struct bid *bid,
                                      struct error *error);

/* The ids of the jobs that this account has bid for or posted once, newest first, are in the first column. */
MUST_USE enum status journal_list_jobs(struct journal journal, struct arena *arena, int64_t limit, struct db_rows *out,
                                       struct error *error);

/* A vote is kept with its job's terms, so that it can be relayed when the node is down. */
MUST_USE enum status journal_save_vote(struct journal journal, struct arena *arena, const struct job *job,
                                       const struct signed_vote *vote, struct error *error);
/* The vote on this job's present deliverable, if there is one. */
MUST_USE enum status journal_read_vote(struct journal journal, struct arena *arena, const struct job *job,
                                       bool *out_found, struct signed_vote *out, struct error *error);
/* The id and terms of each job that has a vote here. */
MUST_USE enum status journal_list_voted(struct journal journal, struct arena *arena, struct job **out,
                                        size_t *out_count, struct error *error);
MUST_USE enum status journal_forget_vote(struct journal journal, int64_t job_id, struct error *error);

extern const struct db_schema JOURNAL_SCHEMA;

#endif
