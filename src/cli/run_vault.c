#include "cli/command.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "cli/connect.h"
#include "codec/json.h"
#include "evm/field.h"
#include "http/url.h"
#include "market/board.h"
#include "task/funds.h"

enum { LIMIT_MAX = 100, INDEX_WAIT_MS = 3000, INDEX_POLL_MS = 100 };

static void show_account(struct field account)
{
    struct field tasks = field_get(account, "tasks");

    for (size_t i = 0; i < json_array_size(tasks.value); i++) {
        struct field task = field_at(tasks, i);

        (void)printf("Task %s %s, and holds %s.\n", shown(task, "task_id"),
                     json_is_true(field_get(task, "open").value) ? "is open" : "has ended", shown(task, "held"));
        if (json_is_string(field_get(task, "again_at").value))
            (void)printf("  Run this again at %s.\n", shown(task, "again_at"));
    }
    if (field_present(field_get(account, "transaction")))
        (void)printf("Done in %s.\n", shown(account, "transaction"));
    (void)printf("%s has %s %s in the vault: %s available, and %s locked. Open tasks: %s.\n", shown(account, "address"),
                 shown(account, "balance"), shown(account, "symbol"), shown(account, "available"),
                 shown(account, "locked"), shown(account, "active_tasks"));
    (void)printf("Deposited in all: %s. Spent: %s. Orchestrator: %s.\n", shown(account, "total_deposited"),
                 shown(account, "total_spent"),
                 json_is_string(field_get(account, "orchestrator").value) ? shown(account, "orchestrator") : "none");
}

static enum status move(struct cli *cli,
                        enum status (*act)(const struct market *market, struct arena *arena, struct amount amount,
                                           json_t **out, struct error *error),
                        struct error *error)
{
    struct market market;
    struct amount amount;
    json_t *account;

    TRY(connect_agent(cli, &market, error));
    TRY(amount_parse(cli->arguments[0], market.network->token.asset, &amount, error));
    TRY(act(&market, cli->arena, amount, &account, error));
    cli_print(cli, account, show_account);
    return OK;
}

enum status run_vault_deposit(struct cli *cli, struct error *error)
{
    return move(cli, funds_deposit, error);
}

enum status run_vault_withdraw(struct cli *cli, struct error *error)
{
    return move(cli, funds_withdraw, error);
}

/* Anyone's account can be read with no wallet. */
static enum status connect_to_read(const struct cli *cli, struct market *out, struct address *out_user,
                                   struct error *error)
{
    if (cli->arguments[0] != NULL) {
        TRY(address_parse_on(FAMILY_ANY, cli->arguments[0], out_user, error));
        TRY(connect_reader(cli, out, error));
        return address_parse_on(out->network->family, cli->arguments[0], out_user, error);
    }
    TRY(connect_agent(cli, out, error));
    *out_user = out->account;
    return OK;
}

enum status run_vault_show(struct cli *cli, struct error *error)
{
    struct market market;
    struct address user;
    json_t *account;

    TRY(connect_to_read(cli, &market, &user, error));
    TRY(funds_describe(market.chain, cli->arena, market.network, user, &account, error));
    cli_print(cli, account, show_account);
    return OK;
}

enum status run_vault_register(struct cli *cli, struct error *error)
{
    struct address orchestrator;
    struct market market;
    struct field reply;
    json_t *account;

    TRY(connect_agent(cli, &market, error));
    if (cli->arguments[0] != NULL) {
        TRY(address_parse_on(market.network->family, cli->arguments[0], &orchestrator, error));
    } else {
        TRY(board_request(market.node, cli->arena, "/orchestrator", NULL, &reply, error));
        TRY(board_blame_node(
            field_address_on(market.network->family, field_get(reply, "address"), &orchestrator, error), error));
    }
    TRY(funds_register(&market, cli->arena, orchestrator, &account, error));
    cli_print(cli, account, show_account);
    return OK;
}

enum status run_vault_recover(struct cli *cli, struct error *error)
{
    struct market market;
    json_t *account;

    TRY(connect_agent(cli, &market, error));

    struct address user = market.account;
    if (cli->arguments[0] != NULL)
        TRY(address_parse_on(market.network->family, cli->arguments[0], &user, error));
    TRY(funds_recover(&market, cli->arena, user, &account, error));
    cli_print(cli, account, show_account);
    return OK;
}

static void show_ledger(struct field page)
{
    struct field entries = field_get(page, "entries");

    if (json_array_size(entries.value) == 0)
        (void)printf("The ledger is empty.\n");
    for (size_t i = 0; i < json_array_size(entries.value); i++) {
        struct field entry = field_at(entries, i);

        (void)printf("%-10s %12s %s  %s\n", shown(entry, "kind"), shown(entry, "amount"), shown(page, "symbol"),
                     shown(entry, "transaction"));
        if (json_is_string(field_get(entry, "payee").value))
            (void)printf("%-10s to %s\n", "", shown(entry, "payee"));
        if (json_is_string(field_get(entry, "task_id").value))
            (void)printf("%-10s for task %s\n", "", shown(entry, "task_id"));
    }
    if (json_is_integer(field_get(page, "next_before").value))
        (void)printf("For more, add --before %s\n", shown(page, "next_before"));
}

/* It gives the node a moment to index what is confirmed. */
enum status run_vault_ledger(struct cli *cli, struct error *error)
{
    json_t *query = json_make(cli->arena, "{}");
    int64_t last_ms = clock_monotonic_ms() + INDEX_WAIT_MS;
    struct market market;
    struct address user;
    struct field page;
    struct block head;
    int64_t number;

    TRY(cli_integer(cli, OPTION_LIMIT, 1, LIMIT_MAX, &number, error));
    json_put(query, "limit", json_make(cli->arena, "I", (json_int_t)number));
    if (cli_has(cli, OPTION_BEFORE)) {
        TRY(cli_integer(cli, OPTION_BEFORE, 1, INT64_MAX, &number, error));
        json_put(query, "before", json_make(cli->arena, "I", (json_int_t)number));
    }
    TRY(connect_to_read(cli, &market, &user, error));
    TRY(chain_head(market.chain, cli->arena, &head, error));

    const char *path =
        http_url_with_query(cli->arena, text_format(cli->arena, "/vault/%s/ledger", address_format(user).text), query);
    for (;;) {
        TRY(board_request(market.node, cli->arena, path, NULL, &page, error));
        TRY(board_blame_node(field_integer(field_get(page, "indexed_block"), -1, INT64_MAX, &number, error), error));
        if (number >= head.number - market.network->confirmations || clock_monotonic_ms() >= last_ms)
            break;
        TRY(stop_or_sleep(INDEX_POLL_MS, error));
    }
    cli_print(cli, page.value, show_ledger);
    return OK;
}
