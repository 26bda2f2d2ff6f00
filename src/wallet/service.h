/* `tallyrod wallet serve`: the only process that holds keys. */
#ifndef TALLYROD_WALLET_SERVICE_H
#define TALLYROD_WALLET_SERVICE_H

#include "http/server.h"
#include "wallet/notices.h"
#include "wallet/wallet.h"

struct wallet_settings {
    const char *folder;
    struct http_front front;
    const char *link_address;     /* where co-signers call, if an account is a threshold one */
    const struct hash *link_peer; /* the one party that may link; or NULL */
    int64_t retention_s;
    struct wallet_rules rules;
    struct webhook webhook;
};

/* Serves until the process is asked to stop. It takes over the passphrase, and wipes it once the keys are unlocked. */
MUST_USE enum status wallet_serve(struct arena *arena, const struct network *network, struct http_client *http,
                                  const struct wallet_settings *settings, struct secret *passphrase,
                                  struct error *error);
/* The two halves of that, for a co-signer. From the first on, stop_on_signals holds. */
MUST_USE enum status wallet_start(struct arena *arena, const struct network *network, struct http_client *http,
                                  const struct wallet_settings *settings, struct secret *passphrase,
                                  struct wallet **out, struct error *error);
MUST_USE enum status wallet_run(struct wallet *wallet, const struct wallet_settings *settings, struct error *error);

#endif
