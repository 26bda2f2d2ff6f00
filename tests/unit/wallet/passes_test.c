#include "wallet/passes.h"

#include "support/fixture.h"

enum { NOW_S = 1000000 };

static void a_code_works_once_and_is_no_pass(void **state)
{
    struct fixture *fixture = *state;
    struct passes passes = {.lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t ends_s;
    const char *code = passes_issue(&passes, fixture->arena, PASS_CODE, NOW_S, &ends_s);

    assert_false(passes_have(&passes, PASS_SESSION, code, NOW_S));
    assert_false(passes_take(&passes, PASS_CODE, NULL, NOW_S));
    assert_false(passes_take(&passes, PASS_CODE, "", NOW_S));
    assert_true(passes_take(&passes, PASS_CODE, code, NOW_S));
    assert_false(passes_take(&passes, PASS_CODE, code, NOW_S));
}

static void each_ends_on_time(void **state)
{
    struct fixture *fixture = *state;
    struct passes passes = {.lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t ends_s;
    const char *code = passes_issue(&passes, fixture->arena, PASS_CODE, NOW_S, &ends_s);
    const char *pass = passes_issue(&passes, fixture->arena, PASS_SESSION, NOW_S, &ends_s);

    assert_true(passes_have(&passes, PASS_CODE, code, NOW_S + SIGN_IN_CODE_LIFE_S - 1));
    assert_false(passes_have(&passes, PASS_CODE, code, NOW_S + SIGN_IN_CODE_LIFE_S));
    assert_true(passes_have(&passes, PASS_SESSION, pass, NOW_S + PASS_LIFE_S - 1));
    assert_false(passes_have(&passes, PASS_SESSION, pass, NOW_S + PASS_LIFE_S));
}

static void unused_codes_do_not_crowd_out_a_pass(void **state)
{
    struct fixture *fixture = *state;
    struct passes passes = {.lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t ends_s;
    const char *pass = passes_issue(&passes, fixture->arena, PASS_SESSION, NOW_S, &ends_s);
    const char *code = NULL;

    for (int i = 0; i < 2 * PASSES_MAX; i++)
        code = passes_issue(&passes, fixture->arena, PASS_CODE, NOW_S + i, &ends_s);
    assert_true(passes_have(&passes, PASS_SESSION, pass, ends_s - 1));
    assert_true(passes_have(&passes, PASS_CODE, code, ends_s - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(a_code_works_once_and_is_no_pass), FIXTURE_TEST(each_ends_on_time),
                                       FIXTURE_TEST(unused_codes_do_not_crowd_out_a_pass)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
