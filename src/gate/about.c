#include "gate/about.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "gate/collect.h"
#include "gate/earnings.h"
#include "http/metrics.h"
#include "pay/x402.h"
#include "registry/manifest.h"

enum { UNWATCHED_MS_MAX = 30000 };

/* Its words are fit for a stranger. */
enum status gate_check_ready(void *service, struct arena *arena, struct error *error)
{
    struct gate *gate = service;
    const char *trouble = NULL;
    struct error cause;

    if (clock_monotonic_ms() - gate->watched_ms > UNWATCHED_MS_MAX + gate->network->poll_ms)
        trouble = "cannot read the chain";
    else if (db_check(gate->store.db, &cause) != OK)
        trouble = "cannot read its store";
    else if (gate->settings->facilitator_url == NULL && gate->takes_transfers &&
             collect_check_means(gate, arena, &cause) != OK)
        trouble = "cannot have its wallet settle a payment";
    return trouble == NULL ? OK : FAIL(error, ERR_UNREACHABLE, "GATE_UNAVAILABLE", "the gate %s", trouble);
}

enum status gate_get_health(void *service, struct http_request *request, struct error *error)
{
    struct gate *gate = service;

    if (gate_check_ready(gate, request->arena, error) != OK)
        return http_reply_failure(request, 503, error);
    return http_reply_json(request, 200,
                           json_make(request->arena, "{ss sI}", "status", "ok", "block", (json_int_t)gate->head_block));
}

enum status gate_measure(void *service, struct buffer *text, struct error *error)
{
    struct gate *gate = service;

    metrics_add(text, "tallyrod_gate_head_block", "gauge", "The last block that it has seen.", gate->head_block);
    return earnings_measure(&gate->store, gate->network->token.asset, text, error);
}

json_t *gate_name_protocols(const struct gate *gate, struct arena *arena, const struct route *route)
{
    json_t *names = json_make(arena, "[]");

    for (enum protocol protocol = 0; (int)protocol < PROTOCOL_COUNT; protocol++) {
        if (gate_sells(gate, route, protocol))
            json_push(names, json_make(arena, "s", PROTOCOL_NAMES[protocol]));
    }
    return names;
}

static const char *origin_of(struct gate *gate, struct http_request *request)
{
    return visit_origin(&(struct visit){.gate = gate, .request = request, .arena = request->arena});
}

enum status gate_get_manifest(void *service, struct http_request *request, struct error *error)
{
    struct gate *gate = service;
    const struct gate_settings *settings = gate->settings;
    const struct token *token = &gate->network->token;
    struct arena *arena = request->arena;
    json_t *routes = json_make(arena, "[]");

    (void)error;
    for (size_t i = 0; i < settings->routes.count; i++) {
        const struct route *route = &settings->routes.items[i];

        json_push(routes,
                  json_make(arena, "{ss? ss ss ss ss ss sO}", "method", route->method, "path", route->pattern,
                            "description", route->description, "price", amount_format(route->price, token->asset).text,
                            "unit", UNIT_NAMES[route->unit], "settle", route->settles_first ? "before" : "after",
                            "protocols", gate_name_protocols(gate, arena, route)));
    }
    return http_reply_json(
        request, 200,
        json_make(arena, "{ss ss sO ss ss ss s{ss ss si} sO}", "name", settings->listing.name, "description",
                  settings->listing.description, "capabilities", tags_to_json(arena, settings->listing.capabilities),
                  "url", origin_of(gate, request), "address", address_format(settings->payee).text, "network",
                  x402_network_name(arena, gate->network, 2), "token", "address", address_format(token->address).text,
                  "symbol", token->asset.symbol, "decimals", (int)token->asset.decimals, "routes", routes));
}

static json_t *offers_of(const struct gate *gate, struct arena *arena, const struct route *route)
{
    json_t *offers = json_make(arena, "[]");

    for (enum protocol protocol = 0; (int)protocol < PROTOCOL_COUNT; protocol++) {
        bool is_mpp = protocol == PROTOCOL_MPP_CHARGE || protocol == PROTOCOL_MPP_SESSION;

        if (gate_sells(gate, route, protocol))
            json_push(offers, json_make(arena, "{ss ss sO ss ss}", "intent",
                                        protocol == PROTOCOL_MPP_SESSION ? "session" : "charge", "method",
                                        is_mpp ? FAMILY_NAMES[gate->network->family] : "x402", "amount",
                                        protocol_units(arena, route->price), "currency",
                                        address_format(gate->network->token.address).text, "description",
                                        text_format(arena, "%s a %s, by %s",
                                                    amount_describe(route->price, gate->network->token.asset).text,
                                                    UNIT_NAMES[route->unit], PROTOCOL_NAMES[protocol])));
    }
    return offers;
}

static json_t *parameters_of(struct arena *arena, const char *path)
{
    json_t *parameters = json_make(arena, "[]");

    for (const char *at = strchr(path, '{'); at != NULL; at = strchr(at + 1, '{'))
        json_push(parameters, json_make(arena, "{ss% ss sb s{ss}}", "name", at + 1, strcspn(at + 1, "}"), "in", "path",
                                        "required", true, "schema", "type", "string"));
    return parameters;
}

/* The first route that fits is the one that counts. */
static void add_operation(const struct gate *gate, struct arena *arena, json_t *paths, const struct route *route,
                          const char *method)
{
    int length = (int)strcspn(route->pattern, "*");
    const char *path =
        text_format(arena, "%.*s%s", length, route->pattern, route->pattern[length] == '*' ? "{path}" : "");
    json_t *responses = json_make(arena, "{s{ss}}", "200", "description", "The service's reply");
    json_t *operation = json_make(arena, "{ss sO}", "summary", route->description, "responses", responses);
    char *key = text_format(arena, "%s", method);

    for (char *letter = key; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (!amount_is_zero(route->price)) {
        json_put(responses, "402", json_make(arena, "{ss}", "description", "Payment Required"));
        json_put(operation, "x-payment-info", json_make(arena, "{sO}", "offers", offers_of(gate, arena, route)));
    }
    if (json_object_get(paths, path) == NULL)
        json_put(paths, path, json_make(arena, "{sO}", "parameters", parameters_of(arena, path)));
    if (json_object_get(json_object_get(paths, path), key) == NULL)
        json_put(json_object_get(paths, path), key, operation);
}

enum status gate_get_discovery(void *service, struct http_request *request, struct error *error)
{
    struct gate *gate = service;
    const struct gate_settings *settings = gate->settings;
    struct arena *arena = request->arena;
    json_t *paths = json_make(arena, "{}");

    (void)error;
    for (size_t i = 0; i < settings->routes.count; i++) {
        const struct route *route = &settings->routes.items[i];

        add_operation(gate, arena, paths, route, route->method != NULL ? route->method : "GET");
        if (route->method == NULL)
            add_operation(gate, arena, paths, route, "POST");
    }
    return http_reply_json(request, 200,
                           json_make(arena, "{ss s{ss ss ss} s[{ss}] s{sO} sO}", "openapi", "3.1.0", "info", "title",
                                     settings->listing.name, "description", settings->listing.description, "version",
                                     "1", "servers", "url", origin_of(gate, request), "x-service-info", "categories",
                                     tags_to_json(arena, settings->listing.capabilities), "paths", paths));
}
