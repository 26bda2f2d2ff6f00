#include "node/node.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/stop.h"
#include "chain/chain.h"
#include "market/index.h"
#include "market/records.h"
#include "node/librarian.h"
#include "node/publisher.h"
#include "node/routes.h"
#include "task/orchestrator.h"
#include "task/vault_ledger.h"

enum { EVENTS_REST_MS = 50, TASKS_REST_MS = 50, LIBRARY_REST_MS = 500, RETENTION_REST_MS = 600 * 1000 };
enum { LEAD_SLOT = 1, STALLED_MS_MAX = 5000 };

/* Something that the node does round after round, on a thread of its own. */
struct chore {
    const char *activity;
    enum status (*step)(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error);
    int64_t rest_ms;   /* when it is idle, or has failed */
    int64_t share;     /* of a librarian */
    bool is_everyones; /* and not the leader's alone */
    struct node *node;
    pthread_t thread;
};

/* A leader that cannot follow lets another lead, and stays out of the way until it can reach the chain again. */
static enum status follow_chain(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    struct node *node = chore->node;
    bool has_jobs = !network_lacks(node->network, "escrow");
    bool leads = db_lock_is_held(node->lead);
    struct block head;

    if (!leads && node->is_following)
        return OK;

    enum status status = leads && has_jobs ? follower_step(&node->follower, arena, out_idle, error)
                                           : chain_head(node->chain, arena, &head, error);
    if (status != OK && node->is_following)
        node->stalled_ms = clock_monotonic_ms();
    node->is_following = status == OK;
    if (status != OK && clock_monotonic_ms() - node->stalled_ms >= STALLED_MS_MAX)
        db_lock_stand_aside(node->lead);
    TRY(status);
    return leads ? librarian_read_new(&node->library, arena, out_idle, error) : OK;
}

static enum status fetch_specs(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    return librarian_fetch_missing(&chore->node->library, chore->share, arena, out_idle, error);
}

static enum status publish_blobs(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    return publisher_catch_up(&chore->node->library, arena, out_idle, error);
}

static enum status send_events(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    struct node *node = chore->node;

    TRY(events_deliver(&node->job_readers, node->index, arena, out_idle, error));
    return readers_serve(&node->task_readers, node_feed_task_reader, node, error);
}

static enum status follow_vault(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    return chore->node->ledger.db != NULL ? follower_step(&chore->node->ledger, arena, out_idle, error) : OK;
}

static enum status start_tasks(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    *out_idle = true;
    return chore->node->orchestrator != NULL ? orchestrator_dispatch(chore->node->orchestrator, arena, error) : OK;
}

static enum status watch_agents(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    struct node *node = chore->node;

    return db_lock_is_held(node->lead) ? registry_watch(node->registry, arena, out_idle, error)
                                       : registry_refresh(node->registry, error);
}

static enum status drop_old(const struct chore *chore, struct arena *arena, bool *out_idle, struct error *error)
{
    return node_drop_old(chore->node, arena, out_idle, error);
}

static void *run_chore(void *context)
{
    const struct chore *chore = context;
    struct log_repeats repeats = {0};
    struct error error;
    bool rests;

    do {
        struct arena round = {0};
        bool idle = true;
        bool is_due = chore->is_everyones || db_lock_is_held(chore->node->lead);
        enum status status = is_due ? chore->step(chore, &round, &idle, &error) : OK;

        log_round(&repeats, status, &error, chore->activity);
        arena_reset(&round);
        rests = idle || status != OK;
    } while (stop_or_sleep(rests ? chore->rest_ms : 0, &error) == OK);
    return NULL;
}

static void run_chores(struct node *node)
{
    struct chore chores[7 + LIBRARIAN_COUNT] = {
        {.activity = "following the chain",
         .step = follow_chain,
         .rest_ms = node->network->poll_ms,
         .is_everyones = true},
        {.activity = "following agents on the chain",
         .step = watch_agents,
         .rest_ms = node->network->poll_ms,
         .is_everyones = true},
        {.activity = "following the vault", .step = follow_vault, .rest_ms = node->network->poll_ms},
        {.activity = "starting tasks", .step = start_tasks, .rest_ms = TASKS_REST_MS, .is_everyones = true},
        {.activity = "dropping old records", .step = drop_old, .rest_ms = RETENTION_REST_MS, .is_everyones = true},
        {.activity = "publishing blobs", .step = publish_blobs, .rest_ms = LIBRARY_REST_MS},
        {.activity = "sending events", .step = send_events, .rest_ms = EVENTS_REST_MS, .is_everyones = true},
    };

    for (size_t i = 0; i < COUNT_OF(chores); i++) {
        if (chores[i].step == NULL)
            chores[i] = (struct chore){.activity = "fetching specifications",
                                       .step = fetch_specs,
                                       .rest_ms = LIBRARY_REST_MS,
                                       .share = (int64_t)i % LIBRARIAN_COUNT};
        chores[i].node = node;
        INVARIANT(pthread_create(&chores[i].thread, NULL, run_chore, &chores[i]) == 0);
    }
    for (size_t i = 0; i < COUNT_OF(chores); i++)
        INVARIANT(pthread_join(chores[i].thread, NULL) == 0);
}

static enum status open_state(struct arena *arena, struct node *node, struct error *error)
{
    const struct node_settings *settings = node->settings;
    struct db_home home = settings->home;
    const char *folder = network_folder(arena, node->network, home.folder);

    TRY(folder_create(folder, error));
    TRY_IN(file_lock(arena, path_join(arena, folder, "lock"), error), error, "another node is using this folder");
    TRY(index_open(arena, home, node->network, &node->index, error));
    TRY(db_lock_open(arena, node->index, LEAD_SLOT, &node->lead, error));
    TRY(db_open_in(arena, home, network_store(arena, node->network, "records.db"), &RECORDS_SCHEMA, &node->records,
                   error));
    TRY(registry_open(arena, home, node->network, node->chain, &node->registry, error));
    if (!network_lacks(node->network, "vault"))
        TRY(vault_ledger_open(arena, home, node->network, node->chain, &node->ledger, error));
    if (settings->orchestrator != NULL)
        TRY(orchestrator_open(arena, settings->orchestrator, node->network, node->chain, node->registry, home,
                              &node->orchestrator, error));
    node->follower = index_follower(node->index, node->chain, node->network);
    node->library = (struct library){.node_url = node->network->node_url,
                                     .stores = settings->stores,
                                     .index = node->index,
                                     .records = node->records,
                                     .bytes_max = settings->storage_bytes_max};
    return library_open(&node->library, arena, home, error);
}

enum status node_serve(struct arena *arena, const struct network *network, struct http_client *http,
                       const struct node_settings *settings, struct error *error)
{
    struct node node = {
        .network = network, .settings = settings, .chain = rpc_for_network(arena, http, network), .is_following = true};
    struct http_server *server;

    TRY(chain_check_network(node.chain, arena, network, error));
    TRY(open_state(arena, &node, error));

    struct http_server_settings server_settings = {
        .front = settings->front,
        .check_ready = node_check_ready,
        .measure = node_measure,
        .upload_folder = node.library.folder,
        .routes = NODE_ROUTES,
        .route_count = network_lacks(network, "escrow") ? NODE_ROUTES_WITHOUT_JOBS : NODE_ROUTE_COUNT,
        .service = &node,
        .limits = settings->limits};
    TRY(http_server_is_private(arena, &server_settings, &node.is_private, error));
    readers_open(&node.job_readers);
    readers_open(&node.task_readers);
    stop_on_signals();

    enum status status = http_server_open(&server_settings, &server, error);
    if (status == OK) {
        log_info("the node is serving at %s", http_server_url(server));
        run_chores(&node);
        http_server_close(server);
    }
    readers_close(&node.job_readers);
    readers_close(&node.task_readers);
    return status;
}
