/* The one way by which a request comes to be signed: it is judged, and its charge and its line in the audit log are on
 * disk, before the signature leaves. */
#ifndef TALLYROD_WALLET_ADMIT_H
#define TALLYROD_WALLET_ADMIT_H

#include "wallet/admission.h"

/* Gives the signature, or the hash of a transaction that has been recorded and offered to the chain. A held request is
 * ERR_PENDING. `out_revert` is as for sender_prepare. */
MUST_USE enum status admit(struct wallet *wallet, struct arena *arena, struct grant *grant, struct ask *ask,
                           const char **out_result, json_t **out_revert, struct error *error);

/* A dry run of {"method", "params"}, which neither records anything nor simulates the call. A denial is no failure: it
 * gives {"decision": "allow", "hold" or "deny", "description", "code", "detail", "hint"}. */
MUST_USE enum status admit_check(struct wallet *wallet, struct grant *grant, struct field request, json_t **out,
                                 struct error *error);

/* For a Pact that is over: the hash of a transaction that was sent under this request's id, or NULL. Its agent must not
 * hear "denied" of money that has left. */
MUST_USE enum status admit_recall(struct wallet *wallet, struct arena *arena, const struct grant *grant,
                                  const struct ask *ask, const char **out_hash, struct error *error);

#endif
