/* A predictions file: an id and a prediction in each row, in any order. Other columns are ignored. */
#ifndef TALLYROD_EVIDENCE_PREDICTIONS_H
#define TALLYROD_EVIDENCE_PREDICTIONS_H

#include "evidence/terms.h"

/* Gives each row's answer as its place among `labels`, in the order of `ids`, which are as a dataset has them.
 * It is not shown the rows' labels, so nothing that it says or refuses can depend on them. */
MUST_USE enum status predictions_read(struct arena *arena, struct bytes file, const char *ids, size_t row_count,
                                      struct names labels, const uint16_t **out, struct error *error);

/* The file itself if it has nothing but the two columns; or else a CSV of those, with each row on its old line. */
MUST_USE enum status predictions_strip(struct arena *arena, struct bytes file, struct bytes *out, struct error *error);

#endif
