/* One request and its reply, for this folder alone. It belongs to the server's polling thread, except while its
 * connection is suspended: then it belongs to a worker. A handler that has started its reply keeps the arena and the
 * request, while the polling thread has the reply and the connection. */
#ifndef TALLYROD_HTTP_EXCHANGE_H
#define TALLYROD_HTTP_EXCHANGE_H

#include <microhttpd.h>
#include <pthread.h>

#include "http/server.h"

/* A server's open event streams. */
struct http_streams {
    pthread_mutex_t lock;
    struct http_stream *first;
};

/* Leaves none of their connections suspended, now or later. */
void http_streams_end(struct http_streams *streams);

struct http_exchange {
    struct arena arena;
    struct MHD_Connection *connection;
    int socket; /* open for as long as a handler runs; or -1 */
    struct http_streams *streams;
    struct http_request request;
    const struct http_route *route;
    const struct http_pair *headers;
    const struct http_pair *query;
    const struct http_pair *parameters;

    struct buffer body;
    uint64_t received_bytes;
    uint64_t dropped_bytes; /* of a body that went on coming after it was refused */
    char id[64 + 1];        /* for the log */
    int64_t began_ms;
    bool has_head;
    bool dispatched;
    bool has_started; /* its reply, before its handler has returned */
    struct http_worker *worker;
    _Atomic int owners;

    struct MHD_Response *reply; /* NULL until the answer is known */
    unsigned status_code;
};

struct http_exchange *http_exchange_open(struct MHD_Connection *connection, struct http_streams *streams,
                                         const char *target);
/* The last of its owners frees it. */
void http_exchange_release(struct http_exchange *exchange);

/* Copies the headers and the query, so that a worker never looks into the connection. */
MUST_USE enum status http_exchange_read_head(struct http_exchange *exchange, struct error *error);
void http_pair_add(struct arena *arena, const struct http_pair **list, const char *name, const char *value);
/* Undoes percent-encoding. An encoded NUL is ERR_INPUT, since it would cut the text short. */
MUST_USE enum status http_decode(struct arena *arena, const char *text, const char **out, struct error *error);

/* Each replaces any earlier reply. The first adds no headers, and the second is for a status code that no `enum status`
 * is sent as. */
void http_reply_set_bare(struct http_exchange *exchange, unsigned status_code, struct MHD_Response *reply);
void http_reply_problem(struct http_exchange *exchange, unsigned status_code, const struct error *error);
void http_reply_error(struct http_exchange *exchange, const struct error *error);
void http_reply_add_usual_headers(struct http_exchange *exchange);
void http_reply_add_header(struct http_exchange *exchange, const char *name, const char *value);

#endif
