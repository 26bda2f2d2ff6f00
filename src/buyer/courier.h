/* Carries one wish to its seller, as often as it takes. */
#ifndef TALLYROD_BUYER_COURIER_H
#define TALLYROD_BUYER_COURIER_H

#include "buyer/purchase.h"

struct courier {
    const struct buyer *buyer;
    struct arena *arena;
    const struct wish *wish;
    struct purchase *purchase;
    int64_t deadline_ms; /* of the wish's patience, from the first setback */
    int64_t pause_ms;

    /* Of the last try. An error's body is in `reply`, and that of any other in the file. */
    struct http_result reply;
    int fd;
    uint64_t size_bytes;
    bool is_live;
    uint64_t shown_bytes; /* of all the tries */
    struct buffer refusal;
    struct sink filter; /* takes a reply that is no error in place of the file, if it has a `write` */
};

/* Sends the request with those NULL-terminated lines too. OK means that the whole of a reply came. */
MUST_USE enum status courier_send(struct courier *courier, const char *const *lines, struct error *error);
/* For a filter: adds to the reply's file, and shows what an earlier try did not. */
MUST_USE enum status courier_keep(struct courier *courier, struct bytes piece, struct error *error);
bool courier_has_goods(const struct courier *courier);
/* Puts the reply on disk, and its facts in the purchase, which is left to be saved. */
MUST_USE enum status courier_store(struct courier *courier, const char *receipt_header, struct error *error);

/* Whether the try, which gave that status, leaves the outcome open in a way that asking again may mend. */
bool courier_may_retry(const struct courier *courier, enum status status);
/* Pauses before another try. False if the wish's patience is spent. */
bool courier_rest(struct courier *courier);
/* Always fails, in the seller's words, for a reply that is a refusal. */
MUST_USE enum status courier_fail_refused(const struct courier *courier, const char *hint, struct error *error);
/* Always fails, for a try that gave no answer, whose failure is in `error`. */
MUST_USE enum status courier_fail_undecided(const struct courier *courier, struct error *error);

#endif
