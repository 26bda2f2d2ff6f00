#include "wallet/ask_parts.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "evm/message.h"

enum status ask_check_account(const struct grant *grant, struct field field, struct error *error)
{
    struct address address;

    TRY(field_address_on(address_family(grant->account), field, &address, error));
    if (!address_equal(address, grant->account))
        return FAIL_HINT(error, ERR_DENIED, "WRONG_ACCOUNT", "eth_accounts gives the Pact's account",
                         "Pact \"%s\" is for %s, not %s", grant->pact.name, address_format(grant->account).text,
                         address_format(address).text);
    return OK;
}

/* What a transaction can do besides calling a function. The wallet chooses gas and fees, and ignores those keys. */
static enum status check_envelope(const struct network *network, const struct grant *grant, struct field transaction,
                                  struct error *error)
{
    struct field chain = field_get(transaction, "chainId");
    struct u256 chain_id;

    TRY(field_object(transaction, NULL, error));
    if (field_present(field_get(transaction, "authorizationList")) || !field_present(field_get(transaction, "to")))
        return FAIL(error, ERR_DENIED, "UNDECODABLE_REQUEST",
                    "the wallet neither creates a contract nor delegates an account to one");
    TRY(field_object(transaction,
                     KEYS("from", "to", "data", "input", "value", "chainId", "nonce", "type", "gas", "gasLimit",
                          "gasPrice", "maxFeePerGas", "maxPriorityFeePerGas", "accessList"),
                     error));
    if (field_present(field_get(transaction, "from")))
        TRY(ask_check_account(grant, field_get(transaction, "from"), error));
    /* Ignoring it would turn a replacement into a second payment. */
    if (field_present(field_get(transaction, "nonce")))
        return FAIL_FIELD(field_get(transaction, "nonce"), error, "the wallet chooses each nonce, so leave it out");
    if (!field_present(chain))
        return OK;
    TRY(field_u256(chain, &chain_id, error));
    if (u256_compare(chain_id, u256_from_u64((uint64_t)network->chain_id)) != 0)
        return FAIL(error, ERR_DENIED, "WRONG_CHAIN", "this wallet is for chain %" PRId64 ", not chain %s",
                    network->chain_id, u256_format(chain_id).text);
    return OK;
}

static enum status read_calldata(struct field transaction, struct bytes *out, struct error *error)
{
    struct field data = field_get(transaction, "data");
    struct field input = field_get(transaction, "input");

    *out = (struct bytes){0};
    if (field_present(data) && field_present(input) && !json_equal(data.value, input.value))
        return FAIL_FIELD(input, error, "differs from data");
    if (field_present(data) || field_present(input))
        return field_hex(field_present(data) ? data : input, out, error);
    return OK;
}

static enum status read_transaction(const struct network *network, const struct grant *grant, struct field parameters,
                                    struct ask *out, struct error *error)
{
    struct field transaction = field_at(parameters, 0);
    struct arena *arena = parameters.arena;
    struct u256 value = {0};

    out->is_transaction = true;
    TRY(check_envelope(network, grant, transaction, error));
    TRY(field_address(field_get(transaction, "to"), &out->call.to, error));
    TRY(read_calldata(transaction, &out->call.data, error));
    if (field_present(field_get(transaction, "value")))
        TRY(field_u256(field_get(transaction, "value"), &value, error));

    enum status status = intent_from_call(arena, network, out->call, value, &out->intent, error);
    if (status != OK && out->call.data.length > 0 && !grant->is_owner)
        TRY(judge_target(network, &grant->pact, out->call.to, error));
    TRY(status);
    INVARIANT(u256_to_amount(value, &out->value));

    struct abi_value contents = ABI_TUPLE(arena, abi_address(out->call.to), abi_u256(value), abi_bytes(out->call.data));
    out->key.contents = keccak256(abi_encode(arena, "(address,uint256,bytes)", contents));
    return OK;
}

static enum status find_typed_data(struct field parameters, struct field *out, struct error *error)
{
    *out = field_root(parameters.arena, field_at(parameters, 1).value, "params[1]");
    if (json_is_string(out->value))
        TRY_IN(json_parse(parameters.arena, bytes_from_text(json_string_value(out->value)), &out->value, error), error,
               "params[1]");
    return OK;
}

static enum status read_typed_data(const struct network *network, const struct grant *grant, struct field parameters,
                                   struct ask *out, struct error *error)
{
    struct field typed_data;

    TRY(ask_check_account(grant, field_at(parameters, 0), error));
    TRY(find_typed_data(parameters, &typed_data, error));
    return intent_from_typed_data(network, grant->account, typed_data, &out->intent, &out->key.contents, error);
}

static enum status read_text(const struct network *network, const struct grant *grant, struct field parameters,
                             struct ask *out, struct error *error)
{
    struct bytes message;

    (void)network;
    TRY(field_hex(field_at(parameters, 0), &message, error));
    TRY(ask_check_account(grant, field_at(parameters, 1), error));
    out->key.contents = eip191_digest(message);
    return intent_from_text(parameters.arena, message, &out->intent, error);
}

static const struct method {
    enum family family;
    const char *name;
    enum status (*read)(const struct network *network, const struct grant *grant, struct field parameters,
                        struct ask *out, struct error *error);
} METHODS[] = {
    {FAMILY_EVM, "eth_sendTransaction", read_transaction},
    {FAMILY_EVM, "eth_signTypedData_v4", read_typed_data},
    {FAMILY_EVM, "personal_sign", read_text},
    {FAMILY_STELLAR, "stellar_sendTransaction", ask_read_envelope},
    {FAMILY_STELLAR, "stellar_signAuthEntry", ask_read_entry},
    {FAMILY_STELLAR, "stellar_signMessage", ask_read_message},
    {FAMILY_STELLAR, "stellar_addTrustline", ask_read_trust},
};

static const struct method *find_method(enum family family, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (METHODS[i].family == family && text_equal(name, METHODS[i].name))
            return &METHODS[i];
    }
    return NULL;
}

bool ask_knows_method(enum family family, const char *method)
{
    return find_method(family, method) != NULL;
}

enum status ask_read(const struct network *network, const struct grant *grant, const char *method,
                     struct field parameters, const char *request_id, struct ask *out, struct error *error)
{
    const struct method *known = find_method(network->family, method);

    *out = (struct ask){.method = method, .parameters = parameters.value, .key.id = request_id};
    if (known == NULL)
        return FAIL(error, ERR_INPUT, "METHOD_NOT_ALLOWED", "%s is not a request to sign or send", method);
    return known->read(network, grant, parameters, out, error);
}

enum status ask_read_signing(const char *method, struct field parameters, struct signing *out, struct error *error)
{
    const struct method *known = find_method(FAMILY_EVM, method);
    struct field typed_data;
    struct bytes text;

    if (known == NULL || known->read == read_transaction)
        return FAIL(error, ERR_INPUT, "METHOD_NOT_ALLOWED", "%s is not a request to sign a message", method);
    if (known->read == read_typed_data) {
        TRY(find_typed_data(parameters, &typed_data, error));
        return signing_of_typed_data(typed_data, out, error);
    }
    TRY(field_hex(field_at(parameters, 0), &text, error));
    *out = signing_of_text(parameters.arena, text);
    return OK;
}
