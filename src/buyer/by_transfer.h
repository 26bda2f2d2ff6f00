/* A purchase that is paid by one signed transfer: x402's `exact`, or MPP's `charge`. It is signed once, and the same
 * signature is sent for as long as it could be paid. */
#ifndef TALLYROD_BUYER_BY_TRANSFER_H
#define TALLYROD_BUYER_BY_TRANSFER_H

#include "buyer/courier.h"

/* Fills in what is to be signed for the purchase's quote. */
MUST_USE enum status by_transfer_plan(struct courier *courier, struct error *error);
/* Brings the state of one that is unfinished up to date with the chain. */
MUST_USE enum status by_transfer_review(const struct buyer *buyer, struct arena *arena, struct purchase *purchase,
                                        struct error *error);
/* OK once it is received, or when the courier has a reply that is an error. */
MUST_USE enum status by_transfer_pursue(struct courier *courier, struct error *error);

#endif
