/* What the chain shows of a signed transfer. The nonce's state proves nothing, since a cancellation also uses that up,
 * and so does another authorization with the same nonce. The proof is the Transfer log. */
#ifndef TALLYROD_PAY_PROOF_H
#define TALLYROD_PAY_PROOF_H

#include "pay/transfer.h"

/* Whether the receipt has the token using its nonce and then making its Transfer. */
bool proof_is_in(struct arena *arena, const struct network *network, const struct signed_transfer *payment,
                 const struct receipt *receipt);
/* The transaction that used or cancelled its nonce, from `first_block` on; or zero. */
MUST_USE enum status proof_find_use(struct rpc chain, struct arena *arena, const struct network *network,
                                    const struct signed_transfer *payment, int64_t first_block, struct hash *out,
                                    struct error *error);

enum verdict {
    VERDICT_OPEN, /* it could still be paid */
    VERDICT_PAID,
    VERDICT_CANCELLED,
    VERDICT_EXPIRED,
    VERDICT_DOUBTFUL, /* on Stellar: it is over, and may have been paid, but that cannot be shown */
};

/* As of the latest block, for one that was unused at `first_block`. `out_transaction` is set if it was paid. */
MUST_USE enum status proof_judge(struct rpc chain, struct arena *arena, const struct network *network,
                                 const struct signed_transfer *payment, int64_t first_block, enum verdict *out,
                                 struct hash *out_transaction, struct error *error);

#endif
