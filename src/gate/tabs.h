/* Where tabs are kept. */
#ifndef TALLYROD_GATE_TABS_H
#define TALLYROD_GATE_TABS_H

#include "gate/store.h"
#include "gate/tab.h"

/* Its state is TAB_NONE if there is none. */
MUST_USE enum status tabs_find(struct entry entry, struct hash channel, struct tab *out, struct error *error);
/* The same in a transaction of its own. */
MUST_USE enum status tabs_read(const struct store *store, struct arena *arena, struct hash channel, struct tab *out,
                               struct error *error);
MUST_USE enum status tabs_save(struct entry entry, const struct tab *tab, struct error *error);

/* Has one, or for NULL every one, be read from the chain before it is next served, and as soon as can be. */
MUST_USE enum status tabs_doubt(const struct store *store, const struct hash *channel, struct error *error);

enum { TABS_DUE_MAX = 50 };

/* The channels of those that have waited longest for their look. */
MUST_USE enum status tabs_list_due(const struct store *store, struct arena *arena, struct db_rows *out,
                                   struct error *error);
/* What has been spent on open channels, and not yet settled. */
MUST_USE enum status tabs_sum_uncollected(struct entry entry, struct amount *out, struct error *error);

#endif
