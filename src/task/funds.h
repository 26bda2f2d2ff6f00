/* A user's account in the vault. None of this needs a node. */
#ifndef TALLYROD_TASK_FUNDS_H
#define TALLYROD_TASK_FUNDS_H

#include "chain/vault.h"
#include "market/market.h"

MUST_USE enum status funds_describe(struct rpc chain, struct arena *arena, const struct network *network,
                                    struct address user, json_t **out, struct error *error);
/* That the user has chosen that orchestrator, and has that much free, and in any case something. */
MUST_USE enum status funds_check(const struct market *market, struct arena *arena, struct address user,
                                 struct address orchestrator, struct amount cost, struct error *error);

/* Lets the vault take that much from the market's account, unless it can already. */
MUST_USE enum status funds_allow(const struct market *market, struct arena *arena, struct amount amount,
                                 struct error *error);
/* Each of these three gives the account as funds_describe does, with the "transaction". */
MUST_USE enum status funds_deposit(const struct market *market, struct arena *arena, struct amount amount, json_t **out,
                                   struct error *error);
MUST_USE enum status funds_withdraw(const struct market *market, struct arena *arena, struct amount amount,
                                    json_t **out, struct error *error);
MUST_USE enum status funds_register(const struct market *market, struct arena *arena, struct address orchestrator,
                                    json_t **out, struct error *error);

/* When reclaimChannel will next do something for an ended task's channel; 0 if it would now. */
MUST_USE enum status funds_reclaim_due(const struct market *market, struct arena *arena, struct hash channel,
                                       int64_t *out_s, struct error *error);
/* Ends a user's stale tasks, and takes the next step with each channel of an ended one. Anyone may. It gives the
 * account, with "tasks": each that it found, with its "transactions", what is still "held", and when it is worth trying
 * "again_at". */
MUST_USE enum status funds_recover(const struct market *market, struct arena *arena, struct address user, json_t **out,
                                   struct error *error);

#endif
