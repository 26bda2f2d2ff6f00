/* Starts a gate, and sends each request to what serves its kind of payment. */
#include "gate/gate.h"

#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "gate/about.h"
#include "gate/advert.h"
#include "gate/channels.h"
#include "gate/charge.h"
#include "gate/collect.h"
#include "gate/credential.h"
#include "gate/offers.h"
#include "gate/refusals.h"
#include "gate/session.h"
#include "gate/watch.h"
#include "pay/mpp.h"
#include "pay/x402.h"

enum { SENDERS_MAX = 4 };

static bool has_intent(const struct visit *visit, struct field credential, const char *intent)
{
    struct field challenge = field_get(credential, "challenge");

    return protocol_says(field_get(challenge, "method"), FAMILY_NAMES[visit->gate->network->family]) &&
           protocol_says(field_get(challenge, "intent"), intent);
}

static enum status sell(struct visit *visit, const char *mpp_text, struct error *error)
{
    const char *x402_text = http_request_header(visit->request, X402_PAYMENT);
    struct field credential;
    struct order order;

    if (x402_text == NULL)
        x402_text = http_request_header(visit->request, X402_V1_PAYMENT);
    if (x402_text != NULL) {
        TRY(order_from_x402(visit, x402_text, &order, error));
        return charge_serve(visit, &order, error);
    }
    if (mpp_text == NULL)
        return FAIL(error, ERR_INPUT, "PAYMENT_REQUIRED", "this costs %s a %s",
                    amount_describe(visit->route->price, visit->gate->network->token.asset).text,
                    UNIT_NAMES[visit->route->unit]);
    TRY(protocol_decode(visit->arena, mpp_text, "credential", &credential, error));
    TRY(protocol_blame("BAD_PAYLOAD", field_object(field_get(credential, "challenge"), NULL, error), error));
    if (has_intent(visit, credential, "session") && visit->gate->tends_channels)
        return session_serve(visit, credential, error);
    if (!has_intent(visit, credential, "charge"))
        return FAIL(error, ERR_INPUT, "METHOD_UNSUPPORTED",
                    "the credential's method and intent are none that is offered");
    TRY(order_from_mpp(visit, credential, &order, error));
    return charge_serve(visit, &order, error);
}

static enum status serve(struct visit *visit, struct error *error)
{
    const struct http_request *request = visit->request;
    const char *mpp_text = mpp_credential_text(http_request_header(request, "Authorization"));
    struct field credential;

    if (strchr(request->target, '#') != NULL)
        return FAIL(error, ERR_INPUT, "BAD_PATH", "the URL must have no #");
    TRY(routes_find(visit->gate->settings->routes, visit->arena, request->method, visit->path, &visit->route, error));
    if (visit->route != NULL && !amount_is_zero(visit->route->price))
        return sell(visit, mpp_text, error);
    if (mpp_text != NULL && visit->gate->tends_channels &&
        protocol_decode(visit->arena, mpp_text, "credential", &credential, error) == OK &&
        has_intent(visit, credential, "session") && credential_is_management(visit, credential))
        return session_serve(visit, credential, error);
    if (visit->route == NULL)
        return FAIL_HINT(error, ERR_NOT_FOUND, "ROUTE_NOT_FOUND", "/manifest lists what is sold here",
                         "there is nothing to %s at %s", request->method, visit->path);
    return deliver_stream(visit, NULL, NO_RECEIPT, error);
}

static enum status handle(void *service, struct http_request *request, struct error *error)
{
    struct gate *gate = service;
    struct visit visit = {.gate = gate,
                          .request = request,
                          .arena = request->arena,
                          .path =
                              text_format(request->arena, "%.*s", (int)strcspn(request->target, "?"), request->target),
                          .deadline_ms = clock_monotonic_ms() + gate->settings->settle_wait_s * 1000};

    return serve(&visit, error) == OK || visit.has_replied ? OK : refusal_reply(&visit, error);
}

static enum status check_routes(const struct gate *gate, const struct error *no_sessions, struct error *error)
{
    for (size_t i = 0; i < gate->settings->routes.count; i++) {
        const struct route *route = &gate->settings->routes.items[i];

        if (route->unit != UNIT_REQUEST && !amount_is_zero(route->price) && !gate_offers(gate, PROTOCOL_MPP_SESSION))
            return FAIL(error, no_sessions->status, no_sessions->code,
                        "%s is sold by the %s, which takes a session: %s", route->name, UNIT_NAMES[route->unit],
                        no_sessions->detail);
    }
    return OK;
}

/* With no gas it sells nothing, but it still owes the replies that were paid for. */
static enum status excuse_gas(enum status status, const struct error *error)
{
    if (status == OK || !(error_is(error, "NOT_ENOUGH_GAS") || error_is(error, "GAS_BUDGET_EXCEEDED")))
        return status;
    log_failure(error, "nothing will be sold for now");
    return OK;
}

/* One that was asked for by name must be possible. Otherwise it is left out. */
static enum status choose_protocols(struct gate *gate, struct arena *arena, struct error *error)
{
    unsigned chosen = gate->settings->protocols;
    struct error no_sessions;
    enum status sessions = excuse_gas(channels_check_means(gate, arena, &no_sessions), &no_sessions);

    gate->protocols = chosen != 0 ? chosen : PROTOCOLS_ALL;
    gate->tends_channels = sessions != ERR_INPUT;
    if (sessions == OK)
        error_set(&no_sessions, ERR_INPUT, "NO_SESSIONS", "protocols does not list mpp-session");
    else if (gate_offers(gate, PROTOCOL_MPP_SESSION) &&
             (chosen != 0 || (sessions != ERR_INPUT && sessions != ERR_DENIED)))
        return (*error = no_sessions).status;
    else
        gate->protocols &= ~PROTOCOL_BIT(PROTOCOL_MPP_SESSION);
    if (gate_offers(gate, PROTOCOL_X402_V1) &&
        (x402_network_name(arena, gate->network, 1) == NULL || gate->settings->requires_identifier)) {
        if (chosen != 0)
            return FAIL(error, ERR_INPUT, "BAD_FIELD", "protocols: x402-v1 has %s",
                        gate->settings->requires_identifier ? "no payment identifier" : "no name for this chain");
        gate->protocols &= ~PROTOCOL_BIT(PROTOCOL_X402_V1);
    }
    TRY(check_routes(gate, &no_sessions, error));
    gate->takes_transfers = gate->protocols != PROTOCOL_BIT(PROTOCOL_MPP_SESSION);
    if (gate->takes_transfers)
        TRY(excuse_gas(collect_check_means(gate, arena, error), error));
    if (sessions != OK && chosen == 0)
        log_info("sessions are not offered: %s", no_sessions.detail);
    return OK;
}

static void close_senders(void *senders)
{
    sem_destroy(senders);
}

static enum status open_gate(struct gate *gate, struct arena *arena, struct error *error)
{
    const struct gate_settings *settings = gate->settings;

    INVARIANT(sem_init(&gate->senders, 0, SENDERS_MAX) == 0);
    arena_defer(arena, close_senders, &gate->senders);
    TRY(choose_protocols(gate, arena, error));
    offers_prepare(gate, arena);
    TRY(store_open(arena, settings->home, store_name(arena, gate->network, settings->payee), &gate->store, error));
    gate->store.keep_s = settings->keep_replies_s;
    gate->store.habits = (struct tab_habits){settings->collect_every_s, settings->close_idle_s};
    TRY(sales_tidy(&gate->store, arena, error));
    TRY(watch_head(gate, arena, error));
    /* A payer may have begun to close its channel while no gate was running. */
    return tabs_doubt(&gate->store, NULL, error);
}

static void *run_sales_watch(void *gate)
{
    watch_sales(gate);
    return NULL;
}

static const struct http_route OWN_ROUTES[] = {
    {"GET", "/health", gate_get_health, 0},
    {"GET", "/manifest", gate_get_manifest, 0},
    {"GET", "/openapi.json", gate_get_discovery, 0},
};

/* On Stellar an account must exist and trust the token. Its owner can still see to that while the gate runs. */
static void warn_if_unpayable(const struct gate *gate, struct arena *arena)
{
    struct amount unused;
    struct error error;

    if (chain_token_balance(gate->chain, arena, &gate->network->token, gate->settings->payee, &unused, &error) != OK &&
        error.status == ERR_REVERTED)
        log_failure(&error, "the gate cannot be paid yet");
}

enum status gate_serve(const struct gate_settings *settings, struct arena *arena, struct error *error)
{
    struct gate *gate = ARENA_NEW(arena, struct gate, 1);
    struct http_route fallback = {"*", "/*", handle, settings->upstream.body_bytes_max};
    struct http_server *server;
    struct advert *advert;
    pthread_t sales_watch;

    gate->settings = settings;
    gate->network = settings->network;
    gate->chain = settings->chain;
    TRY(open_gate(gate, arena, error));
    stop_on_signals();
    TRY(http_server_open(&(struct http_server_settings){.front = settings->front,
                                                        .check_ready = gate_check_ready,
                                                        .measure = gate_measure,
                                                        .upload_folder = gate->store.folder,
                                                        .routes = OWN_ROUTES,
                                                        .route_count = COUNT_OF(OWN_ROUTES),
                                                        .fallback = &fallback,
                                                        .service = gate},
                         &server, error));

    enum status status = advert_start(
        gate, arena, settings->front.public_url != NULL ? settings->front.public_url : http_server_url(server), &advert,
        error);
    if (status == OK) {
        warn_if_unpayable(gate, arena);
        INVARIANT(pthread_create(&sales_watch, NULL, run_sales_watch, gate) == 0);
        log_info("the gate is serving at %s, and is paid at %s", http_server_url(server),
                 address_format(settings->payee).text);
        watch_chain(gate);
        pthread_join(sales_watch, NULL);
        advert_end(advert);
    }
    http_server_close(server);
    return status;
}
