/* A wallet's folder: keys/NAME.json for each account, all under one passphrase, and the owner's token. */
#ifndef TALLYROD_WALLET_KEYRING_H
#define TALLYROD_WALLET_KEYRING_H

#include "crypto/keystore.h"
#include "evm/address.h"

bool keyring_is_empty(struct arena *arena, const char *folder);
bool keyring_has(struct arena *arena, const char *folder, const char *name);
MUST_USE enum status keyring_check_name(const char *name, struct error *error);
MUST_USE enum status keyring_check_new_name(struct arena *arena, const char *folder, const char *name,
                                            struct error *error);

/* Makes a key, and the folder and the owner's token if they are missing. It never replaces a key. */
MUST_USE enum status keyring_add(struct arena *arena, const char *folder, const char *name,
                                 const struct secret *passphrase, enum keystore_cost cost, struct address *out,
                                 struct error *error);
/* The same for a key from elsewhere. One that the wallet already has is ERR_INPUT, with the code DUPLICATE_KEY. */
MUST_USE enum status keyring_import(struct arena *arena, const char *folder, const char *name, const struct key *key,
                                    const struct secret *passphrase, struct error *error);

/* NULL-terminated. A folder with no account is an error. */
MUST_USE enum status keyring_names(struct arena *arena, const char *folder, const char ***out, struct error *error);
MUST_USE enum status keyring_unlock(struct arena *arena, const char *folder, const char *name,
                                    const struct secret *passphrase, struct key **out, struct error *error);

/* As its file gives it, which takes no passphrase and proves nothing. */
MUST_USE enum status keyring_read_address(struct arena *arena, const char *folder, const char *name,
                                          struct address *out, struct error *error);

const char *keyring_owner_token_path(struct arena *arena, const char *folder);
MUST_USE enum status keyring_read_owner_token(struct arena *arena, const char *folder, const char **out,
                                              struct error *error);

#endif
