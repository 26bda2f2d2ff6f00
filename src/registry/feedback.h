/* What a payer says of an agent, and the signed form in which it travels. No I/O. */
#ifndef TALLYROD_REGISTRY_FEEDBACK_H
#define TALLYROD_REGISTRY_FEEDBACK_H

#include "chain/network.h"
#include "codec/field.h"

enum { LATENCY_MS_MAX = 24 * 3600 * 1000 };

struct feedback {
    struct address agent;
    struct address signer;
    const char *payment; /* "0xTRANSACTION", "channel:0xID", "task:0xID:LINE" or "job:ID" */
    bool is_success;
    int64_t rating;     /* from 1 to 5, and 1 for a failure; or 0 if a success was not rated */
    int64_t latency_ms; /* 0 if it is not known */
    struct bytes signature;
};

json_t *feedback_typed(struct arena *arena, const struct network *network, const struct feedback *feedback);
/* The body that POST /feedback takes. */
json_t *feedback_to_json(struct arena *arena, const struct feedback *feedback);
/* It checks the signature. */
MUST_USE enum status feedback_read(struct field body, const struct network *network, struct feedback *out,
                                   struct error *error);

enum payment_kind { PAYMENT_TRANSFER, PAYMENT_CHANNEL, PAYMENT_TASK_LINE, PAYMENT_JOB };

struct payment_name {
    enum payment_kind kind;
    struct hash hash; /* of the transaction, the channel or the task */
    int64_t number;   /* of the line or the job */
};

MUST_USE enum status payment_name_parse(struct arena *arena, const char *text, struct payment_name *out,
                                        struct error *error);
/* Each payment has only this spelling. */
const char *payment_name_format(struct arena *arena, struct payment_name name);

#endif
