/* A task as JSON: its plan's document, with what has become of each part added to it. docs/tasks.md has the fields. */
#ifndef TALLYROD_TASK_VIEW_H
#define TALLYROD_TASK_VIEW_H

#include "task/store.h"

/* With no steps, for a list. */
json_t *view_summary(struct arena *arena, struct asset token, const struct task *task);
json_t *view_progress(struct arena *arena, struct asset token, const struct task *task);
/* Also with the document, what there is to sign, and as many outputs of text as fit, from the last step backwards. */
MUST_USE enum status view_whole(struct db *db, struct arena *arena, const struct network *network,
                                const struct task *task, json_t **out, struct error *error);

/* Writes what the vault says was spent and refunded over whatever the view had. */
void view_set_amounts(struct arena *arena, struct asset token, json_t *view, const struct vault_task *chain);

#endif
