/* ABI values to and from our own types, and as text. */
#include "evm/abi.h"

#include <string.h>

#include "base/text.h"
#include "codec/hex.h"
#include "evm/abi_type.h"

struct abi_value abi_u256(struct u256 value)
{
    return (struct abi_value){.word = value};
}

struct abi_value abi_integer(int64_t value)
{
    INVARIANT(value >= 0);
    return abi_u256(u256_from_u64((uint64_t)value));
}

struct abi_value abi_amount(struct amount amount)
{
    return abi_u256(u256_from_amount(amount));
}

struct abi_value abi_bool(bool value)
{
    return abi_integer(value ? 1 : 0);
}

struct abi_value abi_address(struct address address)
{
    INVARIANT(address.kind == ADDRESS_EVM);
    return abi_hash(address_word(address));
}

struct abi_value abi_hash(struct hash hash)
{
    return abi_u256(u256_from_bytes(BYTES_OF(hash.bytes)));
}

struct abi_value abi_bytes(struct bytes bytes)
{
    return (struct abi_value){.bytes = bytes};
}

struct abi_value abi_text(const char *text)
{
    return abi_bytes(bytes_from_text(text));
}

struct abi_value abi_list(struct arena *arena, const struct abi_value *items, size_t count)
{
    struct abi_value *copy = ARENA_NEW(arena, struct abi_value, count);

    if (count > 0)
        memcpy(copy, items, count * sizeof *items);
    return (struct abi_value){.items = copy, .count = count};
}

bool abi_to_bool(struct abi_value value)
{
    return !u256_is_zero(value.word);
}

struct address abi_to_address(struct abi_value value)
{
    return address_from_hash(abi_to_hash(value));
}

struct hash abi_to_hash(struct abi_value value)
{
    struct hash hash;

    u256_to_bytes(value.word, hash.bytes);
    return hash;
}

enum status abi_to_integer(struct abi_value value, int64_t *out, struct error *error)
{
    if (!u256_to_quantity(value.word, out))
        return FAIL(error, ERR_INPUT, "BAD_NUMBER", "%s is over the limit of 2^62", u256_format(value.word).text);
    return OK;
}

enum status abi_to_amount(struct abi_value value, struct amount *out, struct error *error)
{
    if (!u256_to_amount(value.word, out))
        return FAIL(error, ERR_INPUT, "BAD_AMOUNT", "%s base units is over the limit of 2^128 - 1",
                    u256_format(value.word).text);
    return OK;
}

/* A stranger's string cannot close its own quotes, and so cannot pass for further arguments. */
static void describe_string(struct buffer *out, struct bytes string)
{
    struct buffer escaped = {.arena = out->arena};

    for (const char *at = text_from_bytes(out->arena, string); *at != '\0'; at++) {
        if (*at == '"' || *at == '\\')
            *buffer_extend(&escaped, 1) = '\\';
        *buffer_extend(&escaped, 1) = (uint8_t)*at;
    }
    buffer_format(out, "\"%s\"", text_printable(out->arena, buffer_text(&escaped)));
}

static void describe_signed(struct buffer *out, struct u256 word)
{
    if (u256_is_negative(word))
        buffer_format(out, "-%s", u256_format(u256_negate(word)).text);
    else
        buffer_format(out, "%s", u256_format(word).text);
}

static void describe(struct buffer *out, const struct abi_type *type, struct abi_value value);

static void describe_items(struct buffer *out, const struct abi_type *type, struct abi_value value,
                           const char *brackets)
{
    const struct abi_type *item = type->first;

    INVARIANT(type->kind == ABI_KIND_ARRAY || value.count == type->size);
    buffer_format(out, "%c", brackets[0]);
    for (size_t i = 0; i < value.count; i++, item = item->next) {
        if (i > 0)
            buffer_format(out, ", ");
        describe(out, item, value.items[i]);
    }
    buffer_format(out, "%c", brackets[1]);
}

static void describe(struct buffer *out, const struct abi_type *type, struct abi_value value)
{
    switch (type->kind) {
    case ABI_KIND_UINT: buffer_format(out, "%s", u256_format(value.word).text); break;
    case ABI_KIND_INT: describe_signed(out, value.word); break;
    case ABI_KIND_ADDRESS: buffer_format(out, "%s", address_format(abi_to_address(value)).text); break;
    case ABI_KIND_BOOL: buffer_format(out, "%s", abi_to_bool(value) ? "true" : "false"); break;
    case ABI_KIND_FIXED_BYTES:
        buffer_format(out, "%.*s", (int)(strlen("0x") + 2 * type->size), hash_format(abi_to_hash(value)).text);
        break;
    case ABI_KIND_BYTES: buffer_format(out, "%s", hex_encode(out->arena, value.bytes)); break;
    case ABI_KIND_STRING: describe_string(out, value.bytes); break;
    case ABI_KIND_FIXED_ARRAY:
    case ABI_KIND_ARRAY: describe_items(out, type, value, "[]"); break;
    case ABI_KIND_TUPLE: describe_items(out, type, value, "()"); break;
    }
}

const char *abi_describe(struct arena *arena, const char *type, struct abi_value value)
{
    struct buffer out = {.arena = arena};

    describe(&out, abi_type_parse(arena, type), value);
    return buffer_text(&out);
}
