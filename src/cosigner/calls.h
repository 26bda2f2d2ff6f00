/* The transactions that a co-signer has signed for. It never sees their signatures or hashes, so it knows one by its
 * account, nonce and call, and finds out which was mined by reading the block that used the nonce. Until then every
 * call at that nonce stays charged.
 *
 * The caller holds the account's `sending`. */
#ifndef TALLYROD_COSIGNER_CALLS_H
#define TALLYROD_COSIGNER_CALLS_H

#include "wallet/wallet.h"

/* With no `raw`, and with a hash that is the same at any fee. */
struct attempt calls_attempt(struct arena *arena, struct address account, const struct transaction *transaction);

/* Refuses a nonce that is used. If the same call has been charged at that nonce, under a Pact that may still pay for
 * it, this charges any more gas, and that is all that is needed. */
MUST_USE enum status calls_prepare(struct ledger ledger, const struct sender *sender, struct arena *arena,
                                   struct attempt *attempt, bool *out_is_charged, struct error *error);
/* For a `struct answer`. */
MUST_USE enum status calls_keep(struct books books, struct address account, const struct attempt *attempt,
                                struct error *error);
/* A cancellation needs no policy, and may come after a Pact's end. But it burns gas, so the first of these Pacts that
 * has enough left pays for it. */
MUST_USE enum status calls_charge_blank(struct ledger ledger, struct arena *arena, struct grant *grants, size_t count,
                                        const struct attempt *attempt, struct error *error);

/* In place of sender_tend. */
MUST_USE enum status calls_tend(const struct sender *sender, struct arena *arena, struct error *error);

#endif
