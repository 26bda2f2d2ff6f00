#include "gate/credential.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "codec/times.h"
#include "gate/channels.h"
#include "gate/offers.h"
#include "pay/mpp.h"

enum { UNMINED_WAIT_S = 3, POLL_MS = 250 };

bool credential_is_management(const struct visit *visit, struct field credential)
{
    struct field action = field_get(field_get(credential, "payload"), "action");

    return text_equal(visit->request->method, "HEAD") || protocol_says(action, "topUp") ||
           protocol_says(action, "close");
}

static enum status read_payload(struct field credential, struct session *out, struct error *error)
{
    struct field payload = field_get(credential, "payload");
    const char *source;
    size_t index;

    TRY(field_choice(field_get(payload, "action"), KEYS("open", "topUp", "voucher", "close"), &index, error));
    out->action = (enum action)index;
    TRY(field_hash(field_get(payload, "channelId"), &out->tab.channel, error));
    if (field_present(field_get(payload, "deposit")))
        return FAIL_FIELD(field_get(payload, "deposit"), error,
                          "this seller pays no gas, so send the deposit yourself");
    if (out->action == ACTION_OPEN || out->action == ACTION_TOP_UP) {
        TRY(field_choice(field_get(payload, "type"), KEYS("hash"), &index, error));
        TRY(field_hash(field_get(payload, "hash"), &out->transaction, error));
        TRY(field_text(field_get(credential, "source"), &source, error));
    }
    if (out->action == ACTION_TOP_UP)
        return protocol_read_units(field_get(payload, "additionalDeposit"), &out->added, error);
    TRY(protocol_read_units(field_get(payload, "cumulativeAmount"), &out->voucher.total, error));
    return signature_read(field_get(payload, "signature"), &out->voucher.signature, error);
}

#define FAIL_UNCONFIRMED(error, ...)                                                                                   \
    FAIL_HINT((error), ERR_UNREACHABLE, SETTLEMENT_PENDING, "send the same request again", __VA_ARGS__)

static enum status await_confirmations(struct visit *visit, const struct receipt *receipt, struct error *error)
{
    int64_t confirmations = visit->gate->network->confirmations;

    while (confirmations > 0) {
        struct arena scratch = {0};
        struct block head;
        enum status status = eth_block(visit->gate->chain, &scratch, BLOCK_LATEST, &head, error);

        arena_reset(&scratch);
        if (status != OK || head.number >= receipt->block + confirmations)
            return status;
        if (clock_monotonic_ms() >= visit->deadline_ms)
            return FAIL_UNCONFIRMED(error, "the deposit counts once %" PRId64 " blocks have followed it",
                                    confirmations);
        TRY(stop_or_sleep(POLL_MS, error));
    }
    return OK;
}

/* By its event, so that the call may have come from a contract. */
static enum status check_transaction(struct visit *visit, const struct session *session, struct error *error)
{
    bool is_opening = session->action == ACTION_OPEN;
    struct abi_value amounts;
    struct receipt receipt;

    http_request_linger(visit->request, true);

    enum status status = chain_wait_receipt(visit->gate->chain, visit->arena, session->transaction,
                                            (struct patience){POLL_MS, UNMINED_WAIT_S}, &receipt, error);
    if (status != OK && error_is(error, "NOT_MINED"))
        return FAIL_UNCONFIRMED(error, "the transaction is in no block yet");
    TRY(status);
    if (!receipt.succeeded)
        return FAIL(error, ERR_REVERTED, "TRANSACTION_REVERTED", "transaction %s reverted",
                    hash_format(session->transaction).text);

    const struct event_log *log = channel_find_log(
        visit->gate->network, &receipt, is_opening ? CHANNEL_OPENED : CHANNEL_TOPPED_UP, session->tab.channel);
    if (log == NULL ||
        (!is_opening && (abi_decode(visit->arena, "(uint128,uint128)", log->data, &amounts, error) != OK ||
                         u256_compare(amounts.items[0].word, u256_from_amount(session->added)) != 0)))
        return FAIL(error, ERR_INPUT, "WRONG_TRANSACTION", "transaction %s did not %s",
                    hash_format(session->transaction).text,
                    is_opening ? "open this channel" : "add that amount to this channel");
    if (!mpp_source_fits(session->credential, visit->gate->network, address_from_hash(log->topics[2])))
        return FAIL(error, ERR_INPUT, "WRONG_TRANSACTION", "the source is not the channel's payer on this chain");
    return await_confirmations(visit, &receipt, error);
}

static enum status check_signature(const struct visit *visit, struct session *session, struct error *error)
{
    const struct gate *gate = visit->gate;
    const struct tab *tab = &session->tab;
    struct hash digest = channel_voucher_digest(visit->arena, gate->network, tab->channel, session->voucher.total);
    struct address signer;

    if (signature_is_by_key(visit->arena, digest, tab->signer, &session->voucher.signature))
        return OK;
    if (gate->settings->trusts_contract_signers)
        TRY(contract_accepts(gate->chain, visit->arena, gate->network->channel, tab->signer, digest,
                             session->voucher.signature, &session->is_by_contract, error));
    if (session->is_by_contract)
        return OK;
    if (address_recover(session->voucher.signature, digest, &signer, error) != OK)
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "the voucher's signature is not valid");
    return FAIL(error, ERR_INPUT, "WRONG_SIGNER",
                "the voucher must be signed by the key of %s, for this channel and amount",
                address_format(tab->signer).text);
}

/* A voucher over the deposit may follow a top-up that we were not told of. */
static enum status load_tab(struct visit *visit, struct session *session, struct error *error)
{
    struct tab *tab = &session->tab;

    TRY(tabs_read(&visit->gate->store, visit->arena, tab->channel, tab, error));
    if (tab->state != TAB_CLOSED &&
        (tab->state == TAB_NONE || !hash_is_zero(session->transaction) ||
         clock_now_s() > tab->checked_s + TAB_CHECK_S || amount_compare(session->voucher.total, tab->deposit) > 0))
        TRY(channels_refresh(visit->gate, visit->arena, tab->channel, tab, error));
    if (tab->state == TAB_NONE)
        return FAIL_HINT(error, ERR_NOT_FOUND, "CHANNEL_NOT_FOUND", "open a channel to the offer's recipient",
                         "the chain has confirmed no channel with that id to this seller");
    return OK;
}

enum status credential_read(struct visit *visit, struct field credential, struct session *out, struct error *error)
{
    json_t *challenge = field_get(credential, "challenge").value;

    *out = (struct session){.credential = credential, .challenge_id = mpp_parameter(challenge, "id")};
    TRY(protocol_blame("BAD_PAYLOAD", read_payload(credential, out, error), error));
    visit->facts = json_make(visit->arena, "{ss}", "channelId", hash_format(out->tab.channel).text);
    TRY(offers_check_origin(visit, challenge, error));
    visit->challenge = challenge;
    if (out->action == ACTION_OPEN || out->action == ACTION_TOP_UP)
        TRY(check_transaction(visit, out, error));
    TRY(load_tab(visit, out, error));
    return out->action != ACTION_TOP_UP ? check_signature(visit, out, error) : OK;
}

json_t *session_receipt(const struct visit *visit, const struct session *session, int64_t units,
                        struct hash transaction)
{
    const struct tab *tab = &session->tab;
    struct hash_text channel = hash_format(tab->channel);
    struct arena *arena = visit->arena;
    json_t *receipt = json_make(
        arena, "{ss ss ss ss ss ss ss sO sO sI}", "method", "evm", "intent", "session", "status", "success",
        "timestamp", time_format(clock_now_s()).text, "reference", channel.text, "challengeId", session->challenge_id,
        "channelId", channel.text, "acceptedCumulative", protocol_units(arena, tab->highest.total), "spent",
        protocol_units(arena, tab->spent), "chainId", (json_int_t)visit->gate->network->chain_id);

    if (units > 0)
        json_put(receipt, "units", json_make(arena, "I", (json_int_t)units));
    if (!hash_is_zero(transaction))
        json_put(receipt, "txHash", json_make(arena, "s", hash_format(transaction).text));
    return receipt;
}

struct receipt_header session_receipt_header(const struct visit *visit, const json_t *receipt)
{
    return (struct receipt_header){MPP_RECEIPT, mpp_encode(visit->arena, receipt)};
}

json_t *session_need(struct arena *arena, const struct tab *tab, struct amount required)
{
    return json_make(arena, "{ss sO sO sO}", "channelId", hash_format(tab->channel).text, "requiredCumulative",
                     protocol_units(arena, required), "acceptedCumulative", protocol_units(arena, tab->highest.total),
                     "deposit", protocol_units(arena, tab->deposit));
}
