#include "evidence/terms.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "evidence/mark.h"
#include "evm/field.h"
#include "wasm/guest.h"

#define ALPHA_DEFAULT "0.05"
#define FUEL_MAX INT64_C(100000000000)

enum { ATTEMPTS_DEFAULT = 3, FUEL_DEFAULT = 10000000, TIME_LIMIT_S_BASE = 5, ROWS_PER_MORE_SECOND = 20000 };

const char *const ADMISSIBILITY_NAMES[] = {"standard", "strict", NULL};

struct hash json_digest(struct arena *arena, const json_t *value)
{
    return sha256(bytes_from_text(json_canonical(arena, value)));
}

json_t *names_to_json(struct arena *arena, struct names names)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < names.count; i++)
        json_push(list, json_make(arena, "s", names.at[i]));
    return list;
}

enum status field_short_text(struct field field, size_t bytes_max, const char **out, struct error *error)
{
    TRY(field_text(field, out, error));
    if (strlen(*out) > bytes_max)
        return FAIL_FIELD(field, error, "is over the limit of %zu bytes", bytes_max);
    return OK;
}

enum status field_names(struct field field, size_t count_max, struct names *out, struct error *error)
{
    *out = (struct names){0};
    if (field_present(field))
        TRY(field_array(field, count_max, &out->count, error));
    out->at = ARENA_NEW(field.arena, const char *, out->count + 1);
    for (size_t i = 0; i < out->count; i++)
        TRY(field_short_text(field_at(field, i), NAME_BYTES_MAX, &out->at[i], error));
    return OK;
}

static enum status read_number(struct field object, const char *key, int64_t minimum, int64_t maximum, int64_t *out,
                               struct error *error)
{
    struct field field = field_get(object, key);

    return field_present(field) ? field_integer(field, minimum, maximum, out, error) : OK;
}

static enum status check_mode(struct holdout_terms *terms, struct error *error)
{
    if (terms->bits > 0 && terms->attempts > 0)
        return FAIL(error, ERR_INPUT, "BAD_TERMS", "give a budget in bits or a number of attempts, but not both");
    if (terms->bits == 0 && (terms->buckets > 0 || terms->canary_rows > 0))
        return FAIL_HINT(error, ERR_INPUT, "BAD_TERMS", "give the holdout a budget in bits",
                         "in first-pass mode a reply is pass or fail and nothing else, so no buckets or canary rows");
    if (terms->buckets > 0 && alphabet_microbits(terms->buckets) > terms->bits * MICROBITS_PER_BIT)
        return FAIL(error, ERR_INPUT, "BAD_TERMS", "%" PRId64 " bits do not pay for one reply in %" PRId64 " buckets",
                    terms->bits, terms->buckets);
    if (terms->bits == 0 && terms->attempts == 0)
        terms->attempts = ATTEMPTS_DEFAULT;
    return OK;
}

enum status holdout_terms_read_wish(struct field wish, struct holdout_terms *out, struct error *error)
{
    size_t admissibility = ADMISSIBILITY_STANDARD;

    *out = (struct holdout_terms){.objective = "", .alpha = ALPHA_DEFAULT, .fuel = FUEL_DEFAULT};
    if (field_present(field_get(wish, "objective")))
        TRY(field_short_text(field_get(wish, "objective"), FREE_TEXT_BYTES_MAX, &out->objective, error));
    TRY(field_baseline(field_get(wish, "baseline"), &out->baseline, error));
    if (field_present(field_get(wish, "alpha")))
        TRY(field_alpha(field_get(wish, "alpha"), &out->alpha, error));
    TRY(read_number(wish, "bits", 1, BUDGET_BITS_MAX, &out->bits, error));
    TRY(read_number(wish, "attempts", 1, ATTEMPTS_MAX, &out->attempts, error));
    TRY(read_number(wish, "buckets", 2, BUCKETS_MAX, &out->buckets, error));
    TRY(read_number(wish, "canary_rows", CANARY_ROWS_MIN, HOLDOUT_ROWS_MAX, &out->canary_rows, error));
    TRY(read_number(wish, "fuel", 1, FUEL_MAX, &out->fuel, error));
    TRY(read_number(wish, "time_limit_s", 1, TIME_LIMIT_S_MAX, &out->time_limit_s, error));
    if (field_present(field_get(wish, "admissibility")))
        TRY(field_choice(field_get(wish, "admissibility"), ADMISSIBILITY_NAMES, &admissibility, error));
    out->admissibility = (enum admissibility)admissibility;
    return check_mode(out, error);
}

enum status holdout_terms_complete(struct holdout_terms *terms, int64_t all_rows, struct error *error)
{
    terms->rows = all_rows - terms->canary_rows;
    if (terms->rows < 1)
        return FAIL(error, ERR_INPUT, "BAD_TERMS", "of %" PRId64 " rows, the canary's would leave none to score",
                    all_rows);
    if (terms->time_limit_s == 0)
        terms->time_limit_s = TIME_LIMIT_S_BASE + all_rows / ROWS_PER_MORE_SECOND;
    terms->min_pass = mark_find((struct mark_rule){terms->rows, terms->baseline, terms->alpha, terms->bits,
                                                   terms->attempts > 0 ? terms->attempts : 1});
    if (terms->min_pass == 0)
        return FAIL_HINT(error, ERR_INPUT, "UNPASSABLE",
                         "use more rows, a larger alpha or a smaller budget; `tallyrod evidence mark` tries them out",
                         "no score can pass: on %" PRId64 " rows, even a perfect one is too likely by chance",
                         terms->rows);
    return OK;
}

static json_t *unless_zero(struct arena *arena, int64_t number)
{
    return number != 0 ? json_make(arena, "I", (json_int_t)number) : json_null();
}

json_t *holdout_terms_to_json(struct arena *arena, const struct holdout_terms *terms)
{
    return json_make(arena, "{si ss ss sI sO sO sO ss ss ss sO sO sO sI ss sI sI}", "format", EVIDENCE_FORMAT,
                     "objective", terms->objective, "data", hash_format(terms->data).text, "rows",
                     (json_int_t)terms->rows, "canary_rows", unless_zero(arena, terms->canary_rows), "labels",
                     names_to_json(arena, terms->labels), "features", names_to_json(arena, terms->features), "baseline",
                     terms->baseline, "alpha", terms->alpha, "mode", terms->attempts > 0 ? "first-pass" : "budget",
                     "attempts", unless_zero(arena, terms->attempts), "bits", unless_zero(arena, terms->bits),
                     "buckets", unless_zero(arena, terms->buckets), "min_pass", (json_int_t)terms->min_pass,
                     "admissibility", ADMISSIBILITY_NAMES[terms->admissibility], "fuel", (json_int_t)terms->fuel,
                     "time_limit_s", (json_int_t)terms->time_limit_s);
}

enum status holdout_terms_from_json(struct field root, struct holdout_terms *out, struct error *error)
{
    int64_t number;

    TRY(field_integer(field_get(root, "format"), EVIDENCE_FORMAT, EVIDENCE_FORMAT, &number, error));
    TRY(holdout_terms_read_wish(root, out, error));
    TRY(field_hash(field_get(root, "data"), &out->data, error));
    TRY(field_names(field_get(root, "labels"), LABELS_MAX, &out->labels, error));
    TRY(field_names(field_get(root, "features"), GUEST_FEATURES_MAX, &out->features, error));
    TRY(field_integer(field_get(root, "rows"), 1, HOLDOUT_ROWS_MAX, &number, error));
    TRY(holdout_terms_complete(out, number + out->canary_rows, error));
    if (!json_equal(root.value, holdout_terms_to_json(root.arena, out)))
        return FAIL_FIELD(root, error, "these are not a holdout's terms, whose pass mark would be %" PRId64,
                          out->min_pass);
    return OK;
}

struct hash holdout_commitment(struct arena *arena, const struct holdout_terms *terms)
{
    return json_digest(arena, holdout_terms_to_json(arena, terms));
}

const char *holdout_id(struct arena *arena, struct hash commitment)
{
    return text_format(arena, "%.*s", HOLDOUT_ID_DIGITS, hash_format(commitment).text + 2);
}

struct hash topic_of(struct arena *arena, const char *objective, struct hash commitment)
{
    return json_digest(arena,
                       json_make(arena, "{ss ss}", "objective", objective, "holdout", hash_format(commitment).text));
}
