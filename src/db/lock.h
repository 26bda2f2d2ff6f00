/* Locks that last as long as their process, by which the processes that share a store tell who lives and who leads.
 *
 * In PostgreSQL one is lost with its connection, and its holder learns of that only a moment later. So it saves work
 * from being done twice, but whatever must happen once needs a conditional write as well. */
#ifndef TALLYROD_DB_LOCK_H
#define TALLYROD_DB_LOCK_H

#include "db/db.h"

/* A process that is frozen, or cut off, loses its locks after this long. */
enum { DB_LEASE_S = 15 };

struct db_lock;

/* Takes the store's lock of that number, from 1 to 2^62, now or whenever it is free, and again whenever it is lost.
 * The arena releases it. */
MUST_USE enum status db_lock_open(struct arena *arena, struct db *db, int64_t slot, struct db_lock **out,
                                  struct error *error);
/* For a holder that cannot do its work: lets the lock go for a moment, so that another process on the same PostgreSQL
 * may take it. */
void db_lock_stand_aside(struct db_lock *lock);
/* Any thread may ask. */
bool db_lock_is_held(const struct db_lock *lock);
/* Whether any process holds it, this one included. */
MUST_USE enum status db_lock_is_taken(struct db_transaction *transaction, struct arena *arena, int64_t slot, bool *out,
                                      struct error *error);

#endif
