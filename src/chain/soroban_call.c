#include "chain/soroban_call.h"

#include "base/text.h"

struct sc_value sc_party(struct arena *arena, struct address address)
{
    return sc_address(arena, address_to_stellar(address));
}

bool sc_to_party(struct sc_value value, struct address *out)
{
    struct stellar_address address;

    *out = sc_to_address(value, &address) ? address_from_stellar(address) : (struct address){0};
    return !address_is_zero(*out);
}

struct address soroban_native_contract(struct arena *arena, const struct network *network)
{
    return address_from_stellar(
        stellar_asset_contract(arena, stellar_network_id(network->passphrase), &(struct stellar_asset){0}));
}

struct soroban_call soroban_transfer(struct arena *arena, const struct network *network, struct plain_transfer transfer)
{
    return SOROBAN_CALL(arena, transfer.is_native ? soroban_native_contract(arena, network) : network->token.address,
                        "transfer", sc_party(arena, transfer.from), sc_party(arena, transfer.to),
                        sc_amount(arena, transfer.amount));
}

bool soroban_read_transfer(struct arena *arena, const struct network *network, const struct soroban_call *call,
                           struct plain_transfer *out)
{
    const struct sc_value *arguments = call->arguments.items;
    struct address contract = address_from_stellar(call->contract);

    *out = (struct plain_transfer){.is_native = !address_equal(contract, network->token.address)};
    return (!out->is_native || address_equal(contract, soroban_native_contract(arena, network))) &&
           text_equal(call->function, "transfer") && call->arguments.count == 3 &&
           sc_to_party(arguments[0], &out->from) && sc_to_party(arguments[1], &out->to) &&
           sc_to_amount(arguments[2], &out->amount);
}

struct contract_call soroban_pack(struct arena *arena, struct soroban_call call, const struct authorization *entry)
{
    struct stellar_transaction transaction = {
        .operation = {.type = OPERATION_INVOKE, .call = call, .entries = entry, .entry_count = entry != NULL}};
    struct bytes envelope = stellar_envelope_encode(arena, (struct hash){{0}}, &transaction, NULL);

    return (struct contract_call){.to = address_from_stellar(call.contract), .data = envelope};
}
