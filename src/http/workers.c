#include "http/workers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "base/stop.h"
#include "http/server.h"

enum {
    STACK_BYTES = 8 << 20, /* the default follows `ulimit -s`, which may be small */
    LINGERING_MS = 250,    /* a wait that is shorter is more often a busy processor than a slow peer */
    REVIEW_MS = 50,
    WORKERS_MAX = HTTP_WORKERS + HTTP_LINGERING_WORKERS_MAX,
};

enum worker_state { WORKER_ABSENT, WORKER_ALIVE, WORKER_ENDED };

struct http_worker {
    struct http_workers *workers;
    pthread_t thread;
    enum worker_state state;
    _Atomic int64_t waiting_since_ms; /* or 0 */
};

struct http_workers {
    void (*run)(void *context, struct http_worker *worker, void *task);
    void *context;
    struct http_worker foreman; /* which starts the others */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    pthread_cond_t backed_up;
    struct http_worker all[WORKERS_MAX];
    size_t alive;
    void *queue[HTTP_QUEUED_REQUESTS_MAX];
    size_t first;
    size_t queued;
    bool foreman_sleeps;
    bool closing;
};

void http_worker_linger(struct http_worker *worker, bool is_waiting)
{
    worker->waiting_since_ms = is_waiting ? clock_monotonic_ms() : 0;
}

/* With the lock held. */
static size_t count_prompt(const struct http_workers *workers)
{
    int64_t long_ago_ms = clock_monotonic_ms() - LINGERING_MS;
    size_t count = workers->alive;

    for (size_t i = 0; i < WORKERS_MAX; i++) {
        int64_t since_ms = workers->all[i].waiting_since_ms;

        count -= since_ms != 0 && since_ms < long_ago_ms;
    }
    return count;
}

/* NULL when this worker is to end. */
static void *take_task(struct http_worker *worker)
{
    struct http_workers *workers = worker->workers;
    void *task = NULL;

    pthread_mutex_lock(&workers->lock);
    bool is_spare = workers->queued == 0 && workers->alive > HTTP_WORKERS && count_prompt(workers) > HTTP_WORKERS;
    while (!is_spare && workers->queued == 0 && !workers->closing)
        pthread_cond_wait(&workers->changed, &workers->lock);
    if (workers->queued > 0) {
        task = workers->queue[workers->first];
        workers->first = (workers->first + 1) % HTTP_QUEUED_REQUESTS_MAX;
        workers->queued--;
    } else {
        worker->state = WORKER_ENDED;
        workers->alive--;
    }
    pthread_mutex_unlock(&workers->lock);
    return task;
}

static void *work(void *argument)
{
    struct http_worker *worker = argument;

    stop_late();
    for (void *task = take_task(worker); task != NULL; task = take_task(worker)) {
        worker->workers->run(worker->workers->context, worker, task);
        http_worker_linger(worker, false);
    }
    return NULL;
}

/* With the lock held. If it fails, errno says why. */
static bool start_thread(struct http_workers *workers, struct http_worker *worker, void *(*run)(void *worker))
{
    pthread_attr_t attributes;

    if (worker->state == WORKER_ENDED)
        pthread_join(worker->thread, NULL);
    worker->workers = workers;
    INVARIANT(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0);

    int failure = pthread_create(&worker->thread, &attributes, run, worker);
    pthread_attr_destroy(&attributes);
    worker->state = failure == 0 ? WORKER_ALIVE : WORKER_ABSENT;
    errno = failure;
    return failure == 0;
}

/* With the lock held. */
static bool hire(struct http_workers *workers)
{
    size_t prompt = count_prompt(workers);

    for (size_t i = 0; i < WORKERS_MAX && prompt < HTTP_WORKERS; i++) {
        if (workers->all[i].state == WORKER_ALIVE)
            continue;
        if (!start_thread(workers, &workers->all[i], work))
            return false;
        workers->alive++;
        prompt++;
    }
    return true;
}

static void *oversee(void *foreman)
{
    struct http_workers *workers = ((struct http_worker *)foreman)->workers;

    pthread_mutex_lock(&workers->lock);
    while (!workers->closing) {
        workers->foreman_sleeps = workers->queued == 0;
        if (workers->foreman_sleeps) {
            pthread_cond_wait(&workers->backed_up, &workers->lock);
        } else {
            /* If no thread can be had, the requests wait. */
            (void)hire(workers);
        }
        pthread_mutex_unlock(&workers->lock);
        (void)nanosleep(&(struct timespec){.tv_nsec = REVIEW_MS * 1000000L}, NULL);
        pthread_mutex_lock(&workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

enum status http_workers_open(void (*run)(void *context, struct http_worker *worker, void *task), void *context,
                              struct http_workers **out, struct error *error)
{
    struct http_workers *workers = calloc(1, sizeof *workers);
    enum status status = OK;

    INVARIANT(workers != NULL && pthread_mutex_init(&workers->lock, NULL) == 0);
    INVARIANT(pthread_cond_init(&workers->changed, NULL) == 0 && pthread_cond_init(&workers->backed_up, NULL) == 0);
    workers->run = run;
    workers->context = context;
    pthread_mutex_lock(&workers->lock);
    if (!hire(workers) || !start_thread(workers, &workers->foreman, oversee))
        status = FAIL_SYSTEM(error, "cannot start the server's %d threads", HTTP_WORKERS);
    pthread_mutex_unlock(&workers->lock);
    if (status == OK)
        *out = workers;
    else
        http_workers_close(workers);
    return status;
}

bool http_workers_have_room(struct http_workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    bool room = workers->queued < HTTP_QUEUED_REQUESTS_MAX;
    pthread_mutex_unlock(&workers->lock);
    return room;
}

void http_workers_submit(struct http_workers *workers, void *task)
{
    pthread_mutex_lock(&workers->lock);
    INVARIANT(workers->queued < HTTP_QUEUED_REQUESTS_MAX && !workers->closing);
    workers->queue[(workers->first + workers->queued++) % HTTP_QUEUED_REQUESTS_MAX] = task;
    pthread_cond_signal(&workers->changed);
    if (workers->foreman_sleeps)
        pthread_cond_signal(&workers->backed_up);
    pthread_mutex_unlock(&workers->lock);
}

void http_workers_close(struct http_workers *workers)
{
    if (workers == NULL)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_cond_broadcast(&workers->changed);
    pthread_cond_signal(&workers->backed_up);
    for (size_t i = 0; i < WORKERS_MAX; i++) {
        if (workers->all[i].state == WORKER_ALIVE)
            stop_late_thread(workers->all[i].thread);
    }
    pthread_mutex_unlock(&workers->lock);

    if (workers->foreman.state != WORKER_ABSENT)
        pthread_join(workers->foreman.thread, NULL);
    for (size_t i = 0; i < WORKERS_MAX; i++) {
        pthread_mutex_lock(&workers->lock);
        bool was_started = workers->all[i].state != WORKER_ABSENT;
        pthread_mutex_unlock(&workers->lock);
        if (was_started)
            pthread_join(workers->all[i].thread, NULL);
    }
    pthread_cond_destroy(&workers->backed_up);
    pthread_cond_destroy(&workers->changed);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}
