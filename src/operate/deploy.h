/* Deploys the contracts to a real chain, one at a time.
 *
 * A contract's address follows from its deployer's nonce, so each nonce is written to a record before it is used. A run
 * that was cut off anywhere goes on from that record, and deploys nothing twice. */
#ifndef TALLYROD_OPERATE_DEPLOY_H
#define TALLYROD_OPERATE_DEPLOY_H

#include "chain/contracts.h"
#include "chain/rpc.h"
#include "chain/signer.h"

struct deployment {
    struct rpc chain;
    struct signer signer;
    struct charter charter;
    struct amount fee_ceiling;
    const char *record_path;
};

/* `network` has the chain, the token and the intervals, and is given the contracts and the start block. It returns once
 * they are confirmed. */
MUST_USE enum status deploy_contracts(const struct deployment *deployment, struct arena *arena, struct network *network,
                                      struct error *error);

#endif
