/* Judges an intent against what its Pact has spent, and charges it.
 *
 * Each way that value leaves counts once. An approval or a permit is charged in full and becomes credit, which a later
 * pull by that spender uses first. An authorization is charged when it is signed, and the call that carries it is free.
 *
 * Credit with the vault is the exception: it was never charged, so it counts only towards rolling limits.
 */
#ifndef TALLYROD_WALLET_SPEND_H
#define TALLYROD_WALLET_SPEND_H

#include "wallet/ledger.h"

/* A policy's running count and sum. */
struct tally {
    int64_t sequence;
    int64_t at_s;
    struct amount total;
};

struct credit {
    struct amount amount;
    uint32_t policies; /* those that counted all of it */
};

struct assessment {
    const char *review_reason; /* NULL unless the owner must approve it */
    struct amount charge;
    struct amount credit_used;
    struct amount gas;

    bool is_known; /* its authorization, or its plan, has been charged already */
    uint32_t policies;
    struct tally next[POLICIES_MAX];
};

/* Changes nothing, but for bringing `grant` up to date and filling in a channel's payee.
 * `gas` is the most that the request's gas could cost. */
MUST_USE enum status spend_assess(struct books books, struct grant *grant, struct intent *intent, struct amount gas,
                                  struct assessment *out, struct error *error);
/* In the writer's turn that assessed it, so no two requests can both take the last of a budget. Nothing may be signed
 * for the caller until that has been committed. */
MUST_USE enum status spend_charge(struct books books, struct grant *grant, const struct intent *intent,
                                  const struct assessment *assessment, struct error *error);

MUST_USE enum status credit_read(struct books books, const char *pact_id, struct address spender, struct credit *out,
                                 struct error *error);
MUST_USE enum status credit_write(struct books books, const char *pact_id, struct address spender, struct credit credit,
                                  struct error *error);

#endif
