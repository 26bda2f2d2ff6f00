/* Asking a node about jobs. Nothing here is checked against the chain: market.h does that. */
#ifndef TALLYROD_MARKET_BOARD_H
#define TALLYROD_MARKET_BOARD_H

#include "blob/remote.h"
#include "market/index.h"
#include "market/vote.h"

enum { PAGE_JOBS_MAX = 100 };

struct job_page {
    struct job *jobs;
    size_t count;
    json_t *json;
    int64_t next_before_id; /* 0 on the last page */
};

/* The last block that the node has indexed. Also checks that it serves this network. */
MUST_USE enum status board_read_cursor(struct blob_remote node, struct arena *arena, const struct network *network,
                                       int64_t *out, struct error *error);
MUST_USE enum status board_get_job(struct blob_remote node, struct arena *arena, int64_t id, struct job *out,
                                   struct error *error);
/* A `before_id` or `limit` of 0 has its default. It does not filter by the kind or the reward. */
MUST_USE enum status board_list_jobs(struct blob_remote node, struct arena *arena, struct job_filter filter,
                                     struct job_page *out, struct error *error);

/* A page of the runs that wait for a client, newest first. `before_id` is moved on to the next page, or to 0. */
MUST_USE enum status board_list_queued_runs(struct blob_remote node, struct arena *arena, int64_t *before_id,
                                            struct field *out, struct error *error);
/* Fails as runs_claim does. */
MUST_USE enum status board_claim_run(struct blob_remote node, struct arena *arena, int64_t id, struct hash claimant,
                                     struct error *error);

/* Leaves `vote` with the node, unless it is NULL, and reads the quorum. */
MUST_USE enum status board_exchange_votes(struct blob_remote node, struct arena *arena, int64_t job_id,
                                          const struct signed_vote *vote, struct quorum *out, struct error *error);
MUST_USE enum status board_post_decline(struct blob_remote node, struct arena *arena, int64_t job_id,
                                        struct address provider, const char *reason, struct bytes signature,
                                        struct error *error);

/* Any other route that needs no sign-in: a GET, or with a body a POST. Each is safe to repeat. */
MUST_USE enum status board_request(struct blob_remote node, struct arena *arena, const char *path, const json_t *body,
                                   struct field *out, struct error *error);
/* Gives a field reader's failure as the node's. */
MUST_USE static inline enum status board_blame_node(enum status status, struct error *error)
{
    if (status == OK)
        return OK;
    return FAIL_HINT(error, ERR_REMOTE, "BAD_REPLY", "check node_url in the network file",
                     "the node sent a reply that cannot be read: %s", error->detail);
}

#endif
