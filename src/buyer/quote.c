#include "buyer/quote.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "pay/mpp.h"
#include "pay/x402.h"

enum { USUAL_LIFETIME_S = 300, OFFERS_MAX = 32 };

struct choice {
    struct arena *arena;
    const struct network *network;
    const struct wish *wish;
    int64_t now_s;
    struct quote best;     /* with no terms until there is one */
    struct quote cheapest; /* of those over the limit */
    struct quote changed;  /* one that is not the wish's bargain */
    struct buffer faults;
};

static bool is_better(const struct quote *quote, const struct quote *best)
{
    int order = amount_compare(quote->price, best->price);

    if (best->terms == NULL || (quote->protocol == PROTOCOL_MPP_SESSION) != (best->protocol == PROTOCOL_MPP_SESSION))
        return best->terms == NULL || quote->protocol != PROTOCOL_MPP_SESSION;
    return order < 0 || (order == 0 && quote->protocol < best->protocol);
}

/* `status` and `fault` are those of reading it. */
static void consider(struct choice *choice, struct quote *quote, enum status status, struct error *fault)
{
    const struct bargain *bargain = choice->wish->bargain;

    if (status == OK && (choice->wish->protocols & PROTOCOL_BIT(quote->protocol)) == 0)
        status = FAIL(fault, ERR_INPUT, "UNWANTED", "it is not among the protocols that were asked for");
    if (status == OK && network_strands_funds(choice->network, quote->payee))
        status = FAIL(fault, ERR_INPUT, "BAD_PAYEE", "what is sent to its payee would be lost");
    if (status != OK) {
        buffer_format(&choice->faults, "%s%s: %s", choice->faults.length > 0 ? "; " : "",
                      PROTOCOL_NAMES[quote->protocol], fault->detail);
        return;
    }
    if (bargain != NULL &&
        (!address_equal(quote->payee, bargain->payee) || amount_compare(quote->price, bargain->price) != 0)) {
        choice->changed = *quote;
        return;
    }
    if (quote->lifetime_s == 0 || quote->lifetime_s > QUOTE_LIFETIME_S_MAX)
        quote->lifetime_s = quote->lifetime_s == 0 ? USUAL_LIFETIME_S : QUOTE_LIFETIME_S_MAX;

    struct quote *rival = amount_compare(quote->price, choice->wish->max) <= 0 ? &choice->best : &choice->cheapest;
    if (is_better(quote, rival))
        *rival = *quote;
}

static enum status read_x402(const struct choice *choice, struct field offer, struct field required, struct quote *out,
                             struct error *error)
{
    struct field method = field_get(field_get(required, "extra"), "assetTransferMethod");
    struct x402_price price;

    TRY(x402_read_requirements(required, choice->network, out->protocol == PROTOCOL_X402 ? 2 : 1, &price, error));
    if (field_present(method) && !protocol_says(method, "eip3009"))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "the transfer must be by eip3009");
    out->payee = price.payee;
    out->price = price.amount;
    out->lifetime_s = price.lifetime_s;
    out->terms = json_make(choice->arena, "{sO sO* sO*}", "accepted", required.value, "resource",
                           field_get(offer, "resource").value, "extensions", field_get(offer, "extensions").value);
    return OK;
}

static void consider_x402(struct choice *choice, struct field offer, enum protocol protocol)
{
    struct field accepts = field_get(offer, "accepts");

    for (size_t i = 0; i < json_array_size(accepts.value) && i < OFFERS_MAX; i++) {
        struct quote quote = {.protocol = protocol};
        struct error fault;

        consider(choice, &quote, read_x402(choice, offer, field_at(accepts, i), &quote, &fault), &fault);
    }
}

static bool lists(struct field list, const char *name)
{
    for (size_t i = 0; i < json_array_size(list.value); i++) {
        if (protocol_says(field_at(list, i), name))
            return true;
    }
    return false;
}

static enum status check_stellar_details(const struct network *network, struct field details, enum protocol protocol,
                                         struct error *error)
{
    const char *name = network_caip(details.arena, network);

    if (!protocol_says(field_get(details, "network"), name))
        return FAIL(error, ERR_INPUT, "UNKNOWN_NETWORK", "the network must be %s", name);
    if (protocol != PROTOCOL_MPP_CHARGE || !json_is_true(field_get(details, "feePayer").value))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "it must be a charge whose seller pays the fee");
    return OK;
}

static enum status check_details(const struct network *network, struct field details, enum protocol protocol,
                                 struct error *error)
{
    struct field types = field_get(details, "credentialTypes");
    struct address contract;
    int64_t chain_id;

    if (network->family == FAMILY_STELLAR)
        return check_stellar_details(network, details, protocol, error);
    TRY(field_integer(field_get(details, "chainId"), 0, INT64_MAX, &chain_id, error));
    if (chain_id != network->chain_id)
        return FAIL(error, ERR_INPUT, "UNKNOWN_NETWORK", "the chain must be %" PRId64, network->chain_id);
    if (protocol == PROTOCOL_MPP_CHARGE &&
        (!lists(types, "authorization") || json_array_size(field_get(details, "splits").value) > 0))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "it must take an authorization, to one payee");
    if (protocol == PROTOCOL_MPP_CHARGE)
        return OK;
    TRY(field_address(field_get(details, "escrowContract"), &contract, error));
    if (!network_is_channel(network, contract))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "its contract is not the network file's contracts.channel");
    if (field_present(types) && !lists(types, "hash"))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "it must take a deposit by its transaction's hash");
    return OK;
}

static enum status check_envelope(const struct choice *choice, const json_t *challenge, struct quote *out,
                                  struct error *error)
{
    const char *expires = mpp_parameter(challenge, "expires");
    const char *header = mpp_credential_header(challenge);
    const char *method = FAMILY_NAMES[choice->network->family];
    int64_t expires_s = 0;

    if (!text_equal(mpp_parameter(challenge, "method"), method) ||
        !text_equal(mpp_parameter(challenge, "intent"), out->protocol == PROTOCOL_MPP_CHARGE ? "charge" : "session"))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "%.20s/%.20s is neither %s/charge nor %s/session",
                    mpp_parameter(challenge, "method"), mpp_parameter(challenge, "intent"), method, method);
    if (out->protocol == PROTOCOL_MPP_SESSION && text_equal(choice->wish->method, "HEAD"))
        return FAIL(error, ERR_INPUT, "WRONG_SCHEME", "under a session, HEAD only hands over a voucher");
    if (mpp_parameter(challenge, "id")[0] == '\0' || header == NULL)
        return FAIL(error, ERR_INPUT, "BAD_PAYLOAD", "its challenge has no id, or names a header that cannot be used");
    if (expires[0] != '\0' && (!time_parse(expires, &expires_s) || expires_s <= choice->now_s))
        return FAIL(error, ERR_INPUT, "BAD_PAYLOAD", "its challenge has expired, by this machine's clock");
    for (const char *const *line = choice->wish->headers; *line != NULL; line++) {
        if (strncasecmp(*line, header, strlen(header)) == 0 && (*line)[strlen(header)] == ':')
            return FAIL(error, ERR_INPUT, "BAD_PAYLOAD", "it needs the header %s, which the request has", header);
    }
    out->lifetime_s = expires_s > 0 ? expires_s - choice->now_s : 0;
    return OK;
}

static enum status read_mpp(const struct choice *choice, json_t *challenge, struct quote *out, struct error *error)
{
    struct address token;
    struct field request;

    TRY(check_envelope(choice, challenge, out, error));
    TRY(protocol_decode(choice->arena, mpp_parameter(challenge, "request"), "request", &request, error));
    TRY(check_details(choice->network, field_get(request, "methodDetails"), out->protocol, error));
    TRY(field_address_on(choice->network->family, field_get(request, "currency"), &token, error));
    if (!address_equal(token, choice->network->token.address))
        return FAIL(error, ERR_INPUT, "BAD_REQUIREMENTS", "the currency must be %s",
                    address_format(choice->network->token.address).text);
    TRY(field_address_on(choice->network->family, field_get(request, "recipient"), &out->payee, error));
    TRY(protocol_read_units(field_get(request, "amount"), &out->price, error));
    if (amount_is_zero(out->price))
        return FAIL_FIELD(field_get(request, "amount"), error, "must be more than 0");
    out->terms = challenge;
    return OK;
}

static json_t *challenges_in(struct arena *arena, const struct http_result *refusal)
{
    json_t *challenges = json_make(arena, "[]");
    const char *cursor = refusal->headers;
    const char *name;
    const char *value;

    while (http_headers_next(arena, &cursor, &name, &value)) {
        if (strcasecmp(name, "WWW-Authenticate") == 0)
            mpp_challenges_parse(arena, value, challenges);
    }
    return challenges;
}

static void consider_mpp(struct choice *choice, json_t *challenges)
{
    for (size_t i = 0; i < json_array_size(challenges) && i < OFFERS_MAX; i++) {
        json_t *challenge = json_array_get(challenges, i);
        bool is_session = text_equal(mpp_parameter(challenge, "intent"), "session");
        struct quote quote = {.protocol = is_session ? PROTOCOL_MPP_SESSION : PROTOCOL_MPP_CHARGE};
        struct error fault;

        consider(choice, &quote, read_mpp(choice, challenge, &quote, &fault), &fault);
    }
}

/* Missing if there is none to be read. */
static struct field decode_header(struct arena *arena, const struct http_result *result, const char *name)
{
    const char *text = http_result_header(arena, result, name);
    struct error unreadable;
    struct field decoded;

    return text != NULL && protocol_decode(arena, text, "", &decoded, &unreadable) == OK ? decoded
                                                                                         : field_root(arena, NULL, "");
}

struct field quote_refusal_body(struct arena *arena, const struct http_result *refusal)
{
    struct error unreadable;
    json_t *body;

    return field_root(arena, json_parse(arena, refusal->body, &body, &unreadable) == OK ? body : NULL, "");
}

enum status quote_choose(struct arena *arena, const struct network *network, const struct wish *wish,
                         const struct http_result *refusal, int64_t now_s, struct quote *out, struct error *error)
{
    struct choice choice = {.arena = arena, .network = network, .wish = wish, .now_s = now_s, .faults.arena = arena};
    struct field header = decode_header(arena, refusal, X402_OFFER);
    struct field body = quote_refusal_body(arena, refusal);
    struct asset token = network->token.asset;

    if (json_integer_value(field_get(header, "x402Version").value) == 2)
        consider_x402(&choice, header, PROTOCOL_X402);
    if (json_integer_value(field_get(body, "x402Version").value) == 1)
        consider_x402(&choice, body, PROTOCOL_X402_V1);
    consider_mpp(&choice, challenges_in(arena, refusal));
    *out = choice.best;
    if (out->terms != NULL)
        return OK;
    if (wish->bargain != NULL && choice.changed.terms != NULL)
        return FAIL_HINT(error, ERR_CONFLICT, "OFFER_CHANGED", "nothing was signed",
                         "the seller asks for %s to %s, but %s to %s was agreed",
                         amount_describe(choice.changed.price, token).text, address_format(choice.changed.payee).text,
                         amount_describe(wish->bargain->price, token).text, address_format(wish->bargain->payee).text);
    if (choice.cheapest.terms != NULL)
        return FAIL_HINT(error, ERR_CONFLICT, "PRICE_OVER_MAX", "nothing was signed; raise --max if it is worth it",
                         "the seller asks %s, which is over the limit of %s",
                         amount_describe(choice.cheapest.price, token).text, amount_describe(wish->max, token).text);
    return FAIL_HINT(error, ERR_CONFLICT, "NO_USABLE_OFFER",
                     "nothing was signed; only the network file's chain and token are paid in",
                     "the seller has no offer that can be paid: %s",
                     choice.faults.length > 0 ? buffer_text(&choice.faults) : "its 402 has none of x402 or MPP");
}

struct session_terms quote_session_terms(struct arena *arena, const json_t *challenge)
{
    struct session_terms terms = {0};
    struct error absent;
    struct field request;

    if (protocol_decode(arena, mpp_parameter(challenge, "request"), "", &request, &absent) != OK)
        return terms;
    if (!protocol_says(field_get(request, "unitType"), MPP_UNIT_REQUEST))
        terms.unit = json_string_value(field_get(request, "unitType").value);
    if (protocol_read_units(field_get(request, "suggestedDeposit"), &terms.suggested_deposit, &absent) != OK)
        terms.suggested_deposit = AMOUNT_ZERO;
    if (protocol_read_units(field_get(field_get(request, "methodDetails"), "minVoucherDelta"), &terms.least_step,
                            &absent) != OK)
        terms.least_step = AMOUNT_ZERO;
    return terms;
}

json_t *quote_renewal(struct arena *arena, const struct http_result *refusal, const json_t *old, bool is_for_service)
{
    static const char *const kept[] = {"method", "intent", "header", "request"};
    json_t *challenges = challenges_in(arena, refusal);

    for (size_t i = 0; i < json_array_size(challenges); i++) {
        json_t *challenge = json_array_get(challenges, i);
        bool is_same = true;

        for (size_t j = 0; j < COUNT_OF(kept) - !is_for_service; j++)
            is_same &= text_equal(mpp_parameter(challenge, kept[j]), mpp_parameter(old, kept[j]));
        if (is_same)
            return challenge;
    }
    return NULL;
}

const char *quote_refusal_reason(struct arena *arena, const struct http_result *refusal)
{
    struct field body = quote_refusal_body(arena, refusal);
    const struct field places[] = {
        field_get(decode_header(arena, refusal, X402_RECEIPT), "errorReason"), field_get(body, "detail"),
        field_get(decode_header(arena, refusal, X402_OFFER), "error"), field_get(body, "error")};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (json_is_string(places[i].value))
            return json_string_value(places[i].value);
    }
    return "it gave no reason";
}
