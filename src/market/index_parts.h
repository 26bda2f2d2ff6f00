/* What the files that read and write the index's tables share. */
#ifndef TALLYROD_MARKET_INDEX_PARTS_H
#define TALLYROD_MARKET_INDEX_PARTS_H

#include "chain/escrow_event.h"
#include "market/index.h"

#define SELECT_EVENTS "SELECT sequence, block, transaction_hash, topics, data, time_s FROM events"

/* From a row of SELECT_EVENTS. */
MUST_USE enum status index_read_event(struct arena *arena, const struct db_value *row, struct escrow_event *out,
                                      struct error *error);
/* NULL for the zero address. It is a view. */
struct db_value index_address(const struct address *address);
/* A text as it is kept for searching, and searched for: its start, with ASCII letters in lower case. */
char *index_fold(struct arena *arena, const char *text);
/* For an event that has just been applied to the job. */
MUST_USE enum status job_flows_add(struct db_transaction *transaction, const struct job *job,
                                   const struct escrow_event *event, struct error *error);

#endif
