#include "gate/routes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "codec/hex.h"

const char *const UNIT_NAMES[] = {"request", "line", "event", NULL};

static const char *const METHODS[] = {"GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "HEAD", NULL};

enum { PATTERN_BYTES_MAX = 256, DESCRIPTION_BYTES_MAX = 512 };

static enum status read_price(struct field price, struct asset token, struct amount *out, struct error *error)
{
    *out = AMOUNT_ZERO;
    if (json_is_string(price.value) && strcasecmp(text_trim(price.arena, json_string_value(price.value)), "free") == 0)
        return OK;
    return field_amount(price, token, out, error);
}

enum status route_read_terms(struct field price, struct field unit, struct field settle, struct asset token,
                             struct route *out, struct error *error)
{
    size_t unit_index = UNIT_REQUEST;
    size_t is_before = 0;

    TRY(read_price(price, token, &out->price, error));
    if (unit.value != NULL)
        TRY(field_choice(unit, UNIT_NAMES, &unit_index, error));
    if (settle.value != NULL)
        TRY(field_choice(settle, KEYS("after", "before"), &is_before, error));
    out->unit = (enum unit)unit_index;
    out->settles_first = is_before != 0;
    if (out->unit != UNIT_REQUEST && out->settles_first)
        return FAIL_FIELD(settle, error, "a stream that is sold by the %s is paid for as it goes",
                          UNIT_NAMES[out->unit]);
    return OK;
}

static bool is_placeholder(const char *segment, size_t length)
{
    return length > 2 && segment[0] == '{' && segment[length - 1] == '}';
}

static enum status check_pattern(struct field field, const char *pattern, struct error *error)
{
    if (pattern[0] != '/' || strlen(pattern) > PATTERN_BYTES_MAX)
        return FAIL_FIELD(field, error, "must start with /, and have at most %d bytes", PATTERN_BYTES_MAX);
    if (strpbrk(pattern, "?#;%\\ \t") != NULL || strstr(pattern, "//") != NULL)
        return FAIL_FIELD(field, error, "must be a plain path, with no query, space, escape or empty segment");
    for (const char *at = pattern; *at != '\0';) {
        size_t length = strcspn(++at, "/");
        bool has_mark = strcspn(at, "*{}") < length || at[0] == ':';

        if (has_mark && !is_placeholder(at, length) && !text_equal(at, "*"))
            return FAIL_FIELD(field, error, "write {name} for any one segment, and a last /* for all below a path");
        at += length;
    }
    return OK;
}

static enum status read_method(struct field field, const char **out, struct error *error)
{
    const char *text;
    size_t index;

    *out = NULL;
    if (field.value == NULL)
        return OK;
    TRY(field_text(field, &text, error));
    for (index = 0; METHODS[index] != NULL; index++) {
        if (strcasecmp(text_trim(field.arena, text), METHODS[index]) == 0)
            break;
    }
    if (METHODS[index] == NULL)
        TRY(field_choice(field, METHODS, &index, error));
    *out = METHODS[index];
    return OK;
}

static enum status read_route(struct field item, struct asset token, struct route *out, struct error *error)
{
    struct field description = field_get(item, "description");

    *out = (struct route){.description = ""};
    TRY(field_object(item, KEYS("path", "method", "price", "unit", "settle", "description"), error));
    TRY(field_text(field_get(item, "path"), &out->pattern, error));
    out->pattern = text_trim(item.arena, out->pattern);
    TRY(check_pattern(field_get(item, "path"), out->pattern, error));
    TRY(read_method(field_get(item, "method"), &out->method, error));
    if (field_present(description))
        TRY(field_text(description, &out->description, error));
    if (strlen(out->description) > DESCRIPTION_BYTES_MAX)
        return FAIL_FIELD(description, error, "is over the limit of %d bytes", DESCRIPTION_BYTES_MAX);
    out->name = out->method != NULL ? text_format(item.arena, "%s %s", out->method, out->pattern) : out->pattern;
    return route_read_terms(field_get(item, "price"), field_get(item, "unit"), field_get(item, "settle"), token, out,
                            error);
}

static bool path_fits(const char *pattern, const char *path, int (*compare)(const char *, const char *, size_t))
{
    while (*pattern == '/' && !text_equal(pattern, "/*")) {
        if (*path != '/')
            return false;

        size_t wanted = strcspn(++pattern, "/");
        size_t length = strcspn(++path, "/");
        if (is_placeholder(pattern, wanted) ? length == 0 : length != wanted || compare(pattern, path, length) != 0)
            return false;
        pattern += wanted;
        path += length;
    }
    return *pattern != '\0' || *path == '\0';
}

static bool method_fits(const struct route *route, const char *method)
{
    return route->method == NULL || strcasecmp(route->method, method) == 0 ||
           (text_equal(route->method, "GET") && strcasecmp(method, "HEAD") == 0);
}

static bool is_wildcard(const char *pattern)
{
    return pattern[strlen(pattern) - 1] == '*';
}

/* An earlier route that takes all of a later one's requests is a slip, and may give away what has a price. */
static bool hides(const struct route *earlier, const struct route *later)
{
    return (earlier->method == NULL || (later->method != NULL && method_fits(earlier, later->method))) &&
           (is_wildcard(earlier->pattern) || !is_wildcard(later->pattern)) &&
           path_fits(earlier->pattern, later->pattern, strncmp);
}

enum status routes_read(struct field list, const struct route *rest, struct asset token, struct routes *out,
                        struct error *error)
{
    size_t count = 0;

    if (list.value != NULL)
        TRY(field_array(list, ROUTES_MAX, &count, error));

    struct route *items = ARENA_NEW(list.arena, struct route, count + 1);
    for (size_t i = 0; i < count; i++) {
        TRY(read_route(field_at(list, i), token, &items[i], error));
        for (size_t j = 0; j < i; j++) {
            if (hides(&items[j], &items[i]))
                return FAIL_FIELD(field_at(list, i), error, "%s would never be used, since %s comes before it",
                                  items[i].name, items[j].name);
        }
    }
    if (rest != NULL) {
        items[count] = *rest;
        items[count].name = items[count].pattern = "/*";
        items[count++].description = "";
    }
    if (count == 0)
        return FAIL_FIELD(list, error, "is empty, so nothing would be served");
    *out = (struct routes){items, count};
    return OK;
}

/* If `is_literal`, only a bare slash ends a segment: what else might becomes %, which no pattern has. */
static const char *decode(struct arena *arena, const char *path, bool is_literal)
{
    char *decoded = ARENA_NEW(arena, char, strlen(path) + 1);

    for (char *next = decoded; *path != '\0'; next++) {
        bool is_escape = path[0] == '%' && hex_digit_value(path[1]) >= 0 && hex_digit_value(path[2]) >= 0;

        *next = (char)(is_escape ? hex_digit_value(path[1]) * 16 + hex_digit_value(path[2]) : *path);
        if (is_literal && (*next == '\\' || *next == ';' || (*next == '/' && is_escape)))
            *next = '%';
        else if (*next == '\\')
            *next = '/';
        path += is_escape ? 3 : 1;
    }
    return decoded;
}

/* As the most forgiving server would read it: with no ";parameters" or empty segments. NULL if it has
 * a segment of dots. */
static const char *loosen(struct arena *arena, const char *decoded)
{
    struct buffer loose = {.arena = arena};

    for (const char *at = decoded; *at != '\0'; at += strcspn(at, "/")) {
        at += strspn(at, "/");

        size_t length = strcspn(at, "/;");
        while (length > 0 && isspace((unsigned char)at[length - 1]))
            length--;
        if (length > 0 && length <= 2 && strspn(at, ".") >= length)
            return NULL;
        if (length > 0)
            buffer_format(&loose, "/%.*s", (int)length, at);
    }
    return buffer_text(&loose);
}

static enum status find_first(struct routes routes, struct arena *arena, const char *method, const char *decoded,
                              const struct route **out, struct error *error)
{
    const char *loose = loosen(arena, decoded);

    if (loose == NULL)
        return FAIL(error, ERR_INPUT, "BAD_PATH", "the path must have no . or .. segment");

    const char *slashed = text_format(arena, "%s/", loose);
    for (size_t i = 0; i < routes.count; i++) {
        const struct route *route = *out = &routes.items[i];
        bool is_loose = !amount_is_zero(route->price);

        if (method_fits(route, method) && (path_fits(route->pattern, decoded, strncmp) ||
                                           (is_loose && (path_fits(route->pattern, loose, strncasecmp) ||
                                                         path_fits(route->pattern, slashed, strncasecmp)))))
            return OK;
    }
    *out = NULL;
    return OK;
}

enum status routes_find(struct routes routes, struct arena *arena, const char *method, const char *path,
                        const struct route **out, struct error *error)
{
    const struct route *literal;

    if (path[0] != '/' || strchr(path, '#') != NULL)
        return FAIL(error, ERR_INPUT, "BAD_PATH", "the path must start with /, and have no #");
    TRY(find_first(routes, arena, method, decode(arena, path, false), out, error));
    if (strpbrk(path, "%;\\") == NULL)
        return OK;
    TRY(find_first(routes, arena, method, decode(arena, path, true), &literal, error));
    if (literal != NULL &&
        (*out == NULL ? !amount_is_zero(literal->price) : amount_compare(literal->price, (*out)->price) > 0))
        *out = literal;
    return OK;
}
