/* Our SQL and values as PostgreSQL wants them, with no I/O. For this folder alone. */
#ifndef TALLYROD_DB_POSTGRES_SQL_H
#define TALLYROD_DB_POSTGRES_SQL_H

#include "db/db.h"

/* From pg_type, where they never change. */
enum postgres_type {
    POSTGRES_BOOL = 16,
    POSTGRES_BYTEA = 17,
    POSTGRES_NAME = 19,
    POSTGRES_INT8 = 20,
    POSTGRES_INT2 = 21,
    POSTGRES_INT4 = 23,
    POSTGRES_TEXT = 25,
    POSTGRES_NUMERIC = 1700,
    POSTGRES_VOID = 2278,
};

/* Migrations are written for SQLite, and differ only in INTEGER PRIMARY KEY, AUTOINCREMENT and WITHOUT ROWID. */
const char *postgres_script(struct arena *arena, const char *sql);

/* As PQsendQueryParams takes it, with every value in binary. */
struct postgres_statement {
    const char *sql;
    int count;
    unsigned *types;
    const char **values;
    int *lengths;
    int *formats;
};

MUST_USE enum status postgres_bind(struct arena *arena, struct db_statement statement, struct postgres_statement *out,
                                   struct error *error);

/* Copies a value from its binary form. False for a type, or a number, that a db_value cannot hold. */
bool postgres_read_value(struct arena *arena, unsigned type, struct bytes binary, struct db_value *out);

#endif
