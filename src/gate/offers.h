/* The offers in a 402, and the proof that a payment answers one. Nothing is stored for an offer: it carries a random
 * token with an HMAC over what it is for, which never reaches the chain. No I/O. */
#ifndef TALLYROD_GATE_OFFERS_H
#define TALLYROD_GATE_OFFERS_H

#include "gate/visit.h"

#define BAD_CHALLENGE "BAD_CHALLENGE"
#define CHALLENGE_EXPIRED "CHALLENGE_EXPIRED"

/* The member of x402's `extra`, and of MPP's `opaque`, that has the token. */
#define OFFER_TOKEN "offer"

/* Makes the parts that are the same in every offer for a route. */
void offers_prepare(struct gate *gate, struct arena *arena);

int64_t offers_lifetime_s(const struct gate *gate);

/* x402's requirements for the visit's route, with no token. */
json_t *offers_requirements(const struct visit *visit, int64_t version);

/* Answers 402 with that problem document and every offer that the route has. `reason` is for x402's `error`. */
MUST_USE enum status offers_reply(struct visit *visit, json_t *problem, const char *reason);
/* Whether offers_reply would have any. */
bool offers_exist(const struct visit *visit);

/* That an x402 token, which may be NULL, was made for this request's method and path. */
MUST_USE enum status offers_check_token(const struct visit *visit, const char *token, struct error *error);
/* That we made the challenge, at some time and for something. */
MUST_USE enum status offers_check_origin(const struct visit *visit, const json_t *challenge, struct error *error);
MUST_USE enum status offers_check_expiry(const struct visit *visit, const json_t *challenge, struct error *error);
/* That one of ours is for this request, at the present price. A session's is good for all of its route. */
MUST_USE enum status offers_check_challenge(const struct visit *visit, enum protocol protocol, const json_t *challenge,
                                            struct error *error);

#endif
