/* One paid request, from before the upstream hears of it until its reply has been kept for long enough.
 *
 * Whoever works on a sale holds it: against other threads by a turn, and against other gates by its number in the row,
 * which counts only while that gate has its lock. A gate that was cut off from the database may have lost the sale, so
 * every write checks that number. */
#ifndef TALLYROD_GATE_SALES_H
#define TALLYROD_GATE_SALES_H

#include "base/spool.h"
#include "gate/store.h"
#include "pay/protocol.h"
#include "pay/transfer.h"

/* With ERR_CONFLICT: someone else has the sale, or the money that it needs, so try again in a moment. */
#define SALE_BUSY "SALE_BUSY"
#define FAIL_SALE_BUSY(error) FAIL((error), ERR_CONFLICT, SALE_BUSY, "the same payment is being served")

/* The numbers are stored. */
enum sale_state {
    SALE_NONE,
    SALE_RESERVED, /* nothing has been charged, and the sale is dropped if its holder leaves it so */
    SALE_SETTLING, /* its transfer may be on its way into a block */
    SALE_DECLINED, /* the token refused. Its reply is kept, since the payment may be good later. */
    SALE_PAID,
};

struct reply {
    unsigned status_code; /* 0 if there is none yet */
    const char *headers;  /* a line each */
    struct spool *body;
};

struct sale {
    struct hash key;
    struct hash alias;        /* of a name that no other sale may have, or zero */
    struct hash source;       /* of the money: the payer, or the channel */
    struct hash request_hash; /* of the method, the URL and the body */
    struct hash proof_hash;   /* of what else its buyer must show to have it again */
    const char *route;
    enum protocol protocol;
    struct amount price;
    enum sale_state state;
    int64_t units; /* of a stream, that have been paid for */
    struct reply reply;

    struct signed_transfer payment; /* under a session, only its payer is set, and that is not stored */
    int64_t first_block;            /* that its transfer could be in */
    struct hash request_id;         /* the wallet's, so that every try is one transaction */
    struct hash transaction;

    bool is_fleeting;  /* nobody could ask for it again, so it is not kept once it is paid */
    struct turn *turn; /* or NULL */
    bool is_held;      /* its row may have our number in it */
};

/* Holds the sale with that key, whose state is SALE_NONE if there is none. Call sale_leave, even if it fails. */
MUST_USE enum status sale_take(const struct store *store, struct arena *arena, struct hash key, struct sale *out,
                               struct error *error);
void sale_leave(const struct store *store, struct arena *arena, struct sale *sale);

/* `out_key` is zero if no sale has that alias. */
MUST_USE enum status sale_find_alias(const struct store *store, struct arena *arena, struct hash alias,
                                     struct hash *out_key, struct error *error);

/* What a source owes, and may not show in a balance that was read after `since_ms`. */
struct dues {
    struct amount reserved;
    struct amount moving; /* being settled, or paid since then */
};

MUST_USE enum status sale_sum_dues(struct entry entry, struct hash source, int64_t since_ms, struct dues *out,
                                   struct error *error);

MUST_USE enum status sale_insert(struct entry entry, struct sale *sale, struct error *error);
/* Writes all that can change, with a reply's body if that is in memory. After the last, once it has been committed,
 * clear `is_held`. */
MUST_USE enum status sale_update(struct entry entry, const struct sale *sale, bool is_last, struct error *error);
/* The same in a transaction of its own. If it has become paid, that is added to the earnings. */
MUST_USE enum status sale_save(const struct store *store, struct arena *arena, struct sale *sale, enum sale_state state,
                               bool is_last, struct error *error);

/* Stores a reply's body if it is in a file. Do this first. */
MUST_USE enum status sale_store_body(const struct store *store, struct arena *arena, const struct sale *sale,
                                     struct error *error);
/* Pieces are read back in the order of their numbers. */
MUST_USE enum status sale_add_piece(struct entry entry, const struct sale *sale, int64_t number, struct bytes piece,
                                    struct error *error);
/* Completes the body of a sale that was taken with its reply. */
MUST_USE enum status sale_load_body(const struct store *store, struct sale *sale, struct error *error);

/* Drops what dead gates had reserved, and what has been kept for long enough. */
MUST_USE enum status sales_tidy(const struct store *store, struct arena *arena, struct error *error);
/* The keys of some that are being settled. */
MUST_USE enum status sales_list_settling(const struct store *store, struct arena *arena, struct db_rows *out,
                                         struct error *error);

#endif
