/* `tallyrod cosigner`: holds the second share of a wallet's threshold keys, on another host.
 *
 * It trusts nothing that the wallet says. It reads each request whole, works out the digest, judges it against Pacts
 * and a ledger of its own, and learns what became of it from the chain. To its owner it is a wallet, with the same
 * folder, routes and commands. */
#ifndef TALLYROD_COSIGNER_COSIGNER_H
#define TALLYROD_COSIGNER_COSIGNER_H

#include "wallet/service.h"

/* As wallet_serve. `link_address` is the wallet's. */
MUST_USE enum status cosigner_serve(struct arena *arena, const struct network *network, struct http_client *http,
                                    const struct wallet_settings *settings, struct secret *passphrase,
                                    struct error *error);

#endif
