/* Accounts whose keys are not in the wallet's folder. Each has a file there, keys/NAME.json, that says where its key
 * is, and seals what it takes to use it: a share, a PIN, or a URL and a token. */
#ifndef TALLYROD_WALLET_SIGNERS_H
#define TALLYROD_WALLET_SIGNERS_H

#include "signer/pkcs11.h"
#include "signer/remote.h"
#include "threshold/ceremony.h"
#include "threshold/hub.h"
#include "wallet/keyring.h"

struct signer_means {
    struct http_client *http;
    int64_t timeout_ms;
    struct hub *hub; /* or NULL, to refuse a threshold account */
};

/* Any account, whose secrets the arena wipes. `out_share` is NULL unless it is a threshold one. */
MUST_USE enum status signers_open(struct arena *arena, struct keyring keyring, const char *name,
                                  struct signer_means means, struct signer *out, const struct share **out_share,
                                  struct error *error);

/* These add an account, once it has been seen to sign. */
MUST_USE enum status signers_attach_pkcs11(struct arena *arena, struct keyring keyring, const char *name,
                                           struct pkcs11_place place, struct pkcs11_key *out, struct error *error);
/* The address is as for remote_find_account. It is not asked to sign, since a person may have to approve that. */
MUST_USE enum status signers_attach_remote(struct arena *arena, struct keyring keyring, const char *name,
                                           struct http_client *http, struct remote_place place, struct address *address,
                                           struct error *error);

/* The folder's identity, which is made if it `may_be_new`. The arena wipes it. */
MUST_USE enum status signers_identity(struct arena *arena, struct keyring keyring, bool may_be_new,
                                      struct identity *out, struct error *error);
/* Runs the ceremony, whose `store` this fills in, and adds an account for each of its names. */
MUST_USE enum status signers_generate(struct keyring keyring, struct ceremony ceremony, struct address *out,
                                      struct error *error);
/* Makes an Ed25519 key, and seals it in the account's file. */
MUST_USE enum status signers_add_stellar(struct arena *arena, struct keyring keyring, const char *name,
                                         struct address *out, struct error *error);

#endif
