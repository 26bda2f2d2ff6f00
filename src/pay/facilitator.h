/* An x402 facilitator: /verify, /settle and /supported, over a settler. */
#ifndef TALLYROD_PAY_FACILITATOR_H
#define TALLYROD_PAY_FACILITATOR_H

#include "http/server.h"
#include "pay/settler.h"

/* Until the process is asked to stop. */
MUST_USE enum status facilitator_serve(struct settler *settler, struct arena *arena, struct http_front front,
                                       struct error *error);

#endif
