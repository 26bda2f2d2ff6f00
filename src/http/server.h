/* An HTTP server. One thread waits on every connection and gathers requests. A bounded pool of workers runs the
 * handlers, which may block. When the queue is full, the answer is 503 with Retry-After.
 *
 * So that a web page cannot reach a service on this machine, Host must be an IP address, localhost, or the host of
 * `public_url`, and an Origin, if there is one, must be the server's own. */
#ifndef TALLYROD_HTTP_SERVER_H
#define TALLYROD_HTTP_SERVER_H

#include <jansson.h>

#include "base/spool.h"

enum {
    HTTP_HEADER_BYTES_MAX = 32 << 10,
    HTTP_WORKERS = 32,
    HTTP_LINGERING_WORKERS_MAX = 480, /* more, in the place of those that linger */
    HTTP_QUEUED_REQUESTS_MAX = 256,
    HTTP_HELD_BODY_BYTES_MAX = 128 << 20, /* all the bodies in memory together; more is 503 */
    HTTP_CONNECTIONS_MAX = 4096,          /* or half of `ulimit -n`; more wait to be accepted */
    HTTP_PROXIES_MAX = 8,
    HTTP_BURST_S = 10,    /* a caller may make this many seconds' worth of requests at once */
    HTTP_IDLE_S_MAX = 60, /* a connection's; the time that a handler takes does not count */
};

struct http_request {
    struct arena *arena; /* reset once the reply has been sent */
    struct bytes body;   /* whole, for a route that does not take uploads */
    int upload_fd;       /* for one that does: a nameless file, which the arena closes */
    struct spool *spool; /* for the fallback route */
    const char *method;
    const char *target; /* the path and the query, as they were sent */
    const char *caller; /* its IP address; for IPv6, its /64 */
    struct http_exchange *exchange;
};

/* A list of headers. */
struct http_pair {
    const char *name;
    const char *value;
    const struct http_pair *next;
};

/* The last to be sent comes first. */
const struct http_pair *http_request_headers(const struct http_request *request);
/* A handler that is about to wait for something slow, such as a block, says so, and says when it is over. If the wait
 * lasts while requests are queued, another thread takes its worker's place. */
void http_request_linger(struct http_request *request, bool is_waiting);
/* False once the caller has hung up. */
bool http_request_is_awaited(const struct http_request *request);
/* Each is NULL if absent. The text may be any bytes but NUL. */
const char *http_request_header(const struct http_request *request, const char *name);
const char *http_request_query(const struct http_request *request, const char *name);
const char *http_request_bearer(const struct http_request *request);
/* Whether its bearer is this token, found in constant time. False for a NULL token. */
bool http_request_has_token(const struct http_request *request, const char *token);
/* The segment that matched {name} in the route's pattern. */
const char *http_request_parameter(const struct http_request *request, const char *name);
/* The whole query, as an object of texts. */
MUST_USE enum status http_request_query_json(const struct http_request *request, json_t **out, struct error *error);
/* The body as JSON, whatever its Content-Type says. */
MUST_USE enum status http_request_json(struct http_request *request, json_t **out, struct error *error);

/* A handler ends with one of these, which return OK. */
MUST_USE enum status http_reply_json(struct http_request *request, unsigned status_code, const json_t *body);
MUST_USE enum status http_reply_problem_json(struct http_request *request, unsigned status_code, const json_t *body);
/* For JSON that is written already. The text must be in the request's arena. */
MUST_USE enum status http_reply_json_text(struct http_request *request, unsigned status_code, const char *text);
/* For a failure whose status code is not that of its `enum status`. */
MUST_USE enum status http_reply_failure(struct http_request *request, unsigned status_code, const struct error *error);
MUST_USE enum status http_reply_empty(struct http_request *request, unsigned status_code);
/* Streams a file as an attachment that a browser will never run. The caller keeps `fd`. */
MUST_USE enum status http_reply_file(struct http_request *request, int fd, struct error *error);
/* Someone else's reply, which gets none of our usual headers. */
MUST_USE enum status http_reply_relayed(struct http_request *request, unsigned status_code, const struct spool *body,
                                        struct error *error);

/* A 200 with bytes that last as long as the request's arena. */
void http_reply_static(struct http_request *request, const char *type, struct bytes body);

/* Adds a header to the reply that one of those has made. */
void http_reply_header(struct http_request *request, const char *name, const char *value);
/* The same for someone else's header, which is dropped if it cannot be sent. */
void http_reply_relay_header(struct http_request *request, const char *name, const char *value);

struct http_route {
    const char *method;
    const char *pattern; /* "/marketplace/jobs/{id}" */
    /* A failure is answered as application/problem+json. */
    enum status (*handle)(void *service, struct http_request *request, struct error *error);
    /* If not 0, the body is streamed to disk, up to this size. Otherwise it may be JSON_BYTES_MAX. */
    uint64_t upload_bytes_max;
};

/* For each caller. A caller over one gets 429 with Retry-After. What is left zero is not limited. */
struct http_limits {
    uint64_t requests_per_s;
    uint64_t upload_bytes_per_day;
    const char *exempt_token; /* whose bearer has no limits */
    size_t proxy_count;       /* in front of the server, each of which adds an address to X-Forwarded-For */
};

/* How a server meets the world, which its operator chooses. Each text but the first may be NULL. */
struct http_front {
    const char *listen; /* HOST:PORT or [IPv6]:PORT. Port 0 takes any that is free. */
    const char *public_url;
    const char *tls_certificate; /* with the key, as PEM */
    const char *tls_key;
    const char *metrics_token; /* without one, only a private server shows its metrics */
    int64_t drain_s;           /* how long requests may go on once it is closing */
};

/* Every server also answers GET /live, /ready and /metrics. */
struct http_server_settings {
    struct http_front front;
    const char *upload_folder;       /* NULL for the temporary folder */
    const struct http_route *routes; /* the first that fits is taken; they must outlive the server */
    size_t route_count;
    const struct http_route *fallback; /* for every other method and path, with its body in a spool; or NULL */
    void *service;                     /* for the handlers, which run on several threads at once */
    struct http_limits limits;
    /* For /ready, and to add to /metrics. Either may be NULL. */
    enum status (*check_ready)(void *service, struct arena *arena, struct error *error);
    enum status (*measure)(void *service, struct buffer *text, struct error *error);
};

/* Whether only this machine can reach such a server, as far as its settings tell. */
MUST_USE enum status http_server_is_private(struct arena *arena, const struct http_server_settings *settings, bool *out,
                                            struct error *error);

struct http_server;

/* It is serving when this returns. A port in use is ERR_CONFLICT, with the code PORT_IN_USE. */
MUST_USE enum status http_server_open(const struct http_server_settings *settings, struct http_server **out,
                                      struct error *error);
const char *http_server_url(const struct http_server *server); /* with the port that it got */
/* New requests get 503 at once. After `drain_s` so do those that are still queued, and running handlers are asked to
 * stop: until then they do not see that the process has been. NULL is allowed. */
void http_server_close(struct http_server *server);

/* Fails as http_server_open would, for a port that another program is about to be given. */
MUST_USE enum status http_check_listen(const char *listen, struct error *error);
/* Whether only this machine could reach a server that listened there. */
MUST_USE enum status http_listen_is_loopback(struct arena *arena, const char *listen, bool *out, struct error *error);

#endif
