/* The buyer's record of a channel that it pays from. It has one in use for each seller, by origin and payee, and
 * whoever uses it holds that seller's lock. */
#ifndef TALLYROD_BUYER_OWN_CHANNEL_H
#define TALLYROD_BUYER_OWN_CHANNEL_H

#include "buyer/purchase.h"
#include "chain/channel.h"

/* The numbers are stored. */
enum own_state {
    OWN_NONE,
    OWN_IN_USE,
    OWN_RETIRED, /* it is closing, or another Pact opened it */
    OWN_CLOSED,
};

struct own_channel {
    struct hash id;
    const char *origin;
    struct address payee;
    struct hash salt;
    struct address signer; /* of its vouchers, if the wallet has a key for that; or zero */
    const char *url;       /* with the challenge, for asking the seller to close it */
    json_t *challenge;
    enum own_state state;
    struct amount deposit; /* zero until it is open */
    struct amount spent;   /* on the purchases that are finished */
    struct voucher highest;

    struct amount adding;     /* to the deposit, until the seller has been told; or zero */
    struct hash request_id;   /* the wallet's, for that call */
    struct hash funding_hash; /* of its transaction, once that is in a block */
};

MUST_USE enum status own_channel_lock(const struct buyer *buyer, struct arena *arena, const char *origin,
                                      struct address payee, struct error *error);

/* For these two, the state is OWN_NONE if there is none. */
MUST_USE enum status own_channel_find(const struct buyer *buyer, struct arena *arena, struct hash id,
                                      struct own_channel *out, struct error *error);
MUST_USE enum status own_channel_find_in_use(const struct buyer *buyer, struct arena *arena, const char *origin,
                                             struct address payee, struct own_channel *out, struct error *error);
/* All that are not known to be closed, and the latest that are. The newest comes first. */
MUST_USE enum status own_channel_list(const struct buyer *buyer, struct arena *arena, struct own_channel **out,
                                      size_t *out_count, struct error *error);

/* With a purchase, or NULL, in one transaction. */
MUST_USE enum status own_channel_save(const struct buyer *buyer, struct arena *arena, const struct own_channel *channel,
                                      const struct purchase *purchase, struct error *error);
/* The most that its undecided purchases can cost, but for that one. */
MUST_USE enum status own_channel_sum_undecided(const struct buyer *buyer, struct arena *arena, struct hash id,
                                               const char *purchase_id, struct amount *out, struct error *error);
/* For one that has ended with nothing taken for them. */
MUST_USE enum status own_channel_void_undecided(const struct buyer *buyer, struct hash id, struct error *error);

#endif
