#include "db/lock.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "db/driver.h"
#include "db/parts.h"

enum { BEAT_MS = 250, ASIDE_MS = 2000, TRUSTED_MS = DB_LEASE_S * 1000 / 3 };

struct db_lock {
    struct db_place place;
    int64_t slot;
    _Atomic int64_t held_until_ms; /* these two are on the monotonic clock */
    _Atomic int64_t aside_until_ms;

    /* The keeper's. */
    struct arena file;
    struct db_connection *connection; /* or NULL */
    bool is_taken;

    pthread_t keeper;
    pthread_mutex_t guard;
    pthread_cond_t ended;
    bool is_over;
};

static const char *file_of(struct arena *arena, struct db_place place)
{
    return path_join(arena, path_folder(arena, place.path), "locks");
}

static enum status try_file(struct db_lock *lock, struct error *error)
{
    arena_reset(&lock->file);

    enum status status = file_lock_slot(&lock->file, file_of(&lock->file, lock->place), lock->slot, error);
    lock->is_taken = status == OK;
    lock->held_until_ms = lock->is_taken ? INT64_MAX : 0;
    return status == ERR_CONFLICT ? OK : status;
}

/* It begins no transaction, so a connection that was lost is never made again behind its back. */
static enum status renew(struct db_lock *lock, struct arena *arena, struct error *error)
{
    struct db_value key = db_integer(postgres_lock_key(lock->place.name, lock->slot));
    int64_t asked_ms = clock_monotonic_ms();
    struct db_rows rows;

    if (lock->connection == NULL) {
        TRY(db_connection_open(lock->place, DB_READ, &lock->connection, error));
        TRY(db_connection_run(lock->connection, text_format(arena, "SET idle_session_timeout = '%ds'", DB_LEASE_S),
                              error));
    }
    TRY(db_connection_query(lock->connection, arena,
                            lock->is_taken ? SQL_PLAIN("SELECT TRUE") : SQL("SELECT pg_try_advisory_lock($1)", key),
                            &rows, error));
    lock->is_taken = rows.at[0][0].integer != 0;
    lock->held_until_ms = lock->is_taken ? asked_ms + TRUSTED_MS : 0;
    return OK;
}

static enum status beat(struct db_lock *lock, struct error *error)
{
    struct arena arena = {0};

    if (lock->place.url == NULL)
        return lock->is_taken ? OK : try_file(lock, error);

    bool is_aside = clock_monotonic_ms() < lock->aside_until_ms;
    enum status status = is_aside ? OK : renew(lock, &arena, error);

    if (status != OK || is_aside) {
        lock->held_until_ms = 0;
        lock->is_taken = false;
        db_connection_close(lock->connection);
        lock->connection = NULL;
    }
    arena_reset(&arena);
    return status;
}

static bool rest(struct db_lock *lock)
{
    int64_t until_ms = clock_monotonic_ms() + BEAT_MS;
    struct timespec deadline = {until_ms / 1000, until_ms % 1000 * 1000000};

    pthread_mutex_lock(&lock->guard);
    while (!lock->is_over && pthread_cond_clockwait(&lock->ended, &lock->guard, CLOCK_MONOTONIC, &deadline) == 0)
        continue;

    bool goes_on = !lock->is_over;
    pthread_mutex_unlock(&lock->guard);
    return goes_on;
}

/* A failure is not logged here, since whoever uses the store meets it too. */
static void *keep(void *lock)
{
    struct error error;

    while (rest(lock))
        (void)beat(lock, &error);
    return NULL;
}

static void let_go(void *object)
{
    struct db_lock *lock = object;

    db_connection_close(lock->connection);
    arena_reset(&lock->file);
    pthread_cond_destroy(&lock->ended);
    pthread_mutex_destroy(&lock->guard);
}

static void dismiss_keeper(void *object)
{
    struct db_lock *lock = object;

    pthread_mutex_lock(&lock->guard);
    lock->is_over = true;
    pthread_cond_signal(&lock->ended);
    pthread_mutex_unlock(&lock->guard);
    INVARIANT(pthread_join(lock->keeper, NULL) == 0);
}

enum status db_lock_open(struct arena *arena, struct db *db, int64_t slot, struct db_lock **out, struct error *error)
{
    struct db_lock *lock = *out = ARENA_NEW(arena, struct db_lock, 1);
    sigset_t earlier;
    sigset_t all;

    INVARIANT(slot > 0 && pthread_mutex_init(&lock->guard, NULL) == 0 && pthread_cond_init(&lock->ended, NULL) == 0);
    lock->place = db->place;
    lock->slot = slot;
    arena_defer(arena, let_go, lock);
    TRY(beat(lock, error));

    /* It may start before stop_on_signals, and must not be the thread that takes a signal. */
    INVARIANT(sigfillset(&all) == 0 && pthread_sigmask(SIG_SETMASK, &all, &earlier) == 0);
    int failure = pthread_create(&lock->keeper, NULL, keep, lock);
    INVARIANT(pthread_sigmask(SIG_SETMASK, &earlier, NULL) == 0);
    errno = failure;
    if (failure != 0)
        return FAIL_SYSTEM(error, "cannot start a thread");
    arena_defer(arena, dismiss_keeper, lock);
    return OK;
}

void db_lock_stand_aside(struct db_lock *lock)
{
    lock->aside_until_ms = clock_monotonic_ms() + ASIDE_MS;
}

bool db_lock_is_held(const struct db_lock *lock)
{
    return clock_monotonic_ms() < lock->held_until_ms;
}

enum status db_lock_is_taken(struct db_transaction *transaction, struct arena *arena, int64_t slot, bool *out,
                             struct error *error)
{
    struct db_place place = transaction->db->place;
    struct db_rows rows;

    if (place.url == NULL) {
        *out = file_slot_is_locked(file_of(arena, place), slot);
        return OK;
    }
    TRY(db_query(transaction, arena,
                 SQL("SELECT pg_try_advisory_xact_lock_shared($1)", db_integer(postgres_lock_key(place.name, slot))),
                 &rows, error));
    *out = rows.at[0][0].integer == 0;
    return OK;
}
