/* Who may spend the attempts of a holdout that is pledged to a job. The chain says who its provider is, and the
 * provider chooses an artifact either by signing for it or by delivering it. */
#include <inttypes.h>

#include "chain/typed.h"
#include "evidence/job_test.h"
#include "kernel/kernel_parts.h"
#include "market/job_record.h"

#define DENY(error, ...) FAIL((error), ERR_DENIED, "NOT_THE_PROVIDER", __VA_ARGS__)

static enum status check_choice(const struct market *market, struct arena *arena, const struct holdout *holdout,
                                const struct job *job, const struct claim *claim, struct error *error)
{
    if (claim->intent == CLAIM_CERTIFY && !hash_is_zero(claim->artifact) &&
        hash_equal(job->state.deliverable_hash, claim->artifact))
        return OK;
    if (job->state.status != JOB_ACCEPTED)
        return DENY(error, "job %" PRId64 " is %s, and this is not its deliverable", job->id,
                    JOB_STATUS_NAMES[job->state.status]);
    if (typed_check_signer(arena, job_test_attempt(arena, market->network, holdout->commitment, claim),
                           claim->signature, job->state.provider, error) != OK)
        return DENY(error, "only %s, who accepted job %" PRId64 ", can spend its attempts",
                    address_format(job->state.provider).text, job->id);
    return OK;
}

enum status jobs_check_attempt(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                               const struct claim *claim, struct error *error)
{
    const struct market *market = kernel->settings->market;
    struct job_test test;
    struct job job;

    if (market == NULL || address_is_zero(holdout->client))
        return DENY(error, "this kernel does not judge a job on holdout %s", holdout->id);
    TRY(market_find_job(market, arena, claim->job_id, &job, error));
    /* Anyone can copy a specification into a job of their own. */
    if (!address_equal(job.terms.client, holdout->client))
        return DENY(error, "holdout %s is not pledged to the client of job %" PRId64, holdout->id, job.id);
    TRY(job_test_load(market, arena, &job, &test, error));
    if (!hash_equal(test.commitment, holdout->commitment))
        return DENY(error, "job %" PRId64 " is judged on another holdout", job.id);
    return check_choice(market, arena, holdout, &job, claim, error);
}
