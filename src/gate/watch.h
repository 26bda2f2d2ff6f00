/* What a gate does with no request to prompt it. Each has a thread of its own, so that a slow facilitator cannot make
 * it miss a channel's grace period. */
#ifndef TALLYROD_GATE_WATCH_H
#define TALLYROD_GATE_WATCH_H

#include "gate/visit.h"

/* Reads the chain's head and time. */
MUST_USE enum status watch_head(struct gate *gate, struct arena *arena, struct error *error);

/* These return when the process is asked to stop. The first follows the head, and collects from and closes channels. */
void watch_chain(struct gate *gate);
/* Sees through the payments that no request is waiting for, and drops old replies. */
void watch_sales(struct gate *gate);

#endif
