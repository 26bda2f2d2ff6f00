#include "chain/rpc.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/revert.h"
#include "codec/hex.h"
#include "codec/json.h"

enum { CHAIN_TIMEOUT_MS = 10000, FLOOR_MS = 10000, RETRIES = 3, RETRY_PAUSE_MS = 250 };

/* EIP-1474's codes where one fits. Clients retry -32603 and -32005 by themselves, and hide the message of 4100, so a
 * denial uses none of them. */
static const struct {
    enum status status;
    int code;
} WALLET_CODES[] = {
    {ERR_DENIED, -32003},      {ERR_INPUT, -32602},    {ERR_NOT_FOUND, -32601}, {ERR_CONFLICT, -32002},
    {ERR_TOO_LARGE, -32600},   {ERR_REVERTED, -32015}, {ERR_REMOTE, -32020},    {ERR_UNAUTHORIZED, -32021},
    {ERR_UNREACHABLE, -32022}, {ERR_SYSTEM, -32023},   {ERR_PENDING, -32024},
};

struct rpc rpc_for_chain(struct http_client *http, const char *url)
{
    return (struct rpc){.http = http, .service = "the chain", .url = url, .timeout_ms = CHAIN_TIMEOUT_MS};
}

struct rpc_failover {
    const char *urls[1 + FALLBACK_URLS_MAX];
    atomic_bool is_checked[1 + FALLBACK_URLS_MAX];
    size_t count;
    int64_t chain_id;
    atomic_size_t current;
};

struct rpc_floor {
    _Atomic int64_t block;
    _Atomic int64_t until_ms;
};

void rpc_raise_floor(struct rpc rpc, int64_t block)
{
    if (rpc.floor == NULL || block < rpc_floor(rpc))
        return;
    rpc.floor->block = block;
    rpc.floor->until_ms = clock_monotonic_ms() + FLOOR_MS;
}

int64_t rpc_floor(struct rpc rpc)
{
    return rpc.floor != NULL && clock_monotonic_ms() < rpc.floor->until_ms ? rpc.floor->block : -1;
}

struct rpc rpc_for_network(struct arena *arena, struct http_client *http, const struct network *network)
{
    struct rpc rpc = rpc_for_chain(http, network->rpc_url);

    rpc.family = network->family;
    /* On a chain that is trusted at once, there is one node to ask. */
    if (network->confirmations > 0)
        rpc.floor = ARENA_NEW(arena, struct rpc_floor, 1);
    if (network->fallback_count == 0)
        return rpc;
    rpc.failover = ARENA_NEW(arena, struct rpc_failover, 1);
    rpc.failover->chain_id = network->chain_id;
    rpc.failover->count = 1 + network->fallback_count;
    for (size_t i = 0; i < rpc.failover->count; i++)
        rpc.failover->urls[i] = i == 0 ? network->rpc_url : network->fallback_urls[i - 1];
    return rpc;
}

/* anvil copies a revert's raw bytes into its message, and JSON with an escaped NUL in it is refused. */
static struct bytes without_nuls(struct arena *arena, struct bytes json)
{
    static const char nul[] = "\\u0000";
    const size_t length = sizeof nul - 1;

    if (json.length == 0 || memmem(json.data, json.length, nul, length) == NULL)
        return json;

    uint8_t *copy = memcpy(ARENA_NEW(arena, uint8_t, json.length), json.data, json.length);
    for (size_t i = 0; i + length <= json.length; i += copy[i] == '\\' ? 2 : 1) {
        if (memcmp(&copy[i], nul, length) == 0)
            memcpy(&copy[i], "\\ufffd", length);
    }
    return (struct bytes){copy, json.length};
}

static enum status post(struct rpc rpc, struct arena *arena, const json_t *request, json_t **out_reply,
                        bool *out_is_page, struct error *error)
{
    struct http_call call = {.service = rpc.service,
                             .method = "POST",
                             .url = rpc.url,
                             .bearer = rpc.bearer,
                             .idempotency_key = rpc.request_id,
                             .json = request,
                             .reply_bytes_max = RPC_REPLY_BYTES_MAX,
                             .timeout_ms = rpc.timeout_ms,
                             .retries = rpc.failover != NULL ? 1 : RETRIES};
    struct http_result result;

    TRY(http_fetch(rpc.http, arena, &call, &result, error));
    /* Providers send error objects under all sorts of HTTP statuses, so the body decides. */
    if (json_parse(arena, without_nuls(arena, result.body), out_reply, error) != OK)
        *out_reply = json_null();
    if (json_object_get(*out_reply, "result") != NULL || json_is_object(json_object_get(*out_reply, "error")))
        return OK;

    /* A page from the provider's CDN, under a status that the client has not tried again for. */
    *out_is_page = result.body.length > 0 && result.body.data[0] == '<' &&
                   (result.status_code == 200 || result.status_code == 500 || result.status_code > 504);

    const char *detail = json_string_value(json_object_get(*out_reply, "detail"));
    const char *origin = http_url_origin(arena, rpc.url);
    if (result.status_code == 429 || result.status_code >= 500)
        return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "%s at %s keeps answering with HTTP status %u", rpc.service,
                    origin, result.status_code);
    return FAIL_HINT(error, ERR_REMOTE, "BAD_REPLY", "check the URL", "%s at %s answered with HTTP status %u: %s",
                     rpc.service, origin, result.status_code, detail != NULL ? detail : "that is no JSON-RPC reply");
}

static bool mentions(const json_t *failure, const char *const *phrases)
{
    const char *message = json_string_value(json_object_get(failure, "message"));

    for (; message != NULL && *phrases != NULL; phrases++) {
        if (strcasestr(message, *phrases) != NULL)
            return true;
    }
    return false;
}

/* Providers use -32005 for a rate and for a range alike, so the words decide. A revert's words are a stranger's. */
static bool asks_to_slow_down(const json_t *reply)
{
    const json_t *failure = json_object_get(reply, "error");
    json_int_t code = json_integer_value(json_object_get(failure, "code"));

    if (json_object_get(failure, "data") != NULL && code != -32005)
        return false;
    return code == 429 || mentions(failure, KEYS("rate limit", "rate exceeded", "too many requests", "request limit",
                                                 "compute units per second"));
}

static bool is_from_lagging_replica(const json_t *reply)
{
    const json_t *failure = json_object_get(reply, "error");

    return json_object_get(failure, "data") == NULL && mentions(failure, KEYS("header not found", "unknown block"));
}

static enum status exchange(struct rpc rpc, struct arena *arena, const char *method, json_t *parameters,
                            json_t **out_reply, struct error *error)
{
    json_t *request = json_make(arena, "{ss si ss sO}", "jsonrpc", "2.0", "id", 1, "method", method, "params",
                                parameters != NULL ? parameters : json_make(arena, "[]"));

    for (unsigned tries = 0;; tries++) {
        bool is_page = false;
        enum status status = post(rpc, arena, request, out_reply, &is_page, error);
        bool is_limited = status == OK && asks_to_slow_down(*out_reply);

        if (is_limited && tries == RETRIES)
            return FAIL(error, ERR_UNREACHABLE, "RATE_LIMITED", "%s at %s keeps refusing %s for its rate limit",
                        rpc.service, http_url_origin(arena, rpc.url), method);
        if (tries == RETRIES || !(is_limited || is_page || (status == OK && is_from_lagging_replica(*out_reply))))
            return status;
        TRY(stop_or_sleep((int64_t)RETRY_PAUSE_MS << tries, error));
    }
}

static enum status check_url(struct rpc rpc, struct arena *arena, size_t index, struct error *error)
{
    int64_t chain_id;
    json_t *reply;

    if (atomic_load(&rpc.failover->is_checked[index]))
        return OK;
    TRY(exchange(rpc, arena, "eth_chainId", NULL, &reply, error));
    if (field_quantity(field_get(field_root(arena, reply, ""), "result"), &chain_id, error) != OK ||
        chain_id != rpc.failover->chain_id)
        return FAIL_HINT(error, ERR_INPUT, "WRONG_CHAIN", "mend the RPC URLs or chain_id in the network file",
                         "%s does not serve the network's chain", http_url_origin(arena, rpc.url));
    atomic_store(&rpc.failover->is_checked[index], true);
    return OK;
}

enum status rpc_exchange(struct rpc rpc, struct arena *arena, const char *method, json_t *parameters,
                         json_t **out_reply, struct error *error)
{
    if (rpc.failover == NULL)
        return exchange(rpc, arena, method, parameters, out_reply, error);

    size_t first = atomic_load(&rpc.failover->current);
    struct error failure;

    for (size_t tried = 0; tried < rpc.failover->count; tried++) {
        size_t index = (first + tried) % rpc.failover->count;

        rpc.url = rpc.failover->urls[index];
        enum status status = check_url(rpc, arena, index, &failure);
        if (status == OK)
            status = exchange(rpc, arena, method, parameters, out_reply, &failure);
        if (status == OK) {
            if (atomic_exchange(&rpc.failover->current, index) != index && tried > 0)
                log_failure(error, "now using %s", http_url_origin(arena, rpc.url));
            return OK;
        }
        /* These two would be the same at any URL. Otherwise it is the usual URL's failure that is reported. */
        bool is_final = status == ERR_STOPPED || status == ERR_TOO_LARGE;
        if (tried == 0 || is_final)
            *error = failure;
        if (is_final)
            break;
    }
    INVARIANT(error->status != OK);
    return error->status;
}

static bool read_wallet_error(const json_t *failure, struct error *error)
{
    json_int_t code;
    const char *name;
    const char *detail;
    const char *hint;
    const char *id = "";

    if (json_unpack((json_t *)failure, "{sI s{ss ss ss s?s}}", "code", &code, "data", "code", &name, "detail", &detail,
                    "hint", &hint, "id", &id) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(WALLET_CODES); i++) {
        if (WALLET_CODES[i].code == code) {
            error_set(error, WALLET_CODES[i].status, name, "%s", detail);
            error_set_hint(error, "%s", hint);
            text_copy(error->subject, sizeof error->subject, id);
            return true;
        }
    }
    return false;
}

enum status rpc_read_reply(struct rpc rpc, struct arena *arena, const char *method, json_t *reply, struct field *out,
                           struct error *error)
{
    const json_t *failure = json_object_get(reply, "error");

    if (!json_is_object(failure)) {
        *out = field_root(arena, json_object_get(reply, "result"), method);
        return OK;
    }
    if (read_wallet_error(failure, error)) {
        INVARIANT(error->status != OK);
        return error->status;
    }

    const char *message = json_string_value(json_object_get(failure, "message"));
    const char *data = json_string_value(json_object_get(failure, "data"));
    struct bytes revert = {0};

    if (message == NULL)
        message = "no message";
    if (json_integer_value(json_object_get(failure, "code")) != 3 && strcasestr(message, "revert") == NULL)
        return FAIL(error, ERR_REMOTE, "RPC_ERROR", "%s refused %s: %s", rpc.service, method, message);
    if (data == NULL || hex_decode(arena, data, &revert, error) != OK)
        return FAIL(error, ERR_REVERTED, "REVERTED", "the contract refused: %s", message);
    revert_describe(arena, revert, error);
    return ERR_REVERTED;
}

enum status rpc_call(struct rpc rpc, struct arena *arena, const char *method, json_t *parameters, struct field *out,
                     struct error *error)
{
    json_t *reply = NULL;

    TRY(rpc_exchange(rpc, arena, method, parameters, &reply, error));
    return rpc_read_reply(rpc, arena, method, reply, out, error);
}

json_t *rpc_error_to_json(struct arena *arena, const struct error *error)
{
    /* A wallet that is stopping is, to its caller, one that cannot be reached. */
    enum status status = error->status == ERR_STOPPED ? ERR_UNREACHABLE : error->status;
    size_t i = 0;

    while (WALLET_CODES[i].status != status)
        INVARIANT(++i < COUNT_OF(WALLET_CODES));
    /* Clients hide `data`, so the message says it all. */
    const char *message =
        text_format(arena, "%s: %s%s%s", error->code, error->detail, error->hint[0] ? "; " : "", error->hint);
    return json_make(arena, "{si ss s{ss ss ss ss*}}", "code", WALLET_CODES[i].code, "message", message, "data", "code",
                     error->code, "detail", error->detail, "hint", error->hint, "id",
                     error->subject[0] ? error->subject : NULL);
}

enum status rpc_blame(struct rpc rpc, enum status status, struct error *error)
{
    if (status != ERR_INPUT)
        return status;
    return FAIL(error, ERR_REMOTE, "BAD_REPLY", "%s sent a reply that cannot be read: %s", rpc.service, error->detail);
}
