/* Channels that the vault has opened with one of the wallet's accounts as their signer. A voucher for one looks like
 * any other, so only the chain can show that it spends none of the account's money. */
#ifndef TALLYROD_WALLET_VAULT_CHANNELS_H
#define TALLYROD_WALLET_VAULT_CHANNELS_H

#include <pthread.h>

#include "chain/channel.h"
#include "wallet/ledger.h"

enum { VAULT_CHANNELS_KEPT = 256 };

/* Those seen lately, each in the slot that its id picks. A channel's id fixes its parties, and its deposit can only
 * grow. Several threads may use it at once. */
struct vault_channels {
    pthread_mutex_t lock;
    struct vault_channel {
        struct hash id;
        struct channel_state state;
    } kept[VAULT_CHANNELS_KEPT];
};

/* Makes a Voucher a VaultVoucher, if the Pact names those and the channel is such a one. A total over its deposit is
 * ERR_DENIED. Any other intent is left as it is. */
MUST_USE enum status vault_channels_recognize(struct vault_channels *channels, struct ledger ledger,
                                              struct arena *arena, struct rpc chain, const struct grant *grant,
                                              struct intent *intent, struct error *error);

#endif
