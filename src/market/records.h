/* The node's database of what the chain cannot give back: participants, runs, where its blobs have been copied to,
 * and the signatures that were used. */
#ifndef TALLYROD_MARKET_RECORDS_H
#define TALLYROD_MARKET_RECORDS_H

#include "crypto/hash.h"
#include "db/db.h"
#include "evm/address.h"

extern const struct db_schema RECORDS_SCHEMA;

/* Uses up a signed message, which is remembered until its deadline. A second use is ERR_CONFLICT, with the code
 * SIGNATURE_USED. */
MUST_USE enum status records_use_signature(struct db_transaction *transaction, struct hash digest, int64_t deadline_s,
                                           int64_t now_s, struct error *error);
/* Fails as that would, and changes nothing. */
MUST_USE enum status records_check_signature(struct db *db, struct arena *arena, struct hash digest, int64_t deadline_s,
                                             struct error *error);

enum { EARLY_DELIVERIES_MAX = 3 };

/* Whether these bytes are among the first that this provider delivered for the job. */
MUST_USE enum status records_note_delivery(struct db *db, struct arena *arena, int64_t job_id, struct address provider,
                                           struct hash hash, bool *out_is_early, struct error *error);

#endif
