#include "chain/binding.h"

#include "chain/token.h"
#include "crypto/keccak.h"

static enum status check_network(struct rpc rpc, struct arena *arena, const struct network *network,
                                 struct error *error)
{
    TRY(eth_check_network(rpc, arena, network, error));
    return token_check(rpc, arena, network, error);
}

static enum status head(struct rpc rpc, struct arena *arena, struct block *out, struct error *error)
{
    return eth_block(rpc, arena, BLOCK_LATEST, out, error);
}

static enum status call_cost(struct rpc rpc, struct arena *arena, int64_t gas, struct amount *out, struct error *error)
{
    struct fees fees;

    TRY(eth_fees(rpc, arena, &fees, error));
    *out = eth_gas_cost(gas, fees.max_per_gas);
    return OK;
}

static struct contract_call transfer_call(struct arena *arena, const struct network *network,
                                          struct plain_transfer transfer, struct amount *out_value)
{
    if (!transfer.is_native)
        return eth_function(arena, network->token.address, "transfer(address,uint256)",
                            ABI_TUPLE(arena, abi_address(transfer.to), abi_amount(transfer.amount)));
    *out_value = transfer.amount;
    return (struct contract_call){.to = transfer.to};
}

static struct amount paid_in(struct arena *arena, const struct network *network, const struct receipt *receipt,
                             struct address from, struct address to)
{
    struct amount sum = AMOUNT_ZERO;

    (void)arena;
    for (const struct event_log *log = receipt->logs.items; log < receipt->logs.items + receipt->logs.count; log++) {
        struct amount amount;

        if (!address_equal(log->address, network->token.address) || log->topic_count != 3 ||
            !hash_equal(log->topics[0], keccak256(bytes_from_text(TOKEN_TRANSFER_EVENT))) ||
            !address_equal(address_from_hash(log->topics[1]), from) ||
            !address_equal(address_from_hash(log->topics[2]), to))
            continue;
        if (log->data.length != sizeof(struct hash) || !u256_to_amount(u256_from_bytes(log->data), &amount) ||
            !amount_add(sum, amount, &sum))
            return AMOUNT_ZERO;
    }
    return sum;
}

const struct chain_binding EVM_CHAIN = {check_network,       head,      eth_now,       eth_balance,
                                        token_read_balance,  call_cost, transfer_call, eth_receipt,
                                        eth_explain_failure, paid_in};
