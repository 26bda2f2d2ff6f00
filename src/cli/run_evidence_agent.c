/* `tallyrod evidence submit` and `show`, and `tallyrod adapter`. */
#include <inttypes.h>

#include "adapter/adapter.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/evidence_view.h"
#include "cli/kernel_settings.h"
#include "cli/mcp_settings.h"
#include "cli/stores.h"
#include "codec/json.h"
#include "evidence/job_test.h"
#include "market/job_record.h"

static enum status read_claim(const struct cli *cli, struct claim *out, struct error *error)
{
    struct field intent;
    size_t choice;

    *out = (struct claim){0};
    TRY(cli_value(cli, OPTION_INTENT, &intent, error));
    TRY(field_choice(intent, CLAIM_INTENT_NAMES, &choice, error));
    out->intent = (enum claim_intent)choice;
    if (cli_has(cli, OPTION_JOB))
        TRY(cli_integer(cli, OPTION_JOB, 1, INT64_MAX, &out->job_id, error));
    if (claim_needs_holdout(out->intent) ? cli_has(cli, OPTION_HOLDOUT) == cli_has(cli, OPTION_JOB)
                                         : cli_has(cli, OPTION_HOLDOUT) || cli_has(cli, OPTION_JOB))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "to %s, give %s", CLAIM_INTENT_NAMES[out->intent],
                    claim_needs_holdout(out->intent) ? "either --holdout or --job" : "neither --holdout nor --job");
    if (cli->arguments[0] == NULL && out->job_id == 0)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "`evidence submit` needs FILE");
    TRY(cli_optional_token(cli, OPTION_HOLDOUT, &out->topic, error));
    TRY(cli_optional_token(cli, OPTION_POLICY_PROFILE, &out->profile, error));
    if (cli_has(cli, OPTION_PARENTS))
        TRY(claim_add_parents(out, cli->values[OPTION_PARENTS], error));
    return cli_has(cli, OPTION_INTERFACES) ? claim_add_interfaces(out, cli->values[OPTION_INTERFACES], error) : OK;
}

static enum status spool_artifact(const struct cli *cli, struct claim *claim, int *out_fd, struct error *error)
{
    struct blob artifact;

    TRY(blob_spool_file(cli->arena, cli->arguments[0], out_fd, error));
    TRY(blob_measure(*out_fd, &artifact, error));
    claim->artifact = artifact.hash;
    return OK;
}

static enum status fetch_deliverable(const struct market *market, struct arena *arena, const struct job *job,
                                     struct claim *claim, int *out_fd, struct error *error)
{
    claim->artifact = job->state.deliverable_hash;
    if (hash_is_zero(claim->artifact))
        return FAIL(error, ERR_CONFLICT, "NOT_DELIVERED", "job %" PRId64 " has no deliverable, so give a FILE",
                    job->id);
    TRY(file_create_nameless(arena, path_temporary_folder(), out_fd, error));
    return blob_download(market->node, arena, claim->artifact, *out_fd, error);
}

static enum status submit_for_job(const struct cli *cli, struct claim claim, struct evidence_receipt *out,
                                  struct error *error)
{
    struct arena *arena = cli->arena;
    struct http_guard guard = {0};
    struct job_test test;
    struct market market;
    struct job job;
    int fd;

    TRY(cli_read_guard(cli, &guard, error));
    TRY(connect_reader(cli, &market, error));
    TRY(market_find_job(&market, arena, claim.job_id, &job, error));
    TRY(job_test_load(&market, arena, &job, &test, error));
    TRY(cli->arguments[0] != NULL ? spool_artifact(cli, &claim, &fd, error)
                                  : fetch_deliverable(&market, arena, &job, &claim, &fd, error));
    if (job.state.status == JOB_ACCEPTED) {
        TRY(connect_agent(cli, &market, error));
        TRY(wallet_client_sign(market.wallet, arena, market.account,
                               job_test_attempt(arena, market.network, test.commitment, &claim), &claim.signature,
                               error));
    }
    return job_test_submit(&test, job_test_kernel(&test, cli->http, &guard), arena, claim, fd, out, error);
}

static enum status submit(const struct cli *cli, struct claim claim, struct evidence_receipt *out, struct error *error)
{
    struct kernel_client kernel;
    int fd;

    TRY(spool_artifact(cli, &claim, &fd, error));
    TRY(connect_kernel(cli, AS_KERNEL_AGENT, &kernel, error));
    return kernel_submit(kernel, cli->arena, &claim, claim.intent != CLAIM_PERSIST ? &fd : NULL, out, error);
}

enum status run_evidence_submit(struct cli *cli, struct error *error)
{
    struct evidence_receipt receipt;
    struct claim claim;

    TRY(read_claim(cli, &claim, error));
    TRY(claim.job_id != 0 ? submit_for_job(cli, claim, &receipt, error) : submit(cli, claim, &receipt, error));
    TRY(receipt_print(cli, &receipt, error));
    return receipt_check_done(&receipt, error);
}

enum status run_evidence_show(struct cli *cli, struct error *error)
{
    struct evidence_receipt receipt;
    struct kernel_client kernel;
    struct field holdout;
    struct hash capsule;
    const char *path;

    TRY(kernel_path(cli->arena, "holdouts", cli->arguments[0], "", &path, error));
    TRY(connect_kernel(cli, AS_KERNEL_AGENT, &kernel, error));

    enum status status = kernel_request(kernel, cli->arena, "GET", path, NULL, &holdout, error);
    if (status == OK)
        cli_print(cli, holdout.value, show_holdout);
    if (status != ERR_NOT_FOUND || hash_parse(cli->arguments[0], &capsule, &(struct error){0}) != OK)
        return status;
    TRY(kernel_path(cli->arena, "capsules", cli->arguments[0], "", &path, error));
    TRY(kernel_fetch_receipt(kernel, cli->arena, "GET", path, &receipt, error));
    return receipt_print(cli, &receipt, error);
}

enum status run_adapter(struct cli *cli, struct error *error)
{
    struct adapter_settings settings = {0};
    json_t *rules = json_make(cli->arena, "{}");
    struct toolbox toolbox;
    const char *path;

    TRY(cli_optional_text(cli, OPTION_RULES, &path, error));
    if (path != NULL)
        TRY(json_read_file(cli->arena, path, &rules, error));
    TRY_IN(adapter_rules_read(field_root(cli->arena, rules, ""), &settings.rules, error), error, "%s", path);
    TRY(cli_read_files(cli, &settings.files, error));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &settings.state_folder, error));
    TRY(connect_kernel(cli, AS_KERNEL_AGENT, &settings.kernel, error));
    TRY(adapter_open(cli->arena, &settings, &toolbox, error));
    return cli_serve_mcp(cli, toolbox, error);
}
