#include "specialist/html.h"

#include <string.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/text.h"

#define SPACES " \t\n\f\r"

static const char *const HIDDEN[] = {"script", "style", "template", "title", "svg"};
static const char *const INLINE[] = {"a", "b", "i", "em", "strong", "span", "code", "small", "sub", "sup", "td", "th"};
static const struct {
    const char *name;
    const char *text;
} ENTITIES[] = {{"&amp;", "&"}, {"&lt;", "<"},   {"&gt;", ">"},  {"&quot;", "\""},
                {"&#39;", "'"}, {"&apos;", "'"}, {"&nbsp;", " "}};

static bool is_among(const char *name, size_t length, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strlen(names[i]) == length && strncasecmp(name, names[i], length) == 0)
            return true;
    }
    return false;
}

/* The first place that starts with `wanted` in any case, or the end. */
static const char *find(const char *text, const char *wanted)
{
    size_t length = strlen(wanted);

    while (*text != '\0' && strncasecmp(text, wanted, length) != 0)
        text++;
    return text;
}

/* A run of white space is one space, or one line break, and the text starts with none. */
static void add_gap(struct buffer *out, char gap)
{
    if (out->length > 0 && out->data[out->length - 1] == ' ')
        out->data[out->length - 1] = (uint8_t)gap;
    else if (out->length > 0 && out->data[out->length - 1] != '\n')
        buffer_format(out, "%c", gap);
}

static void add_words(struct buffer *out, const char *start, const char *end)
{
    while (start < end) {
        size_t entity = 0;

        while (*start == '&' && entity < COUNT_OF(ENTITIES) && !text_starts_with(start, ENTITIES[entity].name))
            entity++;
        if (*start == '&' && entity < COUNT_OF(ENTITIES)) {
            buffer_append(out, bytes_from_text(ENTITIES[entity].text));
            start += strlen(ENTITIES[entity].name);
        } else if (strchr(SPACES, *start) != NULL) {
            add_gap(out, ' ');
            start++;
        } else {
            buffer_append(out, (struct bytes){(const uint8_t *)start++, 1});
        }
    }
}

static const char *words_of(struct arena *arena, const char *start, const char *end)
{
    struct buffer words = {.arena = arena};

    add_words(&words, start, end);
    return text_trim(arena, buffer_text(&words));
}

static void add_link(struct arena *arena, const char *start, const char *end, struct web_page *page)
{
    const char *value = find(text_format(arena, "%.*s", (int)(end - start), start), "href=");

    if (*value == '\0' || page->link_count == PAGE_LINKS_MAX)
        return;
    value += strlen("href=");

    const char *stops = *value == '"' ? "\"" : *value == '\'' ? "'" : SPACES;
    value += *value == stops[0];
    page->links[page->link_count++] = words_of(arena, value, value + strcspn(value, stops));
}

/* Gives the place after the tag at `start`, and after any content that it hides. */
static const char *take_tag(struct arena *arena, const char *start, struct buffer *text, struct web_page *page)
{
    bool closes = start[1] == '/';
    const char *name = start + 1 + closes;
    size_t length = strcspn(name, SPACES "/>");
    const char *end = text_starts_with(start, "<!--") ? find(start, "-->") : start;

    end += strcspn(end, ">");
    if (!closes && is_among(name, length, INLINE, 1))
        add_link(arena, name, end, page);
    end += *end != '\0';
    if (!closes && is_among(name, length, HIDDEN, COUNT_OF(HIDDEN))) {
        const char *closing = find(end, text_format(arena, "</%.*s", (int)length, name));

        if (strncasecmp(name, "title", length) == 0 && page->title[0] == '\0')
            page->title = words_of(arena, end, closing);
        return closing;
    }
    if (!is_among(name, length, INLINE, COUNT_OF(INLINE)))
        add_gap(text, '\n');
    else if (name[0] == 't' || name[0] == 'T')
        add_gap(text, ' '); /* between a table's cells */
    return end;
}

struct web_page html_read(struct arena *arena, const char *html)
{
    struct buffer text = {.arena = arena};
    struct web_page page = {.title = ""};

    while (*html != '\0') {
        const char *tag = html + strcspn(html, "<");

        add_words(&text, html, tag);
        html = *tag != '\0' ? take_tag(arena, tag, &text, &page) : tag;
    }
    page.text = text_trim(arena, buffer_text(&text));
    return page;
}
