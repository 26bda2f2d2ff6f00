/* A shell command as a brain: brain_ask, brain_work and brain_inquire, for this folder alone. */
#ifndef TALLYROD_BRAIN_COMMAND_H
#define TALLYROD_BRAIN_COMMAND_H

#include "brain/inquiry.h"

MUST_USE enum status command_ask(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                                 enum question question, struct opinion *out, struct error *error);
MUST_USE enum status command_work(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                                  int *out_fd, struct error *error);
MUST_USE enum status command_inquire(const struct brain *brain, struct arena *arena, const struct inquiry *inquiry,
                                     const char **out, struct error *error);

#endif
