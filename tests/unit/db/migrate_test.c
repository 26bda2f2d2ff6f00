
#include "base/file.h"
#include "db/accounts.h"
#include "support/child.h"

static const char *const migrations[] = {
    "CREATE TABLE job (id BIGINT); INSERT INTO job VALUES (1);",
    "INSERT INTO job VALUES (10);",
    "INSERT INTO job VALUES (100); INSERT INTO missing VALUES (1);",
};

/* Opens "jobs.db" at a version, adds up its jobs, and closes it. */
static enum status open_jobs(struct fixture *fixture, size_t version, int64_t *out_sum)
{
    struct arena arena = {0};
    struct db *db = NULL;
    enum status status = open_store(fixture, &arena, "jobs.db", &(struct db_schema){"jobs", migrations, version}, &db);

    if (status == OK)
        *out_sum = read_number(fixture, db, "SELECT SUM(id) FROM job");
    arena_reset(&arena);
    return status;
}

static void each_migration_runs_once(void **state)
{
    struct fixture *fixture = *state;
    int64_t sum = 0;

    ASSERT_OK(open_jobs(fixture, 1, &sum));
    assert_int_equal(sum, 1);
    ASSERT_OK(open_jobs(fixture, 2, &sum));
    ASSERT_OK(open_jobs(fixture, 2, &sum));
    assert_int_equal(sum, 11);
}

static void an_upgrade_that_fails_leaves_the_old_version_usable(void **state)
{
    struct fixture *fixture = *state;
    int64_t sum = 0;

    ASSERT_OK(open_jobs(fixture, 1, &sum));
    ASSERT_FAILS(open_jobs(fixture, 3, &sum), ERR_SYSTEM, "DATABASE_ERROR");
    ASSERT_DETAIL_HAS("version 3");
    ASSERT_OK(open_jobs(fixture, 1, &sum));
    assert_int_equal(sum, 1);
}

static void a_database_from_a_newer_version_is_refused(void **state)
{
    struct fixture *fixture = *state;
    int64_t sum = 0;

    ASSERT_OK(open_jobs(fixture, 2, &sum));
    ASSERT_FAILS(open_jobs(fixture, 1, &sum), ERR_INPUT, "DATABASE_TOO_NEW");
    ASSERT_DETAIL_HAS("is at version 2");
}

static void another_schemas_or_programs_database_is_refused(void **state)
{
    struct fixture *fixture = *state;
    const struct db_schema jobs = {"jobs", migrations, 1};
    struct db *accounts = open_accounts(fixture);
    struct db *db = NULL;

    ASSERT_FAILS(open_store(fixture, fixture->arena, "accounts.db", &jobs, &db), ERR_INPUT, "WRONG_DATABASE");
    ASSERT_DETAIL_HAS("\"accounts\"");
    ASSERT_OK(db_write(accounts, SQL_PLAIN("DROP TABLE schema_version"), fixture->error));
    ASSERT_FAILS(open_store(fixture, fixture->arena, "accounts.db", &jobs, &db), ERR_INPUT, "WRONG_DATABASE");
}

static void a_file_that_is_no_database_is_named_and_left_alone(void **state)
{
    struct fixture *fixture = *state;
    const char *path = fixture_write(fixture, "jobs.db", "a letter that happened to have this name");
    int64_t sum = 0;

    ASSERT_FAILS(open_jobs(fixture, 1, &sum), ERR_SYSTEM, "DATABASE_DAMAGED");
    ASSERT_DETAIL_HAS(path);
    assert_string_equal(fixture_read(fixture, "jobs.db"), "a letter that happened to have this name");
}

static void open_at_the_signal(struct fixture *fixture)
{
    int64_t sum = 0;

    AWAIT(file_exists(fixture_path(fixture, "go")));
    ASSERT_OK(open_jobs(fixture, 2, &sum));
    assert_int_equal(sum, 11);
}

static void processes_that_create_it_at_once_all_succeed(void **state)
{
    struct fixture *fixture = *state;
    pid_t children[4];

    for (int round = 0; round < 10; round++) {
        for (size_t i = 0; i < COUNT_OF(children); i++)
            children[i] = child_start(open_at_the_signal, fixture);
        fixture_write(fixture, "go", "");
        for (size_t i = 0; i < COUNT_OF(children); i++)
            assert_int_equal(child_wait(children[i]), 0);
        ASSERT_OK(folder_remove(fixture->folder, fixture->error));
        ASSERT_OK(folder_create(fixture->folder, fixture->error));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(each_migration_runs_once),
        FIXTURE_TEST(an_upgrade_that_fails_leaves_the_old_version_usable),
        FIXTURE_TEST(a_database_from_a_newer_version_is_refused),
        FIXTURE_TEST(another_schemas_or_programs_database_is_refused),
        FIXTURE_TEST(processes_that_create_it_at_once_all_succeed),
    };
    const struct CMUnitTest of_sqlite[] = {
        FIXTURE_TEST(a_file_that_is_no_database_is_named_and_left_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_ON_SQLITE(of_sqlite);
}
