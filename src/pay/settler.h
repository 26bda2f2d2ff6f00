/* Puts signed transfers on the chain, through a wallet that pays the gas. Each payment is reported as settled once at
 * most, and one whose outcome was unknown can be asked about again, across a restart. Any thread may call. */
#ifndef TALLYROD_PAY_SETTLER_H
#define TALLYROD_PAY_SETTLER_H

#include "db/db.h"
#include "pay/transfer.h"
#include "pay/turns.h"
#include "wallet/client.h"

/* Codes, besides those of transfer.h. */
#define PAYEE_NOT_SERVED "PAYEE_NOT_SERVED"

struct settler {
    const struct network *network;
    struct rpc chain;
    struct wallet_client wallet;
    struct address account;
    struct addresses payees; /* with none, anyone is served */
    int64_t wait_s;          /* for a block, in one call */

    /* settler_open makes the rest. */
    struct db *db;
    struct chain_clock clock;
    struct wallet_leave leave;
    struct turns *turns;
};

/* Who asked for a payment to be settled. A success is kept for the next to ask, if this one has gone. */
struct asker {
    bool (*is_waiting)(const void *context);
    const void *context;
};

/* It keeps its state under the folder, and the arena closes it. Also checks that the Pact allows settling. */
MUST_USE enum status settler_open(struct settler *settler, struct arena *arena, const char *folder,
                                  struct error *error);

/* OK if settler_settle could report it as settled. That includes one that was sent, and has not been reported. */
MUST_USE enum status settler_verify(struct settler *settler, struct arena *arena, const struct signed_transfer *payment,
                                    struct error *error);
/* OK once its Transfer is in a block. `out_transaction` is zero if none is known, and is set on failure too. */
MUST_USE enum status settler_settle(struct settler *settler, struct arena *arena, const struct signed_transfer *payment,
                                    struct asker asker, struct hash *out_transaction, struct error *error);

#endif
