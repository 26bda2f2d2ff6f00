/* What the two formats of table.h share, for this folder alone. */
#ifndef TALLYROD_CODEC_TABLE_PARTS_H
#define TALLYROD_CODEC_TABLE_PARTS_H

#include "codec/table.h"

/* The first row in which a decimal mark was used, or 0. */
struct mark_use {
    size_t surely;
    size_t perhaps; /* where it could separate thousands */
};

struct table_reader {
    struct arena *arena;
    struct arena row_arena;
    char *rest; /* cells are cut out of it in place */
    size_t next_line;
    bool is_lenient;
    char separator; /* 0 for JSON Lines */
    struct mark_use commas;
    struct mark_use points;
};

/* Without the white space round it, cut in place. */
char *table_trim(char *text);
/* A column's name as `columns` has it. */
const char *table_column_name(struct arena *arena, const char *written);

/* Cuts the record at `*cursor` into cells, of which the first `cells_max` are kept. Empty ones past those are not
 * counted. Adds the line ends that it passes to `*line`. */
MUST_USE enum status csv_split(char **cursor, size_t *line, char separator, const char **cells, size_t cells_max,
                               size_t *out_count, struct error *error);
/* Each reads the record at the reader's place into the table's cells. */
MUST_USE enum status csv_read_row(struct table *table, bool *out_is_row, struct error *error);
MUST_USE enum status json_lines_read_row(struct table *table, bool *out_is_row, struct error *error);
/* The columns are the first object's members. One that is a list or an object gives a column for each of its own. */
MUST_USE enum status json_lines_read_columns(struct table *table, struct error *error);

#endif
