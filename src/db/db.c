#include "db/db.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "db/copy.h"
#include "db/migrate.h"
#include "db/parts.h"

static enum status open_writer(struct db *db, const struct db_schema *schema, struct error *error)
{
    TRY(db_connection_open(db->place, DB_WRITE, &db->write_connection, error));
    TRY(db_migrate(db->write_connection, schema, error));
    db->writer = db_writer_open(db->write_connection);
    return OK;
}

static enum status open_place(struct db_place place, const struct db_schema *schema, struct db **out,
                              struct error *error)
{
    struct db *db = calloc(1, sizeof *db);

    INVARIANT(db != NULL);
    db->place.path = path_absolute(&db->arena, place.path);
    if (place.url != NULL) {
        db->place.url = text_format(&db->arena, "%s", place.url);
        db->place.name = text_format(&db->arena, "%s", place.name);
    }
    db->readers = db_readers_open(db->place);

    enum status status = open_writer(db, schema, error);
    if (status != OK) {
        db_close(db);
        return status;
    }
    *out = db;
    return OK;
}

enum status db_open(const char *path, const struct db_schema *schema, struct db **out, struct error *error)
{
    return open_place((struct db_place){.path = path}, schema, out, error);
}

static const char *mark_of(struct arena *arena, struct db_place place)
{
    return text_format(arena, "%s" DB_SHARED_SUFFIX, place.path);
}

enum status db_check_home(struct arena *arena, struct db_home home, const char *name, struct error *error)
{
    struct db_place place = db_place_in(arena, home, name);
    const char *moved = db_moved_path(arena, place.path);
    const char *mark = file_exists(moved) ? moved : mark_of(arena, place);
    const char **names;

    if (home.url != NULL && file_exists(place.path))
        return FAIL_HINT(error, ERR_INPUT, "STORE_NOT_MOVED", "run `tallyrod store move`, or leave database_url out",
                         "%s has not been moved to PostgreSQL", place.path);
    if (file_exists(place.path) || !file_exists(mark))
        return OK;
    if (home.url == NULL)
        return FAIL_HINT(error, ERR_INPUT, "STORE_MOVED", "give database_url", "%s is kept in PostgreSQL", place.path);
    TRY(db_list_shared(arena, home.url, &names, error));
    for (; *names != NULL; names++) {
        if (text_equal(*names, name))
            return OK;
    }
    return FAIL_HINT(error, ERR_INPUT, "STORE_MISSING", "check database_url; or to start empty, use a new state_dir",
                     "%s is kept in PostgreSQL, but this database does not have it", place.path);
}

enum status db_open_in(struct arena *arena, struct db_home home, const char *name, const struct db_schema *schema,
                       struct db **out, struct error *error)
{
    struct db_place place = db_place_in(arena, home, name);

    TRY(db_check_home(arena, home, name, error));
    TRY(folder_create(path_folder(arena, place.path), error));
    TRY(open_place(place, schema, out, error));
    db_close_with(arena, *out);
    if (home.url == NULL || file_exists(mark_of(arena, place)))
        return OK;
    return file_write(mark_of(arena, place), (struct bytes){0}, error);
}

void db_close(struct db *db)
{
    if (db == NULL)
        return;
    db_readers_close(db->readers);
    db_writer_close(db->writer);
    db_connection_close(db->write_connection);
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
    if (db->place.url != NULL)
        return OK;
    return db_connection_run_script(db->write_connection, "PRAGMA cache_size = -1024", error);
}

enum status db_begin(struct db *db, enum db_access access, struct db_transaction **out, struct error *error)
{
    struct db_transaction transaction = {.db = db};

    if (access == DB_WRITE) {
        TRY(db_turn_begin(db->writer, &transaction.turn, error));
        transaction.connection = db->write_connection;
    } else {
        TRY(db_readers_begin(db->readers, &transaction.connection, error));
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
        db_readers_end(transaction->db->readers, transaction->connection);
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
    /* Outside a transaction, the statement would be committed by itself. */
    if (!db_connection_in_transaction(transaction->connection))
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "%s: an earlier failure undid the transaction",
                    transaction->connection->label);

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

enum status db_check(struct db *db, struct error *error)
{
    struct arena arena = {0};
    struct db_rows rows;
    enum status status = db_read(db, &arena, SQL_PLAIN("SELECT version FROM schema_version"), &rows, error);

    arena_reset(&arena);
    return status;
}
