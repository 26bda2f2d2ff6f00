#include "chain/soroban.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "evm/field.h"
#include <inttypes.h>

/* An account keeps two of these, and one for each trustline, offer or signer. */
enum { RESERVE_STROOPS = 5000000 };
enum { EVENTS_READ_MAX = 1000, ACCOUNT_ENTRY = 0, CONTRACT_ERROR = 0, AUTH_ERROR = 9 };

static enum status open_xdr(struct field field, struct xdr *out, struct error *error)
{
    struct bytes bytes;

    TRY(field_base64(field, &bytes, error));
    *out = xdr_open(field.arena, bytes);
    return OK;
}

enum status soroban_check_network(struct rpc rpc, struct arena *arena, const char *passphrase, struct error *error)
{
    struct field result;
    const char *theirs;

    TRY(rpc_call(rpc, arena, "getNetwork", json_make(arena, "{}"), &result, error));
    TRY(rpc_blame(rpc, field_text(field_get(result, "passphrase"), &theirs, error), error));
    if (!text_equal(theirs, passphrase))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_NETWORK", "check the RPC URL, and the passphrase to the letter",
                         "%s serves the network \"%s\", and not \"%s\"", http_url_origin(arena, rpc.url), theirs,
                         passphrase);
    return OK;
}

static enum status read_account(struct field entry, struct soroban_account *out, struct error *error)
{
    struct xdr xdr;

    TRY(open_xdr(field_get(entry, "xdr"), &xdr, error));
    xdr_expect(&xdr, ACCOUNT_ENTRY, "it is another kind of entry");
    (void)stellar_key_read(&xdr);
    out->balance = xdr_natural(&xdr);
    out->sequence = xdr_natural(&xdr);

    int64_t reserve = (INT64_C(2) + xdr_u32(&xdr)) * RESERVE_STROOPS;
    out->balance = out->balance > reserve ? out->balance - reserve : 0;
    if (out->sequence == INT64_MAX)
        xdr_fail(&xdr, "its sequence numbers are used up");
    xdr.rest.length = 0;
    return xdr_finish(&xdr, "an account", error);
}

static enum status ask_entry(struct rpc rpc, struct arena *arena, struct bytes key, struct field *out,
                             struct error *error)
{
    return rpc_call(rpc, arena, "getLedgerEntries", json_make(arena, "{s[s]}", "keys", base64_encode(arena, key)), out,
                    error);
}

static enum status read_nonce_use(struct field result, struct nonce_use *out, struct error *error)
{
    struct field entry = field_at(field_get(result, "entries"), 0);
    int64_t live_until;

    *out = (struct nonce_use){0};
    TRY(field_quantity(field_get(result, "latestLedger"), &out->latest_ledger, error));
    if (!field_present(entry))
        return OK;
    TRY(field_quantity(field_get(entry, "liveUntilLedgerSeq"), &live_until, error));
    return live_until < out->latest_ledger
               ? OK
               : field_quantity(field_get(entry, "lastModifiedLedgerSeq"), &out->ledger, error);
}

enum status soroban_read_nonce(struct rpc rpc, struct arena *arena, struct address signer, uint64_t nonce,
                               struct nonce_use *out, struct error *error)
{
    struct field result;

    TRY(ask_entry(rpc, arena, ledger_key_of_nonce(arena, address_to_stellar(signer), nonce), &result, error));
    return rpc_blame(rpc, read_nonce_use(result, out, error), error);
}

enum status soroban_read_account(struct rpc rpc, struct arena *arena, struct hash account, struct soroban_account *out,
                                 struct error *error)
{
    struct field result;

    TRY(ask_entry(rpc, arena, ledger_key_of_account(arena, account), &result, error));

    struct field entry = field_at(field_get(result, "entries"), 0);
    if (!field_present(entry))
        return FAIL_HINT(error, ERR_CONFLICT, "ACCOUNT_NOT_FUNDED", "send it some XLM, which creates it",
                         "the account %s does not exist on this network",
                         stellar_address_format(stellar_account(account)).text);
    return rpc_blame(rpc, read_account(entry, out, error), error);
}

/* Where a failure began: the first diagnostic event whose topics are `error` and an error. */
struct fault {
    struct stellar_address contract;
    uint32_t type;
    uint32_t code;
    const char *words;
    struct stellar_address subject; /* the first address among its data; or with a key of zeros */
};

static bool read_fault(struct field event, struct fault *out)
{
    struct error unreadable;
    struct xdr xdr;

    if (open_xdr(event, &xdr, &unreadable) != OK)
        return false;
    (void)xdr_bool(&xdr); /* whether its call succeeded */
    xdr_expect(&xdr, 0, "it has an extension");
    *out = (struct fault){.contract.kind = STELLAR_CONTRACT};
    if (xdr_bool(&xdr))
        out->contract.key = xdr_hash(&xdr);
    (void)xdr_u32(&xdr); /* its type */
    xdr_expect(&xdr, 0, "it has another body");

    struct sc_values topics = sc_read_all(&xdr);
    struct sc_value data = sc_read(&xdr);
    if (xdr.fault != NULL || topics.count != 2 || !sc_is_symbol(topics.items[0], "error") ||
        topics.items[1].type != SC_ERROR)
        return false;

    struct sc_values parts = data.type == SC_VEC ? data.list : (struct sc_values){&data, 1};
    struct xdr number = xdr_open(event.arena, topics.items[1].bytes);
    out->type = xdr_u32(&number);
    out->code = xdr_u32(&number);
    out->words =
        parts.count > 0 && parts.items[0].type == SC_STRING ? text_from_bytes(event.arena, parts.items[0].bytes) : "";
    for (size_t i = 0; i < parts.count; i++) {
        if (sc_to_address(parts.items[i], &out->subject))
            return true;
    }
    out->subject = (struct stellar_address){0};
    return true;
}

/* The asset's contract says only that the trustline is missing, also when the account is. */
static bool is_absent(struct rpc rpc, struct arena *arena, struct stellar_address address)
{
    struct soroban_account unused;
    struct error failure;

    return address.kind != STELLAR_CONTRACT && !hash_is_zero(address.key) &&
           soroban_read_account(rpc, arena, address.key, &unused, &failure) != OK &&
           error_is(&failure, "ACCOUNT_NOT_FUNDED");
}

static enum status describe(struct rpc rpc, struct arena *arena, const struct fault *fault, struct error *error)
{
    bool lacks_trustline = strstr(fault->words, "trustline entry is missing") != NULL;
    const char *whose = hash_is_zero(fault->subject.key)
                            ? "an account"
                            : text_format(arena, "%s", stellar_address_format(fault->subject).text);

    if (lacks_trustline && !is_absent(rpc, arena, fault->subject))
        return FAIL_HINT(error, ERR_REVERTED, "TRUSTLINE_MISSING",
                         "its owner can add one with `tallyrod wallet trust --account NAME`",
                         "%s has no trustline for the asset of %s", whose,
                         stellar_address_format(fault->contract).text);
    if (lacks_trustline || strstr(fault->words, "account entry is missing") != NULL ||
        strstr(fault->words, "non-existing value for account") != NULL)
        return FAIL_HINT(error, ERR_REVERTED, "ACCOUNT_NOT_FUNDED", "send it some XLM, which creates it",
                         "%s does not exist on this network", whose);
    if (strstr(fault->words, "signature has expired") != NULL)
        return FAIL_HINT(error, ERR_REVERTED, "AUTHORIZATION_EXPIRED", "have it signed again",
                         "the authorisation of %s has expired", whose);
    if (strstr(fault->words, "failed ED25519 verification") != NULL)
        return FAIL(error, ERR_REVERTED, "NOT_AUTHORIZED",
                    "an authorisation's signature is wrong, or for another network's passphrase");
    if (fault->type == CONTRACT_ERROR)
        return FAIL(error, ERR_REVERTED, "REVERTED", "the contract %s refused, with its error %u: %s",
                    stellar_address_format(fault->contract).text, fault->code, fault->words);
    return FAIL(error, ERR_REVERTED, fault->type == AUTH_ERROR ? "NOT_AUTHORIZED" : "REVERTED", "the host refused: %s",
                fault->words);
}

static enum status explain(struct rpc rpc, struct field reply, struct error *error)
{
    struct field events = field_get(reply, "events");
    const char *words;
    struct fault fault;

    for (size_t i = 0; i < json_array_size(events.value) && i < EVENTS_READ_MAX; i++) {
        if (read_fault(field_at(events, i), &fault))
            return describe(rpc, reply.arena, &fault, error);
    }
    TRY(field_text(field_get(reply, "error"), &words, error));
    return FAIL(error, ERR_REVERTED, "REVERTED", "the host refused: %.*s", (int)strcspn(words, "\n"), words);
}

static enum status read_resources(struct field field, struct resources *out, struct error *error)
{
    struct xdr xdr;

    TRY(open_xdr(field_get(field, "transactionData"), &xdr, error));
    *out = resources_read(&xdr);
    return xdr_finish(&xdr, "a transaction's resources", error);
}

static enum status read_simulation(struct rpc rpc, struct field reply, struct simulation *out, struct error *error)
{
    struct field result = field_at(field_get(reply, "results"), 0);

    struct xdr xdr;

    *out = (struct simulation){.result.type = SC_VOID};
    if (field_present(field_get(reply, "error")))
        return explain(rpc, reply, error);
    TRY(field_quantity(field_get(reply, "latestLedger"), &out->ledger, error));
    TRY(read_resources(reply, &out->resources, error));
    if (field_present(field_get(reply, "restorePreamble")))
        TRY(read_resources(field_get(reply, "restorePreamble"), &out->restoring, error));
    TRY(open_xdr(field_get(result, "xdr"), &xdr, error));
    out->result = sc_read(&xdr);
    return xdr_finish(&xdr, "a call's result", error);
}

static enum status offer(struct rpc rpc, struct arena *arena, const char *method, struct bytes envelope,
                         struct field *out, struct error *error)
{
    return rpc_call(rpc, arena, method, json_make(arena, "{ss}", "transaction", base64_encode(arena, envelope)), out,
                    error);
}

enum status soroban_simulate(struct rpc rpc, struct arena *arena, struct hash source,
                             const struct stellar_operation *operation, struct simulation *out, struct error *error)
{
    struct stellar_transaction transaction = {.source = source, .operation = *operation};
    struct field reply;

    INVARIANT(operation->type == OPERATION_INVOKE);
    TRY(offer(rpc, arena, "simulateTransaction", stellar_envelope_encode(arena, (struct hash){0}, &transaction, NULL),
              &reply, error));
    return rpc_blame(rpc, read_simulation(rpc, reply, out, error), error);
}

enum status soroban_read(struct rpc rpc, struct arena *arena, struct soroban_call call, int64_t ledger,
                         struct sc_value *out, struct error *error)
{
    struct stellar_operation operation = {.type = OPERATION_INVOKE, .call = call};
    struct simulation simulation;

    TRY(soroban_simulate(rpc, arena, (struct hash){0}, &operation, &simulation, error));
    if (simulation.ledger < ledger)
        return FAIL(error, ERR_UNREACHABLE, "REPLICA_BEHIND", "the server does not have ledger %" PRId64 " yet",
                    ledger);
    *out = simulation.result;
    return OK;
}

static const char *reason_of(struct field reply)
{
    static const char *const reasons[] = {
        [2] = "it is too early",
        [3] = "its time has passed",
        [5] = "its sequence number is not the next",
        [6] = "its signature is wrong, or for another network's passphrase",
        [7] = "its account has too little XLM for the fee",
        [8] = "its account does not exist",
        [9] = "its fee is too low",
        [16] = "it is malformed",
        [17] = "its resources are not valid",
    };
    struct error unreadable;
    struct xdr xdr = {0};

    if (open_xdr(field_get(reply, "errorResultXdr"), &xdr, &unreadable) == OK)
        (void)xdr_u64(&xdr); /* the fee */

    uint32_t code = 0U - xdr_u32(&xdr);
    return code < COUNT_OF(reasons) && reasons[code] != NULL ? reasons[code] : "it gave no reason that is known here";
}

enum status soroban_send(struct rpc rpc, struct arena *arena, struct bytes envelope, struct error *error)
{
    enum { PENDING, DUPLICATE, LATER, REFUSED };
    struct field reply;
    size_t status;

    TRY(offer(rpc, arena, "sendTransaction", envelope, &reply, error));
    TRY(rpc_blame(rpc,
                  field_choice(field_get(reply, "status"), KEYS("PENDING", "DUPLICATE", "TRY_AGAIN_LATER", "ERROR"),
                               &status, error),
                  error));
    if (status == LATER)
        return FAIL(error, ERR_UNREACHABLE, "NETWORK_BUSY", "the network asks for the transaction again later");
    if (status == REFUSED)
        return FAIL(error, ERR_REMOTE, "TRANSACTION_REFUSED", "the network refused the transaction: %s",
                    reason_of(reply));
    return OK;
}

static enum status read_sighting(struct field reply, struct sighting *out, struct error *error)
{
    size_t status;

    TRY(field_choice(field_get(reply, "status"),
                     KEYS([NOT_SEEN] = "NOT_FOUND", [SEEN_SUCCEEDED] = "SUCCESS", [SEEN_FAILED] = "FAILED"), &status,
                     error));
    *out = (struct sighting){.status = (enum sighting_status)status};
    if (out->status != NOT_SEEN) {
        struct xdr result;

        TRY(field_quantity(field_get(reply, "ledger"), &out->ledger, error));
        TRY(field_base64(field_get(reply, "envelopeXdr"), &out->envelope, error));
        TRY(open_xdr(field_get(reply, "resultXdr"), &result, error));
        out->fee = xdr_natural(&result);
    }
    TRY(field_quantity(field_get(reply, "oldestLedger"), &out->oldest_ledger, error));
    TRY(field_quantity(field_get(reply, "latestLedger"), &out->latest_ledger, error));
    TRY(field_quantity(field_get(reply, "oldestLedgerCloseTime"), &out->oldest_s, error));
    return field_quantity(field_get(reply, "latestLedgerCloseTime"), &out->latest_s, error);
}

enum status soroban_look_for(struct rpc rpc, struct arena *arena, struct hash transaction, struct sighting *out,
                             struct error *error)
{
    struct field reply;

    TRY(rpc_call(rpc, arena, "getTransaction",
                 json_make(arena, "{ss}", "hash", chain_format_hash(FAMILY_STELLAR, transaction).text), &reply, error));
    return rpc_blame(rpc, read_sighting(reply, out, error), error);
}

struct receipt soroban_receipt(struct arena *arena, struct hash transaction, const struct sighting *sighting)
{
    struct receipt receipt = {.transaction = transaction,
                              .succeeded = sighting->status == SEEN_SUCCEEDED,
                              .block = sighting->ledger,
                              .gas_cost = amount_from_units((uint64_t)sighting->fee),
                              .envelope = stellar_envelope_unwrap(sighting->envelope)};
    struct xdr xdr = xdr_open(arena, receipt.envelope);

    (void)xdr_u32(&xdr); /* its type */
    receipt.from = address_from_stellar(stellar_account(stellar_key_read(&xdr)));
    return receipt;
}
