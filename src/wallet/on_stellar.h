/* What a wallet does on Stellar where it would sign, send or follow transactions on an EVM chain. */
#ifndef TALLYROD_WALLET_ON_STELLAR_H
#define TALLYROD_WALLET_ON_STELLAR_H

#include "wallet/admission.h"

/* For a request that is complete. The result is a signature in base64, or a transaction's hash. */
MUST_USE enum status stellar_admit(struct admission *admission, struct arena *arena, struct account *account,
                                   const char **out, struct error *error);
/* Sees transactions to their end, and gives back what was charged for authorisations and plans that ran out. */
MUST_USE enum status stellar_follow(struct wallet *wallet, struct arena *arena, struct error *error);

#endif
