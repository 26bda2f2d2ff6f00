/* One connection to either database, for this folder alone. One thread uses it at a time. */
#ifndef TALLYROD_DB_CONNECTION_H
#define TALLYROD_DB_CONNECTION_H

#include "db/db.h"

/* The file at `path`, or with a URL the store of that name in PostgreSQL. */
struct db_place {
    const char *path; /* absolute, so that SQLite never takes it for a URI or for ":memory:" */
    const char *url;
    const char *name;
};

struct db_place db_place_in(struct arena *arena, struct db_home home, const char *name);
/* What a file is renamed to once it has been moved to PostgreSQL. */
const char *db_moved_path(struct arena *arena, const char *path);

struct db_connection {
    const struct db_driver *driver;
    const char *label; /* for errors; it has no password */
};

/* A writer creates the file if need be. */
MUST_USE enum status db_connection_open(struct db_place place, enum db_access access, struct db_connection **out,
                                        struct error *error);
void db_connection_close(struct db_connection *connection); /* NULL is allowed */
/* The same, left to the arena. */
MUST_USE enum status db_connection_open_with(struct arena *arena, struct db_place place, enum db_access access,
                                             struct db_connection **out, struct error *error);

/* A writer's excludes every other writer of the store. A connection that was lost is made again here. */
MUST_USE enum status db_connection_begin(struct db_connection *connection, enum db_access access, struct error *error);

/* Takes each row as it comes, in the arena. With no `take`, they are dropped. */
struct db_taker {
    struct arena *arena;
    enum status (*take)(void *context, struct db_value *row, struct error *error);
    void *context;
};

MUST_USE enum status db_connection_scan(struct db_connection *connection, struct db_statement statement,
                                        struct db_taker taker, struct error *error);
/* With a NULL `arena` and `out`, any rows are dropped. */
MUST_USE enum status db_connection_query(struct db_connection *connection, struct arena *arena,
                                         struct db_statement statement, struct db_rows *out, struct error *error);
/* One statement with no parameters or rows. */
MUST_USE enum status db_connection_run(struct db_connection *connection, const char *sql, struct error *error);
/* Any number of them, such as a migration. */
MUST_USE enum status db_connection_run_script(struct db_connection *connection, const char *sql, struct error *error);

/* Some failures, such as a full disk or a lost connection, undo the whole transaction. */
bool db_connection_in_transaction(struct db_connection *connection);
/* Undoes the transaction, if there still is one. */
void db_connection_roll_back(struct db_connection *connection);

/* Whether that text is in the first column. */
bool db_rows_have(struct db_rows rows, const char *text);

#endif
