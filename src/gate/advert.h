/* Keeps a gate's manifest live in the node's registry. Selling never waits for it, and its failures are only logged. */
#ifndef TALLYROD_GATE_ADVERT_H
#define TALLYROD_GATE_ADVERT_H

#include "base/arena.h"
#include "base/error.h"

struct gate;

struct advert;

/* `out` is NULL if the gate has no capabilities, or is of a kind that cannot be listed, which it logs. A manifest that
 * no node would take is ERR_INPUT. */
MUST_USE enum status advert_start(const struct gate *gate, struct arena *arena, const char *origin, struct advert **out,
                                  struct error *error);
/* Once the process has been asked to stop. NULL is allowed. */
void advert_end(struct advert *advert);

#endif
