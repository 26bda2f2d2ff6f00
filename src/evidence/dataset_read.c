/* From an owner's file to the stored form. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "evidence/dataset.h"
#include "evidence/lexicon.h"
#include "evidence/mark.h"
#include "wasm/guest.h"

enum { NUMBER_BYTES_MAX = 26, OPENED_BYTES_MAX = TABLE_BYTES_MAX - (2 << 20) }; /* the rest is for the terms */

struct row {
    const char *id;
    uint32_t line;
    uint32_t place; /* in the file's order */
    uint16_t label; /* in the order of first appearance */
};

/* A file at the limit nearly fills one arena with its text, and another with its rows. */
struct reading {
    struct arena text_arena;
    struct arena ids_arena;
    struct arena rows_arena;
    struct table table;
    size_t *feature_columns;
    struct lexicon labels;
    struct row *rows;
    double *values;
    size_t ids_bytes;
    size_t opened_bytes; /* a bound on its size when it is opened */
    struct dataset *dataset;
    struct arena *arena;
};

static enum status choose_features(struct reading *reading, struct error *error)
{
    const struct table *table = &reading->table;
    struct names *names = &reading->dataset->feature_names;

    names->at = ARENA_NEW(reading->arena, const char *, table->column_count);
    reading->feature_columns = ARENA_NEW(&reading->rows_arena, size_t, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        if (i == table->key_column || i == table->value_column || *table->columns[i] == '\0')
            continue;
        if (strlen(table->columns[i]) > NAME_BYTES_MAX)
            return FAIL(error, ERR_INPUT, "BAD_TABLE", "the name of column %zu is over the limit of %d bytes", i + 1,
                        NAME_BYTES_MAX);
        reading->feature_columns[names->count] = i;
        names->at[names->count++] = text_format(reading->arena, "%s", table->columns[i]);
    }
    if (names->count > GUEST_FEATURES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "HOLDOUT_TOO_LARGE", "it has more than the limit of %d features",
                    GUEST_FEATURES_MAX);
    return OK;
}

/* No less than it takes as text, in its shortest form and with a comma. */
static size_t written_bytes(const struct decimal *number)
{
    size_t plain = strlen(number->digits) + (size_t)(number->point <= 0 ? 2 - number->point : number->point) + 2;

    return plain < NUMBER_BYTES_MAX ? plain : NUMBER_BYTES_MAX;
}

static enum status read_feature(struct reading *reading, size_t column, double *out, struct error *error)
{
    static const struct {
        const char *text;
        double value;
    } words[] = {{"", NAN},    {"na", NAN},   {"nan", NAN}, {"null", NAN},
                 {"n/a", NAN}, {"#n/a", NAN}, {"true", 1},  {"false", 0}};
    struct table *table = &reading->table;
    const char *cell = table->cells[column];
    struct decimal number;

    if (decimal_parse(cell, &number) && isfinite(*out = decimal_to_double(&number))) {
        table_note_number(table, &number);
        reading->opened_bytes += written_bytes(&number);
        *out = *out == 0 ? 0 : *out; /* what underflows to -0 */
        return OK;
    }
    reading->opened_bytes += strlen(",0");
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *out = words[i].value;
        if (strcasecmp(cell, words[i].text) == 0)
            return OK;
    }
    error_set(error, ERR_INPUT, "BAD_TABLE", "row %zu: its %s, \"%.40s\", is not a number", table->line,
              table->columns[column], cell);
    error_set_hint(error, "every column but the id and the label is a feature; encode this one, or remove it");
    return ERR_INPUT;
}

static enum status read_label(struct reading *reading, uint16_t *out, struct error *error)
{
    struct names *names = &reading->dataset->label_names;
    struct decimal_text room;
    const char *label;
    size_t place;

    TRY(lexicon_read_label(&reading->table, &room, &label, error));
    if (!lexicon_find(&reading->labels, label, &place)) {
        if (names->count == LABELS_MAX)
            return FAIL_ROW(reading->table.line, error, "it brings the labels past the limit of %d", LABELS_MAX);
        place = names->count++;
        names->at[place] = text_format(reading->arena, "%s", label);
        lexicon_add(&reading->labels, place, place + 1);
    } else if (!text_equal(label, names->at[place])) {
        return FAIL_ROW(reading->table.line, error, "its label \"%s\" differs from \"%s\" only in letter case", label,
                        names->at[place]);
    }
    *out = (uint16_t)place;
    return OK;
}

static enum status read_row(struct reading *reading, struct error *error)
{
    struct table *table = &reading->table;
    size_t place = reading->dataset->row_count++;
    size_t width = reading->dataset->feature_names.count;
    struct decimal_text room;
    const char *id;

    TRY(lexicon_read_id(table, &room, &id, error));

    size_t id_bytes = strlen(id) + 1;
    if ((place + 1) * width > HOLDOUT_VALUES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "HOLDOUT_TOO_LARGE", "row %zu passes the limit of %d features' values in all",
                    table->line, HOLDOUT_VALUES_MAX);
    reading->rows[place] = (struct row){memcpy(ARENA_NEW(&reading->ids_arena, char, id_bytes), id, id_bytes),
                                        (uint32_t)table->line, (uint32_t)place, 0};
    reading->ids_bytes += id_bytes;
    TRY(read_label(reading, &reading->rows[place].label, error));
    for (size_t i = 0; i < width; i++)
        TRY(read_feature(reading, reading->feature_columns[i], &reading->values[place * width + i], error));
    reading->opened_bytes +=
        table_cell_bytes(id) + table_cell_bytes(reading->dataset->label_names.at[reading->rows[place].label]) + 2;
    if (reading->opened_bytes > OPENED_BYTES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "HOLDOUT_TOO_LARGE",
                    "from row %zu on, it might not fit in %s when it is opened for a dispute", table->line,
                    text_size(TABLE_BYTES_MAX).text);
    return OK;
}

static size_t least(size_t first, size_t second)
{
    return first < second ? first : second;
}

static enum status read_rows(struct reading *reading, struct error *error)
{
    struct dataset *dataset = reading->dataset;
    size_t rows_max = least(reading->table.rows_max, HOLDOUT_ROWS_MAX);
    bool has_row;

    reading->rows = ARENA_NEW(&reading->rows_arena, struct row, rows_max);
    reading->values =
        ARENA_NEW(&reading->rows_arena, double, least(rows_max * dataset->feature_names.count, HOLDOUT_VALUES_MAX));
    dataset->label_names.at = ARENA_NEW(reading->arena, const char *, LABELS_MAX);
    reading->labels = lexicon_make(&reading->rows_arena, dataset->label_names.at, LABELS_MAX, true);
    for (;;) {
        TRY(table_next(&reading->table, &has_row, error));
        if (!has_row)
            break;
        TRY(read_row(reading, error));
    }
    if (dataset->label_names.count < 2)
        return FAIL(error, ERR_INPUT, "BAD_TABLE", "it has %zu rows, and fewer than two different labels",
                    dataset->row_count);
    return OK;
}

static int compare_rows(const void *left_row, const void *right_row)
{
    const struct row *left = left_row;
    const struct row *right = right_row;
    int order = strcmp(left->id, right->id);

    return order != 0 ? order : (left->line > right->line) - (left->line < right->line);
}

static double label_value(const char *label)
{
    struct decimal number;

    return decimal_parse(label, &number) ? decimal_to_double(&number) : (double)INFINITY;
}

static int compare_labels(const void *left_label, const void *right_label)
{
    const char *left = *(const char *const *)left_label;
    const char *right = *(const char *const *)right_label;

    if (label_value(left) != label_value(right))
        return label_value(left) < label_value(right) ? -1 : 1;
    return strcmp(left, right);
}

/* Sorts the labels' names, and gives each one's new place by its old. */
static const uint16_t *sort_labels(struct reading *reading)
{
    struct names *names = &reading->dataset->label_names;
    const char **sorted = ARENA_NEW(reading->arena, const char *, names->count);
    uint16_t *places = ARENA_NEW(&reading->rows_arena, uint16_t, names->count);

    qsort(memcpy(sorted, names->at, names->count * sizeof *sorted), names->count, sizeof *sorted, compare_labels);
    for (size_t i = 0; i < names->count; i++) {
        size_t old;

        INVARIANT(lexicon_find(&reading->labels, sorted[i], &old));
        places[old] = (uint16_t)i;
    }
    names->at = sorted;
    return places;
}

static enum status encode(struct reading *reading, struct error *error)
{
    struct dataset *dataset = reading->dataset;
    size_t rows = dataset->row_count;
    size_t width = dataset->feature_names.count;
    size_t length = rows * (width * sizeof(double) + sizeof(uint16_t)) + reading->ids_bytes;
    double *features = arena_allocate(reading->arena, length, 1);
    uint16_t *labels = (uint16_t *)(features + rows * width);
    char *ids = (char *)(labels + rows);
    const uint16_t *label_places = sort_labels(reading);

    dataset->encoded = (struct bytes){(const uint8_t *)features, length};
    dataset->features = features;
    dataset->labels = labels;
    dataset->ids = ids;
    qsort(reading->rows, rows, sizeof *reading->rows, compare_rows);
    for (size_t i = 0; i < rows; i++) {
        const struct row *row = &reading->rows[i];

        if (i > 0 && text_equal(row->id, row[-1].id))
            return FAIL_ROW((size_t)row->line, error, "its id \"%s\" is also in row %zu", row->id,
                            (size_t)row[-1].line);
        memcpy(features + i * width, reading->values + row->place * width, width * sizeof(double));
        labels[i] = label_places[row->label];
        ids = mempcpy(ids, row->id, strlen(row->id) + 1);
    }
    return OK;
}

/* A file of more lines than the limit is counted first, so that refusing it takes no room for its rows. */
static enum status count_rows(struct table *table, struct error *error)
{
    bool has_row = true;

    for (size_t count = 0; has_row; count++) {
        TRY(table_next(table, &has_row, error));
        if (has_row && count == HOLDOUT_ROWS_MAX)
            return FAIL(error, ERR_TOO_LARGE, "HOLDOUT_TOO_LARGE", "row %zu passes the limit of %d rows", table->line,
                        HOLDOUT_ROWS_MAX);
    }
    return OK;
}

static enum status read_file(struct reading *reading, struct bytes file, struct error *error)
{
    struct table_heads heads = {KEYS("id"), KEYS("label", "target", "class"), false};

    TRY(table_open(&reading->text_arena, file, heads, &reading->table, error));
    if (reading->table.rows_max > HOLDOUT_ROWS_MAX) {
        TRY(count_rows(&reading->table, error));
        arena_reset(&reading->text_arena);
        TRY(table_open(&reading->text_arena, file, heads, &reading->table, error));
    }
    TRY(choose_features(reading, error));
    TRY(read_rows(reading, error));
    arena_reset(&reading->text_arena);
    return encode(reading, error);
}

enum status dataset_read(struct arena *arena, struct bytes file, struct dataset *out, struct error *error)
{
    struct reading reading = {.dataset = out, .arena = arena};

    *out = (struct dataset){0};
    enum status status = read_file(&reading, file, error);
    arena_reset(&reading.text_arena);
    arena_reset(&reading.ids_arena);
    arena_reset(&reading.rows_arena);
    return status;
}
