/* The messages of x402, versions 2 and 1, for the scheme `exact`, with EIP-3009 or on Stellar. No I/O. A refusal is
 * ERR_INPUT. */
#ifndef TALLYROD_PAY_X402_H
#define TALLYROD_PAY_X402_H

#include "pay/protocol.h"
#include "pay/transfer.h"

#define X402_OFFER "PAYMENT-REQUIRED"
#define X402_PAYMENT "PAYMENT-SIGNATURE"
#define X402_RECEIPT "PAYMENT-RESPONSE"
#define X402_V1_PAYMENT "X-PAYMENT"
#define X402_V1_RECEIPT "X-PAYMENT-RESPONSE"
#define X402_IDENTIFIER "payment-identifier"

enum { X402_ID_BYTES_MIN = 16, X402_ID_BYTES_MAX = 128 };

/* What a seller asks, in the network's token. */
struct x402_price {
    struct address payee;
    struct amount amount;
    int64_t lifetime_s;
};

/* NULL if that version has no name for it. */
const char *x402_network_name(struct arena *arena, const struct network *network, int64_t version);
/* As a header holds it. */
const char *x402_encode(struct arena *arena, const json_t *value);

/* An item of `accepts`, with what the two versions share. The version must have a name for the network. */
json_t *x402_requirements(struct arena *arena, const struct network *network, int64_t version, struct x402_price price);
/* Refuses another scheme, network or token, and a price of 0. A lifetime that is not given is 0. */
MUST_USE enum status x402_read_requirements(struct field required, const struct network *network, int64_t version,
                                            struct x402_price *out, struct error *error);

/* A whole payment, in answer to those requirements. */
json_t *x402_payment(struct arena *arena, int64_t version, json_t *requirements,
                     const struct signed_transfer *transfer);

/* A payment as it was presented. */
struct x402_claim {
    int64_t version;
    bool has_payer;
    struct signed_transfer payment;
};

/* A refusal leaves in `out` what had been read. */
MUST_USE enum status x402_read_payment(struct field payment, const struct network *network, struct x402_claim *out,
                                       struct error *error);
/* That the payment, which has been read into `claim`, is what is required. It does not look at the signature. */
MUST_USE enum status x402_check_payment(struct field payment, struct field required, const struct network *network,
                                        const struct x402_claim *claim, struct error *error);
/* Both, for what a seller sends to a facilitator. */
MUST_USE enum status x402_read_request(struct field body, const struct network *network, struct x402_claim *out,
                                       struct error *error);

/* The protocol's reason for an error of this folder's, or NULL if it has none. */
const char *x402_reason(enum family family, const struct error *error);
/* The answer to /supported. */
json_t *x402_supported(struct arena *arena, const struct network *network, struct address settler);

#endif
