#include "gate/channels.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    GRACE_S_MIN = 600, /* the draft's */
    RESENDING_S = 120, /* the same call has one request id for this long, so one that fails is not sent at every look */
    DRAINING_S_MAX = UPSTREAM_TIMEOUT_S_MAX + 10,
};

static struct contract_call sample_call(const struct gate *gate, struct arena *arena, const char *signature)
{
    return channel_redeem_call(arena, gate->network, signature, (struct hash){0}, (struct voucher){0});
}

enum status channels_check_pact(struct gate *gate, struct arena *arena, struct error *error)
{
    TRY_IN(wallet_client_check_leave(gate->settings->wallet, arena, gate->settings->account,
                                     sample_call(gate, arena, CHANNEL_CLOSE), &gate->may_close, error),
           error, "no voucher could be collected");
    return OK;
}

enum status channels_check_means(struct gate *gate, struct arena *arena, struct error *error)
{
    const struct gate_settings *settings = gate->settings;
    int64_t grace_s;

    if (address_is_zero(gate->network->channel))
        return FAIL(error, ERR_INPUT, "NO_SESSIONS", "the network file has no contracts.channel");
    if (settings->wallet.url == NULL || !address_equal(settings->account, settings->payee))
        return FAIL(error, ERR_INPUT, "NO_SESSIONS",
                    "only a channel's payee can collect from it, so pay_to must be the Pact's own account");
    TRY(channel_read_grace(gate->chain, arena, gate->network, &grace_s, error));
    if (grace_s < GRACE_S_MIN)
        return FAIL(error, ERR_INPUT, "NO_SESSIONS", "the channel contract's grace period is under %d seconds",
                    GRACE_S_MIN);
    TRY_IN(wallet_client_check_send(settings->wallet, arena, settings->account,
                                    sample_call(gate, arena, CHANNEL_SETTLE), error),
           error, "no voucher could be collected");
    return channels_check_pact(gate, arena, error);
}

static enum status follow(struct entry entry, struct tab *tab, const struct channel_state *latest,
                          const struct channel_state *confirmed, struct error *error)
{
    TRY(tabs_find(entry, tab->channel, tab, error));
    tab_follow(tab, latest, confirmed, clock_now_s());
    return tabs_save(entry, tab, error);
}

enum status channels_refresh(struct gate *gate, struct arena *arena, struct hash channel, struct tab *out,
                             struct error *error)
{
    const struct network *network = gate->network;
    struct channel_state latest;
    struct channel_state confirmed;
    struct entry entry;
    struct block head;

    TRY(channel_read(gate->chain, arena, network, channel, BLOCK_LATEST, &latest, error));
    confirmed = latest;
    if (network->confirmations > 0 && address_equal(latest.payee, gate->settings->payee)) {
        TRY(eth_block(gate->chain, arena, BLOCK_LATEST, &head, error));
        TRY(channel_read(gate->chain, arena, network, channel,
                         head.number > network->confirmations ? head.number - network->confirmations : 0, &confirmed,
                         error));
    }
    TRY(tabs_read(&gate->store, arena, channel, out, error));
    /* One that we know and the chain has lost stays, with no deposit, in case it comes back. */
    if (out->state == TAB_NONE && !address_equal(confirmed.payee, gate->settings->payee))
        return OK;
    TRY(store_begin(&gate->store, arena, DB_WRITE, &entry, error));
    return db_end(entry.transaction, follow(entry, out, &latest, &confirmed, error), error);
}

static enum status redeem(const struct gate *gate, struct arena *arena, const struct tab *tab, const char *signature,
                          struct hash *out, struct error *error)
{
    struct wallet_client wallet = gate->settings->wallet;
    const char *occasion =
        text_format(arena, "%s %" PRId64, amount_format_units(tab->claim.total).text, clock_now_s() / RESENDING_S);

    wallet.request_id = text_format(arena, "%s", hash_format(hash_for(signature, tab->channel, occasion)).text);
    return wallet_client_send(wallet, arena, gate->settings->account,
                              channel_redeem_call(arena, gate->network, signature, tab->channel, tab->claim),
                              AMOUNT_ZERO, out, error);
}

/* On disk before the voucher leaves, so that no gate serves whoever copies it. */
static enum status publish(struct entry entry, struct tab *tab, bool *out_is_due, struct error *error)
{
    TRY(tabs_find(entry, tab->channel, tab, error));
    *out_is_due = tab_next_errand(tab, entry.store->habits, clock_now_s()) == TAB_COLLECT;
    if (!*out_is_due)
        return OK;
    tab->published = amount_larger(tab->published, tab->claim.total);
    tab->collected_s = clock_now_s();
    return tabs_save(entry, tab, error);
}

enum status channels_collect(struct gate *gate, struct arena *arena, struct tab *tab, struct error *error)
{
    struct hash transaction;
    struct entry entry;
    bool is_due = false;

    TRY(store_begin(&gate->store, arena, DB_WRITE, &entry, error));
    TRY(db_end(entry.transaction, publish(entry, tab, &is_due, error), error));
    return is_due ? redeem(gate, arena, tab, CHANNEL_SETTLE, &transaction, error) : OK;
}

static enum status seal(struct entry entry, struct tab *tab, const struct voucher *last, struct error *error)
{
    struct dues dues;

    TRY(tabs_find(entry, tab->channel, tab, error));
    if (tab->state >= TAB_SEALED)
        return OK;
    if (last != NULL && amount_compare(last->total, tab->spent) >= 0) {
        tab_accept(tab, *last);
        tab->claim = *last;
    }
    TRY(sale_sum_dues(entry, tab->channel, INT64_MAX, &dues, error));
    tab->state =
        amount_is_zero(dues.reserved) || clock_now_s() > tab->used_s + DRAINING_S_MAX ? TAB_SEALED : TAB_CLOSING;
    return tabs_save(entry, tab, error);
}

enum status channels_close(struct gate *gate, struct arena *arena, struct tab *tab, const struct voucher *last,
                           struct hash *out_transaction, struct error *error)
{
    struct entry entry;

    *out_transaction = (struct hash){0};
    TRY(store_begin(&gate->store, arena, DB_WRITE, &entry, error));
    TRY(db_end(entry.transaction, seal(entry, tab, last, error), error));
    if (tab->state != TAB_SEALED)
        return OK;

    enum status status = redeem(gate, arena, tab, CHANNEL_CLOSE, out_transaction, error);
    /* An earlier call has closed it, and is waiting for its block or its confirmations. */
    return status == ERR_REVERTED && error_is(error, "ChannelFinalized") ? OK : status;
}
