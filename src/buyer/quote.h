/* The offers in a 402, and which of them to take. No I/O. */
#ifndef TALLYROD_BUYER_QUOTE_H
#define TALLYROD_BUYER_QUOTE_H

#include "buyer/buyer.h"
#include "pay/protocol.h"

enum { QUOTE_LIFETIME_S_MAX = 3600 }; /* of a signed payment, which is undecided for as long as it is unused */

struct quote {
    enum protocol protocol;
    struct address payee;
    struct amount price; /* of a request, or of a stream's unit */
    int64_t lifetime_s;
    /* What the payment must echo. For x402: `accepted`, and any `resource` and `extensions`. For MPP: the challenge. */
    json_t *terms;
};

/* The cheapest of those in the network's token that the wish allows. A session is taken only if nothing else fits.
 * Otherwise ERR_CONFLICT, with the code OFFER_CHANGED, PRICE_OVER_MAX or NO_USABLE_OFFER, and why. */
MUST_USE enum status quote_choose(struct arena *arena, const struct network *network, const struct wish *wish,
                                  const struct http_result *refusal, int64_t now_s, struct quote *out,
                                  struct error *error);

/* What a session's challenge asks, besides its price. */
struct session_terms {
    const char *unit; /* NULL if it is sold by the request */
    struct amount suggested_deposit;
    struct amount least_step; /* from one voucher to the next */
};

struct session_terms quote_session_terms(struct arena *arena, const json_t *challenge);
/* A fresh challenge in a 402 that asks just what `old` did, or NULL. For a voucher alone, any session's will do. */
json_t *quote_renewal(struct arena *arena, const struct http_result *refusal, const json_t *old, bool is_for_service);

/* Missing if it is not JSON. */
struct field quote_refusal_body(struct arena *arena, const struct http_result *refusal);
/* Why a seller refused, in its own words. */
const char *quote_refusal_reason(struct arena *arena, const struct http_result *refusal);

#endif
