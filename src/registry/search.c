/* Searching and selecting, for a user who may trust only some agents or raters. */
#include "registry/registry_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "evm/field.h"

enum { DEFAULT_LIMIT = 20 };

static enum status find_agents(struct db_transaction *transaction, struct arena *arena, struct addresses agents,
                               struct trusted *out, struct error *error)
{
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, agents.count);

    for (size_t i = 0; i < agents.count; i++) {
        struct agent_row row;
        enum status status = agents_find(transaction, arena, agents.items[i], &row, error);

        if (status == ERR_NOT_FOUND)
            continue;
        TRY(status);
        numbers[out->agent_count++] = row.number;
    }
    qsort(numbers, out->agent_count, sizeof *numbers, catalog_compare_numbers);
    out->agents = numbers;
    return OK;
}

static enum status find_rated(struct db_transaction *transaction, struct arena *arena, struct addresses raters,
                              struct trusted *out, struct error *error)
{
    struct buffer all = {.arena = arena};

    for (size_t i = 0; i < raters.count; i++) {
        struct payer_sums *sums;
        size_t count;

        if (addresses_have((struct addresses){raters.items, i}, raters.items[i]))
            continue;
        TRY(ratings_read_payer(transaction, arena, raters.items[i], &sums, &count, error));
        buffer_append(&all, (struct bytes){(const uint8_t *)sums, count * sizeof *sums});
    }

    struct bytes gathered = buffer_bytes(&all);
    size_t count = gathered.length / sizeof(struct payer_sums);
    struct payer_sums *sums = ARENA_NEW(arena, struct payer_sums, count);
    struct rated_agent *rated = ARENA_NEW(arena, struct rated_agent, count);

    if (count == 0)
        return OK;
    memcpy(sums, gathered.data, gathered.length);
    qsort(sums, count, sizeof *sums, catalog_compare_numbers);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || sums[i].number != sums[i - 1].number)
            rated[out->rated_count++].number = sums[i].number;
        standing_add_payer(&rated[out->rated_count - 1].standing, &sums[i].tally, sums[i].volume);
    }
    out->rated = rated;
    return OK;
}

static enum status load_trust(struct registry *registry, struct arena *arena, struct addresses agents,
                              struct addresses raters, struct trusted *out, struct error *error)
{
    struct db_transaction *transaction;

    *out = (struct trusted){.limits_agents = agents.count > 0, .limits_raters = raters.count > 0};
    if (!out->limits_agents && !out->limits_raters)
        return OK;
    TRY(db_begin(registry->db, DB_READ, &transaction, error));

    enum status status = find_agents(transaction, arena, agents, out, error);
    if (status == OK)
        status = find_rated(transaction, arena, raters, out, error);
    return db_end(transaction, status, error);
}

/* A query's list has commas between its items. */
static struct field split(struct field field)
{
    const char *text = json_string_value(field.value);

    field.value = json_make(field.arena, "[]");
    while (text != NULL && *text != '\0') {
        size_t length = strcspn(text, ",");

        json_push(field.value, json_make(field.arena, "s%", text, length));
        text += length + (text[length] == ',');
    }
    return field;
}

static enum status read_number(struct field field, int64_t minimum, int64_t maximum, int64_t *out, struct error *error)
{
    if (field_present(field))
        TRY_FIELD(text_to_integer(json_string_value(field.value), minimum, maximum, out, error), field, error);
    return OK;
}

static enum status read_filter(struct field query, struct asset asset, int64_t now_s, struct filter *out,
                               struct error *error)
{
    struct field price = field_get(query, "price_max");
    struct field protocol = field_get(query, "protocol");
    struct field all = field_get(query, "all");
    int64_t reputation = 0;
    size_t takes_all = 0;

    *out = (struct filter){.has_price_max = field_present(price)};
    TRY(tags_read(split(field_get(query, "capability")), &out->tags, error));
    if (field_present(price))
        TRY(field_amount(price, asset, &out->price_max, error));
    if (field_present(protocol))
        TRY(manifest_read_protocol(protocol, &out->protocols, error));
    if (field_present(all))
        TRY(field_choice(all, KEYS("false", "true"), &takes_all, error));
    TRY(read_number(field_get(query, "reputation_min"), 0, REPUTATION_MAX, &reputation, error));
    out->reputation_min = (int)reputation;
    out->live_after_s = takes_all ? -1 : now_s;
    return OK;
}

enum status registry_search(struct registry *registry, struct field query, const char **out, struct error *error)
{
    struct arena *arena = query.arena;
    struct page page = {.after = -1, .now_s = clock_now_s()};
    struct buffer text = {.arena = arena};
    int64_t limit = DEFAULT_LIMIT;
    struct addresses agents;
    struct addresses raters;
    struct filter filter;
    struct trusted trust;

    TRY(field_object(query,
                     KEYS("capability", "price_max", "protocol", "reputation_min", "all", "trusted_agents",
                          "trusted_raters", "limit", "cursor"),
                     error));
    TRY(read_filter(query, registry->network->token.asset, page.now_s, &filter, error));
    TRY(read_number(field_get(query, "limit"), 1, SEARCH_LIMIT_MAX, &limit, error));
    TRY(read_number(field_get(query, "cursor"), 0, RANK_MAX, &page.after, error));
    TRY(field_addresses_on(FAMILY_ANY, split(field_get(query, "trusted_agents")), TRUSTED_MAX, &agents, error));
    TRY(field_addresses_on(FAMILY_ANY, split(field_get(query, "trusted_raters")), TRUSTED_MAX, &raters, error));
    TRY(load_trust(registry, arena, agents, raters, &trust, error));
    page.count_max = (size_t)limit;
    buffer_append(&text, bytes_from_text("{\"agents\":["));

    int64_t next = catalog_search(registry->catalog, arena, &filter, &trust, page, &text);
    if (next >= 0)
        buffer_format(&text, "],\"next_cursor\":\"%" PRId64 "\"}", next);
    else
        buffer_append(&text, bytes_from_text("],\"next_cursor\":null}"));
    *out = buffer_text(&text);
    return OK;
}

/* One that has been removed or has changed its price since it was scored is left out. */
static enum status load_candidates(const struct registry *registry, struct db_transaction *transaction,
                                   struct arena *arena, const struct choice *choices, size_t count,
                                   struct candidate *out, size_t *out_count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        struct candidate *candidate = &out[*out_count];
        struct agent_row row;
        enum status status = agents_read(transaction, arena, choices[i].number, &row, error);

        if (status == ERR_NOT_FOUND)
            continue;
        TRY(status);
        TRY(statement_open(arena, &row.statement, registry->network->token.asset, &candidate->manifest, error));
        candidate->score = choices[i].score;
        *out_count += amount_compare(candidate->manifest.price, choices[i].price) == 0;
    }
    return OK;
}

enum status registry_select(struct registry *registry, struct arena *arena, const struct need *need, size_t count_max,
                            struct candidate **out, size_t *out_count, struct error *error)
{
    struct filter filter = {
        .tags = need->tags, .has_price_max = true, .price_max = need->price_max, .live_after_s = need->now_s};
    struct choice *choices = ARENA_NEW(arena, struct choice, count_max);
    struct db_transaction *transaction;
    struct trusted trust;

    TRY(load_trust(registry, arena, need->agents, need->raters, &trust, error));

    size_t count = catalog_select(registry->catalog, &filter, &trust, need->ceiling, choices, count_max);
    *out = ARENA_NEW(arena, struct candidate, count);
    *out_count = 0;
    TRY(db_begin(registry->db, DB_READ, &transaction, error));
    return db_end(transaction, load_candidates(registry, transaction, arena, choices, count, *out, out_count, error),
                  error);
}
