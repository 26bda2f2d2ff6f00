#include "http/monitor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "crypto/hash.h"
#include "http/metrics.h"

#define REQUEST_ID_HEADER "X-Request-Id"

static const int64_t BUCKETS_MS[] = {5, 25, 100, 250, 1000, 2500, 10000, 60000};

enum { CLASS_COUNT = 6 };

struct tally {
    const struct http_route *route; /* NULL for requests that fit none */
    _Atomic int64_t by_class[CLASS_COUNT];
    _Atomic int64_t by_bucket[COUNT_OF(BUCKETS_MS) + 1];
    _Atomic int64_t total_ms;
};

struct http_monitor {
    struct http_server_settings settings;
    bool is_private;
    int64_t started_s;
    uint64_t next_id;
    struct tally *tallies;
    size_t tally_count;
};

static bool is_operator(const struct http_monitor *monitor, const struct http_request *request)
{
    const char *token = monitor->settings.front.metrics_token;

    return token != NULL ? http_request_has_token(request, token) : monitor->is_private;
}

static enum status get_live(void *monitor, struct http_request *request, struct error *error)
{
    (void)monitor, (void)error;
    return http_reply_json_text(request, 200, "{\"status\":\"live\"}");
}

/* The cause can name a database's host, so a stranger gets only its code. */
static enum status get_ready(void *service, struct http_request *request, struct error *error)
{
    const struct http_monitor *monitor = service;
    const struct http_server_settings *settings = &monitor->settings;
    struct error cause;

    if (settings->check_ready == NULL || settings->check_ready(settings->service, request->arena, &cause) == OK)
        return http_reply_json_text(request, 200, "{\"status\":\"ready\"}");
    error_set(error, ERR_UNREACHABLE, "NOT_READY", "%s", is_operator(monitor, request) ? cause.detail : cause.code);
    return http_reply_failure(request, 503, error);
}

static const char *labels_of(struct arena *arena, const struct tally *tally)
{
    const struct http_route *route = tally->route;

    return text_format(arena, "method=\"%s\",route=\"%s\"", route != NULL ? route->method : "",
                       route != NULL ? route->pattern : "");
}

static void add_counts(struct buffer *text, const struct tally *tally)
{
    for (int class = 1; class < CLASS_COUNT; class ++) {
        if (tally->by_class[class] > 0)
            buffer_format(text, "tallyrod_http_requests_total{%s,status=\"%dxx\"} %" PRId64 "\n",
                          labels_of(text->arena, tally), class, tally->by_class[class]);
    }
}

static void add_histogram(struct buffer *text, const struct tally *tally)
{
    static const char name[] = "tallyrod_http_request_duration_seconds";
    const char *labels = labels_of(text->arena, tally);
    struct buffer lines = {.arena = text->arena};
    int64_t count = 0;

    for (size_t i = 0; i < COUNT_OF(tally->by_bucket); i++) {
        count += tally->by_bucket[i];
        buffer_format(&lines, "%s_bucket{%s,le=\"%s\"} %" PRId64 "\n", name, labels,
                      i < COUNT_OF(BUCKETS_MS) ? text_format(text->arena, "%g", (double)BUCKETS_MS[i] / 1000) : "+Inf",
                      count);
    }
    if (count > 0)
        buffer_format(text, "%s%s_sum{%s} %.3f\n%s_count{%s} %" PRId64 "\n", buffer_text(&lines), name, labels,
                      (double)tally->total_ms / 1000, name, labels, count);
}

/* A service that cannot measure itself must not take the other figures away, just when they are wanted. */
static enum status get_metrics(void *service, struct http_request *request, struct error *error)
{
    const struct http_monitor *monitor = service;
    const struct http_server_settings *settings = &monitor->settings;
    struct buffer text = {.arena = request->arena};

    if (!is_operator(monitor, request))
        return FAIL_HINT(error, ERR_UNAUTHORIZED, "TOKEN_REQUIRED", "set metrics_token, and send it as a bearer token",
                         "the metrics are for this server's operator");
    metrics_add_process(&text, monitor->started_s);
    metrics_declare(&text, "tallyrod_http_requests_total", "counter", "Requests answered.");
    for (size_t i = 0; i < monitor->tally_count; i++)
        add_counts(&text, &monitor->tallies[i]);
    metrics_declare(&text, "tallyrod_http_request_duration_seconds", "histogram", "Until the reply began.");
    for (size_t i = 0; i < monitor->tally_count; i++)
        add_histogram(&text, &monitor->tallies[i]);

    bool is_whole = settings->measure == NULL || settings->measure(settings->service, &text, error) == OK;
    metrics_add(&text, "tallyrod_store_up", "gauge", "Whether its store could be read for these figures.", is_whole);
    http_reply_static(request, "text/plain; version=0.0.4; charset=utf-8", buffer_bytes(&text));
    return OK;
}

const struct http_route HTTP_OWN_ROUTES[HTTP_OWN_ROUTE_COUNT] = {
    {"GET", "/live", get_live, 0},
    {"GET", "/ready", get_ready, 0},
    {"GET", "/metrics", get_metrics, 0},
};

bool http_monitor_owns(const struct http_route *route)
{
    for (size_t i = 0; i < HTTP_OWN_ROUTE_COUNT; i++) {
        if (route == &HTTP_OWN_ROUTES[i])
            return true;
    }
    return false;
}

struct http_monitor *http_monitor_make(struct arena *arena, const struct http_server_settings *settings,
                                       bool is_private)
{
    struct http_monitor *monitor = ARENA_NEW(arena, struct http_monitor, 1);
    struct tally *tally = ARENA_NEW(arena, struct tally, settings->route_count + HTTP_OWN_ROUTE_COUNT + 2);

    *monitor = (struct http_monitor){.settings = *settings,
                                     .is_private = is_private,
                                     .started_s = clock_now_s(),
                                     .next_id = (uint64_t)hash_to_slot(hash_random()),
                                     .tallies = tally};
    for (size_t i = 0; i < settings->route_count; i++)
        tally++->route = &settings->routes[i];
    for (size_t i = 0; i < HTTP_OWN_ROUTE_COUNT; i++)
        tally++->route = &HTTP_OWN_ROUTES[i];
    if (settings->fallback != NULL)
        tally++->route = settings->fallback;
    monitor->tally_count = (size_t)(tally - monitor->tallies) + 1;
    return monitor;
}

void http_monitor_begin(struct http_monitor *monitor, struct http_exchange *exchange)
{
    static const char plain[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";
    const char *given = http_request_header(&exchange->request, REQUEST_ID_HEADER);
    size_t length = given != NULL ? strspn(given, plain) : 0;

    exchange->began_ms = clock_monotonic_ms();
    if (length > 0 && length < sizeof exchange->id && given[length] == '\0')
        text_copy(exchange->id, sizeof exchange->id, given);
    else
        (void)snprintf(exchange->id, sizeof exchange->id, "%016" PRIx64, monitor->next_id++);
}

/* The route's pattern and not the path, which is a stranger's text and may hold a secret. */
void http_monitor_end(struct http_monitor *monitor, struct http_exchange *exchange)
{
    const struct http_route *route = exchange->route;
    int64_t spent_ms = clock_monotonic_ms() - exchange->began_ms;
    struct tally *tally = monitor->tallies;
    size_t bucket = 0;

    while (tally->route != route && tally->route != NULL)
        tally++;
    while (bucket < COUNT_OF(BUCKETS_MS) && spent_ms > BUCKETS_MS[bucket])
        bucket++;
    tally->by_class[exchange->status_code / 100 % CLASS_COUNT]++;
    tally->by_bucket[bucket]++;
    tally->total_ms += spent_ms;
    if (MHD_get_response_header(exchange->reply, REQUEST_ID_HEADER) == NULL)
        (void)MHD_add_response_header(exchange->reply, REQUEST_ID_HEADER, exchange->id);
    if (!http_monitor_owns(route))
        log_request((struct logged_request){exchange->id, route != NULL ? route->method : "",
                                            route != NULL ? route->pattern : "", exchange->status_code, spent_ms});
}
