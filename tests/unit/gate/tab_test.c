#include "gate/tab.h"
#include "support/fixture.h"

enum { NOW_S = 1000000 };

static const struct tab_habits HABITS = {.collect_every_s = 100, .close_idle_s = 10000};

static struct voucher voucher_for(uint64_t units)
{
    return (struct voucher){.total = amount_from_units(units)};
}

static struct tab tab_on(struct channel_state state)
{
    struct tab tab = {0};

    state.deposit = amount_from_units(1000);
    tab_follow(&tab, &state, &state, NOW_S);
    return tab;
}

static void a_failed_call_that_overlaps_another_is_not_claimed(void **state)
{
    struct tab tab = tab_on((struct channel_state){0});

    (void)state;
    tab_accept(&tab, voucher_for(10));
    tab_accept(&tab, voucher_for(20));
    tab_charge(&tab, amount_from_units(10), voucher_for(20), NOW_S);
    assert_int_equal(tab.claim.total.units, 10);
    assert_int_equal(tab_balance(&tab, AMOUNT_ZERO).units, 10);
}

static void a_voucher_is_collected_only_once_it_is_used_up(void **state)
{
    struct tab tab = tab_on((struct channel_state){0});

    (void)state;
    tab_accept(&tab, voucher_for(20));
    tab_charge(&tab, amount_from_units(10), voucher_for(20), NOW_S);
    assert_int_equal(tab_next_errand(&tab, HABITS, NOW_S + 100), TAB_WAIT);
    tab_charge(&tab, amount_from_units(10), voucher_for(20), NOW_S);
    assert_int_equal(tab_next_errand(&tab, HABITS, NOW_S + 99), TAB_WAIT);
    assert_int_equal(tab_next_errand(&tab, HABITS, NOW_S + 100), TAB_COLLECT);
}

static void what_was_settled_before_we_met_the_channel_is_spent(void **state)
{
    struct tab tab = tab_on((struct channel_state){.settled = amount_from_units(50)});

    (void)state;
    tab_accept(&tab, voucher_for(50));
    assert_true(tab_has_published(&tab, amount_from_units(50)));
    assert_int_equal(tab_balance(&tab, AMOUNT_ZERO).units, 0);
    assert_int_equal(tab_required(&tab, AMOUNT_ZERO, amount_from_units(10)).units, 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_call_that_overlaps_another_is_not_claimed),
        cmocka_unit_test(a_voucher_is_collected_only_once_it_is_used_up),
        cmocka_unit_test(what_was_settled_before_we_met_the_channel_is_spent),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
