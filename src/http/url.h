/* URLs and host names, for this folder alone. The functions that others need are declared in client.h. */
#ifndef TALLYROD_HTTP_URL_H
#define TALLYROD_HTTP_URL_H

#include <jansson.h>

#include "base/bytes.h"

struct http_url {
    const char *host;   /* an IPv6 address keeps its brackets */
    const char *origin; /* as a browser writes it: with no port if it is the scheme's own */
};

/* Only http and https. The error does not repeat the text, which may hold a key. */
MUST_USE enum status http_url_split(struct arena *arena, const char *text, struct http_url *out, struct error *error);

/* Where a link leads from `base`, which may be NULL, without its fragment. NULL unless that is an http or https URL. */
const char *http_url_resolve(struct arena *arena, const char *base, const char *link);
/* Adds an object's members to the query. A value that is not a text is written as JSON, and null is left out. */
const char *http_url_with_query(struct arena *arena, const char *url, json_t *parameters);

/* What comes before the port, if there is one, in HOST:PORT or [IPv6]:PORT. */
const char *http_host_of(struct arena *arena, const char *authority);
bool http_host_is_address(const char *host);
bool http_host_is_loopback(const char *host);

#endif
