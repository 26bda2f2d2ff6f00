#include "support/fixture.h"
#include "task/progress.h"

/* Each depends on the next, so that a skip must travel against the order of the list. The last has a fallback. */
static struct plan_step steps[] = {
    {.needs = STEP_BIT(1), .first_line = 0, .line_count = 1},
    {.needs = STEP_BIT(2), .first_line = 1, .line_count = 1},
    {.first_line = 2, .line_count = 2},
};
static const struct plan PLAN = {.steps = steps, .step_count = COUNT_OF(steps), .line_count = 4};

static void a_step_fails_only_with_its_last_line(void **state)
{
    struct attempt attempts[4] = {[2] = {.state = ATTEMPT_FAILED}};

    (void)state;
    assert_int_equal(progress_line(&steps[2], attempts), 3);
    assert_int_equal(progress_of(&PLAN, attempts).ready, STEP_BIT(2));
    attempts[3].state = ATTEMPT_FAILED;
    assert_int_equal(progress_of(&PLAN, attempts).ready, 0);
    assert_int_equal(progress_of(&PLAN, attempts).skipped, STEP_BIT(0) | STEP_BIT(1));
    assert_int_equal(progress_outcome(&PLAN, attempts, VAULT_COMPLETED, false), TASK_FAILED);
}

static void an_output_is_no_input_until_it_is_paid_for(void **state)
{
    struct attempt attempts[4] = {[2] = {.state = ATTEMPT_ANSWERED}};

    (void)state;
    assert_int_equal(progress_of(&PLAN, attempts).ready, STEP_BIT(2));
    attempts[2].state = ATTEMPT_DELIVERED;
    assert_int_equal(progress_of(&PLAN, attempts).ready, STEP_BIT(1));
}

static void a_task_that_delivered_everything_is_completed_however_it_ended(void **state)
{
    struct attempt attempts[4] = {[1] = {.state = ATTEMPT_DELIVERED}, [2] = {.state = ATTEMPT_DELIVERED}};

    (void)state;
    assert_int_equal(progress_outcome(&PLAN, attempts, VAULT_STALE, false), TASK_STALE);
    assert_int_equal(progress_outcome(&PLAN, attempts, VAULT_COMPLETED, true), TASK_CANCELLED);
    attempts[0].state = ATTEMPT_DELIVERED;
    assert_int_equal(progress_outcome(&PLAN, attempts, VAULT_CANCELLED, true), TASK_COMPLETED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_fails_only_with_its_last_line),
        cmocka_unit_test(an_output_is_no_input_until_it_is_paid_for),
        cmocka_unit_test(a_task_that_delivered_everything_is_completed_however_it_ended),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
