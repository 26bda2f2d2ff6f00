/* What an operator sees of a server: the count and the log of its requests, /ready and /metrics. For this folder alone.
 */
#ifndef TALLYROD_HTTP_MONITOR_H
#define TALLYROD_HTTP_MONITOR_H

#include "http/exchange.h"

struct http_monitor;

/* Their handlers take the monitor as their service. The first is /live, which needs no worker. */
extern const struct http_route HTTP_OWN_ROUTES[];
enum { HTTP_OWN_ROUTE_COUNT = 3 };

struct http_monitor *http_monitor_make(struct arena *arena, const struct http_server_settings *settings,
                                       bool is_private);
bool http_monitor_owns(const struct http_route *route);

/* For the polling thread: once a request's head has been read, and as its reply starts. */
void http_monitor_begin(struct http_monitor *monitor, struct http_exchange *exchange);
void http_monitor_end(struct http_monitor *monitor, struct http_exchange *exchange);

#endif
