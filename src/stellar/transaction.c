#include "stellar/transaction.h"

enum { ENVELOPE_TRANSACTION = 2, ENVELOPE_FEE_BUMP = 5, MUXED_KEY = 0x100, INVOKE_CONTRACT = 0, NO_MEMO = 0 };
enum { WORD_BYTES = 4, HINT_BYTES = 4, SIGNATURE_BYTES_MAX = 64, SIGNATURES_MAX = 20, ENTRY_BYTES_MIN = 56 };
enum { KEY_ACCOUNT, KEY_TRUSTLINE, KEY_CONTRACT_DATA = 6, KEY_CONTRACT_CODE };

void stellar_operation_put(struct buffer *out, const struct stellar_operation *operation)
{
    xdr_put_u32(out, false); /* it has no source of its own */
    xdr_put_u32(out, operation->type);
    switch (operation->type) {
    case OPERATION_CHANGE_TRUST:
        stellar_asset_put(out, &operation->trusted);
        xdr_put_u64(out, INT64_MAX);
        break;
    case OPERATION_INVOKE:
        buffer_append(out, operation->host_function);
        if (operation->host_function.length > 0)
            break;
        xdr_put_u32(out, INVOKE_CONTRACT);
        soroban_call_put(out, &operation->call);
        xdr_put_u32(out, (uint32_t)operation->entry_count);
        for (size_t i = 0; i < operation->entry_count; i++)
            authorization_put(out, &operation->entries[i]);
        break;
    case OPERATION_RESTORE: xdr_put_u32(out, 0); break;
    }
}

static void put_transaction(struct buffer *out, const struct stellar_transaction *transaction)
{
    xdr_put_u32(out, ENVELOPE_TRANSACTION);
    stellar_key_put(out, transaction->source);
    xdr_put_u32(out, transaction->fee);
    xdr_put_u64(out, (uint64_t)transaction->sequence);
    xdr_put_u32(out, transaction->has_time_bounds);
    if (transaction->has_time_bounds) {
        xdr_put_u64(out, transaction->first_s);
        xdr_put_u64(out, transaction->last_s);
    }
    xdr_put_u32(out, NO_MEMO);
    xdr_put_u32(out, 1);
    stellar_operation_put(out, &transaction->operation);
    xdr_put_u32(out, transaction->resources.xdr.length > 0);
    buffer_append(out, transaction->resources.xdr);
}

struct hash stellar_transaction_hash(struct arena *arena, struct hash network,
                                     const struct stellar_transaction *transaction)
{
    struct buffer preimage = {.arena = arena};

    xdr_put_hash(&preimage, network);
    put_transaction(&preimage, transaction);
    return sha256(buffer_bytes(&preimage));
}

struct bytes stellar_envelope_encode(struct arena *arena, struct hash network,
                                     const struct stellar_transaction *transaction, const struct identity *key)
{
    struct buffer out = {.arena = arena};

    put_transaction(&out, transaction);
    xdr_put_u32(&out, key != NULL);
    if (key != NULL) {
        struct identity_signature signature =
            identity_sign(*key, stellar_transaction_hash(arena, network, transaction));

        buffer_append(&out, bytes_slice(BYTES_OF(key->id.bytes), sizeof key->id.bytes - HINT_BYTES, HINT_BYTES));
        xdr_put_bytes(&out, BYTES_OF(signature.bytes));
    }
    return buffer_bytes(&out);
}

/* Those that a contract can touch. */
static void skip_keys(struct xdr *xdr)
{
    for (size_t left = xdr_count(xdr, WORD_BYTES); left > 0 && xdr->fault == NULL; left--) {
        uint32_t type = xdr_u32(xdr);

        if (type == KEY_ACCOUNT || type == KEY_TRUSTLINE) {
            (void)stellar_key_read(xdr);
            if (type == KEY_TRUSTLINE)
                (void)stellar_asset_read(xdr);
        } else if (type == KEY_CONTRACT_DATA) {
            (void)stellar_address_read(xdr);
            (void)sc_read(xdr);
            (void)xdr_bool(xdr); /* whether it is persistent */
        } else if (type == KEY_CONTRACT_CODE) {
            (void)xdr_hash(xdr);
        } else {
            xdr_fail(xdr, "its footprint has an entry that no contract can touch");
        }
    }
}

struct resources resources_read(struct xdr *xdr)
{
    struct bytes start = xdr->rest;
    struct resources resources;

    /* The places in the footprint of archived entries that it restores. */
    if (xdr_bool(xdr))
        (void)xdr_fixed(xdr, WORD_BYTES * xdr_count(xdr, WORD_BYTES));
    skip_keys(xdr);
    skip_keys(xdr);
    (void)xdr_fixed(xdr, (size_t)3 * WORD_BYTES); /* its instructions, and the bytes that it reads and writes */
    resources.fee = xdr_natural(xdr);
    resources.xdr = xdr_since(xdr, start);
    return resources;
}

static struct stellar_operation read_operation(struct xdr *xdr)
{
    struct stellar_operation operation = {.type = OPERATION_INVOKE};
    uint32_t type = xdr_u32(xdr);

    if (type == OPERATION_RESTORE) {
        xdr_expect(xdr, 0, "its operation has an unknown extension");
        return (struct stellar_operation){.type = OPERATION_RESTORE};
    }
    if (type == OPERATION_CHANGE_TRUST) {
        operation = (struct stellar_operation){.type = OPERATION_CHANGE_TRUST, .trusted = stellar_asset_read(xdr)};
        if (xdr_natural(xdr) != INT64_MAX)
            xdr_fail(xdr, "its trustline has a limit");
        return operation;
    }
    if (type != OPERATION_INVOKE)
        xdr_fail(xdr, "its operation is no call of a contract");
    xdr_expect(xdr, INVOKE_CONTRACT, "it uploads or creates a contract");
    operation.call = soroban_call_read(xdr);
    operation.entry_count = xdr_count(xdr, ENTRY_BYTES_MIN);

    struct authorization *entries = ARENA_NEW(xdr->arena, struct authorization, operation.entry_count);
    for (size_t i = 0; i < operation.entry_count; i++)
        entries[i] = authorization_read(xdr);
    operation.entries = entries;
    return operation;
}

enum status stellar_envelope_decode(struct arena *arena, struct bytes envelope, struct stellar_transaction *out,
                                    struct error *error)
{
    struct xdr reader = xdr_open(arena, envelope);
    struct xdr *xdr = &reader;

    *out = (struct stellar_transaction){0};
    xdr_expect(xdr, ENVELOPE_TRANSACTION, "it is a fee bump, or of an old kind");
    out->source = stellar_key_read(xdr);
    out->fee = xdr_u32(xdr);
    out->sequence = xdr_natural(xdr);

    uint32_t conditions = xdr_u32(xdr);
    if (conditions > 1)
        xdr_fail(xdr, "it has other conditions than bounds of time");
    out->has_time_bounds = conditions == 1;
    if (out->has_time_bounds) {
        out->first_s = xdr_u64(xdr);
        out->last_s = xdr_u64(xdr);
    }
    xdr_expect(xdr, NO_MEMO, "it has a memo");
    xdr_expect(xdr, 1, "it has not exactly one operation");
    xdr_expect(xdr, false, "its operation has a source of its own");
    out->operation = read_operation(xdr);
    if (xdr_bool(xdr))
        out->resources = resources_read(xdr);

    uint32_t signatures = xdr_u32(xdr);
    if (signatures > SIGNATURES_MAX)
        xdr_fail(xdr, "it has too many signatures");
    for (; signatures > 0 && xdr->fault == NULL; signatures--) {
        (void)xdr_fixed(xdr, HINT_BYTES);
        (void)xdr_bytes(xdr, SIGNATURE_BYTES_MAX);
    }
    return xdr_finish(xdr, "a transaction", error);
}

static void skip_muxed_key(struct xdr *xdr)
{
    if (xdr_u32(xdr) == MUXED_KEY)
        (void)xdr_u64(xdr);
    (void)xdr_hash(xdr);
}

struct bytes stellar_envelope_unwrap(struct bytes envelope)
{
    struct xdr xdr = xdr_open(NULL, envelope);

    xdr_expect(&xdr, ENVELOPE_FEE_BUMP, "it is no fee bump");
    skip_muxed_key(&xdr); /* who pays */
    (void)xdr_u64(&xdr);  /* the fee */
    return xdr.fault == NULL ? xdr.rest : envelope;
}

static void skip_conditions(struct xdr *xdr)
{
    enum { NONE, TIME_BOUNDS, SIGNED_PAYLOAD = 3, LONG_BYTES = 8 };
    uint32_t kind = xdr_u32(xdr);

    if (kind == TIME_BOUNDS || (kind != NONE && xdr_bool(xdr)))
        (void)xdr_fixed(xdr, (size_t)2 * LONG_BYTES);
    if (kind == NONE || kind == TIME_BOUNDS)
        return;
    if (xdr_bool(xdr))
        (void)xdr_u64(xdr); /* its bounds of ledgers */
    if (xdr_bool(xdr))
        (void)xdr_u64(xdr);                        /* the least sequence number */
    (void)xdr_fixed(xdr, LONG_BYTES + WORD_BYTES); /* the least age of that, in time and in ledgers */
    for (size_t signers = xdr_count(xdr, WORD_BYTES); signers > 0 && xdr->fault == NULL; signers--) {
        uint32_t type = xdr_u32(xdr);

        (void)xdr_hash(xdr);
        if (type == SIGNED_PAYLOAD)
            (void)xdr_bytes(xdr, SIGNATURE_BYTES_MAX);
    }
}

static void skip_memo(struct xdr *xdr)
{
    enum { TEXT = 1, ID, TEXT_BYTES_MAX = 28 };
    uint32_t kind = xdr_u32(xdr);

    if (kind == TEXT)
        (void)xdr_bytes(xdr, TEXT_BYTES_MAX);
    else if (kind == ID)
        (void)xdr_u64(xdr);
    else if (kind != NO_MEMO)
        (void)xdr_hash(xdr);
}

bool stellar_envelope_find_call(struct arena *arena, struct bytes envelope, struct stellar_operation *out)
{
    struct xdr xdr = xdr_open(arena, envelope);

    xdr_expect(&xdr, ENVELOPE_TRANSACTION, "it is of another kind");
    skip_muxed_key(&xdr);
    (void)xdr_u32(&xdr); /* the fee */
    (void)xdr_u64(&xdr); /* the sequence number */
    skip_conditions(&xdr);
    skip_memo(&xdr);
    xdr_expect(&xdr, 1, "it has not exactly one operation");
    if (xdr_bool(&xdr))
        skip_muxed_key(&xdr);
    *out = read_operation(&xdr);
    return xdr.fault == NULL && out->type == OPERATION_INVOKE;
}

struct bytes ledger_key_of_account(struct arena *arena, struct hash account)
{
    struct buffer key = {.arena = arena};

    xdr_put_u32(&key, KEY_ACCOUNT);
    stellar_key_put(&key, account);
    return buffer_bytes(&key);
}

struct bytes ledger_key_of_nonce(struct arena *arena, struct stellar_address signer, uint64_t nonce)
{
    enum { TEMPORARY = 0 };
    struct buffer key = {.arena = arena};

    xdr_put_u32(&key, KEY_CONTRACT_DATA);
    stellar_address_put(&key, signer);
    xdr_put_u32(&key, SC_NONCE_KEY);
    xdr_put_u64(&key, nonce);
    xdr_put_u32(&key, TEMPORARY);
    return buffer_bytes(&key);
}
