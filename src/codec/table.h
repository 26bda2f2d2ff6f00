/* A table as a spreadsheet or a notebook saves it: CSV with any usual separator, or JSON Lines, in any encoding that
 * document.h takes. A title above the header, blank rows, and columns with no name are passed over.
 *
 * Every failure is ERR_INPUT, with the code BAD_TABLE or BAD_TEXT. A row is named by its line in the file. */
#ifndef TALLYROD_CODEC_TABLE_H
#define TALLYROD_CODEC_TABLE_H

#include "base/bytes.h"
#include "codec/decimal.h"

enum { TABLE_BYTES_MAX = 256 << 20, TABLE_COLUMNS_MAX = 1100, TABLE_TITLE_LINES_MAX = 20 };

/* The header is the first line that has one column of each of these two NULL-terminated lists of names. */
struct table_heads {
    const char *const *key;
    const char *const *value;
    /* For a reader that uses no other column, and would notice a row that was missing. The others may then be anything,
     * a list's first name is preferred to the rest, and a title may look like data. */
    bool is_lenient;
};

struct table {
    const char **columns; /* in lower case; empty for one with no name */
    size_t column_count;
    size_t key_column;
    size_t value_column;
    size_t rows_max; /* it has no more than this */
    bool has_more;   /* than the key and the value, so far: a title, or another column */

    size_t line;        /* of the present row */
    const char **cells; /* trimmed, and good until the next row */

    struct table_reader *reader;
};

/* It takes up to one and a half times the bytes from the arena. */
MUST_USE enum status table_open(struct arena *arena, struct bytes bytes, struct table_heads heads, struct table *out,
                                struct error *error);
/* After the last row, it refuses a table whose numbers could be read in two ways. */
MUST_USE enum status table_next(struct table *table, bool *out_has_row, struct error *error);
/* Says that a cell of the present row is being taken as this number. */
void table_note_number(struct table *table, const struct decimal *number);
/* The cell as RFC 4180 writes it. */
void table_write_cell(struct buffer *out, const char *cell);
size_t table_cell_bytes(const char *cell); /* no less than that writes */

#define FAIL_ROW(line, error, ...)                                                                                     \
    (error_set((error), ERR_INPUT, "BAD_TABLE", __VA_ARGS__), error_add_context((error), "row %zu", (line)), ERR_INPUT)

#endif
