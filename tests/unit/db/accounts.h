/* The database that the tests of this folder share. */
#ifndef TALLYROD_TESTS_DB_ACCOUNTS_H
#define TALLYROD_TESTS_DB_ACCOUNTS_H

#include <stdlib.h>

#include "db/db.h"
#include "support/fixture.h"

/* The suite `postgres` runs these tests again, with a server. */
static inline const char *postgres_url(void)
{
    return getenv("TEST_POSTGRES_URL");
}

/* A store's name there has the fixture's folder in it, so that each test has its own. */
static inline enum status open_store(struct fixture *fixture, struct arena *arena, const char *name,
                                     const struct db_schema *schema, struct db **out)
{
    return db_open_in(arena, (struct db_home){fixture->folder, postgres_url()}, fixture_path(fixture, name), schema,
                      out, fixture->error);
}

/* For a test of what only SQLite does. */
#define RUN_ON_SQLITE(tests) (postgres_url() == NULL ? cmocka_run_group_tests(tests, NULL, NULL) : 0)

/* The file is "accounts.db", and the fixture closes it. */
static inline struct db *open_accounts(struct fixture *fixture)
{
    static const char *const migrations[] = {
        "CREATE TABLE account (id BIGINT NOT NULL UNIQUE, name TEXT, key BYTEA);"
        "CREATE TABLE payment (payer BIGINT REFERENCES account (id));"
        "CREATE TABLE promise (payer BIGINT REFERENCES account (id) DEFERRABLE INITIALLY DEFERRED);"
        "CREATE TABLE note (number BIGINT);",
    };
    static const struct db_schema schema = {"accounts", migrations, COUNT_OF(migrations)};
    struct db *db = NULL;

    ASSERT_OK(open_store(fixture, fixture->arena, "accounts.db", &schema, &db));
    return db;
}

static inline int64_t read_number(struct fixture *fixture, struct db *db, const char *sql)
{
    struct db_rows rows;

    ASSERT_OK(db_read(db, fixture->arena, SQL_PLAIN(sql), &rows, fixture->error));
    assert_int_equal(rows.count, 1);
    return rows.at[0][0].integer;
}

#define ADD_ACCOUNT(id) SQL("INSERT INTO account (id) VALUES ($1)", db_integer(id))

#endif
