/* The buyer's record of one paid request. Whoever works on it holds a lock, which ends with its process. */
#ifndef TALLYROD_BUYER_PURCHASE_H
#define TALLYROD_BUYER_PURCHASE_H

#include "buyer/quote.h"
#include "pay/transfer.h"

/* The numbers are stored. */
enum purchase_state {
    PURCHASE_NONE,
    PURCHASE_PLANNED,    /* no signature has left this machine */
    PURCHASE_SENT,       /* the seller may have one */
    PURCHASE_UNANSWERED, /* the chain shows that it was paid */
    PURCHASE_RECEIVED,   /* its reply is on disk */
    PURCHASE_DONE,       /* and has been handed over */
    PURCHASE_UNPAID,     /* and never will be paid */
    PURCHASE_LOST,       /* it was paid, and the seller refuses it */
};

struct purchase {
    const char *id;
    struct hash key; /* by which the same wish finds it */
    struct hash request_hash;
    const char *method;
    const char *url;
    int64_t created_s;
    enum purchase_state state;

    struct quote quote;
    struct amount amount;           /* what it cost; until that is known, the most that it can */
    struct signed_transfer payment; /* for any protocol but a session */
    int64_t first_block;
    struct hash channel; /* for a session */
    const char *header;  /* that carries the payment, as it was last sent */

    struct hash transaction;
    json_t *receipt; /* the seller's, or NULL */
    unsigned status_code;
    const char *content_type;
    json_t *interruption; /* of a stream that ended early, or NULL */
};

/* Locks a name within the buyer's folder until the arena is reset. With `waits` false: ERR_CONFLICT, LOCKED. */
MUST_USE enum status purchase_lock(const struct buyer *buyer, struct arena *arena, const char *name, bool waits,
                                   struct error *error);
/* The same for all purchases with that key. Whoever locks one only to look at it holds this first, so that a retry
 * does not take it for another process's, and pay again. */
MUST_USE enum status purchase_lock_choice(const struct buyer *buyer, struct arena *arena, struct hash key, bool waits,
                                          struct error *error);
/* Takes and locks the purchase that this wish must go on with, or else a new one, whose state is PURCHASE_NONE. */
MUST_USE enum status purchase_take(const struct buyer *buyer, struct arena *arena, const struct wish *wish,
                                   struct purchase *out, struct error *error);
/* Makes it a new one for the same wish. */
MUST_USE enum status purchase_renew(const struct buyer *buyer, struct arena *arena, struct purchase *purchase,
                                    struct error *error);
MUST_USE enum status purchase_find(const struct buyer *buyer, struct arena *arena, const char *id, struct purchase *out,
                                   struct error *error);
/* The newest under that request id. Its state is PURCHASE_NONE if there is none. */
MUST_USE enum status purchase_find_request(const struct buyer *buyer, struct arena *arena, const char *request_id,
                                           struct purchase *out, struct error *error);
/* As buyer_history. */
MUST_USE enum status purchase_list(const struct buyer *buyer, struct arena *arena, const char *before, int64_t limit,
                                   struct purchase **out, size_t *out_count, struct error *error);

MUST_USE enum status purchase_write(struct db_transaction *transaction, struct arena *arena,
                                    const struct purchase *purchase, struct error *error);
/* Gives it that state, and writes it. With PURCHASE_NONE it is forgotten. */
MUST_USE enum status purchase_save(const struct buyer *buyer, struct arena *arena, struct purchase *purchase,
                                   enum purchase_state state, struct error *error);

const char *purchase_reply_path(const struct buyer *buyer, struct arena *arena, const char *id);
json_t *purchase_to_json(struct arena *arena, const struct network *network, const struct purchase *purchase);

#endif
