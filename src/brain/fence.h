/* Sets texts that strangers wrote apart from our own words in a prompt. For this folder alone.
 *
 *     <<<BEGIN TASK 5f0c…>>>
 *     the text
 *     <<<END TASK 5f0c…>>>
 *
 * The mark is from a hash of all the texts, so none of them can hold it, and the same job always gets the same one. */
#ifndef TALLYROD_BRAIN_FENCE_H
#define TALLYROD_BRAIN_FENCE_H

#include "brain/inquiry.h"

/* Goes after the first character of each control token, such as [INST]. A local server reads one in a message as it
 * does in its own chat template, so it could end the user's turn and open the system's, whatever fence was round it. */
#define FENCE_TOKEN_BREAK "\u2038"

struct fenced {
    const char *mark;
    const char *text;
    const char *omission; /* why a text was left out, in words that may be made public; or NULL if none was */
    size_t longest_bytes; /* of the texts that are there */
};

/* The task, the criteria and whichever files the task has, each whole or not at all. A line outside the fences stands
 * in for one that is not text or is over `bytes_max`, and follows one whose control tokens were broken. */
MUST_USE enum status fence_job(struct arena *arena, const struct brain_task *task, size_t bytes_max, struct fenced *out,
                               struct error *error);
/* The same for these, each under its name in capitals. */
struct fenced fence_exhibits(struct arena *arena, const struct exhibit *exhibits, size_t count, size_t bytes_max);

#endif
