/* A wallet's folder: keys/NAME.json for each account and any identity.json, all under one passphrase, and the owner's
 * token. An account's file is a keystore, or one of those in signers.h. */
#ifndef TALLYROD_WALLET_KEYRING_H
#define TALLYROD_WALLET_KEYRING_H

#include "crypto/keystore.h"
#include "evm/address.h"

/* The member that no keystore has, and every other account's file does. */
#define KEYRING_SIGNER "signer"

struct keyring {
    const char *folder;
    const struct secret *passphrase;
    enum keystore_cost cost; /* of what is added */
};

const char *keyring_path(struct arena *arena, const char *folder, const char *name);
const char *keyring_identity_path(struct arena *arena, const char *folder);
bool keyring_is_empty(struct arena *arena, const char *folder); /* of accounts */
bool keyring_has_passphrase(struct arena *arena, const char *folder);
bool keyring_has(struct arena *arena, const char *folder, const char *name);
MUST_USE enum status keyring_check_name(const char *name, struct error *error);
MUST_USE enum status keyring_check_new_name(struct arena *arena, const char *folder, const char *name,
                                            struct error *error);

/* Something under a mistyped passphrase would keep the whole wallet from starting. */
MUST_USE enum status keyring_check_passphrase(struct arena *arena, struct keyring keyring, struct error *error);
/* One that the wallet already has is ERR_INPUT, with the code DUPLICATE_KEY. */
MUST_USE enum status keyring_check_new_address(struct arena *arena, struct keyring keyring, struct address address,
                                               struct error *error);
/* Writes an account's file, and the folder and the owner's token if they are missing. It never replaces one. */
MUST_USE enum status keyring_store(struct arena *arena, const char *folder, const char *name, const json_t *file,
                                   struct error *error);

/* These make those checks, and store a new key, or one from elsewhere. */
MUST_USE enum status keyring_add(struct arena *arena, struct keyring keyring, const char *name, struct address *out,
                                 struct error *error);
MUST_USE enum status keyring_import(struct arena *arena, struct keyring keyring, const char *name,
                                    const struct key *key, struct error *error);

/* NULL-terminated. A folder with no account is an error. */
MUST_USE enum status keyring_names(struct arena *arena, const char *folder, const char ***out, struct error *error);
/* An account whose key is elsewhere is ERR_INPUT, with the code KEY_NOT_HERE. */
MUST_USE enum status keyring_unlock(struct arena *arena, struct keyring keyring, const char *name, struct key **out,
                                    struct error *error);

/* As its file gives it, which takes no passphrase and proves nothing. */
MUST_USE enum status keyring_read_address(struct arena *arena, const char *folder, const char *name,
                                          struct address *out, struct error *error);

const char *keyring_owner_token_path(struct arena *arena, const char *folder);
MUST_USE enum status keyring_read_owner_token(struct arena *arena, const char *folder, const char **out,
                                              struct error *error);

#endif
