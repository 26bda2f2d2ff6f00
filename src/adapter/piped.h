/* JSON-RPC with a child process, one message a line. Several threads may wait for replies at once. */
#ifndef TALLYROD_ADAPTER_PIPED_H
#define TALLYROD_ADAPTER_PIPED_H

#include <jansson.h>
#include <pthread.h>

#include "base/process.h"

struct piped;

/* The arena stops the child. So does a line of more than `line_bytes_max`. */
MUST_USE enum status piped_open(struct arena *arena, const struct process_command *command, size_t line_bytes_max,
                                struct piped **out, struct error *error);
/* Sends a message and, if it has an id, waits for the reply. One that is given up on is cancelled. */
MUST_USE enum status piped_exchange(struct piped *piped, struct arena *arena, const json_t *message, int64_t limit_s,
                                    json_t **out, struct error *error);

#endif
