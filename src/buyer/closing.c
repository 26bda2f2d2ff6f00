/* Lists a buyer's channels, and ends one: with the seller's help, or by the contract alone. */
#include "buyer/vouchers.h"
#include "codec/json.h"
#include "codec/times.h"
#include "pay/mpp.h"

struct standing {
    struct channel_state state;
    int64_t withdrawable_s; /* or 0 */
};

static enum status read_standing(const struct market *market, struct arena *arena, struct hash id, struct standing *out,
                                 struct error *error)
{
    int64_t grace_s = 0;

    TRY(channel_read(market->chain, arena, market->network, id, BLOCK_LATEST, &out->state, error));
    out->withdrawable_s = 0;
    if (out->state.is_final || out->state.close_requested_s == 0)
        return OK;
    TRY(channel_read_grace(market->chain, arena, market->network, &grace_s, error));
    out->withdrawable_s = out->state.close_requested_s + grace_s;
    return OK;
}

static json_t *channel_to_json(struct arena *arena, struct asset token, const struct own_channel *channel,
                               const struct standing *standing)
{
    const struct channel_state *state = &standing->state;
    struct amount spent = state->is_final ? state->settled : amount_larger(channel->spent, state->settled);
    struct time_text withdrawable = time_format(standing->withdrawable_s);
    const char *status = state->is_final ? "closed" : standing->withdrawable_s != 0 ? "closing" : "open";

    return json_make(arena, "{ss ss ss? ss ss ss ss ss ss ss?}", "id", hash_format(channel->id).text, "status", status,
                     "seller", channel->origin, "payee", address_format(state->payee).text, "symbol", token.symbol,
                     "deposit", amount_format(state->deposit, token).text, "spent", amount_format(spent, token).text,
                     "settled", amount_format(state->settled, token).text, "left",
                     amount_format(amount_less(state->deposit, spent), token).text, "withdrawable_at",
                     standing->withdrawable_s != 0 ? withdrawable.text : NULL);
}

/* The seller's lock must be held. */
static enum status note_closed(const struct buyer *buyer, struct arena *arena, struct own_channel *channel,
                               const struct channel_state *state, struct error *error)
{
    if (!state->is_final || channel->state == OWN_NONE || channel->state == OWN_CLOSED)
        return OK;
    if (amount_compare(state->settled, channel->spent) <= 0)
        TRY(own_channel_void_undecided(buyer, channel->id, error));
    channel->state = OWN_CLOSED;
    return own_channel_save(buyer, arena, channel, NULL, error);
}

/* Reads its record again, under its seller's lock. */
static enum status take(const struct buyer *buyer, struct arena *arena, struct arena *lock, struct own_channel *channel,
                        struct error *error)
{
    TRY(own_channel_lock(buyer, lock, channel->origin, channel->payee, error));
    return own_channel_find(buyer, arena, channel->id, channel, error);
}

enum status buyer_list_channels(const struct buyer *buyer, struct arena *arena, json_t **out, struct error *error)
{
    struct own_channel *channels;
    size_t count;

    *out = json_make(arena, "[]");
    TRY(own_channel_list(buyer, arena, &channels, &count, error));
    for (struct own_channel *channel = channels; channel < channels + count; channel++) {
        struct standing standing;
        struct arena lock = {0};

        TRY(read_standing(buyer->market, arena, channel->id, &standing, error));
        if (!address_is_zero(standing.state.payer))
            json_push(*out, channel_to_json(arena, buyer->market->network->token.asset, channel, &standing));
        if (!standing.state.is_final || channel->state == OWN_CLOSED)
            continue;

        enum status status = take(buyer, arena, &lock, channel, error);
        if (status == OK)
            status = note_closed(buyer, arena, channel, &standing.state, error);
        arena_reset(&lock);
        TRY(status);
    }
    return OK;
}

/* A last voucher that fell short would have the seller use one that was signed ahead. So if a purchase is undecided,
 * the seller is asked what it has charged. */
static enum status find_last_total(struct dealing *dealing, struct amount *out, struct error *error)
{
    const struct own_channel *channel = &dealing->channel;
    struct http_result reply;
    struct amount undecided;
    struct amount charged;
    struct error unreported;
    struct field receipt;

    *out = channel->spent;
    TRY(own_channel_sum_undecided(dealing->buyer, dealing->arena, channel->id, "", &undecided, error));
    if (amount_is_zero(undecided) ||
        voucher_tell(dealing, voucher_payload(dealing, "voucher", &channel->highest), &reply, &unreported) != OK)
        return OK;

    const char *text = http_result_header(dealing->arena, &reply, MPP_RECEIPT);
    if (text != NULL && protocol_decode(dealing->arena, text, "", &receipt, &unreported) == OK &&
        protocol_read_units(field_get(receipt, "spent"), &charged, &unreported) == OK)
        *out = amount_larger(channel->spent, amount_smaller(charged, channel->highest.total));
    return OK;
}

/* Under a later Pact the wallet signs nothing for it, so the last voucher has to do. */
static enum status ask_seller(struct dealing *dealing, struct error *error)
{
    struct http_result reply;
    struct voucher last;
    struct amount total;

    if (dealing->channel.state == OWN_NONE)
        return FAIL(error, ERR_NOT_FOUND, "CHANNEL_NOT_FOUND", "there is no record here of the channel's seller");
    TRY(find_last_total(dealing, &total, error));

    enum status status = voucher_sign(dealing, total, &last, error);
    if (status == ERR_DENIED && dealing->channel.highest.signature.length > 0)
        last = dealing->channel.highest;
    else
        TRY(status);
    return voucher_tell(dealing, voucher_payload(dealing, "close", &last), &reply, error);
}

static enum status call_contract(const struct market *market, struct arena *arena, const char *signature,
                                 struct hash id, struct error *error)
{
    struct receipt receipt;

    return market_transact(market, arena,
                           eth_function(arena, market->network->channel, signature, ABI_TUPLE(arena, abi_hash(id))),
                           &receipt, error);
}

static enum status take_step(struct dealing *dealing, const struct standing *standing, bool is_forced,
                             struct error *error)
{
    const struct market *market = dealing->buyer->market;
    int64_t now_s;

    if (standing->state.is_final)
        return OK;
    if (standing->withdrawable_s != 0) {
        TRY(eth_now(market->chain, dealing->arena, &now_s, error));
        return now_s >= standing->withdrawable_s
                   ? call_contract(market, dealing->arena, CHANNEL_WITHDRAW, dealing->channel.id, error)
                   : OK;
    }
    return is_forced ? call_contract(market, dealing->arena, CHANNEL_REQUEST_CLOSE, dealing->channel.id, error)
                     : ask_seller(dealing, error);
}

enum status buyer_close_channel(const struct buyer *buyer, struct arena *arena, struct hash id, bool is_forced,
                                json_t **out, struct error *error)
{
    const struct market *market = buyer->market;
    struct dealing dealing = {.buyer = buyer, .arena = arena, .headers = (const char *const[]){NULL}};
    struct standing standing;
    struct error failure;

    if (address_is_zero(market->network->channel))
        return FAIL(error, ERR_INPUT, "NO_SESSIONS", "the network file has no contracts.channel");
    TRY(own_channel_find(buyer, arena, id, &dealing.channel, error));
    dealing.channel.id = id;
    if (dealing.channel.state != OWN_NONE)
        TRY(take(buyer, arena, arena, &dealing.channel, error));
    TRY(read_standing(market, arena, id, &standing, error));
    if (!address_equal(standing.state.payer, market->account) &&
        !(network_is_vault(market->network, standing.state.payer) && dealing.channel.state != OWN_NONE))
        return FAIL_HINT(error, ERR_NOT_FOUND, "CHANNEL_NOT_FOUND", "`tallyrod pay channels` lists them",
                         "%s has no channel with that id", address_format(market->account).text);

    /* Only the chain is believed, whichever way the seller answers. */
    enum status status = take_step(&dealing, &standing, is_forced, &failure);
    TRY(read_standing(market, arena, id, &standing, error));
    if (!standing.state.is_final && (status != OK || standing.withdrawable_s == 0)) {
        if (status == OK)
            error_set(&failure, ERR_REMOTE, "BAD_REPLY", "the channel is said to be closed, but the chain has it open");
        if (!is_forced && standing.withdrawable_s == 0)
            error_set_hint(&failure, "try again, or close it without the seller by adding --force");
        return (*error = failure).status;
    }
    *out = channel_to_json(arena, market->network->token.asset, &dealing.channel, &standing);
    return note_closed(buyer, arena, &dealing.channel, &standing.state, error);
}
