#include "buyer/funding.h"

#include "base/text.h"
#include "chain/token.h"
#include "chain/vault.h"
#include "codec/json.h"
#include "market/payment.h"

static struct contract_call funding_call(const struct dealing *dealing)
{
    const struct network *network = dealing->buyer->market->network;
    const struct own_channel *channel = &dealing->channel;
    struct arena *arena = dealing->arena;

    if (!amount_is_zero(channel->deposit))
        return eth_function(arena, network->channel, CHANNEL_TOP_UP,
                            ABI_TUPLE(arena, abi_hash(channel->id), abi_amount(channel->adding)));
    return eth_function(arena, network->channel, CHANNEL_OPEN,
                        ABI_TUPLE(arena, abi_address(channel->payee), abi_address(network->token.address),
                                  abi_amount(channel->adding), abi_hash(channel->salt), abi_address(channel->signer)));
}

/* `purpose` makes its request id, or is NULL for a fresh one. */
static enum status transact(const struct dealing *dealing, struct contract_call call, const char *purpose,
                            struct receipt *out, struct error *error)
{
    struct market market = *dealing->buyer->market;

    if (purpose != NULL)
        market.wallet.request_id =
            text_format(dealing->arena, "%s %s", hash_format(dealing->channel.request_id).text, purpose);
    return market_transact(&market, dealing->arena, call, out, error);
}

/* An earlier try's allowance may still be on its way, or may have gone into another channel since. */
static enum status allow(const struct dealing *dealing, struct error *error)
{
    const struct market *market = dealing->buyer->market;
    const struct network *network = market->network;
    struct arena *arena = dealing->arena;
    const char *const purposes[] = {"allowance", NULL};

    for (size_t i = 0; i < COUNT_OF(purposes); i++) {
        struct amount amount = dealing->channel.adding;
        struct receipt receipt;
        bool is_enough;

        TRY(token_check_allowance(market->chain, arena, &network->token, market->account, network->channel, amount,
                                  &is_enough, error));
        if (is_enough)
            break;
        TRY(transact(dealing, token_approve_call(arena, &network->token, network->channel, amount), purposes[i],
                     &receipt, error));
    }
    return OK;
}

/* The call is tried first. So one that was sent before is only waited for, and one that the Pact denies or holds costs
 * no allowance. Without an allowance it fails in the wallet's dry run, which costs nothing. */
static enum status send_deposit(const struct dealing *dealing, struct receipt *out, struct error *error)
{
    struct arena lock = {0};

    if (dealing->vault_line != NULL)
        return transact(dealing,
                        vault_line_call(dealing->arena, dealing->buyer->market->network, VAULT_OPEN_CHANNEL,
                                        dealing->vault_line->task_id, dealing->vault_line->line),
                        "deposit", out, error);

    /* An account has one allowance for all its channels. */
    enum status status = purchase_lock(dealing->buyer, &lock, "allowance", true, error);
    if (status == OK)
        status = transact(dealing, funding_call(dealing), "deposit", out, error);
    if (status == ERR_REVERTED) {
        status = market_check_token(dealing->buyer->market, dealing->arena, dealing->channel.adding,
                                    "the channel's deposit", error);
        if (status == OK)
            status = allow(dealing, error);
        if (status == OK)
            status = transact(dealing, funding_call(dealing), "deposit", out, error);
    }
    arena_reset(&lock);
    return status;
}

static enum status deposit(struct dealing *dealing, struct error *error)
{
    struct own_channel *channel = &dealing->channel;
    struct receipt receipt;
    struct error failure;
    enum status status = send_deposit(dealing, &receipt, &failure);

    if (status == OK) {
        channel->funding_hash = receipt.transaction;
        INVARIANT(amount_add(channel->deposit, channel->adding, &channel->deposit));
    } else if (status == ERR_DENIED || status == ERR_REVERTED || error_is(&failure, "NOT_ENOUGH_TOKEN") ||
               error_is(&failure, "NOT_ENOUGH_GAS") || error_is(&failure, "FEE_ABOVE_CEILING")) {
        channel->adding = AMOUNT_ZERO;
    }
    TRY(own_channel_save(dealing->buyer, dealing->arena, channel, NULL, error));
    return status == OK ? OK : (*error = failure).status;
}

static enum status announce(struct dealing *dealing, struct error *error)
{
    struct own_channel *channel = &dealing->channel;
    bool is_opening = amount_compare(channel->adding, channel->deposit) == 0;
    struct arena *arena = dealing->arena;
    struct http_result reply;
    struct voucher nothing;

    if (is_opening)
        TRY(voucher_sign(dealing, AMOUNT_ZERO, &nothing, error));

    json_t *payload = voucher_payload(dealing, is_opening ? "open" : "topUp", is_opening ? &nothing : NULL);
    json_put(payload, "type", json_make(arena, "s", "hash"));
    json_put(payload, "hash", json_make(arena, "s", hash_format(channel->funding_hash).text));
    if (is_opening)
        json_put(payload, "salt", json_make(arena, "s", hash_format(channel->salt).text));
    else
        json_put(payload, "additionalDeposit", protocol_units(arena, channel->adding));
    if (is_opening && !address_is_zero(channel->signer))
        json_put(payload, "authorizedSigner", json_make(arena, "s", address_format(channel->signer).text));
    TRY(voucher_tell(dealing, payload, &reply, error));
    channel->adding = AMOUNT_ZERO;
    channel->funding_hash = (struct hash){0};
    return own_channel_save(dealing->buyer, arena, channel, NULL, error);
}

static enum status finish_adding(struct dealing *dealing, struct error *error)
{
    if (amount_is_zero(dealing->channel.adding))
        return OK;
    if (hash_is_zero(dealing->channel.funding_hash))
        TRY(deposit(dealing, error));
    return announce(dealing, error);
}

enum status funding_cover(struct dealing *dealing, struct amount total, struct amount step, struct error *error)
{
    struct own_channel *channel = &dealing->channel;

    TRY(finish_adding(dealing, error));
    if (amount_compare(total, channel->deposit) <= 0)
        return OK;
    if (dealing->vault_line != NULL && !amount_is_zero(channel->deposit))
        return FAIL(error, ERR_REMOTE, "OVERCHARGED", "the seller wants more than the line's price");
    channel->adding = amount_larger(amount_less(total, channel->deposit), step);
    channel->request_id = hash_random();
    TRY(own_channel_save(dealing->buyer, dealing->arena, channel, NULL, error));
    return finish_adding(dealing, error);
}
