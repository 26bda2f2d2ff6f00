/* Judging one request against its Pact, and charging it. A wallet and a co-signer do this alike. */
#ifndef TALLYROD_WALLET_ADMISSION_H
#define TALLYROD_WALLET_ADMISSION_H

#include "wallet/ask.h"
#include "wallet/holds.h"
#include "wallet/spend.h"
#include "wallet/wallet.h"

struct admission {
    struct wallet *wallet;
    struct grant *grant;
    struct ask *ask;

    const char *earlier; /* the result, if this request id has had one */
    struct assessment assessment;
    struct hold hold; /* with no id unless it needs review */
};

/* Fills in what only the chain knows of the request. It comes before the others. */
MUST_USE enum status admission_complete(struct admission *admission, struct arena *arena, struct error *error);

/* Judges it with that much gas, and records nothing but a hold: ERR_PENDING. */
MUST_USE enum status admission_weigh(struct admission *admission, struct arena *arena, struct amount gas,
                                     struct error *error);

/* What is put on record with a charge. */
struct answer {
    const char *result;            /* for a request that is repeated */
    const struct attempt *attempt; /* of a transaction; or NULL */
    enum status (*keep_attempt)(struct books books, struct address account, const struct attempt *attempt,
                                struct error *error);
};

/* Judges it, and unless it has an `earlier` result, puts its charge and its line in the audit log on disk. */
MUST_USE enum status admission_charge(struct admission *admission, struct arena *arena, struct answer answer,
                                      struct error *error);

enum { DENIALS_RECORDED_MAX = 1000 }; /* of one Pact in one day */

/* Puts a denial in the audit log. `ask` is NULL for a request that was denied before it could be read. */
void admission_record_denial(struct wallet *wallet, struct arena *arena, const struct grant *grant,
                             const struct ask *ask, const struct error *denial);

#endif
