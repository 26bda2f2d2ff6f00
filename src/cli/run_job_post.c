/* `tallyrod job post`. */
#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/job_view.h"
#include "cli/kernel_settings.h"
#include "cli/posting_settings.h"
#include "evidence/job_test.h"
#include "market/appeal.h"
#include "market/job_wait.h"
#include "market/post.h"

/* The holdout that a job is to be paid on. */
struct pledge {
    struct kernel_client kernel;
    struct job_test test;
};

static enum status attach_test(const struct cli *cli, const struct market *market, struct spec *spec,
                               struct pledge *out, struct error *error)
{
    const struct holdout_terms *terms = &out->test.terms;
    const char *holdout;

    TRY(cli_text(cli, OPTION_HOLDOUT, &holdout, error));
    TRY(connect_kernel(cli, AS_KERNEL_OWNER, &out->kernel, error));
    TRY(job_test_pledge(out->kernel, cli->arena, holdout, market->account, &out->test, error));
    spec->evidence = job_test_to_json(cli->arena, &out->test);
    log_progress("The work passes with %" PRId64 " of %" PRId64 " rows right.", terms->min_pass, terms->rows);
    return OK;
}

static enum status post(const struct market *market, struct arena *arena, const struct posting *posting, bool waits,
                        struct job *out, struct error *error)
{
    for (;;) {
        enum status status = market_post(market, arena, posting, out, error);

        if (status != ERR_PENDING || !waits || market->state_folder == NULL)
            return status;
        log_progress("Waiting: %s; %s.", error->detail, error->hint);
        TRY(wallet_client_await(market->wallet, text_format(arena, "%s", error->subject), error));
    }
}

static enum status check_paid(const struct job *job, struct error *error)
{
    if (job->state.status == JOB_COMPLETED)
        return OK;
    return FAIL(error, ERR_CONFLICT, job->state.status == JOB_REJECTED ? "JOB_REJECTED" : "JOB_REFUNDED",
                "job %" PRId64 " ended as %s, and its reward has been refunded", job->id,
                JOB_STATUS_NAMES[job->state.status]);
}

enum status run_job_post(struct cli *cli, struct error *error)
{
    struct wait_manner manner = {0};
    struct posting posting = {0};
    struct amount appeal_bond;
    struct pledge pledge = {0};
    struct market market;
    struct job job;

    if (cli_has(cli, OPTION_PROVIDERS))
        TRY(cli_addresses(cli, OPTION_PROVIDERS, &manner.providers, &manner.provider_count, error));
    TRY(cli_prepare_posting(cli, &market, &posting, error));
    TRY(appeal_quote(market.chain, cli->arena, &posting.terms, &appeal_bond, error));
    if (cli_has(cli, OPTION_HOLDOUT))
        TRY(attach_test(cli, &market, &posting.spec, &pledge, error));
    log_progress("%s", appeal_describe_cost(cli->arena, market.network, &posting.terms, appeal_bond));

    bool waits = cli_has(cli, OPTION_WAIT);
    TRY(post(&market, cli->arena, &posting, waits, &job, error));
    /* The job is paid for by now, and a bidder binds it too. A provider may even have made an attempt already. */
    if (posting.spec.evidence != NULL && job_test_bind(&pledge.test, pledge.kernel, cli->arena, job.id, error) != OK)
        log_failure(error, "the holdout may not be bound to the job");

    enum status status = waits ? job_wait(&market, cli->arena, &job, manner, error) : OK;
    job_print_after(cli, &market, &job);
    TRY(status);
    return waits ? check_paid(&job, error) : OK;
}
