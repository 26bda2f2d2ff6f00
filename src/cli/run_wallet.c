/* `tallyrod wallet serve`, `tallyrod cosigner` and `tallyrod wallet balance`. */
#include <stdio.h>

#include "base/text.h"
#include "chain/chain.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/front.h"
#include "cli/passphrase.h"
#include "codec/json.h"
#include "cosigner/cosigner.h"
#include "evm/field.h"
#include "wallet/keyring.h"
#include "wallet/service.h"
#include <string.h>

static enum status read_rules(const struct cli *cli, const struct network *network, struct wallet_settings *out,
                              struct error *error)
{
    struct wallet_rules *rules = &out->rules;
    const char *secret;
    int64_t timeout_s;

    TRY(cli_duration(cli, OPTION_SIGNER_TIMEOUT, &timeout_s, error));
    rules->signer_timeout_ms = timeout_s * 1000;
    TRY(connect_fee_ceiling(cli, &rules->fee_ceiling, error));
    TRY(cli_amount(cli, OPTION_LOW_GAS, family_coin(network->family), &rules->low_gas, error));
    TRY(cli_duration(cli, OPTION_REVIEW_WINDOW, &rules->review_window_s, error));
    if (!cli_has(cli, OPTION_WEBHOOK_URL))
        return OK;
    /* Only checked, since to its receiver a last slash may matter. */
    TRY(cli_url(cli, OPTION_WEBHOOK_URL, &out->webhook.url, error));
    TRY(cli_text(cli, OPTION_WEBHOOK_URL, &out->webhook.url, error));
    TRY(cli_text(cli, OPTION_WEBHOOK_SECRET, &secret, error));
    return webhook_read_secret(cli->arena, text_trim(cli->arena, secret), &out->webhook.key, error);
}

static enum status serve(struct cli *cli, bool is_cosigner, struct error *error)
{
    struct wallet_settings settings = {0};
    const struct network *network;
    struct secret *passphrase;
    const char **names;
    struct hash peer;

    TRY(connect_network(cli, &network, error));
    TRY(cli_folder(cli, OPTION_WALLET_DIR, &settings.folder, error));
    TRY(cli_read_front(cli, "127.0.0.1:8402", &settings.front, error));
    TRY(cli_duration(cli, OPTION_RETENTION, &settings.retention_s, error));
    TRY(read_rules(cli, network, &settings, error));
    TRY(cli_text(cli, is_cosigner ? OPTION_LINK_TO : OPTION_LINK_LISTEN, &settings.link_address, error));

    if (is_cosigner)
        TRY_FIELD(link_check_address(cli->arena, settings.link_address, error), cli->values[OPTION_LINK_TO], error);
    if (cli_has(cli, OPTION_LINK_PEER)) {
        TRY(field_hash(cli->values[OPTION_LINK_PEER], &peer, error));
        settings.link_peer = &peer;
    }
    TRY(keyring_names(cli->arena, settings.folder, &names, error));
    TRY(passphrase_of_wallet(cli, false, &passphrase, error));
    return (is_cosigner ? cosigner_serve : wallet_serve)(cli->arena, network, cli->http, &settings, passphrase, error);
}

enum status run_wallet_serve(struct cli *cli, struct error *error)
{
    return serve(cli, false, error);
}

enum status run_cosigner(struct cli *cli, struct error *error)
{
    return serve(cli, true, error);
}

static enum status list_accounts(const struct cli *cli, struct market *market, json_t **out, struct error *error)
{
    struct wallet_client owner;

    if (cli->arguments[0] != NULL) {
        TRY(connect_reader(cli, market, error));
        TRY(address_parse_on(market->network->family, cli->arguments[0], &market->account, error));
    } else if (cli_has(cli, OPTION_PACT_TOKEN) || cli_has(cli, OPTION_ACCOUNT)) {
        TRY(connect_agent(cli, market, error));
    } else {
        TRY(connect_reader(cli, market, error));
        TRY(connect_owner(cli, &owner, error));
        return wallet_client_request(owner, cli->arena, "GET", "/accounts", NULL, out, error);
    }
    *out = json_make(cli->arena, "{s[{sn ss}]}", "accounts", "name", "address", address_format(market->account).text);
    return OK;
}

static enum status add_balances(const struct market *market, struct field account, struct error *error)
{
    const struct network *network = market->network;
    struct arena *arena = account.arena;
    struct address address;
    struct amount balance;
    struct amount gas;
    struct address contracts[CUSTODIANS_MAX];
    size_t count = network_custodians(network, contracts);
    struct amount credits = AMOUNT_ZERO;

    TRY(field_address_on(market->network->family, field_get(account, "address"), &address, error));
    TRY(chain_or_nothing(chain_token_balance(market->chain, arena, &network->token, address, &balance, error), &balance,
                         error));
    TRY(chain_or_nothing(chain_native_balance(market->chain, arena, address, &gas, error), &gas, error));
    for (size_t i = 0; i < count; i++) {
        struct amount credit;

        TRY(custody_read_credit(market->chain, arena, contracts[i], address, &credit, error));
        if (!amount_add(credits, credit, &credits))
            return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the chain reports an absurd credit");
    }
    json_put(account.value, "balance", json_make(arena, "s", amount_format(balance, network->token.asset).text));
    json_put(account.value, "credit", json_make(arena, "s", amount_format(credits, network->token.asset).text));
    json_put(account.value, "gas", json_make(arena, "s", amount_format(gas, family_coin(network->family)).text));
    return OK;
}

static void show_balances(struct field result)
{
    struct field accounts = field_get(result, "accounts");

    int width = (int)strlen(shown(field_at(accounts, 0), "address"));

    (void)printf("%-14s %-*s %14s %14s  %s\n", "account", width, "address", shown(result, "symbol"), "to withdraw",
                 "gas");
    for (size_t i = 0; i < json_array_size(accounts.value); i++) {
        struct field account = field_at(accounts, i);

        (void)printf("%-14s %-*s %14s %14s  %s\n", shown(account, "name"), width, shown(account, "address"),
                     shown(account, "balance"), shown(account, "credit"), shown(account, "gas"));
    }
}

enum status run_wallet_balance(struct cli *cli, struct error *error)
{
    struct market market;
    json_t *result;
    size_t count;

    TRY(list_accounts(cli, &market, &result, error));
    struct field accounts = field_get(field_root(cli->arena, result, ""), "accounts");

    TRY(field_array(accounts, SIZE_MAX, &count, error));
    for (size_t i = 0; i < count; i++)
        TRY(add_balances(&market, field_at(accounts, i), error));
    json_put(result, "symbol", json_make(cli->arena, "s", market.network->token.asset.symbol));
    cli_print(cli, result, show_balances);
    return OK;
}
