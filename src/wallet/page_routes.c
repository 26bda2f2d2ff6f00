#include "wallet/page_routes.h"

#include "base/clock.h"
#include "codec/json.h"
#include "codec/times.h"
#include "site/site.h"
#include "wallet/holds.h"
#include "wallet/wallet.h"

enum status get_owner_page(void *service, struct http_request *request, struct error *error)
{
    (void)service;
    return site_reply_page(request, SITE_WALLET, NULL, error);
}

enum status get_owner_asset(void *service, struct http_request *request, struct error *error)
{
    (void)service;
    return site_reply_asset(request, SITE_WALLET, error);
}

enum status get_waiting(void *service, struct http_request *request, struct error *error)
{
    const struct wallet *wallet = service;
    struct books books;
    int64_t count = 0;

    TRY(ledger_begin(wallet->ledger, request->arena, DB_READ, &books, error));
    TRY(db_end(books.transaction, holds_count_pending(books, &count, error), error));
    return http_reply_json(request, 200, json_make(request->arena, "{sI}", "requests", (json_int_t)count));
}

static json_t *issue(struct wallet *wallet, struct arena *arena, enum pass_kind kind, const char *key)
{
    int64_t ends_s;
    const char *token = passes_issue(wallet->passes, arena, kind, clock_now_s(), &ends_s);

    return json_make(arena, "{ss ss}", key, token, "expires_at", time_format(ends_s).text);
}

enum status post_sign_in_code(void *service, struct http_request *request, struct error *error)
{
    TRY(wallet_check_owner(service, http_request_bearer(request), error));
    return http_reply_json(request, 201, issue(service, request->arena, PASS_CODE, "code"));
}

enum status post_sign_in(void *service, struct http_request *request, struct error *error)
{
    struct wallet *wallet = service;

    if (!passes_take(wallet->passes, PASS_CODE, http_request_bearer(request), clock_now_s()))
        return FAIL_HINT(error, ERR_UNAUTHORIZED, "BAD_SIGN_IN_CODE", "get another with `tallyrod wallet sign-in`",
                         "this link has been used, or is over %d minutes old", SIGN_IN_CODE_LIFE_S / 60);

    json_t *reply = issue(wallet, request->arena, PASS_SESSION, "pass");
    json_put(reply, "node_url", json_make(request->arena, "s", wallet->ledger.network->node_url));
    return http_reply_json(request, 201, reply);
}

enum status post_sign_out(void *service, struct http_request *request, struct error *error)
{
    struct wallet *wallet = service;

    (void)error;
    (void)passes_take(wallet->passes, PASS_SESSION, http_request_bearer(request), clock_now_s());
    return http_reply_empty(request, 204);
}
