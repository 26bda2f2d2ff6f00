/* The payments that a settler has begun to send, each under its payer and nonce. */
#ifndef TALLYROD_PAY_SETTLEMENTS_H
#define TALLYROD_PAY_SETTLEMENTS_H

#include "crypto/hash.h"
#include "db/db.h"

struct settlement {
    struct hash key;
    struct hash fingerprint;
    struct hash request_id;  /* the wallet's, so that every try is one transaction; zero if none was begun */
    int64_t first_block;     /* that its transaction could be in */
    struct hash transaction; /* or zero */
    bool is_reported;
};

MUST_USE enum status settlements_open(const char *path, struct db **out, struct error *error);
MUST_USE enum status settlements_find(struct db *db, struct arena *arena, struct hash key, struct settlement *out,
                                      struct error *error);
/* It is kept for 30 days. ERR_CONFLICT if the key has one already. */
MUST_USE enum status settlements_begin(struct db *db, const struct settlement *settlement, struct error *error);
MUST_USE enum status settlements_save_transaction(struct db *db, const struct settlement *settlement,
                                                  struct error *error);
/* Of all who report one settlement, exactly one is the first. It is kept for a day more, since an RPC provider that
 * lags would show its nonce as unused. */
MUST_USE enum status settlements_report(struct db *db, struct arena *arena, const struct settlement *settlement,
                                        bool *out_is_first, struct error *error);
/* For one whose transaction failed, so that the payment can be tried afresh. */
MUST_USE enum status settlements_forget(struct db *db, const struct settlement *settlement, struct error *error);

extern const struct db_schema SETTLEMENTS_SCHEMA;

#endif
