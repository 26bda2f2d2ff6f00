/* The address of an account or a contract, on either family of chains; and Ethereum's signatures, in the 65-byte form
 * that contracts take. */
#ifndef TALLYROD_EVM_ADDRESS_H
#define TALLYROD_EVM_ADDRESS_H

#include "crypto/key.h"
#include "stellar/address.h"

/* FAMILY_ANY is for reading what has been checked against its network, or will be. */
enum family { FAMILY_EVM, FAMILY_STELLAR, FAMILY_ANY };

/* These numbers are stored. */
enum address_kind { ADDRESS_EVM, ADDRESS_STELLAR_ACCOUNT, ADDRESS_STELLAR_CONTRACT };
enum { EVM_ADDRESS_BYTES = 20 };

/* All zeros is the EVM's zero address, which stands for none on either family. */
struct address {
    uint8_t key[32]; /* of which an EVM address takes the first 20 */
    uint8_t kind;
};

struct address_text {
    char text[57];
};

struct addresses {
    const struct address *items;
    size_t count;
};

bool addresses_have(struct addresses addresses, struct address address);

bool address_equal(struct address left, struct address right);
bool address_is_zero(struct address address);
enum family address_family(struct address address);
/* A view of it as it is stored: 20 bytes, or on Stellar 33. False for bytes that are neither. */
struct bytes address_bytes(const struct address *address);
MUST_USE bool address_from_bytes(struct bytes bytes, struct address *out);
/* For hashing: an EVM address as the ABI pads it, or a Stellar one's key. */
struct hash address_word(struct address address);
/* A muxed account cannot be held, and gives the zero address. */
struct address address_from_stellar(struct stellar_address address);
struct stellar_address address_to_stellar(struct address address);
struct address address_from_hash(struct hash hash); /* its last 20 bytes */
struct address address_from_public_key(struct public_key key);

/* With the EIP-55 checksum, or as a strkey. */
struct address_text address_format(struct address address);
/* An EVM address: all lower case, all upper case, or mixed case that passes the checksum, with any white space round
 * it. Otherwise ERR_INPUT with the code BAD_ADDRESS, and a detail that says what is wrong. */
MUST_USE enum status address_parse(const char *text, struct address *out, struct error *error);

MUST_USE enum status address_parse_on(enum family family, const char *text, struct address *out, struct error *error);

/* r, s, and a v of 27 or 28. */
struct bytes signature_encode(struct arena *arena, const struct signature *signature);
/* Who made that 65-byte signature. As strict as the contracts: a high s or another v is BAD_SIGNATURE. */
MUST_USE enum status address_recover(struct bytes signature, struct hash digest, struct address *out,
                                     struct error *error);

#endif
