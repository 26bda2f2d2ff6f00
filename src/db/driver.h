/* What SQLite and PostgreSQL each provide to connection.c. */
#ifndef TALLYROD_DB_DRIVER_H
#define TALLYROD_DB_DRIVER_H

#include "db/connection.h"

struct db_driver {
    void (*close)(struct db_connection *connection);
    /* Readies a database that has been found to be empty, or ours. */
    enum status (*adopt)(struct db_connection *connection, struct error *error);
    enum status (*begin)(struct db_connection *connection, enum db_access access, struct error *error);
    enum status (*scan)(struct db_connection *connection, struct db_statement statement, struct db_taker taker,
                        struct error *error);
    enum status (*run_script)(struct db_connection *connection, const char *sql, struct error *error);
    bool (*in_transaction)(struct db_connection *connection);
    void (*roll_back)(struct db_connection *connection);
    const char *tables_sql;  /* their names, in the order in which they were made */
    const char *columns_sql; /* the names of those of the table $1 */
};

/* The file must exist. */
MUST_USE enum status sqlite_connect(const char *path, enum db_access access, struct db_connection **out,
                                    struct error *error);
/* Folds the log into the file, and keeps all others out until it is closed. ERR_CONFLICT if another has it open. */
MUST_USE enum status sqlite_take_alone(struct db_connection *connection, struct error *error);
/* One snapshot of `from` replaces all of `to`. */
MUST_USE enum status sqlite_copy_pages(struct db_connection *from, struct db_connection *to, struct error *error);

MUST_USE enum status postgres_connect(struct db_place place, struct db_connection **out, struct error *error);
/* The number of an advisory lock, which is a different one for each store. */
int64_t postgres_lock_key(const char *store_name, int64_t slot);

#endif
