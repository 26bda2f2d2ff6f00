/* The keys of the local chain's accounts: whole in its wallet, or split between that and a co-signer. */
#ifndef TALLYROD_DEV_KEYS_H
#define TALLYROD_DEV_KEYS_H

#include "dev/world.h"

#define PASSPHRASE_FILE "passphrase" /* in the folders "wallet" and "cosigner" */

/* Makes those that are missing, and fills in the players' addresses. A folder keeps the kind that it began with, and
 * `world->is_split` then says which that is. `link_address` is free for the two to meet at. */
MUST_USE enum status keys_provide(struct world *world, bool wants_split, const char *link_address, struct error *error);

#endif
