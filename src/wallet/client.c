#include "wallet/client.h"

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "wallet/holds.h"

enum { COSIGNER_POLL_MS = 5000 };
/* The wallet may itself be waiting for a slow chain, or signer. */
enum { TIMEOUT_MS = 60000, AWAIT_POLL_MS = 500, LEAVE_KEPT_MS = 1000, RENEWING_MS = 200, USUAL_CALL_GAS = 150000 };

#define SERVICE "the wallet"

static struct rpc rpc_of(struct wallet_client wallet, struct arena *arena)
{
    return (struct rpc){.http = wallet.http,
                        .family = wallet.family,
                        .service = SERVICE,
                        .url = wallet.url,
                        .bearer = wallet.token,
                        .request_id = wallet.request_id != NULL
                                          ? wallet.request_id
                                          : text_format(arena, "%s", hash_format(hash_random()).text),
                        .timeout_ms = TIMEOUT_MS};
}

enum status wallet_client_account(struct wallet_client wallet, struct arena *arena, struct address *out,
                                  struct error *error)
{
    struct rpc rpc = rpc_of(wallet, arena);
    struct field result;

    TRY(rpc_call(rpc, arena, "eth_accounts", NULL, &result, error));
    return rpc_blame(rpc, field_address_on(wallet.family, field_at(result, 0), out, error), error);
}

struct wallet_request wallet_request_send(struct arena *arena, struct address from, struct contract_call call,
                                          struct amount value)
{
    if (address_family(from) == FAMILY_STELLAR)
        return (struct wallet_request){"stellar_sendTransaction",
                                       json_make(arena, "[s]", base64_encode(arena, call.data))};

    json_t *transaction = eth_call_to_json(arena, from, call);
    json_put(transaction, "value", json_make(arena, "s", u256_format_quantity(u256_from_amount(value)).text));
    return (struct wallet_request){"eth_sendTransaction", json_make(arena, "[O]", transaction)};
}

struct wallet_request wallet_request_sign(struct arena *arena, struct address from, json_t *typed_data)
{
    json_t *preimage = json_object_get(typed_data, "preimage");
    struct address_text signer = address_format(from);

    if (address_family(from) == FAMILY_EVM)
        return (struct wallet_request){"eth_signTypedData_v4", json_make(arena, "[sO]", signer.text, typed_data)};
    if (preimage == NULL)
        return (struct wallet_request){"stellar_signMessage",
                                       json_make(arena, "[ss]", signer.text, json_canonical(arena, typed_data))};
    return (struct wallet_request){"stellar_signAuthEntry", json_make(arena, "[sOO*]", signer.text, preimage,
                                                                      json_object_get(typed_data, "line"))};
}

enum status wallet_client_send(struct wallet_client wallet, struct arena *arena, struct address from,
                               struct contract_call call, struct amount value, struct hash *out, struct error *error)
{
    struct wallet_request request = wallet_request_send(arena, from, call, value);
    struct rpc rpc = rpc_of(wallet, arena);
    struct field result;

    TRY(rpc_call(rpc, arena, request.method, request.parameters, &result, error));
    return rpc_blame(rpc, chain_read_hash(result, out, error), error);
}

enum status wallet_client_sign(struct wallet_client wallet, struct arena *arena, struct address from,
                               json_t *typed_data, struct bytes *out, struct error *error)
{
    struct wallet_request request = wallet_request_sign(arena, from, typed_data);
    struct rpc rpc = rpc_of(wallet, arena);
    struct field result;

    TRY(rpc_call(rpc, arena, request.method, request.parameters, &result, error));
    return rpc_blame(rpc, (address_family(from) == FAMILY_STELLAR ? field_base64 : field_hex)(result, out, error),
                     error);
}

enum status wallet_client_trust(struct wallet_client owner, struct arena *arena, struct receipt *out,
                                struct error *error)
{
    struct field result;
    struct hash hash;

    TRY(wallet_client_call(owner, arena, "stellar_addTrustline", NULL, &result, error));
    TRY(chain_read_hash(result, &hash, error));
    TRY(wallet_client_wait(owner, arena, hash, (struct patience){AWAIT_POLL_MS, RECEIPT_WAIT_S}, out, error));
    if (out->succeeded)
        return OK;
    return FAIL_HINT(error, ERR_REVERTED, "REVERTED", "a trustline locks up 0.5 XLM, and its asset's issuer must exist",
                     "transaction %s failed", hash_format(hash).text);
}

enum status wallet_client_channel_signer(struct wallet_client wallet, struct arena *arena, struct hash salt,
                                         struct address *out, struct error *error)
{
    struct rpc rpc = rpc_of(wallet, arena);
    struct field result;

    *out = (struct address){0};
    TRY(rpc_call(rpc, arena, "tallyrod_channelSigner", json_make(arena, "[s]", hash_format(salt).text), &result,
                 error));
    return field_present(result) ? rpc_blame(rpc, field_address(result, out, error), error) : OK;
}

static enum status dry_run(struct wallet_client wallet, struct arena *arena, struct wallet_request asked,
                           struct error *error)
{
    json_t *request = json_make(arena, "[{ss sO}]", "method", asked.method, "params", asked.parameters);
    struct field verdict;
    const char *decision;
    const char *code;
    const char *detail;
    const char *hint;
    enum status status = wallet_client_call(wallet, arena, "tallyrod_check", request, &verdict, error);

    if (status != OK)
        return error_is(error, "METHOD_NOT_ALLOWED") ? OK : status;
    TRY(field_text(field_get(verdict, "decision"), &decision, error));
    if (text_equal(decision, "allow"))
        return OK;
    TRY(field_text(field_get(verdict, "code"), &code, error));
    TRY(field_text(field_get(verdict, "detail"), &detail, error));
    TRY(field_text(field_get(verdict, "hint"), &hint, error));
    return FAIL_HINT(error, text_equal(decision, "hold") ? ERR_PENDING : ERR_DENIED, code, hint, "%s", detail);
}

static enum status unless_held(enum status status)
{
    return status == ERR_PENDING ? OK : status;
}

enum status wallet_client_check_send(struct wallet_client wallet, struct arena *arena, struct address from,
                                     struct contract_call call, struct error *error)
{
    return unless_held(dry_run(wallet, arena, wallet_request_send(arena, from, call, AMOUNT_ZERO), error));
}

static enum status check_gas(struct wallet_client wallet, struct arena *arena, struct address from, struct error *error)
{
    struct rpc rpc = rpc_of(wallet, arena);
    struct amount left;
    struct field pact;
    struct amount cost;

    TRY(chain_call_cost(rpc, arena, USUAL_CALL_GAS, &cost, error));
    TRY(chain_check_gas(rpc, arena, from, cost, error));
    TRY(wallet_client_call(wallet, arena, "tallyrod_getPact", NULL, &pact, error));
    if (!field_present(pact))
        return OK;
    TRY(rpc_blame(rpc,
                  field_amount(field_get(field_get(pact, "gas"), "remaining"), family_coin(rpc.family), &left, error),
                  error));
    if (amount_compare(left, cost) >= 0)
        return OK;
    return FAIL_HINT(error, ERR_DENIED, "GAS_BUDGET_EXCEEDED", "the owner can add to it with `tallyrod pact extend`",
                     "the Pact has %s left for gas, but one call could cost %s",
                     amount_describe(left, family_coin(rpc.family)).text,
                     amount_describe(cost, family_coin(rpc.family)).text);
}

enum status wallet_client_check_leave(struct wallet_client wallet, struct arena *arena, struct address from,
                                      struct contract_call call, struct wallet_leave *leave, struct error *error)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t good_until_ms = leave->good_until_ms;

    /* Once it has only just run out, one thread renews it while the others go on. */
    if (now_ms < good_until_ms || (now_ms < good_until_ms + LEAVE_KEPT_MS && now_ms < leave->renewing_until_ms))
        return OK;
    leave->renewing_until_ms = now_ms + RENEWING_MS;

    enum status status = wallet_client_check_send(wallet, arena, from, call, error);
    if (status == OK)
        status = check_gas(wallet, arena, from, error);
    leave->good_until_ms = status == OK ? clock_monotonic_ms() + LEAVE_KEPT_MS : 0;
    return status;
}

enum status wallet_client_check_sign(struct wallet_client wallet, struct arena *arena, struct address from,
                                     json_t *typed_data, struct error *error)
{
    return unless_held(wallet_client_check_hold(wallet, arena, from, typed_data, error));
}

enum status wallet_client_check_hold(struct wallet_client wallet, struct arena *arena, struct address from,
                                     json_t *typed_data, struct error *error)
{
    return dry_run(wallet, arena, wallet_request_sign(arena, from, typed_data), error);
}

enum status wallet_client_wait(struct wallet_client wallet, struct arena *arena, struct hash transaction,
                               struct patience patience, struct receipt *out, struct error *error)
{
    return chain_wait_receipt(rpc_of(wallet, arena), arena, transaction, patience, out, error);
}

enum status wallet_client_call(struct wallet_client wallet, struct arena *arena, const char *method, json_t *parameters,
                               struct field *out, struct error *error)
{
    return rpc_call(rpc_of(wallet, arena), arena, method, parameters, out, error);
}

enum status wallet_client_outlook(struct wallet_client wallet, struct arena *arena, struct pact_outlook *out,
                                  struct error *error)
{
    struct field pact;

    *out = (struct pact_outlook){.left_s = INT32_MAX};
    TRY(wallet_client_call(wallet, arena, "tallyrod_getPact", NULL, &pact, error));
    if (!field_present(pact))
        return OK;

    struct field policies = field_get(pact, "policies");
    for (size_t i = 0; i < json_array_size(policies.value); i++) {
        if (field_present(field_get(field_at(policies, i), "review_if")))
            TRY(field_quantity(field_get(pact, "review_window_s"), &out->review_s, error));
    }
    return field_quantity(field_get(pact, "seconds_left"), &out->left_s, error);
}

enum status wallet_client_check_budget(struct wallet_client wallet, struct arena *arena, struct asset token,
                                       struct amount needed, const char *purpose, struct error *error)
{
    struct amount left;
    struct field pact;

    TRY(wallet_client_call(wallet, arena, "tallyrod_getPact", NULL, &pact, error));
    if (!field_present(pact))
        return OK;
    TRY(field_amount(field_get(pact, "remaining"), token, &left, error));
    if (amount_compare(left, needed) >= 0)
        return OK;
    return FAIL_HINT(error, ERR_DENIED, "BUDGET_EXCEEDED", "the owner can add to it with `tallyrod pact extend`",
                     "the Pact has %s left, but needs %s for %s", amount_describe(left, token).text,
                     amount_describe(needed, token).text, purpose);
}

enum status wallet_client_request_is(struct wallet_client wallet, struct arena *arena, const char *held_id,
                                     const char *state, bool *out, struct error *error)
{
    struct field request;

    TRY(wallet_client_call(wallet, arena, "tallyrod_getRequest", json_make(arena, "[s]", held_id), &request, error));
    *out = json_equal(field_get(request, "status").value, json_make(arena, "s", state));
    return OK;
}

enum status wallet_client_await(struct wallet_client wallet, const char *held_id, struct error *error)
{
    if (held_id[0] == '\0')
        return stop_or_sleep(COSIGNER_POLL_MS, error);
    for (bool is_pending = true; is_pending;) {
        struct arena scratch = {0};

        TRY(stop_or_sleep(AWAIT_POLL_MS, error));
        enum status status = wallet_client_request_is(wallet, &scratch, held_id, HOLD_PENDING, &is_pending, error);
        arena_reset(&scratch);
        /* A held request outlasts a restart of the wallet. */
        if (status != ERR_UNREACHABLE)
            TRY(status);
    }
    return OK;
}

enum status wallet_client_request(struct wallet_client wallet, struct arena *arena, const char *method,
                                  const char *path, const json_t *body, json_t **out, struct error *error)
{
    struct http_call call = {.service = SERVICE,
                             .method = method,
                             .url = text_format(arena, "%s%s", wallet.url, path),
                             .bearer = wallet.token,
                             .json = body,
                             .reply_bytes_max = RPC_REPLY_BYTES_MAX};

    return http_fetch_json(wallet.http, arena, &call, out, error);
}
