/* Whatever can sign for an account: a key in memory, a threshold of shares, an HSM, or a remote service. */
#ifndef TALLYROD_CHAIN_SIGNER_H
#define TALLYROD_CHAIN_SIGNER_H

#include "codec/field.h"
#include "crypto/identity.h"
#include "evm/transaction.h"

/* What is to be signed, whole, so that a signer can read it for itself. */
struct signing {
    struct bytes preimage;                 /* whose Keccak-256 is the digest */
    const struct transaction *transaction; /* if it is one; */
    json_t *typed_data;                    /* or EIP-712 data; */
    struct bytes text;                     /* or else the message of personal_sign */
};

struct signing signing_of_transaction(struct arena *arena, const struct transaction *transaction);
MUST_USE enum status signing_of_typed_data(struct field typed_data, struct signing *out, struct error *error);
struct signing signing_of_text(struct arena *arena, struct bytes text);
/* A transaction as eth_signTransaction takes it. */
json_t *signing_transaction_to_json(struct arena *arena, struct address from, const struct transaction *transaction);

/* Several threads may use one at once. */
struct signer {
    const char *kind; /* "local", "threshold", "pkcs11", "remote" or "stellar" */
    struct address address;
    const struct key *key; /* of a local one, which is quick, never fails, and signs the same thing alike each time */

    struct identity identity; /* of a Stellar one, which signs none of the above */

    /* Of any other. It fills in r and s, and s may be high. */
    enum status (*sign)(void *self, struct arena *arena, const struct signing *signing, struct signature *out,
                        struct error *error);
    void *self;
};

struct signer signer_of_key(const struct key *key);

/* The signature has a low s, and is seen to be the account's over exactly that. Anything else is ERR_REMOTE, with the
 * code SIGNER_MISBEHAVED. */
MUST_USE enum status signer_sign(const struct signer *signer, struct arena *arena, const struct signing *signing,
                                 struct signature *out, struct error *error);

#define FAIL_MISBEHAVED(error, ...)                                                                                    \
    FAIL_HINT((error), ERR_REMOTE, "SIGNER_MISBEHAVED", "nothing was sent or charged; have its operator look at it",   \
              __VA_ARGS__)

#endif
