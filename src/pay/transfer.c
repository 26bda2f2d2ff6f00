#include "pay/transfer.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "chain/soroban_call.h"
#include "chain/token.h"
#include "chain/typed.h"
#include "chain/vault.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "crypto/keccak.h"
#include "pay/stellar.h"

#define ENCODING "(address,address,uint256,uint256,uint256,bytes32,bytes)"
#define ERC1271_CHECK "isValidSignature(bytes32,bytes)"

enum { KEY_SIGNATURE_BYTES = 65, V_AT = 64, V_MIN = 27 };
enum { CLOCK_KEPT_MS = 500 };

#define TERMS_OF(payment)                                                                                              \
    abi_address((payment)->payer), abi_address((payment)->payee), abi_u256((payment)->value),                          \
        abi_u256((payment)->valid_after), abi_u256((payment)->valid_before), abi_hash((payment)->nonce)

static bool is_on_stellar(const struct signed_transfer *payment)
{
    return address_family(payment->payer) == FAMILY_STELLAR;
}

static struct hash digest_of(struct arena *arena, const struct network *network, const struct signed_transfer *payment)
{
    struct abi_value type = abi_hash(keccak256(bytes_from_text(TYPED_TRANSFER_AUTHORIZATION)));
    struct hash message = keccak256(abi_encode(arena, "(bytes32,address,address,uint256,uint256,uint256,bytes32)",
                                               ABI_TUPLE(arena, type, TERMS_OF(payment))));

    return eip712_digest(typed_token_domain(arena, network), message);
}

bool signature_is_by_key(struct arena *arena, struct hash digest, struct address signer, struct bytes *signature)
{
    struct address recovered;
    struct error unsigned_by_key;

    if (signature->length != KEY_SIGNATURE_BYTES)
        return false;

    uint8_t *tidy = memcpy(ARENA_NEW(arena, uint8_t, KEY_SIGNATURE_BYTES), signature->data, KEY_SIGNATURE_BYTES);
    if (tidy[V_AT] <= 1)
        tidy[V_AT] += V_MIN;
    if (address_recover((struct bytes){tidy, KEY_SIGNATURE_BYTES}, digest, &recovered, &unsigned_by_key) != OK ||
        !address_equal(recovered, signer))
        return false;
    signature->data = tidy;
    return true;
}

static struct contract_call call_by_key(struct arena *arena, const struct network *network,
                                        const struct signed_transfer *payment)
{
    const uint8_t *signature = payment->signature.data;
    struct abi_value r = abi_u256(u256_from_bytes((struct bytes){signature, V_AT / 2}));
    struct abi_value s = abi_u256(u256_from_bytes((struct bytes){signature + V_AT / 2, V_AT / 2}));

    return eth_function(arena, network->token.address, TOKEN_RELAY_VRS,
                        ABI_TUPLE(arena, TERMS_OF(payment), abi_integer(signature[V_AT]), r, s));
}

static struct contract_call call_by_contract(struct arena *arena, const struct network *network,
                                             const struct signed_transfer *payment)
{
    return eth_function(arena, network->token.address, TOKEN_RELAY_BYTES,
                        ABI_TUPLE(arena, TERMS_OF(payment), abi_bytes(payment->signature)));
}

void transfer_set_end(struct signed_transfer *payment, const struct block *head, int64_t now_s, int64_t end_s)
{
    payment->valid_before = u256_from_u64((uint64_t)end_s);
    if (is_on_stellar(payment))
        payment->last_ledger = head->number + (end_s - now_s) / LEDGER_S_MAX;
}

json_t *transfer_typed(struct arena *arena, const struct network *network, const struct signed_transfer *payment,
                       const struct vault_source *source)
{
    struct token_authorization authorization = {.from = payment->payer,
                                                .to = payment->payee,
                                                .valid_before_s = (int64_t)payment->valid_before.limbs[0],
                                                .nonce = payment->nonce};

    if (is_on_stellar(payment))
        return stellar_payment_typed(arena, network, payment, source);
    INVARIANT(u256_to_amount(payment->value, &authorization.value));
    return typed_authorization(arena, network, TYPED_TRANSFER_AUTHORIZATION, &authorization);
}

enum status transfer_finish(struct rpc chain, struct arena *arena, const struct network *network,
                            struct signed_transfer *payment, const struct vault_source *source, struct bytes signature,
                            struct error *error)
{
    if (is_on_stellar(payment))
        return stellar_payment_finish(chain, arena, network, payment, source, signature, error);
    payment->signature =
        source != NULL ? vault_wrap_signature(arena, source->task_id, source->line, payment->valid_before, signature)
                       : signature;
    return OK;
}

enum status transfer_check_payee(struct rpc chain, struct arena *arena, const struct network *network,
                                 const struct signed_transfer *payment, struct error *error)
{
    struct amount unused;

    if (is_on_stellar(payment))
        TRY_IN(chain_token_balance(chain, arena, &network->token, payment->payee, &unused, error), error,
               "the seller cannot be paid");
    return OK;
}

/* Both protocols write the terms alike. */
static enum status read_terms(struct field terms, struct field signature, struct signed_transfer *out,
                              struct error *error)
{
    TRY(field_address(field_get(terms, "from"), &out->payer, error));
    TRY(field_address(field_get(terms, "to"), &out->payee, error));
    TRY(field_u256(field_get(terms, "value"), &out->value, error));
    TRY(field_u256(field_get(terms, "validAfter"), &out->valid_after, error));
    TRY(field_u256(field_get(terms, "validBefore"), &out->valid_before, error));
    TRY(field_hash(field_get(terms, "nonce"), &out->nonce, error));
    return signature_read(signature, &out->signature, error);
}

enum status transfer_from_payload(const struct network *network, struct field payload, bool is_mpp,
                                  struct signed_transfer *out, struct error *error)
{
    bool is_stellar = network->family == FAMILY_STELLAR;
    size_t unused;

    if (is_mpp)
        TRY(field_choice(field_get(payload, "type"), KEYS(is_stellar ? "transaction" : "authorization"), &unused,
                         error));
    if (is_stellar)
        return stellar_payment_read(network, field_get(payload, "transaction"), out, error);
    return read_terms(is_mpp ? payload : field_get(payload, "authorization"), field_get(payload, "signature"), out,
                      error);
}

enum status signature_read(struct field field, struct bytes *out, struct error *error)
{
    TRY(field_hex(field, out, error));
    if (out->length > PAYMENT_SIGNATURE_BYTES_MAX)
        return FAIL_FIELD(field, error, "is over the limit of %d bytes", PAYMENT_SIGNATURE_BYTES_MAX);
    return OK;
}

static json_t *terms_to_json(struct arena *arena, const struct signed_transfer *payment)
{
    return json_make(arena, "{ss ss ss ss ss ss}", "from", address_format(payment->payer).text, "to",
                     address_format(payment->payee).text, "value", u256_format(payment->value).text, "validAfter",
                     u256_format(payment->valid_after).text, "validBefore", u256_format(payment->valid_before).text,
                     "nonce", hash_format(payment->nonce).text);
}

json_t *transfer_to_payload(struct arena *arena, const struct signed_transfer *payment, bool is_mpp)
{
    if (is_on_stellar(payment))
        return json_make(arena, "{ss* ss}", "type", is_mpp ? "transaction" : NULL, "transaction",
                         base64_encode(arena, payment->signature));

    json_t *terms = terms_to_json(arena, payment);
    json_t *payload = is_mpp ? terms : json_make(arena, "{sO}", "authorization", terms);
    if (is_mpp)
        json_put(payload, "type", json_make(arena, "s", "authorization"));
    json_put(payload, "signature", json_make(arena, "s", hex_encode(arena, payment->signature)));
    return payload;
}

struct bytes transfer_encode(struct arena *arena, const struct signed_transfer *payment)
{
    if (is_on_stellar(payment))
        return stellar_payment_encode(arena, payment);
    return abi_encode(arena, ENCODING, ABI_TUPLE(arena, TERMS_OF(payment), abi_bytes(payment->signature)));
}

enum status transfer_decode(struct arena *arena, struct bytes encoded, struct signed_transfer *out, struct error *error)
{
    struct abi_value value;

    if (stellar_payment_decode(arena, encoded, out))
        return OK;
    if (abi_decode(arena, ENCODING, encoded, &value, error) != OK)
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "the database is damaged: a payment cannot be read");
    *out = (struct signed_transfer){.payer = abi_to_address(value.items[0]),
                                    .payee = abi_to_address(value.items[1]),
                                    .value = value.items[2].word,
                                    .valid_after = value.items[3].word,
                                    .valid_before = value.items[4].word,
                                    .nonce = abi_to_hash(value.items[5]),
                                    .signature = value.items[6].bytes};
    return OK;
}

enum status transfer_check_price(const struct signed_transfer *payment, struct address payee, struct amount price,
                                 struct error *error)
{
    if (!address_equal(payment->payee, payee))
        return FAIL(error, ERR_INPUT, "WRONG_PAYEE", "the payment is to %s, but must be to %s",
                    address_format(payment->payee).text, address_format(payee).text);
    if (u256_compare(payment->value, u256_from_amount(price)) != 0)
        return FAIL(error, ERR_INPUT, "WRONG_VALUE", "the payment is of %s base units, but must be of %s",
                    u256_format(payment->value).text, amount_format_units(price).text);
    return OK;
}

struct hash transfer_key(struct arena *arena, const struct network *network, const struct signed_transfer *payment)
{
    if (is_on_stellar(payment) && network_is_vault(network, payment->payer))
        return stellar_payment_line_key(arena, payment);
    return keccak256(abi_encode(arena, "(bytes32,bytes32)",
                                ABI_TUPLE(arena, abi_hash(address_word(payment->payer)), abi_hash(payment->nonce))));
}

struct hash transfer_fingerprint(struct arena *arena, const struct signed_transfer *payment)
{
    return keccak256(transfer_encode(arena, payment));
}

struct contract_call transfer_call(struct arena *arena, const struct network *network,
                                   const struct signed_transfer *payment)
{
    if (is_on_stellar(payment))
        return (struct contract_call){network->token.address, payment->signature};
    return (payment->is_by_key ? call_by_key : call_by_contract)(arena, network, payment);
}

struct contract_call transfer_sample_call(struct arena *arena, const struct network *network)
{
    if (network->family == FAMILY_STELLAR)
        return stellar_payment_sample(arena, network);
    return call_by_contract(arena, network, &(struct signed_transfer){0});
}

void transfer_recognise(struct arena *arena, const struct network *network, struct signed_transfer *payment)
{
    payment->is_by_key = !is_on_stellar(payment) && signature_is_by_key(arena, digest_of(arena, network, payment),
                                                                        payment->payer, &payment->signature);
}

/* Running out of gas is a failure of the call too, but comes as an error of the provider's own wording. */
static enum status simulate(struct rpc chain, struct arena *arena, struct address sender, struct contract_call call,
                            bool *out_succeeds, struct bytes *out_result, struct error *error)
{
    json_t *request = eth_call_to_json(arena, sender, call);
    struct field result;

    json_put(request, "gas", json_make(arena, "s", eth_quantity(PAYMENT_GAS_MAX).text));

    enum status status =
        rpc_call(chain, arena, "eth_call", json_make(arena, "[Os]", request, "pending"), &result, error);
    *out_succeeds = status == OK;
    if (status == ERR_REVERTED || (status == ERR_REMOTE && strcasestr(error->detail, "gas") != NULL))
        return OK;
    TRY(status);
    return rpc_blame(chain, field_hex(result, out_result, error), error);
}

enum status contract_accepts(struct rpc chain, struct arena *arena, struct address asker, struct address contract,
                             struct hash digest, struct bytes signature, bool *out, struct error *error)
{
    struct abi_value arguments = ABI_TUPLE(arena, abi_hash(digest), abi_bytes(signature));
    struct bytes consent = abi_encode(arena, "(bytes4)", ABI_TUPLE(arena, abi_selector(ERC1271_CHECK)));
    struct bytes answer = {0};

    TRY(simulate(chain, arena, asker, eth_function(arena, contract, ERC1271_CHECK, arguments), out, &answer, error));
    *out = *out && bytes_equal(answer, consent);
    return OK;
}

static enum status check_signed_by_contract(struct rpc chain, struct arena *arena, struct address settler,
                                            struct hash digest, const struct signed_transfer *payment,
                                            struct error *error)
{
    bool is_accepted;

    TRY(contract_accepts(chain, arena, settler, payment->payer, digest, payment->signature, &is_accepted, error));
    if (is_accepted)
        return OK;
    return FAIL(error, ERR_INPUT, PAYMENT_UNSIGNED, "the signature is not that of %s, by its key or by ERC-1271",
                address_format(payment->payer).text);
}

static enum status read_clock(struct rpc chain, struct chain_clock *clock, struct arena *arena, struct error *error)
{
    int64_t now_s;

    TRY(eth_now(chain, arena, &now_s, error));
    clock->now_s = now_s;
    clock->good_until_ms = clock_monotonic_ms() + CLOCK_KEPT_MS;
    return OK;
}

enum status transfer_check_margin(const struct signed_transfer *payment, const struct chain_clock *clock,
                                  int64_t margin_s, struct error *error)
{
    int64_t least_ledger = clock->ledger + (margin_s + LEDGER_S_MIN - 1) / LEDGER_S_MIN;
    int64_t now_s = clock->now_s;

    if (is_on_stellar(payment))
        return payment->last_ledger >= least_ledger
                   ? OK
                   : FAIL(error, ERR_INPUT, PAYMENT_EXPIRED,
                          "the authorisation must last until ledger %" PRId64 " at least", least_ledger);
    if (u256_compare(payment->valid_before, u256_from_u64((uint64_t)(now_s + margin_s))) >= 0)
        return OK;
    return FAIL(error, ERR_INPUT, PAYMENT_EXPIRED,
                "validBefore must be at least %" PRId64 " seconds after the chain's time, %" PRId64, margin_s, now_s);
}

enum status transfer_read_funds(struct rpc chain, struct arena *arena, const struct token *token,
                                const struct signed_transfer *payment, struct u256 *out, struct error *error)
{
    struct abi_value balance;
    struct amount held;

    if (is_on_stellar(payment)) {
        TRY(chain_or_nothing(chain_token_balance(chain, arena, token, payment->payer, &held, error), &held, error));
        *out = u256_from_amount(held);
        return OK;
    }

    struct abi_value payer = ABI_TUPLE(arena, abi_address(payment->payer));

    TRY(eth_read_at(chain, arena, eth_function(arena, token->address, "balanceOf(address)", payer), BLOCK_PENDING,
                    "(uint256)", &balance, error));
    *out = balance.items[0].word;
    return OK;
}

/* Tokens word their reverts as they like, so the cause is read from the token's state. */
static enum status explain_refusal(struct rpc chain, struct arena *arena, const struct token *token,
                                   const struct signed_transfer *payment, int64_t now_s, struct error *error)
{
    struct u256 balance;
    bool is_used;

    if (u256_compare(payment->valid_after, u256_from_u64((uint64_t)now_s)) >= 0)
        return FAIL(error, ERR_INPUT, PAYMENT_TOO_EARLY, "validAfter must be before the chain's time, %" PRId64, now_s);
    TRY(token_read_authorization_used(chain, arena, token, payment->payer, payment->nonce, BLOCK_PENDING, &is_used,
                                      error));
    if (is_used)
        return FAIL_PAYMENT_USED(error);
    TRY(transfer_read_funds(chain, arena, token, payment, &balance, error));
    if (u256_compare(balance, payment->value) < 0)
        return FAIL(error, ERR_INPUT, PAYMENT_UNFUNDED, "the payer has only %s base units", u256_format(balance).text);
    return FAIL(error, ERR_INPUT, PAYMENT_WOULD_FAIL, "the token refuses the transfer, or it needs over %d gas",
                PAYMENT_GAS_MAX);
}

enum status transfer_check(struct rpc chain, struct chain_clock *clock, struct arena *arena,
                           const struct network *network, struct address settler, const struct signed_transfer *payment,
                           struct error *error)
{
    struct bytes unused;
    bool succeeds;

    if (is_on_stellar(payment))
        return stellar_payment_check(chain, clock, arena, payment, error);
    if (!payment->is_by_key)
        TRY(check_signed_by_contract(chain, arena, settler, digest_of(arena, network, payment), payment, error));
    TRY(simulate(chain, arena, settler, transfer_call(arena, network, payment), &succeeds, &unused, error));
    if (!succeeds || clock_monotonic_ms() >= clock->good_until_ms)
        TRY(read_clock(chain, clock, arena, error));
    TRY(transfer_check_margin(payment, clock, PAYMENT_MARGIN_S, error));
    return succeeds ? OK : explain_refusal(chain, arena, &network->token, payment, clock->now_s, error);
}
