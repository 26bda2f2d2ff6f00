/* What an owner commits to with a holdout. The terms are public, and hold a salted hash of the data; the commitment is
 * the hash of the terms. So anyone can check the rule against the commitment, and after an opening, the data too. */
#ifndef TALLYROD_EVIDENCE_TERMS_H
#define TALLYROD_EVIDENCE_TERMS_H

#include "codec/field.h"
#include "crypto/hash.h"

enum {
    EVIDENCE_FORMAT = 1,
    FREE_TEXT_BYTES_MAX = 256,
    LABELS_MAX = 1000,
    NAME_BYTES_MAX = 64, /* of a label, a feature, a profile or an interface */
    BUCKETS_MAX = 256,
    CANARY_ROWS_MIN = 20,
    TIME_LIMIT_S_MAX = 600,
    HOLDOUT_ID_DIGITS = 16,
};

enum admissibility { ADMISSIBILITY_STANDARD, ADMISSIBILITY_STRICT };
extern const char *const ADMISSIBILITY_NAMES[];

struct names {
    const char **at;
    size_t count;
};

struct holdout_terms {
    const char *objective;
    const char *baseline;
    const char *alpha;
    int64_t bits;        /* the lifetime budget; 0 in first-pass mode */
    int64_t attempts;    /* 0 unless in first-pass mode */
    int64_t buckets;     /* 0 if replies are only pass or fail */
    int64_t canary_rows; /* reserved, and not scored */
    enum admissibility admissibility;
    int64_t fuel; /* for each row */
    int64_t time_limit_s;

    int64_t rows; /* that are scored */
    struct names labels;
    struct names features;
    struct hash data;
    int64_t min_pass;
};

/* The owner's part, up to `time_limit_s`, with defaults for what is left out. */
MUST_USE enum status holdout_terms_read_wish(struct field wish, struct holdout_terms *out, struct error *error);
/* Sets what follows from the wish and the number of rows. A test that no score can pass is ERR_INPUT, UNPASSABLE. */
MUST_USE enum status holdout_terms_complete(struct holdout_terms *terms, int64_t all_rows, struct error *error);

json_t *holdout_terms_to_json(struct arena *arena, const struct holdout_terms *terms);
/* It works the pass mark out again, and refuses another. */
MUST_USE enum status holdout_terms_from_json(struct field root, struct holdout_terms *out, struct error *error);

struct hash holdout_commitment(struct arena *arena, const struct holdout_terms *terms);
/* The commitment's first digits. */
const char *holdout_id(struct arena *arena, struct hash commitment);
/* `commitment` is zeros for capsules that have no holdout. */
struct hash topic_of(struct arena *arena, const char *objective, struct hash commitment);

/* SHA-256 of the canonical form. */
struct hash json_digest(struct arena *arena, const json_t *value);
json_t *names_to_json(struct arena *arena, struct names names);
MUST_USE enum status field_short_text(struct field field, size_t bytes_max, const char **out, struct error *error);
/* A list that is missing is empty. */
MUST_USE enum status field_names(struct field field, size_t count_max, struct names *out, struct error *error);

#endif
