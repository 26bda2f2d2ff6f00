/* The digests that a wallet signs for messages: EIP-191 text, and EIP-712 typed data. */
#ifndef TALLYROD_EVM_MESSAGE_H
#define TALLYROD_EVM_MESSAGE_H

#include "codec/field.h"
#include "crypto/hash.h"

/* personal_sign. */
struct hash eip191_digest(struct bytes message);
struct bytes eip191_preimage(struct arena *arena, struct bytes message);

/* What is signed, from the two hashes of typed data. */
struct hash eip712_digest(struct hash domain_separator, struct hash message);

/* Each type's hash covers all the types it uses, so without these the work would grow as the square of the input. */
enum { EIP712_TYPES_MAX = 64, EIP712_MEMBERS_MAX = 64, EIP712_TYPE_BYTES_MAX = 2048 };

struct eip712 {
    struct hash digest;
    struct hash domain_separator;
    struct hash message;
    /* The primary type with those it uses, as encodeType gives it: "Mail(Person from,…)Person(…)". With the
     * separator, it says exactly which contract would accept the signature, and as what. */
    const char *encoded_type;
};

/* Hashes the {types, primaryType, domain, message} of eth_signTypedData_v4. If `types` lacks EIP712Domain, it is made
 * from the domain's keys. Integers are read as field_u256 reads them (with a sign, for intN), and addresses as
 * field_address does, so a caller that reads `message` with those sees what was hashed. A member that is missing or
 * out of range, a key of the message or domain that its type does not name (and which would go unsigned), or a type
 * or member whose name is no identifier, is ERR_INPUT. Time and memory stay in proportion to the input. */
MUST_USE enum status eip712_hash(struct field typed_data, struct eip712 *out, struct error *error);
struct bytes eip712_preimage(struct arena *arena, const struct eip712 *hashed);

#endif
