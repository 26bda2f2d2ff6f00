/* A task's receipt, which is made from the chain's logs alone. */
#include "task/run.h"

#include "chain/chain.h"
#include "chain/channel.h"
#include "chain/logs.h"
#include "chain/token.h"
#include "chain/vault_event.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "task/view.h"

struct entry {
    const char *purpose;
    struct hash transaction;
    int64_t block;
    int64_t line; /* or -1 */
    struct amount amount;
};

/* The list stays in the order of the blocks. */
static void add_entry(const struct run *run, json_t *list, struct entry entry)
{
    json_t *json = json_make(run->arena, "{ss sO ss ss sI}", "purpose", entry.purpose, "line",
                             entry.line >= 0 ? json_make(run->arena, "I", (json_int_t)entry.line) : json_null(),
                             "amount", amount_format(entry.amount, run->orchestrator->network->token.asset).text,
                             "transaction", hash_format(entry.transaction).text, "block", (json_int_t)entry.block);
    size_t place = json_array_size(list);

    while (place > 0 && json_integer_value(json_object_get(json_array_get(list, place - 1), "block")) > entry.block)
        place--;
    INVARIANT(json_array_insert(list, place, json) == 0);
}

static enum status find_logs(const struct run *run, struct address contract, json_t *topics, struct event_logs *out,
                             struct error *error)
{
    return logs_find_all(run->orchestrator->market.chain, run->arena,
                         (struct log_search){contract, topics, run->task.first_block}, out, error);
}

static json_t *topic_of(struct arena *arena, const char *event)
{
    return json_make(arena, "s", hash_format(keccak256(bytes_from_text(event))).text);
}

/* NULL for one that only accounts for tokens that moved in another transaction. */
static const char *purpose_of(const struct run *run, const struct vault_event *event)
{
    enum line_kind kind =
        (uint64_t)event->line < run->chain.line_count ? run->chain.lines[event->line].kind : LINE_X402;

    switch (event->kind) {
    case VAULT_EVENT_TASK_CREATED: return "lock";
    case VAULT_EVENT_PAID: return kind == LINE_DIRECT ? "payment" : kind == LINE_RELAY ? "relay" : NULL;
    case VAULT_EVENT_PAYMENT_RETURNED: return "return";
    case VAULT_EVENT_CHANNEL_FUNDED: return "channel";
    case VAULT_EVENT_REFUNDED: return "refund";
    case VAULT_EVENT_TASK_ENDED: return "end";
    case VAULT_EVENT_DEPOSITED:
    case VAULT_EVENT_WITHDRAWN:
    case VAULT_EVENT_OTHER: break;
    }
    return NULL;
}

static enum status add_vault_entries(const struct run *run, json_t *list, struct error *error)
{
    struct event_logs logs;

    TRY(vault_find_logs(run->orchestrator->market.chain, run->arena, run->orchestrator->network, run->task.plan.task_id,
                        run->task.first_block, &logs, error));
    for (size_t i = 0; i < logs.count; i++) {
        struct vault_event event;

        TRY(vault_event_decode(run->arena, &logs.items[i], &event, error));
        if (event.kind == VAULT_EVENT_CHANNEL_FUNDED && (uint64_t)event.line < run->chain.line_count)
            event.amount = run->chain.lines[event.line].price;

        const char *purpose = purpose_of(run, &event);
        if (purpose != NULL)
            add_entry(
                run, list,
                (struct entry){purpose, logs.items[i].transaction, logs.items[i].block, event.line, event.amount});
    }
    return OK;
}

/* As the buyer recorded it. */
static enum status find_purchase(const struct run *run, size_t line, struct event_logs *out, struct error *error)
{
    const struct orchestrator *orchestrator = run->orchestrator;
    struct receipt receipt;
    struct hash transaction;
    enum purchase_fate fate;

    *out = (struct event_logs){0};
    TRY(buyer_find_fate(&orchestrator->buyer, run->arena, run_request_id(run->arena, &run->task.plan, line), &fate,
                        &transaction, error));
    if (fate != FATE_PAID)
        return OK;

    enum status status = chain_receipt(orchestrator->market.chain, run->arena, transaction, &receipt, error);
    if (status == OK) {
        *out = (struct event_logs){ARENA_NEW(run->arena, struct event_log, 1), 1};
        *out->items = (struct event_log){.transaction = transaction, .block = receipt.block};
    }
    return status == ERR_NOT_FOUND ? OK : status;
}

/* The logs of the transaction in which the line's agent got its tokens, if that was not a call of the vault. */
static enum status find_payment(const struct run *run, size_t line, struct event_logs *out, struct error *error)
{
    const struct network *network = run->orchestrator->network;
    const struct plan *plan = &run->task.plan;
    struct arena *arena = run->arena;

    switch (plan->lines[line].kind) {
    case LINE_X402:
        /* Stellar's token logs no nonce. */
        if (network->family == FAMILY_STELLAR)
            return find_purchase(run, line, out, error);
        return find_logs(run, network->token.address,
                         json_make(arena, "[O s s]", topic_of(arena, TOKEN_AUTHORIZATION_USED),
                                   hash_format(abi_to_hash(abi_address(network->vault))).text,
                                   hash_format(vault_line_nonce(arena, plan->task_id, line)).text),
                         out, error);
    case LINE_SESSION:
        return find_logs(run, network->channel,
                         json_make(arena, "[O s]", topic_of(arena, CHANNEL_CLOSED),
                                   hash_format(vault_channel_id(arena, network, plan->task_id, line,
                                                                plan->lines[line].agent, plan->orchestrator))
                                       .text),
                         out, error);
    case LINE_RELAY: return find_purchase(run, line, out, error);
    case LINE_DIRECT: break;
    }
    *out = (struct event_logs){0};
    return OK;
}

enum status run_write_receipt(struct run *run, struct error *error)
{
    struct asset token = run->orchestrator->network->token.asset;
    json_t *transactions = json_make(run->arena, "[]");
    json_t *lines = json_make(run->arena, "[]");

    TRY(add_vault_entries(run, transactions, error));
    for (size_t i = 0; i < run->chain.line_count; i++) {
        struct amount spent = run->chain.lines[i].spent;
        struct event_logs logs = {0};

        json_push(lines, json_make(run->arena, "s", amount_format(spent, token).text));
        if (!amount_is_zero(spent))
            TRY(find_payment(run, i, &logs, error));
        if (logs.count > 0)
            add_entry(run, transactions,
                      (struct entry){"payment", logs.items[0].transaction, logs.items[0].block, (int64_t)i, spent});
    }
    run->task.receipt = json_make(run->arena, "{sO sO}", "lines", lines, "transactions", transactions);
    view_set_amounts(run->arena, token, run->task.receipt, &run->chain);
    return OK;
}
