#include "db/accounts.h"
#include "db/lock.h"

static bool is_taken(struct fixture *fixture, struct db *db, int64_t slot)
{
    struct db_transaction *transaction = NULL;
    bool taken = false;

    ASSERT_OK(db_begin(db, DB_READ, &transaction, fixture->error));
    ASSERT_OK(db_end(transaction, db_lock_is_taken(transaction, fixture->arena, slot, &taken, fixture->error),
                     fixture->error));
    return taken;
}

static void a_lock_has_one_holder_and_passes_to_one_who_waits(void **state)
{
    struct fixture *fixture = *state;
    struct db *db = open_accounts(fixture);
    struct db_lock *first = NULL;
    struct db_lock *second = NULL;
    struct arena holder = {0};

    ASSERT_OK(db_lock_open(&holder, db, 7, &first, fixture->error));
    ASSERT_OK(db_lock_open(fixture->arena, open_accounts(fixture), 7, &second, fixture->error));
    assert_true(db_lock_is_held(first) && !db_lock_is_held(second));
    assert_true(is_taken(fixture, db, 7) && !is_taken(fixture, db, 8));
    arena_reset(&holder);
    AWAIT(db_lock_is_held(second));
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_lock_has_one_holder_and_passes_to_one_who_waits)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
