#include "db/connection.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { PREPARED_STATEMENTS_MAX = 128, BUSY_PAUSE_MS = 1 };

struct prepared {
    char *sql;
    sqlite3_stmt *statement;
};

struct db_connection {
    sqlite3 *sqlite;
    const char *path;
    struct arena arena;
    struct prepared prepared[PREPARED_STATEMENTS_MAX];
    size_t next_slot;
};

static enum status fail_with(const struct db_connection *connection, int result, struct error *error)
{
    const char *path = connection->path;
    const char *cause = sqlite3_errmsg(connection->sqlite);

    if (result == SQLITE_CONSTRAINT_UNIQUE || result == SQLITE_CONSTRAINT_PRIMARYKEY)
        return FAIL(error, ERR_CONFLICT, "DUPLICATE_KEY", "%s", cause);
    switch (result & 0xff) {
    case SQLITE_FULL: return FAIL_HINT(error, ERR_SYSTEM, "DISK_FULL", "free some space", "%s: %s", path, cause);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return FAIL_HINT(error, ERR_SYSTEM, "DATABASE_DAMAGED", "restore it from a backup", "%s: %s", path, cause);
    case SQLITE_BUSY:
        return FAIL(error, ERR_SYSTEM, "DATABASE_BUSY", "%s: another process has kept it locked for %d s", path,
                    DB_BUSY_MS_MAX / 1000);
    default: return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "%s: %s", path, cause);
    }
}

static enum status check(const struct db_connection *connection, int result, struct error *error)
{
    return result == SQLITE_OK ? OK : fail_with(connection, result, error);
}

/* SQLite's own handler backs off to 100 ms, and so would seldom catch the gap between a busy process's commits. */
static int pause_while_busy(void *unused, int earlier_pauses)
{
    (void)unused;
    if (earlier_pauses >= DB_BUSY_MS_MAX / BUSY_PAUSE_MS)
        return 0;
    sqlite3_sleep(BUSY_PAUSE_MS);
    return 1;
}

static enum status set_up(struct db_connection *connection, enum db_access access, struct error *error)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;

    TRY(check(connection, sqlite3_open_v2(connection->path, &connection->sqlite, flags, NULL), error));
    sqlite3_busy_handler(connection->sqlite, pause_while_busy, NULL);
    /* For readers too, since whichever connection closes last writes the final checkpoint. */
    TRY(db_connection_run_script(connection,
                                 "PRAGMA synchronous = FULL;"
                                 "PRAGMA foreign_keys = ON;"
                                 "PRAGMA trusted_schema = OFF;"
                                 "PRAGMA temp_store = MEMORY;",
                                 error));
    /* The writer's cache, of up to 32 MiB, holds the inner pages of a large table with random keys. A reader's is
     * emptied by every commit, so a larger one would gain nothing. A checkpoint stalls the writers while it syncs
     * scattered pages, which costs less a page when the log may first grow to 64 MiB. */
    return db_connection_run_script(connection,
                                    access == DB_READ ? "PRAGMA query_only = ON"
                                                      : "PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 16000",
                                    error);
}

/* Counting its memory would have every allocation take one lock. */
static void configure_library(void)
{
    (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

enum status db_connection_open(const char *path, enum db_access access, struct db_connection **out, struct error *error)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    struct db_connection *connection = calloc(1, sizeof *connection);

    INVARIANT(connection != NULL && pthread_once(&configured, configure_library) == 0);
    connection->path = text_format(&connection->arena, "%s", path);

    enum status status = set_up(connection, access, error);
    if (status != OK) {
        db_connection_close(connection);
        return status;
    }
    *out = connection;
    return OK;
}

static void forget(struct prepared *prepared)
{
    sqlite3_finalize(prepared->statement);
    free(prepared->sql);
}

void db_connection_close(struct db_connection *connection)
{
    if (connection == NULL)
        return;
    for (size_t i = 0; i < PREPARED_STATEMENTS_MAX; i++)
        forget(&connection->prepared[i]);
    INVARIANT(sqlite3_close(connection->sqlite) == SQLITE_OK);
    arena_reset(&connection->arena);
    free(connection);
}

/* Statements are matched by their text and not its address, which an arena may give to other text later. */
static enum status prepare(struct db_connection *connection, const char *sql, sqlite3_stmt **out, struct error *error)
{
    const char *rest = NULL;

    for (size_t i = 0; i < PREPARED_STATEMENTS_MAX && connection->prepared[i].sql != NULL; i++) {
        if (text_equal(connection->prepared[i].sql, sql)) {
            *out = connection->prepared[i].statement;
            return OK;
        }
    }
    TRY(check(connection, sqlite3_prepare_v3(connection->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, out, &rest),
              error));
    if (*out == NULL || rest[strspn(rest, " \t\n")] != '\0') {
        sqlite3_finalize(*out);
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "expected exactly one statement in: %s", sql);
    }

    struct prepared *slot = &connection->prepared[connection->next_slot];
    connection->next_slot = (connection->next_slot + 1) % PREPARED_STATEMENTS_MAX;
    forget(slot);
    *slot = (struct prepared){.sql = strdup(sql), .statement = *out};
    INVARIANT(slot->sql != NULL);
    return OK;
}

static int bind_value(sqlite3_stmt *prepared, int index, struct db_value value)
{
    switch (value.type) {
    case DB_NULL: return sqlite3_bind_null(prepared, index);
    case DB_INTEGER: return sqlite3_bind_int64(prepared, index, value.integer);
    case DB_TEXT: return sqlite3_bind_text(prepared, index, value.text, -1, SQLITE_STATIC);
    case DB_BYTES:
        /* A NULL pointer would be bound as SQL's NULL. */
        if (value.bytes.length == 0)
            return sqlite3_bind_zeroblob(prepared, index, 0);
        return sqlite3_bind_blob64(prepared, index, value.bytes.data, value.bytes.length, SQLITE_STATIC);
    }
    UNREACHABLE();
}

/* To SQLite "$2" is only a name, numbered by where it first appears. */
static enum status bind_all(const struct db_connection *connection, sqlite3_stmt *prepared,
                            struct db_statement statement, struct error *error)
{
    int count = sqlite3_bind_parameter_count(prepared);

    /* As in PostgreSQL. A value that is not used is most often a condition that was forgotten. */
    if ((size_t)count != statement.parameter_count)
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "%zu values were given for the %d parameters of: %s",
                    statement.parameter_count, count, statement.sql);
    for (int index = 1; index <= count; index++) {
        const char *name = sqlite3_bind_parameter_name(prepared, index);
        int64_t number = 0;

        if (name == NULL || name[0] != '$' || text_to_integer(name + 1, 1, count, &number, error) != OK)
            return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "the parameters must be $1 to $%d in: %s", count,
                        statement.sql);
        TRY(check(connection, bind_value(prepared, index, statement.parameters[number - 1]), error));
    }
    return OK;
}

static struct bytes column_bytes(sqlite3_stmt *prepared, int column)
{
    const uint8_t *data = sqlite3_column_blob(prepared, column);

    return (struct bytes){data, (size_t)sqlite3_column_bytes(prepared, column)};
}

static const char *copy_as_text(struct arena *arena, struct bytes bytes)
{
    char *text = ARENA_NEW(arena, char, bytes.length + 1);

    return bytes.length > 0 ? memcpy(text, bytes.data, bytes.length) : text;
}

static enum status copy_row(struct arena *arena, sqlite3_stmt *prepared, struct db_value **out, struct error *error)
{
    int count = sqlite3_column_count(prepared);
    struct db_value *row = ARENA_NEW(arena, struct db_value, (size_t)count);

    for (int column = 0; column < count; column++) {
        switch (sqlite3_column_type(prepared, column)) {
        case SQLITE_NULL: row[column] = db_null(); break;
        case SQLITE_INTEGER: row[column] = db_integer(sqlite3_column_int64(prepared, column)); break;
        case SQLITE_TEXT: row[column] = db_text(copy_as_text(arena, column_bytes(prepared, column))); break;
        case SQLITE_BLOB: row[column] = db_bytes(bytes_copy(arena, column_bytes(prepared, column))); break;
        default:
            /* SQLite turns an integer that overflows into one of these. */
            return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "column %d is a floating-point number in: %s", column + 1,
                        sqlite3_sql(prepared));
        }
    }
    *out = row;
    return OK;
}

static enum status step_all(const struct db_connection *connection, sqlite3_stmt *prepared, struct arena *arena,
                            struct db_rows *out, struct error *error)
{
    struct db_rows rows = {0};
    size_t capacity = 0;
    int result;

    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
        if (out == NULL)
            continue;
        if (rows.count == capacity) {
            capacity = 2 * capacity + 4;
            struct db_value **grown = ARENA_NEW(arena, struct db_value *, capacity);

            for (size_t i = 0; i < rows.count; i++)
                grown[i] = rows.at[i];
            rows.at = grown;
        }
        TRY(copy_row(arena, prepared, &rows.at[rows.count++], error));
    }
    if (result != SQLITE_DONE)
        return fail_with(connection, result, error);
    if (out != NULL)
        *out = rows;
    return OK;
}

enum status db_connection_query(struct db_connection *connection, struct arena *arena, struct db_statement statement,
                                struct db_rows *out, struct error *error)
{
    sqlite3_stmt *prepared = NULL;

    TRY(prepare(connection, statement.sql, &prepared, error));
    enum status status = bind_all(connection, prepared, statement, error);
    if (status == OK)
        status = step_all(connection, prepared, arena, out, error);
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
    return status;
}

enum status db_connection_run(struct db_connection *connection, const char *sql, struct error *error)
{
    return db_connection_query(connection, NULL, SQL_PLAIN(sql), NULL, error);
}

enum status db_connection_run_script(struct db_connection *connection, const char *sql, struct error *error)
{
    return check(connection, sqlite3_exec(connection->sqlite, sql, NULL, NULL, NULL), error);
}

bool db_connection_in_transaction(const struct db_connection *connection)
{
    return sqlite3_get_autocommit(connection->sqlite) == 0;
}

void db_connection_roll_back(struct db_connection *connection)
{
    if (db_connection_in_transaction(connection))
        (void)sqlite3_exec(connection->sqlite, "ROLLBACK", NULL, NULL, NULL);
    INVARIANT(!db_connection_in_transaction(connection));
}

enum status db_connection_use_wal(struct db_connection *connection, struct error *error)
{
    int result;
    int pauses = 0;

    /* Two processes that switch at once could deadlock, so SQLite fails one without calling the busy handler. */
    do
        result = sqlite3_exec(connection->sqlite, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    while (result == SQLITE_BUSY && pause_while_busy(NULL, pauses++));
    return check(connection, result, error);
}
