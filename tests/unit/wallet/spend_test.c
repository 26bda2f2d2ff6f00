#include "wallet/spend.h"

#include "codec/json.h"
#include "support/fixture.h"

enum { START_S = 1000000000, HOUR_S = 3600, DAY_S = 24 * HOUR_S };

static const struct network NETWORK = {.chain_id = 1, .token = {.address.key = {1}, .asset = {"USDC", 0}}};

struct issued {
    struct ledger ledger;
    struct grant grant;
};

static void close_ledger(void *ledger)
{
    ledger_close(ledger);
}

static struct issued *issue(struct fixture *fixture, const char *deny_if)
{
    struct arena *arena = fixture->arena;
    struct issued *issued = ARENA_NEW(arena, struct issued, 1);
    const char *token = NULL;
    json_t *limits = NULL;
    struct books books;
    struct pact pact;

    ASSERT_OK(json_parse(arena, bytes_from_text(deny_if), &limits, fixture->error));
    json_t *document = json_make(arena, "{ss ss ss ss s[{ss sO}]}", "name", "test", "account", "main", "expires_in",
                                 "7d", "budget", "100", "policies", "type", "payment", "deny_if", limits);
    ASSERT_OK(pact_from_json(&NETWORK, field_root(arena, document, ""), &pact, fixture->error));
    ASSERT_OK(ledger_open(arena, fixture->folder, &NETWORK, &issued->ledger, fixture->error));
    arena_defer(arena, close_ledger, &issued->ledger);
    ASSERT_OK(ledger_begin(issued->ledger, arena, DB_WRITE, &books, fixture->error));
    books.now_s = START_S;
    ASSERT_OK(ledger_issue(books, &pact, (struct address){.key = {2}}, &issued->grant, &token, fixture->error));
    ASSERT_OK(db_end(books.transaction, OK, fixture->error));
    return issued;
}

static enum status pay(struct fixture *fixture, struct issued *issued, uint64_t units, int64_t after_s)
{
    struct intent intent = {.policy_types = POLICY_BIT(POLICY_PAYMENT),
                            .function = "transferWithAuthorization",
                            .pays = true,
                            .amount = amount_from_units(units)};
    struct assessment assessment;
    struct books books;

    ASSERT_OK(ledger_begin(issued->ledger, fixture->arena, DB_WRITE, &books, fixture->error));
    books.now_s = START_S + after_s;

    enum status status = spend_assess(books, &issued->grant, &intent, AMOUNT_ZERO, &assessment, fixture->error);
    if (status == OK)
        status = spend_charge(books, &issued->grant, &intent, &assessment, fixture->error);
    return db_end(books.transaction, status, fixture->error);
}

static void a_payment_leaves_the_rolling_sum_exactly_a_day_later(void **state)
{
    struct fixture *fixture = *state;
    struct issued *issued = issue(fixture, "{\"rolling_24h\": {\"amount_gt\": \"10\"}}");

    ASSERT_OK(pay(fixture, issued, 6, 0));
    ASSERT_OK(pay(fixture, issued, 4, HOUR_S));
    ASSERT_FAILS(pay(fixture, issued, 1, DAY_S - 1), ERR_DENIED, "ROLLING_LIMIT_EXCEEDED");
    ASSERT_FAILS(pay(fixture, issued, 7, DAY_S), ERR_DENIED, "ROLLING_LIMIT_EXCEEDED");
    ASSERT_OK(pay(fixture, issued, 6, DAY_S));
}

static void the_rolling_count_counts_what_was_allowed_and_not_what_was_denied(void **state)
{
    struct fixture *fixture = *state;
    struct issued *issued = issue(fixture, "{\"amount_gt\": \"5\", \"rolling_24h\": {\"tx_count_gt\": 2}}");

    ASSERT_OK(pay(fixture, issued, 0, 0));
    ASSERT_FAILS(pay(fixture, issued, 6, 1), ERR_DENIED, "TRANSFER_LIMIT_EXCEEDED");
    ASSERT_OK(pay(fixture, issued, 1, 2));
    ASSERT_FAILS(pay(fixture, issued, 1, 3), ERR_DENIED, "ROLLING_LIMIT_EXCEEDED");
    ASSERT_OK(pay(fixture, issued, 1, DAY_S));
}

static void a_clock_that_steps_back_frees_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct issued *issued = issue(fixture, "{\"rolling_24h\": {\"amount_gt\": \"10\"}}");

    ASSERT_OK(pay(fixture, issued, 5, 3 * (int64_t)DAY_S));
    ASSERT_OK(pay(fixture, issued, 5, 0));
    ASSERT_FAILS(pay(fixture, issued, 1, 1), ERR_DENIED, "ROLLING_LIMIT_EXCEEDED");
    ASSERT_FAILS(pay(fixture, issued, 1, 3 * (int64_t)DAY_S + 1), ERR_DENIED, "ROLLING_LIMIT_EXCEEDED");
}

static void the_budget_never_refills_and_the_pact_ends_on_the_second(void **state)
{
    struct fixture *fixture = *state;
    struct issued *issued = issue(fixture, "{}");

    ASSERT_OK(pay(fixture, issued, 99, 0));
    ASSERT_FAILS(pay(fixture, issued, 2, 2 * (int64_t)DAY_S), ERR_DENIED, "BUDGET_EXCEEDED");
    ASSERT_FAILS(pay(fixture, issued, 1, 7 * (int64_t)DAY_S), ERR_DENIED, "PACT_EXPIRED");
    ASSERT_OK(pay(fixture, issued, 1, 7 * (int64_t)DAY_S - 1));
}

static void a_revocation_stops_a_request_that_was_already_under_way(void **state)
{
    struct fixture *fixture = *state;
    struct issued *issued = issue(fixture, "{}");

    ASSERT_OK(db_write(issued->ledger.db, SQL_PLAIN("UPDATE pacts SET revoked = 1"), fixture->error));
    assert_false(issued->grant.revoked);
    ASSERT_FAILS(pay(fixture, issued, 1, 0), ERR_DENIED, "PACT_REVOKED");
}

static void a_damaged_ledger_allows_nothing(void **state)
{
    struct fixture *fixture = *state;
    struct issued *issued = issue(fixture, "{}");

    ASSERT_OK(db_write(issued->ledger.db, SQL_PLAIN("UPDATE pacts SET spent_token = ''"), fixture->error));
    ASSERT_FAILS(pay(fixture, issued, 1, 0), ERR_SYSTEM, "LEDGER_DAMAGED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_payment_leaves_the_rolling_sum_exactly_a_day_later),
        FIXTURE_TEST(the_rolling_count_counts_what_was_allowed_and_not_what_was_denied),
        FIXTURE_TEST(a_clock_that_steps_back_frees_nothing),
        FIXTURE_TEST(the_budget_never_refills_and_the_pact_ends_on_the_second),
        FIXTURE_TEST(a_revocation_stops_a_request_that_was_already_under_way),
        FIXTURE_TEST(a_damaged_ledger_allows_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
