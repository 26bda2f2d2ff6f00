/* An HTTP client that keeps its connections, and may be used by several threads at once. It speaks http and https
 * only, follows no redirect unasked, and never sends a loopback request through a proxy. Its errors name a URL by
 * scheme, host and port alone, since the rest often holds an API key. */
#ifndef TALLYROD_HTTP_CLIENT_H
#define TALLYROD_HTTP_CLIENT_H

#include <jansson.h>

#include "base/spool.h"
#include "http/guard.h"

enum { HTTP_SENT_HEADER_BYTES_MAX = 8 << 10, HTTP_REPLY_BYTES_MAX = 64 << 20, HTTP_REDIRECTS_MAX = 5 };

struct http_client;

/* Before libcurl 7.84, two threads must not open or close clients at the same moment. */
struct http_client *http_client_open(void);
void http_client_close(struct http_client *client); /* NULL is allowed */

/* A body that is streamed from part of a regular file, between two runs of bytes. */
struct http_upload {
    const char *content_type; /* default: application/octet-stream */
    struct bytes before;
    int fd;
    uint64_t offset;
    uint64_t size_bytes;
    struct bytes after;
};

struct http_result {
    unsigned status_code;
    struct bytes body;
    const char *headers;   /* as they came, trailers too */
    int64_t retry_after_s; /* 0 if the reply did not say */
};

/* Takes a reply as it comes, whatever its status and length. Its failure ends the call, and is the call's. */
struct http_receiver {
    enum status (*begin)(void *context, const struct http_result *head, struct error *error); /* the body's context */
    struct sink body;
    bool times_stalls; /* the timeout starts again at each piece; `begin` may set it */
};

/* What is left zero is not sent, or has its default. */
struct http_call {
    const char *service; /* for errors: "the wallet" */
    const char *method;  /* default: POST with a body, GET without */
    const char *url;
    const char *bearer;
    const char *authorization; /* the header's whole value, in place of `bearer` */
    const char *idempotency_key;
    const char *const *headers; /* more, as NULL-terminated lines */
    const json_t *json;         /* sent as json_compact gives it */
    const int *upload_fd;       /* a regular file, streamed from its start */
    const int *download_fd;     /* a regular file, emptied and then given the body of a 2xx reply */
    uint64_t reply_bytes_max;   /* default: JSON_BYTES_MAX. Only a download may pass HTTP_REPLY_BYTES_MAX. */
    int64_t timeout_ms;         /* of one try; for an upload or a download, of a stall. Default: 10 s */
    /* How many more times to try after no answer, or a 408, 429, 502, 503 or 504. The pause doubles from 100 ms, with
     * jitter, or is what Retry-After asks, up to 10 s. A refused connection is given up on within 2 s. Only for a
     * request that is safe to repeat. Even with 0, libcurl repeats one whose kept connection closes unanswered. */
    unsigned retries;
    const struct http_upload *upload; /* in place of `upload_fd` */
    /* The least average speed of an upload or a download, which is given `timeout_ms` to start. */
    uint64_t bytes_per_s_min;
    /* For a URL that a stranger chose. The call then makes a connection of its own, through no proxy. If the guard
     * refuses all of the host's addresses: ERR_INPUT, with the code ADDRESS_NOT_ALLOWED. */
    const struct http_guard *guard;
    /* Has a GET follow redirects, under this guard and without its token or headers. */
    const struct http_guard *redirect_guard;

    const struct spool *body; /* sent as it is, with no type but what `headers` has */
    struct http_receiver *receiver;
    /* It is someone else's request: its path is not tidied, it gets no headers of ours, and theirs are not limited. */
    bool is_relayed;
    bool is_sent_once; /* not even libcurl repeats it */
};

/* The value of the first header or trailer with that name, in any case, or NULL. */
const char *http_result_header(struct arena *arena, const struct http_result *result, const char *name);
/* Steps through such text as a result's `headers`. False at its end. */
bool http_headers_next(struct arena *arena, const char **cursor, const char **out_name, const char **out_value);
/* For a call's `headers`: one line, whose value may be empty; and two lists as one. */
const char *http_header_line(struct arena *arena, const char *name, const char *value);
const char *const *http_headers_join(struct arena *arena, const char *const *first, const char *const *second);
bool http_is_success(unsigned status_code);

/* OK means that there was an answer, whatever its status. No answer is ERR_UNREACHABLE, with the code UNREACHABLE; a
 * longer one than the limit is ERR_TOO_LARGE. Gives up at once when the process is asked to stop. */
MUST_USE enum status http_fetch(struct http_client *client, struct arena *arena, const struct http_call *call,
                                struct http_result *out, struct error *error);
/* For our own services. A 2xx gives its JSON (json_null for no body, or a download). A problem document becomes the
 * error that the handler had, but for ERR_STOPPED, which becomes ERR_UNREACHABLE. Anything else is ERR_REMOTE, or
 * ERR_UNREACHABLE for a status that would be retried. */
MUST_USE enum status http_fetch_json(struct http_client *client, struct arena *arena, const struct http_call *call,
                                     json_t **out, struct error *error);
/* Its second half, for a caller that also wants the reply as it came. */
MUST_USE enum status http_read_json(struct arena *arena, const struct http_call *call, struct http_result result,
                                    json_t **out, struct error *error);

/* For errors: "the wallet at http://127.0.0.1:8547". */
const char *http_call_describe(struct arena *arena, const struct http_call *call);
/* Checks for an http or https URL, and gives it without a last slash. */
MUST_USE enum status http_url_parse(struct arena *arena, const char *text, const char **out, struct error *error);
/* Whether it is https, or stays on this machine. */
bool http_url_is_confidential(struct arena *arena, const char *url);
/* Scheme, host and port: what is safe to show. */
const char *http_url_origin(struct arena *arena, const char *url);

#endif
