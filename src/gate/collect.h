/* Gets a sale's transfer into a block: through the gate's own wallet, or another's facilitator. Whichever it is, only
 * the chain is believed. */
#ifndef TALLYROD_GATE_COLLECT_H
#define TALLYROD_GATE_COLLECT_H

#include "gate/visit.h"

/* At the start: that the Pact allows settling, or that the facilitator serves this network. */
MUST_USE enum status collect_check_means(struct gate *gate, struct arena *arena, struct error *error);
/* That a payment could be settled now. */
MUST_USE enum status collect_check(struct gate *gate, struct arena *arena, const struct signed_transfer *payment,
                                   struct error *error);

/* For a sale that is held, and stored as SALE_SETTLING. It is stored as paid when this returns OK, and as declined on
 * a refusal. An outcome that is still unknown after the gate's wait is SETTLEMENT_PENDING. `is_fresh` says that it was
 * checked a moment ago, and has never been sent. `request` is NULL for one that nobody waits for. */
MUST_USE enum status collect(struct gate *gate, struct arena *arena, struct http_request *request, struct sale *sale,
                             bool is_fresh, struct error *error);

#endif
