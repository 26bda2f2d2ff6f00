#include "wallet/service.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "wallet/agent_route.h"
#include "wallet/chores.h"
#include "wallet/onboarding.h"
#include "wallet/owner_routes.h"
#include "wallet/page_routes.h"
#include "wallet/upkeep.h"

/* In the network's polling intervals. */
enum { CHAIN_POLLS = 2, GAS_POLLS = 30 };
enum { NOTICES_INTERVAL_MS = 500, DROPPING_ROUNDS = 7200 };

static enum status get_health(void *service, struct http_request *request, struct error *error)
{
    const struct wallet *wallet = service;

    (void)error;
    return http_reply_json(request, 200,
                           json_make(request->arena, "{ss ss sI}", "status", "ok", "service",
                                     wallet->cosigned_tend != NULL ? "cosigner" : "wallet", "chain_id",
                                     (json_int_t)wallet->ledger.network->chain_id));
}

/* A co-signer has none of the first few. */
enum { SIGNING_ROUTES = 3 };

static const struct http_route ROUTES[] = {
    {"POST", "/", post_json_rpc, 0},
    {"POST", "/accounts/{name}", post_json_rpc, 0},
    {"POST", "/onboarding", post_onboarding, 0},
    {"GET", "/health", get_health, 0},
    {"GET", "/accounts", get_accounts, 0},
    {"GET", "/audit", get_audit, 0},
    {"GET", "/audit/notable", get_notable_audit, 0},
    {"POST", "/freeze", post_revocation, 0},
    {"POST", "/pacts", post_pact, 0},
    {"GET", "/pacts", get_pacts, 0},
    {"GET", "/pacts/{id}", get_pact, 0},
    {"POST", "/pacts/{id}/check", post_check, 0},
    {"POST", "/pacts/{id}/extend", post_extension, 0},
    {"POST", "/pacts/{id}/revoke", post_revocation, 0},
    {"GET", "/requests", get_requests, 0},
    {"POST", "/requests/{id}/approve", post_approval, 0},
    {"POST", "/requests/{id}/reject", post_rejection, 0},
    {"GET", "/", get_owner_page, 0},
    {"GET", "/assets/{name}", get_owner_asset, 0},
    {"GET", "/waiting", get_waiting, 0},
    {"POST", "/sign-in-codes", post_sign_in_code, 0},
    {"POST", "/sign-in", post_sign_in, 0},
    {"POST", "/sign-out", post_sign_out, 0},
};

static void *follow_chain(void *object)
{
    struct wallet *wallet = object;
    struct log_repeats following = {0};
    struct log_repeats watching = {0};
    struct error error;
    int64_t polls = 0;

    do {
        struct arena round = {0};

        log_round(&following, chores_follow_chain(wallet, &round, &error), &error, "following sent transactions");
        if (polls % GAS_POLLS == 0)
            log_round(&watching, chores_watch_gas(wallet, &round, &error), &error, "checking balances of gas");
        polls += CHAIN_POLLS;
        arena_reset(&round);
    } while (stop_or_sleep(CHAIN_POLLS * wallet->ledger.network->poll_ms, &error) == OK);
    return NULL;
}

/* Apart from the chain's thread, so that neither a slow chain nor a slow webhook holds up the other. */
static void give_notices(struct wallet *wallet, const struct wallet_settings *settings)
{
    struct log_repeats watching = {0};
    struct log_repeats delivering = {0};
    struct log_repeats dropping = {0};
    int64_t rounds = 0;
    struct error error;

    do {
        struct arena round = {0};

        log_round(&watching, chores_watch_clock(wallet, &round, &error), &error, "checking for expiries");
        log_round(&delivering, notices_deliver(wallet->ledger, &round, wallet->chain.http, settings->webhook, &error),
                  &error, "giving notices");
        if (rounds++ % DROPPING_ROUNDS == 0)
            log_round(&dropping, upkeep_drop_old(wallet->ledger, clock_now_s() - settings->retention_s, &error), &error,
                      "dropping old requests");
        arena_reset(&round);
    } while (stop_or_sleep(NOTICES_INTERVAL_MS, &error) == OK);
}

enum status wallet_start(struct arena *arena, const struct network *network, struct http_client *http,
                         const struct wallet_settings *settings, struct secret *passphrase, struct wallet **out,
                         struct error *error)
{
    struct keyring keyring = {.folder = settings->folder, .passphrase = passphrase};
    struct rpc chain = rpc_for_network(arena, http, network);
    enum status status = wallet_open(arena, keyring, chain, network, settings->rules, out, error);

    secret_close(passphrase);
    TRY(status);
    TRY(upkeep_distrust_backup((*out)->ledger, arena, error));
    TRY(chain_check_network(chain, arena, network, error));
    stop_on_signals();
    return OK;
}

enum status wallet_run(struct wallet *wallet, const struct wallet_settings *settings, struct error *error)
{
    size_t skipped = wallet->cosigned_tend != NULL ? SIGNING_ROUTES : 0;
    struct http_server_settings server_settings = {.front = settings->front,
                                                   .check_ready = upkeep_check_ready,
                                                   .measure = upkeep_measure,
                                                   .routes = ROUTES + skipped,
                                                   .route_count = COUNT_OF(ROUTES) - skipped,
                                                   .service = wallet};
    struct http_server *server;
    pthread_t follower;

    TRY(http_server_open(&server_settings, &server, error));
    if (pthread_create(&follower, NULL, follow_chain, wallet) != 0) {
        http_server_close(server);
        return FAIL(error, ERR_SYSTEM, "SYSTEM_ERROR", "cannot start a thread");
    }
    log_info("the %s is serving %zu account%s at %s", skipped > 0 ? "co-signer" : "wallet", wallet->account_count,
             wallet->account_count == 1 ? "" : "s", http_server_url(server));
    give_notices(wallet, settings);
    INVARIANT(pthread_join(follower, NULL) == 0);
    http_server_close(server);
    return OK;
}

enum status wallet_serve(struct arena *arena, const struct network *network, struct http_client *http,
                         const struct wallet_settings *settings, struct secret *passphrase, struct error *error)
{
    struct wallet *wallet = NULL;

    TRY(wallet_start(arena, network, http, settings, passphrase, &wallet, error));
    if (wallet->identity.seed != NULL) {
        struct tls_circle *circle = NULL;

        TRY(hub_circle(wallet->hub, wallet->identity, settings->link_peer, &circle, error));
        TRY_IN(hub_listen(wallet->hub, circle, settings->link_address, error), error, "link_listen");
        log_info("co-signers can link at %s", settings->link_address);
    }
    return wallet_run(wallet, settings, error);
}
