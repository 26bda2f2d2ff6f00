/* The `types` of EIP-712 typed data, checked and resolved. For this folder alone. */
#ifndef TALLYROD_EVM_EIP712_TYPES_H
#define TALLYROD_EVM_EIP712_TYPES_H

#include "codec/field.h"
#include "crypto/hash.h"
#include "evm/abi_type.h"

#define EIP712_DOMAIN_TYPE "EIP712Domain"

/* An array if `element` is set, a struct if `structure` is, and otherwise `elementary`. */
struct eip712_type {
    const char *name; /* of the elementary type or struct */
    const struct eip712_type *element;
    size_t count; /* 0 if any number of elements will do */
    const struct eip712_struct *structure;
    struct abi_type elementary;
};

struct eip712_struct {
    const char *name;
    size_t member_count;
    const char **member_names; /* distinct, and NULL-terminated */
    const struct eip712_type **member_types;
    const char *definition; /* "Mail(Person from,string contents)" */
    uint64_t uses;          /* a bit for each struct that a member names, by its index */
    struct hash type_hash;
};

struct eip712_types {
    struct eip712_struct *structs; /* sorted by name */
    size_t count;
};

/* The result always has a domain type, which is made from the domain's keys if `types` has none. */
MUST_USE enum status eip712_types_read(struct field types, struct field domain, struct eip712_types *out,
                                       struct error *error);
/* NULL if there is none of that name. */
const struct eip712_struct *eip712_types_find(const struct eip712_types *types, const char *name);
/* The standard's encodeType. */
const char *eip712_types_encode(struct arena *arena, const struct eip712_types *types,
                                const struct eip712_struct *primary);
/* The members of EIP712Domain, for `types` that leave it out. */
json_t *eip712_domain_type(struct field domain);

#endif
