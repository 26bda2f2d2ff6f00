/* Drops what a node has kept for long enough. The index itself stays, since it is the chain's history. */
#ifndef TALLYROD_MARKET_RETENTION_H
#define TALLYROD_MARKET_RETENTION_H

#include "db/db.h"

/* Some of the runs that began before that time, and the mailboxes of jobs that ended before it. `out_idle` is cleared
 * if there may be more. */
MUST_USE enum status retention_drop(struct db *index, struct db *records, struct arena *arena, int64_t before_s,
                                    bool *out_idle, struct error *error);

#endif
