/* The node's routes, which openapi.json and docs/node.md describe. */
#ifndef TALLYROD_NODE_ROUTES_H
#define TALLYROD_NODE_ROUTES_H

#include "chain/follower.h"
#include "db/lock.h"
#include "node/events.h"
#include "node/library.h"
#include "node/node.h"
#include "registry/registry.h"

/* What each handler is given as its service. */
struct node {
    const struct network *network;
    const struct node_settings *settings;
    struct rpc chain;
    struct db *index;
    struct db *records;
    struct db_lock *lead; /* of the nodes that share the stores, its holder follows the chain */
    struct registry *registry;
    struct library library;
    struct readers job_readers;
    struct readers task_readers;
    struct orchestrator *orchestrator; /* or NULL */
    struct follower ledger;            /* with no database, if the network has no vault */
    struct follower follower;
    _Atomic bool is_following;     /* its last try at the chain succeeded */
    int64_t stalled_ms;            /* when those began to fail; the follower's own */
    _Atomic int64_t chain_skew_s;  /* how far the chain's clock is ahead of ours, */
    _Atomic int64_t skew_stale_ms; /* and when to ask it again */
    bool is_private;               /* only this machine can reach it */
};

extern const struct http_route NODE_ROUTES[];
extern const size_t NODE_ROUTE_COUNT;
extern const size_t NODE_ROUTES_WITHOUT_JOBS; /* which come first */

typedef enum status node_handler(void *service, struct http_request *request, struct error *error);

/* upkeep.c */
MUST_USE enum status node_check_ready(void *service, struct arena *arena, struct error *error);
MUST_USE enum status node_measure(void *service, struct buffer *text, struct error *error);
MUST_USE enum status node_drop_old(struct node *node, struct arena *arena, bool *out_idle, struct error *error);

/* routes_jobs.c */
node_handler get_jobs, get_board, get_job, post_listing;
/* routes_mailbox.c */
node_handler get_votes, post_vote, post_decline;
/* routes_blobs.c */
node_handler get_blob, post_blob, post_delivery;
/* calldata_post.c, calldata_steps.c */
node_handler get_post_calldata, post_post_calldata, get_job_calldata, get_withdraw_calldata;
/* routes_participants.c */
node_handler get_participants, post_registration;
/* routes_registry.c */
node_handler get_agents, get_agent, post_agent, post_feedback;
/* routes_tasks.c */
node_handler get_orchestrator, post_task, get_tasks, get_task, get_task_output, get_task_events;
node_handler post_task_approval, post_task_rejection, post_task_cancellation, get_vault, get_ledger;
MUST_USE enum status node_feed_task_reader(void *node, struct reader *reader, struct error *error);
/* routes_overview.c */
node_handler get_overview, get_activity;
/* routes_dashboard.c */
node_handler get_page, get_asset, get_dashboard;
node_handler post_stellar_call;
/* routes_evidence.c */
node_handler get_shown_holdouts, get_shown_holdout, get_shown_entries, get_shown_receipt, get_shown_checkpoint;
/* routes_runs.c */
node_handler get_runs, get_run, post_trigger, post_claim, post_entries;

#endif
