#include "pay/stellar.h"

#include <inttypes.h>
#include <string.h>

#include "chain/soroban.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "crypto/hmac.h"

/* In stroops. */
enum { INCLUSION_FEE = 100 };
/* About eight days. The settler pays the rent on a nonce until its authorisation ends. */
enum { PAYMENT_LEDGERS_MAX = 140000 };
/* An EVM payment's encoding starts with zeros. */
enum { ENCODING_MARK = 0x53544c52 };

static uint64_t nonce_of(const struct signed_transfer *payment)
{
    struct xdr nonce = xdr_open(NULL, BYTES_OF(payment->nonce.bytes));

    return xdr_u64(&nonce);
}

static enum status check_shape(struct arena *arena, const struct network *network,
                               const struct stellar_operation *operation, struct plain_transfer *out,
                               struct error *error)
{
    const struct authorization *entry = operation->entries;

    if (operation->type != OPERATION_INVOKE || !soroban_read_transfer(arena, network, &operation->call, out) ||
        out->is_native)
        return FAIL(error, ERR_INPUT, "BAD_PAYLOAD", "the transaction must be a call of transfer on %s",
                    address_format(network->token.address).text);
    if (operation->entry_count != 1 || entry->credentials == BY_SOURCE_ACCOUNT || entry->root.inner_count > 0 ||
        !address_equal(address_from_stellar(entry->address), out->from) ||
        !soroban_call_equal(arena, entry->root.call, operation->call))
        return FAIL(error, ERR_INPUT, "BAD_PAYLOAD",
                    "the transaction must have one authorisation: the payer's, by its address, of that transfer alone");
    return OK;
}

enum status stellar_payment_read(const struct network *network, struct field transaction, struct signed_transfer *out,
                                 struct error *error)
{
    struct buffer nonce = {.arena = transaction.arena};
    struct stellar_transaction decoded;
    struct plain_transfer transfer = {0};
    struct bytes envelope;

    TRY(field_base64(transaction, &envelope, error));
    if (envelope.length > PAYMENT_SIGNATURE_BYTES_MAX)
        return FAIL_FIELD(transaction, error, "is over the limit of %d bytes", PAYMENT_SIGNATURE_BYTES_MAX);
    TRY(stellar_envelope_decode(transaction.arena, envelope, &decoded, error));
    TRY(check_shape(transaction.arena, network, &decoded.operation, &transfer, error));
    *out = (struct signed_transfer){.payer = transfer.from,
                                    .payee = transfer.to,
                                    .value = u256_from_amount(transfer.amount),
                                    .last_ledger = decoded.operation.entries->last_ledger,
                                    .signature = envelope};
    xdr_put_u64(&nonce, decoded.operation.entries->nonce);
    memcpy(out->nonce.bytes, nonce.data, nonce.length);
    return OK;
}

struct bytes stellar_payment_encode(struct arena *arena, const struct signed_transfer *payment)
{
    struct buffer out = {.arena = arena};

    xdr_put_u32(&out, ENCODING_MARK);
    stellar_address_put(&out, address_to_stellar(payment->payer));
    stellar_address_put(&out, address_to_stellar(payment->payee));
    xdr_put_hash(&out, abi_to_hash(abi_u256(payment->value)));
    xdr_put_u64(&out, payment->valid_before.limbs[0]);
    xdr_put_u32(&out, (uint32_t)payment->last_ledger);
    xdr_put_hash(&out, payment->nonce);
    xdr_put_bytes(&out, payment->signature);
    return buffer_bytes(&out);
}

bool stellar_payment_decode(struct arena *arena, struct bytes encoded, struct signed_transfer *out)
{
    struct xdr xdr = xdr_open(arena, encoded);

    xdr_expect(&xdr, ENCODING_MARK, "it is another chain's");
    *out = (struct signed_transfer){.payer = address_from_stellar(stellar_address_read(&xdr))};
    out->payee = address_from_stellar(stellar_address_read(&xdr));
    out->value = abi_hash(xdr_hash(&xdr)).word;
    out->valid_before = u256_from_u64(xdr_u64(&xdr));
    out->last_ledger = xdr_u32(&xdr);
    out->nonce = xdr_hash(&xdr);
    out->signature = xdr_bytes(&xdr, XDR_BYTES_MAX);
    return xdr.fault == NULL && xdr.rest.length == 0;
}

struct hash stellar_payment_line_key(struct arena *arena, const struct signed_transfer *payment)
{
    struct stellar_transaction transaction;
    struct error unreadable;

    INVARIANT(stellar_envelope_decode(arena, payment->signature, &transaction, &unreadable) == OK);

    struct sc_value signature = transaction.operation.entries->signature;
    return sha256(
        sc_encode(arena, SC_LIST(arena, SC_VEC, sc_member(signature, "task_id"), sc_member(signature, "line"))));
}

static struct authorization entry_of(struct arena *arena, const struct network *network,
                                     const struct signed_transfer *payment)
{
    struct plain_transfer transfer = {.from = payment->payer, .to = payment->payee};

    INVARIANT(u256_to_amount(payment->value, &transfer.amount));
    return (struct authorization){.credentials = BY_ADDRESS,
                                  .address = address_to_stellar(payment->payer),
                                  .nonce = nonce_of(payment),
                                  .last_ledger = (uint32_t)payment->last_ledger,
                                  .signature.type = SC_VOID,
                                  .root.call = soroban_transfer(arena, network, transfer)};
}

json_t *stellar_payment_typed(struct arena *arena, const struct network *network, const struct signed_transfer *payment,
                              const struct vault_source *source)
{
    struct authorization entry = entry_of(arena, network, payment);
    json_t *typed = typed_entry(arena, network, &entry);

    if (source != NULL)
        json_put(typed, "line",
                 json_make(arena, "{ss si}", "task_id", hash_format(source->task_id).text, "line", (int)source->line));
    return typed;
}

/* Other facilitators send it with the resources and the fee that it comes with. */
enum status stellar_payment_finish(struct rpc chain, struct arena *arena, const struct network *network,
                                   struct signed_transfer *payment, const struct vault_source *source,
                                   struct bytes signature, struct error *error)
{
    struct authorization entry = entry_of(arena, network, payment);
    struct stellar_transaction transaction = {
        .has_time_bounds = true,
        .operation = {.type = OPERATION_INVOKE, .call = entry.root.call, .entries = &entry, .entry_count = 1}};
    struct simulation simulation;

    if (source != NULL)
        authorization_set_line_signature(arena, &entry, source->task_id, (uint32_t)source->line, signature);
    else
        authorization_set_signature(arena, &entry, signature);
    TRY(soroban_simulate(chain, arena, transaction.source, &transaction.operation, &simulation, error));
    transaction.resources = simulation.resources;
    transaction.fee = (uint32_t)(simulation.resources.fee + INCLUSION_FEE);
    payment->signature = stellar_envelope_encode(arena, (struct hash){0}, &transaction, NULL);
    return OK;
}

struct contract_call stellar_payment_sample(struct arena *arena, const struct network *network)
{
    struct authorization entry =
        entry_of(arena, network, &(struct signed_transfer){.payer = network->vault, .payee = network->vault});

    return soroban_pack(arena, entry.root.call, &entry);
}

static enum status refuse(struct rpc chain, struct arena *arena, const struct signed_transfer *payment,
                          const struct error *cause, struct error *error)
{
    struct stellar_address payer = address_to_stellar(payment->payer);
    const char *code = PAYMENT_WOULD_FAIL;
    struct soroban_account unused;
    struct error absence;

    /* The host does not name a signer that does not exist. */
    if (error_is(cause, "ACCOUNT_NOT_FUNDED") && payer.kind != STELLAR_CONTRACT &&
        soroban_read_account(chain, arena, payer.key, &unused, &absence) == ERR_CONFLICT)
        cause = &absence;
    else if (error_is(cause, "AUTHORIZATION_EXPIRED"))
        code = PAYMENT_EXPIRED;
    else if (strstr(cause->detail, "nonce already exists") != NULL)
        code = PAYMENT_USED;
    else if (error_is(cause, "NOT_AUTHORIZED"))
        code = PAYMENT_UNSIGNED;
    else if (strstr(cause->detail, "balance") != NULL)
        code = PAYMENT_UNFUNDED;
    return FAIL(error, ERR_INPUT, code, "%s", cause->detail);
}

/* The signature can be judged only by the host, since an account may have other signers, or be a contract. */
enum status stellar_payment_check(struct rpc chain, struct chain_clock *clock, struct arena *arena,
                                  const struct signed_transfer *payment, struct error *error)
{
    struct stellar_transaction transaction;
    struct simulation simulation;
    struct error cause;

    TRY(stellar_envelope_decode(arena, payment->signature, &transaction, error));
    if (soroban_simulate(chain, arena, (struct hash){0}, &transaction.operation, &simulation, &cause) != OK)
        return cause.status == ERR_REVERTED ? refuse(chain, arena, payment, &cause, error) : (*error = cause).status;
    clock->ledger = simulation.ledger;
    TRY(transfer_check_margin(payment, clock, PAYMENT_MARGIN_S, error));
    if (payment->last_ledger > simulation.ledger + PAYMENT_LEDGERS_MAX)
        return FAIL(error, ERR_INPUT, PAYMENT_WOULD_FAIL, "the authorisation must end within %d ledgers",
                    PAYMENT_LEDGERS_MAX);
    if (simulation.resources.fee > SOROBAN_RELAY_FEE_MAX || simulation.restoring.fee > SOROBAN_RELAY_FEE_MAX)
        return FAIL(error, ERR_INPUT, PAYMENT_WOULD_FAIL, "the transfer would cost over %d stroops",
                    SOROBAN_RELAY_FEE_MAX);
    return OK;
}

static struct bytes operation_in(struct arena *arena, struct bytes envelope)
{
    struct buffer encoded = {.arena = arena};
    struct stellar_operation operation;

    if (stellar_envelope_find_call(arena, envelope, &operation))
        stellar_operation_put(&encoded, &operation);
    return buffer_bytes(&encoded);
}

/* With one call and one authorisation, a transaction that succeeded can stand for no other payment. */
bool stellar_payment_is_in(struct arena *arena, const struct signed_transfer *payment, const struct receipt *receipt)
{
    struct bytes sent = operation_in(arena, receipt->envelope);

    return receipt->succeeded && sent.length > 0 && bytes_equal(sent, operation_in(arena, payment->signature));
}

enum status stellar_payment_judge(struct rpc chain, struct arena *arena, const struct network *network,
                                  const struct signed_transfer *payment, int64_t first_ledger, enum verdict *out,
                                  struct hash *out_transaction, struct error *error)
{
    struct traced_transfer traced = {payment->payer, payment->payee, nonce_of(payment), first_ledger,
                                     payment->last_ledger};
    struct nonce_use use;
    struct trace trace;

    /* Until the payment ends, its nonce's entry spares a search of all the ledgers since it came. */
    TRY(soroban_read_nonce(chain, arena, payment->payer, traced.nonce, &use, error));

    bool is_alive = use.latest_ledger < payment->last_ledger;
    if (is_alive && use.ledger == 0) {
        *out = VERDICT_OPEN;
        return OK;
    }
    if (is_alive) {
        traced.first_ledger = use.ledger > first_ledger ? use.ledger : first_ledger;
        traced.last_ledger = use.ledger;
    }
    TRY(soroban_trace(chain, arena, network, &traced, &trace, error));
    if (trace.is_found)
        *out = stellar_payment_is_in(arena, payment, &trace.receipt) ? VERDICT_PAID : VERDICT_DOUBTFUL;
    else if (!trace.is_over)
        *out = VERDICT_OPEN;
    else
        *out = trace.has_gap ? VERDICT_DOUBTFUL : is_alive ? VERDICT_CANCELLED : VERDICT_EXPIRED;
    if (*out == VERDICT_PAID)
        *out_transaction = trace.receipt.transaction;
    return OK;
}
