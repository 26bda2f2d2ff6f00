/* Serves a request that is paid for by one signed transfer: x402's `exact`, or MPP's `charge`.
 *
 * The payer and nonce are reserved on disk before the upstream hears of it, and its reply is on disk before the
 * transfer is sent. So a payment runs the upstream once, and whoever was charged can have the reply by asking again. */
#ifndef TALLYROD_GATE_CHARGE_H
#define TALLYROD_GATE_CHARGE_H

#include "gate/order.h"

MUST_USE enum status charge_serve(struct visit *visit, const struct order *order, struct error *error);

#endif
