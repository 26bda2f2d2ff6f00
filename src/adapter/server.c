#include "adapter/server.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/piped.h"
#include "base/text.h"
#include "codec/json.h"

#define PROTOCOL_VERSION "2025-11-25"

enum { PAGES_MAX = 100, HEADER_BYTES_MAX = 256 };

struct server {
    const struct server_spec *spec;
    struct http_client *http;
    struct piped *piped; /* or NULL */
    _Atomic json_int_t last_id;
    pthread_mutex_t lock; /* over the two below */
    char session[HEADER_BYTES_MAX];
    char version[HEADER_BYTES_MAX];
};

static void remember(struct server *server, char *place, const char *text)
{
    pthread_mutex_lock(&server->lock);
    text_copy(place, HEADER_BYTES_MAX, text);
    pthread_mutex_unlock(&server->lock);
}

static const char *const *make_headers(struct server *server, struct arena *arena)
{
    const char **lines = ARENA_NEW(arena, const char *, 4);
    size_t count = 0;

    lines[count++] = "Accept: application/json, text/event-stream";
    pthread_mutex_lock(&server->lock);
    if (server->session[0] != '\0')
        lines[count++] = http_header_line(arena, "Mcp-Session-Id", text_printable(arena, server->session));
    if (server->version[0] != '\0')
        lines[count] = http_header_line(arena, "MCP-Protocol-Version", text_printable(arena, server->version));
    pthread_mutex_unlock(&server->lock);
    return lines;
}

static bool is_reply(struct arena *arena, struct bytes text, const json_t *id, json_t **out)
{
    struct error ignored;

    return json_parse(arena, text, out, &ignored) == OK && json_object_get(*out, "method") == NULL &&
           json_equal(json_object_get(*out, "id"), id);
}

static bool find_in_events(struct arena *arena, char *stream, const json_t *id, json_t **out)
{
    struct buffer data = {.arena = arena};

    for (const char *line; (line = strsep(&stream, "\n")) != NULL;) {
        if (text_starts_with(line, "data:")) {
            buffer_format(&data, "%s\n", line + strlen("data:"));
        } else if (line[strspn(line, "\r")] == '\0') {
            if (is_reply(arena, buffer_bytes(&data), id, out))
                return true;
            data.length = 0;
        }
    }
    return false;
}

static enum status post(struct server *server, struct arena *arena, json_t *message, int64_t limit_s, json_t **out,
                        struct error *error)
{
    const char *variable = server->spec->token_variable;
    const json_t *id = json_object_get(message, "id");
    struct http_call call = {.service = "it",
                             .url = server->spec->url,
                             .bearer = variable != NULL ? getenv(variable) : NULL,
                             .headers = make_headers(server, arena),
                             .json = message,
                             .reply_bytes_max = SERVER_REPLY_BYTES_MAX,
                             .timeout_ms = limit_s * 1000,
                             .is_sent_once = true};
    struct http_result result;

    TRY(http_fetch(server->http, arena, &call, &result, error));
    if (!http_is_success(result.status_code))
        return FAIL(error, ERR_REMOTE, "SERVER_REFUSED", "it answered with the status %u", result.status_code);

    const char *session = http_result_header(arena, &result, "Mcp-Session-Id");
    if (session != NULL)
        remember(server, server->session, session);
    if (id == NULL || is_reply(arena, result.body, id, out) ||
        find_in_events(arena, text_from_bytes(arena, result.body), id, out))
        return OK;
    return FAIL(error, ERR_REMOTE, "BAD_REPLY", "it gave no reply");
}

static enum status exchange(struct server *server, struct arena *arena, json_t *message, int64_t limit_s, json_t **out,
                            struct error *error)
{
    TRY_IN(server->piped != NULL ? piped_exchange(server->piped, arena, message, limit_s, out, error)
                                 : post(server, arena, message, limit_s, out, error),
           error, "the server %s", server->spec->name);
    return OK;
}

static enum status request(struct server *server, struct arena *arena, const char *method, json_t *parameters,
                           int64_t limit_s, json_t **out, struct error *error)
{
    json_t *message = json_make(arena, "{ss sI ss sO}", "jsonrpc", "2.0", "id", ++server->last_id, "method", method,
                                "params", parameters);
    json_t *reply = NULL;

    TRY(exchange(server, arena, message, limit_s, &reply, error));
    *out = json_object_get(reply, "result");
    if (json_is_object(*out))
        return OK;

    const char *cause = json_string_value(json_object_get(json_object_get(reply, "error"), "message"));
    return FAIL(error, ERR_REMOTE, "SERVER_FAILED", "the server %s failed: %s", server->spec->name,
                cause != NULL ? cause : "it gave no result");
}

static enum status greet(struct server *server, struct arena *arena, struct error *error)
{
    json_t *result;

    remember(server, server->session, "");
    TRY(request(server, arena, "initialize",
                json_make(arena, "{ss s{} s{ss ss}}", "protocolVersion", PROTOCOL_VERSION, "capabilities", "clientInfo",
                          "name", "tallyrod-adapter", "version", TALLYROD_VERSION),
                SERVER_LIST_S_MAX, &result, error));

    const char *version = json_string_value(json_object_get(result, "protocolVersion"));
    remember(server, server->version, version != NULL ? version : PROTOCOL_VERSION);
    return exchange(server, arena, json_make(arena, "{ss ss}", "jsonrpc", "2.0", "method", "notifications/initialized"),
                    SERVER_LIST_S_MAX, &result, error);
}

enum status server_open(struct arena *arena, const struct server_spec *spec, struct http_client *http,
                        const char *withheld, struct server **out, struct error *error)
{
    struct server *server = ARENA_NEW(arena, struct server, 1);

    *server = (struct server){.spec = spec, .http = http, .lock = PTHREAD_MUTEX_INITIALIZER};
    *out = server;
    if (spec->command != NULL) {
        struct process_command command = {
            spec->command, process_environment(arena, spec->passed_variables.at, withheld, KEYS(NULL)), NULL};

        TRY_IN(piped_open(arena, &command, SERVER_REPLY_BYTES_MAX, &server->piped, error), error, "the server %s",
               spec->name);
    }
    return greet(server, arena, error);
}

static enum status list_tools(struct server *server, struct arena *arena, json_t **out, struct error *error)
{
    json_t *cursor = NULL;

    *out = json_make(arena, "[]");
    for (int pages = 0; pages < PAGES_MAX; pages++) {
        json_t *page;

        TRY(request(server, arena, "tools/list", json_make(arena, "{sO*}", "cursor", cursor), SERVER_LIST_S_MAX, &page,
                    error));

        json_t *tools = json_object_get(page, "tools");
        for (size_t i = 0; i < json_array_size(tools); i++) {
            if (json_is_string(json_object_get(json_array_get(tools, i), "name")))
                json_push(*out, json_array_get(tools, i));
        }
        cursor = json_object_get(page, "nextCursor");
        if (!json_is_string(cursor))
            return OK;
    }
    return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the server %s lists more than %d pages", server->spec->name,
                PAGES_MAX);
}

/* Every call is preceded by a listing, so this is where a session that has ended is noticed, and is safe to repeat. */
enum status server_list_tools(struct server *server, struct arena *arena, json_t **out, struct error *error)
{
    enum status status = list_tools(server, arena, out, error);

    if (status == OK || !error_is(error, "SERVER_REFUSED"))
        return status;
    TRY(greet(server, arena, error));
    return list_tools(server, arena, out, error);
}

enum status server_call_tool(struct server *server, struct arena *arena, const char *name, json_t *arguments,
                             json_t **out, struct error *error)
{
    return request(server, arena, "tools/call", json_make(arena, "{ss sO}", "name", name, "arguments", arguments),
                   SERVER_CALL_S_MAX, out, error);
}
