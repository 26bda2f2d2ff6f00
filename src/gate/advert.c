#include "gate/advert.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "gate/about.h"
#include "registry/client.h"
#include "registry/erc8004.h"

/* What is on the chain costs gas, so it lives longer. */
enum {
    LIFE_S = 15 * 60,
    RENEWAL_MS = 5 * 60 * 1000,
    CHAIN_LIFE_S = 7 * 24 * 3600,
    CHAIN_RENEWAL_MS = 3 * 24 * 3600 * 1000,
    FIRST_RETRY_MS = 250,
    LAST_RETRY_MS = 60000,
};

struct advert {
    struct market market;
    struct manifest manifest;
    bool is_on_chain;
    int64_t chain_due_ms;
    pthread_t thread;
};

/* Its first paid route with a path that a stranger could call as it is. */
static const struct route *find_route(struct arena *arena, const struct routes *routes, const char **out_path)
{
    for (size_t i = 0; i < routes->count; i++) {
        const struct route *route = &routes->items[i];
        size_t length = strcspn(route->pattern, "{*");

        if (!amount_is_zero(route->price) && strchr(route->pattern, '{') == NULL &&
            (route->method == NULL || text_equal(route->method, "GET") || text_equal(route->method, "POST"))) {
            *out_path = text_format(arena, "%.*s", (int)length, route->pattern);
            return route;
        }
    }
    return NULL;
}

static enum status describe(const struct gate *gate, struct arena *arena, const char *origin, struct manifest *out,
                            struct error *error)
{
    const struct gate_settings *settings = gate->settings;
    const struct listing *listing = &settings->listing;
    struct asset asset = gate->network->token.asset;
    const char *unused;
    const char *path;
    const struct route *route = find_route(arena, &settings->routes, &path);

    if (settings->wallet.url == NULL || !address_equal(settings->payee, settings->account))
        return FAIL(error, ERR_CONFLICT, "NOT_THE_PAYEE",
                    "only the payee can sign its manifest, and pay_to is another address");
    if (route == NULL)
        return FAIL(error, ERR_CONFLICT, "NO_ROUTE", "it has no paid GET or POST route with a fixed path");

    json_t *document =
        json_make(arena, "{ss ss sO ss ss ss ss sI sO}", "name", listing->name, "description", listing->description,
                  "capabilities", tags_to_json(arena, listing->capabilities), "endpoint",
                  text_format(arena, "%s%s", origin, path), "method", route->method != NULL ? route->method : "POST",
                  "price", amount_format(route->price, asset).text, "unit", UNIT_NAMES[route->unit], "units_max",
                  (json_int_t)(route->unit == UNIT_REQUEST ? 1 : listing->units_max), "protocols",
                  gate_name_protocols(gate, arena, route));
    TRY(manifest_read(field_root(arena, document, ""), asset, out, error));
    return manifest_write(arena, out, asset, &unused, error);
}

static enum status renew_on_chain(struct advert *advert, struct arena *arena, struct error *error)
{
    struct statement statement;
    struct hash transaction;

    TRY(statement_sign(&advert->market, arena, &advert->manifest, CHAIN_LIFE_S, &statement, error));
    TRY(erc8004_publish_statement(&advert->market, arena, &statement, &transaction, error));
    advert->chain_due_ms = clock_monotonic_ms() + CHAIN_RENEWAL_MS;
    return OK;
}

static enum status renew(struct advert *advert, struct arena *arena, struct error *error)
{
    struct statement statement;
    json_t *listed;

    TRY(statement_sign(&advert->market, arena, &advert->manifest, LIFE_S, &statement, error));
    return statement_send(&advert->market, arena, &statement, &listed, error);
}

static void *keep_live(void *context)
{
    struct advert *advert = context;
    struct log_repeats node_repeats = {0};
    struct log_repeats chain_repeats = {0};
    int64_t retry_ms = FIRST_RETRY_MS;
    bool is_listed = false;
    struct error error;
    int64_t rest_ms;

    do {
        struct arena round = {0};

        if (advert->is_on_chain && clock_monotonic_ms() >= advert->chain_due_ms)
            log_round(&chain_repeats, renew_on_chain(advert, &round, &error), &error, "publishing on the chain");

        enum status status = renew(advert, &round, &error);
        log_round(&node_repeats, status, &error, "publishing the manifest");
        if (status == OK && !is_listed)
            log_info("%s is in the registry", advert->manifest.name);
        is_listed |= status == OK;
        rest_ms = status == OK ? RENEWAL_MS : retry_ms;
        retry_ms = status == OK ? FIRST_RETRY_MS : 2 * retry_ms < LAST_RETRY_MS ? 2 * retry_ms : LAST_RETRY_MS;
        arena_reset(&round);
    } while (stop_or_sleep(rest_ms, &error) == OK);
    return NULL;
}

enum status advert_start(const struct gate *gate, struct arena *arena, const char *origin, struct advert **out,
                         struct error *error)
{
    const struct gate_settings *settings = gate->settings;
    struct advert *advert = ARENA_NEW(arena, struct advert, 1);

    *out = NULL;
    if (settings->listing.capabilities[0] == NULL)
        return OK;

    enum status status = describe(gate, arena, origin, &advert->manifest, error);
    if (status == ERR_CONFLICT) {
        log_failure(error, "the gate will not be in the registry");
        return OK;
    }
    TRY_IN(status, error, "the gate's manifest");
    advert->is_on_chain = settings->listing.is_on_chain;
    advert->market = (struct market){.network = gate->network,
                                     .chain = gate->chain,
                                     .node = settings->node,
                                     .wallet = settings->wallet,
                                     .account = settings->account};
    INVARIANT(pthread_create(&advert->thread, NULL, keep_live, advert) == 0);
    *out = advert;
    return OK;
}

void advert_end(struct advert *advert)
{
    if (advert != NULL)
        pthread_join(advert->thread, NULL);
}
