/* A JSON-RPC request to sign or send, read into what would be signed and what that would do. No I/O. */
#ifndef TALLYROD_WALLET_ASK_H
#define TALLYROD_WALLET_ASK_H

#include "chain/signer.h"
#include "wallet/ledger.h"

struct ask {
    const char *method;
    json_t *parameters;
    struct intent intent;
    struct request_key key; /* for a signature, `contents` is the digest to sign */

    bool is_transaction;
    struct contract_call call;
    struct amount value;
    struct stellar_operation operation; /* on Stellar, in place of those two */
};

bool ask_knows_method(enum family family, const char *method);

MUST_USE enum status ask_read(const struct network *network, const struct grant *grant, const char *method,
                              struct field parameters, const char *request_id, struct ask *out, struct error *error);
/* The message of a request that is no transaction, as a signer takes it. */
MUST_USE enum status ask_read_signing(const char *method, struct field parameters, struct signing *out,
                                      struct error *error);

#endif
