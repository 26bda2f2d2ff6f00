/* Notices an agent that probes a holdout with small changes to one artifact. No I/O.
 *
 * A sketch is made of the artifact alone, never of a label or of what a module answers, so these signals tell nothing
 * of the holdout and cost nothing. They can be evaded. The budget is the guarantee; this only warns early. */
#ifndef TALLYROD_KERNEL_BURSTS_H
#define TALLYROD_KERNEL_BURSTS_H

#include "codec/field.h"

enum { SKETCH_SLOTS = 1024, NEAR_PERCENT = 5, BURST_COUNT_MAX = 1000 };

struct sketch {
    uint16_t slots[SKETCH_SLOTS]; /* 0 where there is nothing */
};

struct sketch sketch_answers(const uint16_t *answers, size_t count);
struct sketch sketch_module(struct bytes module);
/* Whether they differ in one slot at most, or in NEAR_PERCENT of those that are used. */
bool sketch_is_near(const struct sketch *first, const struct sketch *second);

/* Each count is of the near-identical submissions that came before, within the window. */
struct burst_limits {
    int64_t window_s;
    int64_t pause_s;
    int64_t throttle_after;
    int64_t escalate_after;
    int64_t freeze_after;
};

/* What is missing has its default. */
MUST_USE enum status burst_limits_read(struct field field, struct burst_limits *out, struct error *error);

enum burst_stage { BURST_NONE, BURST_THROTTLE, BURST_ESCALATE, BURST_FREEZE };

enum burst_stage burst_stage(struct burst_limits limits, int64_t near_count, int64_t quiet_ms);

#endif
