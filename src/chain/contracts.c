#include "chain/contracts.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text.h"
#include "codec/json.h"
#include "evm/abi.h"
#include "evm/transaction.h"

static const char *const SOURCES[CONTRACT_COUNT] = {
    [CONTRACT_ESCROW] = "Escrow",
    [CONTRACT_ARBITER] = "PanelArbiter",
    [CONTRACT_UMA_ARBITER] = "UmaArbiter",
    [CONTRACT_CHANNEL] = "Channel",
    [CONTRACT_VAULT] = "Vault",
    [CONTRACT_IDENTITY_REGISTRY] = "IdentityRegistry",
    [CONTRACT_REPUTATION_REGISTRY] = "ReputationRegistry",
};

static struct abi_value panel_of(struct arena *arena, struct addresses panel)
{
    struct abi_value *members = ARENA_NEW(arena, struct abi_value, panel.count);

    for (size_t i = 0; i < panel.count; i++)
        members[i] = abi_address(panel.items[i]);
    return abi_list(arena, members, panel.count);
}

static struct abi_value word_of(const char *text)
{
    struct hash word = {0};

    memcpy(word.bytes, text, strnlen(text, sizeof word.bytes));
    return abi_hash(word);
}

static struct bytes arguments_of(struct arena *arena, enum contract contract, const struct network *network,
                                 const struct charter *charter)
{
    struct abi_value token = abi_address(network->token.address);
    struct abi_value escrow = abi_address(network->escrow);
    struct abi_value bond = abi_integer(charter->appeal_bond_basis_points);
    struct abi_value window = abi_integer(charter->ruling_window_s);

    switch (contract) {
    case CONTRACT_ESCROW:
        return abi_encode(arena, "(address,uint256,uint256,uint256,uint256)",
                          ABI_TUPLE(arena, token, abi_integer(charter->reveal_delay_blocks),
                                    abi_integer(charter->delivery_window_s_min),
                                    abi_integer(charter->voting_window_s_min),
                                    abi_integer(charter->dispute_window_s_min)));
    case CONTRACT_ARBITER:
        return abi_encode(arena, "(address,address[],uint256,uint256,uint256)",
                          ABI_TUPLE(arena, escrow, panel_of(arena, charter->panel),
                                    abi_integer(charter->panel_threshold), bond, window));
    case CONTRACT_UMA_ARBITER:
        return abi_encode(
            arena, "(address,address,bytes32,uint256,uint256)",
            ABI_TUPLE(arena, escrow, abi_address(charter->oracle), word_of(charter->oracle_identifier), bond, window));
    case CONTRACT_CHANNEL: return abi_encode(arena, "(address)", ABI_TUPLE(arena, token));
    case CONTRACT_VAULT:
        return abi_encode(arena, "(address,address)", ABI_TUPLE(arena, token, abi_address(network->channel)));
    case CONTRACT_IDENTITY_REGISTRY: return (struct bytes){0};
    case CONTRACT_REPUTATION_REGISTRY:
        return abi_encode(arena, "(address)", ABI_TUPLE(arena, abi_address(network->identity_registry)));
    }
    UNREACHABLE();
}

struct bytes contract_creation(struct arena *arena, enum contract contract, const struct network *network,
                               const struct charter *charter)
{
    struct buffer code = {.arena = arena};

    buffer_append(&code, embedded_file(text_format(arena, "contracts/%s.bin", SOURCES[contract])));
    buffer_append(&code, arguments_of(arena, contract, network, charter));
    return buffer_bytes(&code);
}

/* The compiler leaves a PUSH32 of zeros for each immutable, which the constructor fills. It pushes a true zero in one
 * byte. */
bool contract_has_code(struct arena *arena, enum contract contract, struct bytes code)
{
    static const uint8_t gap[1 + 32] = {0x7f};
    struct bytes ours = embedded_file(text_format(arena, "contracts/%s.runtime", SOURCES[contract]));

    if (code.length != ours.length)
        return false;
    for (size_t i = 0; i < ours.length; i++) {
        if (code.data[i] != ours.data[i])
            return false;
        if (i + sizeof gap <= ours.length && memcmp(&ours.data[i], gap, sizeof gap) == 0)
            i += sizeof gap - 1;
    }
    return true;
}

enum status contract_check_creation(struct rpc chain, struct arena *arena, enum contract contract,
                                    struct address address, struct hash creation, struct error *error)
{
    struct bytes ours = embedded_file(text_format(arena, "contracts/%s.bin", SOURCES[contract]));
    struct address deployer;
    struct field found;
    struct bytes input;
    int64_t nonce;

    TRY(rpc_call(chain, arena, "eth_getTransactionByHash", json_make(arena, "[s]", hash_format(creation).text), &found,
                 error));
    /* One that waits in a pool proves nothing: another with its nonce may have made the address. */
    if (!field_present(found) || !field_present(field_get(found, "blockNumber")))
        return FAIL_HINT(error, ERR_NOT_FOUND, "CREATION_UNKNOWN", "ask a provider that keeps old transactions",
                         "the chain does not show the transaction %s", hash_format(creation).text);
    TRY(rpc_blame(chain, field_address(field_get(found, "from"), &deployer, error), error));
    TRY(rpc_blame(chain, field_quantity(field_get(found, "nonce"), &nonce, error), error));
    TRY(rpc_blame(chain, field_hex(field_get(found, "input"), &input, error), error));
    if (field_present(field_get(found, "to")) ||
        !address_equal(transaction_created_address(arena, deployer, nonce), address) || input.length < ours.length ||
        memcmp(input.data, ours.data, ours.length) != 0)
        return FAIL(error, ERR_INPUT, "WRONG_CREATION", "the transaction %s did not make %s from this version's code",
                    hash_format(creation).text, address_format(address).text);
    return OK;
}
