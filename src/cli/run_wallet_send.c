/* `tallyrod wallet send` and `tallyrod wallet trust`. */
#include <stdio.h>

#include "chain/chain.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/transfer.h"
#include "codec/json.h"
#include "market/payment.h"

static void show_sent(struct field result)
{
    (void)printf("Sent %s %s to %s, in %s.\n", shown(result, "amount"), shown(result, "symbol"), shown(result, "to"),
                 shown(result, "transaction"));
}

static enum status check_payee(const struct network *network, struct address to, struct error *error)
{
    if (network_strands_funds(network, to))
        return FAIL(error, ERR_INPUT, "BAD_PAYEE", "what is sent straight to %s is lost for good",
                    network_name(network, to).text);
    return OK;
}

enum status run_wallet_send(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    struct field amount = field_root(arena, json_keep(arena, json_string_nocheck(cli->arguments[1])), "the amount");
    struct transfer transfer;
    struct receipt receipt;
    struct market market;
    const char *account;
    struct address to;
    struct hash hash;

    TRY(address_parse_on(FAMILY_ANY, cli->arguments[0], &to, error));
    TRY(cli_text(cli, OPTION_ACCOUNT, &account, error));
    TRY(connect_account(cli, account, &market, error));
    TRY(address_parse_on(market.network->family, cli->arguments[0], &to, error));
    TRY(check_payee(market.network, to, error));
    TRY(transfer_read(market.network, market.account, to, amount, &transfer, error));
    if (amount_is_zero(transfer.amount))
        return FAIL(error, ERR_INPUT, "BAD_AMOUNT", "the amount must be more than zero");
    if (!transfer.is_native)
        TRY(market_check_funds(&market, arena, transfer.amount, "this transfer", error));
    TRY(wallet_client_send(market.wallet, arena, market.account, transfer.call, transfer.value, &hash, error));
    TRY(wallet_client_wait(market.wallet, arena, hash, (struct patience){market.network->poll_ms, RECEIPT_WAIT_S},
                           &receipt, error));
    if (!receipt.succeeded)
        return chain_explain_failure(market.chain, arena, &receipt, transfer.call, error);
    cli_print(cli,
              json_make(arena, "{ss ss ss ss ss}", "from", address_format(market.account).text, "to",
                        address_format(to).text, "amount", amount_format(transfer.amount, transfer.asset).text,
                        "symbol", transfer.asset.symbol, "transaction", hash_format(receipt.transaction).text),
              show_sent);
    return OK;
}

static void show_trusted(struct field result)
{
    (void)printf("%s can now hold %s.\n", shown(result, "address"), shown(result, "asset"));
}

enum status run_wallet_trust(struct cli *cli, struct error *error)
{
    struct receipt receipt;
    struct market market;
    const char *account;

    TRY(cli_text(cli, OPTION_ACCOUNT, &account, error));
    TRY(connect_account(cli, account, &market, error));
    if (market.network->family != FAMILY_STELLAR)
        return FAIL(error, ERR_INPUT, "WRONG_CHAIN", "only an account on Stellar needs a trustline");
    TRY(wallet_client_trust(market.wallet, cli->arena, &receipt, error));
    cli_print(cli,
              json_make(cli->arena, "{ss ss ss}", "address", address_format(market.account).text, "asset",
                        market.network->token.name, "transaction", hash_format(receipt.transaction).text),
              show_trusted);
    return OK;
}
