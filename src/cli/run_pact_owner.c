/* The pact commands by which an owner steps in: extend, revoke, freeze, pending, approve and reject. */
#include <stdio.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/pact_view.h"
#include "codec/json.h"
#include "wallet/onboarding.h"

enum status run_pact_extend(struct cli *cli, struct error *error)
{
    static const struct {
        enum option option;
        const char *key;
    } additions[] = {{OPTION_ADD_TIME, "expires_in"},
                     {OPTION_ADD_BUDGET, "budget"},
                     {OPTION_ADD_GAS, "gas_budget"},
                     {OPTION_ADD_REQUESTS, "max_requests"}};
    json_t *body = json_make(cli->arena, "{}");
    json_t *result;

    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        const char *text;

        TRY(cli_optional_text(cli, additions[i].option, &text, error));
        if (text != NULL)
            json_put(body, additions[i].key,
                     json_make(cli->arena, "s", text_from_bytes(cli->arena, bytes_from_text(text))));
    }
    if (json_object_size(body) == 0)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give --add-time, --add-budget, --add-gas or --add-requests");
    TRY(pact_ask_about(cli, "POST", "/pacts", "/extend", body, &result, error));
    cli_print(cli, result, pact_show);
    return OK;
}

#define ZEROING_BY_WALLET "issue a Pact here that allows the token's `approve`, and use --zero-allowances at the wallet"

static bool is_at_cosigner(struct field result)
{
    return json_is_true(field_get(result, "at_cosigner").value);
}

static enum status zero_allowances(const struct cli *cli, struct field result, struct field pact, struct error *error)
{
    struct field allowances = field_get(pact, "allowances");
    struct market market;
    const char *account;

    if (json_array_size(allowances.value) == 0)
        return OK;
    if (is_at_cosigner(result))
        return FAIL_HINT(error, ERR_CONFLICT, "SENDS_NOTHING", ZEROING_BY_WALLET,
                         "the Pact is revoked, but a co-signer cannot send the transactions that zero its allowances");
    TRY(field_text(field_get(pact, "account"), &account, error));
    TRY(connect_account(cli, account, &market, error));
    for (size_t i = 0; i < json_array_size(allowances.value); i++) {
        struct field allowance = field_at(allowances, i);
        struct address spender;
        struct receipt receipt;

        TRY(field_address(field_get(allowance, "spender"), &spender, error));
        struct abi_value arguments = ABI_TUPLE(cli->arena, abi_address(spender), abi_integer(0));
        TRY(market_transact(
            &market, cli->arena,
            eth_function(cli->arena, market.network->token.address, "approve(address,uint256)", arguments), &receipt,
            error));
        json_put(allowance.value, "zeroed_in", json_make(cli->arena, "s", hash_format(receipt.transaction).text));
    }
    return OK;
}

static void show_plans(struct field pact)
{
    struct field plans = field_get(pact, "plans");

    for (size_t i = 0; i < json_array_size(plans.value); i++) {
        struct field plan = field_at(plans, i);

        if (text_equal(shown(plan, "status"), "started"))
            (void)printf("  Task %s has started, and can cost up to %s %s. The vault's cancelTask ends it.\n",
                         shown(plan, "task_id"), shown(plan, "cost"), shown(pact, "symbol"));
        else
            (void)printf(
                "  A plan for up to %s %s can still be used, before %s. The vault's revokePlan(%s) stops it.\n",
                shown(plan, "cost"), shown(pact, "symbol"), shown(plan, "valid_before"), shown(plan, "nonce"));
    }
    if (json_is_true(field_get(pact, "more_plans").value))
        (void)printf("  There are more plans, none of them larger; `tallyrod wallet audit` has them all.\n");
}

static void show_leftovers(struct field result, struct field pact)
{
    struct field nonces = field_get(pact, "cosigned_nonces");
    struct field signatures = field_get(pact, "signatures");
    struct field allowances = field_get(pact, "allowances");
    struct field rejected = field_get(pact, "rejected");
    struct field transactions = field_get(pact, "transactions");
    struct field channels = field_get(pact, "channels");
    bool has_allowance = false;

    (void)printf("Pact %s, \"%s\", is revoked.\n", shown(pact, "id"), shown(pact, "name"));
    for (size_t i = 0; i < json_array_size(rejected.value); i++)
        (void)printf("  Its held request %s is rejected.\n", shown(field_at(rejected, i), NULL));
    for (size_t i = 0; i < json_array_size(transactions.value); i++)
        (void)printf("  Its transaction %s is being cancelled, but could be mined first; run this again to see.\n",
                     shown(field_at(transactions, i), NULL));
    for (size_t i = 0; i < json_array_size(nonces.value); i++)
        (void)printf(
            "  A transaction that was co-signed with the nonce %s can still be mined, until that nonce is used.\n",
            shown(field_at(nonces, i), NULL));
    for (size_t i = 0; i < json_array_size(signatures.value); i++) {
        struct field signature = field_at(signatures, i);

        (void)printf("  A signature (%s) can still pay %s %s to %s, before %s.\n", shown(signature, "kind"),
                     shown(signature, "amount"), shown(pact, "symbol"), shown(signature, "payee"),
                     shown(signature, "valid_before"));
    }
    if (json_is_true(field_get(pact, "more_signatures").value))
        (void)printf("  There are more, none of them larger; `tallyrod wallet audit` has them all.\n");
    show_plans(pact);
    for (size_t i = 0; i < json_array_size(channels.value); i++) {
        struct field channel = field_at(channels, i);

        (void)printf("  A channel to %s holds up to %s %s. To end it: tallyrod pay close %s --force --account %s\n",
                     shown(channel, "payee"), shown(channel, "deposit"), shown(pact, "symbol"), shown(channel, "id"),
                     shown(pact, "account"));
    }
    for (size_t i = 0; i < json_array_size(allowances.value); i++) {
        struct field allowance = field_at(allowances, i);

        if (field_present(field_get(allowance, "zeroed_in"))) {
            (void)printf("  The allowance of %s is now zero.\n", shown(allowance, "spender"));
            continue;
        }
        has_allowance = true;
        (void)printf("  %s can still take %s %s.\n", shown(allowance, "spender"),
                     field_present(field_get(allowance, "amount")) ? shown(allowance, "amount") : "some",
                     shown(pact, "symbol"));
    }
    if (has_allowance && is_at_cosigner(result))
        (void)printf("  To stop that, " ZEROING_BY_WALLET ".\n");
    else if (has_allowance)
        (void)printf("  To stop that: tallyrod pact revoke %s --zero-allowances\n", shown(pact, "id"));
}

static void show_revoked(struct field pact)
{
    show_leftovers(pact, pact);
}

enum status run_pact_revoke(struct cli *cli, struct error *error)
{
    enum status status = OK;
    json_t *result;

    TRY(pact_ask_about(cli, "POST", "/pacts", "/revoke", NULL, &result, error));
    struct field pact = field_root(cli->arena, result, "");

    if (cli_has(cli, OPTION_ZERO_ALLOWANCES))
        status = zero_allowances(cli, pact, pact, error);
    cli_print(cli, result, show_revoked);
    return status;
}

static void show_frozen(struct field result)
{
    struct field pacts = field_get(result, "pacts");

    for (size_t i = 0; i < json_array_size(pacts.value); i++)
        show_leftovers(result, field_at(pacts, i));
    (void)puts(is_at_cosigner(result)
                   ? "Nothing new will be co-signed, even for the wallet's owner, until a Pact is issued here."
                   : "No Pact can sign anything now. The owner still can, with --account.");
}

enum status run_pact_freeze(struct cli *cli, struct error *error)
{
    enum status status = OK;
    json_t *result;

    TRY(pact_ask(cli, "POST", "/freeze", NULL, &result, error));
    struct field root = field_root(cli->arena, result, "");
    struct field pacts = field_get(root, "pacts");

    /* One account that has no gas must not leave the others' allowances standing. */
    for (size_t i = 0; cli_has(cli, OPTION_ZERO_ALLOWANCES) && i < json_array_size(pacts.value); i++) {
        struct error later;
        enum status zeroed = zero_allowances(cli, root, field_at(pacts, i), status == OK ? error : &later);

        status = status == OK ? zeroed : status;
    }
    cli_print(cli, result, show_frozen);
    return status;
}

static void show_lines(struct field list, const char *label)
{
    for (size_t i = 0; i < json_array_size(list.value); i++)
        (void)printf("  %-15s %s\n", i == 0 ? label : "", shown(field_at(list, i), NULL));
}

static void show_onboarding(struct field request)
{
    struct error unreadable;
    json_t *proposal = NULL;
    const char *text;

    (void)printf("Request %s, for a new Pact, is %s.\n", shown(request, "id"), shown(request, "status"));
    if (field_present(field_get(request, "issued"))) {
        pact_show(field_get(request, "issued"));
        return;
    }
    (void)printf("  asks for        %s\n", shown(request, "description"));
    if (field_text(field_get(request, "request"), &text, &unreadable) == OK &&
        json_parse(request.arena, bytes_from_text(text), &proposal, &unreadable) == OK) {
        struct field root = field_root(request.arena, proposal, "");

        show_lines(field_get(root, "allows"), "may");
        show_lines(field_get(root, "does_not_limit"), "does not limit");
        (void)printf("  the asker says  %s\n", shown(root, "purpose"));
    }
    (void)printf("  held because    %s\n  ends            %s\n", shown(request, "reason"), shown(request, "ends_at"));
}

static void show_request(struct field request)
{
    if (text_equal(shown(request, "pact"), ONBOARDING)) {
        show_onboarding(request);
        return;
    }
    (void)printf("Request %s, of Pact %s, is %s.\n  does     %s\n  because  %s\n  ends     %s\n", shown(request, "id"),
                 shown(request, "pact"), shown(request, "status"), shown(request, "description"),
                 shown(request, "reason"), shown(request, "ends_at"));
}

static void show_requests(struct field result)
{
    struct field requests = field_get(result, "requests");

    for (size_t i = 0; i < json_array_size(requests.value); i++)
        show_request(field_at(requests, i));
    if (json_array_size(requests.value) == 0)
        (void)printf("No request is waiting.\n");
    if (json_array_size(requests.value) == PENDING_LISTED_MAX)
        (void)printf("Only the first %d are listed. Decide some to see any others.\n", PENDING_LISTED_MAX);
}

enum status run_pact_pending(struct cli *cli, struct error *error)
{
    json_t *result;

    TRY(pact_ask(cli, "GET", "/requests", NULL, &result, error));
    cli_print(cli, result, show_requests);
    return OK;
}

static enum status decide(struct cli *cli, const char *verb, struct error *error)
{
    json_t *result;

    TRY(pact_ask_about(cli, "POST", "/requests", verb, NULL, &result, error));
    cli_print(cli, result, show_request);
    return OK;
}

enum status run_pact_approve(struct cli *cli, struct error *error)
{
    return decide(cli, "/approve", error);
}

enum status run_pact_reject(struct cli *cli, struct error *error)
{
    return decide(cli, "/reject", error);
}
