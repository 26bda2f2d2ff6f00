#include "wallet/agent_route.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "chain/soroban_sender.h"
#include "codec/json.h"
#include "wallet/admit.h"
#include "wallet/grant_json.h"
#include "wallet/holds.h"

/* One request of a batch. A method answers by putting a `result` or an `error` in `reply`, or by failing. */
struct call {
    struct wallet *wallet;
    struct arena *arena;
    struct grant *grant;
    const char *request_id;
    const char *method;
    struct field parameters;
    json_t *reply;
};

static enum status answer_text(struct call *call, const char *text)
{
    json_put(call->reply, "result", json_make(call->arena, "s", text));
    return OK;
}

static enum status accounts(struct call *call, struct error *error)
{
    (void)error;
    json_put(call->reply, "result", json_make(call->arena, "[s]", address_format(call->grant->account).text));
    return OK;
}

static enum status sign_or_send(struct call *call, struct error *error)
{
    const char *result = NULL;
    json_t *revert = NULL;
    struct ask ask;

    enum status status = ask_read(call->wallet->ledger.network, call->grant, call->method, call->parameters,
                                  call->request_id, &ask, error);
    bool was_read = status == OK;
    struct error over;

    /* That the Pact is over matters more than whatever else is wrong with the request. */
    if (judge_alive(call->grant, clock_now_s(), &over) != OK) {
        if (was_read)
            TRY(admit_recall(call->wallet, call->arena, call->grant, &ask, &result, error));
        if (result != NULL)
            return answer_text(call, result);
        *error = over;
        status = ERR_DENIED;
    }
    if (status == OK)
        status = admit(call->wallet, call->arena, call->grant, &ask, &result, &revert, error);
    if (status == ERR_DENIED)
        admission_record_denial(call->wallet, call->arena, call->grant, was_read ? &ask : NULL, error);
    if (revert != NULL) {
        json_put(call->reply, "error", revert);
        return OK;
    }
    TRY(status);
    return answer_text(call, result);
}

static enum status find_hold(const struct call *call, struct hold *out, struct error *error)
{
    struct books books;
    const char *id;

    TRY(field_text(field_at(call->parameters, 0), &id, error));
    TRY(ledger_begin(call->wallet->ledger, call->arena, DB_READ, &books, error));
    return db_end(books.transaction, holds_find(books, call->grant->id, id, out, error), error);
}

static enum status get_request(struct call *call, struct error *error)
{
    struct hold hold;

    TRY(find_hold(call, &hold, error));
    json_put(call->reply, "result", hold_to_json(call->arena, &hold));
    return OK;
}

/* Every hold has a request id, so collecting one twice gives the first result. */
static enum status collect(struct call *call, struct error *error)
{
    struct hold hold;
    json_t *request;

    TRY(find_hold(call, &hold, error));
    if (!text_equal(hold.state, HOLD_COLLECTED))
        TRY(hold_check(&hold, error));
    TRY(json_parse(call->arena, bytes_from_text(hold.request), &request, error));

    struct field root = field_root(call->arena, request, "");
    TRY(field_text(field_get(root, "method"), &call->method, error));
    call->parameters = field_get(root, "params");
    call->request_id = hold.key.id;
    return sign_or_send(call, error);
}

static enum status get_pact(struct call *call, struct error *error)
{
    json_t *pact = json_null();

    (void)error;
    if (!call->grant->is_owner) {
        pact = grant_to_json(call->arena, call->wallet->ledger.network, call->grant, clock_now_s());
        json_put(pact, "review_window_s", json_make(call->arena, "I", (json_int_t)call->wallet->rules.review_window_s));
    }
    json_put(call->reply, "result", pact);
    return OK;
}

static enum status check(struct call *call, struct error *error)
{
    json_t *verdict;

    if (call->grant->is_owner)
        return FAIL(error, ERR_INPUT, "METHOD_NOT_ALLOWED", "the owner has no Pact to check against");
    TRY(admit_check(call->wallet, call->grant, field_at(call->parameters, 0), &verdict, error));
    json_put(call->reply, "result", verdict);
    return OK;
}

static enum status channel_signer(struct call *call, struct error *error)
{
    struct account *account;
    struct hash salt;

    TRY(field_hash(field_at(call->parameters, 0), &salt, error));
    TRY(wallet_find_account(call->wallet, call->grant, &account, error));
    if (account->share != NULL)
        return answer_text(call, address_format(address_from_public_key(
                                                    key_public(share_channel_key(call->arena, account->share, salt))))
                                     .text);
    json_put(call->reply, "result", json_null());
    return OK;
}

static enum status pass_to_chain(struct call *call, struct error *error)
{
    /* A reply can be large, and a batch has many: keep only what is passed on. */
    struct arena scratch = {0};
    json_t *reply;
    enum status status =
        rpc_exchange(call->wallet->chain, &scratch, call->method, call->parameters.value, &reply, error);

    if (status == OK) {
        const char *key = json_is_object(json_object_get(reply, "error")) ? "error" : "result";

        json_put(call->reply, key, json_object_get(reply, key));
    }
    arena_reset(&scratch);
    return status;
}

/* The hash that an agent was given stands for whichever transaction replaced it. */
static enum status look_up(struct call *call, struct error *error)
{
    struct attempts kin;
    struct hash hash;
    bool is_dead = true;

    TRY(field_hash(field_at(call->parameters, 0), &hash, error));
    TRY(outbox_read_kin(call->wallet->ledger.db, call->arena, hash, &kin, error));
    if (kin.count == 0) {
        TRY(judge_alive(call->grant, clock_now_s(), error));
        return pass_to_chain(call, error);
    }
    for (size_t i = 0; i < kin.count; i++) {
        call->parameters.value = json_make(call->arena, "[s]", hash_format(kin.items[i].hash).text);
        TRY(pass_to_chain(call, error));
        if (!json_is_null(json_object_get(call->reply, "result")))
            return OK;
        is_dead = is_dead && kin.items[i].state == ATTEMPT_DEAD;
        if (is_dead || i + 1 < kin.count)
            INVARIANT(json_object_del(call->reply, "result") == 0);
    }
    if (is_dead)
        return FAIL(error, ERR_CONFLICT, "TRANSACTION_DROPPED",
                    "transaction %s was cancelled, or another has taken its nonce", hash_format(hash).text);
    return OK;
}

static enum status look_up_on_stellar(struct call *call, struct error *error)
{
    struct hash hash;

    TRY(chain_read_hash(field_get(call->parameters, "hash"), &hash, error));
    TRY(soroban_check_alive(call->wallet->ledger.db, call->arena, hash, error));
    return pass_to_chain(call, error);
}

static const struct method {
    const char *name;
    enum status (*answer)(struct call *call, struct error *error);
    bool outlasts_pact; /* it is answered after the Pact has ended, or sees to that itself */
} METHODS[] = {
    {"eth_accounts", accounts, false},
    {"eth_requestAccounts", accounts, false},
    {"tallyrod_getPact", get_pact, true},
    {"tallyrod_check", check, true},
    {"tallyrod_channelSigner", channel_signer, true},
    {"tallyrod_getRequest", get_request, true},
    {"tallyrod_collect", collect, true},
    {"eth_getTransactionByHash", look_up, true},
    {"eth_getTransactionReceipt", look_up, true},
    {"eth_blockNumber", pass_to_chain, false},
    {"eth_call", pass_to_chain, false},
    {"eth_estimateGas", pass_to_chain, false},
    {"eth_feeHistory", pass_to_chain, false},
    {"eth_gasPrice", pass_to_chain, false},
    {"eth_getBalance", pass_to_chain, false},
    {"eth_getBlockByHash", pass_to_chain, false},
    {"eth_getBlockByNumber", pass_to_chain, false},
    {"eth_getCode", pass_to_chain, false},
    {"eth_getLogs", pass_to_chain, false},
    {"eth_getStorageAt", pass_to_chain, false},
    {"eth_getTransactionCount", pass_to_chain, false},
    {"eth_maxPriorityFeePerGas", pass_to_chain, false},
    {"getTransaction", look_up_on_stellar, true},
    {"getEvents", pass_to_chain, false},
    {"getFeeStats", pass_to_chain, false},
    {"getLatestLedger", pass_to_chain, false},
    {"getLedgerEntries", pass_to_chain, false},
    {"getNetwork", pass_to_chain, false},
    {"simulateTransaction", pass_to_chain, false},
};

/* The wallet's own methods, and the two that give the account, are the same on every chain. */
static bool is_offered(const struct method *method, enum family family)
{
    if (method->answer == accounts || text_starts_with(method->name, "tallyrod_"))
        return true;
    return text_starts_with(method->name, "eth_") == (family == FAMILY_EVM);
}

static enum status dispatch(struct call *call, struct field request, struct error *error)
{
    int64_t chain_id = call->wallet->ledger.network->chain_id;
    enum family family = call->wallet->chain.family;

    TRY(field_object(request, NULL, error));
    TRY(field_text(field_get(request, "method"), &call->method, error));
    call->parameters = field_get(request, "params");
    /* Answered even when the Pact is over, because a client that cannot learn its chain never shows why. */
    if (family == FAMILY_EVM && text_equal(call->method, "eth_chainId"))
        return answer_text(call, eth_quantity(chain_id).text);
    if (family == FAMILY_EVM && text_equal(call->method, "net_version"))
        return answer_text(call, text_format(call->arena, "%" PRId64, chain_id));
    if (ask_knows_method(family, call->method))
        return sign_or_send(call, error);
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (!text_equal(call->method, METHODS[i].name) || !is_offered(&METHODS[i], family))
            continue;
        if (!METHODS[i].outlasts_pact)
            TRY(judge_alive(call->grant, clock_now_s(), error));
        return METHODS[i].answer(call, error);
    }
    return FAIL_HINT(error, ERR_NOT_FOUND, "METHOD_NOT_ALLOWED", "docs/wallet.md lists the methods",
                     "the wallet does not offer %s", call->method);
}

static json_t *start_reply(struct arena *arena, const json_t *request)
{
    json_t *id = json_object_get(request, "id");

    return json_make(arena, "{ss sO}", "jsonrpc", "2.0", "id", id != NULL ? id : json_null());
}

static json_t *answer(struct call call, json_t *request)
{
    struct error error;

    call.reply = start_reply(call.arena, request);
    if (dispatch(&call, field_root(call.arena, request, ""), &error) != OK) {
        if (error.status == ERR_SYSTEM)
            log_failure(&error, "cannot answer a request of %s", call.grant->id);
        json_put(call.reply, "error", rpc_error_to_json(call.arena, &error));
    }
    return call.reply;
}

/* Each request of a batch has the batch's id and its own place as its id. */
static enum status answer_batch(struct call call, json_t *batch, json_t **out, struct error *error)
{
    const char *batch_id = call.request_id;
    size_t count = json_array_size(batch);
    size_t reply_bytes = 0;

    if (count == 0 || count > BATCH_REQUESTS_MAX)
        return FAIL(error, ERR_TOO_LARGE, "BAD_BATCH", "a batch must have 1 to %d requests", BATCH_REQUESTS_MAX);
    *out = json_make(call.arena, "[]");
    for (size_t i = 0; i < count; i++) {
        json_t *request = json_array_get(batch, i);
        json_t *reply;

        if (reply_bytes > RPC_REPLY_BYTES_MAX) {
            error_set(error, ERR_TOO_LARGE, "BAD_BATCH", "the batch's replies are over the limit of %d bytes",
                      RPC_REPLY_BYTES_MAX);
            reply = start_reply(call.arena, request);
            json_put(reply, "error", rpc_error_to_json(call.arena, error));
        } else {
            call.request_id = batch_id != NULL ? text_format(call.arena, "%s#%zu", batch_id, i) : NULL;
            reply = answer(call, request);
            reply_bytes += json_dumpb(reply, NULL, 0, JSON_COMPACT);
        }
        json_push(*out, reply);
    }
    return OK;
}

static enum status find_grant(const struct wallet *wallet, struct http_request *request, struct grant *out,
                              struct error *error)
{
    const char *name = http_request_parameter(request, "name");
    struct account *account;

    if (name == NULL)
        return ledger_find_by_token(wallet->ledger, request->arena, http_request_bearer(request), out, error);
    TRY(wallet_check_owner(wallet, http_request_bearer(request), error));
    TRY(wallet_find_named(wallet, request->arena, name, &account, error));
    *out = (struct grant){.id = text_format(request->arena, "owner/%s", account->name),
                          .is_owner = true,
                          .pact.name = "the owner's",
                          .account = account->sender.account,
                          .expires_s = INT64_MAX};
    return OK;
}

static enum status answer_body(struct wallet *wallet, struct http_request *request, json_t **body, json_t **out,
                               struct error *error)
{
    struct grant grant;
    struct call call = {.wallet = wallet,
                        .arena = request->arena,
                        .grant = &grant,
                        .request_id = http_request_header(request, "Idempotency-Key")};

    TRY(http_request_json(request, body, error));
    TRY(find_grant(wallet, request, &grant, error));
    if (call.request_id != NULL && (call.request_id[0] == '\0' || strlen(call.request_id) > REQUEST_ID_BYTES_MAX ||
                                    !text_is_valid(bytes_from_text(call.request_id))))
        return FAIL(error, ERR_INPUT, "BAD_REQUEST_ID", "Idempotency-Key must be text of 1 to %d bytes",
                    REQUEST_ID_BYTES_MAX);
    if (json_is_array(*body))
        return answer_batch(call, *body, out, error);
    *out = answer(call, *body);
    return OK;
}

enum status post_json_rpc(void *service, struct http_request *request, struct error *error)
{
    json_t *body = NULL;
    json_t *reply;
    enum status status = answer_body(service, request, &body, &reply, error);

    if (status != OK) {
        reply = start_reply(request->arena, body);
        json_put(reply, "error", rpc_error_to_json(request->arena, error));
    }
    return http_reply_json(request, status == ERR_UNAUTHORIZED ? 401 : 200, reply);
}
