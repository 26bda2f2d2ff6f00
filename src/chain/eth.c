#include "chain/eth.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/stop.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "evm/field.h"

struct u256_text eth_quantity(int64_t value)
{
    INVARIANT(value >= 0);
    return u256_format_quantity(u256_from_u64((uint64_t)value));
}

static json_t *block_tag(struct arena *arena, int64_t number)
{
    if (number < 0)
        return json_make(arena, "s", number == BLOCK_PENDING ? "pending" : "latest");
    return json_make(arena, "s", eth_quantity(number).text);
}

struct amount eth_gas_cost(int64_t gas, struct u256 price)
{
    struct u256 product;
    struct amount cost;

    INVARIANT(gas >= 0 && u256_multiply(u256_from_u64((uint64_t)gas), price, &product) &&
              u256_to_amount(product, &cost));
    return cost;
}

struct contract_call eth_function(struct arena *arena, struct address contract, const char *signature,
                                  struct abi_value arguments)
{
    return (struct contract_call){contract, abi_encode_call(arena, signature, arguments)};
}

enum status eth_chain_id(struct rpc rpc, struct arena *arena, int64_t *out, struct error *error)
{
    struct field result;

    TRY(rpc_call(rpc, arena, "eth_chainId", NULL, &result, error));
    return rpc_blame(rpc, field_quantity(result, out, error), error);
}

enum status eth_check_chain(struct rpc rpc, struct arena *arena, int64_t expected_id, struct error *error)
{
    int64_t chain_id;

    TRY(eth_chain_id(rpc, arena, &chain_id, error));
    if (chain_id != expected_id)
        return FAIL_HINT(error, ERR_INPUT, "WRONG_CHAIN", "mend rpc_url, or chain_id in the network file",
                         "%s serves chain %" PRId64 ", but the network is on chain %" PRId64,
                         http_url_origin(arena, rpc.url), chain_id, expected_id);
    return OK;
}

enum status eth_check_network(struct rpc rpc, struct arena *arena, const struct network *network, struct error *error)
{
    struct contract_call token = eth_function(arena, network->escrow, "token()", ABI_NOTHING);
    struct abi_value held;

    TRY(eth_check_chain(rpc, arena, network->chain_id, error));
    TRY_IN(eth_read(rpc, arena, token, "(address)", &held, error), error, "cannot read the escrow");
    if (!address_equal(abi_to_address(held.items[0]), network->token.address))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "mend the network file",
                         "the escrow holds the token %s, but the network file names %s",
                         address_format(abi_to_address(held.items[0])).text,
                         address_format(network->token.address).text);
    return OK;
}

static enum status read_block(struct field field, bool pending, struct block *out, struct error *error)
{
    *out = (struct block){0};
    if (!pending) {
        TRY(field_quantity(field_get(field, "number"), &out->number, error));
        TRY(field_hash(field_get(field, "hash"), &out->hash, error));
    }
    TRY(field_quantity(field_get(field, "timestamp"), &out->time_s, error));
    return field_u256(field_get(field, "baseFeePerGas"), &out->base_fee, error);
}

enum status eth_block(struct rpc rpc, struct arena *arena, int64_t number, struct block *out, struct error *error)
{
    json_t *tag = block_tag(arena, number);
    struct field result;

    TRY(rpc_call(rpc, arena, "eth_getBlockByNumber", json_make(arena, "[Ob]", tag, false), &result, error));
    if (!field_present(result))
        return FAIL(error, ERR_NOT_FOUND, "NO_SUCH_BLOCK", "the chain has no block %s", json_string_value(tag));
    return rpc_blame(rpc, read_block(result, number == BLOCK_PENDING, out, error), error);
}

enum status eth_now(struct rpc rpc, struct arena *arena, int64_t *out_s, struct error *error)
{
    struct block block;
    enum status status = eth_block(rpc, arena, BLOCK_PENDING, &block, error);

    /* Some providers have no pending block. */
    if (status == ERR_NOT_FOUND || status == ERR_REMOTE)
        status = eth_block(rpc, arena, BLOCK_LATEST, &block, error);
    TRY(status);
    *out_s = block.time_s;
    return OK;
}

enum status eth_fees(struct rpc rpc, struct arena *arena, struct fees *out, struct error *error)
{
    struct block latest;
    struct field result;
    struct u256 doubled;

    TRY(eth_block(rpc, arena, BLOCK_LATEST, &latest, error));
    TRY(rpc_call(rpc, arena, "eth_maxPriorityFeePerGas", NULL, &result, error));
    TRY(rpc_blame(rpc, field_u256(result, &out->tip_per_gas, error), error));
    if (!u256_add(latest.base_fee, latest.base_fee, &doubled) ||
        !u256_add(doubled, out->tip_per_gas, &out->max_per_gas) || u256_bit_length(out->max_per_gas) > 64)
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "%s quotes an absurd price of gas", rpc.service);
    out->block = latest.number;
    out->base_per_gas = latest.base_fee;
    return OK;
}

enum status eth_nonce(struct rpc rpc, struct arena *arena, struct address account, int64_t block, int64_t *out,
                      struct error *error)
{
    json_t *parameters = json_make(arena, "[sO]", address_format(account).text, block_tag(arena, block));
    struct field result;

    TRY(rpc_call(rpc, arena, "eth_getTransactionCount", parameters, &result, error));
    return rpc_blame(rpc, field_quantity(result, out, error), error);
}

enum status eth_code(struct rpc rpc, struct arena *arena, struct address address, int64_t block, struct bytes *out,
                     struct error *error)
{
    json_t *parameters = json_make(arena, "[sO]", address_format(address).text, block_tag(arena, block));
    struct field result;

    TRY(rpc_call(rpc, arena, "eth_getCode", parameters, &result, error));
    return rpc_blame(rpc, field_hex(result, out, error), error);
}

enum status eth_balance(struct rpc rpc, struct arena *arena, struct address account, struct amount *out,
                        struct error *error)
{
    struct field result;
    struct u256 balance;

    TRY(rpc_call(rpc, arena, "eth_getBalance", json_make(arena, "[ss]", address_format(account).text, "latest"),
                 &result, error));
    TRY(rpc_blame(rpc, field_u256(result, &balance, error), error));
    if (!u256_to_amount(balance, out))
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "%s reports an absurd balance", rpc.service);
    return OK;
}

enum status eth_read(struct rpc rpc, struct arena *arena, struct contract_call call, const char *result_types,
                     struct abi_value *out, struct error *error)
{
    return eth_read_at(rpc, arena, call, BLOCK_LATEST, result_types, out, error);
}

static enum status respect_floor(struct rpc rpc, struct arena *arena, int64_t *block, struct error *error)
{
    int64_t floor = rpc_floor(rpc);
    struct block head;

    if (*block != BLOCK_LATEST || floor < 0)
        return OK;
    TRY(eth_block(rpc, arena, BLOCK_LATEST, &head, error));
    *block = head.number > floor ? head.number : floor;
    return OK;
}

enum status eth_read_at(struct rpc rpc, struct arena *arena, struct contract_call call, int64_t block,
                        const char *result_types, struct abi_value *out, struct error *error)
{
    TRY(respect_floor(rpc, arena, &block, error));

    json_t *parameters = json_make(arena, "[{ss ss} O]", "to", address_format(call.to).text, "data",
                                   hex_encode(arena, call.data), block_tag(arena, block));
    struct field result;
    struct bytes data;

    TRY(rpc_call(rpc, arena, "eth_call", parameters, &result, error));
    TRY(rpc_blame(rpc, field_hex(result, &data, error), error));
    if (data.length == 0)
        return FAIL_HINT(error, ERR_INPUT, "NO_CONTRACT", "check the network file's addresses and rpc_url",
                         "there is no contract at %s", address_format(call.to).text);
    return rpc_blame(rpc, abi_decode(arena, result_types, data, out, error), error);
}

enum status eth_read_integer(struct rpc rpc, struct arena *arena, struct contract_call call, int64_t *out,
                             struct error *error)
{
    struct abi_value result;

    TRY(eth_read(rpc, arena, call, "(uint256)", &result, error));
    return rpc_blame(rpc, abi_to_integer(result.items[0], out, error), error);
}

enum status eth_read_amount(struct rpc rpc, struct arena *arena, struct contract_call call, struct amount *out,
                            struct error *error)
{
    struct abi_value result;

    TRY(eth_read(rpc, arena, call, "(uint256)", &result, error));
    return rpc_blame(rpc, abi_to_amount(result.items[0], out, error), error);
}

json_t *eth_call_to_json(struct arena *arena, struct address from, struct contract_call call)
{
    return json_make(arena, "{ss ss ss}", "from", address_format(from).text, "to", address_format(call.to).text, "data",
                     hex_encode(arena, call.data));
}

static enum status read_log(struct field field, struct event_log *out, struct error *error)
{
    struct field topics = field_get(field, "topics");

    TRY(field_address(field_get(field, "address"), &out->address, error));
    TRY(field_array(topics, LOG_TOPICS_MAX, &out->topic_count, error));
    for (size_t i = 0; i < out->topic_count; i++)
        TRY(field_hash(field_at(topics, i), &out->topics[i], error));
    TRY(field_hex(field_get(field, "data"), &out->data, error));
    TRY(field_quantity(field_get(field, "blockNumber"), &out->block, error));
    TRY(field_quantity(field_get(field, "logIndex"), &out->index, error));
    if (field_present(field_get(field, "blockTimestamp")))
        TRY(field_quantity(field_get(field, "blockTimestamp"), &out->time_s, error));
    return field_hash(field_get(field, "transactionHash"), &out->transaction, error);
}

static int compare_logs(const void *left_log, const void *right_log)
{
    const struct event_log *left = left_log;
    const struct event_log *right = right_log;

    if (left->block != right->block)
        return left->block < right->block ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

static enum status read_logs(struct field field, struct event_logs *out, struct error *error)
{
    /* No real log is shorter in JSON, and a list of less would take far more room as structs than as text. */
    enum { LOG_TEXT_BYTES_MIN = 200 };

    TRY(field_array(field, RPC_REPLY_BYTES_MAX / LOG_TEXT_BYTES_MIN, &out->count, error));
    out->items = ARENA_NEW(field.arena, struct event_log, out->count);
    for (size_t i = 0; i < out->count; i++)
        TRY(read_log(field_at(field, i), &out->items[i], error));
    qsort(out->items, out->count, sizeof *out->items, compare_logs);
    return OK;
}

static json_t *address_filter(struct arena *arena, struct addresses contracts)
{
    json_t *list = addresses_to_json(arena, contracts);

    return contracts.count == 1 ? json_array_get(list, 0) : list;
}

enum status eth_logs_among(struct rpc rpc, struct arena *arena, struct addresses contracts, struct block_range blocks,
                           json_t *topics, struct event_logs *out, struct error *error)
{
    json_t *address = address_filter(arena, contracts);
    json_t *filter =
        hash_is_zero(blocks.hash)
            ? json_make(arena, "[{sO ss ss}]", "address", address, "fromBlock", eth_quantity(blocks.first).text,
                        "toBlock", eth_quantity(blocks.last).text)
            : json_make(arena, "[{sO ss}]", "address", address, "blockHash", hash_format(blocks.hash).text);
    struct field result;

    if (topics != NULL)
        json_put(json_array_get(filter, 0), "topics", topics);
    TRY(rpc_call(rpc, arena, "eth_getLogs", filter, &result, error));
    TRY(rpc_blame(rpc, read_logs(result, out, error), error));
    for (size_t i = 0; i < out->count; i++) {
        const struct event_log *log = &out->items[i];

        if (!addresses_have(contracts, log->address) || log->block < blocks.first || log->block > blocks.last)
            return FAIL(error, ERR_REMOTE, "BAD_REPLY", "%s sent a log that was not asked for", rpc.service);
    }
    return OK;
}

enum status eth_logs(struct rpc rpc, struct arena *arena, struct address contract, int64_t first_block,
                     int64_t last_block, json_t *topics, struct event_logs *out, struct error *error)
{
    return eth_logs_among(rpc, arena, (struct addresses){&contract, 1},
                          (struct block_range){.first = first_block, .last = last_block}, topics, out, error);
}

static enum status read_gas_cost(struct field receipt, struct receipt *out, struct error *error)
{
    struct field rollup_fee = field_get(receipt, "l1Fee");
    int64_t extra = 0;
    int64_t price;

    TRY(field_quantity(field_get(receipt, "effectiveGasPrice"), &price, error));
    if (field_present(rollup_fee))
        TRY(field_quantity(rollup_fee, &extra, error));
    INVARIANT(amount_add(eth_gas_cost(out->gas_used, u256_from_u64((uint64_t)price)),
                         amount_from_units((uint64_t)extra), &out->gas_cost));
    return OK;
}

static enum status read_receipt(struct field field, struct receipt *out, struct error *error)
{
    int64_t status;

    TRY(field_hash(field_get(field, "transactionHash"), &out->transaction, error));
    TRY(field_address(field_get(field, "from"), &out->from, error));
    TRY(field_quantity(field_get(field, "status"), &status, error));
    TRY(field_quantity(field_get(field, "blockNumber"), &out->block, error));
    TRY(field_quantity(field_get(field, "gasUsed"), &out->gas_used, error));
    TRY(read_gas_cost(field, out, error));
    out->succeeded = status == 1;
    return read_logs(field_get(field, "logs"), &out->logs, error);
}

enum status eth_receipt(struct rpc rpc, struct arena *arena, struct hash transaction, struct receipt *out,
                        struct error *error)
{
    struct field result;

    TRY(rpc_call(rpc, arena, "eth_getTransactionReceipt", json_make(arena, "[s]", hash_format(transaction).text),
                 &result, error));
    if (!field_present(result))
        return FAIL(error, ERR_NOT_FOUND, "NOT_MINED", "transaction %s is in no block", hash_format(transaction).text);
    return rpc_blame(rpc, read_receipt(result, out, error), error);
}

enum status eth_explain_failure(struct rpc rpc, struct arena *arena, const struct receipt *receipt,
                                struct contract_call call, struct error *error)
{
    json_t *parameters =
        json_make(arena, "[Os]", eth_call_to_json(arena, receipt->from, call), eth_quantity(receipt->block).text);
    struct field unused;

    if (rpc_call(rpc, arena, "eth_call", parameters, &unused, error) != ERR_REVERTED)
        error_set(error, ERR_REVERTED, "REVERTED", "replaying it shows no reason, so it may have run out of gas");
    error_add_context(error, "transaction %s failed", hash_format(receipt->transaction).text);
    return ERR_REVERTED;
}

enum status eth_block_transactions(struct rpc rpc, struct arena *arena, int64_t number, bool are_whole,
                                   struct field *out, struct error *error)
{
    struct field block;
    size_t count;

    TRY(rpc_call(rpc, arena, "eth_getBlockByNumber", json_make(arena, "[Ob]", block_tag(arena, number), are_whole),
                 &block, error));
    *out = field_get(block, "transactions");
    return rpc_blame(rpc, field_array(*out, SIZE_MAX, &count, error), error);
}
