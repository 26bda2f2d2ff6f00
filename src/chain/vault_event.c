/* The EVM vault's logs. */
#include "chain/binding.h"

#include "crypto/keccak.h"

enum { NONE = -1 };

/* A task's id is the first topic after the signature, and the user the next. */
static const struct layout {
    const char *signature;
    size_t topic_count;
    const char *data_types;
    int line_at; /* in the data */
    int amount_at;
} LAYOUTS[] = {
    [VAULT_EVENT_DEPOSITED] = {"Deposited(address,uint256)", 2, "(uint256)", NONE, 0},
    [VAULT_EVENT_WITHDRAWN] = {"Withdrawn(address,uint256)", 2, "(uint256)", NONE, 0},
    [VAULT_EVENT_TASK_CREATED] = {"TaskCreated(bytes32,address,address,bytes32,uint256)", 4, "(bytes32,uint256)", NONE,
                                  1},
    [VAULT_EVENT_PAID] = {"Paid(bytes32,address,address,uint256,uint256)", 4, "(uint256,uint256)", 0, 1},
    [VAULT_EVENT_PAYMENT_RETURNED] = {"PaymentReturned(bytes32,address,uint256,uint256)", 3, "(uint256,uint256)", 0, 1},
    [VAULT_EVENT_REFUNDED] = {"Refunded(bytes32,address,uint256)", 3, "(uint256)", NONE, 0},
    [VAULT_EVENT_CHANNEL_FUNDED] = {"ChannelFunded(bytes32,address,address,uint256,bytes32)", 4, "(uint256,bytes32)", 0,
                                    NONE},
    [VAULT_EVENT_TASK_ENDED] = {"TaskEnded(bytes32,address,uint8)", 3, "(uint8)", NONE, NONE},
};

struct hash vault_event_topic(enum vault_event_kind kind)
{
    INVARIANT(kind < VAULT_EVENT_OTHER);
    return keccak256(bytes_from_text(LAYOUTS[kind].signature));
}

static enum vault_event_kind kind_of(const struct event_log *log)
{
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        if (log->topic_count == LAYOUTS[i].topic_count &&
            hash_equal(log->topics[0], vault_event_topic((enum vault_event_kind)i)))
            return (enum vault_event_kind)i;
    }
    return VAULT_EVENT_OTHER;
}

enum status vault_event_decode_evm(struct arena *arena, const struct event_log *log, struct vault_event *out,
                                   struct error *error)
{
    struct abi_value data;

    *out = (struct vault_event){.kind = kind_of(log), .line = NONE};
    if (out->kind == VAULT_EVENT_OTHER)
        return OK;

    const struct layout *layout = &LAYOUTS[out->kind];
    bool is_of_task = layout->topic_count > 2;

    TRY(abi_decode(arena, layout->data_types, log->data, &data, error));
    out->user = address_from_hash(log->topics[is_of_task ? 2 : 1]);
    if (is_of_task)
        out->task_id = log->topics[1];
    if (out->kind == VAULT_EVENT_PAID || out->kind == VAULT_EVENT_CHANNEL_FUNDED)
        out->payee = address_from_hash(log->topics[3]);
    if (layout->line_at != NONE)
        TRY(abi_to_integer(data.items[layout->line_at], &out->line, error));
    return layout->amount_at == NONE ? OK : abi_to_amount(data.items[layout->amount_at], &out->amount, error);
}
