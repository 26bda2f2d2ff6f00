/* The pact commands that issue and inspect: create, list, show and check. */
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "chain/typed.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/pact_view.h"
#include "cli/transfer.h"
#include "codec/document.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "pay/transfer.h"
#include <sys/stat.h>
#include <unistd.h>

enum { LEDGERS_S = 30 };

/* It is written once unchanged, so that no Pact is issued whose token could not then be saved. The file keeps its
 * owner and permissions, by which a service reads it. */
static enum status save_config(struct arena *arena, const char *path, const json_t *config, struct error *error)
{
    struct file_draft *draft;
    struct stat facts;

    if (stat(path, &facts) != 0)
        return FAIL_SYSTEM(error, "cannot read %s", path);
    TRY(file_draft_open(arena, path_folder(arena, path), &draft, error));
    if (fchown(draft->fd, facts.st_uid, facts.st_gid) != 0 ||
        fchmod(draft->fd, facts.st_mode & (S_IRWXU | S_IRWXG)) != 0)
        return FAIL_SYSTEM(error, "cannot write %s", path);
    TRY(file_write_fd(draft->fd, path, bytes_from_text(text_format(arena, "%s\n", json_pretty(arena, config))), error));
    return file_draft_publish(draft, path, error);
}

static enum status open_config(struct arena *arena, const char *path, json_t **out, struct error *error)
{
    TRY(json_read_file(arena, path, out, error));
    TRY_IN(field_object(field_root(arena, *out, ""), NULL, error), error, "%s", path);
    return save_config(arena, path, *out, error);
}

enum status run_pact_create(struct cli *cli, struct error *error)
{
    const char *path = cli->arguments[0];
    struct wallet_client owner;
    const char *config_path;
    const char *account;
    json_t *config = NULL;
    json_t *document;
    json_t *result;

    TRY(json_read_file(cli->arena, path, &document, error));
    TRY_IN(field_object(field_root(cli->arena, document, ""), NULL, error), error, "%s", document_name(path));
    TRY(cli_optional_text(cli, OPTION_ACCOUNT, &account, error));
    if (account != NULL)
        json_put(document, "account",
                 json_make(cli->arena, "s", text_from_bytes(cli->arena, bytes_from_text(account))));
    TRY(connect_owner(cli, &owner, error));
    TRY(cli_optional_text(cli, OPTION_SAVE_TO, &config_path, error));
    if (config_path != NULL)
        TRY(open_config(cli->arena, config_path, &config, error));

    enum status status = wallet_client_request(owner, cli->arena, "POST", "/pacts", document, &result, error);
    if (status == ERR_INPUT)
        error_add_context(error, "%s", document_name(path));
    TRY(status);
    if (config_path != NULL && json_is_string(json_object_get(result, "token"))) {
        json_put(config, "pact_token", json_object_get(result, "token"));
        TRY(save_config(cli->arena, config_path, config, error));
        INVARIANT(json_object_del(result, "token") == 0);
        log_progress("The token is in %s.", config_path);
    }
    cli_print(cli, result, pact_show);
    return OK;
}

static void show_pacts(struct field result)
{
    struct field pacts = field_get(result, "pacts");

    (void)printf("%-12s  %-7s  %-14s %12s %12s  %-20s  %s\n", "id", "status", "account", "spent", "left", "expires",
                 "name");
    for (size_t i = 0; i < json_array_size(pacts.value); i++) {
        struct field pact = field_at(pacts, i);

        (void)printf("%-12s  %-7s  %-14s %12s %12s  %-20s  %s\n", shown(pact, "id"), shown(pact, "status"),
                     shown(pact, "account"), shown(pact, "spent"), shown(pact, "remaining"), shown(pact, "expires_at"),
                     shown(pact, "name"));
    }
}

enum status run_pact_list(struct cli *cli, struct error *error)
{
    json_t *result;

    TRY(pact_ask(cli, "GET", "/pacts", NULL, &result, error));
    cli_print(cli, result, show_pacts);
    return OK;
}

enum status run_pact_show(struct cli *cli, struct error *error)
{
    json_t *result;

    TRY(pact_ask_about(cli, "GET", "/pacts", "", NULL, &result, error));
    cli_print(cli, result, pact_show);
    return OK;
}

static enum status read_account(const struct cli *cli, struct address *out, struct error *error)
{
    struct market market;
    json_t *pact;

    if (cli->arguments[0] != NULL) {
        TRY(pact_ask_about(cli, "GET", "/pacts", "", NULL, &pact, error));
        return field_address_on(FAMILY_ANY, field_get(field_root(cli->arena, pact, ""), "address"), out, error);
    }
    TRY(connect_agent(cli, &market, error));
    *out = market.account;
    return OK;
}

static json_t *request_to_json(struct arena *arena, struct wallet_request request)
{
    return json_make(arena, "{ss sO}", "method", request.method, "params", request.parameters);
}

/* An authorization that is good for a moment, so that it fits any Pact that has not ended. */
static enum status read_payment(const struct cli *cli, const struct network *network, struct address to, json_t **out,
                                struct error *error)
{
    struct signed_transfer payment = {.payee = to, .nonce = hash_random()};
    bool counts_ledgers = network->family == FAMILY_STELLAR;
    struct block head = {0};
    struct amount amount;

    TRY(cli_amount(cli, OPTION_PAYMENT, network->token.asset, &amount, error));
    TRY(read_account(cli, &payment.payer, error));
    if (counts_ledgers)
        TRY(chain_head(rpc_for_network(cli->arena, cli->http, network), cli->arena, &head, error));
    payment.value = u256_from_amount(amount);
    transfer_set_end(&payment, &head, clock_now_s(), clock_now_s() + (counts_ledgers ? LEDGERS_S : 1));
    *out = request_to_json(cli->arena, wallet_request_sign(cli->arena, payment.payer,
                                                           transfer_typed(cli->arena, network, &payment, NULL)));
    return OK;
}

static enum status read_request(const struct cli *cli, json_t **out, struct error *error)
{
    struct arena *arena = cli->arena;
    const struct network *network;
    struct transfer transfer = {0};
    struct address from = {0};
    struct address to;
    struct field field;
    const char *path;

    if (cli_has(cli, OPTION_REQUEST) + cli_has(cli, OPTION_AMOUNT) + cli_has(cli, OPTION_PAYMENT) +
            cli_has(cli, OPTION_DATA) !=
        1)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give one of --amount, --payment, --data and --request");
    TRY(cli_optional_text(cli, OPTION_REQUEST, &path, error));
    if (path != NULL)
        return json_read_file(arena, path, out, error);
    TRY(connect_network(cli, &network, error));
    TRY(cli_value(cli, OPTION_TO, &field, error));
    TRY(network_read_address(network, field, &to, error));
    if (cli_has(cli, OPTION_PAYMENT))
        return read_payment(cli, network, to, out, error);
    if (network->family == FAMILY_STELLAR)
        TRY(read_account(cli, &from, error));
    transfer.call.to = to;
    if (cli_has(cli, OPTION_DATA))
        TRY(field_hex(cli->values[OPTION_DATA], &transfer.call.data, error));
    else
        TRY(transfer_read(network, from, to, cli->values[OPTION_AMOUNT], &transfer, error));
    *out = request_to_json(arena, wallet_request_send(arena, from, transfer.call, transfer.value));
    /* An EVM transaction that names no sender is the Pact's own. */
    (void)json_object_del(json_array_get(json_object_get(*out, "params"), 0), "from");
    return OK;
}

static void show_verdict(struct field verdict)
{
    if (field_present(field_get(verdict, "description")))
        (void)printf("%s: %s\n", shown(verdict, "decision"), shown(verdict, "description"));
}

/* It exits as the request itself would. */
enum status run_pact_check(struct cli *cli, struct error *error)
{
    struct market market;
    struct field verdict;
    json_t *request;

    TRY(read_request(cli, &request, error));
    if (cli->arguments[0] != NULL) {
        verdict = field_root(cli->arena, NULL, "");
        TRY(pact_ask_about(cli, "POST", "/pacts", "/check", request, &verdict.value, error));
    } else {
        TRY(connect_agent(cli, &market, error));
        TRY(wallet_client_call(market.wallet, cli->arena, "tallyrod_check", json_make(cli->arena, "[O]", request),
                               &verdict, error));
    }
    cli_print(cli, verdict.value, show_verdict);
    if (text_equal(shown(verdict, "decision"), "allow"))
        return OK;
    if (text_equal(shown(verdict, "decision"), "hold"))
        return FAIL(error, ERR_PENDING, shown(verdict, "code"), "%s", shown(verdict, "detail"));
    return FAIL_HINT(error, ERR_DENIED, shown(verdict, "code"), shown(verdict, "hint"), "%s", shown(verdict, "detail"));
}
