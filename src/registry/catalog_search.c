#include "registry/catalog_parts.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const struct standing NO_RECORD;
static const struct ranks NOBODY;

/* The lists of a filter's tags, the shortest first, and how far each has been read. */
struct walk {
    const struct ranks *lists[MANIFEST_TAGS_MAX];
    size_t places[MANIFEST_TAGS_MAX];
    size_t count;
};

static struct walk start_walk(const struct catalog *catalog, const char *const *tags)
{
    struct walk walk = {.count = tags_count(tags)};

    INVARIANT(walk.count <= MANIFEST_TAGS_MAX);
    if (walk.count == 0)
        return (struct walk){.lists = {&catalog->everyone}, .count = 1};
    for (size_t i = 0; i < walk.count; i++) {
        const struct tag *tag = catalog_find_tag(catalog, tags[i]);
        const struct ranks *list = tag != NULL ? &tag->ranks : &NOBODY;
        bool is_shortest = i == 0 || list->count < walk.lists[0]->count;

        walk.lists[i] = is_shortest ? walk.lists[0] : list;
        if (is_shortest)
            walk.lists[0] = list;
    }
    return walk;
}

/* Ranks must be asked about in order. */
static bool list_has(struct walk *walk, size_t list, uint32_t rank)
{
    const struct ranks *ranks = walk->lists[list];
    size_t place = walk->places[list] = ranks_seek(ranks, walk->places[list], rank);

    return place < ranks->count && ranks->items[place] == rank;
}

static bool next_in_all(struct walk *walk, uint32_t *out)
{
    while (walk->places[0] < walk->lists[0]->count) {
        size_t list = 1;

        *out = walk->lists[0]->items[walk->places[0]++];
        while (list < walk->count && list_has(walk, list, *out))
            list++;
        if (list == walk->count)
            return true;
    }
    return false;
}

/* Gives the number of lists that have the next rank, which is 0 at the end. */
static size_t next_in_any(struct walk *walk, uint32_t *out)
{
    size_t count = 0;

    *out = UINT32_MAX;
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->places[i] < walk->lists[i]->count && walk->lists[i]->items[walk->places[i]] < *out)
            *out = walk->lists[i]->items[walk->places[i]];
    }
    for (size_t i = 0; i < walk->count; i++) {
        if (walk->places[i] < walk->lists[i]->count && walk->lists[i]->items[walk->places[i]] == *out) {
            walk->places[i]++;
            count++;
        }
    }
    return count;
}

int catalog_compare_numbers(const void *left, const void *right)
{
    uint32_t first = *(const uint32_t *)left;
    uint32_t second = *(const uint32_t *)right;

    return (first > second) - (first < second);
}

static const void *find_number(uint32_t number, const void *items, size_t count, size_t size)
{
    return count > 0 ? bsearch(&number, items, count, size, catalog_compare_numbers) : NULL;
}

static bool fits(const struct catalog *catalog, uint32_t number, const struct filter *filter,
                 const struct trusted *trust)
{
    const struct shelf_entry *entry = &catalog->shelf[number];

    return entry->live_until_s > filter->live_after_s &&
           (!filter->has_price_max || entry->price.units <= filter->price_max.units) &&
           (filter->protocols == 0 || (entry->protocols & filter->protocols) != 0) &&
           (!trust->limits_agents || find_number(number, trust->agents, trust->agent_count, sizeof number) != NULL);
}

static const struct standing *standing_of(const struct catalog *catalog, uint32_t number, const struct trusted *trust)
{
    if (!trust->limits_raters)
        return &catalog->shelf[number].card->standing;

    const struct rated_agent *rated = find_number(number, trust->rated, trust->rated_count, sizeof *rated);
    return rated != NULL ? &rated->standing : &NO_RECORD;
}

/* Puts `item` in its place in a short sorted list, which drops its last if it is full. Gives the new count. */
static size_t keep_best(void *items, size_t count, size_t count_max, const void *item, size_t size,
                        int (*compare)(const void *, const void *))
{
    char *start = items;
    size_t place = count;

    while (place > 0 && compare(item, start + (place - 1) * size) < 0)
        place--;
    if (place == count_max)
        return count;
    count += count < count_max;
    memmove(start + (place + 1) * size, start + place * size, (count - place - 1) * size);
    memcpy(start + place * size, item, size);
    return count;
}

/* The lists are in the order of everyone's feedback. With only some raters', all that fit must be looked at. */
static size_t find_ranks(const struct catalog *catalog, const struct filter *filter, const struct trusted *trust,
                         int64_t after, uint32_t *out, size_t count_max)
{
    struct walk walk = start_walk(catalog, filter->tags);
    uint32_t last = rank_of(filter->reputation_min, CATALOG_AGENTS_MAX);
    bool is_in_order = !trust->limits_raters;
    size_t count = 0;
    uint32_t rank;

    if (is_in_order)
        walk.places[0] = ranks_seek(walk.lists[0], 0, after + 1);
    while (next_in_all(&walk, &rank) && !(is_in_order && (rank > last || count == count_max))) {
        uint32_t number = rank_number(rank);

        if (!fits(catalog, number, filter, trust))
            continue;
        if (!is_in_order)
            rank = rank_of(reputation_of(&standing_of(catalog, number, trust)->all), number);
        if (rank > after && rank <= last)
            count = keep_best(out, count, count_max, &rank, sizeof rank, catalog_compare_numbers);
    }
    return count;
}

static void write_agent(const struct catalog *catalog, uint32_t number, const struct standing *standing, int64_t now_s,
                        struct buffer *out)
{
    const struct shelf_entry *entry = &catalog->shelf[number];

    buffer_append(out, bytes_from_text("{"));
    buffer_append(out, bytes_from_text(entry->card->text));
    buffer_append(out, bytes_from_text(entry->live_until_s > now_s ? ",\"live\":true" : ",\"live\":false"));
    buffer_append(out, bytes_from_text(",\"reputation\":"));
    standing_write(out, standing, catalog->asset);
    buffer_append(out, bytes_from_text("}"));
}

bool catalog_write(struct catalog *catalog, uint32_t number, int64_t now_s, struct buffer *out)
{
    catalog_lock_to_read(catalog);

    const struct card *card = catalog->shelf[number].card;
    bool is_listed = card != NULL;
    if (is_listed)
        write_agent(catalog, number, &card->standing, now_s, out);
    pthread_rwlock_unlock(&catalog->lock);
    return is_listed;
}

int64_t catalog_search(struct catalog *catalog, struct arena *arena, const struct filter *filter,
                       const struct trusted *trust, struct page page, struct buffer *out)
{
    uint32_t *ranks = ARENA_NEW(arena, uint32_t, page.count_max + 1);

    INVARIANT(page.count_max > 0);
    catalog_lock_to_read(catalog);

    size_t count = find_ranks(catalog, filter, trust, page.after, ranks, page.count_max + 1);
    for (size_t i = 0; i < count && i < page.count_max; i++) {
        uint32_t number = rank_number(ranks[i]);

        buffer_append(out, bytes_from_text(i == 0 ? "" : ","));
        write_agent(catalog, number, standing_of(catalog, number, trust), page.now_s, out);
    }
    pthread_rwlock_unlock(&catalog->lock);
    return count > page.count_max ? (int64_t)ranks[page.count_max - 1] : -1;
}

static int compare_choices(const void *left, const void *right)
{
    const struct choice *first = left;
    const struct choice *second = right;
    int by_price = amount_compare(first->price, second->price);

    if (first->score.total != second->score.total)
        return first->score.total > second->score.total ? -1 : 1;
    return by_price != 0 ? by_price : catalog_compare_numbers(&first->number, &second->number);
}

size_t catalog_select(struct catalog *catalog, const struct filter *filter, const struct trusted *trust,
                      struct amount ceiling, struct choice *out, size_t count_max)
{
    size_t count = 0;
    size_t matched;
    uint32_t rank;

    catalog_lock_to_read(catalog);

    struct walk walk = start_walk(catalog, filter->tags);
    while ((matched = next_in_any(&walk, &rank)) > 0) {
        struct choice choice = {.number = rank_number(rank), .price = catalog->shelf[rank_number(rank)].price};

        if (!fits(catalog, choice.number, filter, trust))
            continue;
        choice.score = score_of(standing_of(catalog, choice.number, trust), (double)matched / (double)walk.count,
                                choice.price, ceiling);
        count = keep_best(out, count, count_max, &choice, sizeof choice, compare_choices);
    }
    pthread_rwlock_unlock(&catalog->lock);
    return count;
}

struct tag_use {
    const char *name;
    size_t live_count;
};

static int compare_uses(const void *left, const void *right)
{
    const struct tag_use *first = left;
    const struct tag_use *second = right;

    if (first->live_count != second->live_count)
        return first->live_count > second->live_count ? -1 : 1;
    return strcmp(first->name, second->name);
}

const char *const *catalog_common_tags(struct catalog *catalog, struct arena *arena, int64_t now_s, size_t count_max)
{
    struct tag_use *uses = ARENA_NEW(arena, struct tag_use, count_max);
    const char **names = ARENA_NEW(arena, const char *, count_max + 1);
    size_t count = 0;

    catalog_lock_to_read(catalog);
    for (const struct tag *tag = LIST_FIRST(&catalog->tags); tag != NULL; tag = LIST_NEXT(tag, link)) {
        struct tag_use use = {.name = tag->name};

        for (size_t i = 0; i < tag->ranks.count; i++)
            use.live_count += catalog->shelf[rank_number(tag->ranks.items[i])].live_until_s > now_s;
        if (use.live_count > 0)
            count = keep_best(uses, count, count_max, &use, sizeof use, compare_uses);
    }
    for (size_t i = 0; i < count; i++)
        names[i] = text_format(arena, "%s", uses[i].name);
    pthread_rwlock_unlock(&catalog->lock);
    return names;
}
