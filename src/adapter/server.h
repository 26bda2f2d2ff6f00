/* The adapter as the client of one of the agent's MCP servers, over stdio or streamable HTTP. Only tools are relayed.
 * Any thread may call. */
#ifndef TALLYROD_ADAPTER_SERVER_H
#define TALLYROD_ADAPTER_SERVER_H

#include "adapter/rules.h"
#include "http/client.h"

enum { SERVER_REPLY_BYTES_MAX = 16 << 20, SERVER_LIST_S_MAX = 30, SERVER_CALL_S_MAX = 600 };

struct server;

/* After stop_on_signals, and from a thread that outlives it. The arena closes it. */
MUST_USE enum status server_open(struct arena *arena, const struct server_spec *spec, struct http_client *http,
                                 const char *withheld, struct server **out, struct error *error);

/* Asked afresh. Each has a name. */
MUST_USE enum status server_list_tools(struct server *server, struct arena *arena, json_t **out, struct error *error);
MUST_USE enum status server_call_tool(struct server *server, struct arena *arena, const char *name, json_t *arguments,
                                      json_t **out, struct error *error);

#endif
