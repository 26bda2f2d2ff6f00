/* The records of RFC 4180, with any separator, and with spaces allowed round a quoted cell. */
#include <string.h>
#include <strings.h>

#include "codec/table_parts.h"

#define NEEDS_QUOTES ",\"\n"

static char *skip_spaces(char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* Moves the cell's text back over its quotes, and gives what follows it; or NULL if it is never closed. */
static char *unquote(char *opening, size_t *line)
{
    char *end = opening;

    for (char *at = opening + 1; *at != '\0'; at++) {
        if (*at == '"' && *++at != '"') {
            *end = '\0';
            return at;
        }
        *line += *at == '\n';
        *end++ = *at;
    }
    return NULL;
}

enum status csv_split(char **cursor, size_t *line, char separator, const char **cells, size_t cells_max,
                      size_t *out_count, struct error *error)
{
    size_t first_line = *line;
    char *at = *cursor;
    char ending = separator;

    *out_count = 0;
    for (size_t index = 0; ending == separator; index++) {
        char *cell = at = skip_spaces(at);

        if (*at == '"') {
            at = unquote(at, line);
            if (at == NULL)
                return FAIL_ROW(first_line, error, "a quotation mark is never closed");
            at = separator == ' ' ? at : skip_spaces(at);
            if (*at != separator && *at != '\n' && *at != '\0')
                return FAIL_ROW(first_line, error, "there is text after a closing quotation mark");
        }
        while (*at != separator && *at != '\n' && *at != '\0')
            at++;
        ending = *at;
        *at = '\0';
        at += ending != '\0';
        cell = table_trim(cell);
        if (index < cells_max)
            cells[index] = cell;
        if (index < cells_max || *cell != '\0')
            *out_count = index + 1;
    }
    *cursor = at;
    ++*line;
    return OK;
}

enum status csv_read_row(struct table *table, bool *out_is_row, struct error *error)
{
    struct table_reader *reader = table->reader;
    bool is_blank = true;
    size_t count;

    TRY(csv_split(&reader->rest, &reader->next_line, reader->separator, table->cells, table->column_count, &count,
                  error));
    if (count > table->column_count)
        return FAIL_ROW(table->line, error, "it has %zu cells, but the header has %zu", count, table->column_count);
    for (size_t i = 0; i < count; i++)
        is_blank &= *table->cells[i] == '\0';
    for (size_t i = count; i < table->column_count; i++) {
        bool is_needed =
            reader->is_lenient ? i == table->key_column || i == table->value_column : *table->columns[i] != '\0';

        if (!is_blank && is_needed)
            return FAIL_ROW(table->line, error, "it has no cell for the column \"%.64s\"", table->columns[i]);
        table->cells[i] = "";
    }
    /* Files that were joined repeat their header. */
    *out_is_row =
        !is_blank && (strcasecmp(table->cells[table->key_column], table->columns[table->key_column]) != 0 ||
                      strcasecmp(table->cells[table->value_column], table->columns[table->value_column]) != 0);
    return OK;
}

size_t table_cell_bytes(const char *cell)
{
    return strpbrk(cell, NEEDS_QUOTES) != NULL ? 2 * strlen(cell) + 2 : strlen(cell);
}

void table_write_cell(struct buffer *out, const char *cell)
{
    bool is_quoted = strpbrk(cell, NEEDS_QUOTES) != NULL;

    buffer_append(out, bytes_from_text(is_quoted ? "\"" : ""));
    for (; *cell != '\0'; cell++)
        memset(buffer_extend(out, *cell == '"' ? 2 : 1), *cell, *cell == '"' ? 2 : 1);
    buffer_append(out, bytes_from_text(is_quoted ? "\"" : ""));
}
