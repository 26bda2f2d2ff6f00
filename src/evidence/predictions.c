#include "evidence/predictions.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "evidence/lexicon.h"

#define HEADS                                                                                                          \
    ((struct table_heads){KEYS("id"), KEYS("prediction", "predicted", "pred", "label", "target", "class"), true})

enum { STRIPPED_BYTES_MAX = 128 << 20 };

struct sheet {
    struct arena text_arena; /* a file at the limit nearly fills one */
    struct table table;
    struct lexicon ids;
    struct lexicon labels;
    struct names label_names;
    uint32_t *lines; /* where each of the holdout's rows was answered, or 0 */
    uint16_t *answers;
};

static enum status read_row(struct sheet *sheet, struct arena *arena, struct error *error)
{
    size_t line = sheet->table.line;
    struct decimal_text room;
    const char *word;
    size_t row;
    size_t label;

    TRY(lexicon_read_id(&sheet->table, &room, &word, error));
    if (!lexicon_find(&sheet->ids, word, &row))
        return FAIL_ROW(line, error, "the holdout has no id \"%.64s\"", word);
    if (sheet->lines[row] != 0)
        return FAIL_ROW(line, error, "its id \"%s\" is also in row %zu", word, (size_t)sheet->lines[row]);
    TRY(lexicon_read_label(&sheet->table, &room, &word, error));
    if (!lexicon_find(&sheet->labels, word, &label))
        return FAIL_ROW(line, error, "\"%s\" is not one of the labels %.200s", word,
                        json_compact(arena, names_to_json(arena, sheet->label_names)));
    sheet->lines[row] = (uint32_t)line;
    sheet->answers[row] = (uint16_t)label;
    return OK;
}

static enum status check_complete(const struct sheet *sheet, size_t row_count, struct error *error)
{
    const char *first = NULL;
    size_t missing = 0;

    for (size_t row = 0; row < row_count; row++) {
        if (sheet->lines[row] == 0 && missing++ == 0)
            first = sheet->ids.words[row];
    }
    if (first != NULL)
        return FAIL(error, ERR_INPUT, "BAD_TABLE", "there is no row for the id \"%s\"; %zu of %zu rows are missing",
                    first, missing, row_count);
    return OK;
}

static enum status read_sheet(struct sheet *sheet, struct arena *scratch, struct bytes file, const char *ids,
                              size_t row_count, struct error *error)
{
    const char **words = ARENA_NEW(scratch, const char *, row_count);
    bool has_row;

    TRY(table_open(&sheet->text_arena, file, HEADS, &sheet->table, error));
    sheet->lines = ARENA_NEW(scratch, uint32_t, row_count);
    sheet->ids = lexicon_make(scratch, words, row_count, false);
    for (size_t row = 0; row < row_count; row++, ids += strlen(ids) + 1)
        words[row] = ids;
    lexicon_add(&sheet->ids, 0, row_count);
    sheet->labels = lexicon_make(scratch, sheet->label_names.at, sheet->label_names.count, true);
    lexicon_add(&sheet->labels, 0, sheet->label_names.count);
    for (;;) {
        TRY(table_next(&sheet->table, &has_row, error));
        if (!has_row)
            return check_complete(sheet, row_count, error);
        TRY(read_row(sheet, scratch, error));
    }
}

enum status predictions_read(struct arena *arena, struct bytes file, const char *ids, size_t row_count,
                             struct names labels, const uint16_t **out, struct error *error)
{
    struct sheet sheet = {.label_names = labels, .answers = ARENA_NEW(arena, uint16_t, row_count)};
    struct arena scratch = {0};
    enum status status = read_sheet(&sheet, &scratch, file, ids, row_count, error);

    arena_reset(&sheet.text_arena);
    arena_reset(&scratch);
    *out = sheet.answers;
    return status;
}

static enum status find_more(struct arena *scratch, struct bytes file, bool *out, struct error *error)
{
    struct decimal_text room;
    struct table table;
    const char *word;
    bool has_row;

    TRY(table_open(scratch, file, HEADS, &table, error));
    for (;;) {
        TRY(table_next(&table, &has_row, error));
        *out = table.has_more;
        if (!has_row || *out)
            return OK;
        TRY(lexicon_read_id(&table, &room, &word, error));
        TRY(lexicon_read_label(&table, &room, &word, error));
    }
}

static enum status strip(struct arena *scratch, struct bytes file, struct buffer *stripped, struct error *error)
{
    struct decimal_text room;
    struct table table;
    const char *word;
    bool has_row;

    TRY(table_open(scratch, file, HEADS, &table, error));
    buffer_format(stripped, "id,prediction");
    for (size_t line = 1;;) {
        TRY(table_next(&table, &has_row, error));
        if (!has_row)
            return OK;
        if (stripped->length + (table.line > line ? table.line - line : 1) > STRIPPED_BYTES_MAX - JSON_BYTES_MAX)
            return FAIL(error, ERR_TOO_LARGE, "BAD_TABLE", "with other columns or a title, its limit is %s",
                        text_size(STRIPPED_BYTES_MAX).text);
        do
            *buffer_extend(stripped, 1) = '\n';
        while (++line < table.line);
        TRY(lexicon_read_id(&table, &room, &word, error));
        table_write_cell(stripped, word);
        *buffer_extend(stripped, 1) = ',';
        TRY(lexicon_read_label(&table, &room, &word, error));
        table_write_cell(stripped, word);
    }
}

enum status predictions_strip(struct arena *arena, struct bytes file, struct bytes *out, struct error *error)
{
    struct buffer stripped = {.arena = arena};
    struct arena scratch = {0};
    bool has_more = false;
    enum status status = find_more(&scratch, file, &has_more, error);

    arena_reset(&scratch);
    if (status == OK && has_more)
        status = strip(&scratch, file, &stripped, error);
    arena_reset(&scratch);
    *out = has_more ? buffer_bytes(&stripped) : file;
    return status;
}
