#include "codec/table.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "codec/document.h"
#include "codec/table_parts.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { HEADER_BYTES_MAX = 256 << 10 };

char *table_trim(char *text)
{
    char *end = text + strlen(text);

    /* Files that were joined keep theirs. */
    text += strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;

    while (*text == ' ' || *text == '\t' || strncmp(text, NO_BREAK_SPACE, 2) == 0)
        text += *text == ' ' || *text == '\t' ? 1 : 2;
    for (;;) {
        if (end > text && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        else if (end - text >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        else
            break;
    }
    *end = '\0';
    return text;
}

const char *table_column_name(struct arena *arena, const char *written)
{
    char *name = text_format(arena, "%s", written);

    for (char *at = name; *at != '\0'; at++)
        *at = (char)(iscntrl((unsigned char)*at) ? ' ' : tolower((unsigned char)*at));
    name = table_trim(name);
    /* pandas gives this name to an index that it has written and read back. */
    return text_starts_with(name, "unnamed: ") ? "" : name;
}

static size_t count_columns(const struct table *table, const char *const *names, size_t *out_last)
{
    size_t count = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        for (const char *const *name = names; *name != NULL; name++) {
            if (text_equal(table->columns[i], *name)) {
                *out_last = i;
                count++;
            }
        }
    }
    return count;
}

/* The record that starts there is put in the table's cells, and the text is left as it is. 0 if it is malformed. */
static size_t split_copy(struct table *table, const char *start, char separator, size_t *out_lines)
{
    struct arena *arena = &table->reader->row_arena;
    size_t length = strcspn(start, "\n");
    struct error ignored;
    size_t count;

    /* Only a quoted cell can go on past its line. */
    if (memchr(start, '"', length) != NULL)
        length = HEADER_BYTES_MAX;
    arena_reset(arena);

    char *copy = text_format(arena, "%.*s", (int)length, start);
    *out_lines = 0;
    return csv_split(&copy, out_lines, separator, table->cells, TABLE_COLUMNS_MAX, &count, &ignored) == OK ? count : 0;
}

/* `out_lines` is how many lines the header has, or 0 if this is not it. */
static enum status try_header(struct table *table, struct table_heads heads, const char *separators, size_t *out_lines,
                              struct error *error)
{
    struct table_reader *reader = table->reader;
    const char *line = reader->rest + strspn(reader->rest, "# "); /* NumPy writes its header as a comment */

    for (; *separators != '\0'; separators++) {
        size_t count = split_copy(table, line, *separators, out_lines);

        if (count > TABLE_COLUMNS_MAX && *separators != ' ')
            return FAIL_ROW(reader->next_line, error, "it has more than the limit of %d columns", TABLE_COLUMNS_MAX);
        table->column_count = count > TABLE_COLUMNS_MAX ? 0 : count;
        for (size_t i = 0; i < table->column_count; i++)
            table->columns[i] = table_column_name(&reader->row_arena, table->cells[i]);
        if (count_columns(table, heads.key, &table->key_column) == 0 ||
            count_columns(table, heads.value, &table->value_column) == 0)
            continue;
        for (size_t i = 0; i < table->column_count; i++)
            table->columns[i] = text_format(reader->arena, "%s", table->columns[i]);
        reader->separator = *separators;
        return OK;
    }
    *out_lines = 0;
    return OK;
}

static void skip_line(struct table_reader *reader)
{
    reader->rest = strchrnul(reader->rest, '\n');
    reader->rest += *reader->rest == '\n';
    reader->next_line++;
}

/* Sorting a sheet can leave its header among the rows, and those above it must not be lost as a title. */
static enum status check_title(struct table *table, const char *text, size_t header_line, struct error *error)
{
    size_t row_like = 0;

    for (size_t line = 1; line < header_line; line++, text = strchr(text, '\n') + 1) {
        struct decimal number;
        size_t lines;

        if (text[strspn(text, " \t")] == '\n' ||
            split_copy(table, text, table->reader->separator, &lines) != table->column_count ||
            *table->cells[table->key_column] == '\0' || *table->cells[table->value_column] == '\0')
            continue;
        if (decimal_parse(table->cells[table->key_column], &number) || ++row_like > 1)
            return FAIL_ROW(line, error, "it looks like data, but is above the header in row %zu", header_line);
    }
    return OK;
}

static enum status seek_header(struct table *table, struct table_heads heads, const char *separators,
                               bool *out_is_found, struct error *error)
{
    struct table_reader *reader = table->reader;
    const char *start = reader->rest;

    *out_is_found = true;
    for (size_t titles = 0; *reader->rest != '\0' && titles <= TABLE_TITLE_LINES_MAX; skip_line(reader)) {
        const char *first = reader->rest + strspn(reader->rest, " \t");
        size_t lines;

        if (*first == '\n')
            continue;
        table->has_more = titles++ > 0;
        if (*first == '{' && strchr("\"'", first[1 + strspn(first + 1, " ")]) != NULL)
            return json_lines_read_columns(table, error);
        if (*first == '[' && strchr("{\n", first[1 + strspn(first + 1, " ")]) != NULL)
            return FAIL_ROW(reader->next_line, error, "this is one JSON list; save one object on each line instead");
        if (strcspn(reader->rest, "\n") > HEADER_BYTES_MAX)
            break;
        TRY(try_header(table, heads, separators, &lines, error));
        if (lines == 0)
            continue;
        if (!heads.is_lenient)
            TRY(check_title(table, start, reader->next_line, error));
        while (lines-- > 0)
            skip_line(reader);
        return OK;
    }
    *out_is_found = false;
    reader->rest = (char *)start;
    reader->next_line = 1;
    return OK;
}

/* A title can have any words in it, so spaces are tried last. */
static enum status find_header(struct table *table, struct table_heads heads, struct error *error)
{
    bool is_found;

    TRY(seek_header(table, heads, ",;\t|", &is_found, error));
    if (!is_found)
        TRY(seek_header(table, heads, " ", &is_found, error));
    if (!is_found)
        return FAIL(error, ERR_INPUT, "BAD_TABLE", "there is no header with the columns \"%s\" and \"%s\"",
                    heads.key[0], heads.value[0]);
    return OK;
}

static enum status find_column(const struct table *table, const char *const *names, size_t *out, struct error *error)
{
    const char *const first[] = {names[0], NULL};
    bool has_first = table->reader->is_lenient && count_columns(table, first, out) > 0;
    size_t count = count_columns(table, has_first ? first : names, out);

    if (count == 0)
        return FAIL(error, ERR_INPUT, "BAD_TABLE", "there is no column \"%s\"", names[0]);
    if (count > 1)
        return FAIL(error, ERR_INPUT, "BAD_TABLE", "both \"%s\" and an earlier column could be the %s; keep one",
                    table->columns[*out], names[0]);
    return OK;
}

static enum status check_columns(struct table *table, struct table_heads heads, struct error *error)
{
    for (size_t i = 0; i < table->column_count && !heads.is_lenient; i++) {
        for (size_t earlier = 0; earlier < i && *table->columns[i] != '\0'; earlier++) {
            if (text_equal(table->columns[i], table->columns[earlier]))
                return FAIL(error, ERR_INPUT, "BAD_TABLE", "two columns are named \"%.64s\"", table->columns[i]);
        }
    }
    TRY(find_column(table, heads.key, &table->key_column, error));
    return find_column(table, heads.value, &table->value_column, error);
}

static void close_reader(void *reader)
{
    arena_reset(&((struct table_reader *)reader)->row_arena);
}

enum status table_open(struct arena *arena, struct bytes bytes, struct table_heads heads, struct table *out,
                       struct error *error)
{
    struct table_reader *reader = ARENA_NEW(arena, struct table_reader, 1);
    const char *text;

    INVARIANT(bytes.length <= TABLE_BYTES_MAX);
    if (bytes.length >= 4 && memcmp(bytes.data, "PK\3\4", 4) == 0)
        return FAIL(error, ERR_INPUT, "BAD_TABLE", "this is a workbook or a zip file; export the sheet as CSV");
    TRY(document_decode(arena, bytes, &text, error));
    *reader =
        (struct table_reader){.arena = arena, .rest = (char *)text, .next_line = 1, .is_lenient = heads.is_lenient};
    arena_defer(arena, close_reader, reader);
    *out = (struct table){.columns = ARENA_NEW(arena, const char *, TABLE_COLUMNS_MAX),
                          .cells = ARENA_NEW(arena, const char *, TABLE_COLUMNS_MAX),
                          .rows_max = 1,
                          .reader = reader};
    for (const char *at = text; *at != '\0'; at++)
        out->rows_max += *at == '\n';
    TRY(find_header(out, heads, error));
    out->has_more |= out->column_count > 2;
    return check_columns(out, heads, error);
}

void table_note_number(struct table *table, const struct decimal *number)
{
    struct mark_use *use = number->mark == ',' ? &table->reader->commas : &table->reader->points;
    size_t *first = number->could_be_grouped ? &use->perhaps : &use->surely;

    if (number->mark != '\0' && *first == 0)
        *first = table->line;
}

/* Semicolons are what a spreadsheet uses where commas are decimal. */
static enum status check_marks(const struct table_reader *reader, struct error *error)
{
    bool uses_commas = reader->commas.surely > 0 || (reader->separator == ';' && reader->commas.perhaps > 0);

    if (reader->commas.perhaps > 0 && (!uses_commas || reader->points.surely > 0))
        return FAIL_ROW(reader->commas.perhaps, error, "a number's comma could be decimal, or separate thousands");
    if (reader->points.perhaps > 0 && uses_commas)
        return FAIL_ROW(reader->points.perhaps, error, "a number's point could be decimal, or separate thousands");
    return OK;
}

enum status table_next(struct table *table, bool *out_has_row, struct error *error)
{
    struct table_reader *reader = table->reader;

    for (*out_has_row = false; !*out_has_row;) {
        if (*reader->rest == '\0')
            return check_marks(reader, error);
        table->line = reader->next_line;
        TRY(reader->separator != '\0' ? csv_read_row(table, out_has_row, error)
                                      : json_lines_read_row(table, out_has_row, error));
    }
    return OK;
}
