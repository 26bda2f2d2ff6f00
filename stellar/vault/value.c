#include "value.h"

enum tag { FALSE, TRUE, ERROR = 3, U32, U64_SMALL = 6, I128_SMALL = 11, SYMBOL_SMALL = 14, ADDRESS = 77 };
enum { TAG_BITS = 8, TAG_MASK = 0xff, SMALL_BITS = 56, HALF_BITS = 32, HASH_BYTES = 32 };
enum { SMALL_SYMBOL_LENGTH_MAX = 9, LETTER_BITS = 6 };

void require(bool condition, enum fault fault)
{
    if (condition)
        return;
    host_fail((val)fault << HALF_BITS | ERROR);
    __builtin_trap();
}

struct amount amount_read(val value)
{
    if ((value & TAG_MASK) == I128_SMALL) {
        require((int64_t)value >= 0, FAULT_BAD_ARGUMENT);
        return (struct amount){value >> TAG_BITS};
    }

    struct amount amount = {host_i128_high(value)};
    require(amount.units >= 0, FAULT_BAD_ARGUMENT);
    amount.units = amount.units << 64 | host_i128_low(value);
    return amount;
}

val amount_value(struct amount amount)
{
    if (amount.units >> (SMALL_BITS - 1) == 0)
        return (val)amount.units << TAG_BITS | I128_SMALL;
    return host_i128_new((int64_t)(amount.units >> 64), (uint64_t)amount.units);
}

struct amount amount_add(struct amount left, struct amount right)
{
    require(!__builtin_add_overflow(left.units, right.units, &left.units), FAULT_OVERFLOW);
    return left;
}

struct amount amount_subtract(struct amount left, struct amount right)
{
    require(right.units <= left.units, FAULT_OVERFLOW);
    return (struct amount){left.units - right.units};
}

uint32_t u32_read(val value)
{
    require((value & TAG_MASK) == U32, FAULT_BAD_ARGUMENT);
    return (uint32_t)(value >> HALF_BITS);
}

val u32_value(uint32_t number)
{
    return (val)number << HALF_BITS | U32;
}

uint64_t u64_read(val value)
{
    return (value & TAG_MASK) == U64_SMALL ? value >> TAG_BITS : host_u64_read(value);
}

val u64_value(uint64_t number)
{
    return number >> SMALL_BITS == 0 ? number << TAG_BITS | U64_SMALL : host_u64_new(number);
}

bool bool_read(val value)
{
    return value == TRUE;
}

val bool_value(bool truth)
{
    return truth ? TRUE : FALSE;
}

static val place_of(const void *memory)
{
    return u32_value((uint32_t)(uintptr_t)memory);
}

/* Our symbols have only letters and _. */
val symbol(const char *name)
{
    uint32_t length = 0;
    val letters = 0;

    for (; name[length] != '\0'; length++) {
        char letter = name[length];

        letters = letters << LETTER_BITS | (val)(letter == '_'   ? 1
                                                 : letter >= 'a' ? letter - 'a' + 38
                                                                 : letter - 'A' + 12);
    }
    return length <= SMALL_SYMBOL_LENGTH_MAX ? letters << TAG_BITS | SYMBOL_SMALL
                                             : host_symbol_new(place_of(name), u32_value(length));
}

val address_check(val value)
{
    require((value & TAG_MASK) == ADDRESS, FAULT_BAD_ARGUMENT);
    return value;
}

val hash_check(val value)
{
    require(u32_read(host_bytes_length(value)) == HASH_BYTES, FAULT_BAD_ARGUMENT);
    return value;
}

static bool is_object(val value)
{
    return (value & TAG_MASK) >= 64;
}

/* The host refuses to compare two small values. */
bool is_same(val left, val right)
{
    return is_object(left) || is_object(right) ? host_compare(left, right) == 0 : left == right;
}

val vec_of(const val *items, uint32_t count)
{
    return host_vec_pack(place_of(items), u32_value(count));
}

uint32_t vec_length(val vec)
{
    return u32_read(host_vec_length(vec));
}

val vec_at(val vec, uint32_t index)
{
    return host_vec_get(vec, u32_value(index));
}

val struct_pack(const struct name *names, const val *members, uint32_t count)
{
    return host_map_pack(place_of(names), place_of(members), u32_value(count));
}

void struct_unpack(val map, const struct name *names, val *out_members, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        out_members[i] = VOID;
    host_map_unpack(map, place_of(names), place_of(out_members), u32_value(count));
}
