/* MCP's messages, whatever carries them. No I/O, and no state: up to 2025-11-25 a client opens with `initialize`, but
 * nothing that it says there changes an answer, and from 2026-07-28 each request names its own version. */
#ifndef TALLYROD_MCP_PROTOCOL_H
#define TALLYROD_MCP_PROTOCOL_H

#include "mcp/toolbox.h"

enum rpc_fault {
    FAULT_NONE = 0,
    FAULT_PARSE = -32700,
    FAULT_REQUEST = -32600,
    FAULT_METHOD = -32601,
    FAULT_PARAMETERS = -32602,
    FAULT_HEADER = -32020,
    FAULT_VERSION = -32022,
};

#define STATELESS_VERSION "2026-07-28"

struct message {
    struct arena *arena;
    const struct toolbox *toolbox;
    json_t *id;         /* NULL for a notification or a response */
    const char *method; /* empty for a response */
    json_t *parameters;
    const char *version; /* that it names, or NULL */
    bool is_stateless;
};

/* What to do about a message. At most one of the pointers is set. */
struct verdict {
    json_t *reply;
    enum rpc_fault fault; /* in the reply */
    const struct tool_facts *tool;
    const json_t *cancelled_id;
};

/* If this gives a reply, it is a refusal, and the message goes no further. */
struct verdict message_read(struct arena *arena, const struct toolbox *toolbox, struct bytes text, struct message *out);
struct verdict message_judge(const struct message *message);

/* `detail` may be any bytes. */
struct verdict message_refuse(const struct message *message, enum rpc_fault fault, const char *detail);
/* A refusal, unless that version is one of ours. */
struct verdict message_check_version(const struct message *message, const char *version);
/* Wraps a result, to which it adds what the message's version wants. */
json_t *message_reply(const struct message *message, json_t *result);

#endif
