#include "gate/offers.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "crypto/hmac.h"
#include "pay/mpp.h"
#include "pay/x402.h"

enum {
    SALT_BYTES = 12,
    SALT_DIGITS = SALT_BYTES / 3 * 4,
    TAG_BYTES = 18,
    PAYING_S = 240, /* an offer lasts this much longer than the upstream may take */
    SHOWN_TARGET_BYTES_MAX = 512,
    SUGGESTED_REQUESTS = 100,
    SUGGESTED_UNITS = 10000,
};

int64_t offers_lifetime_s(const struct gate *gate)
{
    return gate->settings->upstream.timeout_s + PAYING_S;
}

static const char *token_with(const struct visit *visit, enum protocol protocol, const char *salt)
{
    struct arena *arena = visit->arena;
    const char *subject =
        protocol == PROTOCOL_MPP_SESSION
            ? text_format(arena, "%.*s\nroute %s", SALT_DIGITS, salt, visit->route->name)
            : text_format(arena, "%.*s\npath %s %s", SALT_DIGITS, salt, visit->request->method, visit->path);
    struct hash tag = hmac_sha256(BYTES_OF(visit->gate->store.secret.bytes), bytes_from_text(subject));

    return text_format(arena, "%.*s%s", SALT_DIGITS, salt,
                       base64url_encode(arena, (struct bytes){tag.bytes, TAG_BYTES}));
}

static const char *make_token(const struct visit *visit, enum protocol protocol)
{
    struct hash random = hash_random();

    return token_with(visit, protocol, base64url_encode(visit->arena, (struct bytes){random.bytes, SALT_BYTES}));
}

static bool is_same_secret(const char *left, const char *right)
{
    return secrets_equal(bytes_from_text(left), bytes_from_text(right));
}

static bool token_fits(const struct visit *visit, enum protocol protocol, const char *token)
{
    return token != NULL && is_same_secret(token, token_with(visit, protocol, token));
}

enum status offers_check_token(const struct visit *visit, const char *token, struct error *error)
{
    if (token_fits(visit, PROTOCOL_X402, token))
        return OK;
    return FAIL(error, ERR_INPUT, PAYMENT_MISPLACED,
                "accepted.extra." OFFER_TOKEN " is not from an offer for this method and path");
}

json_t *offers_requirements(const struct visit *visit, int64_t version)
{
    struct x402_price price = {visit->gate->settings->payee, visit->route->price, offers_lifetime_s(visit->gate)};

    return x402_requirements(visit->arena, visit->gate->network, version, price);
}

static const char *resource_of(const struct visit *visit)
{
    return text_from_bytes(visit->arena, bytes_from_text(text_format(visit->arena, "%s%.*s", visit_origin(visit),
                                                                     SHOWN_TARGET_BYTES_MAX, visit->request->target)));
}

static json_t *identifier_extension(const struct visit *visit)
{
    return json_make(visit->arena, "{s{s{sb} s{ss ss s{s{ss} s{ss si si}} s[s]}}}", X402_IDENTIFIER, "info", "required",
                     visit->gate->settings->requires_identifier, "schema", "$schema",
                     "https://json-schema.org/draft/2020-12/schema", "type", "object", "properties", "required", "type",
                     "boolean", "id", "type", "string", "minLength", X402_ID_BYTES_MIN, "maxLength", X402_ID_BYTES_MAX,
                     "required", "required");
}

static const char *x402_offer(const struct visit *visit, const char *reason)
{
    struct arena *arena = visit->arena;
    json_t *requirements = offers_requirements(visit, 2);

    json_put(json_object_get(requirements, "extra"), OFFER_TOKEN,
             json_make(arena, "s", make_token(visit, PROTOCOL_X402)));
    return x402_encode(arena, json_make(arena, "{si ss s{ss ss} s[O] sO}", "x402Version", 2, "error", reason,
                                        "resource", "url", resource_of(visit), "description", visit->route->description,
                                        "accepts", requirements, "extensions", identifier_extension(visit)));
}

/* Version 1 has its offer in the body, where it gets on with a problem document's members. */
static json_t *x402_v1_offer(const struct visit *visit, const char *reason)
{
    struct arena *arena = visit->arena;
    json_t *requirements = offers_requirements(visit, 1);

    json_put(requirements, "resource", json_make(arena, "s", resource_of(visit)));
    json_put(requirements, "description", json_make(arena, "s", visit->route->description));
    json_put(requirements, "mimeType", json_make(arena, "s", ""));
    return json_make(arena, "{si ss s[O]}", "x402Version", 1, "error", reason, "accepts", requirements);
}

static const char *make_mpp_request(const struct gate *gate, struct arena *arena, const struct route *route,
                                    enum protocol protocol)
{
    const struct network *network = gate->network;
    bool is_charge = protocol == PROTOCOL_MPP_CHARGE;
    json_t *details =
        is_charge ? mpp_charge_details(arena, network)
                  : json_make(arena, "{sI s[s]}", "chainId", (json_int_t)network->chain_id, "credentialTypes", "hash");
    json_t *request = json_make(arena, "{sO ss ss sO}", "amount", protocol_units(arena, route->price), "currency",
                                address_format(network->token.address).text, "recipient",
                                address_format(gate->settings->payee).text, "methodDetails", details);
    struct amount deposit;

    if (is_charge)
        return mpp_encode(arena, request);
    json_put(details, "escrowContract", json_make(arena, "s", address_format(network->channel).text));
    json_put(request, "unitType", json_make(arena, "s", UNIT_NAMES[route->unit]));
    if (amount_multiply(route->price, route->unit == UNIT_REQUEST ? SUGGESTED_REQUESTS : SUGGESTED_UNITS, &deposit))
        json_put(request, "suggestedDeposit", protocol_units(arena, deposit));
    return mpp_encode(arena, request);
}

struct route_offers {
    const char *charge;
    const char *session;
};

void offers_prepare(struct gate *gate, struct arena *arena)
{
    struct routes routes = gate->settings->routes;
    struct route_offers *offers = ARENA_NEW(arena, struct route_offers, routes.count);

    for (size_t i = 0; i < routes.count; i++)
        offers[i] = (struct route_offers){make_mpp_request(gate, arena, &routes.items[i], PROTOCOL_MPP_CHARGE),
                                          make_mpp_request(gate, arena, &routes.items[i], PROTOCOL_MPP_SESSION)};
    gate->offers = offers;
}

static const char *mpp_request(const struct visit *visit, enum protocol protocol)
{
    const struct route_offers *offers = &visit->gate->offers[visit->route - visit->gate->settings->routes.items];

    return protocol == PROTOCOL_MPP_CHARGE ? offers->charge : offers->session;
}

static const char *intent_of(enum protocol protocol)
{
    return protocol == PROTOCOL_MPP_CHARGE ? "charge" : "session";
}

static void add_challenge(struct visit *visit, enum protocol protocol, const char *request, const char *opaque)
{
    struct arena *arena = visit->arena;
    const char *host = strstr(visit_origin(visit), "://") + strlen("://");
    json_t *challenge = json_make(
        arena, "{ss ss% ss ss ss ss ss}", "id", "", "realm", host, strcspn(host, "/\"\\"), "method",
        FAMILY_NAMES[visit->gate->network->family], "intent", intent_of(protocol), "request", request, "expires",
        time_format(gate_now_s(visit->gate) + offers_lifetime_s(visit->gate)).text, "opaque", opaque);

    json_put(challenge, "id", json_make(arena, "s", mpp_challenge_id(arena, visit->gate->store.secret, challenge)));
    http_reply_header(visit->request, "WWW-Authenticate", mpp_challenge_format(arena, challenge));
}

static void add_fresh_challenge(struct visit *visit, enum protocol protocol)
{
    if (gate_sells(visit->gate, visit->route, protocol))
        add_challenge(
            visit, protocol, mpp_request(visit, protocol),
            mpp_encode(visit->arena, json_make(visit->arena, "{ss}", OFFER_TOKEN, make_token(visit, protocol))));
}

bool offers_exist(const struct visit *visit)
{
    return visit->challenge != NULL || (visit->route != NULL && !amount_is_zero(visit->route->price));
}

enum status offers_reply(struct visit *visit, json_t *problem, const char *reason)
{
    const struct gate *gate = visit->gate;

    if (gate_sells(gate, visit->route, PROTOCOL_X402_V1))
        INVARIANT(json_object_update(problem, x402_v1_offer(visit, reason)) == 0);
    TRY(http_reply_problem_json(visit->request, 402, problem));
    if (gate_sells(gate, visit->route, PROTOCOL_X402))
        http_reply_header(visit->request, X402_OFFER, x402_offer(visit, reason));
    add_fresh_challenge(visit, PROTOCOL_MPP_CHARGE);
    add_fresh_challenge(visit, PROTOCOL_MPP_SESSION);
    /* A voucher can come by HEAD to a path that sells only by POST. */
    if (visit->challenge != NULL && !gate_sells(gate, visit->route, PROTOCOL_MPP_SESSION))
        add_challenge(visit, PROTOCOL_MPP_SESSION, mpp_parameter(visit->challenge, "request"),
                      mpp_parameter(visit->challenge, "opaque"));
    return OK;
}

enum status offers_check_origin(const struct visit *visit, const json_t *challenge, struct error *error)
{
    if (is_same_secret(mpp_parameter(challenge, "id"),
                       mpp_challenge_id(visit->arena, visit->gate->store.secret, challenge)))
        return OK;
    return FAIL(error, ERR_INPUT, BAD_CHALLENGE, "the challenge is not one of this seller's, or has been changed");
}

enum status offers_check_expiry(const struct visit *visit, const json_t *challenge, struct error *error)
{
    int64_t expires_s;

    if (time_parse(mpp_parameter(challenge, "expires"), &expires_s) && gate_now_s(visit->gate) < expires_s)
        return OK;
    return FAIL(error, ERR_INPUT, CHALLENGE_EXPIRED, "the challenge has expired");
}

enum status offers_check_challenge(const struct visit *visit, enum protocol protocol, const json_t *challenge,
                                   struct error *error)
{
    struct field opaque;

    TRY(offers_check_expiry(visit, challenge, error));
    if (!gate_sells(visit->gate, visit->route, protocol) ||
        protocol_decode(visit->arena, mpp_parameter(challenge, "opaque"), "opaque", &opaque, error) != OK ||
        !token_fits(visit, protocol, json_string_value(field_get(opaque, OFFER_TOKEN).value)) ||
        !text_equal(mpp_parameter(challenge, "request"), mpp_request(visit, protocol)))
        return FAIL(error, ERR_INPUT, BAD_CHALLENGE, "the challenge is for another path, or another price");
    return OK;
}
