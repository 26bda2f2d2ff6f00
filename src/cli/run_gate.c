/* `tallyrod gate`, and its earnings. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/front.h"
#include "codec/json.h"
#include "codec/times.h"
#include "gate/gate.h"
#include "pay/protocol.h"
#include "registry/manifest.h"

enum { SETTLE_WAIT_S_MAX = 60 };

#define BYTES_MAX (INT64_C(1) << 40)

/* In the config file it may be the list itself. Anywhere, it may name a file with the list, bare or under "routes". */
static enum status read_route_list(const struct cli *cli, struct field *out, const char **out_file, struct error *error)
{
    json_t *json;

    *out = cli->values[OPTION_ROUTES];
    out->arena = cli->arena;
    *out_file = json_string_value(out->value);
    if (*out_file == NULL)
        return OK;
    TRY(json_read_file(cli->arena, *out_file, &json, error));
    *out = field_root(cli->arena, json, "routes");
    if (!json_is_object(json))
        return OK;
    TRY_IN(field_object(field_root(cli->arena, json, ""), KEYS("routes"), error), error, "%s", *out_file);
    *out = field_get(field_root(cli->arena, json, ""), "routes");
    return OK;
}

static enum status read_routes(const struct cli *cli, struct asset token, struct routes *out, struct error *error)
{
    struct route rest = {0};
    struct field list;
    const char *file;

    if (!cli_has(cli, OPTION_PRICE) &&
        (!cli_has(cli, OPTION_ROUTES) || cli_has(cli, OPTION_UNIT) || cli_has(cli, OPTION_SETTLE)))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give --price, which --unit and --settle go with, or --routes");
    if (cli_has(cli, OPTION_PRICE))
        TRY(route_read_terms(cli->values[OPTION_PRICE], cli->values[OPTION_UNIT], cli->values[OPTION_SETTLE], token,
                             &rest, error));
    TRY(read_route_list(cli, &list, &file, error));

    enum status status = routes_read(list, cli_has(cli, OPTION_PRICE) ? &rest : NULL, token, out, error);
    if (status != OK && file != NULL)
        error_add_context(error, "%s", file);
    return status;
}

static enum status read_span(const struct cli *cli, enum option option, int64_t most_s, int64_t *out_s,
                             struct error *error)
{
    TRY(cli_duration(cli, option, out_s, error));
    if (*out_s < 1 || *out_s > most_s)
        return FAIL_FIELD(cli->values[option], error, "must be from 1s to %s", duration_format(most_s).text);
    return OK;
}

static enum status read_size(const struct cli *cli, enum option option, uint64_t *out, struct error *error)
{
    int64_t size_bytes;

    TRY(cli_integer(cli, option, 1, BYTES_MAX, &size_bytes, error));
    *out = (uint64_t)size_bytes;
    return OK;
}

/* It goes into JSON or a header. */
static enum status read_line(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    TRY(cli_text(cli, option, out, error));
    if (!text_is_valid(bytes_from_text(*out)) || (option != OPTION_DESCRIPTION && strpbrk(*out, "\r\n") != NULL))
        return FAIL_FIELD(cli->values[option], error, "must be one line of UTF-8 text");
    return OK;
}

static enum status read_upstream(const struct cli *cli, struct upstream *out, struct error *error)
{
    bool is_url;

    TRY(cli_either(cli, OPTION_UPSTREAM, OPTION_EXEC, &is_url, error));
    TRY(is_url ? cli_url(cli, OPTION_UPSTREAM, &out->url, error) : cli_text(cli, OPTION_EXEC, &out->command, error));
    if (is_url && strpbrk(out->url, "?#") != NULL)
        return FAIL_FIELD(cli->values[OPTION_UPSTREAM], error,
                          "must have no query, since each request's path is added to it");
    if (!is_url && text_trim(cli->arena, out->command)[0] == '\0')
        return FAIL_FIELD(cli->values[OPTION_EXEC], error, "is empty");
    TRY(cli_names(cli, OPTION_EXEC_ENV, &out->passed_variables, error));
    TRY(read_line(cli, OPTION_CONTENT_TYPE, &out->content_type, error));
    TRY(read_span(cli, OPTION_UPSTREAM_TIMEOUT, UPSTREAM_TIMEOUT_S_MAX, &out->timeout_s, error));
    TRY(read_size(cli, OPTION_BODY_BYTES_MAX, &out->body_bytes_max, error));
    return read_size(cli, OPTION_REPLY_BYTES_MAX, &out->reply_bytes_max, error);
}

/* With a facilitator to pay the gas and an address to be paid at, a Pact is needed only for sessions. */
static enum status connect_seller(const struct cli *cli, bool needs_wallet, struct gate_settings *out,
                                  struct error *error)
{
    struct market market;

    TRY(needs_wallet ? connect_agent(cli, &market, error) : connect_reader(cli, &market, error));
    out->network = market.network;
    out->chain = market.chain;
    out->node = market.node;
    out->wallet = market.wallet;
    out->payee = out->account = market.account;
    if (cli_has(cli, OPTION_PAY_TO))
        TRY(field_address_on(out->network->family, cli->values[OPTION_PAY_TO], &out->payee, error));
    if (network_strands_funds(out->network, out->payee))
        return FAIL_FIELD(cli->values[OPTION_PAY_TO], error, "what is sent straight to %s is lost for good",
                          network_name(out->network, out->payee).text);
    return connect_home(cli, &out->home, error);
}

static enum status read_rule(const struct cli *cli, enum option option, const char *const *names, bool *out_is_second,
                             struct error *error)
{
    struct field value;
    size_t index;

    TRY(cli_value(cli, option, &value, error));
    TRY(field_choice(value, names, &index, error));
    *out_is_second = index != 0;
    return OK;
}

static enum status read_habits(const struct cli *cli, struct gate_settings *out, struct error *error)
{
    if (cli_has(cli, OPTION_PROTOCOLS))
        TRY(protocols_read(cli->values[OPTION_PROTOCOLS], &out->protocols, error));
    TRY(read_rule(cli, OPTION_PAYMENT_ID, KEYS("optional", "required"), &out->requires_identifier, error));
    TRY(read_rule(cli, OPTION_CONTRACT_SIGNERS, KEYS("refuse", "trust"), &out->trusts_contract_signers, error));
    TRY(read_span(cli, OPTION_SETTLE_WAIT, SETTLE_WAIT_S_MAX, &out->settle_wait_s, error));
    TRY(read_span(cli, OPTION_KEEP_REPLIES, DURATION_S_MAX, &out->keep_replies_s, error));
    TRY(read_span(cli, OPTION_COLLECT_EVERY, DURATION_S_MAX, &out->collect_every_s, error));
    return read_span(cli, OPTION_CLOSE_IDLE, DURATION_S_MAX, &out->close_idle_s, error);
}

static enum status read_listing(const struct cli *cli, struct listing *out, struct error *error)
{
    TRY(read_line(cli, OPTION_NAME, &out->name, error));
    TRY(read_line(cli, OPTION_DESCRIPTION, &out->description, error));
    TRY(cli_integer(cli, OPTION_UNITS_MAX, 1, MANIFEST_UNITS_MAX, &out->units_max, error));
    TRY(cli_switch(cli, OPTION_ON_CHAIN, &out->is_on_chain, error));
    TRY(cli_names(cli, OPTION_CAPABILITIES, &out->capabilities, error));
    for (const char *const *name = out->capabilities; *name != NULL; name++) {
        if (!text_is_valid(bytes_from_text(*name)))
            return FAIL_FIELD(cli->values[OPTION_CAPABILITIES], error, "is not UTF-8 text");
    }
    return OK;
}

enum status run_gate(struct cli *cli, struct error *error)
{
    struct gate_settings *settings = ARENA_NEW(cli->arena, struct gate_settings, 1);

    TRY(cli_read_front(cli, "127.0.0.1:8405", &settings->front, error));
    if (cli_has(cli, OPTION_FACILITATOR))
        TRY(cli_url(cli, OPTION_FACILITATOR, &settings->facilitator_url, error));
    TRY(cli_optional_token(cli, OPTION_FACILITATOR_TOKEN, &settings->facilitator_token, error));
    TRY(read_upstream(cli, &settings->upstream, error));
    TRY(read_habits(cli, settings, error));
    TRY(read_listing(cli, &settings->listing, error));
    TRY(connect_seller(
        cli, cli_has(cli, OPTION_PACT_TOKEN) || !cli_has(cli, OPTION_FACILITATOR) || !cli_has(cli, OPTION_PAY_TO),
        settings, error));
    TRY(read_routes(cli, settings->network->token.asset, &settings->routes, error));
    return gate_serve(settings, cli->arena, error);
}

static void show_group(struct field result, const char *group, const char *key)
{
    struct field rows = field_get(result, group);

    for (size_t i = 0; i < json_array_size(rows.value); i++) {
        struct field row = field_at(rows, i);

        if (i == 0)
            (void)printf("\n%-32s %10s %16s\n", key, "calls", shown(result, "symbol"));
        (void)printf("%-32s %10s %16s\n", shown(row, key), shown(row, "calls"), shown(row, "earned"));
    }
}

static void show_earnings(struct field result)
{
    const char *symbol = shown(result, "symbol");

    (void)printf("%s has earned %s %s. Calls: %s.\n", shown(result, "payee"), shown(result, "earned"), symbol,
                 shown(result, "calls"));
    if (!text_equal(shown(result, "uncollected"), "0"))
        (void)printf("Of that, %s %s is in channels, and not yet collected.\n", shown(result, "uncollected"), symbol);
    if (!text_equal(shown(result, "undecided"), "0"))
        (void)printf("Another %s %s is waiting for a block.\n", shown(result, "undecided"), symbol);
    show_group(result, "routes", "route");
    show_group(result, "protocols", "protocol");
}

enum status run_gate_earnings(struct cli *cli, struct error *error)
{
    struct gate_settings settings = {0};
    json_t *report;

    TRY(connect_seller(cli, !cli_has(cli, OPTION_PAY_TO), &settings, error));
    TRY(gate_report_earnings(cli->arena, settings.home, settings.network, settings.payee, &report, error));
    cli_print(cli, report, show_earnings);
    return OK;
}
