#include "pay/facilitator.h"

#include "base/log.h"
#include "base/stop.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "http/server.h"
#include "pay/x402.h"

/* /verify and /settle answer alike, under different keys. */
struct reply_keys {
    const char *outcome;
    const char *reason;
    const char *message;
    const char *own_fault;
};

static const struct reply_keys VERIFY_KEYS = {"isValid", "invalidReason", "invalidMessage", "unexpected_verify_error"};
static const struct reply_keys SETTLE_KEYS = {"success", "errorReason", "errorMessage", "unexpected_settle_error"};

/* `out_network` is the network as the seller named it, or "". */
static enum status read_request(const struct settler *settler, struct http_request *request, struct x402_claim *out,
                                const char **out_network, struct error *error)
{
    struct error unparsed;
    json_t *body;

    *out = (struct x402_claim){0};
    *out_network = "";
    if (http_request_json(request, &body, &unparsed) != OK)
        return FAIL(error, ERR_INPUT, "BAD_PAYLOAD", "%s", unparsed.detail);
    (void)json_unpack(body, "{s{ss}}", "paymentRequirements", "network", out_network);
    TRY(x402_read_request(field_root(request->arena, body, ""), settler->network, out, error));
    transfer_recognise(request->arena, settler->network, &out->payment);
    return OK;
}

/* A payment that is refused is still a request that succeeded, so it gets 200. `failure` is NULL for none. */
static enum status reply(const struct settler *settler, struct http_request *request, const struct reply_keys *keys,
                         const struct x402_claim *asked, json_t *body, const struct error *failure)
{
    struct arena *arena = request->arena;
    const char *reason = failure != NULL ? x402_reason(settler->network->family, failure) : NULL;

    json_put(body, keys->outcome, json_boolean(failure == NULL));
    if (asked->has_payer)
        json_put(body, "payer", json_make(arena, "s", address_format(asked->payment.payer).text));
    if (failure == NULL)
        return http_reply_json(request, 200, body);
    if (reason == NULL) {
        log_failure(failure, "cannot answer about a payment");
        json_put(body, keys->reason, json_make(arena, "s", keys->own_fault));
        json_put(body, keys->message,
                 json_make(arena, "s", "the fault is the facilitator's, and its log has the cause"));
        return http_reply_json(request, 503, body);
    }
    json_put(body, keys->reason, json_make(arena, "s", reason));
    json_put(body, keys->message, json_make(arena, "s", failure->detail));
    return http_reply_json(request, error_is(failure, "BAD_PAYLOAD") ? 400 : 200, body);
}

static enum status post_verify(void *settler, struct http_request *request, struct error *error)
{
    struct x402_claim asked;
    const char *network;
    enum status status = read_request(settler, request, &asked, &network, error);

    if (status == OK)
        status = settler_verify(settler, request->arena, &asked.payment, error);
    return reply(settler, request, &VERIFY_KEYS, &asked, json_make(request->arena, "{}"), status == OK ? NULL : error);
}

static bool is_awaited(const void *request)
{
    return http_request_is_awaited(request);
}

static enum status post_settle(void *service, struct http_request *request, struct error *error)
{
    struct settler *settler = service;
    struct hash transaction = {0};
    struct x402_claim asked;
    const char *network;
    enum status status = read_request(settler, request, &asked, &network, error);

    http_request_linger(request, true);
    if (status == OK)
        status = settler_settle(settler, request->arena, &asked.payment, (struct asker){is_awaited, request},
                                &transaction, error);

    struct hash_text hash = chain_format_hash(settler->network->family, transaction);
    json_t *body = json_make(request->arena, "{ss ss}", "transaction", hash_is_zero(transaction) ? "" : hash.text,
                             "network", network);
    return reply(settler, request, &SETTLE_KEYS, &asked, body, status == OK ? NULL : error);
}

static enum status get_supported(void *service, struct http_request *request, struct error *error)
{
    const struct settler *settler = service;

    (void)error;
    return http_reply_json(request, 200, x402_supported(request->arena, settler->network, settler->account));
}

static const struct http_route ROUTES[] = {
    {"POST", "/verify", post_verify, 0},
    {"POST", "/settle", post_settle, 0},
    {"GET", "/supported", get_supported, 0},
};

static enum status check_ready(void *service, struct arena *arena, struct error *error)
{
    const struct settler *settler = service;
    struct block head;

    TRY(db_check(settler->db, error));
    return chain_head(settler->chain, arena, &head, error);
}

enum status facilitator_serve(struct settler *settler, struct arena *arena, struct http_front front,
                              struct error *error)
{
    struct http_server_settings settings = {.front = front,
                                            .check_ready = check_ready,
                                            .routes = ROUTES,
                                            .route_count = COUNT_OF(ROUTES),
                                            .service = settler};
    struct http_server *server;
    struct error stopped;
    bool is_private;

    TRY(http_server_is_private(arena, &settings, &is_private, error));
    if (!is_private && settler->payees.count == 0)
        log_warning("with no --payees, anyone who can reach it can spend its Pact's gas");
    stop_on_signals();
    TRY(http_server_open(&settings, &server, error));
    log_info("the facilitator is serving at %s, and pays gas from %s", http_server_url(server),
             address_format(settler->account).text);
    while (stop_or_sleep(INT32_MAX, &stopped) == OK)
        continue;
    http_server_close(server);
    return OK;
}
