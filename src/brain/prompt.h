/* What a model is told at each step. For this folder alone. */
#ifndef TALLYROD_BRAIN_PROMPT_H
#define TALLYROD_BRAIN_PROMPT_H

#include "brain/inquiry.h"
#include "brain/model.h"

/* A text that is binary or over the limit is ERR_INPUT, with the code UNFIT_FOR_MODEL and a detail that may be made
 * public. In a contest it is left out instead, and the model is told so. */
MUST_USE enum status prompt_for_question(struct arena *arena, const struct brain *brain, const struct brain_task *task,
                                         enum question question, size_t text_bytes_max, struct prompt *out,
                                         struct error *error);
/* These two fail in the same way. */
MUST_USE enum status prompt_for_work(struct arena *arena, const struct brain *brain, const struct brain_task *task,
                                     struct prompt *out, struct error *error);
MUST_USE enum status prompt_for_inquiry(struct arena *arena, const struct model *model, const struct inquiry *inquiry,
                                        struct prompt *out, struct error *error);

/* The longest work that may be delivered, and that an evaluator with this brain's limits could be shown. */
uint64_t prompt_work_bytes_max(const struct brain *brain);

/* The same prompt, saying what was wrong with the first reply. */
struct prompt prompt_again(struct arena *arena, struct prompt first, struct reply reply);

#endif
