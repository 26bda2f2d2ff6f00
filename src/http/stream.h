/* A reply that is sent as it is written: server-sent events, or any bytes. While it has nothing to send it costs
 * no thread. Any thread may write to it. */
#ifndef TALLYROD_HTTP_STREAM_H
#define TALLYROD_HTTP_STREAM_H

#include "http/server.h"

/* A client that falls this far behind is cut off. A writer that can wait stays under it with http_stream_backlog. */
enum { HTTP_STREAM_BACKLOG_BYTES_MAX = 4 << 20 };

struct http_stream;

/* Ends a handler, which must then return OK. The stream is the caller's until it closes it, which it may do after
 * the server has closed. Nothing is sent until the handler returns. */
struct http_stream *http_reply_events(struct http_request *request);

/* For a handler that itself writes someone else's reply, which gets none of our usual headers. `size_bytes` is -1 if it
 * is not known. Add the headers, and call http_reply_start: after that the handler can make no other reply, and must
 * close the stream. */
struct http_stream *http_reply_stream(struct http_request *request, unsigned status_code, int64_t size_bytes);
void http_reply_start(struct http_request *request);
/* Waits while the client is behind. False once it has gone, or the process is asked to stop. */
bool http_stream_write(struct http_stream *stream, struct bytes piece);
/* Closes it so that the client sees that it was cut short. */
void http_stream_abort(struct http_stream *stream);

/* False once the client has gone, or the server has closed. Only a write finds out that a client has gone, so send
 * something every so often. `id` and `name` may be NULL, and neither may hold a line break. */
bool http_stream_send(struct http_stream *stream, const char *id, const char *name, const json_t *data);
/* A comment, which clients ignore. */
bool http_stream_keep_alive(struct http_stream *stream);
size_t http_stream_backlog(struct http_stream *stream);
/* What was written is still sent. */
void http_stream_close(struct http_stream *stream);

#endif
