#include "db/writer.h"

#include <pthread.h>
#include <stdlib.h>

/* Each sleeps on a condition of its own, so that passing the turn wakes one thread and not all. */
struct db_turn {
    struct db_writer *writer;
    struct db_turn *next; /* in the queue, and later in the group */
    pthread_t thread;
    pthread_cond_t wake;
    bool settled;
    struct error outcome; /* the group's: its status is OK unless the group failed */

    struct db_errand errand; /* which another may run, if it has a `run` */
    enum status errand_status;
    struct error *errand_error;
};

struct db_writer {
    struct db_connection *connection;
    pthread_mutex_t lock; /* guards what follows, and each turn's `next` and `settled` */
    struct db_turn *holder;
    struct db_turn *queue;
    struct db_turn **queue_end;
    struct db_turn *group; /* those whose turns are over, and who await the commit */
    size_t group_size;
};

struct db_writer *db_writer_open(struct db_connection *connection)
{
    struct db_writer *writer = malloc(sizeof *writer);

    INVARIANT(writer != NULL);
    *writer = (struct db_writer){.connection = connection, .queue_end = &writer->queue};
    INVARIANT(pthread_mutex_init(&writer->lock, NULL) == 0);
    return writer;
}

void db_writer_close(struct db_writer *writer)
{
    if (writer == NULL)
        return;
    INVARIANT(writer->holder == NULL);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}

/* With the lock held. */
static struct db_turn *take_first(struct db_writer *writer)
{
    struct db_turn *first = writer->queue;

    if (first != NULL)
        writer->queue = first->next;
    if (writer->queue == NULL)
        writer->queue_end = &writer->queue;
    return first;
}

/* With the lock held. */
static void pass_turn(struct db_writer *writer)
{
    writer->holder = take_first(writer);
    if (writer->holder != NULL)
        pthread_cond_signal(&writer->holder->wake);
}

/* With the lock held. */
static void join_group(struct db_turn *turn)
{
    turn->next = turn->writer->group;
    turn->writer->group = turn;
    turn->writer->group_size++;
}

/* If it is settled when this returns, another has run its errand. */
static struct db_turn *await_turn(struct db_writer *writer, struct db_errand errand, struct error *error)
{
    struct db_turn *turn = calloc(1, sizeof *turn);

    INVARIANT(turn != NULL && pthread_cond_init(&turn->wake, NULL) == 0);
    turn->writer = writer;
    turn->thread = pthread_self();
    turn->errand = errand;
    turn->errand_error = error;

    pthread_mutex_lock(&writer->lock);
    /* A thread that queued behind itself would wait for ever. */
    INVARIANT(writer->holder == NULL || !pthread_equal(writer->holder->thread, turn->thread));
    *writer->queue_end = turn;
    writer->queue_end = &turn->next;
    if (writer->holder == NULL)
        pass_turn(writer);
    while (writer->holder != turn && !turn->settled)
        pthread_cond_wait(&turn->wake, &writer->lock);
    pthread_mutex_unlock(&writer->lock);
    return turn;
}

void db_turn_lose_group(struct db_turn *turn, const struct error *cause)
{
    if (turn->outcome.status != OK)
        return;
    turn->outcome = *cause;
    /* The others must not take one member's broken key for a conflict of their own. */
    if (cause->status != ERR_SYSTEM)
        error_set(&turn->outcome, ERR_SYSTEM, "DATABASE_ERROR", "%s", cause->detail);
    /* A connection can be lost between a commit and its answer. */
    if (!error_is(cause, DB_UNREACHABLE))
        error_add_context(&turn->outcome, "nothing was written");
}

/* Runs a statement that the whole group depends on, unless the group is already lost. */
static void run_for_group(struct db_turn *turn, const char *sql)
{
    struct error cause;

    if (turn->outcome.status == OK && db_connection_run(turn->writer->connection, sql, &cause) != OK)
        db_turn_lose_group(turn, &cause);
}

/* False if this writer is the last of its group, and must settle it. */
static bool leave_commit_to_another(struct db_turn *turn)
{
    struct db_writer *writer = turn->writer;

    pthread_mutex_lock(&writer->lock);
    bool another = turn->outcome.status == OK && writer->queue != NULL && writer->group_size + 1 < DB_GROUP_WRITERS_MAX;
    if (another) {
        join_group(turn);
        pass_turn(writer);
        while (!turn->settled)
            pthread_cond_wait(&turn->wake, &writer->lock);
    }
    pthread_mutex_unlock(&writer->lock);
    return another;
}

static void settle_group(struct db_turn *turn)
{
    struct db_writer *writer = turn->writer;

    run_for_group(turn, "COMMIT");
    db_connection_roll_back(writer->connection);

    pthread_mutex_lock(&writer->lock);
    for (struct db_turn *member = writer->group; member != NULL; member = member->next) {
        member->outcome = turn->outcome;
        member->settled = true;
        pthread_cond_signal(&member->wake);
    }
    writer->group = NULL;
    writer->group_size = 0;
    pass_turn(writer);
    pthread_mutex_unlock(&writer->lock);
}

static void end_savepoint(struct db_turn *turn, enum status status)
{
    if (status != OK)
        run_for_group(turn, "ROLLBACK TO turn");
    run_for_group(turn, "RELEASE turn");
}

/* The next in the queue, now in the group, if it has handed in its work and there is room; or NULL. */
static struct db_turn *adopt_next(const struct db_turn *turn)
{
    struct db_writer *writer = turn->writer;
    struct db_turn *next = NULL;

    pthread_mutex_lock(&writer->lock);
    if (turn->outcome.status == OK && writer->queue != NULL && writer->queue->errand.run != NULL &&
        writer->group_size + 1 < DB_GROUP_WRITERS_MAX) {
        next = take_first(writer);
        join_group(next);
    }
    pthread_mutex_unlock(&writer->lock);
    return next;
}

/* Frees a turn whose group has been settled. */
static enum status conclude(struct db_turn *turn, enum status status, struct error *error)
{
    if (status == OK && turn->outcome.status != OK) {
        *error = turn->outcome;
        status = ERR_SYSTEM;
    }
    pthread_cond_destroy(&turn->wake);
    free(turn);
    return status;
}

enum status db_turn_end(struct db_turn *turn, enum status status, struct error *error)
{
    end_savepoint(turn, status);
    for (struct db_turn *next = adopt_next(turn); next != NULL; next = adopt_next(turn)) {
        run_for_group(turn, "SAVEPOINT turn");
        if (turn->outcome.status == OK)
            next->errand_status = next->errand.run(next->errand.context, turn, next->errand_error);
        end_savepoint(turn, next->errand_status);
    }
    /* A writer that failed waits too: the row that it collided with must be there when it goes on to read it. */
    if (!leave_commit_to_another(turn))
        settle_group(turn);
    return conclude(turn, status, error);
}

static enum status start_turn(struct db_turn *turn, struct error *error)
{
    struct db_connection *connection = turn->writer->connection;

    if (!db_connection_in_transaction(connection) && db_connection_begin(connection, DB_WRITE, error) != OK)
        db_turn_lose_group(turn, error);
    run_for_group(turn, "SAVEPOINT turn");
    if (turn->outcome.status == OK)
        return OK;
    *error = turn->outcome;
    return ERR_SYSTEM;
}

enum status db_turn_begin(struct db_writer *writer, struct db_turn **out, struct error *error)
{
    struct db_turn *turn = await_turn(writer, (struct db_errand){0}, NULL);

    if (start_turn(turn, error) != OK)
        return db_turn_end(turn, ERR_SYSTEM, error);
    *out = turn;
    return OK;
}

enum status db_turn_perform(struct db_writer *writer, struct db_errand errand, struct error *error)
{
    struct db_turn *turn = await_turn(writer, errand, error);

    if (turn->settled)
        return conclude(turn, turn->errand_status, error);

    enum status status = start_turn(turn, error);
    return db_turn_end(turn, status == OK ? errand.run(errand.context, turn, error) : status, error);
}
