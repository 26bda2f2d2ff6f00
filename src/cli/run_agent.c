/* `tallyrod agent …`. */
#include "agent/client.h"
#include "agent/evaluator.h"
#include "agent/provider.h"
#include "agent/watcher.h"
#include "base/text.h"
#include "cli/brain_settings.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/posting_settings.h"
#include "cli/trust_settings.h"

/* One that has its node's token is hosted there, and keeps a diary for it. */
static enum status connect_in_role(const struct cli *cli, const char *role, struct market *out, struct error *error)
{
    const char *folder;

    TRY(connect_agent(cli, out, error));
    if (out->node.token == NULL)
        return OK;
    TRY(cli_folder(cli, OPTION_STATE_DIR, &folder, error));
    return diary_open(cli->arena, folder, out->network, (struct diarist){out->account, role, out->node}, &out->diary,
                      error);
}

enum status run_client(struct cli *cli, struct error *error)
{
    struct client_settings settings = {0};
    struct market market;

    TRY(connect_in_role(cli, "client", &market, error));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &settings.state_folder, error));
    TRY(cli_read_brain(cli, &market, &settings.brain, error));
    TRY(cli_read_posting_terms(cli, market.network, &settings.posting, error));
    return client_run(cli->arena, &market, &settings, error);
}

enum status run_provider(struct cli *cli, struct error *error)
{
    struct provider_settings settings;
    struct market market;

    TRY(connect_in_role(cli, "provider", &market, error));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &settings.state_folder, error));
    TRY(cli_read_brain(cli, &market, &settings.brain, error));
    TRY(cli_read_trust(cli, market.network, EVALUATORS_NEEDED, &settings.trust, error));
    TRY(cli_duration(cli, OPTION_REVEAL_PAUSE, &settings.reveal_pause_s, error));
    return provider_run(cli->arena, &market, &settings, error);
}

enum status run_evaluator(struct cli *cli, struct error *error)
{
    struct evaluator_settings settings = {0};
    struct market market;

    TRY(connect_in_role(cli, "evaluator", &market, error));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &settings.state_folder, error));
    TRY(cli_read_brain(cli, &market, &settings.brain, error));
    if (settings.brain.command != NULL && text_equal(settings.brain.command, "evidence")) {
        if (settings.brain.trusted_kernels[0] == NULL)
            return FAIL(error, ERR_INPUT, "BAD_USAGE", "the evidence brain needs --trusted-kernels");
        settings.brain.command = NULL;
    }
    TRY(cli_amount(cli, OPTION_FEE_MIN, market.network->token.asset, &settings.fee_min, error));
    if (cli_has(cli, OPTION_CLIENTS))
        TRY(cli_addresses(cli, OPTION_CLIENTS, &settings.clients, &settings.client_count, error));
    return evaluator_run(cli->arena, &market, &settings, error);
}

enum status run_watcher(struct cli *cli, struct error *error)
{
    struct market market;

    TRY(connect_in_role(cli, "watcher", &market, error));
    watcher_run(&market);
    return OK;
}
