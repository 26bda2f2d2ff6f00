#include "registry/reputation.h"
#include "support/fixture.h"

/* The scores are those of CleverCon's calculateScore, at its commit e7fa689. */
static const struct vector {
    const char *name;
    double jobs;
    double successes;
    double quality;
    double latency_ms;
    int score;
} VECTORS[] = {
    {"no jobs", 0, 0, 3, 0, 50},
    {"one perfect", 1, 1, 5, 0, 90},
    {"one instant failure", 1, 0, 1, 0, 22},
    {"one slow failure", 1, 0, 1, 80000, 7},
    {"perfect 50", 50, 50, 5, 0, 100},
    {"experience capped", 5000, 5000, 5, 0, 100},
    {"49 jobs", 49, 49, 4, 2000, 90},
    {"latency at limit", 10, 10, 5, 10000, 77},
    {"latency 9999", 10, 10, 5, 9999, 77},
    {"typical", 20, 18, 4.2, 2500, 81},
    {"always fails 50", 50, 0, 1, 0, 32},
    {"thirds", 3, 2, 3.3333333333333335, 1234.5, 64},
    {"half rounds up", 5, 5, 5, 5000, 84},
};

static struct tally tally_of(double jobs, double successes, double quality, double latency_ms)
{
    return (struct tally){.jobs = jobs,
                          .successes = successes,
                          .rated = jobs,
                          .ratings = jobs * quality,
                          .timed = jobs,
                          .latency_ms = jobs * latency_ms};
}

static void reputation_matches_the_vectors(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(VECTORS); i++) {
        const struct vector *vector = &VECTORS[i];
        struct tally tally = tally_of(vector->jobs, vector->successes, vector->quality, vector->latency_ms);

        if (reputation_of(&tally) != vector->score)
            fail_msg("%s: %d, and not %d", vector->name, reputation_of(&tally), vector->score);
    }
}

static void a_thousand_ratings_by_one_payer_weigh_as_five(void **state)
{
    struct tally flood = tally_of(1000, 1000, 5, 0);
    struct tally few = tally_of(5, 5, 5, 0);
    struct tally cheated = tally_of(5, 0, 1, 0);
    struct standing flooded = {0};
    struct standing plain = {0};

    (void)state;
    standing_add_payer(&flooded, &flood, AMOUNT_ZERO);
    standing_add_payer(&flooded, &cheated, AMOUNT_ZERO);
    standing_add_payer(&plain, &few, AMOUNT_ZERO);
    standing_add_payer(&plain, &cheated, AMOUNT_ZERO);
    assert_int_equal(reputation_of(&flooded.all), 100);
    assert_int_equal(reputation_of(&flooded.capped), 58);
    assert_int_equal(reputation_of(&plain.all), 58);
    assert_float_equal(score_of(&flooded, 1, AMOUNT_ZERO, AMOUNT_ZERO).reputation, 0.30 * 0.58, 1e-6);
}

static void each_part_of_a_score_has_its_weight(void **state)
{
    struct tally tally = tally_of(4, 4, 5, 2500);
    struct standing standing = {0};

    (void)state;
    standing_add_payer(&standing, &tally, AMOUNT_ZERO);

    struct score score = score_of(&standing, 0.5, amount_from_units(20), amount_from_units(100));
    assert_float_equal(score.capability, 0.175, 1e-6);
    assert_float_equal(score.reputation, 0.261, 1e-6);
    assert_float_equal(score.price, 0.12, 1e-6);
    assert_float_equal(score.latency, 0.075, 1e-6);
    assert_float_equal(score.discovery, 0.10, 1e-6);
    assert_float_equal(score.total, 0.731, 1e-6);

    standing_add_payer(&standing, &tally, AMOUNT_ZERO);
    score = score_of(&standing, 1, amount_from_units(101), amount_from_units(100));
    assert_float_equal(score.discovery, 0, 1e-6);
    assert_float_equal(score.price, 0, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reputation_matches_the_vectors),
        cmocka_unit_test(a_thousand_ratings_by_one_payer_weigh_as_five),
        cmocka_unit_test(each_part_of_a_score_has_its_weight),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
