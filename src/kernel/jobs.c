/* A holdout's one job. The chain says who its provider is, and the provider chooses an artifact either by signing for
 * it or by delivering it. */
#include <inttypes.h>

#include "chain/typed.h"
#include "codec/json.h"
#include "evidence/job_test.h"
#include "kernel/kernel_parts.h"
#include "market/job_record.h"

#define DENY(error, ...) FAIL((error), ERR_DENIED, "NOT_THE_PROVIDER", __VA_ARGS__)
#define REFUSE_TAKEN(error, ...) FAIL((error), ERR_CONFLICT, "HOLDOUT_TAKEN", __VA_ARGS__)

static enum status load_job(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                            int64_t job_id, struct job *out, struct error *error)
{
    const struct market *market = kernel->settings->market;
    struct job_test test;

    if (market == NULL || address_is_zero(holdout->client))
        return REFUSE_TAKEN(error, "this kernel does not judge a job on holdout %s", holdout->id);
    TRY(market_find_job(market, arena, job_id, out, error));
    /* Anyone can copy a specification into a job of their own. */
    if (!address_equal(out->terms.client, holdout->client))
        return REFUSE_TAKEN(error, "holdout %s is not pledged to the client of job %" PRId64, holdout->id, job_id);
    TRY(job_test_load(market, arena, out, &test, error));
    if (!hash_equal(test.commitment, holdout->commitment))
        return REFUSE_TAKEN(error, "job %" PRId64 " is judged on another holdout", job_id);
    return OK;
}

enum status jobs_check_attempt(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                               const struct claim *claim, struct address *out_provider, struct error *error)
{
    struct job job;

    TRY(load_job(kernel, arena, holdout, claim->job_id, &job, error));
    *out_provider = job.state.provider;
    if (claim->intent == CLAIM_CERTIFY && !hash_is_zero(claim->artifact) &&
        hash_equal(job.state.deliverable_hash, claim->artifact))
        return OK;
    if (job.state.status != JOB_ACCEPTED)
        return DENY(error, "job %" PRId64 " is %s, and this is not its deliverable", job.id,
                    JOB_STATUS_NAMES[job.state.status]);

    json_t *attempt = job_test_attempt(arena, kernel->settings->market->network, holdout->commitment, claim);
    if (typed_check_signer(arena, attempt, claim->signature, job.state.provider, error) != OK)
        return DENY(error, "only %s, who accepted job %" PRId64 ", can spend its attempts",
                    address_format(job.state.provider).text, job.id);
    return OK;
}

static bool is_over(const struct job *job)
{
    return job_due(job).action == ACTION_NONE;
}

struct binding {
    struct holdout *holdout;
    int64_t job_id;
};

static enum status bind_job(struct book book, void *context, struct error *error)
{
    const struct binding *binding = context;
    struct holdout *holdout = binding->holdout;
    int64_t ended_id = holdout->job_id;

    TRY(holdout_load(book, holdout->id, holdout, error));
    if (holdout->job_id == binding->job_id)
        return OK;
    if (holdout->job_id != ended_id || holdout->spent > 0)
        return REFUSE_TAKEN(error, "holdout %s is bound to job %" PRId64, holdout->id, holdout->job_id);
    holdout->job_id = binding->job_id;
    return holdout_record(book, holdout, "bound", json_make(book.arena, "{sI}", "job", (json_int_t)holdout->job_id),
                          error);
}

enum status jobs_check_free(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                            struct error *error)
{
    struct job job;

    if (holdout->job_id == 0)
        return OK;
    TRY(load_job(kernel, arena, holdout, holdout->job_id, &job, error));
    return is_over(&job) ? OK : REFUSE_TAKEN(error, "holdout %s is bound to job %" PRId64, holdout->id, job.id);
}

enum status jobs_bind(const struct kernel *kernel, struct arena *arena, struct holdout *holdout, int64_t job_id,
                      struct error *error)
{
    struct job job;

    if (holdout->job_id == job_id)
        return OK;
    TRY(load_job(kernel, arena, holdout, job_id, &job, error));
    if (is_over(&job))
        return REFUSE_TAKEN(error, "job %" PRId64 " is over", job_id);
    TRY(jobs_check_free(kernel, arena, holdout, error));
    return kernel_transact(kernel, arena, DB_WRITE, bind_job, &(struct binding){holdout, job_id}, error);
}

enum status jobs_check_judged(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                              struct error *error)
{
    struct job job;

    if (holdout->job_id == 0 || holdout->state >= HOLDOUT_RETIRED)
        return OK;
    TRY(load_job(kernel, arena, holdout, holdout->job_id, &job, error));
    if (job.state.status != JOB_ACCEPTED && job.state.status != JOB_SUBMITTED)
        return OK;
    return FAIL_HINT(error, ERR_CONFLICT, "JOB_UNDECIDED", "wait for its outcome",
                     "job %" PRId64 " is %s, and its provider could not be judged on an opened holdout", job.id,
                     JOB_STATUS_NAMES[job.state.status]);
}
