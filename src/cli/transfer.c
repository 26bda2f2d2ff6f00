#include "cli/transfer.h"

enum status transfer_read(const struct network *network, struct address from, struct address to, struct field amount,
                          struct transfer *out, struct error *error)
{
    bool is_native = network_amount_is_native(network, amount);

    *out = (struct transfer){.asset = is_native ? family_coin(network->family) : network->token.asset,
                             .is_native = is_native};
    TRY(field_amount(amount, out->asset, &out->amount, error));
    out->call = chain_transfer_call(amount.arena, network, (struct plain_transfer){from, to, out->amount, is_native},
                                    &out->value);
    return OK;
}
