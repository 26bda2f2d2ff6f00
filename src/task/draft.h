/* A plan as a person or a brain writes it, before any agent is chosen. No I/O. docs/tasks.md gives the format. */
#ifndef TALLYROD_TASK_DRAFT_H
#define TALLYROD_TASK_DRAFT_H

#include "task/plan.h"

enum { TASK_TEXT_BYTES_MAX = 8 << 10, FAULTS_MAX = 256 };

/* The vault takes more, but the wallet would not send a call with the gas to store them. */
enum { DRAFT_LINES_MAX = 32 };

/* All that is wrong with a plan, so that it can be mended at one go. */
struct faults {
    struct arena *arena;
    json_t *list;       /* of {"code", "detail"} */
    struct error fault; /* for the call that faults_note is given */
};

struct faults faults_make(struct arena *arena);
/* Adds `fault` unless the status is OK, and returns whether it is. */
bool faults_note(struct faults *faults, enum status status);
/* OK if there are none. Otherwise ERR_INPUT, with the code BAD_PLAN and as many of them as fit. */
MUST_USE enum status faults_check(const struct faults *faults, struct error *error);

/* Who is wanted for a step. */
struct vacancy {
    struct field field;      /* the step as it was written */
    bool is_sound;           /* what follows could all be read */
    const char *const *tags; /* empty if there are none */
    struct address agent;    /* or zero, to choose by the tags */
    struct address fallback; /* the same, if the step has a second line */
    struct amount price_max; /* of each line; or zero */
    int64_t units_max;       /* of a stream; or 0 for what its manifest says */
    bool is_relayed;
};

struct draft {
    const char *task;
    int64_t stale_after_s; /* or 0 */
    struct plan_step *steps;
    struct vacancy *vacancies; /* one for each step */
    size_t step_count;
    size_t line_count;
};

/* Not empty, and within the limit. */
MUST_USE enum status draft_read_text(struct field field, const char **out, struct error *error);
/* Reads all that it can. The result is whole only if it added no fault. */
void draft_read(struct field plan, struct asset token, struct faults *faults, struct draft *out);

#endif
