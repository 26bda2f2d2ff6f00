/* The gate's dealings with the chain over a channel: reading it, collecting from it, and closing it. */
#ifndef TALLYROD_GATE_CHANNELS_H
#define TALLYROD_GATE_CHANNELS_H

#include "gate/tabs.h"
#include "gate/visit.h"

/* At the start: that the contract is fit for use, and that the Pact allows settling and closing. */
MUST_USE enum status channels_check_means(struct gate *gate, struct arena *arena, struct error *error);
/* That the Pact still does. */
MUST_USE enum status channels_check_pact(struct gate *gate, struct arena *arena, struct error *error);

/* Reads the chain into the channel's tab, which is started if need be. One that is not to our payee, or is not yet
 * confirmed, gets none. */
MUST_USE enum status channels_refresh(struct gate *gate, struct arena *arena, struct hash channel, struct tab *out,
                                      struct error *error);

/* Sends a call to settle the tab's claim. */
MUST_USE enum status channels_collect(struct gate *gate, struct arena *arena, struct tab *tab, struct error *error);
/* Stops serving it, and once its running requests are over, sends a call to close it. `out_transaction` is zero until
 * then. `last` is the voucher that the payer wants it closed with, or NULL. Call it until the tab is closed. */
MUST_USE enum status channels_close(struct gate *gate, struct arena *arena, struct tab *tab, const struct voucher *last,
                                    struct hash *out_transaction, struct error *error);

#endif
