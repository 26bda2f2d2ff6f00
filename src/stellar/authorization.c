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

bool soroban_call_equal(struct arena *arena, struct soroban_call left, struct soroban_call right)
{
    struct buffer first = {.arena = arena};
    struct buffer second = {.arena = arena};

    soroban_call_put(&first, &left);
    soroban_call_put(&second, &right);
    return bytes_equal(buffer_bytes(&first), buffer_bytes(&second));
}

static void put_invocation(struct buffer *out, const struct call_tree *invocation)
{
    xdr_put_u32(out, CONTRACT_FUNCTION);
    soroban_call_put(out, &invocation->call);
    xdr_put_u32(out, (uint32_t)invocation->inner_count);
    for (size_t i = 0; i < invocation->inner_count; i++)
        put_invocation(out, &invocation->inner[i]);
}

static struct call_tree read_invocation(struct xdr *xdr)
{
    struct buffer inner = {.arena = xdr->arena};
    struct call_tree invocation = {0};

    xdr_expect(xdr, CONTRACT_FUNCTION, "it authorises the creation of a contract");
    invocation.call = soroban_call_read(xdr);

    size_t count = xdr_count(xdr, INVOCATION_BYTES_MIN);
    if (!xdr_enter(xdr))
        return invocation;
    for (; invocation.inner_count < count && xdr->fault == NULL; invocation.inner_count++) {
        struct call_tree one = read_invocation(xdr);

        memcpy(buffer_extend(&inner, sizeof one), &one, sizeof one);
    }
    xdr_leave(xdr);
    invocation.inner = (const struct call_tree *)(const void *)inner.data;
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

struct bytes authorization_preimage(struct arena *arena, struct hash network, const struct authorization *entry)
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
    return buffer_bytes(&preimage);
}

enum status authorization_read_preimage(struct arena *arena, struct bytes preimage, struct hash *out_network,
                                        struct authorization *out, struct error *error)
{
    struct xdr xdr = xdr_open(arena, preimage);
    uint32_t type = xdr_u32(&xdr);

    if (type != ENVELOPE_AUTHORIZATION && type != ENVELOPE_AUTHORIZATION_WITH_ADDRESS)
        xdr_fail(&xdr, "it is the preimage of something else");
    *out = (struct authorization){.credentials = type == ENVELOPE_AUTHORIZATION ? BY_ADDRESS : BY_BOUND_ADDRESS};
    *out_network = xdr_hash(&xdr);
    out->nonce = xdr_u64(&xdr);
    out->last_ledger = xdr_u32(&xdr);
    if (out->credentials == BY_BOUND_ADDRESS)
        out->address = stellar_address_read(&xdr);
    out->root = read_invocation(&xdr);
    return xdr_finish(&xdr, "an authorisation's preimage", error);
}

void authorization_set_signature(struct arena *arena, struct authorization *entry, struct bytes signature)
{
    entry->signature =
        SC_LIST(arena, SC_VEC,
                SC_LIST(arena, SC_MAP, sc_symbol(arena, "public_key"), sc_hash(arena, entry->address.key),
                        sc_symbol(arena, "signature"), sc_bytes(arena, signature)));
}

struct hash authorization_line_digest(struct arena *arena, struct hash digest, struct hash task_id, uint32_t line)
{
    return sha256(
        sc_encode(arena, SC_LIST(arena, SC_VEC, sc_hash(arena, digest), sc_hash(arena, task_id), sc_u32(arena, line))));
}

void authorization_set_line_signature(struct arena *arena, struct authorization *entry, struct hash task_id,
                                      uint32_t line, struct bytes signature)
{
    entry->signature =
        SC_LIST(arena, SC_MAP, sc_symbol(arena, "line"), sc_u32(arena, line), sc_symbol(arena, "signature"),
                sc_bytes(arena, signature), sc_symbol(arena, "task_id"), sc_hash(arena, task_id));
}

struct hash stellar_message_digest(struct arena *arena, struct bytes message)
{
    struct buffer prefixed = {.arena = arena};

    buffer_append(&prefixed, bytes_from_text("Stellar Signed Message:\n"));
    buffer_append(&prefixed, message);
    return sha256(buffer_bytes(&prefixed));
}
