/* The dashboard's files, and what its pages need to know beyond the marketplace. */
#include <stdatomic.h>

#include "base/clock.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "codec/times.h"
#include "node/requests.h"
#include "site/site.h"

enum { WALLET_TIMEOUT_MS = 1000, SKEW_LIFE_MS = 3000 };

enum status get_page(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;

    return site_reply_page(request, SITE_NODE, node->settings->dashboard.local_accounts_url, error);
}

enum status get_asset(void *service, struct http_request *request, struct error *error)
{
    (void)service;
    return site_reply_asset(request, SITE_NODE, error);
}

/* NULL if the wallet does not say. */
static json_t *count_held(const struct node *node, struct arena *arena, const char *wallet_url)
{
    struct http_call call = {
        .service = "the wallet", .url = text_format(arena, "%s/waiting", wallet_url), .timeout_ms = WALLET_TIMEOUT_MS};
    struct error unused;
    json_t *reply;

    if (http_fetch_json(node->chain.http, arena, &call, &reply, &unused) != OK)
        return NULL;
    return json_is_integer(json_object_get(reply, "requests")) ? json_object_get(reply, "requests") : NULL;
}

/* However many tabs are open, the chain is asked once in a while. Until it has answered, its clock is taken for ours.
 */
static int64_t chain_time_s(struct node *node, struct arena *arena)
{
    int64_t stale_ms = node->skew_stale_ms;
    int64_t now_ms = clock_monotonic_ms();
    struct error unused;
    int64_t time_s;

    if (node->is_following && now_ms >= stale_ms &&
        atomic_compare_exchange_strong(&node->skew_stale_ms, &stale_ms, now_ms + SKEW_LIFE_MS) &&
        chain_now(node->chain, arena, &time_s, &unused) == OK)
        node->chain_skew_s = time_s - clock_now_s();
    return clock_now_s() + node->chain_skew_s;
}

static const char *trigger_access(const struct node *node)
{
    if (node->settings->limits.exempt_token == NULL)
        return NULL;
    return node->settings->trigger_token != NULL ? "token" : node->is_private ? "open" : NULL;
}

/* A visitor to a public node has a wallet of their own, so only a private one speaks of its operator's. */
enum status get_dashboard(void *service, struct http_request *request, struct error *error)
{
    struct node *node = service;
    const struct dashboard_settings *settings = &node->settings->dashboard;
    const char *wallet_url = node->is_private ? settings->wallet_url : NULL;
    struct arena *arena = request->arena;
    struct field query;

    TRY(request_query(request, KEYS(NULL), &query, error));

    return http_reply_json(
        request, 200,
        json_make(arena, "{ss ss? ss? sO? ss? ss? sb sb}", "chain_time", time_format(chain_time_s(node, arena)).text,
                  "explorer_url", node->network->explorer_url, "wallet_url", wallet_url, "held_requests",
                  wallet_url != NULL ? count_held(node, arena, wallet_url) : NULL, "local_accounts_url",
                  settings->local_accounts_url, "trigger", trigger_access(node), "runs_tasks",
                  node->orchestrator != NULL, "shows_evidence", settings->kernel.url != NULL));
}
