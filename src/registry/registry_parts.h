/* What the files behind registry.h share. */
#ifndef TALLYROD_REGISTRY_REGISTRY_PARTS_H
#define TALLYROD_REGISTRY_REGISTRY_PARTS_H

#include <pthread.h>

#include "chain/follower.h"
#include "registry/registry.h"
#include "registry/store.h"

struct registry {
    const struct network *network;
    struct rpc chain;
    struct db *db;
    struct catalog *catalog;
    struct follower follower;
    pthread_mutex_t refreshing;
    int64_t revision; /* up to which the catalog has the database's changes; under that lock */
};

/* Sets up `follower`. */
void registry_start_watching(struct registry *registry, struct arena *arena);

#endif
