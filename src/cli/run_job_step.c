/* The job commands that take a job one step on, and withdraw. */
#include <stdio.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/job_view.h"
#include "cli/stores.h"
#include "codec/json.h"
#include "evidence/job_test.h"
#include "market/appeal.h"
#include "market/bid.h"
#include "market/steps.h"

typedef enum status job_step(const struct market *market, struct arena *arena, struct job *job, struct error *error);

static enum status take_step(struct cli *cli, job_step *step, struct error *error)
{
    struct market market;
    struct job job;

    TRY(job_open(cli, true, &market, &job, error));
    TRY(step(&market, cli->arena, &job, error));
    job_print_after(cli, &market, &job);
    return OK;
}

enum status run_job_release(struct cli *cli, struct error *error)
{
    return take_step(cli, market_release, error);
}

enum status run_job_finalize(struct cli *cli, struct error *error)
{
    return take_step(cli, market_settle, error);
}

enum status run_job_dispute(struct cli *cli, struct error *error)
{
    return take_step(cli, market_dispute, error);
}

enum status run_job_challenge(struct cli *cli, struct error *error)
{
    return take_step(cli, market_challenge, error);
}

enum status run_job_cancel(struct cli *cli, struct error *error)
{
    return take_step(cli, market_cancel, error);
}

enum status run_job_refund(struct cli *cli, struct error *error)
{
    return take_step(cli, market_refund, error);
}

static enum status tell_appeal_cost(const struct market *market, struct arena *arena, const struct terms *terms,
                                    struct error *error)
{
    struct amount bond;
    enum status status = appeal_quote(market->chain, arena, terms, &bond, error);

    if (status == OK)
        log_progress("%s", appeal_describe_cost(arena, market->network, terms, bond));
    else if (status == ERR_CONFLICT)
        log_progress("warning: %s", error->detail);
    return status == ERR_CONFLICT ? OK : status;
}

/* A job can be taken with no node, and so without its specification. */
static enum status check_test(const struct cli *cli, const struct market *market, const struct job *job,
                              struct error *error)
{
    struct http_guard guard = {0};
    struct spec spec;

    TRY(cli_read_guard(cli, &guard, error));
    if (job->state.status != JOB_FUNDED ||
        spec_download(market->node, cli->arena, job->terms.spec_hash, &spec, error) != OK)
        return OK;
    return job_test_check_bid(market, &guard, cli->arena, &spec, job->id, error);
}

enum status run_job_accept(struct cli *cli, struct error *error)
{
    struct journal journal;
    struct market market;
    const char *folder;
    struct job job;

    TRY(job_open(cli, true, &market, &job, error));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &folder, error));
    TRY(journal_open(cli->arena, folder, market.network, market.account, &journal, error));
    TRY(tell_appeal_cost(&market, cli->arena, &job.terms, error));
    TRY(check_test(cli, &market, &job, error));
    TRY(market_accept(&market, journal, cli->arena, &job, (struct bid_manner){.by_hand = true}, error));
    job_print_after(cli, &market, &job);
    return OK;
}

enum status run_job_deliver(struct cli *cli, struct error *error)
{
    struct market market;
    struct job job;
    int fd;

    TRY(blob_spool_file(cli->arena, cli->arguments[1], &fd, error));
    TRY(job_open(cli, true, &market, &job, error));
    TRY(market_deliver(&market, cli->arena, &job, fd, error));
    job_print_after(cli, &market, &job);
    return OK;
}

enum status run_job_vote(struct cli *cli, struct error *error)
{
    struct market market;
    const char *reasons;
    struct job job;
    bool approve;

    TRY(cli_either(cli, OPTION_APPROVE, OPTION_REJECT, &approve, error));
    TRY(cli_text(cli, OPTION_REASONS, &reasons, error));
    TRY(job_open(cli, true, &market, &job, error));
    TRY(market_vote(&market, cli->arena, &job, approve, reasons, error));
    job_print_after(cli, &market, &job);
    return OK;
}

enum status run_job_rule(struct cli *cli, struct error *error)
{
    struct market market;
    bool pay_provider;
    struct job job;

    TRY(cli_either(cli, OPTION_PAY, OPTION_REFUND, &pay_provider, error));
    TRY(job_open(cli, true, &market, &job, error));
    TRY(market_rule(&market, cli->arena, &job, pay_provider, error));
    job_print_after(cli, &market, &job);
    return OK;
}

static void show_withdrawal(struct field result)
{
    if (json_array_size(field_get(result, "transactions").value) == 0)
        (void)printf("Nothing is waiting for %s.\n", shown(result, "address"));
    else
        (void)printf("Withdrew %s %s to %s.\n", shown(result, "amount"), shown(result, "symbol"),
                     shown(result, "address"));
}

enum status run_job_withdraw(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    json_t *transactions = json_make(arena, "[]");
    struct amount total = AMOUNT_ZERO;
    struct address contracts[CUSTODIANS_MAX];
    struct market market;

    TRY(connect_agent(cli, &market, error));
    size_t count = network_custodians(market.network, contracts);
    struct asset asset = market.network->token.asset;

    for (size_t i = 0; i < count; i++) {
        struct amount amount;
        struct hash hash;

        TRY(market_withdraw(&market, arena, contracts[i], &amount, &hash, error));
        if (!amount_is_zero(amount) && amount_add(total, amount, &total))
            json_push(transactions, json_make(arena, "{ss ss}", "step", "withdraw", "hash", hash_format(hash).text));
    }
    cli_print(cli,
              json_make(arena, "{ss ss ss sO}", "address", address_format(market.account).text, "amount",
                        amount_format(total, asset).text, "symbol", asset.symbol, "transactions", transactions),
              show_withdrawal);
    return OK;
}
