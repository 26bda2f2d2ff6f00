/* A failure as a buyer hears of it: in its protocol's own words if the payment is at fault, and otherwise never as a
 * 402, which would have it sign again. */
#ifndef TALLYROD_GATE_REFUSALS_H
#define TALLYROD_GATE_REFUSALS_H

#include "gate/visit.h"

MUST_USE enum status refusal_reply(struct visit *visit, const struct error *error);

#endif
