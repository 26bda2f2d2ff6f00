/* In EIP-712 every value comes down to one 32-byte word: an atomic value is its ABI word, and anything else is the
 * hash of its contents' words, which for a struct follow the hash of its type. Each JSON value is visited once. */
#include "evm/message.h"

#include <stdio.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "evm/abi.h"
#include "evm/eip712_types.h"
#include "evm/field.h"

#define EIP191_PREFIX "\031Ethereum Signed Message:\n%zu"

static const uint8_t EIP712_PREFIX[] = {0x19, 0x01};

struct bytes eip191_preimage(struct arena *arena, struct bytes message)
{
    struct buffer preimage = {.arena = arena};

    buffer_format(&preimage, EIP191_PREFIX, message.length);
    buffer_append(&preimage, message);
    return buffer_bytes(&preimage);
}

struct hash eip191_digest(struct bytes message)
{
    struct keccak state = {0};
    char prefix[64];

    (void)snprintf(prefix, sizeof prefix, EIP191_PREFIX, message.length);
    keccak_update(&state, bytes_from_text(prefix));
    keccak_update(&state, message);
    return keccak_finish(&state);
}

static enum status encode_integer(const struct eip712_type *type, struct field field, struct hash *out,
                                  struct error *error)
{
    struct u256 word;

    TRY(type->elementary.kind == ABI_KIND_INT ? field_i256(field, &word, error) : field_u256(field, &word, error));
    if (!abi_type_holds(&type->elementary, word))
        return FAIL_FIELD(field, error, "the number is out of range for %s", type->name);
    u256_to_bytes(word, out->bytes);
    return OK;
}

static enum status encode_elementary(const struct eip712_type *type, struct field field, struct hash *out,
                                     struct error *error)
{
    struct address address;
    struct bytes bytes;
    const char *text;
    bool truth;

    switch (type->elementary.kind) {
    case ABI_KIND_UINT:
    case ABI_KIND_INT: return encode_integer(type, field, out, error);
    case ABI_KIND_ADDRESS:
        TRY(field_address(field, &address, error));
        *out = abi_to_hash(abi_address(address));
        return OK;
    case ABI_KIND_BOOL:
        TRY(field_bool(field, &truth, error));
        *out = abi_to_hash(abi_bool(truth));
        return OK;
    case ABI_KIND_FIXED_BYTES:
        TRY(field_text(field, &text, error));
        *out = (struct hash){{0}};
        TRY_FIELD(hex_decode_exact(text, out->bytes, type->elementary.size, error), field, error);
        return OK;
    case ABI_KIND_BYTES:
        TRY(field_hex(field, &bytes, error));
        *out = keccak256(bytes);
        return OK;
    case ABI_KIND_STRING:
        TRY(field_text(field, &text, error));
        *out = keccak256(bytes_from_text(text));
        return OK;
    case ABI_KIND_FIXED_ARRAY:
    case ABI_KIND_ARRAY:
    case ABI_KIND_TUPLE: break;
    }
    UNREACHABLE();
}

/* The way down to the value in hand. Fields below the root are given no path, since making one for each would cost
 * more than hashing it. A failure leaves the trail where it was, and the path is made from that. */
struct trail {
    size_t depth;
    struct step {
        const char *key; /* NULL in an array */
        size_t index;
    } steps[JSON_DEPTH_MAX];
};

static enum status encode(const struct eip712_type *type, struct field field, struct trail *trail, struct hash *out,
                          struct error *error);

static enum status absorb_item(struct keccak *state, const struct eip712_type *type, struct field parent,
                               struct step step, struct trail *trail, struct error *error)
{
    json_t *item =
        step.key != NULL ? json_object_get(parent.value, step.key) : json_array_get(parent.value, step.index);
    struct hash word;

    if (trail->depth == JSON_DEPTH_MAX)
        return FAIL_FIELD(parent, error, "the nesting is over the limit of %d levels", JSON_DEPTH_MAX);
    trail->steps[trail->depth++] = step;
    TRY(encode(type, field_root(parent.arena, item, ""), trail, &word, error));
    trail->depth--;
    keccak_update(state, BYTES_OF(word.bytes));
    return OK;
}

static enum status encode_struct(const struct eip712_struct *structure, struct field field, struct trail *trail,
                                 struct hash *out, struct error *error)
{
    struct keccak state = {0};

    TRY(field_object(field, structure->member_names, error));
    keccak_update(&state, BYTES_OF(structure->type_hash.bytes));
    for (size_t i = 0; i < structure->member_count; i++) {
        struct step step = {.key = structure->member_names[i]};

        TRY(absorb_item(&state, structure->member_types[i], field, step, trail, error));
    }
    *out = keccak_finish(&state);
    return OK;
}

static enum status encode_array(const struct eip712_type *type, struct field field, struct trail *trail,
                                struct hash *out, struct error *error)
{
    struct keccak state = {0};
    size_t count;

    TRY(field_array(field, SIZE_MAX, &count, error));
    if (type->count != 0 && count != type->count)
        return FAIL_FIELD(field, error, "expected a list of %zu, but found one of %zu", type->count, count);
    for (size_t i = 0; i < count; i++)
        TRY(absorb_item(&state, type->element, field, (struct step){.index = i}, trail, error));
    *out = keccak_finish(&state);
    return OK;
}

static enum status encode(const struct eip712_type *type, struct field field, struct trail *trail, struct hash *out,
                          struct error *error)
{
    if (type->structure != NULL)
        return encode_struct(type->structure, field, trail, out, error);
    if (type->element != NULL)
        return encode_array(type, field, trail, out, error);
    return encode_elementary(type, field, out, error);
}

static enum status hash_struct(const struct eip712_struct *structure, struct field field, struct hash *out,
                               struct error *error)
{
    struct trail trail = {0};
    enum status status = encode_struct(structure, field_root(field.arena, field.value, ""), &trail, out, error);

    if (status != OK) {
        for (const struct step *step = trail.steps; step < trail.steps + trail.depth; step++)
            field = step->key != NULL ? field_get(field, step->key) : field_at(field, step->index);
        field_locate(field, error);
    }
    return status;
}

static enum status find_primary(const struct eip712_types *types, struct field field, const struct eip712_struct **out,
                                struct error *error)
{
    const char *name;

    TRY(field_text(field, &name, error));
    /* The standard does not say what this would mean, and other wallets leave the message out of such a digest. */
    if (text_equal(name, EIP712_DOMAIN_TYPE))
        return FAIL_FIELD(field, error, "the domain's type cannot also be the message's");
    *out = eip712_types_find(types, name);
    return *out != NULL ? OK : FAIL_FIELD(field, error, "there is no type \"%.60s\"", name);
}

struct hash eip712_digest(struct hash domain_separator, struct hash message)
{
    struct keccak state = {0};

    keccak_update(&state, BYTES_OF(EIP712_PREFIX));
    keccak_update(&state, BYTES_OF(domain_separator.bytes));
    keccak_update(&state, BYTES_OF(message.bytes));
    return keccak_finish(&state);
}

enum status eip712_hash(struct field typed_data, struct eip712 *out, struct error *error)
{
    struct field domain = field_get(typed_data, "domain");
    const struct eip712_struct *primary;
    struct eip712_types types;

    TRY(field_object(typed_data, NULL, error));
    TRY(eip712_types_read(field_get(typed_data, "types"), domain, &types, error));
    TRY(find_primary(&types, field_get(typed_data, "primaryType"), &primary, error));
    TRY(hash_struct(eip712_types_find(&types, EIP712_DOMAIN_TYPE), domain, &out->domain_separator, error));
    TRY(hash_struct(primary, field_get(typed_data, "message"), &out->message, error));

    out->digest = eip712_digest(out->domain_separator, out->message);
    out->encoded_type = eip712_types_encode(typed_data.arena, &types, primary);
    return OK;
}

struct bytes eip712_preimage(struct arena *arena, const struct eip712 *hashed)
{
    struct buffer preimage = {.arena = arena};

    buffer_append(&preimage, BYTES_OF(EIP712_PREFIX));
    buffer_append(&preimage, BYTES_OF(hashed->domain_separator.bytes));
    buffer_append(&preimage, BYTES_OF(hashed->message.bytes));
    return buffer_bytes(&preimage);
}
