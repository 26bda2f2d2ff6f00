/* What network.c leaves to network_stellar.c. */
#ifndef TALLYROD_CHAIN_NETWORK_PARTS_H
#define TALLYROD_CHAIN_NETWORK_PARTS_H

#include "chain/network.h"

/* All but the URLs, the start block and the polling interval. */
MUST_USE enum status network_read_stellar(struct field root, struct network *out, struct error *error);
json_t *network_stellar_to_json(struct arena *arena, const struct network *network);
const char *network_stellar_name(const struct network *network);

#endif
