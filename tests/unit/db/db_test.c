#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "db/accounts.h"
#include "support/child.h"

static void values_come_back_as_they_were_written(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct bytes key = fixture_noise(fixture, 10000);
    const char *insert = "INSERT INTO account VALUES ($1, $2, $3)";
    struct db_rows rows;

    ASSERT_OK(db_write(db, SQL(insert, db_integer(INT64_MIN), db_text("é'); --"), db_bytes(key)), fixture->error));
    ASSERT_OK(db_write(db, SQL(insert, db_integer(0), db_text(""), db_bytes((struct bytes){0})), fixture->error));
    ASSERT_OK(db_write(db, SQL(insert, db_integer(INT64_MAX), db_text(NULL), db_null()), fixture->error));
    ASSERT_OK(db_read(db, fixture->arena, SQL_PLAIN("SELECT * FROM account ORDER BY id"), &rows, fixture->error));

    assert_int_equal(rows.count, 3);
    assert_true(rows.at[0][0].integer == INT64_MIN && rows.at[2][0].integer == INT64_MAX);
    assert_string_equal(rows.at[0][1].text, "é'); --");
    assert_true(bytes_equal(rows.at[0][2].bytes, key));
    assert_true(rows.at[1][1].type == DB_TEXT && rows.at[1][2].type == DB_BYTES);
    assert_true(rows.at[2][1].type == DB_NULL && rows.at[2][2].type == DB_NULL);
    assert_string_equal(rows.at[2][1].text, "");
}

static void parameters_may_come_in_any_order_and_more_than_once(void **state)
{
    struct fixture *fixture = *state;
    struct db_rows rows;

    ASSERT_OK(db_read(open_accounts(fixture), fixture->arena,
                      SQL("SELECT $3 * 1000 + $1 * 100 + $3 * 10 + $2", db_integer(1), db_integer(2), db_integer(3)),
                      &rows, fixture->error));
    assert_int_equal(rows.at[0][0].integer, 3132);
}

static void a_mistaken_statement_is_an_error_and_not_a_guess(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    const struct db_statement mistakes[] = {
        SQL_PLAIN("SELEC 1"),
        SQL_PLAIN("SELECT $1"),
        SQL("SELECT $1", db_integer(1), db_integer(2)),
        SQL("SELECT $2", db_integer(1)),
        SQL("SELECT ?", db_integer(1)),
        SQL_PLAIN("SELECT 1; SELECT 2"),
        SQL_PLAIN(""),
        SQL("SELECT $1 + 1", db_integer(INT64_MAX)),
        SQL_PLAIN("DELETE FROM account"),
    };
    struct db_rows rows;

    for (size_t i = 0; i < COUNT_OF(mistakes); i++)
        ASSERT_FAILS(db_read(db, fixture->arena, mistakes[i], &rows, fixture->error), ERR_SYSTEM, "DATABASE_ERROR");
}

static void any_number_of_statements_and_rows_may_be_used(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct db_rows rows;

    for (int i = 0; i < 600; i++)
        assert_int_equal(read_number(fixture, db, text_format(fixture->arena, "SELECT %d", i % 200)), i % 200);
    ASSERT_OK(db_read(db, fixture->arena,
                      SQL_PLAIN("WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up WHERE n < 999) "
                                "SELECT n FROM up"),
                      &rows, fixture->error));
    assert_int_equal(rows.count, 1000);
    for (size_t i = 0; i < rows.count; i++)
        assert_int_equal(rows.at[i][0].integer, i);
}

static void a_sum_is_an_integer_and_one_that_overflows_is_an_error(void **state)
{
    static const int64_t numbers[] = {0, 7, -7, 10000, 100000000, -123456789012, INT64_MAX, INT64_MIN};
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct db_rows rows;

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        ASSERT_OK(db_read(db, fixture->arena, SQL("SELECT SUM($1)", db_integer(numbers[i])), &rows, fixture->error));
        assert_true(rows.at[0][0].type == DB_INTEGER && rows.at[0][0].integer == numbers[i]);
    }
    ASSERT_FAILS(db_read(db, fixture->arena,
                         SQL("SELECT SUM(n) FROM (SELECT $1 AS n UNION ALL SELECT $1) AS two", db_integer(INT64_MAX)),
                         &rows, fixture->error),
                 ERR_SYSTEM, "DATABASE_ERROR");
}

static void only_a_broken_unique_key_is_a_conflict(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);

    ASSERT_OK(db_write(db, ADD_ACCOUNT(1), fixture->error));
    ASSERT_FAILS(db_write(db, ADD_ACCOUNT(1), fixture->error), ERR_CONFLICT, "DUPLICATE_KEY");
    ASSERT_FAILS(db_write(db, SQL_PLAIN("INSERT INTO payment VALUES (2)"), fixture->error), ERR_SYSTEM,
                 "DATABASE_ERROR");
    assert_non_null(strcasestr(fixture->error->detail, "foreign key"));
}

static void a_transaction_that_ends_in_failure_is_undone_and_keeps_its_error(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct db_transaction *transaction = NULL;

    ASSERT_OK(db_begin(db, DB_WRITE, &transaction, fixture->error));
    ASSERT_OK(db_run(transaction, ADD_ACCOUNT(1), fixture->error));
    ASSERT_FAILS(db_end(transaction, FAIL(fixture->error, ERR_DENIED, "NO", "no"), fixture->error), ERR_DENIED, "NO");
    assert_int_equal(read_number(fixture, db, "SELECT COUNT(*) FROM account"), 0);
}

static void a_reader_keeps_its_snapshot_and_does_not_wait_for_a_writer(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct db_transaction *reader = NULL;
    struct db_transaction *writer = NULL;
    struct db_rows rows;

    ASSERT_OK(db_begin(db, DB_WRITE, &writer, fixture->error));
    ASSERT_OK(db_run(writer, ADD_ACCOUNT(1), fixture->error));
    ASSERT_OK(db_begin(db, DB_READ, &reader, fixture->error));
    ASSERT_OK(db_query(reader, fixture->arena, SQL_PLAIN("SELECT id FROM account"), &rows, fixture->error));
    assert_int_equal(rows.count, 0);
    ASSERT_OK(db_end(writer, OK, fixture->error));
    ASSERT_OK(db_query(reader, fixture->arena, SQL_PLAIN("SELECT id FROM account"), &rows, fixture->error));
    assert_int_equal(rows.count, 0);
    ASSERT_OK(db_end(reader, OK, fixture->error));
    assert_int_equal(read_number(fixture, db, "SELECT COUNT(*) FROM account"), 1);
}

static void a_hash_of_the_wrong_size_means_damage(void **state)
{
    struct fixture *fixture = *state;
    uint8_t hash[3];

    ASSERT_OK(db_read_exact(db_bytes(bytes_from_text("abc")), hash, sizeof hash, fixture->error));
    assert_memory_equal(hash, "abc", 3);
    ASSERT_FAILS(db_read_exact(db_bytes(bytes_from_text("ab")), hash, sizeof hash, fixture->error), ERR_SYSTEM,
                 "DATABASE_DAMAGED");
    ASSERT_FAILS(db_read_exact(db_text("abc"), hash, sizeof hash, fixture->error), ERR_SYSTEM, "DATABASE_DAMAGED");
}

static void its_files_are_private_and_every_commit_is_flushed(void **state)
{
    struct fixture *fixture = *state;

    mode_t earlier_mask = umask(0);
    struct db *db = open_accounts(fixture);
    struct db_transaction *writer = NULL;
    struct db_rows rows;

    umask(earlier_mask);
    assert_int_equal(fixture_mode(fixture, "accounts.db"), 0600);
    assert_int_equal(fixture_mode(fixture, "accounts.db-wal"), 0600);
    assert_int_equal(fixture_mode(fixture, "accounts.db-shm"), 0600);
    ASSERT_OK(db_begin(db, DB_WRITE, &writer, fixture->error));
    ASSERT_OK(db_end(writer, db_query(writer, fixture->arena, SQL_PLAIN("PRAGMA synchronous"), &rows, fixture->error),
                     fixture->error));
    assert_int_equal(rows.at[0][0].integer, 2); /* FULL */
}

static void a_full_disk_names_the_file_and_writing_works_once_there_is_room(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct db_statement large =
        SQL("INSERT INTO account (id, key) VALUES (1, $1)", db_bytes(fixture_noise(fixture, 1 << 20)));

    ASSERT_OK(db_write(db, SQL_PLAIN("PRAGMA max_page_count = 20"), fixture->error));
    ASSERT_FAILS(db_write(db, large, fixture->error), ERR_SYSTEM, "DISK_FULL");
    ASSERT_DETAIL_HAS("accounts.db");
    ASSERT_OK(db_write(db, SQL_PLAIN("PRAGMA max_page_count = 2000"), fixture->error));
    ASSERT_OK(db_write(db, large, fixture->error));
}

static void die_in_the_second_write(struct fixture *fixture)
{
    struct db *db = open_accounts(fixture);
    struct db_transaction *writer = NULL;

    ASSERT_OK(db_write(db, ADD_ACCOUNT(1), fixture->error));
    ASSERT_OK(db_begin(db, DB_WRITE, &writer, fixture->error));
    ASSERT_OK(db_run(writer, ADD_ACCOUNT(2), fixture->error));
    (void)raise(SIGKILL);
}

static void a_kill_keeps_what_was_committed_and_nothing_else(void **state)
{
    struct fixture *fixture = *state;

    assert_int_equal(child_run(die_in_the_second_write, fixture), 128 + SIGKILL);

    struct db *db = open_accounts(fixture);
    assert_int_equal(read_number(fixture, db, "SELECT SUM(id) FROM account"), 1);
    ASSERT_OK(db_write(db, ADD_ACCOUNT(2), fixture->error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(values_come_back_as_they_were_written),
        FIXTURE_TEST(parameters_may_come_in_any_order_and_more_than_once),
        FIXTURE_TEST(a_mistaken_statement_is_an_error_and_not_a_guess),
        FIXTURE_TEST(any_number_of_statements_and_rows_may_be_used),
        FIXTURE_TEST(a_sum_is_an_integer_and_one_that_overflows_is_an_error),
        FIXTURE_TEST(only_a_broken_unique_key_is_a_conflict),
        FIXTURE_TEST(a_transaction_that_ends_in_failure_is_undone_and_keeps_its_error),
        FIXTURE_TEST(a_reader_keeps_its_snapshot_and_does_not_wait_for_a_writer),
        FIXTURE_TEST(a_hash_of_the_wrong_size_means_damage),
        FIXTURE_TEST(a_kill_keeps_what_was_committed_and_nothing_else),
    };
    const struct CMUnitTest of_sqlite[] = {
        FIXTURE_TEST(its_files_are_private_and_every_commit_is_flushed),
        FIXTURE_TEST(a_full_disk_names_the_file_and_writing_works_once_there_is_room),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_ON_SQLITE(of_sqlite);
}
