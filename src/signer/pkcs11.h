/* A secp256k1 key in an HSM, through its maker's PKCS#11 module. A module stays loaded until the process ends. */
#ifndef TALLYROD_SIGNER_PKCS11_H
#define TALLYROD_SIGNER_PKCS11_H

#include "chain/signer.h"

struct pkcs11_place {
    const char *module; /* a path */
    const char *token;  /* the labels of the token, */
    const char *key;    /* and of both halves of the key */
    struct bytes pin;
};

/* It reaches the token at its first signature, and again whenever it has lost it. The arena must outlast it. */
struct signer pkcs11_signer(struct arena *arena, struct pkcs11_place place, struct address address);

/* If both are keys of one token under one PIN, the token sees that PIN fail only once. Call it before either signs. */
void pkcs11_share_login(const struct signer *signer, const struct signer *earlier);

struct pkcs11_key {
    struct address address;
    bool is_new;
    bool is_extractable; /* or it once was, or was made outside the token */
};

/* If the token has no key of that label, it makes one that can never be extracted. */
MUST_USE enum status pkcs11_provide_key(struct arena *arena, struct pkcs11_place place, struct pkcs11_key *out,
                                        struct error *error);

#endif
