/* One party's share of a threshold key, of which any two can sign. */
#ifndef TALLYROD_THRESHOLD_SHARE_H
#define TALLYROD_THRESHOLD_SHARE_H

#include "codec/field.h"
#include "evm/address.h"

enum { PARTIES_MIN = 2, PARTIES_MAX = 3 };

/* Their identities, in rising order, which gives each its number. */
struct parties {
    struct hash ids[PARTIES_MAX];
    uint8_t count;
};

/* The count, if it is none of them. */
uint8_t parties_find(const struct parties *parties, struct hash id);
/* A list of ids in any order. `own`, unless it is zero, is added if it is not there. */
MUST_USE enum status parties_read(struct field list, struct hash own, struct parties *out, struct error *error);
json_t *parties_to_json(struct arena *arena, const struct parties *parties);

struct share {
    struct address address;
    struct parties parties;
    struct bytes secret; /* as the engine wrote it */
};

/* The key that signs the vouchers of the channel with that salt. It follows from the share, and is stored nowhere. The
 * arena closes it. */
const struct key *share_channel_key(struct arena *arena, const struct share *share, struct hash salt);

#endif
