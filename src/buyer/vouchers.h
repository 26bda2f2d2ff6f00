/* What a buyer signs for a channel, and how it tells the seller when it wants nothing served. */
#ifndef TALLYROD_BUYER_VOUCHERS_H
#define TALLYROD_BUYER_VOUCHERS_H

#include "buyer/own_channel.h"

/* A channel whose seller's lock is held. */
struct dealing {
    const struct buyer *buyer;
    struct arena *arena;
    const char *const *headers;       /* the user's own, NULL-terminated */
    const struct bargain *vault_line; /* that the deposit comes from; or NULL for the account's own */
    struct own_channel channel;
};

/* It is on record when this returns. */
MUST_USE enum status voucher_sign(struct dealing *dealing, struct amount total, struct voucher *out,
                                  struct error *error);
/* `voucher` may be NULL. */
json_t *voucher_payload(const struct dealing *dealing, const char *action, const struct voucher *voucher);
/* The header line that carries a payload, under the channel's challenge. */
const char *voucher_line(const struct dealing *dealing, json_t *payload);

/* Sends a payload by HEAD, with a fresh challenge if need be. `out` is the last reply, which is a success if this is
 * OK. */
MUST_USE enum status voucher_tell(struct dealing *dealing, json_t *payload, struct http_result *out,
                                  struct error *error);

#endif
