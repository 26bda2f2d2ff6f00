/* SCVal: what Soroban's contracts take, give and store. All but a contract's instance can be read. */
#ifndef TALLYROD_STELLAR_VALUE_H
#define TALLYROD_STELLAR_VALUE_H

#include "codec/amount.h"
#include "stellar/address.h"

/* As SCValType numbers them. */
enum sc_type {
    SC_BOOL,
    SC_VOID,
    SC_ERROR,
    SC_U32,
    SC_I32,
    SC_U64,
    SC_I64,
    SC_TIMEPOINT,
    SC_DURATION,
    SC_U128,
    SC_I128,
    SC_U256,
    SC_I256,
    SC_BYTES,
    SC_STRING,
    SC_SYMBOL,
    SC_VEC,
    SC_MAP,
    SC_ADDRESS,
    SC_INSTANCE_KEY = 20,
    SC_NONCE_KEY,
};

struct sc_values {
    const struct sc_value *items;
    size_t count;
};

struct sc_value {
    enum sc_type type;
    struct bytes bytes;    /* of bytes, a string or a symbol; of any other that is no list, its XDR after the type */
    struct sc_values list; /* a vector's items; a map's keys and values in turn */
};

struct sc_value sc_u32(struct arena *arena, uint32_t number);
struct sc_value sc_u64(struct arena *arena, uint64_t number);
struct sc_value sc_hash(struct arena *arena, struct hash hash);
/* As an i128. One that is too large comes out negative, which no token takes. */
struct sc_value sc_amount(struct arena *arena, struct amount amount);
struct sc_value sc_address(struct arena *arena, struct stellar_address address);
/* These copy. A map's keys must be in rising order, which for symbols is that of their bytes. */
struct sc_value sc_bytes(struct arena *arena, struct bytes bytes);
struct sc_value sc_symbol(struct arena *arena, const char *name);
struct sc_value sc_list(struct arena *arena, enum sc_type type, const struct sc_value *items, size_t count);

#define SC_LIST(arena, type, ...)                                                                                      \
    sc_list((arena), (type), (const struct sc_value[]){__VA_ARGS__}, COUNT_OF(((const struct sc_value[]){__VA_ARGS__})))

/* False for another type, and for an amount that is negative. */
MUST_USE bool sc_to_amount(struct sc_value value, struct amount *out);
MUST_USE bool sc_to_address(struct sc_value value, struct stellar_address *out);
MUST_USE bool sc_to_number(struct sc_value value, uint64_t *out); /* of a u32 or a u64 */
MUST_USE bool sc_to_hash(struct sc_value value, struct hash *out);
/* Of a struct, which is a map from symbols. One that it does not have is a void. */
struct sc_value sc_member(struct sc_value map, const char *name);
bool sc_is_true(struct sc_value value);
bool sc_is_symbol(struct sc_value value, const char *name);

void sc_put(struct buffer *out, struct sc_value value);
struct bytes sc_encode(struct arena *arena, struct sc_value value);
struct sc_value sc_read(struct xdr *xdr);
MUST_USE enum status sc_decode(struct arena *arena, struct bytes bytes, struct sc_value *out, struct error *error);
/* With their count. */
void sc_put_all(struct buffer *out, struct sc_values values);
struct sc_values sc_read_all(struct xdr *xdr);

enum { SC_SYMBOL_BYTES_MAX = 32 };

/* Up to that many letters, digits and _. */
const char *sc_read_name(struct xdr *xdr);

#endif
