/* Gives budget back, only on what a confirmed block shows: that a transaction failed or can never be mined, that an
 * authorization ran out unused, or that a job returned money. Gas that was burnt stays spent. */
#ifndef TALLYROD_WALLET_RECLAIM_H
#define TALLYROD_WALLET_RECLAIM_H

#include "chain/sender.h"
#include "wallet/spend.h"

/* Notes what a call was charged, until its sender knows its fate. */
MUST_USE enum status reclaim_note_call(struct books books, const char *pact_id, const char *request_id,
                                       const struct intent *intent, const struct attempt *attempt,
                                       const struct assessment *assessment, struct error *error);
/* The ledger must outlast them. */
struct sender_books reclaim_sender_books(struct ledger *ledger);

MUST_USE enum status reclaim_authorizations(struct ledger ledger, struct arena *arena, struct rpc chain,
                                            const struct block *confirmed, struct error *error);

/* Takes up to `amount` off what a Pact has spent, and says why in the audit log. */
MUST_USE enum status reclaim_give_back(struct books books, const char *pact_id, enum purse purse, struct amount amount,
                                       const char *why, struct error *error);
/* Charges and notes a transaction that is no request's, and moves nothing. */
MUST_USE enum status reclaim_charge_gas(struct books books, struct grant *grant, const struct attempt *attempt,
                                        const char *purpose, struct error *error);

#endif
