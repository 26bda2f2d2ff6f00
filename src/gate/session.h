/* Serves a request under an MPP session. Its voucher is stored, and its price reserved, before the upstream hears of
 * it, and it is charged before its reply is sent. */
#ifndef TALLYROD_GATE_SESSION_H
#define TALLYROD_GATE_SESSION_H

#include "gate/visit.h"

MUST_USE enum status session_serve(struct visit *visit, struct field credential, struct error *error);

#endif
