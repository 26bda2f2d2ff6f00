/* `tallyrod mcp`. */
#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/mcp_settings.h"
#include "cli/stores.h"
#include "cli/trust_settings.h"
#include "codec/json.h"
#include "mcp/mcp.h"

static json_t *list_posting_defaults(const struct cli *cli)
{
    static const enum option options[] = {OPTION_COMMITTEE,       OPTION_QUORUM,        OPTION_DEADLINE,
                                          OPTION_DELIVERY_WINDOW, OPTION_VOTING_WINDOW, OPTION_DISPUTE_WINDOW,
                                          OPTION_ARBITER};
    json_t *defaults = json_make(cli->arena, "{}");

    for (size_t i = 0; i < COUNT_OF(options); i++) {
        struct error absent;
        struct field value;

        if (cli_value(cli, options[i], &value, &absent) == OK)
            json_put(defaults, option_key(cli->arena, options[i]), value.value);
    }
    return defaults;
}

static enum status read_limits(const struct cli *cli, struct mcp_settings *out, struct error *error)
{
    static const enum option options[LIMIT_COUNT] = {
        [LIMIT_EVALUATORS] = OPTION_TRUSTED_EVALUATORS,
        [LIMIT_ARBITERS] = OPTION_TRUSTED_ARBITERS,
        [LIMIT_REWARD_MIN] = OPTION_REWARD_MIN,
        [LIMIT_BOND_MAX] = OPTION_BOND_MAX,
        [LIMIT_BOND_PER_REWARD_MAX] = OPTION_BOND_PER_REWARD_MAX,
        [LIMIT_DELIVERY_WINDOW_MIN] = OPTION_DELIVERY_WINDOW_MIN,
        [LIMIT_DELIVERY_WINDOW_MAX] = OPTION_DELIVERY_WINDOW_MAX,
        [LIMIT_VOTING_WINDOW_MIN] = OPTION_VOTING_WINDOW_MIN,
        [LIMIT_DISPUTE_WINDOW_MIN] = OPTION_DISPUTE_WINDOW_MIN,
        [LIMIT_PAYOUT_WAIT_MAX] = OPTION_PAYOUT_WAIT_MAX,
    };

    for (size_t i = 0; i < LIMIT_COUNT; i++)
        out->limits[i] = (struct limit_source){option_key(cli->arena, options[i]), cli_has(cli, options[i])};
    return cli_read_trust(cli, out->network, EVALUATORS_OPTIONAL, &out->trust, error);
}

static enum status read_settings(const struct cli *cli, struct mcp_settings *out, struct error *error)
{
    *out = (struct mcp_settings){.http = cli->http, .posting_defaults = list_posting_defaults(cli)};
    TRY(connect_network(cli, &out->network, error));
    TRY(cli_url(cli, OPTION_WALLET_URL, &out->wallet_url, error));
    TRY(cli_optional_token(cli, OPTION_PACT_TOKEN, &out->pact_token, error));
    TRY(cli_text(cli, OPTION_PROFILE, &out->profile, error));
    out->profile = text_from_bytes(cli->arena, bytes_from_text(out->profile));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &out->state_folder, error));
    TRY(read_limits(cli, out, error));
    TRY(cli_read_guard(cli, &out->guard, error));
    return cli_read_files(cli, &out->files, error);
}

enum status run_mcp(struct cli *cli, struct error *error)
{
    struct mcp_settings settings;

    TRY(read_settings(cli, &settings, error));
    return cli_serve_mcp(cli, market_toolbox(&settings), error);
}
