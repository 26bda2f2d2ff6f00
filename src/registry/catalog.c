#include "registry/catalog_parts.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"

size_t ranks_seek(const struct ranks *ranks, size_t start, int64_t rank)
{
    size_t end = start;

    for (size_t stride = 1; end < ranks->count && ranks->items[end] < rank; stride *= 2) {
        start = end + 1;
        end += stride;
    }
    if (end > ranks->count)
        end = ranks->count;
    while (start < end) {
        size_t middle = start + (end - start) / 2;

        if (ranks->items[middle] < rank)
            start = middle + 1;
        else
            end = middle;
    }
    return start;
}

static void ranks_add(struct ranks *ranks, uint32_t rank)
{
    size_t place = ranks_seek(ranks, 0, rank);

    if (ranks->count == ranks->capacity) {
        ranks->capacity = 2 * ranks->capacity + 1;

        uint32_t *items = realloc(ranks->items, ranks->capacity * sizeof *items);
        INVARIANT(items != NULL);
        ranks->items = items;
    }
    memmove(&ranks->items[place + 1], &ranks->items[place], (ranks->count - place) * sizeof rank);
    ranks->items[place] = rank;
    ranks->count++;
}

static void ranks_remove(struct ranks *ranks, uint32_t rank)
{
    size_t place = ranks_seek(ranks, 0, rank);

    INVARIANT(place < ranks->count && ranks->items[place] == rank);
    ranks->count--;
    memmove(&ranks->items[place], &ranks->items[place + 1], (ranks->count - place) * sizeof rank);
}

static int compare_tags(const void *left, const void *right)
{
    return strcmp(((const struct tag *)left)->name, ((const struct tag *)right)->name);
}

struct tag *catalog_find_tag(const struct catalog *catalog, const char *name)
{
    struct tag *const *found =
        (struct tag *const *)tfind(&(struct tag){.name = name}, &catalog->tag_tree, compare_tags);

    return found != NULL ? *found : NULL;
}

static struct tag *need_tag(struct catalog *catalog, const char *name)
{
    struct tag *tag = catalog_find_tag(catalog, name);
    size_t size = strlen(name) + 1;

    if (tag != NULL)
        return tag;
    tag = malloc(sizeof *tag + size);
    INVARIANT(tag != NULL);
    *tag = (struct tag){.name = memcpy(tag + 1, name, size)};
    INVARIANT(tsearch(tag, &catalog->tag_tree, compare_tags) != NULL);
    LIST_INSERT_HEAD(&catalog->tags, tag, link);
    return tag;
}

static void free_tag(struct catalog *catalog, struct tag *tag)
{
    tdelete(tag, &catalog->tag_tree, compare_tags);
    LIST_REMOVE(tag, link);
    free(tag->ranks.items);
    free(tag);
}

static void take_off(struct catalog *catalog, struct card *card)
{
    ranks_remove(&catalog->everyone, card->rank);
    for (size_t i = 0; i < card->tag_count; i++) {
        ranks_remove(&card->tags[i]->ranks, card->rank);
        if (card->tags[i]->ranks.count == 0)
            free_tag(catalog, card->tags[i]);
    }
}

static void put_on(struct catalog *catalog, struct card *card, const char *const *tags)
{
    ranks_add(&catalog->everyone, card->rank);
    for (size_t i = 0; i < card->tag_count; i++) {
        card->tags[i] = need_tag(catalog, tags[i]);
        ranks_add(&card->tags[i]->ranks, card->rank);
    }
}

static struct card *make_card(struct arena *arena, uint32_t number, const struct manifest *manifest,
                              const struct standing *standing, struct asset asset)
{
    json_t *json = json_make(arena, "{ss}", "address", address_format(manifest->address).text);

    INVARIANT(json_object_update(json, manifest_to_document(arena, manifest, asset)) == 0);
    json_put(json, "live_until", json_make(arena, "s", time_format(manifest->live_until_s).text));

    const char *object = json_compact(arena, json);
    const char *members = text_format(arena, "%.*s", (int)strlen(object) - 2, object + 1);
    size_t size = strlen(members) + 1;
    size_t tag_count = tags_count(manifest->capabilities);
    struct card *card = calloc(1, sizeof *card + tag_count * sizeof(struct tag *) + size);

    INVARIANT(card != NULL);
    card->standing = *standing;
    card->rank = rank_of(reputation_of(&standing->all), number);
    card->tag_count = (uint32_t)tag_count;
    card->text = memcpy((void *)&card->tags[tag_count], members, size);
    return card;
}

void catalog_put(struct catalog *catalog, struct arena *arena, uint32_t number, const struct manifest *manifest,
                 const struct standing *standing)
{
    struct shelf_entry entry = {0};

    INVARIANT(number < CATALOG_AGENTS_MAX);
    if (manifest != NULL)
        entry = (struct shelf_entry){.price = manifest->price,
                                     .live_until_s = (uint32_t)manifest->live_until_s,
                                     .protocols = manifest->protocols,
                                     .card = make_card(arena, number, manifest, standing, catalog->asset)};
    pthread_mutex_lock(&catalog->turnstile);
    pthread_rwlock_wrlock(&catalog->lock);
    pthread_mutex_unlock(&catalog->turnstile);

    struct card *old = catalog->shelf[number].card;
    if (old != NULL)
        take_off(catalog, old);
    if (manifest != NULL)
        put_on(catalog, entry.card, manifest->capabilities);
    catalog->shelf[number] = entry;
    pthread_rwlock_unlock(&catalog->lock);
    free(old);
}

void catalog_lock_to_read(struct catalog *catalog)
{
    pthread_mutex_lock(&catalog->turnstile);
    pthread_rwlock_rdlock(&catalog->lock);
    pthread_mutex_unlock(&catalog->turnstile);
}

static void close_catalog(void *object)
{
    struct catalog *catalog = object;

    for (size_t i = 0; i < catalog->everyone.count; i++)
        free(catalog->shelf[rank_number(catalog->everyone.items[i])].card);
    for (struct tag *tag = LIST_FIRST(&catalog->tags), *next; tag != NULL; tag = next) {
        next = LIST_NEXT(tag, link);
        free_tag(catalog, tag);
    }
    free(catalog->everyone.items);
    free(catalog->shelf);
    pthread_mutex_destroy(&catalog->turnstile);
    pthread_rwlock_destroy(&catalog->lock);
}

struct catalog *catalog_open(struct arena *arena, struct asset asset)
{
    struct catalog *catalog = ARENA_NEW(arena, struct catalog, 1);

    catalog->asset = asset;
    /* The system gives it pages only as they are used. */
    catalog->shelf = calloc(CATALOG_AGENTS_MAX, sizeof *catalog->shelf);
    INVARIANT(catalog->shelf != NULL);
    INVARIANT(pthread_rwlock_init(&catalog->lock, NULL) == 0);
    INVARIANT(pthread_mutex_init(&catalog->turnstile, NULL) == 0);
    LIST_INIT(&catalog->tags);
    arena_defer(arena, close_catalog, catalog);
    return catalog;
}
