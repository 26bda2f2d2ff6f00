/* A holdout's rows, in the one form that is committed to and stored, however its file was saved.
 *
 * The rows are sorted by the bytes of their ids. The form is every row's features as doubles, then every row's label
 * as its 16-bit place in the terms' list, and then every id with a NUL after it. Numbers are little-endian. */
#ifndef TALLYROD_EVIDENCE_DATASET_H
#define TALLYROD_EVIDENCE_DATASET_H

#include "evidence/terms.h"

enum { HOLDOUT_VALUES_MAX = 25000000 }; /* rows times features */

struct dataset {
    struct bytes encoded;
    size_t row_count;
    struct names label_names; /* numbers first, by value, and then the rest by their bytes */
    struct names feature_names;
    const double *features; /* NaN where one is missing */
    const uint16_t *labels;
    const char *ids;
};

/* From an owner's CSV or JSON Lines. It can take most of an arena. */
MUST_USE enum status dataset_read(struct arena *arena, struct bytes file, struct dataset *out, struct error *error);
/* A view of the stored form, which must be aligned for doubles. False if it has another shape than the terms say. */
MUST_USE bool dataset_view(const struct holdout_terms *terms, struct bytes encoded, struct dataset *out);

/* What the terms hold: SHA-256 of the salt and the stored form's SHA-256. */
struct hash dataset_commit(const struct dataset *dataset, struct hash salt);

/* ERR_INPUT, with the code BASELINE_TOO_LOW, if always giving the commonest label would beat it. */
MUST_USE enum status dataset_check_baseline(const struct dataset *dataset, const char *baseline, struct error *error);

#endif
