#include "pay/x402.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "pay/settler.h"

/* Those that start with invalid_exact_evm_ are the official facilitator's, and the rest the specification's. */
static const struct reason {
    const char *code;
    const char *reason;
} REASONS[] = {
    {"BAD_VERSION", "invalid_x402_version"},
    {"BAD_PAYLOAD", "invalid_payload"},
    {"BAD_REQUIREMENTS", "invalid_payment_requirements"},
    {"UNKNOWN_NETWORK", "invalid_network"},
    {"WRONG_SCHEME", "invalid_exact_evm_scheme"},
    {"WRONG_NETWORK", "invalid_exact_evm_network_mismatch"},
    {"NO_DOMAIN", "invalid_exact_evm_missing_eip712_domain"},
    {"WRONG_TOKEN_NAME", "invalid_exact_evm_token_name_mismatch"},
    {"WRONG_TOKEN_VERSION", "invalid_exact_evm_token_version_mismatch"},
    {"WRONG_PAYEE", "invalid_exact_evm_recipient_mismatch"},
    {"WRONG_VALUE", "invalid_exact_evm_payload_authorization_value_mismatch"},
    {"WRONG_VALUE_V1", "invalid_exact_evm_authorization_value"},
    {PAYMENT_MISPLACED, "invalid_payment_requirements"},
    {PAYMENT_EXPIRED, "invalid_exact_evm_payload_authorization_valid_before"},
    {PAYMENT_TOO_EARLY, "invalid_exact_evm_payload_authorization_valid_after"},
    {PAYMENT_UNSIGNED, "invalid_exact_evm_signature"},
    {PAYMENT_USED, "invalid_exact_evm_nonce_already_used"},
    {PAYMENT_UNFUNDED, "invalid_exact_evm_insufficient_balance"},
    {PAYMENT_WOULD_FAIL, "invalid_exact_evm_transaction_simulation_failed"},
    {PAYEE_NOT_SERVED, "invalid_payment_requirements"},
    {SETTLEMENT_FAILED, "invalid_exact_evm_transaction_failed"},
    {SETTLEMENT_UNPROVEN, "invalid_exact_evm_transfer_event_mismatch"},
    {SETTLEMENT_PENDING, "settlement_pending"},
};

/* Where the official facilitator for Stellar has other words. */
static const struct reason STELLAR_REASONS[] = {
    {"BAD_PAYLOAD", "invalid_exact_stellar_payload_malformed"},
    {"WRONG_SCHEME", "unsupported_scheme"},
    {"WRONG_NETWORK", "network_mismatch"},
    {"WRONG_PAYEE", "invalid_exact_stellar_payload_wrong_recipient"},
    {"WRONG_VALUE", "invalid_exact_stellar_payload_wrong_amount"},
    {PAYMENT_EXPIRED, "invalid_exact_stellar_payload_simulation_failed"},
    {PAYMENT_UNSIGNED, "invalid_exact_stellar_payload_simulation_failed"},
    {PAYMENT_USED, "invalid_exact_stellar_payload_simulation_failed"},
    {PAYMENT_UNFUNDED, "invalid_exact_stellar_payload_simulation_failed"},
    {PAYMENT_WOULD_FAIL, "invalid_exact_stellar_payload_simulation_failed"},
    {SETTLEMENT_FAILED, "settle_exact_stellar_transaction_failed"},
    {SETTLEMENT_UNPROVEN, "settle_exact_stellar_transaction_failed"},
};

/* Version 1 knows a chain only by its name. */
static const struct {
    int64_t chain_id;
    const char *name;
} NAMED_CHAINS[] = {
    {1, "ethereum"},  {11155111, "sepolia"},   {8453, "base"},       {84532, "base-sepolia"},
    {137, "polygon"}, {80002, "polygon-amoy"}, {43114, "avalanche"}, {43113, "avalanche-fuji"},
};

const char *x402_network_name(struct arena *arena, const struct network *network, int64_t version)
{
    if (version == 2)
        return network_caip(arena, network);
    for (size_t i = 0; i < COUNT_OF(NAMED_CHAINS); i++) {
        if (NAMED_CHAINS[i].chain_id == network->chain_id)
            return NAMED_CHAINS[i].name;
    }
    return NULL;
}

const char *x402_encode(struct arena *arena, const json_t *value)
{
    return base64_encode(arena, bytes_from_text(json_compact(arena, value)));
}

static const char *amount_key(int64_t version)
{
    return version == 2 ? "amount" : "maxAmountRequired";
}

json_t *x402_requirements(struct arena *arena, const struct network *network, int64_t version, struct x402_price price)
{
    const struct token *token = &network->token;
    json_t *extra = network->family == FAMILY_STELLAR
                        ? json_make(arena, "{sb}", "areFeesSponsored", true)
                        : json_make(arena, "{ss ss}", "name", token->name, "version", token->version);

    return json_make(
        arena, "{ss ss sO ss ss sI sO}", "scheme", "exact", "network", x402_network_name(arena, network, version),
        amount_key(version), protocol_units(arena, price.amount), "asset", address_format(token->address).text, "payTo",
        address_format(price.payee).text, "maxTimeoutSeconds", (json_int_t)price.lifetime_s, "extra", extra);
}

json_t *x402_payment(struct arena *arena, int64_t version, json_t *requirements, const struct signed_transfer *transfer)
{
    json_t *payload = transfer_to_payload(arena, transfer, false);

    if (version == 2)
        return json_make(arena, "{si sO sO}", "x402Version", 2, "accepted", requirements, "payload", payload);
    return json_make(arena, "{si ss sO sO}", "x402Version", 1, "scheme", "exact", "network",
                     json_object_get(requirements, "network"), "payload", payload);
}

static enum status check_token(struct field required, const struct token *token, struct error *error)
{
    struct field name = field_get(field_get(required, "extra"), "name");
    struct field version = field_get(field_get(required, "extra"), "version");
    struct address asset;

    TRY(protocol_blame("BAD_REQUIREMENTS",
                       field_address_on(address_family(token->address), field_get(required, "asset"), &asset, error),
                       error));
    if (!address_equal(asset, token->address))
        return FAIL(error, ERR_INPUT, "BAD_REQUIREMENTS", "the asset must be %s", address_format(token->address).text);
    if (address_family(asset) == FAMILY_STELLAR)
        return json_is_true(field_get(field_get(required, "extra"), "areFeesSponsored").value)
                   ? OK
                   : FAIL(error, ERR_INPUT, "BAD_REQUIREMENTS", "extra.areFeesSponsored must be true");
    if (!field_present(name) || !field_present(version))
        return FAIL(error, ERR_INPUT, "NO_DOMAIN", "extra must have the token's name, \"%s\", and its version, \"%s\"",
                    token->name, token->version);
    if (!protocol_says(name, token->name))
        return FAIL(error, ERR_INPUT, "WRONG_TOKEN_NAME", "extra.name must be \"%s\"", token->name);
    if (!protocol_says(version, token->version))
        return FAIL(error, ERR_INPUT, "WRONG_TOKEN_VERSION", "extra.version must be \"%s\"", token->version);
    return OK;
}

enum status x402_read_requirements(struct field required, const struct network *network, int64_t version,
                                   struct x402_price *out, struct error *error)
{
    struct field amount = field_get(required, amount_key(version));
    json_int_t lifetime_s = json_integer_value(field_get(required, "maxTimeoutSeconds").value);
    const char *network_name = x402_network_name(required.arena, network, version);
    struct u256 units;

    if (!protocol_says(field_get(required, "scheme"), "exact"))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "the scheme must be exact");
    if (network_name == NULL)
        return FAIL(error, ERR_INPUT, "UNKNOWN_NETWORK", "version 1 has no name for chain %" PRId64, network->chain_id);
    if (!protocol_says(field_get(required, "network"), network_name))
        return FAIL(error, ERR_INPUT, "UNKNOWN_NETWORK", "the network must be %s", network_name);
    TRY(check_token(required, &network->token, error));
    TRY(protocol_blame("BAD_REQUIREMENTS",
                       field_address_on(network->family, field_get(required, "payTo"), &out->payee, error), error));
    TRY(protocol_blame("BAD_REQUIREMENTS", field_u256(amount, &units, error), error));
    /* Anyone could have gas burnt without end by payments of nothing, from accounts that hold nothing. */
    if (u256_is_zero(units) || !u256_to_amount(units, &out->amount))
        return FAIL(error, ERR_INPUT, "BAD_REQUIREMENTS", "%s: must be more than 0, and fit in 128 bits", amount.path);
    out->lifetime_s = lifetime_s > 0 ? lifetime_s : 0;
    return OK;
}

enum status x402_read_payment(struct field payment, const struct network *network, struct x402_claim *out,
                              struct error *error)
{

    *out = (struct x402_claim){0};
    TRY(protocol_blame("BAD_PAYLOAD", field_object(payment, NULL, error), error));
    TRY(protocol_blame("BAD_VERSION", field_integer(field_get(payment, "x402Version"), 1, 2, &out->version, error),
                       error));

    enum status status = transfer_from_payload(network, field_get(payment, "payload"), false, &out->payment, error);
    out->has_payer = status == OK || !address_is_zero(out->payment.payer);
    return protocol_blame("BAD_PAYLOAD", status, error);
}

enum status x402_check_payment(struct field payment, struct field required, const struct network *network,
                               const struct x402_claim *claim, struct error *error)
{
    struct field accepted = claim->version == 2 ? field_get(payment, "accepted") : payment;
    struct x402_price price;

    if (!protocol_says(field_get(accepted, "scheme"), "exact") ||
        !protocol_says(field_get(required, "scheme"), "exact"))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "the scheme must be exact, in the payment and the requirements");
    if (!json_equal(field_get(accepted, "network").value, field_get(required, "network").value))
        return FAIL(error, ERR_INPUT, "WRONG_NETWORK", "the payment and the requirements must name the same network");
    TRY(x402_read_requirements(required, network, claim->version, &price, error));

    enum status status = transfer_check_price(&claim->payment, price.payee, price.amount, error);
    return status != OK && claim->version == 1 && error_is(error, "WRONG_VALUE")
               ? protocol_blame("WRONG_VALUE_V1", status, error)
               : status;
}

enum status x402_read_request(struct field body, const struct network *network, struct x402_claim *out,
                              struct error *error)
{
    struct field payment = field_get(body, "paymentPayload");
    struct field required = field_get(body, "paymentRequirements");

    *out = (struct x402_claim){0};
    TRY(protocol_blame("BAD_PAYLOAD", field_object(payment, NULL, error), error));
    TRY(protocol_blame("BAD_REQUIREMENTS", field_object(required, NULL, error), error));
    TRY(x402_read_payment(payment, network, out, error));
    return x402_check_payment(payment, required, network, out, error);
}

const char *x402_reason(enum family family, const struct error *error)
{
    for (size_t i = 0; family == FAMILY_STELLAR && i < COUNT_OF(STELLAR_REASONS); i++) {
        if (error_is(error, STELLAR_REASONS[i].code))
            return STELLAR_REASONS[i].reason;
    }
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        if (error_is(error, REASONS[i].code))
            return REASONS[i].reason;
    }
    return NULL;
}

json_t *x402_supported(struct arena *arena, const struct network *network, struct address settler)
{
    bool is_stellar = network->family == FAMILY_STELLAR;
    json_t *kinds = json_make(arena, "[]");

    for (int version = 2; version >= 1; version--) {
        const char *name = x402_network_name(arena, network, version);

        if (name != NULL)
            json_push(kinds,
                      json_make(arena, "{si ss ss sO*}", "x402Version", version, "scheme", "exact", "network", name,
                                "extra", is_stellar ? json_make(arena, "{sb}", "areFeesSponsored", true) : NULL));
    }
    return json_make(arena, "{sO s[] s{s[s]}}", "kinds", kinds, "extensions", "signers",
                     is_stellar ? "stellar:*" : "eip155:*", address_format(settler).text);
}
