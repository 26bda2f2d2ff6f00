#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "db/accounts.h"
#include "support/child.h"

/* A thread that runs one transaction: a note of its number, and then its `sql` if it has any. */
struct member {
    struct db *db;
    int64_t number;
    const char *sql;
    pthread_t thread;
    atomic_int thread_id;
    enum status status;
    struct error error;
};

static enum status write_note(void *context, struct db_transaction *transaction, struct error *error)
{
    const struct member *member = context;

    TRY(db_run(transaction, SQL("INSERT INTO note VALUES ($1)", db_integer(member->number)), error));
    return member->sql != NULL ? db_run(transaction, SQL_PLAIN(member->sql), error) : OK;
}

/* Two in three hand in their work, so that a group has both kinds of writer. */
static void *run_member(void *argument)
{
    struct member *member = argument;
    struct db_transaction *transaction = NULL;

    member->thread_id = gettid();
    if (member->number % 3 != 0) {
        member->status = db_perform(member->db, (struct db_work){write_note, member}, &member->error);
        return NULL;
    }
    member->status = db_begin(member->db, DB_WRITE, &transaction, &member->error);
    if (member->status == OK)
        member->status = db_end(transaction, write_note(member, transaction, &member->error), &member->error);
    return NULL;
}

static bool is_asleep(int thread_id)
{
    struct arena arena = {0};
    struct error error;
    struct bytes facts;
    bool asleep =
        file_read(&arena, text_format(&arena, "/proc/self/task/%d/stat", thread_id), 4096, &facts, &error) == OK &&
        strstr(text_from_bytes(&arena, facts), ") S ") != NULL;

    arena_reset(&arena);
    return asleep;
}

/* Holds the turn until the members are queued behind it in order. Returns how its own, empty transaction ended. */
static enum status run_together(struct fixture *fixture, struct db *db, struct member *members, size_t count)
{
    struct db_transaction *first = NULL;

    ASSERT_OK(db_begin(db, DB_WRITE, &first, fixture->error));
    for (size_t i = 0; i < count; i++) {
        members[i].db = db;
        assert_int_equal(pthread_create(&members[i].thread, NULL, run_member, &members[i]), 0);
        AWAIT(members[i].thread_id != 0);
        AWAIT(is_asleep(members[i].thread_id));
    }

    enum status status = db_end(first, OK, fixture->error);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_join(members[i].thread, NULL), 0);
    return status;
}

/* The notes fit in one page, so each commit of them adds one frame to the log. */
static int64_t count_log_frames(struct fixture *fixture, struct db *db)
{
    enum { LOG_HEADER_BYTES = 32, FRAME_HEADER_BYTES = 24 };
    struct stat facts = {0};

    assert_int_equal(stat(fixture_path(fixture, "accounts.db-wal"), &facts), 0);
    return (facts.st_size - LOG_HEADER_BYTES) / (FRAME_HEADER_BYTES + read_number(fixture, db, "PRAGMA page_size"));
}

static int64_t count_commits_for(struct fixture *fixture, struct db *db, size_t member_count)
{
    struct member *members = ARENA_NEW(fixture->arena, struct member, member_count);
    int64_t earlier_frames = count_log_frames(fixture, db);

    ASSERT_OK(run_together(fixture, db, members, member_count));
    for (size_t i = 0; i < member_count; i++)
        assert_int_equal(members[i].status, OK);
    return count_log_frames(fixture, db) - earlier_frames;
}

static void writers_that_queue_together_share_one_commit_up_to_a_limit(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);

    assert_int_equal(count_commits_for(fixture, db, DB_GROUP_WRITERS_MAX - 1), 1);
    assert_int_equal(count_commits_for(fixture, db, DB_GROUP_WRITERS_MAX), 2);
    assert_int_equal(read_number(fixture, db, "SELECT COUNT(*) FROM note"), 2 * DB_GROUP_WRITERS_MAX - 1);
}

static void one_writers_failure_undoes_only_its_own_work(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct member members[] = {
        {.number = 1, .sql = "INSERT INTO account (id) VALUES (7)"},
        {.number = 10, .sql = "INSERT INTO account (id) VALUES (7)"},
        {.number = 100},
        {.number = 1000, .sql = "INSERT INTO account (id) VALUES (7)"},
    };

    ASSERT_OK(run_together(fixture, db, members, COUNT_OF(members)));
    assert_true(members[0].status == OK && members[2].status == OK);
    assert_true(members[1].status == ERR_CONFLICT && members[3].status == ERR_CONFLICT);
    assert_int_equal(read_number(fixture, db, "SELECT SUM(number) FROM note"), 101);
}

static void a_failed_commit_fails_the_whole_group(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct member members[] = {{.number = 1}, {.number = 10, .sql = "INSERT INTO promise VALUES (7)"}, {.number = 100}};

    ASSERT_FAILS(run_together(fixture, db, members, COUNT_OF(members)), ERR_SYSTEM, "DATABASE_ERROR");
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        assert_int_equal(members[i].status, ERR_SYSTEM);
        ASSERT_CONTAINS(members[i].error.detail, "nothing was written");
    }
    assert_int_equal(read_number(fixture, db, "SELECT COUNT(*) FROM note"), 0);
    ASSERT_OK(db_write(db, ADD_ACCOUNT(1), fixture->error));
}

/* OR ROLLBACK makes SQLite do at will what it may do when the disk is full. */
static const char undo_everything[] = "INSERT OR ROLLBACK INTO account (id) VALUES (7), (7)";

static void when_sqlite_undoes_a_group_its_members_fail_and_the_next_group_does_not(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct member members[] = {{.number = 1}, {.number = 10, .sql = undo_everything}, {.number = 100}};

    ASSERT_FAILS(run_together(fixture, db, members, COUNT_OF(members)), ERR_SYSTEM, "DATABASE_ERROR");
    assert_int_equal(members[0].status, ERR_SYSTEM);
    assert_int_equal(members[1].status, ERR_CONFLICT);
    assert_int_equal(members[2].status, OK);
    assert_int_equal(read_number(fixture, db, "SELECT SUM(number) FROM note"), 100);
}

static void a_writer_that_ignores_the_loss_of_its_transaction_writes_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct db_transaction *writer = NULL;

    ASSERT_OK(db_begin(db, DB_WRITE, &writer, fixture->error));
    ASSERT_FAILS(db_run(writer, SQL_PLAIN(undo_everything), fixture->error), ERR_CONFLICT, "DUPLICATE_KEY");
    ASSERT_FAILS(db_run(writer, ADD_ACCOUNT(1), fixture->error), ERR_SYSTEM, "DATABASE_ERROR");
    ASSERT_FAILS(db_end(writer, OK, fixture->error), ERR_SYSTEM, "DATABASE_ERROR");
    assert_int_equal(read_number(fixture, db, "SELECT COUNT(*) FROM account"), 0);
}

enum { PROCESSES = 2, THREADS = 16, ROUNDS = 25 };

/* Reads and then writes, so two turns that overlapped would break the unique key. */
static enum status add_next_account(struct db_transaction *writer, struct arena *arena, int64_t *out_id,
                                    struct error *error)
{
    struct db_rows rows;

    TRY(db_query(writer, arena, SQL_PLAIN("SELECT COUNT(*) FROM account"), &rows, error));
    *out_id = rows.at[0][0].integer;
    return db_run(writer, ADD_ACCOUNT(*out_id), error);
}

static enum status add_accounts(struct db *db, struct arena *arena, struct error *error)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct db_transaction *writer = NULL;
        struct db_rows rows;
        int64_t id = 0;

        TRY(db_begin(db, DB_WRITE, &writer, error));
        TRY(db_end(writer, add_next_account(writer, arena, &id, error), error));
        TRY(db_read(db, arena, SQL("SELECT 1 FROM account WHERE id = $1", db_integer(id)), &rows, error));
        if (rows.count != 1)
            return FAIL(error, ERR_NOT_FOUND, "LOST", "a write returned before its commit");
    }
    return OK;
}

static void *run_adder(void *argument)
{
    struct member *member = argument;
    struct arena arena = {0};

    member->status = add_accounts(member->db, &arena, &member->error);
    arena_reset(&arena);
    return NULL;
}

static void add_accounts_on_many_threads(struct fixture *fixture)
{
    struct member *members = ARENA_NEW(fixture->arena, struct member, THREADS);
    struct db *db = open_accounts(fixture);

    for (size_t i = 0; i < THREADS; i++) {
        members[i].db = db;
        assert_int_equal(pthread_create(&members[i].thread, NULL, run_adder, &members[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(members[i].thread, NULL), 0);
        assert_string_equal(members[i].error.detail, "");
    }
}

static void threads_of_several_processes_lose_no_write_and_read_their_own(void **state)
{
    struct fixture *fixture = *state;
    pid_t children[PROCESSES];

    for (size_t i = 0; i < PROCESSES; i++)
        children[i] = child_start(add_accounts_on_many_threads, fixture);
    for (size_t i = 0; i < PROCESSES; i++)
        assert_int_equal(child_wait(children[i]), 0);
    assert_int_equal(read_number(fixture, open_accounts(fixture), "SELECT COUNT(*) FROM account"),
                     PROCESSES * THREADS * ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(one_writers_failure_undoes_only_its_own_work),
        FIXTURE_TEST(a_failed_commit_fails_the_whole_group),
        FIXTURE_TEST(threads_of_several_processes_lose_no_write_and_read_their_own),
    };
    const struct CMUnitTest of_sqlite[] = {
        FIXTURE_TEST(writers_that_queue_together_share_one_commit_up_to_a_limit),
        FIXTURE_TEST(when_sqlite_undoes_a_group_its_members_fail_and_the_next_group_does_not),
        FIXTURE_TEST(a_writer_that_ignores_the_loss_of_its_transaction_writes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_ON_SQLITE(of_sqlite);
}
