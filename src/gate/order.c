#include "gate/order.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "gate/offers.h"
#include "pay/mpp.h"
#include "pay/x402.h"

static enum status read_identifier(const struct visit *visit, struct field payment, struct order *order,
                                   struct error *error)
{
    struct field id = field_get(field_get(field_get(field_get(payment, "extensions"), X402_IDENTIFIER), "info"), "id");
    const char *text = json_is_string(id.value) ? json_string_value(id.value) : "";
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");

    if (!field_present(id) && !visit->gate->settings->requires_identifier)
        return OK;
    if (text[length] != '\0' || length < X402_ID_BYTES_MIN || length > X402_ID_BYTES_MAX)
        return FAIL_HINT(error, ERR_INPUT, "BAD_PAYMENT_ID", "put it in extensions." X402_IDENTIFIER ".info.id",
                         "the payment needs an identifier of %d to %d letters, digits, hyphens and underscores",
                         X402_ID_BYTES_MIN, X402_ID_BYTES_MAX);
    order->alias = hash_for("identifier", address_word(order->payment.payer), text);
    return OK;
}

static enum status check_x402(const struct visit *visit, struct field payment, const struct x402_claim *claim,
                              struct order *order, struct error *error)
{
    if (!gate_sells(visit->gate, visit->route, order->protocol))
        return FAIL(error, ERR_INPUT, "BAD_VERSION", "this is not sold by %s", PROTOCOL_NAMES[order->protocol]);
    TRY(x402_check_payment(payment, field_root(visit->arena, offers_requirements(visit, claim->version), ""),
                           visit->gate->network, claim, error));
    if (order->protocol == PROTOCOL_X402_V1)
        return OK;
    TRY(offers_check_token(visit, order->secret, error));
    return read_identifier(visit, payment, order, error);
}

enum status order_from_x402(const struct visit *visit, const char *header, struct order *out, struct error *error)
{
    struct x402_claim claim;
    struct field payment;

    TRY(protocol_decode(visit->arena, header, "payment", &payment, error));
    TRY(x402_read_payment(payment, visit->gate->network, &claim, error));

    struct field token = field_get(field_get(field_get(payment, "accepted"), "extra"), OFFER_TOKEN);
    *out = (struct order){.protocol = claim.version == 2 ? PROTOCOL_X402 : PROTOCOL_X402_V1,
                          .payment = claim.payment,
                          .secret =
                              claim.version == 2 && json_is_string(token.value) ? json_string_value(token.value) : ""};
    transfer_recognise(visit->arena, visit->gate->network, &out->payment);
    out->objection.status = check_x402(visit, payment, &claim, out, &out->objection);
    return OK;
}

static enum status check_mpp(const struct visit *visit, struct field credential, const struct order *order,
                             struct error *error)
{
    const json_t *challenge = field_get(credential, "challenge").value;
    const struct signed_transfer *payment = &order->payment;

    TRY(offers_check_challenge(visit, PROTOCOL_MPP_CHARGE, challenge, error));
    TRY(transfer_check_price(payment, visit->gate->settings->payee, visit->route->price, error));
    /* The method `stellar` does not bind a payment to its challenge. */
    if (visit->gate->network->family == FAMILY_EVM && !hash_equal(payment->nonce, mpp_nonce(visit->arena, challenge)) &&
        !hash_equal(payment->nonce, mpp_nonce_by_draft(visit->arena, challenge)))
        return FAIL(error, ERR_INPUT, PAYMENT_MISPLACED, "the nonce is not the hash of the challenge's id and realm");
    if (!mpp_source_fits(credential, visit->gate->network, payment->payer))
        return FAIL(error, ERR_INPUT, PAYMENT_MISPLACED, "the source is not the payer on this chain");
    return OK;
}

enum status order_from_mpp(const struct visit *visit, struct field credential, struct order *out, struct error *error)
{
    const json_t *challenge = field_get(credential, "challenge").value;
    struct field payload = field_get(credential, "payload");

    *out = (struct order){.protocol = PROTOCOL_MPP_CHARGE, .secret = mpp_parameter(challenge, "id")};
    out->alias = hash_for("challenge", (struct hash){0}, out->secret);
    TRY(offers_check_origin(visit, challenge, error));

    TRY(protocol_blame("BAD_PAYLOAD", transfer_from_payload(visit->gate->network, payload, true, &out->payment, error),
                       error));
    transfer_recognise(visit->arena, visit->gate->network, &out->payment);
    out->objection.status = check_mpp(visit, credential, out, &out->objection);
    return OK;
}

struct receipt_header order_receipt(const struct visit *visit, const struct order *order, const struct sale *sale)
{
    const struct network *network = visit->gate->network;
    struct hash_text transaction = chain_format_hash(network->family, sale->transaction);
    struct arena *arena = visit->arena;
    int64_t version = order->protocol == PROTOCOL_X402 ? 2 : 1;

    if (order->protocol == PROTOCOL_MPP_CHARGE)
        return (struct receipt_header){
            MPP_RECEIPT,
            mpp_encode(arena, json_make(arena, "{ss ss ss ss ss sO*}", "method", FAMILY_NAMES[network->family],
                                        "status", "success", "timestamp", time_format(clock_now_s()).text, "reference",
                                        transaction.text, "challengeId", order->secret, "chainId",
                                        network->chain_id != 0 ? json_make(arena, "I", (json_int_t)network->chain_id)
                                                               : NULL))};
    return (struct receipt_header){
        version == 2 ? X402_RECEIPT : X402_V1_RECEIPT,
        x402_encode(arena, json_make(arena, "{sb ss ss? ss}", "success", true, "transaction", transaction.text,
                                     "network", x402_network_name(arena, network, version), "payer",
                                     address_format(sale->payment.payer).text))};
}
