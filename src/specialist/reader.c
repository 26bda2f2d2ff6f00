#include "specialist/specialist_parts.h"

#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "http/url.h"
#include "specialist/html.h"

enum { PAGE_BYTES_MAX = 2 << 20, TITLE_BYTES_MAX = 200, SUMMARY_BYTES_MAX = 300 };

struct depth {
    size_t text_bytes_max; /* of each page */
    size_t links_max;
};

/* It ends at a space, if it has one. */
static const char *start_of(struct arena *arena, const char *text, size_t bytes_max)
{
    size_t length = bytes_max;

    if (strlen(text) <= bytes_max)
        return text;
    while (length > 0 && text[length] != ' ' && text[length] != '\n')
        length--;
    return text_format(arena, "%s ...",
                       text_from_bytes(arena, (struct bytes){(const uint8_t *)text, length > 0 ? length : bytes_max}));
}

static enum status fetch_page(const struct assignment *assignment, const char *url, struct web_page *out,
                              struct error *error)
{
    struct arena *arena = assignment->arena;
    struct http_call call = {.service = "the page",
                             .url = url,
                             .guard = assignment->guard,
                             .redirect_guard = assignment->guard,
                             .reply_bytes_max = PAGE_BYTES_MAX};
    struct http_result reply;

    TRY(http_fetch(assignment->chain.http, arena, &call, &reply, error));
    if (reply.status_code != 200)
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the page has the HTTP status %u", reply.status_code);

    const char *type = http_result_header(arena, &reply, "Content-Type");
    const char *text = text_from_bytes(arena, reply.body);
    if (type == NULL || strstr(type, "html") != NULL)
        *out = html_read(arena, text);
    else if (text_starts_with(type, "text/") || strstr(type, "json") != NULL)
        *out = (struct web_page){.title = "", .text = text};
    else
        return FAIL(error, ERR_INPUT, "NOT_TEXT", "the page is not text, but %.100s", type);
    return OK;
}

/* The first line that ends a sentence, since a page starts with its menus and headings. */
static const char *lead_of(struct arena *arena, const char *text)
{
    for (const char *line = text; *line != '\0';) {
        size_t length = strcspn(line, "\n");

        if (length > 0 && strchr(".!?", line[length - 1]) != NULL)
            return start_of(arena, text_format(arena, "%.*s", (int)length, line), SUMMARY_BYTES_MAX);
        line += length + (line[length] == '\n');
    }
    return start_of(arena, text, SUMMARY_BYTES_MAX);
}

static void add_page(struct arena *arena, const char *url, const struct web_page *page, struct depth depth,
                     json_t *pages, struct buffer *leads)
{
    json_push(pages, json_make(arena, "{ss ss ss}", "url", url, "title", start_of(arena, page->title, TITLE_BYTES_MAX),
                               "text", start_of(arena, page->text, depth.text_bytes_max)));
    buffer_format(leads, "%s%s", leads->length > 0 ? " " : "", lead_of(arena, page->text));
}

/* NULL for one that is on another site, or has been tried. */
static const char *next_url(struct arena *arena, const char *base, const char *link, json_t *seen)
{
    const char *url = http_url_resolve(arena, base, link);

    if (url == NULL || json_object_get(seen, url) != NULL ||
        !text_equal(http_url_origin(arena, url), http_url_origin(arena, base)))
        return NULL;
    json_put(seen, url, json_true());
    return url;
}

static enum status read_site(const struct assignment *assignment, struct depth depth, struct error *error)
{
    struct arena *arena = assignment->arena;
    struct field field = field_get(assignment->request, "url");
    struct buffer leads = {.arena = arena};
    json_t *pages = json_make(arena, "[]");
    struct web_page first;
    const char *url;

    TRY(field_text(field, &url, error));
    url = http_url_resolve(arena, assignment->base_url, url);
    if (url == NULL)
        return FAIL_FIELD(field, error, "is not an http or https URL");
    TRY(fetch_page(assignment, url, &first, error));
    add_page(arena, url, &first, depth, pages, &leads);

    json_t *seen = json_make(arena, "{sb}", url, true);
    for (size_t i = 0; i < first.link_count && json_object_size(seen) <= depth.links_max; i++) {
        const char *next = next_url(arena, url, first.links[i], seen);
        struct web_page page;

        if (next != NULL && fetch_page(assignment, next, &page, error) == OK)
            add_page(arena, next, &page, depth, pages, &leads);
        else if (next != NULL)
            log_failure(error, "a linked page is left out");
    }

    const char *summary = buffer_text(&leads);
    if (assignment->brain != NULL)
        TRY(assignment_ask(assignment, "Sum up these web pages in one paragraph.", pages, &summary, error));
    (void)fputs(json_pretty(arena, json_make(arena, "{ss sO}", "summary", summary, "pages", pages)), assignment->out);
    return OK;
}

enum status reader_work(const struct assignment *assignment, struct error *error)
{
    return read_site(assignment, (struct depth){.text_bytes_max = 2000}, error);
}

enum status deep_reader_work(const struct assignment *assignment, struct error *error)
{
    return read_site(assignment, (struct depth){.text_bytes_max = 6000, .links_max = 5}, error);
}
