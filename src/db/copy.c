#include "db/copy.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "crypto/hash.h"
#include "db/driver.h"
#include "db/migrate.h"
#include "db/parts.h"

enum { BATCH_VALUES_MAX = 900, BATCH_BYTES_MAX = 4 << 20 };

enum status db_list_shared(struct arena *arena, const char *url, const char ***out, struct error *error)
{
    struct db_connection *connection;
    struct db_rows rows;

    TRY(db_connection_open_with(arena, (struct db_place){.url = url, .name = "shared"}, DB_READ, &connection, error));
    TRY(db_connection_query(connection, arena,
                            SQL_PLAIN("SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace"
                                      " WHERE starts_with(nspname, 'tallyrod_') AND has_schema_privilege(oid, 'USAGE')"
                                      " ORDER BY 1"),
                            &rows, error));
    *out = ARENA_NEW(arena, const char *, rows.count + 1);
    for (size_t i = 0; i < rows.count; i++)
        (*out)[i] = rows.at[i][0].text;
    return OK;
}

enum status db_examine(struct arena *arena, struct db_home home, const char *name, const struct db_schema *schema,
                       struct error *error)
{
    struct db_connection *connection;
    struct db_rows rows;
    size_t version;

    TRY(db_connection_open_with(arena, db_place_in(arena, home, name), DB_READ, &connection, error));
    TRY(db_read_version(connection, schema, &version, error));
    if (home.url != NULL)
        return OK;
    TRY(db_connection_query(connection, arena, SQL_PLAIN("PRAGMA quick_check(1)"), &rows, error));
    if (!db_rows_have(rows, "ok"))
        return FAIL_HINT(error, ERR_SYSTEM, "DATABASE_DAMAGED", "restore it from a backup", "%s is damaged",
                         connection->label);
    return OK;
}

/* Two databases of one schema and version, each in a transaction. */
struct pair {
    struct arena *arena;
    struct db_connection *from;
    struct db_connection *to;
    struct db_rows tables;
};

struct table {
    const char *name;
    const char *columns; /* with commas */
    size_t column_count;
};

static enum status describe(const struct pair *pair, size_t index, struct table *out, struct error *error)
{
    struct buffer columns = {.arena = pair->arena};
    struct db_rows rows;

    out->name = pair->tables.at[index][0].text;
    TRY(db_connection_query(pair->to, pair->arena, SQL(pair->to->driver->columns_sql, db_text(out->name)), &rows,
                            error));
    for (size_t i = 0; i < rows.count; i++)
        buffer_format(&columns, "%s\"%s\"", i > 0 ? ", " : "", rows.at[i][0].text);
    out->columns = buffer_text(&columns);
    out->column_count = rows.count;
    return OK;
}

static struct db_statement select_all(const struct pair *pair, struct table table)
{
    return SQL_PLAIN(text_format(pair->arena, "SELECT %s FROM %s", table.columns, table.name));
}

struct batch {
    struct db_connection *to;
    struct table table;
    struct arena arena; /* of the values */
    struct db_value values[BATCH_VALUES_MAX];
    size_t count;
};

static enum status flush(struct batch *batch, struct error *error)
{
    struct buffer sql = {.arena = &batch->arena};

    if (batch->count == 0)
        return OK;
    buffer_format(&sql, "INSERT INTO %s (%s) VALUES (", batch->table.name, batch->table.columns);
    for (size_t i = 0; i < batch->count; i++)
        buffer_format(&sql, "%s$%zu", i == 0 ? "" : i % batch->table.column_count == 0 ? "), (" : ", ", i + 1);
    buffer_format(&sql, ")");
    TRY(db_connection_query(batch->to, NULL, (struct db_statement){buffer_text(&sql), batch->values, batch->count},
                            NULL, error));
    batch->count = 0;
    arena_reset(&batch->arena);
    return OK;
}

static enum status add_to_batch(void *context, struct db_value *row, struct error *error)
{
    struct batch *batch = context;
    size_t width = batch->table.column_count;

    memcpy(&batch->values[batch->count], row, width * sizeof *row);
    batch->count += width;
    return batch->count + width > BATCH_VALUES_MAX || batch->arena.total_bytes > BATCH_BYTES_MAX ? flush(batch, error)
                                                                                                 : OK;
}

static enum status copy_table(const struct pair *pair, struct table table, struct error *error)
{
    struct batch *batch = ARENA_NEW(pair->arena, struct batch, 1);

    batch->to = pair->to;
    batch->table = table;

    enum status status = db_connection_scan(pair->from, select_all(pair, table),
                                            (struct db_taker){&batch->arena, add_to_batch, batch}, error);
    if (status == OK)
        status = flush(batch, error);
    arena_reset(&batch->arena);
    return status;
}

static enum status copy_tables(const struct pair *pair, struct error *error)
{
    for (size_t i = 0; i < pair->tables.count; i++) {
        struct table table;

        TRY(describe(pair, i, &table, error));
        if (!text_equal(table.name, "schema_version"))
            TRY_IN(copy_table(pair, table, error), error, "copying %s", table.name);
    }
    return OK;
}

/* Of all rows, in whatever order they come. */
struct digest {
    struct arena arena;
    struct table table;
    int64_t rows;
    uint64_t sum;
};

static enum status add_to_digest(void *context, struct db_value *row, struct error *error)
{
    struct digest *digest = context;
    struct buffer all = {.arena = &digest->arena};

    (void)error;
    buffer_format(&all, "%s", digest->table.name);
    for (const struct db_value *value = row; value < row + digest->table.column_count; value++) {
        buffer_format(&all, " %d %lld %zu %zu %s", (int)value->type, (long long)value->integer, strlen(value->text),
                      value->bytes.length, value->text);
        buffer_append(&all, value->bytes);
    }
    digest->rows++;
    digest->sum ^= (uint64_t)hash_to_slot(sha256(buffer_bytes(&all)));
    arena_reset(&digest->arena);
    return OK;
}

static enum status take_digest(const struct pair *pair, struct db_connection *connection, struct digest *out,
                               struct error *error)
{
    enum status status = OK;

    *out = (struct digest){0};
    for (size_t i = 0; status == OK && i < pair->tables.count; i++) {
        status = describe(pair, i, &out->table, error);
        if (status == OK && !text_equal(out->table.name, "schema_version"))
            status = db_connection_scan(connection, select_all(pair, out->table),
                                        (struct db_taker){&out->arena, add_to_digest, out}, error);
    }
    arena_reset(&out->arena);
    return status;
}

static enum status begin_both(struct pair *pair, const struct db_schema *schema, struct error *error)
{
    TRY(db_migrate(pair->to, schema, error));
    TRY(db_connection_begin(pair->from, DB_READ, error));
    TRY(db_connection_begin(pair->to, DB_WRITE, error));
    return db_connection_query(pair->to, pair->arena, SQL_PLAIN(pair->to->driver->tables_sql), &pair->tables, error);
}

enum status db_check_unused(const char *path, struct error *error)
{
    struct db_connection *connection;
    struct arena arena = {0};
    enum status status = db_connection_open_with(&arena, (struct db_place){.path = path_absolute(&arena, path)},
                                                 DB_WRITE, &connection, error);

    if (status == OK)
        status = sqlite_take_alone(connection, error);
    arena_reset(&arena);
    return status;
}

/* SQLite goes on from the greatest number, and PostgreSQL must be told to. */
static const char ADVANCE_SEQUENCES[] =
    "DO $$ DECLARE place RECORD; BEGIN"
    "    FOR place IN SELECT table_name, column_name FROM information_schema.columns"
    "                 WHERE table_schema = current_schema() AND is_identity = 'YES' LOOP"
    "        EXECUTE format('SELECT setval(pg_get_serial_sequence(%L, %L), GREATEST(MAX(%2$I), 0) + 1, false) FROM "
    "%1$I',"
    "                       place.table_name, place.column_name);"
    "    END LOOP;"
    "END $$";

enum status db_move(struct arena *arena, struct db_home home, const char *name, const struct db_schema *schema,
                    int64_t *out_rows, struct error *error)
{
    struct db_place place = db_place_in(arena, home, name);
    struct pair pair = {.arena = arena};
    struct digest source;
    struct digest target;

    TRY(db_connection_open_with(arena, place, DB_WRITE, &pair.to, error));
    TRY(db_connection_open_with(arena, (struct db_place){.path = place.path}, DB_WRITE, &pair.from, error));
    TRY(db_migrate(pair.from, schema, error));
    TRY(sqlite_take_alone(pair.from, error));
    TRY(begin_both(&pair, schema, error));
    TRY(db_connection_run(pair.to, "SET idle_in_transaction_session_timeout = 0", error));
    TRY(take_digest(&pair, pair.from, &source, error));
    TRY(take_digest(&pair, pair.to, &target, error));
    if (target.rows == 0) {
        TRY(copy_tables(&pair, error));
        TRY(db_connection_run_script(pair.to, ADVANCE_SEQUENCES, error));
        TRY(take_digest(&pair, pair.to, &target, error));
    }
    if (target.rows != source.rows || target.sum != source.sum)
        return FAIL_HINT(error, ERR_CONFLICT, "STORE_NOT_EMPTY", "move it to a database that no node or gate has used",
                         "%s has other rows than %s", pair.to->label, place.path);
    TRY(db_connection_run(pair.to, "COMMIT", error));
    *out_rows = source.rows;
    if (rename(place.path, db_moved_path(arena, place.path)) != 0)
        return FAIL_SYSTEM(error, "cannot rename %s", place.path);
    return folder_sync(path_folder(arena, place.path), error);
}

static enum status copy_shared(struct pair *pair, const struct db_schema *schema, struct error *error)
{
    size_t version;

    TRY(begin_both(pair, schema, error));
    TRY(db_read_version(pair->from, schema, &version, error));
    if (version != schema->migration_count)
        return FAIL_HINT(error, ERR_INPUT, "DATABASE_TOO_OLD", "back it up with the tallyrod that uses it",
                         "%s is at version %zu, and this program has %zu", pair->from->label, version,
                         schema->migration_count);
    TRY(copy_tables(pair, error));
    return db_connection_run(pair->to, "COMMIT", error);
}

enum status db_back_up(struct arena *arena, struct db_home home, const char *name, const struct db_schema *schema,
                       const char *path, struct error *error)
{
    struct pair pair = {.arena = arena};

    TRY(db_connection_open_with(arena, db_place_in(arena, home, name), DB_READ, &pair.from, error));
    TRY(db_connection_open_with(arena, (struct db_place){.path = path_absolute(arena, path)}, DB_WRITE, &pair.to,
                                error));
    TRY(home.url != NULL ? copy_shared(&pair, schema, error) : sqlite_copy_pages(pair.from, pair.to, error));
    TRY(db_connection_run(pair.to, "CREATE TABLE IF NOT EXISTS backup_mark (taken_s BIGINT NOT NULL)", error));
    TRY(db_connection_query(pair.to, NULL, SQL("INSERT INTO backup_mark VALUES ($1)", db_integer(clock_now_s())), NULL,
                            error));
    return sqlite_take_alone(pair.to, error);
}

enum status db_take_backup_mark(struct db_transaction *transaction, struct arena *arena, int64_t *out_taken_s,
                                struct error *error)
{
    struct db_rows rows;

    *out_taken_s = 0;
    TRY(db_query(transaction, arena, SQL_PLAIN(transaction->connection->driver->tables_sql), &rows, error));
    if (!db_rows_have(rows, "backup_mark"))
        return OK;
    TRY(db_query(transaction, arena, SQL_PLAIN("SELECT COALESCE(MIN(taken_s), 1) FROM backup_mark"), &rows, error));
    *out_taken_s = rows.at[0][0].integer;
    return db_run(transaction, SQL_PLAIN("DROP TABLE backup_mark"), error);
}
