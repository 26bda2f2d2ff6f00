/* A transfer as a person writes one: an amount of the token, or one that ends in ETH or XLM. */
#ifndef TALLYROD_CLI_TRANSFER_H
#define TALLYROD_CLI_TRANSFER_H

#include "chain/chain.h"

struct transfer {
    struct asset asset;
    bool is_native;
    struct amount amount;
    struct contract_call call;
    struct amount value;
};

MUST_USE enum status transfer_read(const struct network *network, struct address from, struct address to,
                                   struct field amount, struct transfer *out, struct error *error);

#endif
