/* MCP over streamable HTTP. A tool call is answered with a stream of events, and anything else with JSON.
 *
 * The session id that `initialize` gives is not remembered. It only keeps one client's request ids apart from
 * another's, for cancelling, so a session outlasts a restart and costs nothing. */
#include <string.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "crypto/hmac.h"
#include "http/stream.h"
#include "mcp/calls.h"

#define SESSION_HEADER "Mcp-Session-Id"
#define ENCODED_START "=?base64?"
#define ENCODED_END "?="

enum { TOKEN_BYTES_MIN = 16 };

struct endpoint {
    const struct toolbox *toolbox;
    struct calls *calls;
    const char *token; /* or NULL */
};

static enum status check_token(const struct endpoint *endpoint, const char *given, struct error *error)
{
    if (endpoint->token == NULL ||
        (given != NULL && hash_equal(sha256(bytes_from_text(given)), sha256(bytes_from_text(endpoint->token)))))
        return OK;
    return FAIL_HINT(error, ERR_UNAUTHORIZED, "BAD_TOKEN",
                     "send the server's mcp_token as `Authorization: Bearer TOKEN`",
                     "the request's token is missing or wrong");
}

static bool header_says(struct http_request *request, const char *name, const char *wanted)
{
    const char *header = http_request_header(request, name);

    return header != NULL && wanted != NULL && text_equal(header, wanted);
}

static bool headers_name(struct http_request *request, const char *tool)
{
    struct arena *arena = request->arena;

    return tool == NULL || header_says(request, "Mcp-Name", tool) ||
           header_says(request, "Mcp-Name",
                       text_format(arena, ENCODED_START "%s" ENCODED_END, base64_encode(arena, bytes_from_text(tool))));
}

/* A proxy may act on the headers, so from 2026-07-28 they must say what the body does. */
static struct verdict check_headers(struct http_request *request, const struct message *message)
{
    const char *version = http_request_header(request, "MCP-Protocol-Version");
    bool must_mirror = message->is_stateless || (version != NULL && text_equal(version, STATELESS_VERSION));
    const char *wrong = NULL;

    if (message->id == NULL || !must_mirror)
        return version != NULL ? message_check_version(message, version) : (struct verdict){0};
    if (!header_says(request, "MCP-Protocol-Version", message->version))
        wrong = "MCP-Protocol-Version";
    else if (!header_says(request, "Mcp-Method", message->method))
        wrong = "Mcp-Method";
    else if (!headers_name(request, json_string_value(json_object_get(message->parameters, "name"))))
        wrong = "Mcp-Name";
    if (wrong == NULL)
        return (struct verdict){0};
    return message_refuse(message, FAULT_HEADER,
                          text_format(request->arena, "the header %s is missing, or differs from the body", wrong));
}

/* To an older client a 404 would mean that its session had ended. */
static unsigned status_code_of(const struct message *message, enum rpc_fault fault)
{
    switch (fault) {
    case FAULT_NONE: return 200;
    case FAULT_METHOD: return message->is_stateless ? 404 : 200;
    case FAULT_PARAMETERS: return message->is_stateless ? 400 : 200;
    case FAULT_PARSE:
    case FAULT_REQUEST:
    case FAULT_HEADER:
    case FAULT_VERSION: return 400;
    }
    UNREACHABLE();
}

static bool send_event(void *stream, const json_t *message)
{
    return http_stream_send(stream, NULL, "message", message);
}

static bool keep_alive(void *stream)
{
    return http_stream_keep_alive(stream);
}

static void close_stream(void *stream)
{
    http_stream_close(stream);
}

static enum status post_message(void *service, struct http_request *request, struct error *error)
{
    const struct endpoint *endpoint = service;
    const char *session = http_request_header(request, SESSION_HEADER);
    struct message message;

    TRY(check_token(endpoint, http_request_bearer(request), error));
    struct verdict verdict = message_read(request->arena, endpoint->toolbox, request->body, &message);
    if (verdict.reply == NULL)
        verdict = check_headers(request, &message);
    if (verdict.reply == NULL)
        verdict = message_judge(&message);

    if (verdict.tool != NULL) {
        struct outlet outlet = {http_reply_events(request), send_event, keep_alive, close_stream, message.is_stateless};

        calls_start(endpoint->calls, session != NULL ? session : "", &message, *verdict.tool, outlet);
        return OK;
    }
    if (verdict.cancelled_id != NULL && session != NULL)
        calls_cancel(endpoint->calls, session, verdict.cancelled_id);
    if (verdict.reply == NULL)
        return http_reply_empty(request, 202);
    TRY(http_reply_json(request, status_code_of(&message, verdict.fault), verdict.reply));
    if (verdict.fault == FAULT_NONE && text_equal(message.method, "initialize"))
        http_reply_header(request, SESSION_HEADER, hash_format(hash_random()).text + 2);
    return OK;
}

static enum status post_check(void *service, struct http_request *request, struct error *error)
{
    const struct endpoint *endpoint = service;
    json_t *body;

    TRY(check_token(endpoint, http_request_bearer(request), error));
    TRY(http_request_json(request, &body, error));
    return http_reply_json(request, 200,
                           endpoint->toolbox->check(endpoint->toolbox->context, field_root(request->arena, body, "")));
}

static enum status check_listener(struct arena *arena, struct mcp_listener listener, struct error *error)
{
    static const char hint[] = "put one in TALLYROD_MCP_TOKEN; `openssl rand -hex 32` makes one";
    bool is_loopback;

    TRY(http_listen_is_loopback(arena, listener.front.listen, &is_loopback, error));
    if (listener.token == NULL && (!is_loopback || listener.front.public_url != NULL))
        return FAIL_HINT(error, ERR_INPUT, "TOKEN_REQUIRED", hint,
                         "these tools act for their owner, so serving them beyond this machine needs a token");
    if (listener.token != NULL && strlen(listener.token) < TOKEN_BYTES_MIN)
        return FAIL_HINT(error, ERR_INPUT, "TOKEN_REQUIRED", hint, "mcp_token must have at least %d characters",
                         TOKEN_BYTES_MIN);
    return OK;
}

enum status mcp_serve_http(struct arena *arena, const struct toolbox *toolbox, struct mcp_listener listener,
                           struct error *error)
{
    static const struct http_route routes[] = {{.method = "POST", .pattern = "/mcp", .handle = post_message},
                                               {.method = "POST", .pattern = "/check", .handle = post_check}};
    struct endpoint endpoint = {.toolbox = toolbox, .token = listener.token};
    struct http_server_settings server_settings = {
        .front = listener.front, .routes = routes, .route_count = toolbox->check != NULL ? 2 : 1, .service = &endpoint};
    struct http_server *server;
    struct error stopped;

    TRY(check_listener(arena, listener, error));
    stop_on_signals();
    endpoint.calls = calls_open();

    enum status status = http_server_open(&server_settings, &server, error);
    if (status == OK) {
        log_info("serving MCP at %s/mcp", http_server_url(server));
        while (stop_or_sleep(CALLS_TICK_MS, &stopped) == OK)
            calls_tick(endpoint.calls);
        http_server_close(server);
    }
    calls_close(endpoint.calls);
    return status;
}
