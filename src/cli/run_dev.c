/* `tallyrod dev` and `tallyrod dev fund`. */
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/brain_settings.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "dev/dev.h"

/* Seconds, as anvil takes them, or a duration. */
static enum status read_block_time(const struct cli *cli, int64_t *out_s, struct error *error)
{
    if (cli_duration(cli, OPTION_BLOCK_TIME, out_s, error) != OK)
        return cli_integer(cli, OPTION_BLOCK_TIME, 0, DEV_BLOCK_TIME_S_MAX, out_s, error);
    if (*out_s > DEV_BLOCK_TIME_S_MAX)
        return FAIL_FIELD(cli->values[OPTION_BLOCK_TIME], error, "this is over the limit of %d seconds",
                          DEV_BLOCK_TIME_S_MAX);
    return OK;
}

static enum status read_chain_settings(const struct cli *cli, struct dev_settings *out, struct error *error)
{
    TRY(cli_integer(cli, OPTION_PORT, 1, UINT16_MAX - DEV_PORT_COUNT + 1, &out->port, error));
    TRY(read_block_time(cli, &out->block_time_s, error));
    TRY(cli_optional_text(cli, OPTION_ANVIL, &out->anvil, error));
    if (cli_has(cli, OPTION_USE_TOKEN) || cli_has(cli, OPTION_USE_MINTER)) {
        TRY(cli_address(cli, OPTION_USE_TOKEN, &out->token, error));
        TRY(cli_address(cli, OPTION_USE_MINTER, &out->minter, error));
    }
    if (!cli_has(cli, OPTION_USE_CHAIN) && !cli_has(cli, OPTION_USE_TOKEN))
        return OK;
    if (out->block_time_s != 0)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "a chain that is already running has its own block time");
    return cli_url(cli, OPTION_USE_CHAIN, &out->chain_url, error);
}

static enum status check_family(const struct cli *cli, enum family family, struct error *error)
{
    if (family == FAMILY_STELLAR &&
        (cli_has(cli, OPTION_DEMO) || cli_has(cli, OPTION_THRESHOLD) || cli_has(cli, OPTION_USE_CHAIN) ||
         cli_has(cli, OPTION_USE_TOKEN) || cli_has(cli, OPTION_BLOCK_TIME)))
        return FAIL(error, ERR_INPUT, "BAD_USAGE",
                    "--demo, --threshold, --block-time and the --use flags need an EVM chain");
    return OK;
}

static void tell_ready(void *context, json_t *result)
{
    struct cli *cli = context;

    if (cli_has(cli, OPTION_JSON))
        cli_print_json(cli, result);
    (void)fflush(stdout);
    if (!cli_has(cli, OPTION_ONCE))
        log_progress("The local chain is running. Try `tallyrod %s%s` in another terminal. Ctrl-C stops it.",
                     json_object_get(result, "passphrase") != NULL ? "registry search" : "job list",
                     cli_has(cli, OPTION_DIR)
                         ? text_format(cli->arena, " --dir %s", json_string_value(cli->values[OPTION_DIR].value))
                         : "");
}

enum status run_dev(struct cli *cli, struct error *error)
{
    struct dev_settings settings = {.agents = !cli_has(cli, OPTION_NO_AGENTS),
                                    .specialists = !cli_has(cli, OPTION_NO_SPECIALISTS) && !cli_has(cli, OPTION_ONCE),
                                    .on_ready = tell_ready,
                                    .context = cli,
                                    .story = cli_has(cli, OPTION_JSON) ? stderr : stdout,
                                    .threshold = cli_has(cli, OPTION_THRESHOLD),
                                    .demo = cli_has(cli, OPTION_DEMO),
                                    .once = cli_has(cli, OPTION_ONCE)};

    if (!settings.demo && (settings.once || cli_has(cli, OPTION_INPUT)))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "--input and --once go with --demo");
    if (settings.demo && !settings.agents)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "the demo needs the agents, so it cannot go with --no-agents");
    TRY(cli_family(cli, &settings.family, error));
    TRY(check_family(cli, settings.family, error));
    TRY(cli_folder(cli, OPTION_DIR, &settings.folder, error));
    TRY(cli_optional_text(cli, OPTION_INPUT, &settings.input_path, error));
    /* Only from its flag, since one in the environment or a config is meant for a real network. */
    if (cli_source(cli, OPTION_DATABASE_URL) == SOURCE_FLAG) {
        struct db_home home;

        TRY(connect_home(cli, &home, error));
        settings.database_url = home.url;
    }
    TRY(read_chain_settings(cli, &settings, error));
    TRY(cli_read_model(cli, &settings.model, error));
    return dev_run(cli->arena, cli->http, &settings, error);
}

static void show_funding(struct field result)
{
    (void)printf("%s has gas, and %s %s.\n", shown(result, "address"), shown(result, "balance"),
                 shown(result, "symbol"));
}

enum status run_dev_fund(struct cli *cli, struct error *error)
{
    const char *folder;
    json_t *result;

    TRY(cli_folder(cli, OPTION_DIR, &folder, error));
    TRY(dev_fund(cli->arena, cli->http, folder, cli->arguments[0], cli->arguments[1], &result, error));
    cli_print(cli, result, show_funding);
    return OK;
}
