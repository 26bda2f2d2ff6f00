/* Transactions for an outsider to sign with a wallet of its own. The node keeps nothing of them. */
#ifndef TALLYROD_NODE_CALLDATA_H
#define TALLYROD_NODE_CALLDATA_H

#include "market/job.h"
#include "market/payment.h"
#include "node/routes.h"

/* A reply that is being built: {"chain_id", "transactions"}, and whatever else its step has to say. */
struct recipe {
    const struct node *node;
    struct arena *arena;
    json_t *reply;
};

struct recipe recipe_start(const struct node *node, struct arena *arena);
/* `from` is zero for a call that anyone can make. */
void recipe_add(struct recipe *recipe, const char *signature, struct address from, struct contract_call call);
/* The same for one of escrow_job_call's. */
void recipe_add_job_call(struct recipe *recipe, const struct job *job, const char *signature, struct address from,
                         struct abi_value more);
/* Adds `appeal_bond`, so that nobody posts or bids without seeing it. */
MUST_USE enum status recipe_add_appeal_bond(struct recipe *recipe, const struct terms *terms, struct amount *out,
                                            struct error *error);

#define PAYMENT_KEYS "payment_salt", "payment_valid_before", "payment_signature"

/* Gives the `Payment` argument for the call that comes next. With PAYMENT_KEYS in `fields`, that is the authorization
 * which they hold. Without, it is the allowance: the recipe gets an `approve`, and as another way an `authorization` to
 * sign, with the parameters to ask again with. Those are `fields`, so put there whatever must then be the same. */
MUST_USE enum status recipe_pay(struct recipe *recipe, struct field fields, struct address payer,
                                struct payment_order order, struct abi_value *out, struct error *error);

MUST_USE enum status calldata_check_delivery(const struct node *node, struct arena *arena, const struct job *job,
                                             struct error *error);
void calldata_add_delivery(struct recipe *recipe, const struct job *job, struct hash deliverable, const char *uri);

#endif
