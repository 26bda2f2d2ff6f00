#include "task/funds.h"

#include "chain/chain.h"
#include "chain/channel.h"
#include "chain/token.h"
#include "codec/json.h"
#include "codec/times.h"
#include "market/payment.h"

static enum status read_account(struct rpc chain, struct arena *arena, const struct network *network,
                                struct address user, struct vault_account *out, struct amount *out_free,
                                struct error *error)
{
    TRY(network_require(network, "vault", error));
    TRY(vault_read_account(chain, arena, network, user, out, error));
    *out_free = amount_less(out->balance, out->locked);
    return OK;
}

enum status funds_describe(struct rpc chain, struct arena *arena, const struct network *network, struct address user,
                           json_t **out, struct error *error)
{
    struct asset token = network->token.asset;
    struct vault_account account;
    struct amount free_amount;

    TRY(read_account(chain, arena, network, user, &account, &free_amount, error));

    struct address_text orchestrator = address_format(account.orchestrator);
    *out = json_make(arena, "{ss ss ss ss ss ss ss sI ss?}", "address", address_format(user).text, "balance",
                     amount_format(account.balance, token).text, "locked", amount_format(account.locked, token).text,
                     "available", amount_format(free_amount, token).text, "total_deposited",
                     amount_format(account.total_deposited, token).text, "total_spent",
                     amount_format(account.total_spent, token).text, "symbol", token.symbol, "active_tasks",
                     (json_int_t)account.active_tasks, "orchestrator",
                     address_is_zero(account.orchestrator) ? NULL : orchestrator.text);
    return OK;
}

enum status funds_check(const struct market *market, struct arena *arena, struct address user,
                        struct address orchestrator, struct amount cost, struct error *error)
{
    struct asset token = market->network->token.asset;
    struct vault_account account;
    struct amount free_amount;

    TRY(read_account(market->chain, arena, market->network, user, &account, &free_amount, error));
    if (amount_is_zero(free_amount))
        return FAIL_HINT(error, ERR_CONFLICT, "BALANCE_TOO_SMALL", "add to it with `tallyrod vault deposit AMOUNT`",
                         "%s has nothing available in the vault", address_format(user).text);
    if (amount_compare(free_amount, cost) < 0)
        return FAIL_HINT(error, ERR_CONFLICT, "BALANCE_TOO_SMALL", "add to it with `tallyrod vault deposit AMOUNT`",
                         "the plan would lock %s, but %s has %s available in the vault",
                         amount_describe(cost, token).text, address_format(user).text,
                         amount_describe(free_amount, token).text);
    if (!address_equal(account.orchestrator, orchestrator))
        return FAIL_HINT(error, ERR_CONFLICT, "NOT_REGISTERED", "choose the node's with `tallyrod vault register`",
                         "%s has not chosen %s as its orchestrator", address_format(user).text,
                         address_format(orchestrator).text);
    return OK;
}

enum status funds_allow(const struct market *market, struct arena *arena, struct amount amount, struct error *error)
{
    const struct network *network = market->network;
    struct receipt receipt;
    bool is_enough;

    /* On Stellar the call's own authorisation covers the transfer. */
    if (network->family == FAMILY_STELLAR)
        return OK;
    TRY(token_check_allowance(market->chain, arena, &network->token, market->account, network->vault, amount,
                              &is_enough, error));
    return is_enough
               ? OK
               : market_transact(market, arena, token_approve_call(arena, &network->token, network->vault, amount),
                                 &receipt, error);
}

static enum status act(const struct market *market, struct arena *arena, struct vault_request request, json_t **out,
                       struct error *error)
{
    struct receipt receipt;

    request.user = market->account;
    TRY(market_transact(market, arena, vault_call(arena, market->network, request), &receipt, error));
    TRY(funds_describe(market->chain, arena, market->network, market->account, out, error));
    json_put(*out, "transaction", json_make(arena, "s", hash_format(receipt.transaction).text));
    return OK;
}

static enum status check_amount(const struct market *market, struct amount amount, struct error *error)
{
    if (amount_is_zero(amount))
        return FAIL(error, ERR_INPUT, "BAD_AMOUNT", "the amount must be more than 0");
    return network_require(market->network, "vault", error);
}

enum status funds_deposit(const struct market *market, struct arena *arena, struct amount amount, json_t **out,
                          struct error *error)
{
    TRY(check_amount(market, amount, error));
    TRY(market_check_funds(market, arena, amount, "this deposit", error));
    TRY(funds_allow(market, arena, amount, error));
    return act(market, arena, (struct vault_request){.signature = VAULT_DEPOSIT, .amount = amount}, out, error);
}

enum status funds_withdraw(const struct market *market, struct arena *arena, struct amount amount, json_t **out,
                           struct error *error)
{
    struct asset token = market->network->token.asset;
    struct vault_account account;
    struct amount free_amount;

    TRY(check_amount(market, amount, error));
    TRY(read_account(market->chain, arena, market->network, market->account, &account, &free_amount, error));
    if (amount_compare(amount, free_amount) > 0)
        return FAIL_HINT(
            error, ERR_CONFLICT, "BALANCE_TOO_SMALL",
            amount_is_zero(account.locked) ? "" : "what is locked comes back when its task ends or is cancelled",
            "only %s is available in the vault, and %s is locked", amount_describe(free_amount, token).text,
            amount_describe(account.locked, token).text);
    return act(market, arena, (struct vault_request){.signature = VAULT_WITHDRAW, .amount = amount}, out, error);
}

enum status funds_register(const struct market *market, struct arena *arena, struct address orchestrator, json_t **out,
                           struct error *error)
{
    TRY(network_require(market->network, "vault", error));
    return act(market, arena,
               (struct vault_request){.signature = VAULT_REGISTER_ORCHESTRATOR, .orchestrator = orchestrator}, out,
               error);
}

enum status funds_reclaim_due(const struct market *market, struct arena *arena, struct hash channel, int64_t *out_s,
                              struct error *error)
{
    struct channel_state state;
    int64_t grace_s;
    int64_t now_s;

    *out_s = 0;
    TRY(channel_read(market->chain, arena, market->network, channel, BLOCK_LATEST, &state, error));
    if (state.is_final || state.close_requested_s == 0)
        return OK;
    TRY(channel_read_grace(market->chain, arena, market->network, &grace_s, error));
    TRY(chain_now(market->chain, arena, &now_s, error));
    if (now_s <= state.close_requested_s + grace_s)
        *out_s = state.close_requested_s + grace_s + 1;
    return OK;
}

struct rescue {
    const struct market *market;
    struct arena *arena;
    struct hash id;
    struct vault_task task;
    json_t *transactions;
    int64_t again_s;
};

static enum status reread(struct rescue *rescue, struct error *error)
{
    return vault_read_task(rescue->market->chain, rescue->arena, rescue->market->network, rescue->id, BLOCK_LATEST,
                           &rescue->task, error);
}

static enum status send_for(struct rescue *rescue, struct contract_call call, struct error *error)
{
    struct receipt receipt;

    TRY(market_transact(rescue->market, rescue->arena, call, &receipt, error));
    json_push(rescue->transactions, json_make(rescue->arena, "s", hash_format(receipt.transaction).text));
    return reread(rescue, error);
}

static enum status rescue_line(struct rescue *rescue, size_t line, struct error *error)
{
    const struct network *network = rescue->market->network;
    struct hash channel = vault_channel_id(rescue->arena, network, rescue->id, line, rescue->task.lines[line].payee,
                                           rescue->task.orchestrator);
    int64_t due_s;

    TRY(funds_reclaim_due(rescue->market, rescue->arena, channel, &due_s, error));
    if (due_s == 0) {
        TRY(send_for(rescue, vault_line_call(rescue->arena, network, VAULT_RECLAIM_CHANNEL, rescue->id, line), error));
        TRY(funds_reclaim_due(rescue->market, rescue->arena, channel, &due_s, error));
    }
    if (due_s > rescue->again_s)
        rescue->again_s = due_s;
    return OK;
}

static enum status rescue_task(struct rescue *rescue, int64_t now_s, struct error *error)
{
    TRY(reread(rescue, error));
    if (rescue->task.status == VAULT_OPEN && now_s < rescue->task.stale_s) {
        rescue->again_s = rescue->task.stale_s;
        return OK;
    }
    if (rescue->task.status == VAULT_OPEN)
        TRY(send_for(rescue, vault_task_call(rescue->arena, rescue->market->network, VAULT_FORCE_COMPLETE, rescue->id),
                     error));
    for (size_t i = 0; i < rescue->task.line_count; i++) {
        if (rescue->task.lines[i].status == LINE_IN_CHANNEL)
            TRY(rescue_line(rescue, i, error));
    }
    return OK;
}

enum status funds_recover(const struct market *market, struct arena *arena, struct address user, json_t **out,
                          struct error *error)
{
    const struct network *network = market->network;
    json_t *tasks = json_make(arena, "[]");
    struct hash *ids;
    int64_t now_s;
    size_t count;

    TRY(network_require(network, "vault", error));
    TRY(vault_read_unsettled(market->chain, arena, network, user, &ids, &count, error));
    TRY(chain_now(market->chain, arena, &now_s, error));
    for (size_t i = 0; i < count; i++) {
        struct rescue rescue = {.market = market, .arena = arena, .id = ids[i], .transactions = json_make(arena, "[]")};

        TRY_IN(rescue_task(&rescue, now_s, error), error, "task %s", hash_format(ids[i]).text);

        struct time_text again = time_format(rescue.again_s);
        json_push(tasks, json_make(arena, "{ss sb ss sO ss?}", "task_id", hash_format(ids[i]).text, "open",
                                   rescue.task.status == VAULT_OPEN, "held",
                                   amount_format(rescue.task.held, network->token.asset).text, "transactions",
                                   rescue.transactions, "again_at", rescue.again_s != 0 ? again.text : NULL));
    }
    TRY(funds_describe(market->chain, arena, network, user, out, error));
    json_put(*out, "tasks", tasks);
    return OK;
}
