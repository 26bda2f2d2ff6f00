/* What a handler can ask about a request. reply.c has the other half of an exchange. */
#include "http/exchange.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/hash.h"
#include "http/workers.h"

struct http_exchange *http_exchange_open(struct MHD_Connection *connection, struct http_streams *streams,
                                         const char *target)
{
    const union MHD_ConnectionInfo *socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    struct http_exchange *exchange = malloc(sizeof *exchange);

    INVARIANT(exchange != NULL);
    *exchange = (struct http_exchange){
        .connection = connection,
        .streams = streams,
        .request = {.arena = &exchange->arena, .upload_fd = -1, .exchange = exchange},
        .body = {.arena = &exchange->arena},
        .owners = 1,
    };
    exchange->request.target = text_format(&exchange->arena, "%s", target);
    exchange->socket = socket != NULL ? socket->connect_fd : -1;
    return exchange;
}

void http_exchange_release(struct http_exchange *exchange)
{
    if (--exchange->owners > 0)
        return;
    arena_reset(&exchange->arena);
    free(exchange);
}

void http_pair_add(struct arena *arena, const struct http_pair **list, const char *name, const char *value)
{
    struct http_pair *pair = ARENA_NEW(arena, struct http_pair, 1);

    *pair = (struct http_pair){.name = name, .value = value, .next = *list};
    *list = pair;
}

enum status http_decode(struct arena *arena, const char *text, const char **out, struct error *error)
{
    char *decoded = text_format(arena, "%s", text);
    size_t length = MHD_http_unescape(decoded);

    if (strlen(decoded) != length)
        return FAIL(error, ERR_INPUT, "BAD_URL", "the URL holds %%00");
    *out = decoded;
    return OK;
}

struct head_reader {
    struct http_exchange *exchange;
    enum status status;
    struct error *error;
};

static enum status add_query_pair(struct http_exchange *exchange, const char *name, const char *value,
                                  struct error *error)
{
    TRY(http_decode(&exchange->arena, name, &name, error));
    TRY(http_decode(&exchange->arena, value, &value, error));
    http_pair_add(&exchange->arena, &exchange->query, name, value);
    return OK;
}

static enum MHD_Result read_pair(void *context, enum MHD_ValueKind kind, const char *name, const char *value)
{
    struct head_reader *reader = context;
    struct arena *arena = &reader->exchange->arena;

    if (value == NULL)
        value = "";
    if (kind == MHD_HEADER_KIND)
        http_pair_add(arena, &reader->exchange->headers, text_trim(arena, name), text_trim(arena, value));
    else
        reader->status = add_query_pair(reader->exchange, name, value, reader->error);
    return reader->status == OK ? MHD_YES : MHD_NO;
}

enum status http_exchange_read_head(struct http_exchange *exchange, struct error *error)
{
    struct head_reader reader = {.exchange = exchange, .error = error};

    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, read_pair, &reader);
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, read_pair, &reader);
    return reader.status;
}

/* A list runs backwards. Of a name that is repeated, the first to be sent counts, as it does for libmicrohttpd. */
static const char *find(const struct http_pair *list, const char *name, int (*compare)(const char *, const char *))
{
    const char *value = NULL;

    for (; list != NULL; list = list->next) {
        if (compare(list->name, name) == 0)
            value = list->value;
    }
    return value;
}

const struct http_pair *http_request_headers(const struct http_request *request)
{
    return request->exchange->headers;
}

void http_request_linger(struct http_request *request, bool is_waiting)
{
    http_worker_linger(request->exchange->worker, is_waiting);
}

bool http_request_is_awaited(const struct http_request *request)
{
    struct pollfd watch = {.fd = request->exchange->socket, .events = POLLRDHUP};

    return poll(&watch, 1, 0) <= 0;
}

const char *http_request_header(const struct http_request *request, const char *name)
{
    return find(request->exchange->headers, name, strcasecmp);
}

const char *http_request_query(const struct http_request *request, const char *name)
{
    return find(request->exchange->query, name, strcmp);
}

const char *http_request_parameter(const struct http_request *request, const char *name)
{
    return find(request->exchange->parameters, name, strcmp);
}

const char *http_request_bearer(const struct http_request *request)
{
    static const char scheme[] = "Bearer ";
    const char *authorization = http_request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);

    if (authorization == NULL || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return NULL;
    return text_trim(request->arena, authorization + strlen(scheme));
}

bool http_request_has_token(const struct http_request *request, const char *token)
{
    const char *bearer = token != NULL ? http_request_bearer(request) : NULL;

    return bearer != NULL && hash_equal(sha256(bytes_from_text(bearer)), sha256(bytes_from_text(token)));
}

enum status http_request_query_json(const struct http_request *request, json_t **out, struct error *error)
{
    *out = json_make(request->arena, "{}");
    for (const struct http_pair *pair = request->exchange->query; pair != NULL; pair = pair->next) {
        if (!text_is_valid(bytes_from_text(pair->name)) || !text_is_valid(bytes_from_text(pair->value)))
            return FAIL(error, ERR_INPUT, "BAD_FIELD", "%s: it is not UTF-8 text", pair->name);
        if (json_object_get(*out, pair->name) != NULL)
            return FAIL(error, ERR_INPUT, "BAD_FIELD", "%s: it is given twice", pair->name);
        if (pair->name[0] != '\0')
            json_put(*out, pair->name, json_make(request->arena, "s", pair->value));
    }
    return OK;
}

enum status http_request_json(struct http_request *request, json_t **out, struct error *error)
{
    TRY_IN(json_parse(request->arena, request->body, out, error), error, "the request's body");
    return OK;
}
