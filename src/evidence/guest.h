/* Hands a Wasm module to tallyrod-sandbox, which lies beside this executable. This process never looks inside one.
 * With no sandbox, each is ERR_CONFLICT, with the code NO_SANDBOX. */
#ifndef TALLYROD_EVIDENCE_GUEST_H
#define TALLYROD_EVIDENCE_GUEST_H

#include "evidence/dataset.h"
#include "wasm/gate.h"

enum { ADMISSION_S_MAX = 60 };

bool guest_is_wasm(struct bytes artifact);
bool guest_has_sandbox(struct arena *arena);

/* A module that is refused is ERR_INPUT, with the code INADMISSIBLE. */
MUST_USE enum status guest_admit(struct arena *arena, struct bytes module, struct gate_profile profile,
                                 struct error *error);

struct guest_run {
    const uint16_t *answers;
    bool is_whole;       /* if not, every answer is wrong, so that no row can decide another's by being slow */
    int64_t deadline_ms; /* by which it had to end, on the monotonic clock */
};

/* Nothing that the module does makes this fail. The features pass through a nameless file in `folder`.
 * A run that is padded keeps a core busy until its deadline. */
MUST_USE enum status guest_run(struct arena *arena, const char *folder, const struct holdout_terms *terms,
                               const struct dataset *dataset, struct bytes module, bool is_padded,
                               struct guest_run *out, struct error *error);

#endif
