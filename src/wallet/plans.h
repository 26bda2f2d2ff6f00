/* Plans that Pacts have signed for the vault. One is charged the sum of its lines when it is signed, and what its task
 * did not spend goes back to the budget.
 *
 * Plans that differ only in their two times count as one: they share a nonce, so one task at most comes of them, and
 * the vault does not show which of them it was. */
#ifndef TALLYROD_WALLET_PLANS_H
#define TALLYROD_WALLET_PLANS_H

#include "wallet/ledger.h"

enum { PLANS_LISTED_MAX = 1000 };

/* One row if the Pact has been charged for the plan: the mask of policies that counted it, and any approved digest. */
MUST_USE enum status plans_find(struct books books, const char *pact_id, const struct vault_plan *plan,
                                struct db_rows *out, struct error *error);
/* For each time that a plan is signed. `approved_digest` may be null. */
MUST_USE enum status plans_note(struct books books, const char *pact_id, const struct intent *intent, uint32_t policies,
                                struct db_value approved_digest, struct error *error);

/* Looks at those that have gone longest without it. */
MUST_USE enum status plans_review(struct ledger ledger, struct arena *arena, struct rpc chain,
                                  const struct block *confirmed, struct error *error);

/* The largest of a Pact's plans that can still cost it something, each with its `task_id`, `nonce`, `cost`,
 * `valid_before` and `status`: "unused" or "started". If the chain does not answer, that is "unknown", and all that
 * might be live are listed. */
MUST_USE enum status plans_list(struct ledger ledger, struct arena *arena, struct rpc chain, const char *pact_id,
                                json_t **out, bool *out_has_more, struct error *error);

#endif
