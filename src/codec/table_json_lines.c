/* JSON Lines as a table: one object on each line, all with the same members. */
#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/table_parts.h"

struct members {
    const char **names;
    const char **texts;
    size_t count;
};

static const char *text_of(struct arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return table_trim(text_format(arena, "%s", json_string_value(value)));
    return json_is_null(value) ? "" : json_canonical(arena, value);
}

static bool add(struct arena *arena, struct members *members, const char *name, const json_t *value)
{
    if (members->count == TABLE_COLUMNS_MAX)
        return false;
    members->names[members->count] = table_column_name(arena, name);
    members->texts[members->count++] = text_of(arena, value);
    return true;
}

static bool add_all(struct arena *arena, struct members *members, const char *name, json_t *value)
{
    bool fits = json_is_array(value) || json_is_object(value) || add(arena, members, name, value);

    for (size_t i = 0; fits && i < json_array_size(value); i++)
        fits = add(arena, members, text_format(arena, "%.200s.%zu", name, i), json_array_get(value, i));
    for (void *at = json_object_iter(value); fits && at != NULL; at = json_object_iter_next(value, at))
        fits = add(arena, members, json_object_iter_key(at), json_object_iter_value(at));
    return fits;
}

/* Python writes a missing number as NaN, which is not JSON. */
static struct bytes spell_nan_as_null(struct arena *arena, struct bytes text)
{
    struct buffer out = {.arena = arena};
    bool is_in_string = false;

    if (memmem(text.data, text.length, "NaN", 3) == NULL)
        return text;
    for (size_t at = 0, length; at < text.length; at += length) {
        bool is_nan = !is_in_string && text.length - at >= 3 && memcmp(text.data + at, "NaN", 3) == 0;

        length = is_nan ? 3 : text.data[at] == '\\' && at + 1 < text.length ? 2 : 1;
        is_in_string ^= text.data[at] == '"';
        buffer_append(&out, is_nan ? bytes_from_text("null") : bytes_slice(text, at, length));
    }
    return buffer_bytes(&out);
}

static enum status read_members(struct arena *arena, struct bytes text, size_t line, struct members *members,
                                struct error *error)
{
    json_t *object;

    if (text.length > JSON_BYTES_MAX)
        return FAIL_ROW(line, error, "it is over the limit of %s", text_size(JSON_BYTES_MAX).text);
    if (json_parse(arena, spell_nan_as_null(arena, text), &object, error) != OK)
        return FAIL_ROW(line, error, "it is not one JSON object: %s", error->detail);
    if (!json_is_object(object))
        return FAIL_ROW(line, error, "it is not a JSON object");
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        if (!add_all(arena, members, json_object_iter_key(at), json_object_iter_value(at)))
            return FAIL_ROW(line, error, "it has more than the limit of %d values", TABLE_COLUMNS_MAX);
    }
    return OK;
}

static struct bytes present_line(const struct table_reader *reader)
{
    return (struct bytes){(const uint8_t *)reader->rest, strcspn(reader->rest, "\n")};
}

enum status json_lines_read_columns(struct table *table, struct error *error)
{
    struct table_reader *reader = table->reader;
    struct members members = {table->columns, table->cells, 0};

    reader->separator = '\0';
    TRY(read_members(reader->arena, present_line(reader), reader->next_line, &members, error));
    table->column_count = members.count;
    return OK;
}

/* Members are nearly always in the first row's order, so the search starts there. */
static size_t find_column(const struct table *table, const char *name, size_t likely)
{
    for (size_t i = 0; i < table->column_count; i++) {
        size_t column = (likely + i) % table->column_count;

        if (text_equal(table->columns[column], name))
            return column;
    }
    return table->column_count;
}

enum status json_lines_read_row(struct table *table, bool *out_is_row, struct error *error)
{
    struct table_reader *reader = table->reader;
    struct bytes text = present_line(reader);
    const char *names[TABLE_COLUMNS_MAX];
    const char *texts[TABLE_COLUMNS_MAX];
    struct members members = {names, texts, 0};

    *out_is_row = strspn(reader->rest, " \t") < text.length;
    reader->rest += text.length + (reader->rest[text.length] == '\n');
    reader->next_line++;
    if (!*out_is_row)
        return OK;
    arena_reset(&reader->row_arena);
    TRY(read_members(&reader->row_arena, text, table->line, &members, error));
    memset(table->cells, 0, table->column_count * sizeof *table->cells);
    for (size_t i = 0; i < members.count; i++) {
        size_t column = find_column(table, names[i], i);

        table->has_more |= column == table->column_count;
        if (reader->is_lenient && column != table->key_column && column != table->value_column)
            continue;
        if (column == table->column_count || table->cells[column] != NULL)
            return FAIL_ROW(table->line, error, "\"%.64s\" is there twice, or is not in the first row", names[i]);
        table->cells[column] = texts[i];
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->cells[i] == NULL && reader->is_lenient && i != table->key_column && i != table->value_column)
            table->cells[i] = "";
        if (table->cells[i] == NULL)
            return FAIL_ROW(table->line, error, "it has no \"%.64s\"", table->columns[i]);
    }
    return OK;
}
