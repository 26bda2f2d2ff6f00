#include "stellar/authorization.h"

#include <string.h>

enum { CONTRACT_FUNCTION = 0, INVOCATION_BYTES_MIN = 52 };
enum { ENVELOPE_AUTHORIZATION = 9, ENVELOPE_AUTHORIZATION_WITH_ADDRESS = 10 };

void soroban_call_put(struct buffer *out, const struct soroban_call *call)
{
    stellar_address_put(out, call->contract);
    xdr_put_bytes(out, bytes_from_text(call->function));
    sc_put_all(out, call->arguments);
}

struct soroban_call soroban_call_read(struct xdr *xdr)
{
    struct soroban_call call = {.contract = stellar_address_read(xdr)};

    if (call.contract.kind != STELLAR_CONTRACT)
        xdr_fail(xdr, "what is called is no contract");
    call.function = sc_read_name(xdr);
    call.arguments = sc_read_all(xdr);
    return call;
}

static void put_invocation(struct buffer *out, const struct invocation *invocation)
{
    xdr_put_u32(out, CONTRACT_FUNCTION);
    soroban_call_put(out, &invocation->call);
    xdr_put_u32(out, (uint32_t)invocation->inner_count);
    for (size_t i = 0; i < invocation->inner_count; i++)
        put_invocation(out, &invocation->inner[i]);
}

static struct invocation read_invocation(struct xdr *xdr)
{
    struct buffer inner = {.arena = xdr->arena};
    struct invocation invocation = {0};

    xdr_expect(xdr, CONTRACT_FUNCTION, "it authorises the creation of a contract");
    invocation.call = soroban_call_read(xdr);

    size_t count = xdr_count(xdr, INVOCATION_BYTES_MIN);
    if (!xdr_enter(xdr))
        return invocation;
    for (; invocation.inner_count < count && xdr->fault == NULL; invocation.inner_count++) {
        struct invocation one = read_invocation(xdr);

        memcpy(buffer_extend(&inner, sizeof one), &one, sizeof one);
    }
    xdr_leave(xdr);
    invocation.inner = (const struct invocation *)(const void *)inner.data;
    return invocation;
}

void authorization_put(struct buffer *out, const struct authorization *entry)
{
    xdr_put_u32(out, entry->credentials);
    if (entry->credentials != BY_SOURCE_ACCOUNT) {
        stellar_address_put(out, entry->address);
        xdr_put_u64(out, entry->nonce);
        xdr_put_u32(out, entry->last_ledger);
        sc_put(out, entry->signature);
    }
    put_invocation(out, &entry->root);
}

struct authorization authorization_read(struct xdr *xdr)
{
    struct authorization entry = {0};
    uint32_t credentials = xdr_u32(xdr);

    if (credentials > BY_BOUND_ADDRESS)
        xdr_fail(xdr, "an authorisation is delegated, or of an unknown kind");
    else
        entry.credentials = (enum credentials)credentials;
    if (entry.credentials != BY_SOURCE_ACCOUNT) {
        entry.address = stellar_address_read(xdr);
        entry.nonce = xdr_u64(xdr);
        entry.last_ledger = xdr_u32(xdr);
        entry.signature = sc_read(xdr);
    }
    entry.root = read_invocation(xdr);
    return entry;
}

struct hash authorization_digest(struct arena *arena, struct hash network, const struct authorization *entry)
{
    struct buffer preimage = {.arena = arena};

    INVARIANT(entry->credentials != BY_SOURCE_ACCOUNT);
    xdr_put_u32(&preimage,
                entry->credentials == BY_ADDRESS ? ENVELOPE_AUTHORIZATION : ENVELOPE_AUTHORIZATION_WITH_ADDRESS);
    xdr_put_hash(&preimage, network);
    xdr_put_u64(&preimage, entry->nonce);
    xdr_put_u32(&preimage, entry->last_ledger);
    if (entry->credentials == BY_BOUND_ADDRESS)
        stellar_address_put(&preimage, entry->address);
    put_invocation(&preimage, &entry->root);
    return sha256(buffer_bytes(&preimage));
}

static struct sc_value signature_of(struct arena *arena, struct identity key, struct hash digest)
{
    struct identity_signature signature = identity_sign(key, digest);

    return sc_bytes(arena, BYTES_OF(signature.bytes));
}

void authorization_sign(struct arena *arena, struct hash network, struct authorization *entry, struct identity key)
{
    struct sc_value signature = signature_of(arena, key, authorization_digest(arena, network, entry));

    entry->signature =
        SC_LIST(arena, SC_VEC,
                SC_LIST(arena, SC_MAP, sc_symbol(arena, "public_key"), sc_bytes(arena, BYTES_OF(key.id.bytes)),
                        sc_symbol(arena, "signature"), signature));
}

void authorization_sign_line(struct arena *arena, struct hash network, struct authorization *entry,
                             struct identity orchestrator, struct hash task_id, uint32_t line)
{
    struct hash payload = authorization_digest(arena, network, entry);
    struct sc_value task = sc_bytes(arena, BYTES_OF(task_id.bytes));
    struct sc_value message =
        SC_LIST(arena, SC_VEC, sc_bytes(arena, BYTES_OF(payload.bytes)), task, sc_u32(arena, line));

    entry->signature = SC_LIST(
        arena, SC_MAP, sc_symbol(arena, "line"), sc_u32(arena, line), sc_symbol(arena, "signature"),
        signature_of(arena, orchestrator, sha256(sc_encode(arena, message))), sc_symbol(arena, "task_id"), task);
}
