#include "evm/field.h"

#include "codec/json.h"
#include "crypto/hmac.h"

/* Past this, JavaScript would have rounded the number before it was sent. */
#define SAFE_INTEGER_MAX ((INT64_C(1) << 53) - 1)

enum status field_address_on(enum family family, struct field field, struct address *out, struct error *error)
{
    TRY(field_expect(field, json_is_string(field.value), "an address", error));
    TRY_FIELD(address_parse_on(family, json_string_value(field.value), out, error), field, error);
    return OK;
}

enum status field_address(struct field field, struct address *out, struct error *error)
{
    return field_address_on(FAMILY_EVM, field, out, error);
}

enum status field_addresses(struct field list, size_t count_max, struct addresses *out, struct error *error)
{
    return field_addresses_on(FAMILY_EVM, list, count_max, out, error);
}

enum status field_addresses_on(enum family family, struct field list, size_t count_max, struct addresses *out,
                               struct error *error)
{
    size_t count;

    TRY(field_array(list, count_max, &count, error));

    struct address *items = ARENA_NEW(list.arena, struct address, count);
    for (size_t i = 0; i < count; i++)
        TRY(field_address_on(family, field_at(list, i), &items[i], error));
    *out = (struct addresses){items, count};
    return OK;
}

json_t *addresses_to_json(struct arena *arena, struct addresses addresses)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < addresses.count; i++)
        json_push(list, json_make(arena, "s", address_format(addresses.items[i]).text));
    return list;
}

enum status field_hash(struct field field, struct hash *out, struct error *error)
{
    TRY(field_expect(field, json_is_string(field.value), "32 bytes in hexadecimal", error));
    TRY_FIELD(hash_parse(json_string_value(field.value), out, error), field, error);
    return OK;
}

static enum status read_number(struct field field, int64_t minimum, struct u256 *out, struct error *error)
{
    int64_t number;

    if (json_number_value(field.value) > (double)SAFE_INTEGER_MAX)
        return FAIL_FIELD(field, error, "a JSON number over 2^53 - 1 may have been rounded; put it in quotes");
    TRY(field_integer(field, minimum, SAFE_INTEGER_MAX, &number, error));
    *out = number < 0 ? u256_negate(u256_from_u64((uint64_t)-number)) : u256_from_u64((uint64_t)number);
    return OK;
}

enum status field_u256(struct field field, struct u256 *out, struct error *error)
{
    if (!json_is_string(field.value))
        return read_number(field, 0, out, error);
    TRY_FIELD(u256_parse(json_string_value(field.value), out, error), field, error);
    return OK;
}

enum status field_i256(struct field field, struct u256 *out, struct error *error)
{
    const char *text = json_string_value(field.value);
    struct u256 magnitude;

    if (text == NULL)
        return read_number(field, -SAFE_INTEGER_MAX, out, error);

    bool has_minus = text[0] == '-';
    TRY_FIELD(u256_parse(has_minus ? text + 1 : text, &magnitude, error), field, error);
    struct u256 value = has_minus ? u256_negate(magnitude) : magnitude;
    if (u256_is_negative(value) != has_minus && !u256_is_zero(value))
        return FAIL_FIELD(field, error, "the number does not fit in 256 bits with its sign");
    *out = value;
    return OK;
}

enum status field_quantity(struct field field, int64_t *out, struct error *error)
{
    struct u256 value;

    TRY(field_u256(field, &value, error));
    if (!u256_to_quantity(value, out))
        return FAIL_FIELD(field, error, "%s is over the limit of 2^62", u256_format(value).text);
    return OK;
}

enum status field_base64(struct field field, struct bytes *out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    return base64_decode(field.arena, text, out) ? OK : FAIL_FIELD(field, error, "it is not base64");
}
