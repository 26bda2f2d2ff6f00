/* The local chain's stand-in for a browser wallet. The dashboard sends it JSON-RPC for one of the players, which it
 * passes to the wallet under that player's Pact. So neither the page nor the node is given a key or a token. */
#ifndef TALLYROD_DEV_ACCOUNTS_H
#define TALLYROD_DEV_ACCOUNTS_H

#include "dev/world.h"
#include "http/client.h"

/* Of web pages, it answers only the node's. The arena closes it. */
MUST_USE enum status accounts_serve(struct arena *arena, struct http_client *http, const struct world *world,
                                    const char *listen, struct error *error);

#endif
