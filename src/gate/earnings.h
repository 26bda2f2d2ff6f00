/* What has been earned, by day, route and protocol. */
#ifndef TALLYROD_GATE_EARNINGS_H
#define TALLYROD_GATE_EARNINGS_H

#include "gate/store.h"
#include "pay/protocol.h"

/* In the transaction that charges it. */
MUST_USE enum status earnings_add(struct entry entry, const char *route, enum protocol protocol, int64_t calls,
                                  struct amount amount, struct error *error);

#endif
