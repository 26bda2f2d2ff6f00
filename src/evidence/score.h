/* From answers to a reply. This is the only code that compares an answer with a label. */
#ifndef TALLYROD_EVIDENCE_SCORE_H
#define TALLYROD_EVIDENCE_SCORE_H

#include "evidence/capsule.h"
#include "evidence/dataset.h"

/* The kernel never shows or stores one. */
struct score {
    int64_t correct;
    int64_t canary_correct;
};

/* The salt decides which rows are the canary's. The time does not depend on which answers are right. */
struct score score_answers(const struct holdout_terms *terms, const struct dataset *dataset, struct hash salt,
                           const uint16_t *answers);

/* All that is told of a score: {"symbol": "pass", "fail" or "bucket-3"; "canary": "steady", "drifted" or null}. */
json_t *score_to_reply(struct arena *arena, const struct holdout_terms *terms, const struct capsule *capsule,
                       struct score score);
/* A pass, with no drift. */
bool reply_certifies(const json_t *reply);

#endif
