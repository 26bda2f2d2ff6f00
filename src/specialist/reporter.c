/* With no model, each result is a section: a text as a list of its lines, and JSON as lists and tables. */
#include "specialist/specialist_parts.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"

enum { CELL_BYTES_MAX = 80 };

/* On one line, and with nothing that Markdown would take for a link, a tag or a cell's edge. */
static const char *inline_text(struct arena *arena, json_t *value)
{
    const char *text = json_is_string(value) ? json_string_value(value) : json_compact(arena, value);
    struct buffer out = {.arena = arena};

    for (; *text != '\0'; text++)
        buffer_format(&out, "%s%c", strchr("\\`*[]<>|", *text) != NULL ? "\\" : "",
                      (unsigned char)*text < ' ' ? ' ' : *text);
    return buffer_text(&out);
}

static const char *inline_name(struct arena *arena, const char *text)
{
    return inline_text(arena, json_make(arena, "s", text));
}

static void write_lines(const struct assignment *assignment, const char *text)
{
    while (*text != '\0') {
        size_t length = strcspn(text, "\n");

        if (length > 0)
            (void)fprintf(assignment->out, "- %s\n",
                          inline_text(assignment->arena, json_make(assignment->arena, "s%", text, length)));
        text += length + (text[length] == '\n');
    }
}

static bool is_table(json_t *value)
{
    return json_object_size(json_array_get(value, 0)) > 0;
}

/* Its columns are the members of its first row, but for long texts. */
static void write_table(const struct assignment *assignment, const char *name, json_t *rows)
{
    struct arena *arena = assignment->arena;
    json_t *columns = json_make(arena, "[]");
    const char *key;
    json_t *cell;

    (void)fprintf(assignment->out, "\n### %s\n\n|", inline_name(arena, name));
    json_object_foreach (json_array_get(rows, 0), key, cell) {
        if (json_string_length(cell) <= CELL_BYTES_MAX) {
            json_push(columns, json_make(arena, "s", key));
            (void)fprintf(assignment->out, " %s |", inline_name(arena, key));
        }
    }
    (void)fputs("\n|", assignment->out);
    for (size_t i = 0; i < json_array_size(columns); i++)
        (void)fputs("---|", assignment->out);
    for (size_t row = 0; row < json_array_size(rows); row++) {
        (void)fputs("\n|", assignment->out);
        for (size_t i = 0; i < json_array_size(columns); i++) {
            cell = json_object_get(json_array_get(rows, row), json_string_value(json_array_get(columns, i)));
            (void)fprintf(assignment->out, " %s |", cell != NULL ? inline_text(arena, cell) : "");
        }
    }
    (void)fputs("\n", assignment->out);
}

static void write_section(const struct assignment *assignment, const char *id, json_t *result)
{
    struct arena *arena = assignment->arena;
    const char *key;
    json_t *member;

    (void)fprintf(assignment->out, "\n## %s\n\n", inline_name(arena, id));
    if (!json_is_object(result))
        write_lines(assignment, json_is_string(result) ? json_string_value(result) : json_compact(arena, result));
    json_object_foreach (result, key, member) {
        if (!is_table(member))
            (void)fprintf(assignment->out, "- **%s**: %s\n", inline_name(arena, key), inline_text(arena, member));
    }
    json_object_foreach (result, key, member) {
        if (is_table(member))
            write_table(assignment, key, member);
    }
}

enum status reporter_work(const struct assignment *assignment, struct error *error)
{
    struct field heading = field_get(assignment->request, "title");
    const char *title = "Report";
    const char *text;
    const char *id;
    json_t *results;
    json_t *result;

    TRY(assignment_results(assignment, &results, error));
    if (field_present(heading))
        TRY(field_text(heading, &title, error));
    if (assignment->brain != NULL)
        TRY(assignment_ask(assignment, "Write a short report in Markdown from the material, with no title.", results,
                           &text, error));
    (void)fprintf(assignment->out, "# %s\n", inline_name(assignment->arena, title));
    if (assignment->brain != NULL) {
        (void)fprintf(assignment->out, "\n%s\n", text_trim(assignment->arena, text));
        return OK;
    }
    json_object_foreach (results, id, result) {
        write_section(assignment, id, result);
    }
    return OK;
}
