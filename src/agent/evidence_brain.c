#include "agent/evidence_brain.h"

#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "evidence/job_test.h"

struct inquest {
    struct arena *arena;
    const struct brain_task *task;
    int64_t job_id;
    struct job_test test;
    struct kernel_client kernel;
    struct opinion *opinion;
};

static bool is_trusted(const struct brain *brain, const char *key)
{
    for (const char *const *trusted = brain->trusted_kernels; *trusted != NULL; trusted++) {
        if (text_equal(*trusted, key))
            return true;
    }
    return false;
}

/* A refusal counts against the provider only if it is of the provider's making. */
static enum answer answer_of(const struct evidence_receipt *receipt)
{
    static const char *const own_faults[] = {REFUSAL_BAD_PREDICTIONS, REFUSAL_INADMISSIBLE, REFUSAL_OVERDRAFT,
                                             REFUSAL_FROZEN, REFUSAL_RETIRED};

    if (receipt->decision == DECISION_SETTLED)
        return receipt->is_certified ? ANSWER_YES : ANSWER_NO;
    for (size_t i = 0; receipt->decision == DECISION_REFUSED && i < COUNT_OF(own_faults); i++) {
        if (text_equal(receipt->code, own_faults[i]))
            return ANSWER_NO;
    }
    return ANSWER_ABSTAIN;
}

/* The kernel judges a deliverable once, and every evaluator gets that receipt. */
static enum status judge(void *context, struct error *error)
{
    const struct inquest *inquest = context;
    struct claim claim = {.intent = CLAIM_CERTIFY, .job_id = inquest->job_id};
    struct evidence_receipt receipt;
    struct blob deliverable;
    int fd;

    TRY(file_open(inquest->arena, inquest->task->deliverable_path, &fd, error));
    TRY(blob_measure(fd, &deliverable, error));
    claim.artifact = deliverable.hash;
    TRY(job_test_submit(&inquest->test, inquest->kernel, inquest->arena, claim, fd, &receipt, error));
    *inquest->opinion = (struct opinion){answer_of(&receipt), json_canonical(inquest->arena, receipt.json)};
    return OK;
}

static enum status check_biddable(void *context, struct error *error)
{
    const struct inquest *inquest = context;

    return job_test_bind(&inquest->test, inquest->kernel, inquest->arena, inquest->job_id, error);
}

static enum status read_test(const struct desk *desk, json_t *evidence, struct inquest *inquest, struct error *error)
{
    TRY(job_test_from_json(field_root(inquest->arena, evidence, "evidence"), &inquest->test, error));
    if (!is_trusted(desk->brain, inquest->test.kernel_key))
        return FAIL(error, ERR_INPUT, "UNTRUSTED_KERNEL",
                    "the job is judged by a kernel that is not in trusted_kernels");
    inquest->kernel = job_test_kernel(&inquest->test, desk->market->node.http, &desk->brain->guard);
    return OK;
}

enum status evidence_brain_ask(const struct desk *desk, struct arena *arena, int64_t job_id,
                               const struct brain_task *task, enum question question, bool *out_has_answered,
                               struct opinion *out, struct error *error)
{
    json_t *evidence = json_object_get(json_object_get(task->job, "spec"), "evidence");
    struct inquest inquest = {.arena = arena, .task = task, .job_id = job_id, .opinion = out};
    int64_t limit_s = brain_time_allowed_ms(desk->brain, task) / 1000;

    *out_has_answered = evidence != NULL && (question == QUESTION_APPROVE || question == QUESTION_BID);
    if (!*out_has_answered)
        return OK;

    enum status status = read_test(desk, evidence, &inquest, error);
    if (status == OK && question == QUESTION_APPROVE)
        return stop_after(limit_s, (struct timed_work){judge, &inquest}, error);
    if (status == OK)
        status = stop_after(limit_s, (struct timed_work){check_biddable, &inquest}, error);
    *out_has_answered = status != OK;
    if (status == OK || status == ERR_STOPPED || status == ERR_UNREACHABLE)
        return status;
    *out = (struct opinion){question == QUESTION_BID ? ANSWER_NO : ANSWER_ABSTAIN,
                            text_format(arena, "%s", error->detail)};
    return OK;
}
