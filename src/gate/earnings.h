/* What has been earned, by day, route and protocol. */
#ifndef TALLYROD_GATE_EARNINGS_H
#define TALLYROD_GATE_EARNINGS_H

#include "gate/store.h"
#include "pay/protocol.h"

/* In the transaction that charges it. */
MUST_USE enum status earnings_add(struct entry entry, const char *route, enum protocol protocol, int64_t calls,
                                  struct amount amount, struct error *error);
/* The totals of all the gates that share the store, as metrics. */
MUST_USE enum status earnings_measure(const struct store *store, struct asset token, struct buffer *text,
                                      struct error *error);

#endif
