#include "buyer/vouchers.h"

#include "chain/typed.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "pay/mpp.h"

enum { TIMEOUT_MS = 90000, RETRIES = 4 }; /* the seller may wait for a block */

enum status voucher_sign(struct dealing *dealing, struct amount total, struct voucher *out, struct error *error)
{
    const struct market *market = dealing->buyer->market;
    struct own_channel *channel = &dealing->channel;
    struct arena *arena = dealing->arena;

    if (channel->highest.signature.length > 0 && amount_compare(total, channel->highest.total) == 0) {
        *out = channel->highest;
        return OK;
    }
    out->total = total;
    TRY(wallet_client_sign(market->wallet, arena, market->account,
                           typed_voucher(arena, market->network, channel->id, total), &out->signature, error));
    if (amount_compare(total, channel->highest.total) < 0)
        return OK;
    channel->highest = *out;
    return own_channel_save(dealing->buyer, arena, channel, NULL, error);
}

json_t *voucher_payload(const struct dealing *dealing, const char *action, const struct voucher *voucher)
{
    struct arena *arena = dealing->arena;
    json_t *payload = json_make(arena, "{ss ss}", "action", action, "channelId", hash_format(dealing->channel.id).text);

    if (voucher != NULL) {
        json_put(payload, "cumulativeAmount", protocol_units(arena, voucher->total));
        json_put(payload, "signature", json_make(arena, "s", hex_encode(arena, voucher->signature)));
    }
    return payload;
}

const char *voucher_line(const struct dealing *dealing, json_t *payload)
{
    const struct market *market = dealing->buyer->market;

    return mpp_credential_line(dealing->arena, dealing->channel.challenge, payload, market->network,
                               dealing->vault_line != NULL ? market->network->vault : market->account);
}

static enum status send_head(const struct dealing *dealing, json_t *payload, struct http_result *out,
                             struct error *error)
{
    struct http_call call = {
        .service = "the seller",
        .method = "HEAD",
        .url = dealing->channel.url,
        .headers = http_headers_join(dealing->arena, dealing->headers, KEYS(voucher_line(dealing, payload))),
        .guard = dealing->buyer->guard,
        .timeout_ms = TIMEOUT_MS,
        .retries = RETRIES};

    return http_fetch(dealing->buyer->market->chain.http, dealing->arena, &call, out, error);
}

enum status voucher_tell(struct dealing *dealing, json_t *payload, struct http_result *out, struct error *error)
{
    *out = (struct http_result){0};
    TRY(send_head(dealing, payload, out, error));

    json_t *renewed =
        out->status_code == 402 ? quote_renewal(dealing->arena, out, dealing->channel.challenge, false) : NULL;
    if (renewed != NULL) {
        dealing->channel.challenge = renewed;
        TRY(send_head(dealing, payload, out, error));
    }
    if (http_is_success(out->status_code))
        return OK;
    if (out->status_code >= 500)
        return FAIL_HINT(error, ERR_UNREACHABLE, "UNREACHABLE", "try again later",
                         "the seller answered the channel's %s with HTTP status %u",
                         json_string_value(json_object_get(payload, "action")), out->status_code);
    return FAIL(error, ERR_REMOTE, "PAYMENT_REFUSED", "the seller refused the channel's %s, with HTTP status %u",
                json_string_value(json_object_get(payload, "action")), out->status_code);
}
