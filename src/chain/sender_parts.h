/* What sender.c and sender_tend.c share. */
#ifndef TALLYROD_CHAIN_SENDER_PARTS_H
#define TALLYROD_CHAIN_SENDER_PARTS_H

#include "chain/chain.h"
#include "chain/sender.h"

/* ERR_REMOTE only if the chain refuses the transaction and does not have it. */
MUST_USE enum status sender_offer(const struct sender *sender, struct arena *arena, const struct attempt *recorded,
                                  struct error *error);
MUST_USE enum status sender_set_state(const struct sender *sender, struct hash hash, enum attempt_state state,
                                      struct error *error);
/* The chain's fees, cut to the ceiling. A base fee above it is ERR_CONFLICT. */
MUST_USE enum status sender_fees(const struct sender *sender, struct arena *arena, struct fees *out,
                                 struct error *error);

/* As chain_check_gas, for its value and the most that its gas can cost. */
MUST_USE enum status sender_check_funds(const struct sender *sender, struct arena *arena, const struct attempt *attempt,
                                        struct error *error);

struct backlog {
    int64_t free_nonce;
    bool has_gap; /* later transactions wait for that nonce to be used */
};

/* Broadcasts again what is recorded and missing from the chain. */
MUST_USE enum status sender_catch_up(const struct sender *sender, struct arena *arena, struct backlog *out,
                                     struct error *error);

#endif
