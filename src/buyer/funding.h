/* Puts money in a channel: an allowance, then `open` or `topUp`, then word to the seller. Each step is on record first,
 * so that one which is cut short is finished, and not made again. */
#ifndef TALLYROD_BUYER_FUNDING_H
#define TALLYROD_BUYER_FUNDING_H

#include "buyer/vouchers.h"

/* Sees that the deposit is at least `total`, adding `step` if that is more than it lacks. */
MUST_USE enum status funding_cover(struct dealing *dealing, struct amount total, struct amount step,
                                   struct error *error);

#endif
