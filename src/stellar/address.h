/* Stellar's addresses and assets: as strkeys (SEP-23), which people see, and as XDR. */
#ifndef TALLYROD_STELLAR_ADDRESS_H
#define TALLYROD_STELLAR_ADDRESS_H

#include "stellar/xdr.h"

/* As SCAddressType numbers them. Their strkeys start with G, C and M. */
enum stellar_kind { STELLAR_ACCOUNT, STELLAR_CONTRACT, STELLAR_MUXED };

struct stellar_address {
    enum stellar_kind kind;
    struct hash key;   /* an Ed25519 public key, or a contract's id */
    uint64_t muxed_id; /* which tells apart those who share an account; zero for the other kinds */
};

struct strkey {
    char text[70];
};

struct stellar_address stellar_account(struct hash public_key);

struct strkey stellar_address_format(struct stellar_address address);
/* With any white space round it. Otherwise ERR_INPUT, with the code BAD_ADDRESS, and a detail that says what is wrong
 * but never repeats the text, which may be a secret key. */
MUST_USE enum status stellar_address_parse(const char *text, struct stellar_address *out, struct error *error);

/* As an SCAddress. */
void stellar_address_put(struct buffer *out, struct stellar_address address);
struct stellar_address stellar_address_read(struct xdr *xdr);
/* As an AccountID. */
void stellar_key_put(struct buffer *out, struct hash public_key);
struct hash stellar_key_read(struct xdr *xdr);

/* Every classic asset's amounts have that many. */
enum { STELLAR_DECIMALS = 7, ASSET_CODE_BYTES_MAX = 12 };

struct stellar_asset {
    char code[ASSET_CODE_BYTES_MAX + 1]; /* empty for the lumen */
    struct hash issuer;
};

/* "native", or CODE:ISSUER. */
MUST_USE enum status stellar_asset_parse(const char *text, struct stellar_asset *out, struct error *error);
void stellar_asset_put(struct buffer *out, const struct stellar_asset *asset);
struct stellar_asset stellar_asset_read(struct xdr *xdr);

/* What every signature and contract id on a network is bound to. */
struct hash stellar_network_id(const char *passphrase);
/* The asset's built-in contract. */
struct stellar_address stellar_asset_contract(struct arena *arena, struct hash network,
                                              const struct stellar_asset *asset);

#endif
