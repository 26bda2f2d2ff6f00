#include "chain/sender_parts.h"

#include "base/clock.h"
#include "base/log.h"
#include "chain/chain.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/keccak.h"

/* The state can change between the estimate and the block: a vote estimated as the first may land as the deciding
 * one. Gas that is not used is not paid for. */
enum { GAS_MARGIN_PERCENT = 25, GAS_MARGIN_FLAT = 25000, GAS_ESTIMATE_MAX = 2000000 };
enum { STREAK_MS = 500 };

enum status attempt_sign(struct arena *arena, const struct transaction *transaction, const struct signer *signer,
                         struct attempt *out, struct error *error)
{
    struct signing signing = signing_of_transaction(arena, transaction);
    struct signature signature;

    TRY(signer_sign(signer, arena, &signing, &signature, error));
    out->transaction = *transaction;
    out->raw = transaction_encode(arena, transaction, &signature);
    out->hash = out->origin = keccak256(out->raw);
    return OK;
}

struct amount attempt_gas_cost(const struct attempt *attempt)
{
    return eth_gas_cost(attempt->transaction.gas, attempt->transaction.max_fee_per_gas);
}

enum status sender_offer(const struct sender *sender, struct arena *arena, const struct attempt *recorded,
                         struct error *error)
{
    struct field result;
    struct error refusal;

    enum status status = rpc_call(sender->rpc, arena, "eth_sendRawTransaction",
                                  json_make(arena, "[s]", hex_encode(arena, recorded->raw)), &result, &refusal);
    if (status == OK)
        return OK;
    /* "Already known" and "nonce too low" have many wordings, so ask instead of reading the message. Some
     * providers simulate first, and refuse with a revert. */
    if ((status != ERR_REVERTED && !error_is(&refusal, "RPC_ERROR")) ||
        rpc_call(sender->rpc, arena, "eth_getTransactionByHash",
                 json_make(arena, "[s]", hash_format(recorded->hash).text), &result, error) != OK)
        return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "%s", refusal.detail);
    if (field_present(result))
        return OK;
    return FAIL(error, ERR_REMOTE, "RPC_ERROR", "%s", refusal.detail);
}

enum status sender_set_state(const struct sender *sender, struct hash hash, enum attempt_state state,
                             struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(sender->db, DB_WRITE, &transaction, error));
    return db_end(transaction, outbox_set_state(transaction, hash, state, error), error);
}

/* One that the chain once took and now refuses keeps its nonce: the fee may be too low for now, and is then raised.
 * If another transaction has that nonce, the count moves past it by itself. */
enum status sender_catch_up(const struct sender *sender, struct arena *arena, struct backlog *out, struct error *error)
{
    struct attempts wanted;

    TRY(eth_nonce(sender->rpc, arena, sender->account, BLOCK_PENDING, &out->free_nonce, error));
    TRY(outbox_read_wanted(sender->db, arena, sender->account, out->free_nonce, &wanted, error));
    out->has_gap = false;
    for (size_t i = 0; i < wanted.count && !out->has_gap; i++) {
        const struct attempt *missing = &wanted.items[i];
        bool unwanted;

        out->has_gap = missing->transaction.nonce > out->free_nonce;
        if (missing->transaction.nonce != out->free_nonce)
            continue;
        TRY(sender->books.is_unwanted(sender->books.context, arena, missing->origin, &unwanted, error));
        if (unwanted) {
            TRY(sender_set_state(sender, missing->hash, ATTEMPT_REFUSED, error));
            continue;
        }

        enum status status = sender_offer(sender, arena, missing, error);
        if (status != ERR_REMOTE)
            TRY(status);
        /* Only an open one is ever repriced, so one that a reorganisation undid must give way. */
        if (status == ERR_REMOTE && missing->state == ATTEMPT_SUCCEEDED) {
            log_failure(error, "giving up transaction %s", hash_format(missing->hash).text);
            TRY(sender_set_state(sender, missing->hash, ATTEMPT_DEAD, error));
            continue;
        }
        out->free_nonce++;
    }
    return OK;
}

enum status sender_fees(const struct sender *sender, struct arena *arena, struct fees *out, struct error *error)
{
    static const struct asset gwei = {"gwei", 9};

    TRY(eth_fees(sender->rpc, arena, out, error));
    if (u256_compare(out->base_per_gas, sender->fee_ceiling) >= 0)
        return FAIL_HINT(error, ERR_CONFLICT, "FEE_ABOVE_CEILING",
                         "wait for it to fall, or have the owner raise the wallet's --fee-ceiling",
                         "the chain's base fee is %s, and the wallet's ceiling is %s",
                         amount_describe(eth_gas_cost(1, out->base_per_gas), gwei).text,
                         amount_describe(eth_gas_cost(1, sender->fee_ceiling), gwei).text);
    if (u256_compare(out->max_per_gas, sender->fee_ceiling) > 0)
        out->max_per_gas = sender->fee_ceiling;
    if (u256_compare(out->tip_per_gas, out->max_per_gas) > 0)
        out->tip_per_gas = out->max_per_gas;
    return OK;
}

/* At the pending block, where a chain that mines on demand has the next block's number and time. */
static enum status estimate_gas(const struct sender *sender, struct arena *arena, struct transaction *transaction,
                                json_t **out_revert, struct error *error)
{
    json_t *call = eth_call_to_json(arena, sender->account, (struct contract_call){transaction->to, transaction->data});
    int64_t *gas = &transaction->gas;
    struct field result;
    json_t *reply;

    json_put(call, "value", json_make(arena, "s", u256_format_quantity(transaction->value).text));
    TRY(rpc_exchange(sender->rpc, arena, "eth_estimateGas", json_make(arena, "[Os]", call, "pending"), &reply, error));
    enum status status = rpc_read_reply(sender->rpc, arena, "eth_estimateGas", reply, &result, error);
    if (status == ERR_REVERTED)
        *out_revert = json_object_get(reply, "error");
    TRY(status);
    TRY(rpc_blame(sender->rpc, field_quantity(result, gas, error), error));
    if (*gas > GAS_ESTIMATE_MAX)
        return FAIL(error, ERR_TOO_LARGE, "GAS_TOO_HIGH", "the call needs more gas than the limit of %d",
                    GAS_ESTIMATE_MAX);
    *gas += *gas * GAS_MARGIN_PERCENT / 100 + GAS_MARGIN_FLAT;
    return OK;
}

enum status sender_check_funds(const struct sender *sender, struct arena *arena, const struct attempt *attempt,
                               struct error *error)
{
    struct amount needed;

    if (!u256_to_amount(attempt->transaction.value, &needed) || !amount_add(needed, attempt_gas_cost(attempt), &needed))
        return FAIL(error, ERR_CONFLICT, "NOT_ENOUGH_GAS", "the value is more than any account can have");
    return chain_check_gas(sender->rpc, arena, sender->account, needed, error);
}

static enum status start_streak(const struct sender *sender, struct arena *arena, struct sender_streak *out,
                                struct error *error)
{
    struct backlog backlog;

    TRY(sender_catch_up(sender, arena, &backlog, error));
    TRY(sender_fees(sender, arena, &out->fees, error));
    TRY(eth_balance(sender->rpc, arena, sender->account, &out->funds, error));
    out->next_nonce = backlog.free_nonce;
    /* After a gap, the next nonce is one that is already in use. */
    out->good_until_ms = backlog.has_gap ? 0 : clock_monotonic_ms() + STREAK_MS;
    return OK;
}

enum status sender_prepare(const struct sender *sender, struct sender_streak *streak, struct arena *arena,
                           struct contract_call call, struct amount value, struct attempt *out, json_t **out_revert,
                           struct error *error)
{
    struct transaction transaction = {
        .chain_id = sender->chain_id, .to = call.to, .value = u256_from_amount(value), .data = call.data};

    if (clock_monotonic_ms() >= streak->good_until_ms)
        TRY(start_streak(sender, arena, streak, error));
    if (!amount_is_zero(value))
        TRY(chain_check_gas(sender->rpc, arena, sender->account, value, error));
    TRY(estimate_gas(sender, arena, &transaction, out_revert, error));
    transaction.nonce = streak->next_nonce++;
    transaction.max_priority_fee_per_gas = streak->fees.tip_per_gas;
    transaction.max_fee_per_gas = streak->fees.max_per_gas;
    *out = (struct attempt){.transaction = transaction, .sent_block = streak->fees.block};
    if (amount_subtract(streak->funds, value, &streak->funds) &&
        amount_subtract(streak->funds, attempt_gas_cost(out), &streak->funds))
        return OK;
    streak->good_until_ms = 0;
    return sender_check_funds(sender, arena, out, error);
}

/* A call that the chain refused could be signed to the same bytes again, and each call needs a hash of its own. */
enum status sender_sign(const struct sender *sender, struct arena *arena, struct attempt *prepared, struct error *error)
{
    for (struct transaction transaction = prepared->transaction;; transaction.gas++) {
        struct attempts same;

        TRY(attempt_sign(arena, &transaction, sender->signer, prepared, error));
        TRY(outbox_read_kin(sender->db, arena, prepared->hash, &same, error));
        if (same.count == 0)
            return OK;
    }
}

enum status sender_broadcast(const struct sender *sender, struct arena *arena, const struct attempt *recorded,
                             struct error *error)
{
    struct error failure;
    enum status status = sender_offer(sender, arena, recorded, &failure);

    if (status == ERR_UNREACHABLE)
        log_failure(&failure, "transaction %s will be sent again", hash_format(recorded->hash).text);
    if (status != ERR_REMOTE)
        return OK;
    TRY(sender_set_state(sender, recorded->hash, ATTEMPT_REFUSED, error));
    return FAIL_HINT(error, ERR_REMOTE, "TRANSACTION_REFUSED",
                     "try again with the same request id, which cannot pay twice", "transaction %s: %s",
                     hash_format(recorded->hash).text, failure.detail);
}

enum status sender_repeat(const struct sender *sender, struct arena *arena, struct hash origin, struct error *error)
{
    struct attempts kin;
    struct attempts wanted;
    bool unwanted;

    TRY(outbox_read_kin(sender->db, arena, origin, &kin, error));
    if (kin.count == 0 || kin.items[0].state != ATTEMPT_REFUSED)
        return OK;
    TRY(sender->books.is_unwanted(sender->books.context, arena, origin, &unwanted, error));
    if (unwanted)
        return FAIL(error, ERR_CONFLICT, "TRANSACTION_DROPPED", "transaction %s is being cancelled",
                    hash_format(origin).text);

    const struct attempt *refused = &kin.items[0];
    TRY(outbox_read_wanted(sender->db, arena, sender->account, refused->transaction.nonce, &wanted, error));
    if (wanted.count > 0 && wanted.items[0].transaction.nonce == refused->transaction.nonce)
        return FAIL_HINT(error, ERR_CONFLICT, "TRANSACTION_REFUSED", "try again once that one is in a block",
                         "the chain refused transaction %s, and another now wants its nonce", hash_format(origin).text);
    TRY(sender_set_state(sender, refused->hash, ATTEMPT_CURRENT, error));
    return sender_broadcast(sender, arena, refused, error);
}
