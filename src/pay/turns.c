#include "pay/turns.h"

#include <pthread.h>
#include <string.h>

struct turns {
    pthread_mutex_t lock;
    struct turn *first;
};

static void close_turns(void *turns)
{
    pthread_mutex_destroy(&((struct turns *)turns)->lock);
}

struct turns *turns_make(struct arena *arena)
{
    struct turns *turns = ARENA_NEW(arena, struct turns, 1);

    INVARIANT(pthread_mutex_init(&turns->lock, NULL) == 0);
    arena_defer(arena, close_turns, turns);
    return turns;
}

bool turns_take(struct turns *turns, struct turn *turn)
{
    bool is_free = true;

    pthread_mutex_lock(&turns->lock);
    for (const struct turn *other = turns->first; other != NULL && is_free; other = other->next)
        is_free = memcmp(&other->key, &turn->key, sizeof turn->key) != 0;
    if (is_free) {
        turn->next = turns->first;
        turns->first = turn;
    }
    pthread_mutex_unlock(&turns->lock);
    return is_free;
}

void turns_leave(struct turns *turns, const struct turn *turn)
{
    struct turn **link = &turns->first;

    pthread_mutex_lock(&turns->lock);
    while (*link != turn)
        link = &(*link)->next;
    *link = turn->next;
    pthread_mutex_unlock(&turns->lock);
}
