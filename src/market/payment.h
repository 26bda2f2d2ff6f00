/* Paying the escrow or an arbiter with an EIP-3009 authorization that is good for one call. */
#ifndef TALLYROD_MARKET_PAYMENT_H
#define TALLYROD_MARKET_PAYMENT_H

#include "chain/typed.h"
#include "market/market.h"

/* All that is random or timely about one try at a payment. The owner's approval covers exact contents, so when a try
 * is held this is kept on disk, and the next try for the same purpose is the very same request. So it is when a payment
 * about an existing job fails: a Pact is charged for each new authorization, but not for signing one again. */
struct ticket {
    int64_t started_s; /* by the chain's clock */
    int64_t now_s;     /* later than that, if it was held */
    int64_t valid_before_s;
    struct hash salt;
    const char *path;  /* or NULL */
    bool is_about_job; /* and not for a new one */
};

struct payment_order {
    const char *signature; /* of the call that will carry it */
    int64_t job_id;
    struct hash terms_hash;
    struct address payee;
    struct amount amount;
};

struct payment_order order_for_posting(struct arena *arena, const struct network *network, const struct terms *terms);
/* What the payer must sign, for the call to take `payment`. */
struct token_authorization payment_authorization(struct arena *arena, struct address payer, struct payment_order order,
                                                 const struct payment *payment);

/* That the account has the token for a payment. `purpose` is as "the bond". */
MUST_USE enum status market_check_token(const struct market *market, struct arena *arena, struct amount amount,
                                        const char *purpose, struct error *error);
/* And gas for the call that makes it. */
MUST_USE enum status market_check_funds(const struct market *market, struct arena *arena, struct amount amount,
                                        const char *purpose, struct error *error);

/* That the Pact outlasts `before_s` and all the job's windows, with any time to challenge at UMA. The wallet
 * demands that too, but only once a bid or an authorization has been spent. */
MUST_USE enum status market_check_pact_lasts(const struct market *market, struct arena *arena,
                                             const struct terms *terms, int64_t before_s, struct error *error);

/* The purpose is the order's call, job and terms. */
MUST_USE enum status ticket_take(const struct market *market, struct arena *arena, struct payment_order order,
                                 struct ticket *out, struct error *error);
/* Has the wallet sign, and gives the call's `Payment` argument. */
MUST_USE enum status ticket_authorize(const struct market *market, struct arena *arena, const struct ticket *ticket,
                                      struct payment_order order, struct abi_value *out, struct error *error);
/* Keeps or discards the ticket according to how the try ended, and returns that status. */
MUST_USE enum status ticket_finish(struct arena *arena, const struct ticket *ticket, enum status status,
                                   struct error *error);
/* Takes a ticket and authorizes it. After a failure there is nothing left to finish. */
MUST_USE enum status ticket_start(const struct market *market, struct arena *arena, struct payment_order order,
                                  struct ticket *out, struct abi_value *out_payment, struct error *error);

/* A ticket's start and finish, round market_act with `argument` and the payment. */
MUST_USE enum status market_act_paying(const struct market *market, struct arena *arena, struct job *job,
                                       struct payment_order order, struct abi_value argument, struct error *error);

#endif
