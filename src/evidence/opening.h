/* An opened holdout, as one file: a line of JSON with the terms and the salt, and then the rows as CSV. */
#ifndef TALLYROD_EVIDENCE_OPENING_H
#define TALLYROD_EVIDENCE_OPENING_H

#include "evidence/receipt.h"
#include "evidence/score.h"

struct opening {
    struct holdout_terms terms;
    struct hash salt;
    struct dataset dataset;
};

MUST_USE enum status opening_write(const struct opening *opening, int fd, struct error *error);
/* Rows that are not those of its terms are ERR_CONFLICT, with the code BAD_OPENING. */
MUST_USE enum status opening_read(struct arena *arena, struct bytes file, struct opening *out, struct error *error);

struct replay {
    struct score score;
    json_t *reply; /* NULL if the artifact is not fit to be scored */
    const char *unfitness;
    bool is_cut_short; /* a module did not finish in time here */
    bool agrees;
};

/* Judges the artifact again. The receipt must be of a run, or of a refusal for a fault in the artifact. */
MUST_USE enum status opening_replay(struct arena *arena, const struct opening *opening,
                                    const struct evidence_receipt *receipt, struct bytes artifact, struct replay *out,
                                    struct error *error);

/* All that is checked of an artifact before it is charged for. It gives what is then run: the module, or the answers.
 * One that is unfit is ERR_INPUT, with the code of its refusal. */
MUST_USE enum status artifact_prepare(struct arena *arena, const struct dataset *dataset,
                                      enum admissibility admissibility, struct bytes artifact, struct bytes *out_work,
                                      struct error *error);

#endif
