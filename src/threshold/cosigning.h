/* One signature, between a wallet and a co-signer, over their link.
 *
 * The wallet sends a request, and the co-signer refuses it or agrees. Each adds a random draw to the run's id. They
 * make a presignature for that one message, and the co-signer then sends its part of the signature. The wallet's part
 * is never sent, so until the wallet has the whole signature, nobody can have it. */
#ifndef TALLYROD_THRESHOLD_COSIGNING_H
#define TALLYROD_THRESHOLD_COSIGNING_H

#include "threshold/duct.h"
#include "threshold/share.h"

enum {
    COSIGNING_REQUEST = 'Q',   /* {"draw", "account", "method", "params"}, as for a remote signer */
    COSIGNING_AGREEMENT = 'A', /* the co-signer's draw */
    COSIGNING_REFUSAL = 'N',   /* a wallet's JSON-RPC error object */
};

struct cosigning {
    struct duct *link;
    const struct share *share;
    struct bytes preimage;
    struct hash draws[2]; /* the wallet's, and the co-signer's */
    int64_t deadline_ms;
};

/* `out` is NULL for the co-signer. After a failure the link is of no more use: ERR_REMOTE if the other party broke the
 * protocol, and ERR_UNREACHABLE if it left or was late. */
MUST_USE enum status cosigning_run(const struct cosigning *cosigning, struct signature *out, struct error *error);

#endif
