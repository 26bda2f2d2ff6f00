/* Keeps a gate's manifest live in the node's registry. Selling never waits for it, and its failures are only logged. */
#ifndef TALLYROD_GATE_ADVERT_H
#define TALLYROD_GATE_ADVERT_H

#include "base/arena.h"

struct gate;

/* NULL if the gate has no capabilities, or cannot be listed, which it logs. */
struct advert *advert_start(const struct gate *gate, struct arena *arena, const char *origin);
/* Once the process has been asked to stop. NULL is allowed. */
void advert_end(struct advert *advert);

#endif
