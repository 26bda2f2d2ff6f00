#include "http/admit.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "http/monitor.h"

static bool is_same_name(const char *name, const char *other)
{
    return other != NULL && strcasecmp(name, other) == 0;
}

/* A page that has pointed its own name at this machine sends that name as Host. One that asks for this machine by
 * its address sends its own Origin. */
static enum status check_host_and_origin(const struct http_site *site, const struct http_request *request,
                                         struct error *error)
{
    const char *authority = http_request_header(request, MHD_HTTP_HEADER_HOST);
    const char *origin = http_request_header(request, MHD_HTTP_HEADER_ORIGIN);

    if (authority == NULL)
        return FAIL(error, ERR_INPUT, "HOST_MISSING", "the request has no Host header");

    const char *host = http_host_of(request->arena, authority);
    if (!http_host_is_address(host) && !is_same_name(host, "localhost") && !is_same_name(host, site->public_url.host))
        return FAIL_HINT(error, ERR_DENIED, "HOST_NOT_ALLOWED",
                         "use its IP address, or have its owner set a public URL with this name",
                         "this server does not answer to the name \"%s\"", host);
    if (origin != NULL &&
        !is_same_name(origin, text_format(request->arena, "%s://%s", site->has_tls ? "https" : "http", authority)) &&
        !is_same_name(origin, site->public_url.origin))
        return FAIL_HINT(error, ERR_DENIED, "ORIGIN_NOT_ALLOWED",
                         "call it from a program, or from one of its own pages",
                         "this server does not answer pages from \"%s\"", origin);
    return OK;
}

struct segments {
    const char **at;
    size_t count;
};

/* Split before it is decoded, so that %2F stays within its segment. */
static enum status split_path(struct arena *arena, const char *path, struct segments *out, struct error *error)
{
    size_t slash_count = 0;

    for (const char *character = path; *character != '\0'; character++)
        slash_count += *character == '/';
    *out = (struct segments){.at = ARENA_NEW(arena, const char *, slash_count + 1)};
    for (char *rest = text_format(arena, "%s", path); rest != NULL; out->count++)
        TRY(http_decode(arena, strsep(&rest, "/"), &out->at[out->count], error));
    return OK;
}

static bool matches(struct arena *arena, const char *pattern, struct segments path,
                    const struct http_pair **out_parameters)
{
    for (size_t i = 0; i < path.count; i++) {
        size_t length = strcspn(pattern, "/");

        if (pattern[0] == '{' && path.at[i][0] != '\0')
            http_pair_add(arena, out_parameters, text_format(arena, "%.*s", (int)length - 2, pattern + 1), path.at[i]);
        else if (strncmp(pattern, path.at[i], length) != 0 || path.at[i][length] != '\0')
            return false;
        if (pattern[length] == '\0')
            return i + 1 == path.count;
        pattern += length + 1;
    }
    return false;
}

/* Leaves the exchange without a route if none fits. `other_methods` then has those that the path does take. */
static void find_route(const struct http_site *site, struct http_exchange *exchange, const char *method,
                       struct segments path, struct buffer *other_methods)
{
    for (size_t i = 0; i < site->route_count + HTTP_OWN_ROUTE_COUNT; i++) {
        const struct http_route *route =
            i < site->route_count ? &site->routes[i] : &HTTP_OWN_ROUTES[i - site->route_count];
        const struct http_pair *parameters = NULL;

        if (!matches(&exchange->arena, route->pattern, path, &parameters))
            continue;
        if (text_equal(route->method, method)) {
            exchange->route = route;
            exchange->parameters = parameters;
            return;
        }
        buffer_format(other_methods, "%s%s", other_methods->length > 0 ? ", " : "", route->method);
    }
}

static void refuse_unrouted(struct http_exchange *exchange, const char *method, const char *path,
                            const char *other_methods)
{
    struct error error;

    if (other_methods[0] == '\0') {
        error_set(&error, ERR_NOT_FOUND, "ROUTE_NOT_FOUND", "there is nothing at %s", path);
        error_set_hint(&error, "check the path, and that this is the service that you meant");
        http_reply_error(exchange, &error);
    } else {
        error_set(&error, ERR_INPUT, "METHOD_NOT_ALLOWED", "%s does not take %s", path, method);
        error_set_hint(&error, "use %s", other_methods);
        http_reply_problem(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, &error);
        http_reply_add_header(exchange, MHD_HTTP_HEADER_ALLOW, other_methods);
    }
}

void http_admit(const struct http_site *site, struct http_exchange *exchange, const char *method, const char *path)
{
    const union MHD_ConnectionInfo *head =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);
    struct buffer other_methods = {.arena = &exchange->arena};
    struct segments segments;
    struct error error;

    if (http_exchange_read_head(exchange, &error) != OK ||
        check_host_and_origin(site, &exchange->request, &error) != OK ||
        split_path(&exchange->arena, path, &segments, &error) != OK) {
        http_reply_error(exchange, &error);
    } else if (head != NULL && head->header_size > HTTP_HEADER_BYTES_MAX) {
        error_set(&error, ERR_TOO_LARGE, "HEADERS_TOO_LARGE", "the request's headers are over the limit of %s",
                  text_size(HTTP_HEADER_BYTES_MAX).text);
        http_reply_problem(exchange, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE, &error);
    } else {
        /* libmicrohttpd leaves the body out of the reply to HEAD. */
        find_route(site, exchange, text_equal(method, "HEAD") ? "GET" : method, segments, &other_methods);
        if (exchange->route == NULL)
            exchange->route = site->fallback;
        if (exchange->route == NULL)
            refuse_unrouted(exchange, method, path, buffer_text(&other_methods));
    }
}
