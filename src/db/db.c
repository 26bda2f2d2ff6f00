#include "db/db.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/file.h"
#include "db/connection.h"
#include "db/migrate.h"
#include "db/writer.h"

enum { IDLE_READERS_MAX = 32 };

struct db {
    struct arena arena;
    const char *path; /* absolute, so that SQLite never takes it for a URI or for ":memory:" */
    struct db_connection *write_connection;
    struct db_writer *writer;
    pthread_mutex_t readers_lock;
    struct db_connection *idle_readers[IDLE_READERS_MAX];
    size_t idle_reader_count;
};

struct db_transaction {
    struct db *db;
    struct db_connection *connection;
    struct db_turn *turn; /* NULL for a reader */
};

/* SQLite would let everyone read a file that it made. It gives -wal and -shm the permissions of this one. */
static enum status create_if_missing(const char *path, struct error *error)
{
    enum status status = file_exists(path) ? OK : file_write_new(path, (struct bytes){0}, error);

    return status == ERR_CONFLICT ? OK : status;
}

static enum status open_writer(struct db *db, const struct db_schema *schema, struct error *error)
{
    TRY(create_if_missing(db->path, error));
    TRY(db_connection_open(db->path, DB_WRITE, &db->write_connection, error));
    TRY(db_migrate(db->write_connection, db->path, schema, error));
    db->writer = db_writer_open(db->write_connection);
    return OK;
}

enum status db_open(const char *path, const struct db_schema *schema, struct db **out, struct error *error)
{
    struct db *db = calloc(1, sizeof *db);

    INVARIANT(db != NULL && pthread_mutex_init(&db->readers_lock, NULL) == 0);
    db->path = path_absolute(&db->arena, path);

    enum status status = open_writer(db, schema, error);
    if (status != OK) {
        db_close(db);
        return status;
    }
    *out = db;
    return OK;
}

void db_close(struct db *db)
{
    if (db == NULL)
        return;
    for (size_t i = 0; i < db->idle_reader_count; i++)
        db_connection_close(db->idle_readers[i]);
    db_writer_close(db->writer);
    db_connection_close(db->write_connection);
    pthread_mutex_destroy(&db->readers_lock);
    arena_reset(&db->arena);
    free(db);
}

static void close_deferred(void *db)
{
    db_close(db);
}

void db_close_with(struct arena *arena, struct db *db)
{
    arena_defer(arena, close_deferred, db);
}

enum status db_save_memory(struct db *db, struct error *error)
{
    return db_connection_run_script(db->write_connection, "PRAGMA cache_size = -1024", error);
}

static void end_reading(struct db *db, struct db_connection *reader)
{
    db_connection_roll_back(reader);

    pthread_mutex_lock(&db->readers_lock);
    bool kept = db->idle_reader_count < IDLE_READERS_MAX;
    if (kept)
        db->idle_readers[db->idle_reader_count++] = reader;
    pthread_mutex_unlock(&db->readers_lock);
    if (!kept)
        db_connection_close(reader);
}

/* There is no waiting for a connection: the number of threads is what limits them. */
static enum status begin_reading(struct db *db, struct db_connection **out, struct error *error)
{
    pthread_mutex_lock(&db->readers_lock);
    *out = db->idle_reader_count > 0 ? db->idle_readers[--db->idle_reader_count] : NULL;
    pthread_mutex_unlock(&db->readers_lock);
    if (*out == NULL)
        TRY(db_connection_open(db->path, DB_READ, out, error));

    enum status status = db_connection_run(*out, "BEGIN", error);
    if (status != OK)
        end_reading(db, *out);
    return status;
}

enum status db_begin(struct db *db, enum db_access access, struct db_transaction **out, struct error *error)
{
    struct db_transaction transaction = {.db = db};

    if (access == DB_WRITE) {
        TRY(db_turn_begin(db->writer, &transaction.turn, error));
        transaction.connection = db->write_connection;
    } else {
        TRY(begin_reading(db, &transaction.connection, error));
    }
    *out = malloc(sizeof **out);
    INVARIANT(*out != NULL);
    **out = transaction;
    return OK;
}

enum status db_end(struct db_transaction *transaction, enum status status, struct error *error)
{
    if (transaction->turn != NULL)
        status = db_turn_end(transaction->turn, status, error);
    else
        end_reading(transaction->db, transaction->connection);
    free(transaction);
    return status;
}

struct performance {
    struct db *db;
    struct db_work work;
};

static enum status run_work(void *context, struct db_turn *turn, struct error *error)
{
    const struct performance *performance = context;
    struct db_transaction transaction = {performance->db, performance->db->write_connection, turn};

    return performance->work.run(performance->work.context, &transaction, error);
}

enum status db_perform(struct db *db, struct db_work work, struct error *error)
{
    return db_turn_perform(db->writer, (struct db_errand){run_work, &(struct performance){db, work}}, error);
}

enum status db_query(struct db_transaction *transaction, struct arena *arena, struct db_statement statement,
                     struct db_rows *out, struct error *error)
{
    /* Outside a transaction, SQLite would commit the statement by itself. */
    if (!db_connection_in_transaction(transaction->connection))
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "%s: an earlier failure undid the transaction",
                    transaction->db->path);

    enum status status = db_connection_query(transaction->connection, arena, statement, out, error);
    if (status != OK && transaction->turn != NULL && !db_connection_in_transaction(transaction->connection))
        db_turn_lose_group(transaction->turn, error);
    return status;
}

enum status db_run(struct db_transaction *transaction, struct db_statement statement, struct error *error)
{
    return db_query(transaction, NULL, statement, NULL, error);
}

enum status db_write(struct db *db, struct db_statement statement, struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(db, DB_WRITE, &transaction, error));
    return db_end(transaction, db_run(transaction, statement, error), error);
}

enum status db_read(struct db *db, struct arena *arena, struct db_statement statement, struct db_rows *out,
                    struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(db, DB_READ, &transaction, error));
    return db_end(transaction, db_query(transaction, arena, statement, out, error), error);
}
