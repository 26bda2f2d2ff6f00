#include "cli/command.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/connect.h"
#include "codec/document.h"
#include "codec/json.h"
#include "codec/times.h"
#include "registry/client.h"
#include "registry/erc8004.h"
#include "registry/registry.h"

static void show_transaction(struct field result)
{
    if (field_present(field_get(result, "transaction")))
        (void)printf("On the chain in %s.\n", shown(result, "transaction"));
}

static void show_reputation(struct field reputation)
{
    (void)printf("Reputation   %s of 100, or %s with each payer's weight capped\n", shown(reputation, "score"),
                 shown(reputation, "capped_score"));
    (void)printf("Jobs         %s, of which %s succeeded; payers: %s; volume: %s\n", shown(reputation, "jobs"),
                 shown(reputation, "successes"), shown(reputation, "payers"), shown(reputation, "volume"));
}

static void show_agent(struct field agent)
{
    bool is_live = json_is_true(field_get(agent, "live").value);

    (void)printf("%s, %s\n", shown(agent, "name"), shown(agent, "address"));
    if (shown(agent, "description")[0] != '\0')
        (void)printf("%s\n", shown(agent, "description"));
    (void)printf("Capabilities %s\n", shown_list(agent, "capabilities"));
    (void)printf("Endpoint     %s %s\n", shown(agent, "method"), shown(agent, "endpoint"));
    (void)printf("Price        %s for each %s, by %s\n", shown(agent, "price"), shown(agent, "unit"),
                 shown_list(agent, "protocols"));
    (void)printf("%s %s\n", is_live ? "Live until  " : "Ran out at  ", shown(agent, "live_until"));
    show_reputation(field_get(agent, "reputation"));
    show_transaction(agent);
}

static void show_removal(struct field result)
{
    (void)printf("%s is off the list.\n", shown(result, "address"));
    show_transaction(result);
}

static void add_transaction(struct arena *arena, json_t *result, struct hash transaction)
{
    json_put(result, "transaction", json_make(arena, "s", hash_format(transaction).text));
}

static enum status state(struct cli *cli, const struct market *market, const struct manifest *manifest, int64_t life_s,
                         struct error *error)
{
    struct statement statement;
    struct hash transaction;
    bool is_on_chain;
    json_t *result;

    TRY(cli_switch(cli, OPTION_ON_CHAIN, &is_on_chain, error));
    if (is_on_chain)
        TRY(network_require(market->network, "identity_registry", error));
    TRY(statement_sign(market, cli->arena, manifest, life_s, &statement, error));
    TRY(statement_send(market, cli->arena, &statement, &result, error));
    if (is_on_chain) {
        TRY_IN(erc8004_publish_statement(market, cli->arena, &statement, &transaction, error), error,
               "the node has it, but the chain does not");
        add_transaction(cli->arena, result, transaction);
    }
    cli_print(cli, result, manifest != NULL ? show_agent : show_removal);
    return OK;
}

enum status run_registry_publish(struct cli *cli, struct error *error)
{
    const char *path = cli->arguments[0];
    struct manifest manifest;
    struct market market;
    json_t *document;
    int64_t life_s;

    TRY(cli_duration(cli, OPTION_LIVE_FOR, &life_s, error));
    if (life_s < 1 || life_s > MANIFEST_LIFE_S_MAX)
        return FAIL_FIELD(cli->values[OPTION_LIVE_FOR], error, "must be from 1s to %s",
                          duration_format(MANIFEST_LIFE_S_MAX).text);
    TRY(json_read_file(cli->arena, path, &document, error));
    TRY(connect_agent(cli, &market, error));
    TRY_IN(manifest_read(field_root(cli->arena, document, ""), market.network->token.asset, &manifest, error), error,
           "%s", document_name(path));
    return state(cli, &market, &manifest, life_s, error);
}

enum status run_registry_remove(struct cli *cli, struct error *error)
{
    struct market market;

    TRY(connect_agent(cli, &market, error));
    return state(cli, &market, NULL, 0, error);
}

static void show_agents(struct field result)
{
    struct field agents = field_get(result, "agents");

    if (json_array_size(agents.value) == 0)
        (void)printf("No agent fits.\n");
    else
        (void)printf("%-42s %10s %-7s %5s %5s %6s  %s\n", "agent", "price", "for a", "score", "jobs", "payers",
                     "name and capabilities");
    for (size_t i = 0; i < json_array_size(agents.value); i++) {
        struct field agent = field_at(agents, i);
        struct field reputation = field_get(agent, "reputation");

        (void)printf("%-42s %10s %-7s %5s %5s %6s  %s%s: %s\n", shown(agent, "address"), shown(agent, "price"),
                     shown(agent, "unit"), shown(reputation, "score"), shown(reputation, "jobs"),
                     shown(reputation, "payers"), shown(agent, "name"),
                     json_is_true(field_get(agent, "live").value) ? "" : " (not live)",
                     shown_list(agent, "capabilities"));
    }
    if (json_is_string(field_get(result, "next_cursor").value))
        (void)printf("For more, add --cursor %s\n", shown(result, "next_cursor"));
}

static enum status add_list(const struct cli *cli, enum option option, json_t *query, struct error *error)
{
    struct buffer text = {.arena = cli->arena};
    const char *const *names;

    TRY(cli_names(cli, option, &names, error));
    for (size_t i = 0; names[i] != NULL; i++)
        buffer_format(&text, "%s%s", i == 0 ? "" : ",", names[i]);
    if (names[0] != NULL)
        json_put(query, option_key(cli->arena, option),
                 json_make(cli->arena, "s", text_from_bytes(cli->arena, buffer_bytes(&text))));
    return OK;
}

enum status run_registry_search(struct cli *cli, struct error *error)
{
    static const enum option plain[] = {OPTION_PRICE_MAX, OPTION_PROTOCOL, OPTION_REPUTATION_MIN, OPTION_CURSOR,
                                        OPTION_LIMIT};
    json_t *query = json_make(cli->arena, "{sb}", "all", cli_has(cli, OPTION_ALL));
    struct market market;
    json_t *page;

    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        struct field value;

        if (!cli_has(cli, plain[i]) && plain[i] != OPTION_LIMIT)
            continue;
        TRY(cli_value(cli, plain[i], &value, error));
        json_put(query, option_key(cli->arena, plain[i]), value.value);
    }
    TRY(add_list(cli, OPTION_CAPABILITY, query, error));
    TRY(add_list(cli, OPTION_TRUSTED_AGENTS, query, error));
    TRY(add_list(cli, OPTION_TRUSTED_RATERS, query, error));
    TRY(connect_reader(cli, &market, error));
    TRY(agents_search(&market, cli->arena, query, &page, error));
    cli_print(cli, page, show_agents);
    return OK;
}

enum status run_registry_show(struct cli *cli, struct error *error)
{
    struct address address;
    struct market market;
    json_t *agent;

    TRY(address_parse_on(FAMILY_ANY, cli->arguments[0], &address, error));
    TRY(connect_reader(cli, &market, error));
    TRY(agents_fetch(&market, cli->arena, address, &agent, error));
    cli_print(cli, agent, show_agent);
    return OK;
}

static void show_feedback(struct field result)
{
    (void)printf("Counted for %s.\n", shown(result, "agent"));
    show_reputation(field_get(result, "reputation"));
    show_transaction(result);
}

static enum status read_feedback(const struct cli *cli, struct feedback *out, struct error *error)
{
    struct payment_name payment;

    *out = (struct feedback){.rating = 1};
    TRY_IN(address_parse_on(FAMILY_ANY, cli->arguments[0], &out->agent, error), error, "the agent");
    TRY(payment_name_parse(cli->arena, text_trim(cli->arena, cli->arguments[1]), &payment, error));
    out->payment = payment_name_format(cli->arena, payment);
    TRY(cli_either(cli, OPTION_RATING, OPTION_FAILED, &out->is_success, error));
    if (out->is_success)
        TRY(cli_integer(cli, OPTION_RATING, 1, RATING_MAX, &out->rating, error));
    if (cli_has(cli, OPTION_LATENCY_MS))
        TRY(cli_integer(cli, OPTION_LATENCY_MS, 0, LATENCY_MS_MAX, &out->latency_ms, error));
    return OK;
}

enum status run_registry_feedback(struct cli *cli, struct error *error)
{
    struct feedback feedback;
    struct hash transaction;
    struct market market;
    int64_t patience_s;
    bool is_on_chain;
    json_t *result;

    TRY(read_feedback(cli, &feedback, error));
    TRY(cli_duration(cli, OPTION_PATIENCE, &patience_s, error));
    TRY(cli_switch(cli, OPTION_ON_CHAIN, &is_on_chain, error));
    TRY(connect_agent(cli, &market, error));
    if (is_on_chain)
        TRY(erc8004_check_identity(&market, cli->arena, feedback.agent, error));
    TRY(feedback_sign(&market, cli->arena, &feedback, error));
    TRY(feedback_send(&market, cli->arena, &feedback, patience_s, &result, error));
    if (is_on_chain) {
        TRY_IN(erc8004_publish_feedback(&market, cli->arena, &feedback, &transaction, error), error,
               "the node has counted it, but the chain does not have it");
        add_transaction(cli->arena, result, transaction);
    }
    cli_print(cli, result, show_feedback);
    return OK;
}
