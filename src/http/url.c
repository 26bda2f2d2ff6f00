#include "http/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "codec/json.h"
#include "http/client.h"

static void close_url(void *url)
{
    curl_url_cleanup(url);
}

/* Empty if the URL has no such part. */
static const char *part_of(struct arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;

    if (curl_url_get(url, part, &text, CURLU_NO_DEFAULT_PORT) != CURLUE_OK)
        return "";
    arena_defer(arena, curl_free, text);
    return text;
}

/* By libcurl's own parser, so that what is checked here is what it will connect to. */
enum status http_url_split(struct arena *arena, const char *text, struct http_url *out, struct error *error)
{
    static const char hint[] = "write it as http://HOST:PORT or https://HOST/PATH";

    if (strncasecmp(text, "http://", strlen("http://")) != 0 && strncasecmp(text, "https://", strlen("https://")) != 0)
        return FAIL_HINT(error, ERR_INPUT, "BAD_URL", hint, "the URL does not start with http:// or https://");

    CURLU *url = curl_url();
    INVARIANT(url != NULL);
    arena_defer(arena, close_url, url);
    CURLUcode result = curl_url_set(url, CURLUPART_URL, text, 0);
    if (result != CURLUE_OK)
        return FAIL_HINT(error, ERR_INPUT, "BAD_URL", hint, "the URL is not valid (%s)", curl_url_strerror(result));

    const char *port = part_of(arena, url, CURLUPART_PORT);
    out->host = part_of(arena, url, CURLUPART_HOST);
    out->origin = text_format(arena, "%s://%s%s%s", part_of(arena, url, CURLUPART_SCHEME), out->host,
                              port[0] != '\0' ? ":" : "", port);
    return OK;
}

enum status http_url_parse(struct arena *arena, const char *text, const char **out, struct error *error)
{
    char *url = text_trim(arena, text);
    struct http_url parts;

    TRY(http_url_split(arena, url, &parts, error));
    /* A slash that ends a query is part of a value. */
    if (strchr(url, '?') == NULL) {
        for (size_t length = strlen(url); url[length - 1] == '/'; length--)
            url[length - 1] = '\0';
    }
    *out = url;
    return OK;
}

const char *http_url_origin(struct arena *arena, const char *url)
{
    struct http_url parts;
    struct error ignored;

    return http_url_split(arena, url, &parts, &ignored) == OK ? parts.origin : "an invalid URL";
}

const char *http_host_of(struct arena *arena, const char *authority)
{
    const char *colon = strrchr(authority, ':');
    bool has_port = colon != NULL && strchr(colon, ']') == NULL;

    return has_port ? text_format(arena, "%.*s", (int)(colon - authority), authority) : authority;
}

/* An IPv4 address is given in its IPv6 form, ::ffff:a.b.c.d. */
static bool read_address(const char *host, struct in6_addr *out)
{
    char text[INET6_ADDRSTRLEN + 1];
    size_t length = strlen(host);
    struct in_addr unused;

    if (inet_pton(AF_INET, host, &unused) == 1)
        (void)snprintf(text, sizeof text, "::ffff:%s", host);
    else if (length > 2 && length - 2 < sizeof text && host[0] == '[' && host[length - 1] == ']')
        text_copy(text, length - 1, host + 1);
    else
        return false;
    return inet_pton(AF_INET6, text, out) == 1;
}

bool http_host_is_address(const char *host)
{
    struct in6_addr address;

    return read_address(host, &address);
}

bool http_host_is_loopback(const char *host)
{
    static const uint8_t unspecified[4] = {0};
    const char *last_dot = strrchr(host, '.');
    struct in6_addr address;

    if (!read_address(host, &address))
        return strcasecmp(last_dot != NULL ? last_dot + 1 : host, "localhost") == 0;
    /* A connection to 0.0.0.0 or :: also stays on this machine. */
    if (IN6_IS_ADDR_V4MAPPED(&address))
        return address.s6_addr[12] == 127 || memcmp(&address.s6_addr[12], unspecified, sizeof unspecified) == 0;
    return IN6_IS_ADDR_LOOPBACK(&address) || IN6_IS_ADDR_UNSPECIFIED(&address);
}

bool http_url_is_confidential(struct arena *arena, const char *url)
{
    struct http_url parts;
    struct error unreadable;

    return http_url_split(arena, url, &parts, &unreadable) == OK &&
           (text_starts_with(parts.origin, "https:") || http_host_is_loopback(parts.host));
}

static void append_encoded(struct buffer *out, const char *text)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~";

    for (const char *at = text; *at != '\0'; at++) {
        if (strchr(plain, *at) != NULL)
            buffer_append(out, (struct bytes){(const uint8_t *)at, 1});
        else
            buffer_format(out, "%%%02X", (unsigned)(unsigned char)*at);
    }
}

const char *http_url_with_query(struct arena *arena, const char *url, json_t *parameters)
{
    struct buffer out = {.arena = arena};
    size_t length = strcspn(url, "#");
    const char *joint = memchr(url, '?', length) != NULL ? "&" : "?";
    const char *key;
    json_t *value;

    buffer_append(&out, (struct bytes){(const uint8_t *)url, length});
    json_object_foreach (parameters, key, value) {
        if (json_is_null(value))
            continue;
        buffer_append(&out, bytes_from_text(joint));
        append_encoded(&out, key);
        buffer_append(&out, bytes_from_text("="));
        append_encoded(&out, json_is_string(value) ? json_string_value(value) : json_compact(arena, value));
        joint = "&";
    }
    return buffer_text(&out);
}

const char *http_url_resolve(struct arena *arena, const char *base, const char *link)
{
    CURLU *parts = curl_url();
    struct http_url unused;
    struct error ignored;
    const char *url = NULL;
    char *text = NULL;

    INVARIANT(parts != NULL);
    link = text_format(arena, "%.*s", (int)strcspn(link, "#"), link);
    if ((base == NULL || curl_url_set(parts, CURLUPART_URL, base, 0) == CURLUE_OK) &&
        (link[0] == '\0' || curl_url_set(parts, CURLUPART_URL, link, 0) == CURLUE_OK) &&
        curl_url_get(parts, CURLUPART_URL, &text, 0) == CURLUE_OK &&
        http_url_split(arena, text, &unused, &ignored) == OK)
        url = text_from_bytes(arena, bytes_from_text(text));
    curl_free(text);
    curl_url_cleanup(parts);
    return url;
}
