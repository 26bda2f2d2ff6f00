#include "db/readers.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { IDLE_READERS_MAX = 32 };

struct db_readers {
    struct db_place place;
    size_t busy_max; /* SQLite's are limited only by the number of threads */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t returned;
    struct db_connection *idle[IDLE_READERS_MAX];
    size_t idle_count;
    size_t busy_count;
};

struct db_readers *db_readers_open(struct db_place place)
{
    struct db_readers *readers = malloc(sizeof *readers);

    INVARIANT(readers != NULL);
    *readers = (struct db_readers){.place = place, .busy_max = place.url != NULL ? DB_POSTGRES_READERS_MAX : SIZE_MAX};
    INVARIANT(pthread_mutex_init(&readers->lock, NULL) == 0 && pthread_cond_init(&readers->returned, NULL) == 0);
    return readers;
}

void db_readers_close(struct db_readers *readers)
{
    for (size_t i = 0; i < readers->idle_count; i++)
        db_connection_close(readers->idle[i]);
    pthread_cond_destroy(&readers->returned);
    pthread_mutex_destroy(&readers->lock);
    free(readers);
}

/* False if none came free in time. `out` is NULL if one is to be opened. */
static bool take(struct db_readers *readers, struct db_connection **out)
{
    struct timespec deadline;
    bool is_in_time = true;

    INVARIANT(clock_gettime(CLOCK_MONOTONIC, &deadline) == 0);
    deadline.tv_sec += DB_BUSY_MS_MAX / 1000;
    pthread_mutex_lock(&readers->lock);
    while (readers->busy_count == readers->busy_max && is_in_time)
        is_in_time = pthread_cond_clockwait(&readers->returned, &readers->lock, CLOCK_MONOTONIC, &deadline) == 0;

    bool has_room = readers->busy_count < readers->busy_max;
    readers->busy_count += has_room;
    *out = has_room && readers->idle_count > 0 ? readers->idle[--readers->idle_count] : NULL;
    pthread_mutex_unlock(&readers->lock);
    return has_room;
}

void db_readers_end(struct db_readers *readers, struct db_connection *connection)
{
    if (connection != NULL)
        db_connection_roll_back(connection);

    pthread_mutex_lock(&readers->lock);
    bool is_kept = connection != NULL && readers->idle_count < IDLE_READERS_MAX;
    if (is_kept)
        readers->idle[readers->idle_count++] = connection;
    readers->busy_count--;
    pthread_cond_signal(&readers->returned);
    pthread_mutex_unlock(&readers->lock);
    if (!is_kept)
        db_connection_close(connection);
}

enum status db_readers_begin(struct db_readers *readers, struct db_connection **out, struct error *error)
{
    if (!take(readers, out))
        return FAIL(error, ERR_SYSTEM, "DATABASE_BUSY", "no connection to PostgreSQL came free in %d s",
                    DB_BUSY_MS_MAX / 1000);

    enum status status = *out != NULL ? OK : db_connection_open(readers->place, DB_READ, out, error);
    if (status == OK)
        status = db_connection_begin(*out, DB_READ, error);
    if (status != OK)
        db_readers_end(readers, *out);
    return status;
}
