/* The messages of MPP, the HTTP authentication scheme `Payment`, for the methods `evm` and `stellar`. No I/O.
 * A challenge is kept as it is echoed: a JSON object of its parameters, each of them text. */
#ifndef TALLYROD_PAY_MPP_H
#define TALLYROD_PAY_MPP_H

#include "chain/network.h"
#include "pay/protocol.h"

#define MPP_RECEIPT "Payment-Receipt"
#define MPP_UNIT_REQUEST "request"

/* The events of a metered stream. The last is ours: it comes before the receipt of one that ended early. */
#define MPP_EVENT_NEED_VOUCHER "payment-need-voucher"
#define MPP_EVENT_RECEIPT "payment-receipt"
#define MPP_EVENT_INTERRUPTED "payment-interrupted"
/* Ours too: a request's header, with the most units that its buyer wants. */
#define MPP_UNITS_MAX "Payment-Units-Max"

/* As a `request`, an `opaque` and a receipt are written. */
const char *mpp_encode(struct arena *arena, const json_t *value);

/* The value of a WWW-Authenticate header. No parameter may need an escape. */
const char *mpp_challenge_format(struct arena *arena, json_t *challenge);
/* Adds each Payment challenge in such a value to the list, up to the first fault. */
void mpp_challenges_parse(struct arena *arena, const char *text, json_t *list);
/* What the challenge's id must be: an HMAC of its other parameters. */
const char *mpp_challenge_id(struct arena *arena, struct hash secret, const json_t *challenge);
/* A parameter, or "". */
const char *mpp_parameter(const json_t *challenge, const char *name);

/* The `methodDetails` of a charge, as we offer it. */
json_t *mpp_charge_details(struct arena *arena, const struct network *network);

/* The EIP-3009 nonce that binds a charge to its challenge. mppx and the draft each have their own. */
struct hash mpp_nonce(struct arena *arena, const json_t *challenge);
struct hash mpp_nonce_by_draft(struct arena *arena, const json_t *challenge);

/* The header that the challenge wants its credential in, or NULL if it names one that cannot be used. */
const char *mpp_credential_header(const json_t *challenge);
/* That header, whole. */
const char *mpp_credential_line(struct arena *arena, json_t *challenge, json_t *payload, const struct network *network,
                                struct address payer);
/* What follows the scheme in its value, or NULL if it has another scheme or is NULL. */
const char *mpp_credential_text(const char *authorization);
/* Whether a credential's `source`, if it has one, names that account. */
bool mpp_source_fits(struct field credential, const struct network *network, struct address payer);

bool mpp_is_own_event(const char *name);

#endif
