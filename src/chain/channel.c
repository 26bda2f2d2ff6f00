#include "chain/channel.h"

#include "chain/typed.h"
#include "crypto/keccak.h"

struct hash channel_id(struct arena *arena, const struct network *network, const struct channel_terms *terms)
{
    struct abi_value values =
        ABI_TUPLE(arena, abi_address(terms->payer), abi_address(terms->payee), abi_address(network->token.address),
                  abi_hash(terms->salt), abi_address(terms->signer), abi_address(network->channel),
                  abi_integer(network->chain_id));

    return keccak256(abi_encode(arena, "(address,address,address,bytes32,address,address,uint256)", values));
}

struct hash channel_voucher_digest(struct arena *arena, const struct network *network, struct hash id,
                                   struct amount total)
{
    struct abi_value values =
        ABI_TUPLE(arena, abi_hash(keccak256(bytes_from_text(TYPED_VOUCHER))), abi_hash(id), abi_amount(total));

    return eip712_digest(typed_channel_domain(arena, network),
                         keccak256(abi_encode(arena, "(bytes32,bytes32,uint128)", values)));
}

struct contract_call channel_redeem_call(struct arena *arena, const struct network *network, const char *signature,
                                         struct hash id, struct voucher voucher)
{
    return eth_function(arena, network->channel, signature,
                        ABI_TUPLE(arena, abi_hash(id), abi_amount(voucher.total), abi_bytes(voucher.signature)));
}

const struct event_log *channel_find_log(const struct network *network, const struct receipt *receipt,
                                         const char *event, struct hash id)
{
    struct hash topic = keccak256(bytes_from_text(event));

    for (size_t i = 0; i < receipt->logs.count; i++) {
        const struct event_log *log = &receipt->logs.items[i];

        if (address_equal(log->address, network->channel) && log->topic_count == LOG_TOPICS_MAX &&
            hash_equal(log->topics[0], topic) && hash_equal(log->topics[1], id))
            return log;
    }
    return NULL;
}

enum status channel_read(struct rpc rpc, struct arena *arena, const struct network *network, struct hash id,
                         int64_t block, struct channel_state *out, struct error *error)
{
    struct abi_value state;

    TRY(eth_read_at(rpc, arena,
                    eth_function(arena, network->channel, "getChannel(bytes32)", ABI_TUPLE(arena, abi_hash(id))), block,
                    "(address,address,address,address,uint128,uint128,uint64,bool)", &state, error));
    *out = (struct channel_state){.payer = abi_to_address(state.items[0]),
                                  .payee = abi_to_address(state.items[1]),
                                  .signer = abi_to_address(state.items[3]),
                                  .is_final = abi_to_bool(state.items[7])};
    if (address_is_zero(out->signer))
        out->signer = out->payer;
    TRY(abi_to_amount(state.items[4], &out->deposit, error));
    TRY(abi_to_amount(state.items[5], &out->settled, error));
    return rpc_blame(rpc, abi_to_integer(state.items[6], &out->close_requested_s, error), error);
}

enum status channel_read_grace(struct rpc rpc, struct arena *arena, const struct network *network, int64_t *out_s,
                               struct error *error)
{
    struct abi_value token;

    TRY_IN(
        eth_read(rpc, arena, eth_function(arena, network->channel, "token()", ABI_NOTHING), "(address)", &token, error),
        error, "cannot read the channel contract");
    if (!address_equal(abi_to_address(token.items[0]), network->token.address))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "mend the network file",
                         "the channel contract holds the token %s, but the network file names %s",
                         address_format(abi_to_address(token.items[0])).text,
                         address_format(network->token.address).text);
    return eth_read_integer(rpc, arena, eth_function(arena, network->channel, "CLOSE_GRACE_PERIOD()", ABI_NOTHING),
                            out_s, error);
}
