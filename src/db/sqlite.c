/* The driver for SQLite. */
#include "db/driver.h"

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

struct sqlite_connection {
    struct db_connection base;
    sqlite3 *sqlite;
    struct arena arena;
    struct prepared prepared[PREPARED_STATEMENTS_MAX];
    size_t next_slot;
};

static enum status fail_with(const struct sqlite_connection *connection, int result, struct error *error)
{
    const char *path = connection->base.label;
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

static enum status check(const struct sqlite_connection *connection, int result, struct error *error)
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

static struct sqlite_connection *own(struct db_connection *base)
{
    return (struct sqlite_connection *)base;
}

static enum status run_script(struct db_connection *base, const char *sql, struct error *error)
{
    return check(own(base), sqlite3_exec(own(base)->sqlite, sql, NULL, NULL, NULL), error);
}

static enum status set_up(struct sqlite_connection *connection, enum db_access access, struct error *error)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;

    TRY(check(connection, sqlite3_open_v2(connection->base.label, &connection->sqlite, flags, NULL), error));
    sqlite3_busy_handler(connection->sqlite, pause_while_busy, NULL);
    /* For readers too, since whichever connection closes last writes the final checkpoint. */
    TRY(run_script(&connection->base,
                   "PRAGMA synchronous = FULL;"
                   "PRAGMA foreign_keys = ON;"
                   "PRAGMA trusted_schema = OFF;"
                   "PRAGMA temp_store = MEMORY;",
                   error));
    /* The writer's cache, of up to 32 MiB, holds the inner pages of a large table with random keys. A reader's is
     * emptied by every commit, so a larger one would gain nothing. A checkpoint stalls the writers while it syncs
     * scattered pages, which costs less a page when the log may first grow to 64 MiB. */
    return run_script(&connection->base,
                      access == DB_READ ? "PRAGMA query_only = ON"
                                        : "PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 16000",
                      error);
}

static void forget(struct prepared *prepared)
{
    sqlite3_finalize(prepared->statement);
    free(prepared->sql);
}

static void close_connection(struct db_connection *base)
{
    struct sqlite_connection *connection = own(base);

    for (size_t i = 0; i < PREPARED_STATEMENTS_MAX; i++)
        forget(&connection->prepared[i]);
    INVARIANT(sqlite3_close(connection->sqlite) == SQLITE_OK);
    arena_reset(&connection->arena);
    free(connection);
}

/* Statements are matched by their text and not its address, which an arena may give to other text later. */
static enum status prepare(struct sqlite_connection *connection, const char *sql, sqlite3_stmt **out,
                           struct error *error)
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
static enum status bind_all(const struct sqlite_connection *connection, sqlite3_stmt *prepared,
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

static enum status step_all(const struct sqlite_connection *connection, sqlite3_stmt *prepared, struct db_taker taker,
                            struct error *error)
{
    int result;

    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
        struct db_value *row = NULL;

        if (taker.take == NULL)
            continue;
        TRY(copy_row(taker.arena, prepared, &row, error));
        TRY(taker.take(taker.context, row, error));
    }
    return result == SQLITE_DONE ? OK : fail_with(connection, result, error);
}

static enum status scan(struct db_connection *base, struct db_statement statement, struct db_taker taker,
                        struct error *error)
{
    struct sqlite_connection *connection = own(base);
    sqlite3_stmt *prepared = NULL;

    TRY(prepare(connection, statement.sql, &prepared, error));
    enum status status = bind_all(connection, prepared, statement, error);
    if (status == OK)
        status = step_all(connection, prepared, taker, error);
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
    return status;
}

static enum status begin(struct db_connection *base, enum db_access access, struct error *error)
{
    return db_connection_run(base, access == DB_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", error);
}

static bool in_transaction(struct db_connection *base)
{
    return sqlite3_get_autocommit(own(base)->sqlite) == 0;
}

static void roll_back(struct db_connection *base)
{
    if (in_transaction(base))
        (void)sqlite3_exec(own(base)->sqlite, "ROLLBACK", NULL, NULL, NULL);
    INVARIANT(!in_transaction(base));
}

static enum status adopt(struct db_connection *base, struct error *error)
{
    int result;
    int pauses = 0;

    /* Two processes that switch at once could deadlock, so SQLite fails one without calling the busy handler. */
    do
        result = sqlite3_exec(own(base)->sqlite, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    while (result == SQLITE_BUSY && pause_while_busy(NULL, pauses++));
    return check(own(base), result, error);
}

/* Counting its memory would have every allocation take one lock. */
static void configure_library(void)
{
    (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

enum status sqlite_connect(const char *path, enum db_access access, struct db_connection **out, struct error *error)
{
    static const struct db_driver driver = {
        .close = close_connection,
        .adopt = adopt,
        .begin = begin,
        .scan = scan,
        .run_script = run_script,
        .in_transaction = in_transaction,
        .roll_back = roll_back,
        .tables_sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid",
        .columns_sql = "SELECT name FROM pragma_table_info($1) ORDER BY cid",
    };
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    struct sqlite_connection *connection = calloc(1, sizeof *connection);

    INVARIANT(connection != NULL && pthread_once(&configured, configure_library) == 0);
    connection->base = (struct db_connection){&driver, text_format(&connection->arena, "%s", path)};

    enum status status = set_up(connection, access, error);
    if (status != OK) {
        close_connection(&connection->base);
        return status;
    }
    *out = &connection->base;
    return OK;
}

/* Leaving WAL mode is refused at once while any other connection has the file open. */
enum status sqlite_take_alone(struct db_connection *connection, struct error *error)
{
    int result = sqlite3_exec(own(connection)->sqlite, "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = EXCLUSIVE",
                              NULL, NULL, NULL);

    if ((result & 0xff) == SQLITE_BUSY)
        return FAIL_HINT(error, ERR_CONFLICT, "STORE_IN_USE", "stop the program that uses it", "%s is in use",
                         connection->label);
    TRY(check(own(connection), result, error));
    return run_script(connection, "BEGIN EXCLUSIVE; COMMIT", error);
}

enum status sqlite_copy_pages(struct db_connection *from, struct db_connection *to, struct error *error)
{
    sqlite3_backup *backup = sqlite3_backup_init(own(to)->sqlite, "main", own(from)->sqlite, "main");

    if (backup == NULL)
        return fail_with(own(to), sqlite3_extended_errcode(own(to)->sqlite), error);

    /* In one step, which reads one snapshot. Several would start again at every write. */
    int result = sqlite3_backup_step(backup, -1);
    int ending = sqlite3_backup_finish(backup);
    return check(own(to), result == SQLITE_DONE ? ending : result, error);
}
