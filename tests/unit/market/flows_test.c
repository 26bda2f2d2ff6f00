#include "market/flows.h"

#include "support/fixture.h"

enum { HOUR_S = 3600, NOW_S = 1000 * HOUR_S + 5 };

static struct address party(uint8_t number)
{
    return (struct address){.key = {1, number}};
}

static struct db *open_flows(struct fixture *fixture, const char *name, const struct flow *flows, size_t count)
{
    static const char *const migrations[] = {FLOW_TABLES};
    static const struct db_schema schema = {"flows", migrations, 1};
    struct db_transaction *transaction;
    struct db *db;

    ASSERT_OK(db_open(fixture_path(fixture, name), &schema, &db, fixture->error));
    db_close_with(fixture->arena, db);
    ASSERT_OK(db_begin(db, DB_WRITE, &transaction, fixture->error));
    for (size_t i = 0; i < count; i++)
        ASSERT_OK(flows_add(transaction, flows[i], fixture->error));
    ASSERT_OK(db_end(transaction, OK, fixture->error));
    return db;
}

static struct flow flow(enum flow_kind kind, int hours_ago, uint8_t payer, uint8_t payee, uint64_t units)
{
    return (struct flow){
        kind, NOW_S - (int64_t)hours_ago * HOUR_S, 1, party(payer), party(payee), amount_from_units(units)};
}

static void assert_units(struct amount amount, const char *expected)
{
    assert_string_equal(amount_format_units(amount).text, expected);
}

static void sums_past_64_bits_are_exact(void **state)
{
    struct fixture *fixture = *state;
    struct flow flows[] = {flow(FLOW_PAID, 0, 1, 2, 0), flow(FLOW_PAID, 0, 1, 2, 0), flow(FLOW_PAID, 1, 1, 2, 3)};
    struct flow_query query = {.now_s = NOW_S, .period_s = HOUR_S, .period_count = 2};
    struct flow_report report;

    ASSERT_OK(amount_parse_units("79228162514264337593543950335", &flows[0].amount, fixture->error));
    flows[1].amount = flows[0].amount;
    query.sources[0] = open_flows(fixture, "a.db", flows, COUNT_OF(flows));
    ASSERT_OK(flows_report(fixture->arena, &query, &report, fixture->error));
    assert_units(report.paid, "158456325028528675187087900673");
    assert_units(report.series[0].amounts[0], "3");
    assert_units(report.series[0].amounts[1], "158456325028528675187087900670");
}

static void the_largest_five_of_both_sources_are_named_and_the_rest_are_summed(void **state)
{
    struct fixture *fixture = *state;
    const struct flow jobs[] = {flow(FLOW_PAID, 0, 1, 9, 10), flow(FLOW_PAID, 0, 2, 9, 20),
                                flow(FLOW_PAID, 0, 3, 9, 30), flow(FLOW_PAID, 0, 4, 9, 40),
                                flow(FLOW_PAID, 5, 8, 9, 1000)};
    const struct flow tasks[] = {flow(FLOW_PAID, 1, 1, 9, 90), flow(FLOW_PAID, 1, 5, 9, 50),
                                 flow(FLOW_PAID, 1, 6, 9, 60), flow(FLOW_PAID, 1, 7, 9, 5)};
    struct flow_query query = {.sources = {open_flows(fixture, "a.db", jobs, COUNT_OF(jobs)),
                                           open_flows(fixture, "b.db", tasks, COUNT_OF(tasks))},
                               .now_s = NOW_S,
                               .period_s = HOUR_S,
                               .period_count = 2};
    struct flow_report report;

    ASSERT_OK(flows_report(fixture->arena, &query, &report, fixture->error));
    assert_units(report.paid, "1305");
    assert_int_equal(report.series_count, 6);
    assert_true(address_equal(report.series[0].party, party(1)));
    assert_units(report.series[0].total, "100");
    assert_true(address_equal(report.series[4].party, party(3)));
    assert_true(address_is_zero(report.series[5].party));
    assert_units(report.series[5].amounts[0], "5");
    assert_units(report.series[5].amounts[1], "20");
}

static void a_returned_payment_counts_as_refunded_and_only_the_chosen_payers_count(void **state)
{
    struct fixture *fixture = *state;
    const struct flow flows[] = {flow(FLOW_LOCKED, 0, 1, 0, 100),  flow(FLOW_PAID, 0, 1, 9, 30),
                                 flow(FLOW_RETURNED, 0, 1, 9, 10), flow(FLOW_REFUNDED, 0, 1, 0, 5),
                                 flow(FLOW_LOCKED, 0, 2, 0, 7000), flow(FLOW_PAID, 0, 2, 9, 500)};
    const struct address payers[] = {party(3), party(1)};
    struct flow_query query = {.sources = {NULL, open_flows(fixture, "a.db", flows, COUNT_OF(flows))},
                               .payers = {payers, 2},
                               .is_by_payee = true,
                               .now_s = NOW_S,
                               .period_s = HOUR_S,
                               .period_count = 1};
    struct flow_report report;

    ASSERT_OK(flows_report(fixture->arena, &query, &report, fixture->error));
    assert_units(report.held, "65");
    assert_units(report.paid, "20");
    assert_units(report.refunded, "15");
    assert_int_equal(report.series_count, 1);
    assert_true(address_equal(report.series[0].party, party(9)));
    assert_units(report.series[0].total, "20");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(sums_past_64_bits_are_exact),
        FIXTURE_TEST(the_largest_five_of_both_sources_are_named_and_the_rest_are_summed),
        FIXTURE_TEST(a_returned_payment_counts_as_refunded_and_only_the_chosen_payers_count)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
