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

struct invocation {
    struct soroban_call call;
    const struct invocation *inner;
    size_t inner_count;
};

/* As SorobanCredentialsType numbers them. The last one's signature also covers the address. */
enum credentials { BY_SOURCE_ACCOUNT, BY_ADDRESS, BY_BOUND_ADDRESS };

struct authorization {
    enum credentials credentials;
    struct invocation root;

    /* The transaction's own signature stands for these, in an entry of its source's. */
    struct stellar_address address;
    uint64_t nonce;
    uint32_t last_ledger;
    struct sc_value signature;
};

void authorization_put(struct buffer *out, const struct authorization *entry);
struct authorization authorization_read(struct xdr *xdr);

/* What its address must sign. */
struct hash authorization_digest(struct arena *arena, struct hash network, const struct authorization *entry);
/* Fills in the signature: of an account by its own key; or of the vault, for an x402 line, by its task's orchestrator.
 */
void authorization_sign(struct arena *arena, struct hash network, struct authorization *entry, struct identity key);
void authorization_sign_line(struct arena *arena, struct hash network, struct authorization *entry,
                             struct identity orchestrator, struct hash task_id, uint32_t line);

#endif
