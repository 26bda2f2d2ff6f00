/* The vault's logs that move money or end a task. */
#ifndef TALLYROD_CHAIN_VAULT_EVENT_H
#define TALLYROD_CHAIN_VAULT_EVENT_H

#include "chain/vault.h"

enum vault_event_kind {
    VAULT_EVENT_DEPOSITED,
    VAULT_EVENT_WITHDRAWN,
    VAULT_EVENT_TASK_CREATED,
    VAULT_EVENT_PAID,
    VAULT_EVENT_PAYMENT_RETURNED,
    VAULT_EVENT_REFUNDED,
    VAULT_EVENT_CHANNEL_FUNDED,
    VAULT_EVENT_TASK_ENDED,
    VAULT_EVENT_OTHER,
};

/* What its kind does not have is zero, or -1 for the line. */
struct vault_event {
    enum vault_event_kind kind;
    struct address user;
    struct hash task_id;
    struct address payee;
    int64_t line;
    struct amount amount;
};

struct hash vault_event_topic(enum vault_event_kind kind);
MUST_USE enum status vault_event_decode(struct arena *arena, const struct event_log *log, struct vault_event *out,
                                        struct error *error);

#endif
