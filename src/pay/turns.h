/* Keeps two threads of a process from working on one payment at once. */
#ifndef TALLYROD_PAY_TURNS_H
#define TALLYROD_PAY_TURNS_H

#include "crypto/hash.h"

struct turns;

/* The caller's own, which must stay where it is until it has been left. */
struct turn {
    struct hash key;
    struct turn *next;
};

/* The arena closes it. */
struct turns *turns_make(struct arena *arena);
/* False if another thread has the same key. */
MUST_USE bool turns_take(struct turns *turns, struct turn *turn);
void turns_leave(struct turns *turns, const struct turn *turn);

#endif
