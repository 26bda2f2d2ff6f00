#include "db/migrate.h"

#include <inttypes.h>

#include "base/text.h"
#include "db/driver.h"

struct migration {
    struct arena arena;
    struct db_connection *connection;
    const struct db_schema *schema;
};

static enum status query(struct migration *migration, const char *sql, struct db_rows *out, struct error *error)
{
    return db_connection_query(migration->connection, &migration->arena, SQL_PLAIN(sql), out, error);
}

static enum status read_version(struct migration *migration, size_t *out, struct error *error)
{
    const struct db_schema *schema = migration->schema;
    struct db_rows rows;

    *out = 0;
    TRY(query(migration, migration->connection->driver->tables_sql, &rows, error));
    if (rows.count == 0)
        return OK;
    if (!db_rows_have(rows, "schema_version"))
        return FAIL(error, ERR_INPUT, "WRONG_DATABASE", "%s is another program's database",
                    migration->connection->label);

    TRY(query(migration, "SELECT name, version FROM schema_version", &rows, error));
    if (rows.count != 1 || rows.at[0][1].type != DB_INTEGER || rows.at[0][1].integer < 0)
        return FAIL_HINT(error, ERR_SYSTEM, "DATABASE_DAMAGED", "restore it from a backup", "%s has lost its version",
                         migration->connection->label);
    if (!text_equal(rows.at[0][0].text, schema->name))
        return FAIL(error, ERR_INPUT, "WRONG_DATABASE", "%s holds the schema \"%s\", not \"%s\"",
                    migration->connection->label, rows.at[0][0].text, schema->name);
    if ((uint64_t)rows.at[0][1].integer > schema->migration_count)
        return FAIL_HINT(error, ERR_INPUT, "DATABASE_TOO_NEW", "use the newer tallyrod that last opened it",
                         "%s is at version %" PRId64 ", and this program knows only up to %zu",
                         migration->connection->label, rows.at[0][1].integer, schema->migration_count);
    *out = (size_t)rows.at[0][1].integer;
    return OK;
}

static enum status run_due_migrations(struct migration *migration, struct error *error)
{
    struct db_connection *connection = migration->connection;
    const struct db_schema *schema = migration->schema;
    size_t version = 0;

    TRY(db_connection_begin(connection, DB_WRITE, error));
    /* Read again under the lock, since another process may have been first. */
    TRY(read_version(migration, &version, error));
    for (; version < schema->migration_count; version++)
        TRY_IN(db_connection_run_script(connection, schema->migrations[version], error), error,
               "cannot migrate to version %zu", version + 1);
    TRY(db_connection_run_script(connection,
                                 "CREATE TABLE IF NOT EXISTS schema_version ("
                                 "  name TEXT NOT NULL,"
                                 "  version BIGINT NOT NULL);"
                                 "DELETE FROM schema_version;",
                                 error));
    TRY(db_connection_query(connection, NULL,
                            SQL("INSERT INTO schema_version (name, version) VALUES ($1, $2)", db_text(schema->name),
                                db_integer((int64_t)version)),
                            NULL, error));
    return db_connection_run(connection, "COMMIT", error);
}

static enum status check_and_migrate(struct migration *migration, struct error *error)
{
    size_t version = 0;

    TRY(db_connection_begin(migration->connection, DB_READ, error));
    TRY(read_version(migration, &version, error));
    db_connection_roll_back(migration->connection);
    TRY(migration->connection->driver->adopt(migration->connection, error));
    return version < migration->schema->migration_count ? run_due_migrations(migration, error) : OK;
}

enum status db_migrate(struct db_connection *connection, const struct db_schema *schema, struct error *error)
{
    struct migration migration = {.connection = connection, .schema = schema};
    enum status status = check_and_migrate(&migration, error);

    db_connection_roll_back(connection);
    arena_reset(&migration.arena);
    return status;
}

enum status db_read_version(struct db_connection *connection, const struct db_schema *schema, size_t *out,
                            struct error *error)
{
    struct migration migration = {.connection = connection, .schema = schema};
    enum status status = read_version(&migration, out, error);

    arena_reset(&migration.arena);
    return status;
}
