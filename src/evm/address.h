/* Ethereum addresses, and signatures in the 65-byte form that contracts take. */
#ifndef TALLYROD_EVM_ADDRESS_H
#define TALLYROD_EVM_ADDRESS_H

#include "crypto/key.h"

struct address {
    uint8_t bytes[20];
};

struct address_text {
    char text[43];
};

struct addresses {
    const struct address *items;
    size_t count;
};

bool addresses_have(struct addresses addresses, struct address address);

bool address_equal(struct address left, struct address right);
bool address_is_zero(struct address address);
struct address address_from_hash(struct hash hash); /* its last 20 bytes */
struct address address_from_public_key(struct public_key key);

/* With the EIP-55 checksum. */
struct address_text address_format(struct address address);
/* All lower case, all upper case, or mixed case that passes the checksum, with any white space round it.
 * Otherwise ERR_INPUT with the code BAD_ADDRESS, and a detail that says what is wrong. */
MUST_USE enum status address_parse(const char *text, struct address *out, struct error *error);

/* r, s, and a v of 27 or 28. */
struct bytes signature_encode(struct arena *arena, const struct signature *signature);
/* Who made that 65-byte signature. As strict as the contracts: a high s or another v is BAD_SIGNATURE. */
MUST_USE enum status address_recover(struct bytes signature, struct hash digest, struct address *out,
                                     struct error *error);

#endif
