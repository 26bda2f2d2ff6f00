/* The replies of server.h and exchange.h. They are made here, and sent later by the polling thread. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "codec/json.h"
#include "http/exchange.h"
#include "http/problem.h"

void http_reply_add_header(struct http_exchange *exchange, const char *name, const char *value)
{
    INVARIANT(MHD_add_response_header(exchange->reply, name, value) == MHD_YES);
}

void http_reply_header(struct http_request *request, const char *name, const char *value)
{
    http_reply_add_header(request->exchange, name, value);
}

void http_reply_relay_header(struct http_request *request, const char *name, const char *value)
{
    (void)MHD_add_response_header(request->exchange->reply, name, value);
}

void http_reply_set_bare(struct http_exchange *exchange, unsigned status_code, struct MHD_Response *reply)
{
    INVARIANT(reply != NULL);
    if (exchange->reply != NULL)
        MHD_destroy_response(exchange->reply);
    exchange->reply = reply;
    exchange->status_code = status_code;
}

void http_reply_add_usual_headers(struct http_exchange *exchange)
{
    http_reply_add_header(exchange, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    http_reply_add_header(exchange, "X-Content-Type-Options", "nosniff");
}

static void set_reply(struct http_exchange *exchange, unsigned status_code, struct MHD_Response *reply)
{
    http_reply_set_bare(exchange, status_code, reply);
    http_reply_add_usual_headers(exchange);
}

static void set_json_reply(struct http_exchange *exchange, unsigned status_code, const char *type, const char *text)
{
    set_reply(exchange, status_code,
              MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT));
    http_reply_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

enum status http_reply_json(struct http_request *request, unsigned status_code, const json_t *body)
{
    set_json_reply(request->exchange, status_code, "application/json", json_compact(&request->exchange->arena, body));
    return OK;
}

enum status http_reply_json_text(struct http_request *request, unsigned status_code, const char *text)
{
    set_json_reply(request->exchange, status_code, "application/json", text);
    return OK;
}

enum status http_reply_problem_json(struct http_request *request, unsigned status_code, const json_t *body)
{
    set_json_reply(request->exchange, status_code, "application/problem+json",
                   json_compact(&request->exchange->arena, body));
    return OK;
}

void http_reply_static(struct http_request *request, const char *type, struct bytes body)
{
    set_reply(request->exchange, MHD_HTTP_OK,
              MHD_create_response_from_buffer(body.length, (void *)body.data, MHD_RESPMEM_PERSISTENT));
    http_reply_add_header(request->exchange, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

enum status http_reply_failure(struct http_request *request, unsigned status_code, const struct error *error)
{
    http_reply_problem(request->exchange, status_code, error);
    return OK;
}

enum status http_reply_empty(struct http_request *request, unsigned status_code)
{
    set_reply(request->exchange, status_code, MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
    return OK;
}

/* The reply closes the descriptor that it is given. */
static enum status make_file_reply(int fd, uint64_t size_bytes, struct MHD_Response **out, struct error *error)
{
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return FAIL_SYSTEM(error, "cannot read the file to be sent");
    *out = MHD_create_response_from_fd64(size_bytes, copy);
    return OK;
}

enum status http_reply_relayed(struct http_request *request, unsigned status_code, const struct spool *body,
                               struct error *error)
{
    struct MHD_Response *reply = NULL;

    if (body->fd >= 0)
        TRY(make_file_reply(body->fd, body->size_bytes, &reply, error));
    else
        reply = MHD_create_response_from_buffer(body->held.length, body->held.data, MHD_RESPMEM_PERSISTENT);
    http_reply_set_bare(request->exchange, status_code, reply);
    return OK;
}

enum status http_reply_file(struct http_request *request, int fd, struct error *error)
{
    struct http_exchange *exchange = request->exchange;
    struct MHD_Response *reply = NULL;
    struct stat facts;

    if (fstat(fd, &facts) != 0)
        return FAIL_SYSTEM(error, "cannot read the file to be sent");
    INVARIANT(S_ISREG(facts.st_mode));
    TRY(make_file_reply(fd, (uint64_t)facts.st_size, &reply, error));
    set_reply(exchange, MHD_HTTP_OK, reply);
    http_reply_add_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE, "application/octet-stream");
    http_reply_add_header(exchange, MHD_HTTP_HEADER_CONTENT_DISPOSITION, "attachment");
    http_reply_add_header(exchange, "Content-Security-Policy", "default-src 'none'; sandbox");
    return OK;
}

void http_reply_problem(struct http_exchange *exchange, unsigned status_code, const struct error *error)
{
    set_json_reply(exchange, status_code, "application/problem+json",
                   json_compact(&exchange->arena, http_problem_write(&exchange->arena, status_code, error)));
    if (status_code == MHD_HTTP_UNAUTHORIZED)
        http_reply_add_header(exchange, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (status_code == MHD_HTTP_SERVICE_UNAVAILABLE)
        http_reply_add_header(exchange, MHD_HTTP_HEADER_RETRY_AFTER, "1");
}

void http_reply_error(struct http_exchange *exchange, const struct error *error)
{
    /* It is worth asking again when a database has gone away. */
    bool is_passing = error->status == ERR_SYSTEM && error_is(error, "DATABASE_UNREACHABLE");

    http_reply_problem(exchange, http_status_code_of(is_passing ? ERR_STOPPED : error->status), error);
}
