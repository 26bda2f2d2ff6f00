/* Gives each step that is ready a thread, and watches for the task's end. */
#include "task/run.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "chain/chain.h"

enum { TICK_MS = 20, FIRST_PAUSE_MS = 250, LAST_PAUSE_MS = 15000 };

struct step_slot {
    struct worker worker;
    struct crew *crew;
    size_t step;
};

struct crew {
    struct orchestrator *orchestrator;
    int64_t number;
    _Atomic int64_t ended_count; /* of steps, so that a change starts those that waited */
    uint64_t begun;
    struct step_slot slots[PLAN_LINES_MAX];
};

/* What follows a step does not hold up the steps that depend on it. If it fails, the task's ending does it. */
static void wrap_up(struct run *run, size_t index)
{
    const struct plan_step *step = &run->task.plan.steps[index];
    struct error unused;

    if (run_reload(run, &unused) != OK)
        return;
    for (size_t i = 0; i < step->line_count; i++)
        run_close_channel(run, step->first_line + i);
    if (run_appraise(run, index, progress_line(step, run->task.attempts), &unused) != OK)
        log_failure(&unused, "a rating is put off");
}

static void *work_on_step(void *context)
{
    struct step_slot *slot = context;
    struct log_repeats repeats = {0};
    int64_t pause_ms = FIRST_PAUSE_MS;
    struct error error;

    for (bool goes_on = true; goes_on; pause_ms = 2 * pause_ms < LAST_PAUSE_MS ? 2 * pause_ms : LAST_PAUSE_MS) {
        struct arena arena = {0};
        struct run run = {
            .orchestrator = slot->crew->orchestrator, .arena = &arena, .task = {.number = slot->crew->number}};
        enum status status = run_step(&run, slot->step, &error);

        log_round(&repeats, status, &error, "running a step");
        if (status == OK) {
            slot->crew->ended_count++;
            wrap_up(&run, slot->step);
        }
        arena_reset(&arena);
        goes_on = status != OK && stop_or_sleep(pause_ms, &error) == OK;
    }
    slot->worker.is_finished = true;
    return NULL;
}

static enum status start_ready(struct crew *crew, const struct task *task, struct error *error)
{
    uint64_t ready = progress_of(&task->plan, task->attempts).ready & ~crew->begun;

    for (size_t i = 0; i < task->plan.step_count; i++) {
        if ((ready & STEP_BIT(i)) == 0)
            continue;
        crew->slots[i].crew = crew;
        crew->slots[i].step = i;
        TRY(worker_start(&crew->slots[i].worker, work_on_step, &crew->slots[i], error));
        crew->begun |= STEP_BIT(i);
    }
    return OK;
}

/* `out_is_over` is set if no step may go on. */
static enum status look(struct crew *crew, struct arena *arena, bool has_changed, bool *out_is_over,
                        struct error *error)
{
    struct run run = {.orchestrator = crew->orchestrator, .arena = arena, .task = {.number = crew->number}};
    int64_t now_s;

    TRY(run_reload(&run, error));
    TRY(chain_now(crew->orchestrator->market.chain, arena, &now_s, error));
    if (run.chain.status == VAULT_NONE)
        return FAIL(error, ERR_REMOTE, "REORGANISED", "the chain no longer has the task");
    *out_is_over = run.task.is_cancelled || run.chain.status != VAULT_OPEN || now_s >= run.chain.stale_s;
    if (*out_is_over || !has_changed)
        return OK;
    TRY(start_ready(crew, &run.task, error));
    TRY(run_write_receipt(&run, error));
    run.task.status = TASK_RUNNING;
    return tasks_save(crew->orchestrator->db, arena, &run.task, error);
}

static bool is_at_work(struct crew *crew)
{
    bool is_any = false;

    for (size_t i = 0; i < COUNT_OF(crew->slots); i++)
        is_any |= worker_reap(&crew->slots[i].worker, false);
    return is_any;
}

/* A failure to look does not disturb the steps that are under way. */
static enum status supervise(struct crew *crew, struct error *error)
{
    struct log_repeats repeats = {0};
    int64_t seen_count = -1;
    int64_t due_ms = 0;
    bool is_over = false;
    enum status status = OK;

    while (!is_over) {
        bool is_busy = is_at_work(crew);
        int64_t ended_count = crew->ended_count;
        bool has_changed = ended_count != seen_count;

        if (!is_busy && (!has_changed || status != OK))
            return status;
        if ((has_changed && status == OK) || clock_monotonic_ms() >= due_ms) {
            struct arena arena = {0};

            status = look(crew, &arena, has_changed, &is_over, error);
            log_round(&repeats, status, error, "watching a task");
            arena_reset(&arena);
            seen_count = status == OK ? ended_count : seen_count;
            due_ms = clock_monotonic_ms() + crew->orchestrator->network->poll_ms;
        }
        TRY(stop_or_sleep(TICK_MS, error));
    }
    return OK;
}

enum status run_steps(const struct run *run, struct error *error)
{
    struct crew *crew = ARENA_NEW(run->arena, struct crew, 1);

    crew->orchestrator = run->orchestrator;
    crew->number = run->task.number;

    enum status status = supervise(crew, error);
    for (size_t i = 0; i < COUNT_OF(crew->slots); i++) {
        if (worker_reap(&crew->slots[i].worker, false))
            stop_thread(crew->slots[i].worker.thread);
    }
    for (size_t i = 0; i < COUNT_OF(crew->slots); i++)
        worker_reap(&crew->slots[i].worker, true);
    /* Steps that were stopped with the process have not ended the task. */
    return status == OK ? stop_check(error) : status;
}
