/* `tallyrod job post`. */
#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/job_view.h"
#include "cli/kernel_settings.h"
#include "cli/posting_settings.h"
#include "codec/document.h"
#include "evidence/job_test.h"
#include "market/appeal.h"
#include "market/job_wait.h"
#include "market/post.h"

static enum status read_task(const struct cli *cli, const char **out, struct error *error)
{
    bool is_inline;

    /* A kind can say all that there is to say. */
    if (cli_has(cli, OPTION_KIND) && !cli_has(cli, OPTION_TASK) && !cli_has(cli, OPTION_TASK_FILE))
        return cli_text(cli, OPTION_KIND, out, error);
    TRY(cli_either(cli, OPTION_TASK, OPTION_TASK_FILE, &is_inline, error));
    TRY(cli_text(cli, is_inline ? OPTION_TASK : OPTION_TASK_FILE, out, error));
    if (!is_inline)
        TRY(document_read(cli->arena, *out, out, error));
    *out = text_trim(cli->arena, *out);
    if (**out == '\0')
        return FAIL(error, ERR_INPUT, "BAD_SPEC", "the task is empty");
    return OK;
}

static enum status read_spec(const struct cli *cli, struct posting *out, struct error *error)
{
    const char *path;

    TRY(read_task(cli, &out->spec.task, error));
    TRY(cli_text(cli, OPTION_KIND, &out->spec.kind, error));
    TRY(cli_text(cli, OPTION_CRITERIA, &out->spec.criteria, error));
    TRY(cli_optional_text(cli, OPTION_INPUT, &path, error));
    if (path == NULL)
        return OK;
    if (text_equal(path, "-") && cli_has(cli, OPTION_TASK_FILE) &&
        text_equal(json_string_value(cli->values[OPTION_TASK_FILE].value), "-"))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "the task and the input cannot both be standard input");
    out->spec.input_name = text_from_bytes(cli->arena, bytes_from_text(path_name(path)));
    return blob_spool_file(cli->arena, path, &out->input_fd, error);
}

static enum status read_terms(const struct cli *cli, const struct network *network, struct posting *out,
                              struct error *error)
{
    struct terms *terms = &out->terms;

    TRY(cli_amount(cli, OPTION_REWARD, network->token.asset, &terms->reward, error));
    TRY(cli_amount(cli, OPTION_FEE, network->token.asset, &terms->fee, error));
    TRY(cli_amount(cli, OPTION_BOND, network->token.asset, &terms->bond, error));
    return cli_read_posting_terms(cli, network, out, error);
}

/* The escrow refuses an arbiter with no code only after the Pact has been charged, and takes any other contract,
 * to which nobody could appeal. */
static enum status check_arbiter(const struct market *market, struct arena *arena, struct address arbiter,
                                 struct error *error)
{
    int64_t window_s;
    enum status status = arbiter_read_window(market->chain, arena, arbiter, &window_s, error);

    if (status != ERR_INPUT && status != ERR_REVERTED)
        return status;
    return FAIL_HINT(error, ERR_INPUT, "NO_CONTRACT", "check --arbiter, and contracts.arbiter in the network file",
                     "there is no arbiter at %s", address_format(arbiter).text);
}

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
        log_progress("Waiting for `tallyrod pact approve %s`: %s.", error->subject, error->detail);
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
    const struct network *network;
    struct posting posting = {0};
    struct amount appeal_bond;
    struct pledge pledge = {0};
    struct market market;
    struct job job;

    TRY(read_spec(cli, &posting, error));
    TRY(connect_network(cli, &network, error));
    TRY(read_terms(cli, network, &posting, error));
    if (cli_has(cli, OPTION_PROVIDERS))
        TRY(cli_addresses(cli, OPTION_PROVIDERS, &manner.providers, &manner.provider_count, error));
    TRY(connect_agent(cli, &market, error));
    TRY(check_arbiter(&market, cli->arena, posting.terms.arbiter, error));
    TRY(appeal_quote(market.chain, cli->arena, &posting.terms, &appeal_bond, error));
    if (cli_has(cli, OPTION_HOLDOUT))
        TRY(attach_test(cli, &market, &posting.spec, &pledge, error));
    log_progress("%s", appeal_describe_cost(cli->arena, network, &posting.terms, appeal_bond));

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
