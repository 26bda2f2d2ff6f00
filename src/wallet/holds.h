/* Requests that wait for the owner.
 *
 * A hold is pending, then approved, then collected when its agent sends the same contents again: that uses the approval
 * up. One that is not decided, or not collected, within the review window lapses. The same contents get a rejection
 * or a lapse for one more window, and after that are held afresh. */
#ifndef TALLYROD_WALLET_HOLDS_H
#define TALLYROD_WALLET_HOLDS_H

#include "wallet/ledger.h"

/* A full list of the largest requests must fit in one reply, or an agent could hide the others from their owner. */
enum { PENDING_PER_PACT_MAX = 100, PENDING_LISTED_MAX = 200, HELD_REQUEST_BYTES_MAX = 16 << 10 };

#define HOLD_PENDING "PendingApproval"
#define HOLD_APPROVED "Approved"
#define HOLD_COLLECTED "Collected"
#define HOLD_REJECTED "Rejected"
#define HOLD_LAPSED "Lapsed"

struct hold {
    const char *id;
    const char *pact;
    struct request_key key; /* with its own id, if its agent gave it none */
    const char *state;
    int64_t created_s;
    int64_t ends_s;
    const char *request; /* its JSON-RPC method and parameters */
    const char *description;
    const char *reason;
};

/* The hold that these contents are under. If there is none, `wanted` is stored as a new one, and the owner is told. */
MUST_USE enum status holds_enter(struct books books, const struct hold *wanted, const struct intent *intent,
                                 int64_t window_s, struct hold *out, struct error *error);
MUST_USE enum status holds_have(struct books books, const char *pact_id, struct request_key key, int64_t window_s,
                                bool *out, struct error *error);
/* OK if it is approved. Otherwise ERR_PENDING, or ERR_DENIED. */
MUST_USE enum status hold_check(const struct hold *hold, struct error *error);
MUST_USE enum status holds_collect(struct books books, const struct hold *hold, const char *result,
                                   struct error *error);
/* Holding a request uses its id, as answering it does. */
MUST_USE enum status holds_check_request_id(struct books books, const char *pact_id, struct request_key key,
                                            struct error *error);

/* By its id, or with a `pact_id`, among that Pact's alone and also by the request id that its agent gave it. */
MUST_USE enum status holds_find(struct books books, const char *pact_id, const char *id, struct hold *out,
                                struct error *error);
MUST_USE enum status holds_count_pending(struct books books, int64_t *out, struct error *error);
/* The first to lapse come first. */
MUST_USE enum status holds_list_pending(struct books books, json_t **out, struct error *error);
/* Its `request` is JSON as text, since an agent's nesting added to ours could be more than a reader accepts. */
json_t *hold_to_json(struct arena *arena, const struct hold *hold);

MUST_USE enum status holds_decide(struct books books, const char *id, bool approve, int64_t window_s, struct hold *out,
                                  struct error *error);
/* Rejects all that a revoked Pact has waiting, and gives their ids. */
MUST_USE enum status holds_reject_all(struct books books, const char *pact_id, json_t **out, struct error *error);
/* Records the lapses. A hold counts as lapsed from its last second whether or not this has run. */
MUST_USE enum status holds_record_lapses(struct books books, struct error *error);

#endif
