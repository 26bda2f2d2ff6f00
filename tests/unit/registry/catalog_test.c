/* The catalog's lists, against a plain scan of the same agents while they change. */
#include "registry/catalog.h"

#include <stdlib.h>

#include "base/text.h"
#include "codec/json.h"
#include "support/fixture.h"

enum { AGENT_COUNT = 300, TAG_COUNT = 6, ROUNDS = 400, NOW_S = 1000, CHOICE_COUNT = 5 };

static const char *const TAGS[TAG_COUNT] = {"a", "b", "c", "d", "e", "f"};

struct agent {
    bool is_listed;
    unsigned tags;
    struct manifest manifest;
    struct standing standing;
};

struct trial {
    struct catalog *catalog;
    struct agent agents[AGENT_COUNT];
    uint64_t random;
};

static unsigned below(struct trial *trial, unsigned limit)
{
    trial->random = trial->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(trial->random >> 33) % limit;
}

static const char *const *tags_of(struct arena *arena, unsigned mask)
{
    const char **tags = ARENA_NEW(arena, const char *, TAG_COUNT + 1);

    for (size_t i = 0, count = 0; i < TAG_COUNT; i++) {
        if (mask & 1U << i)
            tags[count++] = TAGS[i];
    }
    return tags;
}

static struct standing any_standing(struct trial *trial)
{
    unsigned jobs = below(trial, 4);
    struct tally tally = {.jobs = jobs, .successes = below(trial, jobs + 1)};
    struct standing standing = {0};

    if (jobs > 0)
        standing_add_payer(&standing, &tally, AMOUNT_ZERO);
    return standing;
}

static void change_one(struct trial *trial, struct arena *arena)
{
    uint32_t number = below(trial, AGENT_COUNT);
    struct agent *agent = &trial->agents[number];

    agent->is_listed = below(trial, 8) > 0;
    agent->tags = 1 + below(trial, (1U << TAG_COUNT) - 1);
    agent->standing = any_standing(trial);
    agent->manifest = (struct manifest){.name = text_format(arena, "%u", number),
                                        .description = "",
                                        .capabilities = tags_of(arena, agent->tags),
                                        .endpoint = "",
                                        .method = "",
                                        .unit = ""};
    agent->manifest.price = amount_from_units(1 + below(trial, 10));
    agent->manifest.protocols = 1 + below(trial, 7);
    agent->manifest.live_until_s = NOW_S - 1 + below(trial, 8);
    catalog_put(trial->catalog, arena, number, agent->is_listed ? &agent->manifest : NULL, &agent->standing);
}

struct question {
    unsigned tags;
    struct filter filter;
    struct trusted trust;
    bool is_trusted[AGENT_COUNT];
    struct standing standings[AGENT_COUNT]; /* as the asker sees them */
};

static struct question *any_question(struct trial *trial, struct arena *arena)
{
    struct question *question = ARENA_NEW(arena, struct question, 1);
    struct rated_agent *rated = ARENA_NEW(arena, struct rated_agent, AGENT_COUNT);
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, AGENT_COUNT);
    struct trusted *trust = &question->trust;

    question->tags = below(trial, 1U << TAG_COUNT);
    question->tags &= below(trial, 1U << TAG_COUNT);
    question->filter = (struct filter){.tags = tags_of(arena, question->tags), .has_price_max = below(trial, 2)};
    question->filter.price_max = amount_from_units(below(trial, 11));
    question->filter.protocols = below(trial, 4);
    question->filter.reputation_min = 25 * (int)below(trial, 3);
    question->filter.live_after_s = below(trial, 2) ? NOW_S : -1;
    *trust = (struct trusted){.agents = numbers, .rated = rated, .limits_agents = below(trial, 4) == 0};
    trust->limits_raters = below(trial, 3) == 0;
    for (uint32_t i = 0; i < AGENT_COUNT; i++) {
        question->is_trusted[i] = !trust->limits_agents || below(trial, 3) == 0;
        if (question->is_trusted[i])
            numbers[trust->agent_count++] = i;
        if (!trust->limits_raters)
            question->standings[i] = trial->agents[i].standing;
        else if (below(trial, 3) == 0)
            rated[trust->rated_count++] = (struct rated_agent){i, question->standings[i] = any_standing(trial)};
    }
    return question;
}

static bool fits(const struct trial *trial, const struct question *question, uint32_t number)
{
    const struct manifest *manifest = &trial->agents[number].manifest;
    const struct filter *filter = &question->filter;

    return trial->agents[number].is_listed && question->is_trusted[number] &&
           manifest->live_until_s > filter->live_after_s &&
           (!filter->has_price_max || amount_compare(manifest->price, filter->price_max) <= 0) &&
           (filter->protocols == 0 || (filter->protocols & manifest->protocols));
}

static const char *scan(const struct trial *trial, struct arena *arena, const struct question *question)
{
    struct buffer names = {.arena = arena};

    for (int reputation = REPUTATION_MAX; reputation >= question->filter.reputation_min; reputation--) {
        for (uint32_t i = 0; i < AGENT_COUNT; i++) {
            if (reputation_of(&question->standings[i].all) == reputation && fits(trial, question, i) &&
                (trial->agents[i].tags & question->tags) == question->tags)
                buffer_format(&names, "%u ", i);
        }
    }
    return buffer_text(&names);
}

static const char *read_every_page(struct trial *trial, struct arena *arena, const struct question *question)
{
    struct page page = {.after = -1, .count_max = 1 + below(trial, 30), .now_s = NOW_S};
    struct buffer names = {.arena = arena};

    do {
        struct buffer text = {.arena = arena};
        struct error error;
        json_t *list;

        page.after = catalog_search(trial->catalog, arena, &question->filter, &question->trust, page, &text);
        assert_int_equal(
            json_parse(arena, bytes_from_text(text_format(arena, "[%s]", buffer_text(&text))), &list, &error), OK);
        assert_true(page.after < 0 || json_array_size(list) == page.count_max);
        for (size_t i = 0; i < json_array_size(list); i++)
            buffer_format(&names, "%s ", json_string_value(json_object_get(json_array_get(list, i), "name")));
    } while (page.after >= 0);
    return buffer_text(&names);
}

/* The best that is not yet taken, or AGENT_COUNT. */
static uint32_t best_by_scan(const struct trial *trial, const struct question *question, const bool *is_taken)
{
    uint32_t best = AGENT_COUNT;
    double best_total = 0;

    for (uint32_t i = 0; i < AGENT_COUNT; i++) {
        struct amount price = trial->agents[i].manifest.price;
        double matched = question->tags == 0 ? 1
                                             : (double)__builtin_popcount(trial->agents[i].tags & question->tags) /
                                                   __builtin_popcount(question->tags);
        double total = score_of(&question->standings[i], matched, price, amount_from_units(8)).total;

        if (!is_taken[i] && matched > 0 && fits(trial, question, i) &&
            (total > best_total || (total == best_total && price.units < trial->agents[best].manifest.price.units))) {
            best = i;
            best_total = total;
        }
    }
    return best;
}

static void check_selection(struct trial *trial, const struct question *question)
{
    struct choice choices[CHOICE_COUNT];
    bool is_taken[AGENT_COUNT] = {0};
    size_t count = catalog_select(trial->catalog, &question->filter, &question->trust, amount_from_units(8), choices,
                                  CHOICE_COUNT);

    for (size_t i = 0; i < count; i++) {
        assert_int_equal(choices[i].number, best_by_scan(trial, question, is_taken));
        is_taken[choices[i].number] = true;
    }
    if (count < CHOICE_COUNT)
        assert_int_equal(best_by_scan(trial, question, is_taken), AGENT_COUNT);
}

static void searches_and_selections_equal_a_scan(void **state)
{
    struct arena arena = {0};
    struct trial *trial = ARENA_NEW(&arena, struct trial, 1);
    size_t answered = 0;

    (void)state;
    trial->catalog = catalog_open(&arena, (struct asset){.decimals = 6});
    for (int round = 0; round < ROUNDS; round++) {
        struct arena scratch = {0};

        for (int i = 0; i < 10; i++)
            change_one(trial, &scratch);

        const struct question *question = any_question(trial, &scratch);
        const char *expected = scan(trial, &scratch, question);
        assert_string_equal(read_every_page(trial, &scratch, question), expected);
        check_selection(trial, question);
        answered += expected[0] != '\0';
        arena_reset(&scratch);
    }
    assert_true(answered > ROUNDS / 2);
    arena_reset(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(searches_and_selections_equal_a_scan)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
