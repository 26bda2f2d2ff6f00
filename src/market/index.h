/* The node's index of the escrow. It keeps each event as the chain gave it, and a job is always rebuilt from those,
 * so rolling back is only deleting events. */
#ifndef TALLYROD_MARKET_INDEX_H
#define TALLYROD_MARKET_INDEX_H

#include "chain/follower.h"
#include "market/job.h"

extern const struct db_schema INDEX_SCHEMA;

/* The database also holds the mailbox. The arena closes it. */
MUST_USE enum status index_open(struct arena *arena, struct db_home home, const struct network *network,
                                struct db **out, struct error *error);
struct follower index_follower(struct db *db, struct rpc rpc, const struct network *network);

/* With its history. */
MUST_USE enum status index_load_job(struct db_transaction *transaction, struct arena *arena, struct asset asset,
                                    int64_t id, struct job *out, struct error *error);

enum { SEARCH_WORDS_MAX = 4, SEARCHED_BYTES_MAX = 1000 };

struct job_filter {
    enum job_status status; /* JOB_NONE for any */
    int64_t due_by_s;       /* if not 0, only jobs that hold money, and that anyone could move on at that time */
    struct address client;  /* each of these five is left zero for any */
    struct address provider;
    struct address evaluator;
    const char *kind;
    struct amount reward_min;
    struct addresses parties; /* one of which is its client or its provider; or none */
    const char *search;       /* words that are all in its kind, or the start of its task; or NULL */
    bool is_listed;           /* only jobs whose specification the node has */
    int64_t before_id;
    int64_t limit;
};

/* The ids, newest first, are in the first column. */
MUST_USE enum status index_find_jobs(struct db_transaction *transaction, struct arena *arena, struct job_filter filter,
                                     struct db_rows *out, struct error *error);

#endif
