#include "evidence/lexicon.h"

#include <string.h>
#include <strings.h>

#include "evidence/mark.h"
#include "evidence/terms.h"

#define PLACE_MASK ((UINT32_C(1) << 23) - 1)

enum { LOOKAHEAD = 8 };

_Static_assert(HOLDOUT_ROWS_MAX < PLACE_MASK, "every row's place fits in a slot");

static bool is_missing(const char *cell)
{
    return *cell == '\0' || strcmp(cell, "NA") == 0 || strcmp(cell, "#N/A") == 0 || strcmp(cell, "NaN") == 0 ||
           strcmp(cell, "nan") == 0;
}

enum status lexicon_read_id(struct table *table, struct decimal_text *room, const char **out, struct error *error)
{
    struct decimal number;

    *out = table->cells[table->key_column];
    if (**out == '\0')
        return FAIL_ROW(table->line, error, "it has no id");
    if (strchr(*out, '\r') != NULL)
        return FAIL_ROW(table->line, error, "its id has a carriage return");
    if (strlen(*out) > ID_BYTES_MAX)
        return FAIL_ROW(table->line, error, "its id is over the limit of %d bytes", ID_BYTES_MAX);
    /* 007, 1e5 and 1.10 may well be names, and are left alone. */
    if (strpbrk(*out, ".,") != NULL && decimal_parse(*out, &number) && decimal_is_whole(&number) &&
        decimal_format(&number, room)) {
        table_note_number(table, &number);
        *out = room->text;
    }
    return OK;
}

enum status lexicon_read_label(struct table *table, struct decimal_text *room, const char **out, struct error *error)
{
    const char *column = table->columns[table->value_column];
    struct decimal number;

    *out = table->cells[table->value_column];
    if (is_missing(*out))
        return FAIL_ROW(table->line, error, "its %s is missing", column);
    if (decimal_parse(*out, &number) && decimal_format(&number, room)) {
        table_note_number(table, &number);
        *out = room->text;
    } else if (strcasecmp(*out, "true") == 0 || strcasecmp(*out, "false") == 0) {
        *out = strlen(*out) == strlen("true") ? "true" : "false";
    }
    if (strchr(*out, '\r') != NULL)
        return FAIL_ROW(table->line, error, "its %s has a carriage return", column);
    if (strlen(*out) > NAME_BYTES_MAX)
        return FAIL_ROW(table->line, error, "its %s is over the limit of %d bytes", column, NAME_BYTES_MAX);
    return OK;
}

struct lexicon lexicon_make(struct arena *arena, const char *const *words, size_t count_max, bool ignores_case)
{
    size_t slot_count = 2;

    while (slot_count < count_max + count_max / 2 + 1)
        slot_count *= 2;
    return (struct lexicon){words, ignores_case, ARENA_NEW(arena, uint32_t, slot_count), slot_count - 1};
}

/* FNV-1a, with its high bits folded into the low. */
static uint64_t hash_of(const struct lexicon *lexicon, const char *word)
{
    uint8_t case_bit = lexicon->ignores_case ? 'a' - 'A' : 0;
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (; *word != '\0'; word++)
        hash = (hash ^ ((uint8_t)*word | case_bit)) * UINT64_C(0x100000001b3);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint32_t tag_of(uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~PLACE_MASK;
}

/* The word's slot, or the empty one where it belongs. The tag spares most misses of the cache. */
static uint32_t *slot_of(const struct lexicon *lexicon, const char *word, uint64_t hash)
{
    int (*compare)(const char *, const char *) = lexicon->ignores_case ? strcasecmp : strcmp;

    for (uint64_t at = hash;; at++) {
        uint32_t *slot = &lexicon->slots[at & lexicon->mask];

        if (*slot == 0 ||
            ((*slot & ~PLACE_MASK) == tag_of(hash) && compare(lexicon->words[(*slot & PLACE_MASK) - 1], word) == 0))
            return slot;
    }
}

bool lexicon_find(const struct lexicon *lexicon, const char *word, size_t *out_place)
{
    uint32_t entry = *slot_of(lexicon, word, hash_of(lexicon, word));

    *out_place = (size_t)(entry & PLACE_MASK) - 1;
    return entry != 0;
}

void lexicon_add(struct lexicon *lexicon, size_t start, size_t end)
{
    for (size_t place = start; place < end; place++) {
        uint64_t hash = hash_of(lexicon, lexicon->words[place]);

        if (place + LOOKAHEAD < end)
            __builtin_prefetch(&lexicon->slots[hash_of(lexicon, lexicon->words[place + LOOKAHEAD]) & lexicon->mask]);
        *slot_of(lexicon, lexicon->words[place], hash) = tag_of(hash) | (uint32_t)(place + 1);
    }
}
