/* The wallet's end of its co-signers' links, and the signer that uses them. A link carries one signature at a time. */
#ifndef TALLYROD_THRESHOLD_HUB_H
#define TALLYROD_THRESHOLD_HUB_H

#include "chain/signer.h"
#include "threshold/link.h"
#include "threshold/share.h"

struct hub;

/* The arena stops it, and must outlast the shares. */
struct hub *hub_make(struct arena *arena, int64_t timeout_ms);
/* Any other party to the share may then link, and co-sign. Only before hub_listen. */
struct signer hub_signer(struct hub *hub, const struct share *share);
/* Everyone who is a party to any of the shares, but for `own`; or, unless it is NULL, the party `only`. */
MUST_USE enum status hub_circle(struct hub *hub, struct identity own, const struct hash *only, struct tls_circle **out,
                                struct error *error);
MUST_USE enum status hub_listen(struct hub *hub, struct tls_circle *circle, const char *address, struct error *error);
int64_t hub_count_links(struct hub *hub);

#endif
