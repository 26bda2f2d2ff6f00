/* The contracts of this build: the code that deploys each, and whether an address has it. */
#ifndef TALLYROD_CHAIN_CONTRACTS_H
#define TALLYROD_CHAIN_CONTRACTS_H

#include "chain/eth.h"

/* What is fixed at deployment. */
struct charter {
    int64_t reveal_delay_blocks;
    int64_t delivery_window_s_min;
    int64_t voting_window_s_min;
    int64_t dispute_window_s_min;
    struct addresses panel;
    int64_t panel_threshold;
    int64_t appeal_bond_basis_points;
    int64_t ruling_window_s;
    struct address oracle; /* UMA's; or zero */
    const char *oracle_identifier;
};

/* The network must have the token, and the contracts that come before this one and that it uses. */
struct bytes contract_creation(struct arena *arena, enum contract contract, const struct network *network,
                               const struct charter *charter);
/* Whether that is its code, whatever it was deployed with. */
bool contract_has_code(struct arena *arena, enum contract contract, struct bytes code);
/* A constructor can leave an allowance or a balance behind the right code, so this checks that `creation` made the
 * address by running ours. ERR_INPUT if it did not; ERR_NOT_FOUND if the provider lacks that transaction. */
MUST_USE enum status contract_check_creation(struct rpc chain, struct arena *arena, enum contract contract,
                                             struct address address, struct hash creation, struct error *error);

#endif
