/* What the files behind orchestrator.h share. */
#ifndef TALLYROD_TASK_ORCHESTRATOR_PARTS_H
#define TALLYROD_TASK_ORCHESTRATOR_PARTS_H

#include <pthread.h>

#include "buyer/buyer.h"
#include "db/lock.h"
#include "task/advice.h"
#include "task/orchestrator.h"

enum { RUNS_MAX = 64 };

/* A thread that its starter reaps. */
struct worker {
    pthread_t thread;
    bool is_started;
    _Atomic bool is_finished;
};

/* Joins it if it has finished, or if `waits`. Gives whether it is still at work. */
bool worker_reap(struct worker *worker, bool waits);
/* `work` must set `is_finished` last of all. */
MUST_USE enum status worker_start(struct worker *worker, void *(*work)(void *context), void *context,
                                  struct error *error);

struct run_slot {
    struct worker worker;
    struct orchestrator *orchestrator;
    int64_t number;
};

struct orchestrator {
    const struct orchestrator_settings *settings;
    const struct network *network;
    struct registry *registry;
    struct db_home home;
    struct db *db;
    struct db_lock *lead;
    const char *scratch_folder;

    /* The market's wallet and account, and the buyer, are set once, by orchestrator_join. */
    pthread_mutex_t joining;
    _Atomic bool has_joined;
    struct arena joined;
    struct market market;
    struct buyer buyer;

    pthread_mutex_t returning; /* held while the account's allowance to the vault is in use */
    _Atomic int planning_count;
    struct run_slot runs[RUNS_MAX];
};

/* Connects to the wallet, unless that is done. */
MUST_USE enum status orchestrator_join(struct orchestrator *orchestrator, struct error *error);
MUST_USE enum status orchestrator_load(const struct orchestrator *orchestrator, struct arena *arena, int64_t number,
                                       struct task *out, struct error *error);
/* With a folder of its own, which the arena removes. Only with a brain. */
MUST_USE enum status orchestrator_adviser(const struct orchestrator *orchestrator, struct arena *arena,
                                          struct adviser *out, struct error *error);
/* Whether the orchestrator's account cannot pay for gas just now, which its operator or time will mend. */
bool is_short_of_gas(const struct error *failure);
/* Whether a failure would be the same if it were tried again. */
bool is_lasting(const struct error *failure);

#endif
