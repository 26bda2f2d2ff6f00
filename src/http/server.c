/* The life of a request. libmicrohttpd calls on_request on its one polling thread: once with the head, once for each
 * piece of the body, and once at the end. There the connection is suspended and the exchange goes to a worker, which
 * leaves a reply in it and resumes the connection. That brings one more call, which sends the reply. */
#include "http/server.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "http/admit.h"
#include "http/callers.h"
#include "http/listen.h"
#include "http/monitor.h"
#include "http/workers.h"

enum {
    /* Room for a head that is well over the limit, so that we refuse it in our words before libmicrohttpd does. */
    CONNECTION_BYTES = 3 * HTTP_HEADER_BYTES_MAX,
    /* It keeps all of that resident, so a proxy, which has many connections, gets only what a request and its
     * reply need. A Cookie header is copied, and so counts twice. */
    PROXY_CONNECTION_BYTES = HTTP_HEADER_BYTES_MAX + (8 << 10),
    /* Closing a socket with unread data resets it, and a client that is still sending would see only that. So this
     * much of a refused body is read and dropped before the refusal is sent. */
    DROPPED_BYTES_MAX = 8 << 20,
    LAST_REPLIES_WAIT_S = 2,
    WANTED_FILES = 4 * HTTP_CONNECTIONS_MAX,
};

struct http_server {
    struct arena arena;
    struct http_site site;
    const char *url;
    const char *upload_folder;
    void *service;
    struct http_monitor *monitor;
    int64_t drain_s;
    struct http_workers *workers;
    struct MHD_Daemon *daemon;
    struct http_streams streams;
    struct http_callers callers; /* with the next, the polling thread's alone */
    size_t held_body_bytes;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t all_answered;
    size_t unhandled;  /* given to the workers, and their handlers have not returned */
    size_t unanswered; /* given to the workers, and not yet sent back in full */
    bool closing;
    bool is_overdue; /* the time for draining is over */
};

static enum status fail_busy(struct error *error)
{
    return FAIL_HINT(error, ERR_STOPPED, "SERVER_BUSY", "try again in a moment", "the server has too many requests");
}

static enum status fail_closing(struct error *error)
{
    return FAIL_HINT(error, ERR_STOPPED, "SERVER_STOPPING", "try again once it is back", "the server is stopping");
}

static void reply_failure(struct http_exchange *exchange, const struct error *error)
{
    http_reply_error(exchange, error);
    /* The pattern and not the path, which is a stranger's text and may hold a secret. */
    if (exchange->status_code >= MHD_HTTP_INTERNAL_SERVER_ERROR)
        log_failure(error, "%s %s failed", exchange->route->method, exchange->route->pattern);
}

static enum status handle(const struct http_server *server, struct http_exchange *exchange, struct error *error)
{
    const struct http_route *route = exchange->route;

    return route->handle(http_monitor_owns(route) ? server->monitor : server->service, &exchange->request, error);
}

static void run_handler(void *context, struct http_worker *worker, void *task)
{
    struct http_server *server = context;
    struct http_exchange *exchange = task;
    struct error error = {0};

    pthread_mutex_lock(&server->lock);
    bool is_overdue = server->is_overdue;
    pthread_mutex_unlock(&server->lock);

    exchange->worker = worker;
    log_set_request(exchange->id);
    error.status = is_overdue ? fail_closing(&error) : handle(server, exchange, &error);
    if (!exchange->has_started) {
        if (error.status != OK)
            reply_failure(exchange, &error);
        INVARIANT(exchange->reply != NULL);
        MHD_resume_connection(exchange->connection);
    }
    log_set_request(NULL);
    http_exchange_release(exchange);

    pthread_mutex_lock(&server->lock);
    if (--server->unhandled == 0)
        pthread_cond_signal(&server->all_answered);
    pthread_mutex_unlock(&server->lock);
}

/* Under the lock throughout, so that once `closing` is set no connection can be suspended: libmicrohttpd aborts if it
 * is stopped with one. */
static enum status dispatch(struct http_server *server, struct http_exchange *exchange, struct error *error)
{
    enum status status = OK;

    exchange->request.body = buffer_bytes(&exchange->body);
    pthread_mutex_lock(&server->lock);
    if (server->closing) {
        status = fail_closing(error);
    } else if (!http_workers_have_room(server->workers)) {
        status = fail_busy(error);
    } else {
        server->unhandled++;
        server->unanswered++;
        exchange->dispatched = true;
        exchange->owners++;
        MHD_suspend_connection(exchange->connection);
        http_workers_submit(server->workers, exchange);
    }
    pthread_mutex_unlock(&server->lock);
    return status;
}

static uint64_t declared_bytes(const struct http_exchange *exchange)
{
    const char *length = http_request_header(&exchange->request, MHD_HTTP_HEADER_CONTENT_LENGTH);

    /* libmicrohttpd has already refused one that is not a number. */
    return length != NULL ? strtoull(length, NULL, 10) : 0;
}

static enum status check_body_size(const struct http_route *route, uint64_t size_bytes, struct error *error)
{
    uint64_t bytes_max = route->upload_bytes_max != 0 ? route->upload_bytes_max : JSON_BYTES_MAX;

    if (size_bytes > bytes_max)
        return FAIL(error, ERR_TOO_LARGE, "BODY_TOO_LARGE", "the request's body is over the limit of %s",
                    text_size(bytes_max).text);
    return OK;
}

static enum status prepare_for_body(struct http_server *server, struct http_exchange *exchange, struct error *error)
{
    TRY(check_body_size(exchange->route, declared_bytes(exchange), error));
    if (exchange->route->upload_bytes_max == 0)
        return OK;
    http_callers_count_upload(&server->callers, exchange, declared_bytes(exchange));
    if (exchange->route == server->site.fallback) {
        exchange->request.spool = spool_make(&exchange->arena, server->upload_folder);
        return OK;
    }
    return file_create_nameless(&exchange->arena, server->upload_folder, &exchange->request.upload_fd, error);
}

static enum status keep_piece(struct http_server *server, struct http_exchange *exchange, struct bytes piece,
                              struct error *error)
{
    exchange->received_bytes += piece.length;
    TRY(check_body_size(exchange->route, exchange->received_bytes, error));
    if (exchange->route->upload_bytes_max != 0) {
        /* A chunked body has declared no length to be counted by. */
        if (exchange->received_bytes > declared_bytes(exchange))
            http_callers_count_upload(&server->callers, exchange, piece.length);
        if (exchange->request.spool != NULL)
            return spool_write(exchange->request.spool, piece, error);
        return file_write_fd(exchange->request.upload_fd, "the upload", piece, error);
    }
    if (server->held_body_bytes + piece.length > HTTP_HELD_BODY_BYTES_MAX)
        return fail_busy(error);
    server->held_body_bytes += piece.length;
    buffer_append(&exchange->body, piece);
    return OK;
}

static enum MHD_Result send_reply(struct http_server *server, struct http_exchange *exchange)
{
    http_monitor_end(server->monitor, exchange);
    return MHD_queue_response(exchange->connection, exchange->status_code, exchange->reply);
}

static enum MHD_Result on_head(struct http_server *server, struct http_exchange *exchange, const char *method,
                               const char *path)
{
    struct error error;

    exchange->has_head = true;
    exchange->request.method = text_format(&exchange->arena, "%s", method);
    http_admit(&server->site, exchange, method, path);
    http_monitor_begin(server->monitor, exchange);
    /* Here, so that a server which is busy or draining is not taken for dead. */
    if (exchange->reply == NULL && exchange->route == &HTTP_OWN_ROUTES[0])
        INVARIANT(handle(server, exchange, &error) == OK);
    if (exchange->reply == NULL)
        http_callers_admit(&server->callers, exchange);
    if (exchange->reply == NULL && prepare_for_body(server, exchange, &error) != OK)
        reply_failure(exchange, &error);
    if (exchange->reply == NULL)
        return MHD_YES;

    bool asks_first = http_request_header(&exchange->request, MHD_HTTP_HEADER_EXPECT) != NULL;
    return asks_first || declared_bytes(exchange) > DROPPED_BYTES_MAX ? send_reply(server, exchange) : MHD_YES;
}

/* libmicrohttpd cannot send a reply in the middle of a body. It can only read on, or hang up. */
static enum MHD_Result on_piece(struct http_server *server, struct http_exchange *exchange, struct bytes piece)
{
    struct error error;

    if (exchange->reply != NULL)
        exchange->dropped_bytes += piece.length;
    else if (keep_piece(server, exchange, piece, &error) != OK)
        reply_failure(exchange, &error);
    return exchange->dropped_bytes <= DROPPED_BYTES_MAX ? MHD_YES : MHD_NO;
}

static enum MHD_Result on_end(struct http_server *server, struct http_exchange *exchange)
{
    struct error error;

    if (exchange->reply == NULL) {
        if (dispatch(server, exchange, &error) == OK)
            return MHD_YES;
        reply_failure(exchange, &error);
    }
    return send_reply(server, exchange);
}

/* The one place where libmicrohttpd shows the query as it was sent. */
static void *on_target(void *context, const char *target, struct MHD_Connection *connection)
{
    struct http_server *server = context;

    return http_exchange_open(connection, &server->streams, target != NULL ? target : "");
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data, size_t *data_length,
                                  void **slot)
{
    struct http_server *server = context;
    struct http_exchange *exchange = *slot;
    struct bytes piece = {(const uint8_t *)data, *data_length};

    (void)connection, (void)version;
    if (!exchange->has_head)
        return on_head(server, exchange, method, path);
    *data_length = 0;
    return piece.length > 0 ? on_piece(server, exchange, piece) : on_end(server, exchange);
}

static void on_finished(void *context, struct MHD_Connection *connection, void **slot,
                        enum MHD_RequestTerminationCode reason)
{
    struct http_server *server = context;
    struct http_exchange *exchange = *slot;

    (void)connection, (void)reason;
    if (exchange == NULL)
        return;
    server->held_body_bytes -= exchange->body.length;
    if (exchange->dispatched) {
        pthread_mutex_lock(&server->lock);
        if (--server->unanswered == 0)
            pthread_cond_signal(&server->all_answered);
        pthread_mutex_unlock(&server->lock);
    }
    if (exchange->reply != NULL)
        MHD_destroy_response(exchange->reply);
    http_exchange_release(exchange);
    *slot = NULL;
}

/* libmicrohttpd would decode a path before it is split. */
static size_t leave_encoded(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context, (void)connection;
    return strlen(text);
}

/* Connections must leave descriptors for the database and the files that handlers open. The usual soft limit of 1024
 * is only for programs that use select, so it is raised. */
static unsigned connections_max(void)
{
    struct rlimit files;

    INVARIANT(getrlimit(RLIMIT_NOFILE, &files) == 0);
    struct rlimit raised = {files.rlim_max < WANTED_FILES ? files.rlim_max : WANTED_FILES, files.rlim_max};
    if (raised.rlim_cur > files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;
    return files.rlim_cur / 2 < HTTP_CONNECTIONS_MAX ? (unsigned)(files.rlim_cur / 2) : HTTP_CONNECTIONS_MAX;
}

static enum status start(struct http_server *server, const struct http_server_settings *settings, struct error *error)
{
    const char *upload_folder = settings->upload_folder != NULL ? settings->upload_folder : path_temporary_folder();
    const struct http_front *front = &settings->front;
    bool has_tls = front->tls_certificate != NULL;
    struct http_listener listener;
    bool is_private;

    server->site = (struct http_site){.routes = settings->routes,
                                      .route_count = settings->route_count,
                                      .fallback = settings->fallback,
                                      .has_tls = has_tls};
    server->service = settings->service;
    server->callers = http_callers_make(&server->arena, settings->limits);
    server->upload_folder = path_absolute(&server->arena, upload_folder);
    if (settings->front.public_url != NULL)
        TRY_IN(http_url_split(&server->arena, settings->front.public_url, &server->site.public_url, error), error,
               "the public URL");
    TRY(http_server_is_private(&server->arena, settings, &is_private, error));
    server->monitor = http_monitor_make(&server->arena, settings, is_private);
    server->drain_s = front->drain_s;
    TRY(http_workers_open(run_handler, server, &server->workers, error));
    TRY(http_listen(&server->arena, settings->front.listen, &listener, error));
    server->url = has_tls ? text_format(&server->arena, "https%s", listener.url + strlen("http")) : listener.url;

    const struct MHD_OptionItem tls[] = {{MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)front->tls_certificate},
                                         {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)front->tls_key},
                                         {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
                                         {MHD_OPTION_END, 0, NULL}};

    /* The socket is the daemon's from here, even if it fails to start: after some failures it has closed it. */
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (has_tls ? MHD_USE_TLS : 0U),
        0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener.fd,
        MHD_OPTION_URI_LOG_CALLBACK, on_target, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_finished, server,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, NULL,
        MHD_OPTION_CONNECTION_LIMIT, connections_max(),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)HTTP_IDLE_S_MAX,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)(settings->fallback != NULL ? PROXY_CONNECTION_BYTES : CONNECTION_BYTES),
        MHD_OPTION_ARRAY, has_tls ? tls : &tls[COUNT_OF(tls) - 1],
        MHD_OPTION_END);
    // clang-format on
    if (server->daemon == NULL && has_tls)
        return FAIL_HINT(error, ERR_INPUT, "BAD_CERTIFICATE", "both must be PEM, and the key must have no passphrase",
                         "tls_certificate and tls_key cannot be used together");
    return server->daemon != NULL ? OK : FAIL_SYSTEM(error, "cannot start a server on %s", settings->front.listen);
}

enum status http_server_open(const struct http_server_settings *settings, struct http_server **out, struct error *error)
{
    struct http_server *server = calloc(1, sizeof *server);

    INVARIANT(server != NULL);
    INVARIANT(pthread_mutex_init(&server->lock, NULL) == 0 && pthread_cond_init(&server->all_answered, NULL) == 0);
    INVARIANT(pthread_mutex_init(&server->streams.lock, NULL) == 0);

    enum status status = start(server, settings, error);
    if (status != OK) {
        http_server_close(server);
        return status;
    }
    *out = server;
    return OK;
}

enum status http_server_is_private(struct arena *arena, const struct http_server_settings *settings, bool *out,
                                   struct error *error)
{
    struct http_url url = {.host = "localhost"};

    if (settings->front.public_url != NULL)
        TRY_IN(http_url_split(arena, settings->front.public_url, &url, error), error, "the public URL");
    TRY(http_listen_is_loopback(arena, settings->front.listen, out, error));
    *out = *out && settings->limits.proxy_count == 0 && http_host_is_loopback(url.host);
    return OK;
}

const char *http_server_url(const struct http_server *server)
{
    return server->url;
}

/* With the lock held. */
static void await_none(struct http_server *server, const size_t *count, int64_t limit_s)
{
    struct timespec deadline;

    INVARIANT(clock_gettime(CLOCK_MONOTONIC, &deadline) == 0);
    deadline.tv_sec += limit_s;
    while (*count > 0 && pthread_cond_clockwait(&server->all_answered, &server->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
}

void http_server_close(struct http_server *server)
{
    if (server == NULL)
        return;

    pthread_mutex_lock(&server->lock);
    server->closing = true;
    if (server->drain_s > 0 && server->unhandled > 0) {
        log_info("stopping once %zu running request%s over", server->unhandled,
                 server->unhandled == 1 ? " is" : "s are");
        await_none(server, &server->unhandled, server->drain_s);
    }
    server->is_overdue = true;
    pthread_mutex_unlock(&server->lock);
    http_workers_close(server->workers);
    http_streams_end(&server->streams);

    /* A handler that has done its work should be able to say so, but a client that does not read cannot hold us up. */
    pthread_mutex_lock(&server->lock);
    await_none(server, &server->unanswered, LAST_REPLIES_WAIT_S);
    pthread_mutex_unlock(&server->lock);
    if (server->daemon != NULL)
        MHD_stop_daemon(server->daemon);
    pthread_mutex_destroy(&server->streams.lock);
    pthread_cond_destroy(&server->all_answered);
    pthread_mutex_destroy(&server->lock);
    arena_reset(&server->arena);
    free(server);
}
