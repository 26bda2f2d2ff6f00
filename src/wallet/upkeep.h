/* What the wallet does for its operator. */
#ifndef TALLYROD_WALLET_UPKEEP_H
#define TALLYROD_WALLET_UPKEEP_H

#include "wallet/wallet.h"

/* A ledger from a backup knows nothing of what was spent or revoked since, so all its Pacts are revoked, once. */
MUST_USE enum status upkeep_distrust_backup(struct ledger ledger, struct arena *arena, struct error *error);

/* Drops the answered and the held requests of Pacts that expired before that time. The audit log stays. */
MUST_USE enum status upkeep_drop_old(struct ledger ledger, int64_t before_s, struct error *error);

/* For the server, whose service is the wallet. */
MUST_USE enum status upkeep_check_ready(void *wallet, struct arena *arena, struct error *error);
MUST_USE enum status upkeep_measure(void *wallet, struct buffer *text, struct error *error);

#endif
