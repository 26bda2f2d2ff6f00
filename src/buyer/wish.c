/* A request as a person or a model wrote it. No I/O. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "buyer/buyer.h"
#include "codec/json.h"
#include "pay/mpp.h"
#include "pay/x402.h"

#define TOKEN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!#$%&'*+-.^_`|~"

enum { HEADERS_MAX = 64, METHOD_BYTES_MAX = 16 };

static enum status read_header(struct field field, const char **out, const char **out_name, struct error *error)
{
    static const char *const reserved[] = {X402_PAYMENT, X402_V1_PAYMENT, MPP_UNITS_MAX, "Content-Length",
                                           "Transfer-Encoding"};
    const char *text;

    TRY(field_text(field, &text, error));
    text = text_trim(field.arena, text);

    size_t length = strspn(text, TOKEN_CHARACTERS);
    if (length == 0 || text[length] != ':' || strpbrk(text, "\r\n") != NULL)
        return FAIL_FIELD(field, error, "must be one line, as \"Name: value\"");
    *out_name = text_format(field.arena, "%.*s", (int)length, text);
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (strcasecmp(*out_name, reserved[i]) == 0)
            return FAIL_FIELD(field, error, "%s is written for you", reserved[i]);
    }
    *out = http_header_line(field.arena, *out_name, text_trim(field.arena, text + length + 1));
    return OK;
}

/* curl calls everything a form. But JSON is far more often meant, and a server would refuse it under that name. */
static const char *guess_type(struct arena *arena, const struct spool *body)
{
    struct error unparsed;
    json_t *json;

    if (body->fd < 0 && json_parse(arena, buffer_bytes(&body->held), &json, &unparsed) == OK &&
        (json_is_object(json) || json_is_array(json)))
        return "Content-Type: application/json";
    return body->fd < 0 ? "Content-Type: application/x-www-form-urlencoded" : "Content-Type: application/octet-stream";
}

static enum status read_method(struct arena *arena, const char *text, const char **out, struct error *error)
{
    char *method = text_trim(arena, text);
    size_t length = strspn(method, TOKEN_CHARACTERS);

    if (length == 0 || length > METHOD_BYTES_MAX || method[length] != '\0')
        return FAIL(error, ERR_INPUT, "BAD_METHOD", "\"%.40s\" is no HTTP method", text);
    for (size_t i = 0; i < length; i++)
        method[i] = (char)toupper((unsigned char)method[i]);
    *out = method;
    return OK;
}

enum status wish_read(struct arena *arena, const char *method, const char *url, struct field headers,
                      const struct spool *body, struct wish *out, struct error *error)
{
    bool needs_type = body != NULL && body->size_bytes > 0;
    const char *unused;
    size_t count = 0;

    *out = (struct wish){.url = text_trim(arena, url),
                         .body = body,
                         .protocols = PROTOCOLS_ALL,
                         .reply_bytes_max = BUYER_REPLY_BYTES_MAX};
    TRY(http_url_parse(arena, out->url, &unused, error));
    TRY(read_method(arena, method != NULL ? method : body != NULL ? "POST" : "GET", &out->method, error));
    if (field_present(headers))
        TRY(field_array(headers, HEADERS_MAX, &count, error));

    const char **lines = ARENA_NEW(arena, const char *, count + 2);
    for (size_t i = 0; i < count; i++) {
        const char *name = "";

        TRY(read_header(field_at(headers, i), &lines[i], &name, error));
        needs_type &= strcasecmp(name, "Content-Type") != 0;
    }
    if (needs_type)
        lines[count] = guess_type(arena, body);
    out->headers = lines;
    return OK;
}

bool wish_is_on_vault(const struct wish *wish)
{
    return wish->bargain != NULL && !hash_is_zero(wish->bargain->task_id);
}
