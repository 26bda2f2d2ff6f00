/* The stream of /events, which is read from the index. */
#ifndef TALLYROD_NODE_EVENTS_H
#define TALLYROD_NODE_EVENTS_H

#include "db/db.h"
#include "node/readers.h"

/* Answers the request with a stream. `last_id` may be NULL, and `job_id` 0 for every job. */
MUST_USE enum status events_subscribe(struct readers *readers, struct db *index, struct http_request *request,
                                      const char *last_id, int64_t job_id, struct error *error);
/* Sends each reader some of what it has not had, and clears `out_idle` if there is more that it could take. */
MUST_USE enum status events_deliver(struct readers *readers, struct db *index, struct arena *arena, bool *out_idle,
                                    struct error *error);

#endif
