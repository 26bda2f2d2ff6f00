/* Threads behind a bounded queue, for this folder alone. HTTP_WORKERS of them are always there. More are started in
 * the place of those that have lingered for a while, and end once they are not needed. */
#ifndef TALLYROD_HTTP_WORKERS_H
#define TALLYROD_HTTP_WORKERS_H

#include "base/error.h"

struct http_workers;
struct http_worker;

MUST_USE enum status http_workers_open(void (*run)(void *context, struct http_worker *worker, void *task),
                                       void *context, struct http_workers **out, struct error *error);
/* Only one thread may submit, so that room which it has seen is still there. */
bool http_workers_have_room(struct http_workers *workers);
void http_workers_submit(struct http_workers *workers, void *task);
/* As http_request_linger. The end of a task ends it too. */
void http_worker_linger(struct http_worker *worker, bool is_waiting);
/* Returns when every task has been run. NULL is allowed. */
void http_workers_close(struct http_workers *workers);

#endif
