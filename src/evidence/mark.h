/* The pass mark, and the price of a reply. Probabilities are decimal text, so that a rule is exactly what was typed. */
#ifndef TALLYROD_EVIDENCE_MARK_H
#define TALLYROD_EVIDENCE_MARK_H

#include "codec/field.h"

enum { HOLDOUT_ROWS_MAX = 5000000, BUDGET_BITS_MAX = 4096, ATTEMPTS_MAX = 1000, MICROBITS_PER_BIT = 1000000 };

/* Reads 0.05, 0,05, 5e-2 or 5%, and gives "0.05". A baseline lies between 0 and 1, and an alpha between 0 and 0.5. */
MUST_USE enum status field_baseline(struct field field, const char **out, struct error *error);
MUST_USE enum status field_alpha(struct field field, const char **out, struct error *error);

bool probability_is_under(const char *probability, int64_t part, int64_t whole);

struct mark_rule {
    int64_t rows;
    const char *baseline;
    const char *alpha;
    int64_t bits;
    int64_t attempts; /* 1 unless they are counted */
};

/* The least c with P[Binomial(rows, baseline) >= c] <= alpha / (attempts * 2^bits), or 0 if there is none. */
int64_t mark_find(struct mark_rule rule);

/* log2, rounded up. */
int64_t alphabet_microbits(int64_t symbols);

#endif
