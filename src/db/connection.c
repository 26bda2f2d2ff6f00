#include "db/connection.h"

#include "base/file.h"
#include "base/text.h"
#include "db/driver.h"

struct db_place db_place_in(struct arena *arena, struct db_home home, const char *name)
{
    return (struct db_place){path_absolute(arena, path_join(arena, home.folder, name)), home.url, name};
}

const char *db_moved_path(struct arena *arena, const char *path)
{
    return text_format(arena, "%s" DB_MOVED_SUFFIX, path);
}

/* SQLite would let everyone read a file that it made. It gives -wal and -shm the permissions of this one. */
static enum status create_if_missing(const char *path, struct error *error)
{
    enum status status = file_exists(path) ? OK : file_write_new(path, (struct bytes){0}, error);

    return status == ERR_CONFLICT ? OK : status;
}

enum status db_connection_open(struct db_place place, enum db_access access, struct db_connection **out,
                               struct error *error)
{
    if (place.url != NULL)
        return postgres_connect(place, out, error);
    if (access == DB_WRITE)
        TRY(create_if_missing(place.path, error));
    return sqlite_connect(place.path, access, out, error);
}

void db_connection_close(struct db_connection *connection)
{
    if (connection != NULL)
        connection->driver->close(connection);
}

static void close_deferred(void *connection)
{
    db_connection_close(connection);
}

enum status db_connection_open_with(struct arena *arena, struct db_place place, enum db_access access,
                                    struct db_connection **out, struct error *error)
{
    TRY(db_connection_open(place, access, out, error));
    arena_defer(arena, close_deferred, *out);
    return OK;
}

enum status db_connection_begin(struct db_connection *connection, enum db_access access, struct error *error)
{
    return connection->driver->begin(connection, access, error);
}

enum status db_connection_scan(struct db_connection *connection, struct db_statement statement, struct db_taker taker,
                               struct error *error)
{
    return connection->driver->scan(connection, statement, taker, error);
}

struct gathering {
    struct arena *arena;
    struct db_rows rows;
    size_t capacity;
};

static enum status gather(void *context, struct db_value *row, struct error *error)
{
    struct gathering *gathering = context;
    struct db_rows *rows = &gathering->rows;

    (void)error;
    if (rows->count == gathering->capacity) {
        gathering->capacity = 2 * gathering->capacity + 4;
        struct db_value **grown = ARENA_NEW(gathering->arena, struct db_value *, gathering->capacity);

        for (size_t i = 0; i < rows->count; i++)
            grown[i] = rows->at[i];
        rows->at = grown;
    }
    rows->at[rows->count++] = row;
    return OK;
}

enum status db_connection_query(struct db_connection *connection, struct arena *arena, struct db_statement statement,
                                struct db_rows *out, struct error *error)
{
    struct gathering gathering = {.arena = arena};

    TRY(db_connection_scan(connection, statement, (struct db_taker){arena, out != NULL ? gather : NULL, &gathering},
                           error));
    if (out != NULL)
        *out = gathering.rows;
    return OK;
}

enum status db_connection_run(struct db_connection *connection, const char *sql, struct error *error)
{
    return db_connection_query(connection, NULL, SQL_PLAIN(sql), NULL, error);
}

enum status db_connection_run_script(struct db_connection *connection, const char *sql, struct error *error)
{
    return connection->driver->run_script(connection, sql, error);
}

bool db_connection_in_transaction(struct db_connection *connection)
{
    return connection->driver->in_transaction(connection);
}

void db_connection_roll_back(struct db_connection *connection)
{
    connection->driver->roll_back(connection);
}

bool db_rows_have(struct db_rows rows, const char *text)
{
    for (size_t i = 0; i < rows.count; i++) {
        if (text_equal(rows.at[i][0].text, text))
            return true;
    }
    return false;
}
