/* A purchase that is paid by vouchers on a channel: a whole reply, or a stream by the unit.
 *
 * A voucher is for all that has been spent on the channel, so sending one again pays nothing more. None is ever for
 * more than the finished purchases cost, and the undecided ones could. */
#ifndef TALLYROD_BUYER_BY_SESSION_H
#define TALLYROD_BUYER_BY_SESSION_H

#include "buyer/courier.h"

/* Sets the most that the purchase's quote can cost. */
void by_session_plan(struct courier *courier);
/* OK once it is received, unpaid or lost, or when the courier has a reply that is an error. */
MUST_USE enum status by_session_pursue(struct courier *courier, struct error *error);

#endif
