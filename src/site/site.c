#include "site/site.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text.h"
#include "http/client.h"

static const char *const SITE_NAMES[] = {[SITE_NODE] = "node", [SITE_WALLET] = "wallet"};

static void reply_file(struct http_request *request, const char *name, const char *type)
{
    const char *encodings = http_request_header(request, "Accept-Encoding");
    bool takes_gzip = encodings != NULL && strstr(encodings, "gzip") != NULL;

    http_reply_static(request, type,
                      embedded_file(text_format(request->arena, "web/%s%s", name, takes_gzip ? ".gz" : "")));
    http_reply_header(request, "Vary", "Accept-Encoding");
    if (takes_gzip)
        http_reply_header(request, "Content-Encoding", "gzip");
    http_reply_header(request, "Cross-Origin-Resource-Policy", "same-origin");
}

enum status site_reply_page(struct http_request *request, enum site site, const char *other_url, struct error *error)
{
    struct arena *arena = request->arena;

    (void)error;
    reply_file(request, text_format(arena, "%s.html", SITE_NAMES[site]), "text/html; charset=utf-8");
    http_reply_header(request, "Content-Security-Policy",
                      text_format(arena,
                                  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
                                  " connect-src 'self'%s%s; base-uri 'none'; form-action 'none';"
                                  " frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
                                  other_url != NULL ? " " : "",
                                  other_url != NULL ? http_url_origin(arena, other_url) : ""));
    http_reply_header(request, "Cross-Origin-Opener-Policy", "same-origin");
    http_reply_header(request, "Referrer-Policy", "same-origin");
    return OK;
}

enum status site_reply_asset(struct http_request *request, enum site site, struct error *error)
{
    const char *name = http_request_parameter(request, "name");
    const struct {
        const char *name;
        const char *type;
    } assets[] = {
        {text_format(request->arena, "%s.js", SITE_NAMES[site]), "text/javascript; charset=utf-8"},
        {"style.css", "text/css; charset=utf-8"},
        {"icon.svg", "image/svg+xml"},
    };

    for (size_t i = 0; i < COUNT_OF(assets); i++) {
        if (text_equal(name, assets[i].name)) {
            reply_file(request, name, assets[i].type);
            return OK;
        }
    }
    return FAIL(error, ERR_NOT_FOUND, "ASSET_NOT_FOUND", "name: there is no such file");
}
