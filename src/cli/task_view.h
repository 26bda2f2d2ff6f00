/* A task, for a person. */
#ifndef TALLYROD_CLI_TASK_VIEW_H
#define TALLYROD_CLI_TASK_VIEW_H

#include <stdio.h>

#include "codec/field.h"

void task_write(FILE *out, struct field task);
void show_task(struct field task);
void show_tasks(struct field page);

#endif
