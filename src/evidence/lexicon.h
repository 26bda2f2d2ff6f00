/* Ids and labels: how a cell becomes one, and finding one among many in constant time. */
#ifndef TALLYROD_EVIDENCE_LEXICON_H
#define TALLYROD_EVIDENCE_LEXICON_H

#include "codec/table.h"

enum { ID_BYTES_MAX = 256 };

/* The present row's id and its label or prediction, in the form in which they are compared. `1.0` is `1` in both. In
 * a label any number has one form, and so have true and false. The text may be in `room`. */
MUST_USE enum status lexicon_read_id(struct table *table, struct decimal_text *room, const char **out,
                                     struct error *error);
MUST_USE enum status lexicon_read_label(struct table *table, struct decimal_text *room, const char **out,
                                        struct error *error);

/* A hash table of places in `words`. Only an owner's words are put in, so nobody else can make it slow. */
struct lexicon {
    const char *const *words;
    bool ignores_case;
    uint32_t *slots; /* 0, or a place plus one under a few bits of its word's hash */
    size_t mask;
};

struct lexicon lexicon_make(struct arena *arena, const char *const *words, size_t count_max, bool ignores_case);
bool lexicon_find(const struct lexicon *lexicon, const char *word, size_t *out_place);
/* Adds the words in that range of places, which are all new and different. */
void lexicon_add(struct lexicon *lexicon, size_t start, size_t end);

#endif
