/* The driver for PostgreSQL. Each store is a schema, whose comment is the store's name.
 *
 * A writer's transaction begins by taking the store's advisory lock. So writers take turns across all processes, as
 * they do in SQLite, and a row's number is in the order of the commits. */
#include <inttypes.h>
#include <libpq-fe.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "crypto/hash.h"
#include "db/driver.h"
#include "db/postgres_sql.h"

enum { WRITERS_SLOT = -1, FROZEN_WRITER_MS_MAX = DB_BUSY_MS_MAX - 2000 };

struct postgres_connection {
    struct db_connection base;
    PGconn *postgres; /* or NULL, after it was lost */
    struct arena arena;
    struct db_place place;
    const char *schema;
    const char *write_sql;
};

static struct postgres_connection *own(struct db_connection *base)
{
    return (struct postgres_connection *)base;
}

int64_t postgres_lock_key(const char *store_name, int64_t slot)
{
    return hash_to_slot(sha256(bytes_from_text(store_name))) ^ slot;
}

static void hang_up(struct postgres_connection *connection)
{
    PQfinish(connection->postgres);
    connection->postgres = NULL;
}

static enum status fail_unreachable(struct postgres_connection *connection, struct error *error)
{
    const char *cause = connection->postgres != NULL ? PQerrorMessage(connection->postgres) : "it was cut off";

    error_set(error, ERR_SYSTEM, DB_UNREACHABLE, "%s cannot be reached: %.*s", connection->base.label,
              (int)strcspn(cause, "\n"), cause);
    error_set_hint(error, "check database_url, and that the server is running");
    hang_up(connection);
    return ERR_SYSTEM;
}

static enum status fail_with(struct postgres_connection *connection, const PGresult *result, struct error *error)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *label = connection->base.label;

    if (PQresultStatus(result) == PGRES_EMPTY_QUERY)
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "%s: the statement is empty", label);
    if (PQstatus(connection->postgres) != CONNECTION_OK || state == NULL || cause == NULL || severity == NULL ||
        !text_equal(severity, "ERROR"))
        return fail_unreachable(connection, error);
    if (text_equal(state, "23505"))
        return FAIL(error, ERR_CONFLICT, "DUPLICATE_KEY", "%s", cause);
    if (text_equal(state, "53100"))
        return FAIL_HINT(error, ERR_SYSTEM, "DISK_FULL", "free some space", "%s: %s", label, cause);
    if (text_equal(state, "55P03"))
        return FAIL(error, ERR_SYSTEM, "DATABASE_BUSY", "%s: another process has kept it locked for %d s", label,
                    DB_BUSY_MS_MAX / 1000);
    if (text_equal(state, "42501"))
        return FAIL_HINT(error, ERR_SYSTEM, "DATABASE_ERROR", "its user must own the database, or have CREATE on it",
                         "%s: %s", label, cause);
    return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "%s: %s", label, cause);
}

static bool has_succeeded(const PGresult *result)
{
    ExecStatusType status = PQresultStatus(result);

    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_SINGLE_TUPLE;
}

static enum status execute(struct postgres_connection *connection, const char *sql, struct error *error)
{
    if (connection->postgres == NULL)
        return fail_unreachable(connection, error);

    PGresult *result = PQexec(connection->postgres, sql);
    enum status status = has_succeeded(result) ? OK : fail_with(connection, result, error);

    PQclear(result);
    return status;
}

static void ignore_notice(void *unused, const char *notice)
{
    (void)unused, (void)notice;
}

/* The timeouts make each side give up on a peer whose machine has gone, and so free what that peer had locked. What
 * the URL says overrides the first set. */
static enum status call_up(struct postgres_connection *connection, struct error *error)
{
    static const char *const keys[] = {
        "connect_timeout",           "keepalives_idle", "keepalives_interval", "tcp_user_timeout",
        "fallback_application_name", "dbname",          "client_encoding",     NULL};
    const char *const values[] = {"5", "10", "3", "20000", "tallyrod", connection->place.url, "UTF8", NULL};
    struct arena scratch = {0};

    connection->postgres = PQconnectdbParams(keys, values, 1);
    INVARIANT(connection->postgres != NULL);
    if (PQstatus(connection->postgres) != CONNECTION_OK)
        return fail_unreachable(connection, error);
    PQsetNoticeProcessor(connection->postgres, ignore_notice, NULL);

    enum status status = execute(connection,
                                 text_format(&scratch,
                                             "SET search_path = %s; SET lock_timeout = %d; SET jit = off;"
                                             "SET idle_in_transaction_session_timeout = '30s';"
                                             "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3;"
                                             "SET tcp_keepalives_count = 3;"
                                             "SELECT set_config('synchronous_commit', 'on', false)"
                                             " WHERE current_setting('synchronous_commit') = 'off'",
                                             connection->schema, DB_BUSY_MS_MAX),
                                 error);
    arena_reset(&scratch);
    if (status != OK)
        hang_up(connection);
    return status;
}

static bool in_transaction(struct db_connection *base)
{
    PGTransactionStatusType status = PQtransactionStatus(own(base)->postgres);

    return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
}

static void roll_back(struct db_connection *base)
{
    struct error unused;

    if (in_transaction(base) && execute(own(base), "ROLLBACK", &unused) != OK)
        hang_up(own(base));
}

/* That a connection was lost while it lay idle shows only now, and costs nothing but a second try. */
static enum status begin(struct db_connection *base, enum db_access access, struct error *error)
{
    struct postgres_connection *connection = own(base);
    const char *sql = access == DB_WRITE ? connection->write_sql : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    enum status status = execute(connection, sql, error);

    if (connection->postgres == NULL) {
        TRY(call_up(connection, error));
        status = execute(connection, sql, error);
    }
    if (status != OK)
        roll_back(base);
    return status;
}

static enum status take_rows(const PGresult *result, const char *sql, struct db_taker taker, struct error *error)
{
    for (int i = 0; taker.take != NULL && i < PQntuples(result); i++) {
        struct db_value *row = ARENA_NEW(taker.arena, struct db_value, (size_t)PQnfields(result));

        for (int column = 0; column < PQnfields(result); column++) {
            struct bytes binary = {(const uint8_t *)PQgetvalue(result, i, column),
                                   (size_t)PQgetlength(result, i, column)};

            row[column] = db_null();
            if (!PQgetisnull(result, i, column) &&
                !postgres_read_value(taker.arena, PQftype(result, column), binary, &row[column]))
                return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "column %d is no integer, text or bytes in: %s",
                            column + 1, sql);
        }
        TRY(taker.take(taker.context, row, error));
    }
    return OK;
}

/* A row at a time, so that a table can be read without being held whole. Every result must be collected. */
static enum status exchange(struct postgres_connection *connection, const struct postgres_statement *statement,
                            struct db_taker taker, struct error *error)
{
    enum status status = OK;

    if (connection->postgres == NULL ||
        !PQsendQueryParams(connection->postgres, statement->sql, statement->count, statement->types, statement->values,
                           statement->lengths, statement->formats, 1))
        return fail_unreachable(connection, error);
    (void)PQsetSingleRowMode(connection->postgres);
    for (PGresult *result; (result = PQgetResult(connection->postgres)) != NULL; PQclear(result)) {
        if (status == OK)
            status = has_succeeded(result) ? take_rows(result, statement->sql, taker, error)
                                           : fail_with(connection, result, error);
    }
    return status;
}

static enum status scan(struct db_connection *base, struct db_statement statement, struct db_taker taker,
                        struct error *error)
{
    struct postgres_statement bound;
    struct arena scratch = {0};
    enum status status = postgres_bind(&scratch, statement, &bound, error);

    if (status == OK)
        status = exchange(own(base), &bound, taker, error);
    arena_reset(&scratch);
    return status;
}

static enum status run_script(struct db_connection *base, const char *sql, struct error *error)
{
    struct arena scratch = {0};
    enum status status = execute(own(base), postgres_script(&scratch, sql), error);

    arena_reset(&scratch);
    return status;
}

static enum status create_schema(struct postgres_connection *connection, struct arena *arena, struct error *error)
{
    struct db_rows found;

    TRY(db_connection_query(&connection->base, arena,
                            SQL("SELECT 1 FROM pg_namespace WHERE nspname = $1", db_text(connection->schema)), &found,
                            error));
    if (found.count > 0)
        return OK;
    INVARIANT(strpbrk(connection->place.name, "'\\") == NULL);
    return execute(connection,
                   text_format(arena,
                               "CREATE SCHEMA %s; COMMENT ON SCHEMA %s IS '%s';"
                               "CREATE FUNCTION instr(BYTEA, BYTEA) RETURNS INTEGER IMMUTABLE LANGUAGE SQL"
                               "    AS 'SELECT position($2 IN $1)';"
                               "CREATE FUNCTION instr(TEXT, TEXT) RETURNS INTEGER IMMUTABLE LANGUAGE SQL"
                               "    AS 'SELECT position($2 IN $1)';"
                               "COMMIT",
                               connection->schema, connection->schema, connection->place.name),
                   error);
}

static enum status adopt(struct db_connection *base, struct error *error)
{
    struct arena scratch = {0};

    TRY(begin(base, DB_WRITE, error));

    enum status status = create_schema(own(base), &scratch, error);
    roll_back(base);
    arena_reset(&scratch);
    return status;
}

static void close_connection(struct db_connection *base)
{
    hang_up(own(base));
    arena_reset(&own(base)->arena);
    free(base);
}

/* libpq's own words for a bad URL would repeat its password. */
enum status db_check_url(const char *url, bool *out_has_password, struct error *error)
{
    bool is_url = text_starts_with(url, "postgres://") || text_starts_with(url, "postgresql://");
    PQconninfoOption *options = is_url ? PQconninfoParse(url, NULL) : NULL;

    if (options == NULL)
        return FAIL_HINT(error, ERR_INPUT, "BAD_URL",
                         "write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with odd characters percent-encoded",
                         "it is not a PostgreSQL URL");
    *out_has_password = false;
    for (const PQconninfoOption *option = options; option->keyword != NULL; option++)
        *out_has_password |= option->val != NULL && strstr(option->keyword, "password") != NULL;
    PQconninfoFree(options);
    return OK;
}

enum status postgres_connect(struct db_place place, struct db_connection **out, struct error *error)
{
    static const struct db_driver driver = {
        .close = close_connection,
        .adopt = adopt,
        .begin = begin,
        .scan = scan,
        .run_script = run_script,
        .in_transaction = in_transaction,
        .roll_back = roll_back,
        .tables_sql = "SELECT relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace"
                      " WHERE relkind = 'r' AND nspname = current_schema() ORDER BY pg_class.oid",
        .columns_sql = "SELECT attname FROM pg_attribute"
                       " WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
    };
    struct postgres_connection *connection = calloc(1, sizeof *connection);

    INVARIANT(connection != NULL);

    struct arena *arena = &connection->arena;
    const char *file = path_name(place.name);
    int length = (int)strspn(file, "abcdefghijklmnopqrstuvwxyz");

    connection->base =
        (struct db_connection){&driver, text_format(arena, "the %.*s store in PostgreSQL", length, file)};
    connection->place =
        (struct db_place){.url = text_format(arena, "%s", place.url), .name = text_format(arena, "%s", place.name)};
    connection->schema =
        text_format(arena, "tallyrod_%.*s_%016" PRIx64, length, file, (uint64_t)postgres_lock_key(place.name, 0));
    /* Each statement must see what the last writer committed, whatever the server's default is. A writer that is frozen
     * is cut off before those who wait for it give up. */
    connection->write_sql =
        text_format(arena,
                    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = %d;"
                    "SELECT pg_advisory_xact_lock(%" PRId64 ")",
                    FROZEN_WRITER_MS_MAX, postgres_lock_key(place.name, WRITERS_SLOT));

    enum status status = call_up(connection, error);
    if (status != OK) {
        close_connection(&connection->base);
        return status;
    }
    *out = &connection->base;
    return OK;
}
