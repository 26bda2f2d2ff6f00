/* Fetches a URL, paying by x402 or MPP if it must. docs/pay.md is the manual.
 *
 * A purchase is on disk before anything is signed for it. One that is left unfinished, by a failure or by kill -9, is
 * taken up by the next identical request, with the payment that it already has. */
#ifndef TALLYROD_BUYER_BUYER_H
#define TALLYROD_BUYER_BUYER_H

#include "db/db.h"
#include "market/market.h"

enum { BUYER_REPLY_BYTES_MAX = 256 << 20, BUYER_REPLIES_KEPT_S = 7 * 24 * 3600 };

struct buyer {
    const struct market *market;
    const struct http_guard *guard; /* for URLs that a model or a stranger chose; or NULL */
    struct db *db;
    const char *folder;
    bool is_shared; /* with other machines, which do not share the folder */
};

extern const struct db_schema BUYER_SCHEMA;

/* For a market that has joined, and has a state folder. The arena closes it. */
MUST_USE enum status buyer_open(struct arena *arena, const struct market *market, const struct http_guard *guard,
                                struct buyer *out, struct error *error);

/* The same for an orchestrator, whose purchases are among its node's stores. */
MUST_USE enum status buyer_open_shared(struct arena *arena, const struct market *market, const struct http_guard *guard,
                                       struct db_home home, struct buyer *out, struct error *error);

/* A price that was agreed beforehand, and where the money for it is. */
struct bargain {
    struct address payee;
    struct amount price; /* of a request, or of a stream's unit */
    /* With a task, the vault pays from that line, whose price is the wish's `max`. The account only signs. */
    struct hash task_id;
    size_t line;
    /* Or this, if it is set, gets the account the money once a seller has asked for just that. It may run again. */
    enum status (*provide)(void *context, struct error *error);
    void *context;
};

struct wish {
    const char *method;
    const char *url;
    const char *const *headers; /* NULL-terminated lines */
    const struct spool *body;

    struct amount max;
    struct amount deposit; /* to put in a channel at a time; zero for what the seller suggests, up to `max` */
    unsigned protocols;

    const char *request_id; /* under which it is bought once, ever; or NULL */
    int64_t once_in_s;      /* with no id: for this long after its reply, the same request gets it again; or 0 */
    int64_t timeout_s;      /* of a stall */
    int64_t patience_s;     /* how long to go on asking while the outcome is unknown */
    struct sink live;       /* for a stream, as it comes; it may have no `write` */

    const struct bargain *bargain; /* any other offer is then refused, with the code OFFER_CHANGED; or NULL */
    uint64_t reply_bytes_max;
};

bool wish_is_on_vault(const struct wish *wish);

/* Makes a wish's request from what a person or a model wrote. `method` and `body` may be NULL. */
MUST_USE enum status wish_read(struct arena *arena, const char *method, const char *url, struct field headers,
                               const struct spool *body, struct wish *out, struct error *error);

struct goods {
    unsigned status_code; /* 0 if there is no reply */
    const char *content_type;
    int fd;               /* of the body */
    bool was_shown;       /* all of it went to the wish's `live` */
    bool was_abandoned;   /* the seller says that the stream ended because its buyer hung up */
    bool is_repeat;       /* it was bought before */
    json_t *payment;      /* as the history has it; NULL if nothing was signed */
    struct error trouble; /* if its status is not OK: the reply is an error, or a stream that was cut short */
    struct purchase *purchase;
};

/* OK means that there is a reply. The purchase stays ours until the arena is reset. */
MUST_USE enum status buyer_fetch(const struct buyer *buyer, struct arena *arena, const struct wish *wish,
                                 struct goods *out, struct error *error);
/* Call it once the goods have been handed over. Until then, the same request would get them again. */
MUST_USE enum status buyer_finish(const struct buyer *buyer, struct arena *arena, const struct wish *wish,
                                  const struct goods *goods, struct error *error);

/* The newest first, older than the purchase `before` if that is not NULL. Undecided ones are checked with the chain. */
MUST_USE enum status buyer_history(const struct buyer *buyer, struct arena *arena, const char *before, int64_t limit,
                                   json_t **out, struct error *error);

enum purchase_fate { FATE_UNPAID, FATE_UNDECIDED, FATE_PAID };

/* What the chain shows of the transfer under a request id, whatever its seller said. `out_transaction` is set if it
 * was paid. */
MUST_USE enum status buyer_find_fate(const struct buyer *buyer, struct arena *arena, const char *request_id,
                                     enum purchase_fate *out, struct hash *out_transaction, struct error *error);

/* Each is checked with the chain. */
MUST_USE enum status buyer_list_channels(const struct buyer *buyer, struct arena *arena, json_t **out,
                                         struct error *error);
/* Asks the seller to close it; or if `is_forced`, the contract, which needs no record of the channel. Once the
 * contract's grace period is over, it withdraws. Gives the channel as the list has it. */
MUST_USE enum status buyer_close_channel(const struct buyer *buyer, struct arena *arena, struct hash id, bool is_forced,
                                         json_t **out, struct error *error);

/* For one that stays open: forgets the purchases that ended before that time, and drops old replies. */
MUST_USE enum status buyer_drop_old(const struct buyer *buyer, struct arena *arena, int64_t before_s,
                                    struct error *error);

#endif
