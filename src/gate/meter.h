/* Sells a reply by the line or by the event, as a stream of server-sent events. Units are charged and stored in one
 * transaction, and only then sent. When the vouchers run out, the stream waits for another. */
#ifndef TALLYROD_GATE_METER_H
#define TALLYROD_GATE_METER_H

#include "gate/credential.h"

enum { VOUCHER_WAIT_S = 60 };

/* For a sale that has reserved one unit. */
MUST_USE enum status meter_serve(struct visit *visit, struct session *session, struct sale *sale, struct error *error);
/* Sends again what was paid for, which is in the sale's body. */
MUST_USE enum status meter_repeat(struct visit *visit, const struct session *session, struct sale *sale,
                                  struct error *error);

#endif
