#include "stellar/value.h"

#include <string.h>

#include "base/text.h"

enum { WORD_BYTES = 4 };

/* Of the types whose XDR is always the same length. */
static const uint8_t FIXED_BYTES[] = {
    [SC_BOOL] = 4,  [SC_ERROR] = 8,     [SC_U32] = 4,       [SC_I32] = 4,   [SC_U64] = 8,
    [SC_I64] = 8,   [SC_TIMEPOINT] = 8, [SC_DURATION] = 8,  [SC_U128] = 16, [SC_I128] = 16,
    [SC_U256] = 32, [SC_I256] = 32,     [SC_NONCE_KEY] = 8,
};

struct sc_value sc_u32(struct arena *arena, uint32_t number)
{
    struct buffer body = {.arena = arena};

    xdr_put_u32(&body, number);
    return (struct sc_value){.type = SC_U32, .bytes = buffer_bytes(&body)};
}

struct sc_value sc_amount(struct arena *arena, struct amount amount)
{
    struct buffer body = {.arena = arena};

    xdr_put_u64(&body, (uint64_t)(amount.units >> 64));
    xdr_put_u64(&body, (uint64_t)amount.units);
    return (struct sc_value){.type = SC_I128, .bytes = buffer_bytes(&body)};
}

struct sc_value sc_address(struct arena *arena, struct stellar_address address)
{
    struct buffer body = {.arena = arena};

    stellar_address_put(&body, address);
    return (struct sc_value){.type = SC_ADDRESS, .bytes = buffer_bytes(&body)};
}

struct sc_value sc_bytes(struct arena *arena, struct bytes bytes)
{
    return (struct sc_value){.type = SC_BYTES, .bytes = bytes_copy(arena, bytes)};
}

struct sc_value sc_symbol(struct arena *arena, const char *name)
{
    return (struct sc_value){.type = SC_SYMBOL, .bytes = bytes_copy(arena, bytes_from_text(name))};
}

struct sc_value sc_list(struct arena *arena, enum sc_type type, const struct sc_value *items, size_t count)
{
    struct sc_value *copy = ARENA_NEW(arena, struct sc_value, count);

    INVARIANT(type == SC_VEC || (type == SC_MAP && count % 2 == 0));
    for (size_t i = 0; i < count; i++)
        copy[i] = items[i];
    return (struct sc_value){.type = type, .list = {copy, count}};
}

bool sc_to_amount(struct sc_value value, struct amount *out)
{
    struct xdr xdr = xdr_open(NULL, value.bytes);

    out->units = (uint64_t)xdr_natural(&xdr);
    out->units = out->units << 64 | xdr_u64(&xdr);
    return value.type == SC_I128 && xdr.fault == NULL;
}

bool sc_to_address(struct sc_value value, struct stellar_address *out)
{
    struct xdr xdr = xdr_open(NULL, value.bytes);

    *out = stellar_address_read(&xdr);
    return value.type == SC_ADDRESS && xdr.fault == NULL;
}

bool sc_is_symbol(struct sc_value value, const char *name)
{
    return value.type == SC_SYMBOL && bytes_equal(value.bytes, bytes_from_text(name));
}

void sc_put(struct buffer *out, struct sc_value value)
{
    xdr_put_u32(out, value.type);
    if (value.type == SC_BYTES || value.type == SC_STRING || value.type == SC_SYMBOL) {
        xdr_put_bytes(out, value.bytes);
    } else if (value.type == SC_VEC || value.type == SC_MAP) {
        xdr_put_u32(out, true);
        xdr_put_u32(out, (uint32_t)(value.type == SC_MAP ? value.list.count / 2 : value.list.count));
        for (size_t i = 0; i < value.list.count; i++)
            sc_put(out, value.list.items[i]);
    } else {
        buffer_append(out, value.bytes);
    }
}

void sc_put_all(struct buffer *out, struct sc_values values)
{
    xdr_put_u32(out, (uint32_t)values.count);
    for (size_t i = 0; i < values.count; i++)
        sc_put(out, values.items[i]);
}

struct bytes sc_encode(struct arena *arena, struct sc_value value)
{
    struct buffer out = {.arena = arena};

    sc_put(&out, value);
    return buffer_bytes(&out);
}

/* The room grows as items come. Each level could otherwise claim all that is left of the input. */
static struct sc_values read_items(struct xdr *xdr, size_t per_entry)
{
    size_t count = per_entry * xdr_count(xdr, per_entry * WORD_BYTES);
    struct buffer items = {.arena = xdr->arena};

    if (!xdr_enter(xdr))
        return (struct sc_values){0};
    for (size_t i = 0; i < count && xdr->fault == NULL; i++) {
        struct sc_value item = sc_read(xdr);

        memcpy(buffer_extend(&items, sizeof item), &item, sizeof item);
    }
    xdr_leave(xdr);
    return (struct sc_values){(const struct sc_value *)(const void *)items.data,
                              items.length / sizeof(struct sc_value)};
}

struct sc_values sc_read_all(struct xdr *xdr)
{
    return read_items(xdr, 1);
}

const char *sc_read_name(struct xdr *xdr)
{
    struct bytes bytes = xdr_bytes(xdr, SC_SYMBOL_BYTES_MAX);
    const char *name = text_from_bytes(xdr->arena, bytes);

    if (strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != bytes.length)
        xdr_fail(xdr, "a symbol has more than letters, digits and _");
    return name;
}

struct sc_value sc_read(struct xdr *xdr)
{
    uint32_t type = xdr_u32(xdr);
    struct sc_value value = {.type = SC_VOID};
    struct bytes start = xdr->rest;

    if (type > SC_NONCE_KEY || (type > SC_ADDRESS && type < SC_INSTANCE_KEY))
        xdr_fail(xdr, "a value is of a type that is not known here");
    if (xdr->fault != NULL)
        return value;
    value.type = (enum sc_type)type;
    if (type == SC_BYTES || type == SC_STRING) {
        value.bytes = xdr_bytes(xdr, XDR_BYTES_MAX);
    } else if (type == SC_SYMBOL) {
        value.bytes = bytes_from_text(sc_read_name(xdr));
    } else if (type == SC_VEC || type == SC_MAP) {
        xdr_expect(xdr, true, "a vector or a map is absent");
        value.list = read_items(xdr, type == SC_MAP ? 2 : 1);
    } else {
        if (type == SC_ADDRESS)
            (void)stellar_address_read(xdr);
        else if (type == SC_BOOL)
            (void)xdr_bool(xdr);
        else
            (void)xdr_fixed(xdr, FIXED_BYTES[type]);
        value.bytes = xdr_since(xdr, start);
    }
    return value;
}

enum status sc_decode(struct arena *arena, struct bytes bytes, struct sc_value *out, struct error *error)
{
    struct xdr xdr = xdr_open(arena, bytes);

    *out = sc_read(&xdr);
    return xdr_finish(&xdr, "a contract's value", error);
}

struct sc_value sc_u64(struct arena *arena, uint64_t number)
{
    struct buffer out = {.arena = arena};

    xdr_put_u64(&out, number);
    return (struct sc_value){.type = SC_U64, .bytes = buffer_bytes(&out)};
}

struct sc_value sc_hash(struct arena *arena, struct hash hash)
{
    return sc_bytes(arena, BYTES_OF(hash.bytes));
}

bool sc_to_number(struct sc_value value, uint64_t *out)
{
    struct xdr xdr = xdr_open(NULL, value.bytes);

    *out = value.type == SC_U32 ? xdr_u32(&xdr) : xdr_u64(&xdr);
    return value.type == SC_U32 || value.type == SC_U64;
}

bool sc_to_hash(struct sc_value value, struct hash *out)
{
    struct xdr xdr = xdr_open(NULL, value.bytes);

    *out = xdr_hash(&xdr);
    return value.type == SC_BYTES && value.bytes.length == sizeof out->bytes;
}

struct sc_value sc_member(struct sc_value map, const char *name)
{
    for (size_t i = 0; map.type == SC_MAP && i + 1 < map.list.count; i += 2) {
        if (sc_is_symbol(map.list.items[i], name))
            return map.list.items[i + 1];
    }
    return (struct sc_value){.type = SC_VOID};
}

bool sc_is_true(struct sc_value value)
{
    struct xdr xdr = xdr_open(NULL, value.bytes);

    return value.type == SC_BOOL && xdr_bool(&xdr);
}
