/* Passes a request to the service or the program behind the gate. */
#ifndef TALLYROD_GATE_UPSTREAM_H
#define TALLYROD_GATE_UPSTREAM_H

#include "gate/visit.h"

enum { UPSTREAM_CALLS_MAX = 256 }; /* at once; it leaves workers for the vouchers that streams wait for */

/* `sale` is NULL on a free route. An upstream that fails is logged, and gives UPSTREAM_FAILED or UPSTREAM_TIMED_OUT.
 * The receiver's own failure is passed on, if it is ERR_CONFLICT, ERR_SYSTEM or ERR_STOPPED. */
MUST_USE enum status upstream_call(struct visit *visit, const struct sale *sale, struct http_receiver *receiver,
                                   struct error *error);

/* Whether a header is for one connection alone, or is the gate's to write, in a request or a reply. */
bool upstream_header_is_ours(const char *name);

#endif
