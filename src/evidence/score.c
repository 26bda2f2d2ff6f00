#include "evidence/score.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"

/* ln(2 / 0.01) / 2: by Hoeffding's bound, two slices of one population differ by more less than once in a hundred. */
#define DRIFT_FACTOR 2.65

enum { DRAWS_PER_HASH = 4 };

/* The nth draw is 64 bits of SHA-256(salt, n / 4). */
struct draws {
    struct {
        struct hash salt;
        uint64_t block;
    } input;
    uint64_t words[DRAWS_PER_HASH];
};

static uint64_t draw(struct draws *draws, size_t number)
{
    if (number % DRAWS_PER_HASH == 0) {
        draws->input.block = number / DRAWS_PER_HASH;
        memcpy(draws->words, sha256((struct bytes){(const uint8_t *)&draws->input, sizeof draws->input}).bytes,
               sizeof draws->words);
    }
    return draws->words[number % DRAWS_PER_HASH];
}

struct score score_answers(const struct holdout_terms *terms, const struct dataset *dataset, struct hash salt,
                           const uint16_t *answers)
{
    struct draws draws = {.input.salt = salt};
    uint64_t wanted = (uint64_t)terms->canary_rows;
    struct score score = {0};

    /* Selection sampling: each row is the canary's with the chance of those still wanted among those left. */
    for (size_t row = 0; row < dataset->row_count; row++) {
        bool is_canary = wanted > 0 && draw(&draws, row) % (dataset->row_count - row) < wanted;

        wanted -= is_canary;
        *(is_canary ? &score.canary_correct : &score.correct) += answers[row] == dataset->labels[row];
    }
    return score;
}

static bool has_drifted(const struct holdout_terms *terms, struct score score)
{
    double rows = (double)terms->rows;
    double canary_rows = (double)terms->canary_rows;
    double gap = (double)score.correct / rows - (double)score.canary_correct / canary_rows;

    return gap * gap > DRIFT_FACTOR * (1 / rows + 1 / canary_rows);
}

json_t *score_to_reply(struct arena *arena, const struct holdout_terms *terms, const struct capsule *capsule,
                       struct score score)
{
    const char *symbol = score.correct >= terms->min_pass ? "pass" : "fail";
    const char *canary = NULL;

    if (capsule->buckets > 0) {
        int64_t bucket = score.correct * capsule->buckets / terms->rows;

        symbol = text_format(arena, "bucket-%" PRId64, bucket < capsule->buckets ? bucket : capsule->buckets - 1);
    }
    if (capsule->lane == LANE_CANARY)
        canary = has_drifted(terms, score) ? "drifted" : "steady";
    return json_make(arena, "{ss ss?}", "symbol", symbol, "canary", canary);
}

static bool says(const json_t *reply, const char *key, const char *word)
{
    const char *text = json_string_value(json_object_get(reply, key));

    return text != NULL && text_equal(text, word);
}

bool reply_certifies(const json_t *reply)
{
    return says(reply, "symbol", "pass") && !says(reply, "canary", "drifted");
}
