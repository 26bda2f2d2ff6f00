/* The tool calls in flight, each on a thread of its own, so that a long one holds up nothing.
 *
 * A call is cancelled by sending its thread a stop signal, which only that thread then sees (base/stop.h). So it ends
 * at whatever it is waiting for, as it would if the process were stopped, and what it had begun is in the journal. */
#ifndef TALLYROD_MCP_CALLS_H
#define TALLYROD_MCP_CALLS_H

#include "mcp/protocol.h"

enum { CALLS_MAX = 32, CALLS_TICK_MS = 1000 };

/* Where a call's messages go. The functions return false once the client has gone. */
struct outlet {
    void *target;
    bool (*send)(void *target, const json_t *message);
    bool (*keep_alive)(void *target); /* or NULL */
    void (*close)(void *target);      /* or NULL */
    bool leaving_cancels;
};

struct calls;

/* After stop_on_signals. */
struct calls *calls_open(void);
/* Cancels the calls that only wait, and returns when the others have been answered. */
void calls_close(struct calls *calls);

/* Copies what it needs, and takes over the outlet. `session` is the scope of the message's id. */
void calls_start(struct calls *calls, const char *session, const struct message *message, struct tool_facts tool,
                 struct outlet outlet);
/* The call is not answered. One that is unknown, or already over, is ignored. */
void calls_cancel(struct calls *calls, const char *session, const json_t *id);
/* Reports progress for the calls that have been quiet, and notices clients that have gone. Call it every tick. */
void calls_tick(struct calls *calls);

#endif
