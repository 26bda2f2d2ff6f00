/* Wasmtime, set up to give the same answers everywhere. It lasts as long as the process. */
#ifndef TALLYROD_SANDBOX_ENGINE_H
#define TALLYROD_SANDBOX_ENGINE_H

#include "base/bytes.h"

struct engine;

/* This may look at the system, so it comes before confinement. It is given nothing of a guest's. */
struct engine *engine_open(struct arena *arena);

/* Validates and compiles. A module that it refuses is ERR_INPUT, with the code INADMISSIBLE. */
MUST_USE enum status engine_load(struct engine *engine, struct bytes module, struct error *error);

/* Runs a new instance, so nothing is left from the row before. A trap, running out of fuel, or a result that cannot be
 * a label's number gives GUEST_NO_ANSWER. */
uint16_t engine_predict(struct engine *engine, const double *features, size_t feature_count, uint64_t fuel);

#endif
