/* A language model as a brain: brain_ask, brain_work and brain_inquire, for this folder alone. The first two add
 * to `usage`. */
#ifndef TALLYROD_BRAIN_CONSULT_H
#define TALLYROD_BRAIN_CONSULT_H

#include "brain/inquiry.h"

MUST_USE enum status consult_ask(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                                 enum question question, struct opinion *out, struct brain_usage *usage,
                                 struct error *error);
MUST_USE enum status consult_work(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                                  int *out_fd, struct brain_usage *usage, struct error *error);
MUST_USE enum status consult_inquire(const struct brain *brain, struct arena *arena, const struct inquiry *inquiry,
                                     const char **out, struct error *error);

#endif
