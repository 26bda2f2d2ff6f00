/* Opening the orchestrator, and giving each task that needs work a thread. */
#include "task/orchestrator_parts.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "task/run.h"

enum { PAUSE_S_MAX = 300, DOUBLINGS_MAX = 9, LEAD_SLOT = 2 };

bool worker_reap(struct worker *worker, bool waits)
{
    if (worker->is_started && (waits || worker->is_finished)) {
        INVARIANT(pthread_join(worker->thread, NULL) == 0);
        worker->is_started = false;
    }
    return worker->is_started;
}

enum status worker_start(struct worker *worker, void *(*work)(void *context), void *context, struct error *error)
{
    worker->is_finished = false;
    errno = pthread_create(&worker->thread, NULL, work, context);
    worker->is_started = errno == 0;
    return worker->is_started ? OK : FAIL_SYSTEM(error, "cannot start a thread");
}

bool is_short_of_gas(const struct error *failure)
{
    return error_is(failure, "NOT_ENOUGH_GAS") || error_is(failure, "FEE_ABOVE_CEILING") ||
           error_is(failure, "GAS_BUDGET_EXCEEDED");
}

bool is_lasting(const struct error *failure)
{
    enum status status = failure->status;

    return !is_short_of_gas(failure) && (status == ERR_INPUT || status == ERR_TOO_LARGE || status == ERR_CONFLICT ||
                                         status == ERR_DENIED || status == ERR_REVERTED);
}

static void close_orchestrator(void *object)
{
    struct orchestrator *orchestrator = object;

    for (size_t i = 0; i < RUNS_MAX; i++)
        worker_reap(&orchestrator->runs[i].worker, true);
    arena_reset(&orchestrator->joined);
    pthread_mutex_destroy(&orchestrator->joining);
    pthread_mutex_destroy(&orchestrator->returning);
}

enum status orchestrator_open(struct arena *arena, const struct orchestrator_settings *settings,
                              const struct network *network, struct rpc chain, struct registry *registry,
                              struct db_home home, struct orchestrator **out, struct error *error)
{
    struct orchestrator *orchestrator = *out = ARENA_NEW(arena, struct orchestrator, 1);
    const char *folder = network_folder(arena, network, home.folder);

    TRY(network_require(network, "vault", error));
    orchestrator->settings = settings;
    orchestrator->network = network;
    orchestrator->registry = registry;
    orchestrator->home = home;
    orchestrator->market = (struct market){.network = network,
                                           .chain = chain,
                                           .node = {.http = chain.http, .node_url = network->node_url},
                                           .state_folder = home.folder};
    orchestrator->scratch_folder = path_join(arena, folder, "thinking");
    if (file_exists(orchestrator->scratch_folder))
        TRY(folder_remove(orchestrator->scratch_folder, error));
    TRY(db_open_in(arena, home, network_store(arena, network, "tasks.db"), &TASKS_SCHEMA, &orchestrator->db, error));
    TRY(db_lock_open(arena, orchestrator->db, LEAD_SLOT, &orchestrator->lead, error));
    INVARIANT(pthread_mutex_init(&orchestrator->joining, NULL) == 0);
    INVARIANT(pthread_mutex_init(&orchestrator->returning, NULL) == 0);
    arena_defer(arena, close_orchestrator, orchestrator);
    return OK;
}

struct db *orchestrator_db(const struct orchestrator *orchestrator)
{
    return orchestrator->db;
}

static enum status join(struct orchestrator *orchestrator, struct error *error)
{
    const struct orchestrator_settings *settings = orchestrator->settings;
    struct arena *arena = &orchestrator->joined;

    arena_reset(arena);
    TRY_IN(market_join(&orchestrator->market, arena, settings->wallet_url, settings->pact_token, error), error,
           "the orchestrator");
    TRY(buyer_open_shared(arena, &orchestrator->market, settings->guard, orchestrator->home, &orchestrator->buyer,
                          error));
    orchestrator->has_joined = true;
    return OK;
}

enum status orchestrator_join(struct orchestrator *orchestrator, struct error *error)
{
    struct error cause;

    pthread_mutex_lock(&orchestrator->joining);

    enum status status = orchestrator->has_joined ? OK : join(orchestrator, &cause);
    pthread_mutex_unlock(&orchestrator->joining);
    if (status == OK)
        return OK;
    /* Whatever the wallet said, it is not the user who is refused. */
    return FAIL_HINT(error, status == ERR_STOPPED ? status : ERR_UNREACHABLE, "ORCHESTRATOR_UNAVAILABLE",
                     "the node's operator must check wallet_url and orchestrator_token", "%s", cause.detail);
}

enum status orchestrator_describe(struct orchestrator *orchestrator, struct arena *arena, json_t **out,
                                  struct error *error)
{
    TRY(orchestrator_join(orchestrator, error));
    *out = json_make(arena, "{ss sb}", "address", address_format(orchestrator->market.account).text, "has_brain",
                     orchestrator->settings->brain != NULL);
    return OK;
}

enum status orchestrator_load(const struct orchestrator *orchestrator, struct arena *arena, int64_t number,
                              struct task *out, struct error *error)
{
    return tasks_load(orchestrator->db, arena, orchestrator->network->token.asset, number, out, error);
}

static void remove_scratch(void *folder)
{
    struct error error;

    if (folder_remove(folder, &error) != OK)
        log_failure(&error, "cannot clear up after the brain");
}

enum status orchestrator_adviser(const struct orchestrator *orchestrator, struct arena *arena, struct adviser *out,
                                 struct error *error)
{
    char *folder = text_format(arena, "%s/%s", orchestrator->scratch_folder, hash_format(hash_random()).text);

    TRY(folder_create(folder, error));
    arena_defer(arena, remove_scratch, folder);
    *out = (struct adviser){orchestrator->settings->brain, folder};
    return OK;
}

/* Another node may be able to run the tasks. */
static void stand_aside_if_cut_off(struct orchestrator *orchestrator, struct arena *arena)
{
    struct pact_outlook outlook;
    struct error error;
    struct block head;

    if (orchestrator_join(orchestrator, &error) != OK ||
        wallet_client_outlook(orchestrator->market.wallet, arena, &outlook, &error) != OK ||
        chain_head(orchestrator->market.chain, arena, &head, &error) != OK)
        db_lock_stand_aside(orchestrator->lead);
}

/* One that is not settled is taken up again, after a pause that doubles each time. */
static void *work_on_task(void *context)
{
    struct run_slot *slot = context;
    struct arena arena = {0};
    struct run run = {.orchestrator = slot->orchestrator, .arena = &arena, .task = {.number = slot->number}};
    struct error error;
    enum status status = run_task(&run, &error);

    if (status != OK && status != ERR_STOPPED)
        log_failure(&error, "task %s will be taken up again", hash_format(run.task.plan.task_id).text);
    if (status != OK && status != ERR_STOPPED && slot->orchestrator->home.url != NULL)
        stand_aside_if_cut_off(slot->orchestrator, &arena);
    if (status != ERR_STOPPED) {
        int64_t pause_s = run.task.setbacks < DOUBLINGS_MAX ? INT64_C(1) << run.task.setbacks : PAUSE_S_MAX;

        if (tasks_postpone(slot->orchestrator->db, slot->number, clock_now_s() + pause_s, &error) != OK)
            log_failure(&error, "cannot put off a task");
    }
    arena_reset(&arena);
    slot->worker.is_finished = true;
    return NULL;
}

/* NULL if the task has one already, or none is free. */
static struct run_slot *find_slot(struct orchestrator *orchestrator, int64_t number)
{
    struct run_slot *free_slot = NULL;

    for (size_t i = 0; i < RUNS_MAX; i++) {
        struct run_slot *slot = &orchestrator->runs[i];

        if (!slot->worker.is_started)
            free_slot = slot;
        else if (slot->number == number)
            return NULL;
    }
    return free_slot;
}

bool orchestrator_leads(const struct orchestrator *orchestrator)
{
    return db_lock_is_held(orchestrator->lead);
}

enum status orchestrator_dispatch(struct orchestrator *orchestrator, struct arena *arena, struct error *error)
{
    bool leads = orchestrator_leads(orchestrator);
    struct db_rows due;

    for (size_t i = 0; i < RUNS_MAX; i++) {
        if (worker_reap(&orchestrator->runs[i].worker, false) && !leads)
            stop_thread(orchestrator->runs[i].worker.thread);
    }
    if (!leads)
        return OK;
    TRY(tasks_list_due(orchestrator->db, arena, clock_now_s(), 2 * (int64_t)RUNS_MAX, &due, error));
    for (size_t i = 0; i < due.count; i++) {
        struct run_slot *slot = find_slot(orchestrator, due.at[i][0].integer);

        if (slot == NULL)
            continue;
        slot->orchestrator = orchestrator;
        slot->number = due.at[i][0].integer;
        TRY(worker_start(&slot->worker, work_on_task, slot, error));
    }
    return OK;
}

enum status orchestrator_drop_old(struct orchestrator *orchestrator, struct arena *arena, int64_t before_s,
                                  bool *out_idle, struct error *error)
{
    int64_t oldest_s;

    TRY(tasks_drop_old(orchestrator->db, arena, before_s, out_idle, error));
    if (!orchestrator->has_joined)
        return OK;
    /* A task that is not settled would buy again what it could not find. */
    TRY(tasks_read_oldest_unsettled(orchestrator->db, arena, &oldest_s, error));
    return buyer_drop_old(&orchestrator->buyer, arena, oldest_s < before_s ? oldest_s : before_s, error);
}
