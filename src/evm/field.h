/* Ethereum's types in JSON: readers as in codec/field.h. */
#ifndef TALLYROD_EVM_FIELD_H
#define TALLYROD_EVM_FIELD_H

#include "codec/field.h"
#include "evm/address.h"
#include "evm/u256.h"

/* These two take EVM addresses alone. */
MUST_USE enum status field_address(struct field field, struct address *out, struct error *error);
MUST_USE enum status field_addresses(struct field list, size_t count_max, struct addresses *out, struct error *error);
MUST_USE enum status field_address_on(enum family family, struct field field, struct address *out, struct error *error);
MUST_USE enum status field_addresses_on(enum family family, struct field list, size_t count_max, struct addresses *out,
                                        struct error *error);
json_t *addresses_to_json(struct arena *arena, struct addresses addresses);
MUST_USE enum status field_hash(struct field field, struct hash *out, struct error *error);
MUST_USE enum status field_base64(struct field field, struct bytes *out, struct error *error);
/* Text as for u256_parse, or a whole JSON number from 0 to 2^53 - 1. */
MUST_USE enum status field_u256(struct field field, struct u256 *out, struct error *error);
/* The same with an optional minus sign, from -2^255 to 2^255 - 1, in two's complement. */
MUST_USE enum status field_i256(struct field field, struct u256 *out, struct error *error);
/* As field_u256, for a block number, a time, a nonce or gas: at most 2^62, so that adding a smaller one cannot
 * overflow. */
MUST_USE enum status field_quantity(struct field field, int64_t *out, struct error *error);

#endif
