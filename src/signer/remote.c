#include "signer/remote.h"

#include <stdatomic.h>
#include <string.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "evm/eip712_types.h"

#define SERVICE "the remote signer"

enum { METHOD_NOT_FOUND = -32601, REPLY_BYTES_MAX = 4 << 20, LISTING_TIMEOUT_MS = 30000, ACCOUNTS_MAX = 100000 };

struct remote {
    struct http_client *http;
    struct remote_place place;
    struct address address;
    int64_t timeout_ms;
    /* Services know each of these by one of two names, and the first is tried until it proves unknown. */
    atomic_bool lacks_v4;
    atomic_bool lacks_personal_sign;
};

/* It is asked once, since a custody service may show each request to a person. Its words are never taken for a
 * wallet's denial or a revert, as rpc_call would take them. */
static enum status call(const struct remote *remote, struct arena *arena, const char *method, json_t *parameters,
                        struct field *out, struct error *error)
{
    struct http_call request = {
        .service = SERVICE,
        .method = "POST",
        .url = remote->place.url,
        .bearer = remote->place.bearer,
        .json = json_make(arena, "{ss si ss sO}", "jsonrpc", "2.0", "id", 1, "method", method, "params", parameters),
        .reply_bytes_max = REPLY_BYTES_MAX,
        .timeout_ms = remote->timeout_ms};
    struct http_result result;
    json_t *reply;

    *out = (struct field){0};
    if (http_fetch(remote->http, arena, &request, &result, error) != OK) {
        if (error->status == ERR_UNREACHABLE)
            text_copy(error->code, sizeof error->code, "SIGNER_UNREACHABLE");
        if (error->status == ERR_TOO_LARGE)
            return FAIL_MISBEHAVED(error, SERVICE "'s reply is too long");
        return error->status;
    }
    if (json_parse(arena, result.body, &reply, error) != OK)
        reply = NULL;

    json_t *refusal = json_object_get(reply, "error");
    const char *words = json_string_value(json_object_get(refusal, "message"));
    *out = field_root(arena, json_object_get(reply, "result"), "its result");
    if (json_is_object(refusal))
        return FAIL(error, ERR_REMOTE,
                    json_integer_value(json_object_get(refusal, "code")) == METHOD_NOT_FOUND ? "SIGNER_LACKS_METHOD"
                                                                                             : "SIGNER_REFUSED",
                    SERVICE " refused %s: %.300s", method, words != NULL ? words : "it gave no reason");
    if (field_present(*out))
        return OK;
    if (result.status_code == 401 || result.status_code == 403)
        return FAIL_HINT(error, ERR_REMOTE, "SIGNER_REFUSED", "attach the account again, with a token that it takes",
                         SERVICE " answered with HTTP status %u", result.status_code);
    if (result.status_code == 429 || result.status_code >= 500)
        return FAIL(error, ERR_UNREACHABLE, "SIGNER_UNREACHABLE", SERVICE " answered with HTTP status %u",
                    result.status_code);
    return FAIL_MISBEHAVED(error, SERVICE " gave no JSON-RPC reply, under HTTP status %u", result.status_code);
}

struct question {
    const char *method;
    json_t *parameters;
};

static enum status call_either(const struct remote *remote, struct arena *arena, atomic_bool *lacks_first,
                               struct question first, struct question second, struct field *out, struct error *error)
{
    if (!*lacks_first) {
        enum status status = call(remote, arena, first.method, first.parameters, out, error);

        if (status == OK || !error_is(error, "SIGNER_LACKS_METHOD"))
            return status;
    }
    TRY(call(remote, arena, second.method, second.parameters, out, error));
    *lacks_first = true;
    return OK;
}

/* Clients may leave the domain's type out, but a signer need not work it out. */
static json_t *with_domain_type(struct arena *arena, json_t *typed_data)
{
    json_t *whole = json_keep(arena, json_deep_copy(typed_data));
    json_t *types = json_object_get(whole, "types");

    if (json_object_get(types, EIP712_DOMAIN_TYPE) == NULL)
        json_put(types, EIP712_DOMAIN_TYPE, eip712_domain_type(field_get(field_root(arena, whole, ""), "domain")));
    return whole;
}

static enum status ask_for_message(struct remote *remote, struct arena *arena, const struct signing *signing,
                                   struct field *out, struct error *error)
{
    struct address_text from = address_format(remote->address);

    if (signing->typed_data != NULL) {
        json_t *parameters = json_make(arena, "[sO]", from.text, with_domain_type(arena, signing->typed_data));

        return call_either(remote, arena, &remote->lacks_v4, (struct question){"eth_signTypedData_v4", parameters},
                           (struct question){"eth_signTypedData", parameters}, out, error);
    }

    const char *text = hex_encode(arena, signing->text);
    return call_either(remote, arena, &remote->lacks_personal_sign,
                       (struct question){"personal_sign", json_make(arena, "[ss]", text, from.text)},
                       (struct question){"eth_sign", json_make(arena, "[ss]", from.text, text)}, out, error);
}

static enum status sign_transaction(const struct remote *remote, struct arena *arena,
                                    const struct transaction *transaction, struct signature *out, struct error *error)
{
    struct field result;
    struct bytes raw;

    TRY(call(remote, arena, "eth_signTransaction",
             json_make(arena, "[O]", signing_transaction_to_json(arena, remote->address, transaction)), &result,
             error));
    /* geth and Clef give an object, and Web3Signer the bytes alone. */
    if (field_hex(json_is_object(result.value) ? field_get(result, "raw") : result, &raw, error) != OK ||
        !transaction_read_signature(arena, transaction, raw, out))
        return FAIL_MISBEHAVED(error, SERVICE " did not give back the transaction that it was asked to sign");
    return OK;
}

static enum status sign(void *self, struct arena *arena, const struct signing *signing, struct signature *out,
                        struct error *error)
{
    struct field result;
    struct bytes bytes;

    if (signing->transaction != NULL)
        return sign_transaction(self, arena, signing->transaction, out, error);
    TRY(ask_for_message(self, arena, signing, &result, error));
    if (field_hex(result, &bytes, error) != OK || bytes.length != sizeof out->r + sizeof out->s + 1)
        return FAIL_MISBEHAVED(error, SERVICE " gave no signature of 65 bytes");
    memcpy(out->r, bytes.data, sizeof out->r);
    memcpy(out->s, bytes.data + sizeof out->r, sizeof out->s);
    return OK;
}

struct signer remote_signer(struct arena *arena, struct http_client *http, struct remote_place place,
                            struct address address, int64_t timeout_ms)
{
    struct remote *remote = ARENA_NEW(arena, struct remote, 1);

    *remote = (struct remote){.http = http, .place = place, .address = address, .timeout_ms = timeout_ms};
    return (struct signer){.kind = "remote", .address = address, .sign = sign, .self = remote};
}

enum status remote_find_account(struct arena *arena, struct http_client *http, struct remote_place place,
                                struct address *address, struct error *error)
{
    struct remote remote = {.http = http, .place = place, .timeout_ms = LISTING_TIMEOUT_MS};
    struct addresses accounts;
    struct field result;

    TRY(call(&remote, arena, "eth_accounts", json_make(arena, "[]"), &result, error));
    if (field_addresses(result, ACCOUNTS_MAX, &accounts, error) != OK)
        return FAIL_MISBEHAVED(error, SERVICE " gave no list of accounts: %s", error->detail);
    if (address_is_zero(*address) && accounts.count == 1)
        *address = accounts.items[0];
    if (address_is_zero(*address))
        return FAIL_HINT(error, ERR_INPUT, "UNKNOWN_ACCOUNT", "name one with --address", SERVICE " has %zu accounts",
                         accounts.count);
    if (!addresses_have(accounts, *address))
        return FAIL(error, ERR_INPUT, "UNKNOWN_ACCOUNT", SERVICE " has no account %s", address_format(*address).text);
    return OK;
}
