/* Money that Pacts have in payment channels. A deposit is charged when it is sent, and the vouchers that draw on it are
 * then free. What the payee had not taken when the channel ended goes back to the budget. */
#ifndef TALLYROD_WALLET_DEPOSITS_H
#define TALLYROD_WALLET_DEPOSITS_H

#include "chain/sender.h"
#include "wallet/ledger.h"

/* Whether the wallet opened that channel, and has not seen it end. */
MUST_USE enum status deposits_has(struct ledger ledger, struct arena *arena, struct hash channel, bool *out,
                                  struct error *error);
/* Fills in the payee of a top-up or a voucher. It is ERR_DENIED unless the channel is the Pact's own, and a voucher
 * is within what has been charged for it. It does nothing for any other intent. */
MUST_USE enum status deposits_judge(struct books books, const struct grant *grant, struct intent *intent,
                                    struct error *error);
/* For any call that is about to be sent. The owner's are noted too, so that no Pact can take one for its own. */
MUST_USE enum status deposits_note(struct books books, const struct grant *grant, const struct intent *intent,
                                   struct error *error);
/* For a Pact's call whose fate is known. */
MUST_USE enum status deposits_settle(struct books books, const char *pact_id, const struct intent *intent,
                                     enum fate fate, struct error *error);

/* Looks at those that have gone longest without it. */
MUST_USE enum status deposits_review(struct ledger ledger, struct arena *arena, struct rpc chain,
                                     const struct block *confirmed, struct error *error);
/* A Pact's channels that have not been seen to end, each with its `id`, `payee` and `deposit`. */
MUST_USE enum status deposits_list(struct books books, const char *pact_id, json_t **out, struct error *error);
/* The signer is zero if it has none of its own, or is not one of ours. */
MUST_USE enum status deposits_read_signer(struct ledger ledger, struct arena *arena, struct hash channel,
                                          struct hash *out_salt, struct address *out_signer, struct error *error);

#endif
