/* Judges a request by its head, before any of its body is taken. For this folder alone. */
#ifndef TALLYROD_HTTP_ADMIT_H
#define TALLYROD_HTTP_ADMIT_H

#include "http/exchange.h"
#include "http/url.h"

struct http_site {
    const struct http_route *routes;
    size_t route_count;
    const struct http_route *fallback;
    bool has_tls;
    struct http_url public_url; /* its members are NULL if there is none */
};

/* Gives the exchange either its route and parameters, or a reply that refuses it. `path` is still percent-encoded. */
void http_admit(const struct http_site *site, struct http_exchange *exchange, const char *method, const char *path);

#endif
