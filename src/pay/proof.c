#include "pay/proof.h"

#include "chain/logs.h"
#include "chain/token.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "pay/stellar.h"

#define CANCELLED "AuthorizationCanceled(address,bytes32)"

enum {
    SEARCHED_BLOCKS = 1000, /* at a time, which providers commonly allow */
    BLOCK_DELAY_S_MAX = 60, /* from a block's own time until we see it */
    LOGS_DELAY_S_MAX = 600,
};

static struct hash topic_of(const char *event)
{
    return keccak256(bytes_from_text(event));
}

static bool is_event(const struct event_log *log, const char *event, struct address first, struct hash second)
{
    return log->topic_count == 3 && address_equal(address_from_hash(log->topics[1]), first) &&
           hash_equal(log->topics[2], second) && hash_equal(log->topics[0], topic_of(event));
}

/* Any Transfer in the receipt would not do: one could then be shown for two authorizations. */
bool proof_is_in(struct arena *arena, const struct network *network, const struct signed_transfer *payment,
                 const struct receipt *receipt)
{
    struct bytes value = abi_encode(arena, "(uint256)", ABI_TUPLE(arena, abi_u256(payment->value)));
    bool follows_use = false;

    if (network->family == FAMILY_STELLAR)
        return stellar_payment_is_in(arena, payment, receipt);
    for (size_t i = 0; i < receipt->logs.count; i++) {
        const struct event_log *log = &receipt->logs.items[i];

        if (!address_equal(log->address, network->token.address))
            continue;
        if (follows_use)
            return is_event(log, TOKEN_TRANSFER_EVENT, payment->payer, abi_to_hash(abi_address(payment->payee))) &&
                   bytes_equal(log->data, value);
        follows_use = is_event(log, TOKEN_AUTHORIZATION_USED, payment->payer, payment->nonce);
    }
    return false;
}

static enum status search(struct rpc chain, struct arena *arena, const struct network *network,
                          const struct signed_transfer *payment, int64_t first_block, int64_t last_block,
                          struct hash *out, struct error *error)
{
    json_t *topics = json_make(
        arena, "[[ss]ss]", hash_format(topic_of(TOKEN_AUTHORIZATION_USED)).text, hash_format(topic_of(CANCELLED)).text,
        hash_format(abi_to_hash(abi_address(payment->payer))).text, hash_format(payment->nonce).text);
    struct event_logs logs = {0};

    for (int64_t from = first_block; from <= last_block && logs.count == 0; from += SEARCHED_BLOCKS) {
        int64_t to = last_block - from < SEARCHED_BLOCKS ? last_block : from + SEARCHED_BLOCKS - 1;

        TRY(logs_between(chain, arena,
                         (struct log_search){.contract = network->token.address, .first_block = from, .topics = topics},
                         to, &logs, error));
    }
    *out = logs.count > 0 ? logs.items[0].transaction : (struct hash){0};
    return OK;
}

/* The nonce's state spares a search of the logs for one that is unused. */
static enum status find_use(struct rpc chain, struct arena *arena, const struct network *network,
                            const struct signed_transfer *payment, int64_t first_block, struct block *out_head,
                            bool *out_is_used, struct hash *out, struct error *error)
{
    *out = (struct hash){0};
    TRY(eth_block(chain, arena, BLOCK_LATEST, out_head, error));
    TRY(token_read_authorization_used(chain, arena, &network->token, payment->payer, payment->nonce, out_head->number,
                                      out_is_used, error));
    return *out_is_used ? search(chain, arena, network, payment, first_block, out_head->number, out, error) : OK;
}

enum status proof_find_use(struct rpc chain, struct arena *arena, const struct network *network,
                           const struct signed_transfer *payment, int64_t first_block, struct hash *out,
                           struct error *error)
{
    struct block head;
    enum verdict unused;
    bool is_used;

    *out = (struct hash){0};
    if (network->family == FAMILY_STELLAR)
        return stellar_payment_judge(chain, arena, network, payment, first_block, &unused, out, error);
    return find_use(chain, arena, network, payment, first_block, &head, &is_used, out, error);
}

static bool has_run_out(const struct signed_transfer *payment, int64_t time_s)
{
    return time_s > 0 && u256_compare(payment->valid_before, u256_from_u64((uint64_t)time_s)) <= 0;
}

enum status proof_judge(struct rpc chain, struct arena *arena, const struct network *network,
                        const struct signed_transfer *payment, int64_t first_block, enum verdict *out,
                        struct hash *out_transaction, struct error *error)
{
    struct receipt receipt;
    struct block head;
    struct hash found;
    int64_t now_s;
    bool is_used;

    if (network->family == FAMILY_STELLAR)
        return stellar_payment_judge(chain, arena, network, payment, first_block, out, out_transaction, error);
    /* A chain that mines only on demand shows the time in no block. */
    TRY(eth_now(chain, arena, &now_s, error));
    TRY(find_use(chain, arena, network, payment, first_block, &head, &is_used, &found, error));
    *out = VERDICT_OPEN;
    if (!is_used && (has_run_out(payment, head.time_s) || has_run_out(payment, now_s - BLOCK_DELAY_S_MAX)))
        *out = VERDICT_EXPIRED;
    /* A provider's logs can lag its state. If they never show it, it was used before it came to us. */
    if (is_used && hash_is_zero(found) && has_run_out(payment, now_s - LOGS_DELAY_S_MAX))
        *out = VERDICT_CANCELLED;
    if (hash_is_zero(found))
        return OK;
    TRY(eth_receipt(chain, arena, found, &receipt, error));
    *out = proof_is_in(arena, network, payment, &receipt) ? VERDICT_PAID : VERDICT_CANCELLED;
    if (*out == VERDICT_PAID)
        *out_transaction = found;
    return OK;
}
