/* The upstream's reply on its way to the caller: spooled until it has been paid for, or streamed. */
#ifndef TALLYROD_GATE_DELIVER_H
#define TALLYROD_GATE_DELIVER_H

#include "gate/visit.h"

/* The header that shows a payment. It has no name if there is none. */
struct receipt_header {
    const char *name;
    const char *value;
};

#define NO_RECEIPT ((struct receipt_header){0})

/* Starts a reply from the upstream's head, with the headers that are passed on. */
MUST_USE enum status reply_from_head(const struct visit *visit, const struct http_result *head, struct reply *out,
                                     struct error *error);
/* ERR_TOO_LARGE once a paid reply would be over its limit. */
MUST_USE enum status reply_check_size(const struct visit *visit, uint64_t size_bytes, struct error *error);

/* Calls the upstream, and gives its whole reply. */
MUST_USE enum status deliver_spool(struct visit *visit, const struct sale *sale, struct reply *out,
                                   struct error *error);
MUST_USE enum status deliver_reply(struct visit *visit, const struct reply *reply, struct receipt_header receipt,
                                   struct error *error);
/* Sends a reply's head, and leaves its body to be written. `size_bytes` is -1 if it is not known. */
struct http_stream *deliver_begin(struct visit *visit, const struct reply *reply, int64_t size_bytes,
                                  struct receipt_header receipt);

/* Calls the upstream, and passes its reply on as it comes. A sale, if there is one, must be paid. Its reply is stored,
 * and read to its end even if the caller leaves. */
MUST_USE enum status deliver_stream(struct visit *visit, struct sale *sale, struct receipt_header receipt,
                                    struct error *error);

#endif
