/* A signed transfer as a request presents it, whichever protocol that is in. No I/O. */
#ifndef TALLYROD_GATE_ORDER_H
#define TALLYROD_GATE_ORDER_H

#include "gate/deliver.h"

struct order {
    enum protocol protocol;
    struct signed_transfer payment;
    const char *secret; /* what it has that the chain never shows: an offer's token, or a challenge's id; or "" */
    struct hash alias;  /* of its payment identifier or its challenge, or zero */

    /* Why it cannot start a sale, if its status is not OK. It may still ask again for one that it started before the
     * price changed or the offer expired. */
    struct error objection;
};

/* These fail only if there is no transfer to be read. `header` is the value of PAYMENT-SIGNATURE or of X-PAYMENT. */
MUST_USE enum status order_from_x402(const struct visit *visit, const char *header, struct order *out,
                                     struct error *error);
MUST_USE enum status order_from_mpp(const struct visit *visit, struct field credential, struct order *out,
                                    struct error *error);

/* For a sale that is paid. */
struct receipt_header order_receipt(const struct visit *visit, const struct order *order, const struct sale *sale);

#endif
