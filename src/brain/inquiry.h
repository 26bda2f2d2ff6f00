/* Asking a brain about something other than a job: a plan, a rating, a summary. */
#ifndef TALLYROD_BRAIN_INQUIRY_H
#define TALLYROD_BRAIN_INQUIRY_H

#include "brain/brain.h"

/* A stranger's text. */
struct exhibit {
    const char *name; /* ours, in lower case: the text's key for a command, and in capitals its fence's name */
    const char *text;
};

struct inquiry {
    const char *step;         /* for a command: "plan" */
    const char *instructions; /* ours, for a model */
    const struct exhibit *exhibits;
    size_t exhibit_count;
    json_t *schema;     /* of the answer, or NULL for free text */
    const char *folder; /* scratch space, for a command */
};

/* One try, within the brain's timeout. Any thread may call. With both a command and a model, the model answers.
 * A brain that fails, refuses or is cut off is ERR_REMOTE, with the code BRAIN_FAILED, and so is a model that cannot be
 * shown an exhibit whole. `out` is valid text, without any Markdown block that a model set round its JSON. */
MUST_USE enum status brain_inquire(const struct brain *brain, struct arena *arena, const struct inquiry *inquiry,
                                   const char **out, struct error *error);

#endif
