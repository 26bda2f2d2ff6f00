/* What catalog.c keeps, and catalog_search.c reads. */
#ifndef TALLYROD_REGISTRY_CATALOG_PARTS_H
#define TALLYROD_REGISTRY_CATALOG_PARTS_H

#include <pthread.h>
#include <sys/queue.h>

#include "registry/catalog.h"

struct ranks {
    uint32_t *items; /* ascending */
    size_t count;
    size_t capacity;
};

struct tag {
    const char *name;
    struct ranks ranks;
    LIST_ENTRY(tag) link;
};

/* One block of memory, with its tags and then its text after it. */
struct card {
    struct standing standing;
    const char *text; /* the JSON members that only a new manifest changes */
    uint32_t rank;
    uint32_t tag_count;
    struct tag *tags[];
};

/* What a search tests of each agent, side by side so that a long scan stays in the processor's cache. */
struct shelf_entry {
    struct amount price;
    uint32_t live_until_s;
    uint32_t protocols;
    struct card *card; /* NULL if no agent has this number */
};

struct catalog {
    struct asset asset;
    pthread_rwlock_t lock;
    pthread_mutex_t turnstile; /* held by a writer that waits, so that a stream of readers cannot starve it */
    struct shelf_entry *shelf; /* by number */
    struct ranks everyone;
    void *tag_tree; /* tsearch's */
    LIST_HEAD(, tag) tags;
};

static inline uint32_t rank_of(int reputation, uint32_t number)
{
    return (uint32_t)(REPUTATION_MAX - reputation) << RANK_NUMBER_BITS | number;
}

static inline uint32_t rank_number(uint32_t rank)
{
    return rank & ((1U << RANK_NUMBER_BITS) - 1);
}

/* The place of the first that is at least `rank`, from `start` on. The nearer it is, the sooner it is found. */
size_t ranks_seek(const struct ranks *ranks, size_t start, int64_t rank);

void catalog_lock_to_read(struct catalog *catalog);
/* Or NULL. */
struct tag *catalog_find_tag(const struct catalog *catalog, const char *name);

#endif
