#include "cli/connect.h"

#include "base/file.h"
#include "base/text.h"
#include "wallet/keyring.h"

static enum status no_network(const struct cli *cli, struct error *error)
{
    if (cli_has(cli, OPTION_CONFIG))
        return FAIL_HINT(error, ERR_INPUT, "MISSING_SETTING", "add \"network\": \"PATH\" to it",
                         "the config file names no network file");
    return FAIL_HINT(error, ERR_UNREACHABLE, "NO_NETWORK",
                     "start a local chain with `tallyrod dev`, or give --config, --network or --as",
                     "no network is configured, and no local chain is in use");
}

static enum status check_family(const struct cli *cli, const struct network *network, struct error *error)
{
    static const char *const evm_only[] = {"job ", "agent ", "evidence ", "adapter", "cosigner", "doctor"};

    for (size_t i = 0; i < COUNT_OF(evm_only) && network->family != FAMILY_EVM && cli->command_name != NULL; i++) {
        if (text_starts_with(cli->command_name, evm_only[i]))
            return FAIL_HINT(error, ERR_INPUT, "WRONG_CHAIN", "docs/stellar.md says what runs on Stellar",
                             "`%s` needs an EVM chain, and the network file is for Stellar", cli->command_name);
    }
    return OK;
}

enum status connect_network(const struct cli *cli, const struct network **out, struct error *error)
{
    struct network *network = ARENA_NEW(cli->arena, struct network, 1);
    const char *path;

    *out = network;
    if (!cli_has(cli, OPTION_NETWORK))
        return no_network(cli, error);
    TRY(cli_text(cli, OPTION_NETWORK, &path, error));
    TRY(network_read(cli->arena, path, network, error));
    TRY(check_family(cli, network, error));
    if (cli_has(cli, OPTION_RPC_URL))
        TRY(cli_url(cli, OPTION_RPC_URL, &network->rpc_url, error));
    if (cli_has(cli, OPTION_FALLBACK_RPC_URLS))
        TRY(network_read_fallbacks(cli->values[OPTION_FALLBACK_RPC_URLS], network, error));
    if (cli_has(cli, OPTION_NODE_URL))
        TRY(cli_url(cli, OPTION_NODE_URL, &network->node_url, error));
    return OK;
}

enum status connect_reader(const struct cli *cli, struct market *out, struct error *error)
{
    const struct network *network;

    TRY(connect_network(cli, &network, error));
    TRY(market_open(cli->arena, network, cli->http, out, error));
    return cli_optional_token(cli, OPTION_NODE_TOKEN, &out->node.token, error);
}

enum status connect_account(const struct cli *cli, const char *name, struct market *out, struct error *error)
{
    struct wallet_client owner;

    TRY(keyring_check_name(name, error));
    TRY(connect_reader(cli, out, error));
    TRY(connect_owner(cli, &owner, error));
    return market_join(out, cli->arena, text_format(cli->arena, "%s/accounts/%s", owner.url, name), owner.token, error);
}

enum status connect_agent(const struct cli *cli, struct market *out, struct error *error)
{
    struct error no_home;
    const char *text;
    const char *url;

    if (cli_has(cli, OPTION_ACCOUNT)) {
        TRY(cli_text(cli, OPTION_ACCOUNT, &text, error));
        return connect_account(cli, text, out, error);
    }
    TRY(connect_reader(cli, out, error));
    if (cli_folder(cli, OPTION_STATE_DIR, &out->state_folder, &no_home) != OK)
        out->state_folder = NULL;
    TRY(cli_url(cli, OPTION_WALLET_URL, &url, error));
    TRY(cli_text(cli, OPTION_PACT_TOKEN, &text, error));
    return market_join(out, cli->arena, url, text_trim(cli->arena, text), error);
}

enum status connect_owner(const struct cli *cli, struct wallet_client *out, struct error *error)
{
    const char *folder;

    *out = (struct wallet_client){.http = cli->http};
    TRY(cli_url(cli, OPTION_WALLET_URL, &out->url, error));
    if (cli_has(cli, OPTION_OWNER_TOKEN)) {
        TRY(cli_text(cli, OPTION_OWNER_TOKEN, &out->token, error));
        out->token = text_trim(cli->arena, out->token);
        return OK;
    }
    /* The default wallet's token would otherwise be sent to the local chain's wallet. */
    if (cli_has(cli, OPTION_AS) && !cli_has(cli, OPTION_WALLET_DIR))
        return FAIL_HINT(error, ERR_UNAUTHORIZED, "NOT_OWNER", "give --as owner",
                         "only the wallet's owner can do this");
    TRY(cli_folder(cli, OPTION_WALLET_DIR, &folder, error));
    if (!file_exists(keyring_owner_token_path(cli->arena, folder)))
        return FAIL_HINT(error, ERR_UNAUTHORIZED, "NOT_OWNER",
                         "use the owner's config, or give --wallet-dir or TALLYROD_OWNER_TOKEN",
                         "this needs the owner's token, and there is no wallet in %s to read it from", folder);
    return keyring_read_owner_token(cli->arena, folder, &out->token, error);
}

enum status connect_home(const struct cli *cli, struct db_home *out, struct error *error)
{
    bool has_password;

    TRY(cli_folder(cli, OPTION_STATE_DIR, &out->folder, error));
    TRY(cli_optional_text(cli, OPTION_DATABASE_URL, &out->url, error));
    if (out->url == NULL)
        return OK;
    out->url = text_trim(cli->arena, out->url);
    TRY_IN(db_check_url(out->url, &has_password, error), error, "%s", cli->values[OPTION_DATABASE_URL].path);
    if (has_password && cli_source(cli, OPTION_DATABASE_URL) == SOURCE_FLAG)
        return FAIL_HINT(error, ERR_INPUT, "BAD_USAGE", "put the URL in TALLYROD_DATABASE_URL, or in the config file",
                         "a password is never an argument, which any user here could read");
    return OK;
}

enum status connect_buyer(const struct cli *cli, struct buyer *out, struct error *error)
{
    struct market *market = ARENA_NEW(cli->arena, struct market, 1);

    TRY(connect_agent(cli, market, error));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &market->state_folder, error));
    return buyer_open(cli->arena, market, NULL, out, error);
}

enum status connect_fee_ceiling(const struct cli *cli, struct amount *out, struct error *error)
{
    TRY(cli_amount(cli, OPTION_FEE_CEILING, (struct asset){"gwei", 9}, out, error));
    if (amount_is_zero(*out) || amount_compare(*out, amount_from_units(INT64_MAX)) > 0)
        return FAIL_FIELD(cli->values[OPTION_FEE_CEILING], error, "must be above zero, and under 9 billion gwei");
    return OK;
}
