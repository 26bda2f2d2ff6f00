#include "market/job.h"

#include "market/vote.h"
#include "support/fixture.h"

enum { LAST_S = 1000 };

static struct job job_in(enum job_status status)
{
    return (struct job){
        .id = 7,
        .terms = {.deadline_s = LAST_S, .quorum = 2, .committee = {{{.key = {1}}, {.key = {2}}, {.key = {3}}}, 3}},
        .state = {.status = status, .clock = status <= JOB_FUNDED ? 0 : LAST_S}};
}

static void every_live_state_has_an_exit_from_the_second_after_its_window(void **state)
{
    static const enum job_action exits[] = {[JOB_OPEN] = ACTION_CLAIM_REFUND, [JOB_FUNDED] = ACTION_CLAIM_REFUND,
                                            [JOB_ACCEPTED] = ACTION_REOPEN,   [JOB_SUBMITTED] = ACTION_FORCE_RESOLVE,
                                            [JOB_RESOLVED] = ACTION_FINALIZE, [JOB_DISPUTED] = ACTION_RESOLVE_TIMEOUT};
    struct fixture *fixture = *state;

    for (size_t status = JOB_OPEN; status < COUNT_OF(exits); status++) {
        struct job job = job_in((enum job_status)status);

        assert_int_equal(job_due(&job).action, exits[status]);
        ASSERT_FAILS(job_check_due(&job, LAST_S, fixture->error), ERR_CONFLICT, "TOO_EARLY");
        ASSERT_OK(job_check_due(&job, LAST_S + 1, fixture->error));
    }
}

static void a_held_fee_is_due_early_only_once_all_have_voted(void **state)
{
    struct fixture *fixture = *state;
    struct job job = job_in(JOB_COMPLETED);

    ASSERT_FAILS(job_check_due(&job, LAST_S + 1, fixture->error), ERR_CONFLICT, "WRONG_STATUS");
    job.state.fee_held = true;
    job.state.approvals = 3;
    ASSERT_FAILS(job_check_due(&job, LAST_S, fixture->error), ERR_CONFLICT, "TOO_EARLY");
    job.state.rejections = 4;
    ASSERT_OK(job_check_due(&job, LAST_S, fixture->error));
}

static void a_quorum_counts_each_member_once_and_the_votes_on_the_chain_too(void **state)
{
    const struct signed_vote votes[] = {{.member.key = {1}, .approve = true},
                                        {.member.key = {1}, .approve = true},
                                        {.member.key = {9}, .approve = true},
                                        {.member.key = {2}, .approve = true}};
    struct job job = job_in(JOB_SUBMITTED);

    (void)state;
    assert_int_equal(votes_needed(&job, votes, 3), 0);
    assert_int_equal(votes_needed(&job, votes, 4), 4);
    job.state.approvals = 4;
    assert_int_equal(votes_needed(&job, votes, 4), 1);
    job.state.rejections = 1;
    assert_int_equal(votes_needed(&job, votes, 4), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_live_state_has_an_exit_from_the_second_after_its_window),
        FIXTURE_TEST(a_held_fee_is_due_early_only_once_all_have_voted),
        cmocka_unit_test(a_quorum_counts_each_member_once_and_the_votes_on_the_chain_too),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
