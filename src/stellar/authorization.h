/* Soroban's authorisation entries: an address's consent to one call, and to the calls that that makes in its name.
 * An entry that would let a contract be created cannot be read, so nobody here ever consents to one. */
#ifndef TALLYROD_STELLAR_AUTHORIZATION_H
#define TALLYROD_STELLAR_AUTHORIZATION_H

#include "crypto/identity.h"
#include "stellar/value.h"

struct soroban_call {
    struct stellar_address contract;
    const char *function;
    struct sc_values arguments;
};

void soroban_call_put(struct buffer *out, const struct soroban_call *call);
struct soroban_call soroban_call_read(struct xdr *xdr);

bool soroban_call_equal(struct arena *arena, struct soroban_call left, struct soroban_call right);

struct call_tree {
    struct soroban_call call;
    const struct call_tree *inner;
    size_t inner_count;
};

/* As SorobanCredentialsType numbers them. The last one's signature also covers the address. */
enum credentials { BY_SOURCE_ACCOUNT, BY_ADDRESS, BY_BOUND_ADDRESS };

struct authorization {
    enum credentials credentials;
    struct call_tree root;

    /* The transaction's own signature stands for these, in an entry of its source's. */
    struct stellar_address address;
    uint64_t nonce;
    uint32_t last_ledger;
    struct sc_value signature;
};

void authorization_put(struct buffer *out, const struct authorization *entry);
struct authorization authorization_read(struct xdr *xdr);

/* What its address signs the SHA-256 of. It is what a wallet's signAuthEntry takes (SEP-43). */
struct bytes authorization_preimage(struct arena *arena, struct hash network, const struct authorization *entry);
/* The entry has an address only if it is BY_BOUND_ADDRESS. */
MUST_USE enum status authorization_read_preimage(struct arena *arena, struct bytes preimage, struct hash *out_network,
                                                 struct authorization *out, struct error *error);
/* The signature is that of the account's own key. */
void authorization_set_signature(struct arena *arena, struct authorization *entry, struct bytes signature);

/* The vault's entry for an x402 line is signed by the task's orchestrator, over this in place of the entry's digest. */
struct hash authorization_line_digest(struct arena *arena, struct hash digest, struct hash task_id, uint32_t line);
void authorization_set_line_signature(struct arena *arena, struct authorization *entry, struct hash task_id,
                                      uint32_t line, struct bytes signature);

/* What a wallet's signMessage signs (SEP-53). */
struct hash stellar_message_digest(struct arena *arena, struct bytes message);

#endif
