/* The headers of a call, and of its result. */
#include <string.h>

#include "base/text.h"
#include "http/client.h"

const char *http_result_header(struct arena *arena, const struct http_result *result, const char *name)
{
    const char *start = text_format(arena, "\n%s:", name);
    const char *found = strcasestr(result->headers, start);

    if (found == NULL)
        return NULL;
    found += strlen(start);
    return text_trim(arena, text_format(arena, "%.*s", (int)strcspn(found, "\n"), found));
}

bool http_headers_next(struct arena *arena, const char **cursor, const char **out_name, const char **out_value)
{
    while (**cursor != '\0') {
        const char *line = *cursor;
        size_t length = strcspn(line, "\n");
        size_t name_length = strcspn(line, ": \t\n");

        *cursor = line + length + (line[length] != '\0');
        if (name_length > 0 && line[name_length] == ':') {
            *out_name = text_format(arena, "%.*s", (int)name_length, line);
            *out_value =
                text_trim(arena, text_format(arena, "%.*s", (int)(length - name_length - 1), line + name_length + 1));
            return true;
        }
    }
    return false;
}

/* libcurl takes "Name:" to mean that there is to be no such header. */
const char *http_header_line(struct arena *arena, const char *name, const char *value)
{
    return text_format(arena, "%s%s%s", name, value[0] != '\0' ? ": " : ";", value);
}

const char *const *http_headers_join(struct arena *arena, const char *const *first, const char *const *second)
{
    size_t first_count = 0;
    size_t second_count = 0;

    while (first[first_count] != NULL)
        first_count++;
    while (second[second_count] != NULL)
        second_count++;

    const char **all = ARENA_NEW(arena, const char *, first_count + second_count + 1);
    memcpy(all, first, first_count * sizeof *all);
    memcpy(all + first_count, second, second_count * sizeof *all);
    return all;
}
