/* `tallyrod node`. */
#include "cli/brain_settings.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/front.h"
#include "cli/stores.h"
#include "evm/field.h"
#include "node/node.h"
#include "task/orchestrator.h"

enum { TASK_USERS_MAX = 1000 };

enum { REQUESTS_PER_S_MAX = 1000000 };

static enum status read_count(const struct cli *cli, enum option option, int64_t maximum, uint64_t *out,
                              struct error *error)
{
    int64_t count;

    TRY(cli_integer(cli, option, 0, maximum, &count, error));
    *out = (uint64_t)count;
    return OK;
}

static enum status read_limits(const struct cli *cli, struct node_settings *out, struct error *error)
{
    int64_t proxies;

    TRY(cli_integer(cli, OPTION_PROXIES, 0, HTTP_PROXIES_MAX, &proxies, error));
    out->limits.proxy_count = (size_t)proxies;
    TRY(read_count(cli, OPTION_REQUESTS_PER_SECOND_MAX, REQUESTS_PER_S_MAX, &out->limits.requests_per_s, error));
    TRY(read_count(cli, OPTION_UPLOAD_BYTES_PER_DAY_MAX, INT64_MAX, &out->limits.upload_bytes_per_day, error));
    return read_count(cli, OPTION_STORAGE_BYTES_MAX, INT64_MAX, &out->storage_bytes_max, error);
}

static enum status read_orchestrator(const struct cli *cli, const struct network *network, struct node_settings *out,
                                     struct error *error)
{
    struct orchestrator_settings *settings = ARENA_NEW(cli->arena, struct orchestrator_settings, 1);
    struct http_guard *guard = ARENA_NEW(cli->arena, struct http_guard, 1);
    struct brain *brain = ARENA_NEW(cli->arena, struct brain, 1);

    TRY(cli_optional_token(cli, OPTION_ORCHESTRATOR_TOKEN, &settings->pact_token, error));
    if (settings->pact_token == NULL)
        return OK;
    TRY(cli_url(cli, OPTION_WALLET_URL, &settings->wallet_url, error));
    TRY(cli_switch(cli, OPTION_ON_CHAIN, &settings->is_on_chain, error));
    TRY(cli_read_guard(cli, guard, error));
    settings->guard = guard;
    if (cli_has(cli, OPTION_TASK_USERS)) {
        TRY(field_addresses_on(network->family, cli->values[OPTION_TASK_USERS], TASK_USERS_MAX, &settings->users,
                               error));
        if (settings->users.count == 0)
            return FAIL_FIELD(cli->values[OPTION_TASK_USERS], error, "is empty; leave it out to run anyone's tasks");
    }
    if (cli_has(cli, OPTION_BRAIN) || cli_has(cli, OPTION_MODEL) || cli_has(cli, OPTION_MODEL_URL)) {
        struct market thinker = {.network = network, .wallet = {.token = settings->pact_token}};

        TRY(cli_read_brain(cli, &thinker, brain, error));
        settings->brain = brain;
    }
    out->orchestrator = settings;
    return OK;
}

static enum status read_dashboard(const struct cli *cli, struct dashboard_settings *out, struct error *error)
{
    out->kernel.http = cli->http;
    TRY(cli_url(cli, OPTION_WALLET_URL, &out->wallet_url, error));
    if (cli_has(cli, OPTION_LOCAL_ACCOUNTS_URL))
        TRY(cli_url(cli, OPTION_LOCAL_ACCOUNTS_URL, &out->local_accounts_url, error));
    if (!cli_has(cli, OPTION_SHOWN_EVIDENCE_URL))
        return OK;
    TRY(cli_url(cli, OPTION_SHOWN_EVIDENCE_URL, &out->kernel.url, error));
    return cli_optional_token(cli, OPTION_SHOWN_EVIDENCE_TOKEN, &out->kernel.token, error);
}

enum status run_node(struct cli *cli, struct error *error)
{
    struct node_settings settings = {0};
    const struct network *network;

    TRY(connect_network(cli, &network, error));
    TRY(connect_home(cli, &settings.home, error));
    TRY(cli_read_front(cli, "127.0.0.1:8401", &settings.front, error));
    TRY(cli_optional_token(cli, OPTION_NODE_TOKEN, &settings.limits.exempt_token, error));
    TRY(cli_optional_token(cli, OPTION_TRIGGER_TOKEN, &settings.trigger_token, error));
    TRY(cli_optional_token(cli, OPTION_REGISTER_TOKEN, &settings.register_token, error));
    settings.front.public_url = network->node_url;
    TRY(cli_duration(cli, OPTION_RETENTION, &settings.retention_s, error));
    TRY(read_limits(cli, &settings, error));
    TRY(cli_open_stores(cli, &settings.stores, error));
    TRY(read_orchestrator(cli, network, &settings, error));
    TRY(read_dashboard(cli, &settings.dashboard, error));
    return node_serve(cli->arena, network, cli->http, &settings, error);
}
