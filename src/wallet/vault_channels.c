#include "wallet/vault_channels.h"

#include "base/text.h"
#include "wallet/deposits.h"

static struct vault_channel *slot_of(struct vault_channels *channels, struct hash id)
{
    return &channels->kept[id.bytes[0] % VAULT_CHANNELS_KEPT];
}

static bool recall(struct vault_channels *channels, const struct channel_intent *wanted, struct channel_state *out)
{
    pthread_mutex_lock(&channels->lock);
    struct vault_channel kept = *slot_of(channels, wanted->id);
    pthread_mutex_unlock(&channels->lock);

    *out = kept.state;
    return hash_equal(kept.id, wanted->id) && amount_compare(wanted->voucher, kept.state.deposit) <= 0;
}

/* The account's own channels are left unread, so that their vouchers need no chain. */
static enum status look_up(struct vault_channels *channels, struct ledger ledger, struct arena *arena, struct rpc chain,
                           struct hash id, struct channel_state *out, struct error *error)
{
    bool is_own;

    *out = (struct channel_state){0};
    TRY(deposits_has(ledger, arena, id, &is_own, error));
    if (is_own)
        return OK;
    TRY(channel_read(chain, arena, ledger.network, id, BLOCK_LATEST, out, error));
    if (network_is_vault(ledger.network, out->payer)) {
        pthread_mutex_lock(&channels->lock);
        *slot_of(channels, id) = (struct vault_channel){id, *out};
        pthread_mutex_unlock(&channels->lock);
    }
    return OK;
}

static bool names_vault_vouchers(const struct pact *pact)
{
    for (size_t i = 0; i < pact->policy_count; i++) {
        if (policy_covers_function(&pact->policies[i], VAULT_VOUCHER))
            return true;
    }
    return false;
}

enum status vault_channels_recognize(struct vault_channels *channels, struct ledger ledger, struct arena *arena,
                                     struct rpc chain, const struct grant *grant, struct intent *intent,
                                     struct error *error)
{
    struct channel_intent *channel = &intent->channel;
    struct asset asset = ledger.network->token.asset;
    struct channel_state state;

    if (channel->step != CHANNEL_STEP_VOUCHER || !names_vault_vouchers(&grant->pact))
        return OK;
    if (!recall(channels, channel, &state))
        TRY(look_up(channels, ledger, arena, chain, channel->id, &state, error));
    if (!network_is_vault(ledger.network, state.payer) || !address_equal(state.signer, grant->account))
        return OK;
    channel->step = CHANNEL_STEP_VAULT_VOUCHER;
    intent->function = VAULT_VOUCHER;
    intent->pays = true;
    intent->is_uncharged = true;
    intent->payee = state.payee;
    intent->amount = channel->voucher;
    intent->text = text_format(arena, "in all, from the vault's channel %s", hash_format(channel->id).text);
    if (amount_compare(channel->voucher, state.deposit) > 0)
        return FAIL_HINT(error, ERR_DENIED, "VOUCHER_EXCEEDS_DEPOSIT", "the deposit is the price of the plan's line",
                         "this voucher for %s is more than the deposit of %s",
                         amount_describe(channel->voucher, asset).text, amount_describe(state.deposit, asset).text);
    return OK;
}
