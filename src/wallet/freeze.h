/* Ending a Pact, and finding what it has left behind that could still be spent. */
#ifndef TALLYROD_WALLET_FREEZE_H
#define TALLYROD_WALLET_FREEZE_H

#include "wallet/wallet.h"

enum { SIGNATURES_LISTED_MAX = 1000 };

/* Revokes the Pact with that id, or for NULL every one, and rejects what they have waiting. That needs nothing but the
 * disk. Gives a list of those Pacts, each with `was_revoked`, its `rejected` requests, unmined `transactions`,
 * `signatures`, `allowances`, `plans` and open `channels`. The four before the last are checked against the chain if
 * it answers, and otherwise list all that might be live. For NULL, a Pact that was revoked before is listed only if it
 * has left some of those five. */
MUST_USE enum status freeze(struct wallet *wallet, struct arena *arena, const char *id, json_t **out,
                            struct error *error);
/* Only the revoking and rejecting, of every Pact. */
MUST_USE enum status freeze_books(struct books books, struct error *error);

#endif
