/* What an MCP server offers, apart from the protocol that carries it. */
#ifndef TALLYROD_MCP_TOOLBOX_H
#define TALLYROD_MCP_TOOLBOX_H

#include "codec/field.h"
#include "http/server.h"

struct tool_facts {
    const char *name;
    const char *title; /* it lasts as long as the toolbox */
    bool waits;        /* and does nothing that must be seen through if its client leaves */
};

struct invocation {
    struct arena *arena;
    const char *name;
    json_t *arguments; /* an object, or NULL */
    void (*hear)(void *listener, const char *news);
    void *listener;
};

/* Its functions are called from several threads at once. */
struct toolbox {
    const char *name;
    const char *title;
    const char *instructions;
    bool is_fixed; /* its list of tools never changes */
    void *context;
    json_t *(*describe)(void *context, struct arena *arena);
    enum status (*find)(void *context, struct field name, struct tool_facts *out, struct error *error);
    /* Both give the result of tools/call. */
    json_t *(*run)(void *context, const struct invocation *invocation);
    json_t *(*fail)(struct arena *arena, const struct error *error);
    json_t *(*check)(void *context, struct field body); /* answers POST /check; or NULL */
};

/* A result of tools/call that gives this value both as text and as structured content. */
json_t *toolbox_result(struct arena *arena, json_t *value);

/* Serves until standard input ends, or the process is asked to stop. */
MUST_USE enum status mcp_serve_stdio(const struct toolbox *toolbox, struct error *error);

struct mcp_listener {
    struct http_front front;
    const char *token; /* that clients must send; NULL is allowed only on loopback, with no public URL */
};

/* Serves POST /mcp until the process is asked to stop. */
MUST_USE enum status mcp_serve_http(struct arena *arena, const struct toolbox *toolbox, struct mcp_listener listener,
                                    struct error *error);

#endif
