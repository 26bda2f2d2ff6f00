/* What the specialists share. */
#ifndef TALLYROD_SPECIALIST_SPECIALIST_PARTS_H
#define TALLYROD_SPECIALIST_SPECIALIST_PARTS_H

#include "specialist/specialist.h"

typedef enum status specialist_work(const struct assignment *assignment, struct error *error);

specialist_work oracle_work, reader_work, deep_reader_work, analyst_work, reporter_work;

/* Or "". */
const char *assignment_action(const struct assignment *assignment);
/* The earlier steps' outputs, by their ids. Having none is an error. */
MUST_USE enum status assignment_results(const struct assignment *assignment, json_t **out, struct error *error);
/* Has the model do the action with that material. Both are fenced. */
MUST_USE enum status assignment_ask(const struct assignment *assignment, const char *instructions,
                                    const json_t *material, const char **out, struct error *error);

#endif
