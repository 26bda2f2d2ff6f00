/* Whether a co-signer signs a request. Any one of the account's Pacts that allows it will do, and is charged: the
 * newest is tried first. */
#ifndef TALLYROD_COSIGNER_CONSENT_H
#define TALLYROD_COSIGNER_CONSENT_H

#include "wallet/wallet.h"

/* For {"method", "params"}. The charge is on disk when this gives the preimage of the digest, which it has worked out
 * from those alone. */
MUST_USE enum status consent_give(struct wallet *wallet, struct account *account, struct field request,
                                  struct bytes *out_preimage, struct error *error);

#endif
