/* Stellar transactions of one operation: a call of a contract, the restoring of archived entries, or a new trustline.
 * Whatever else an envelope could hold, such as a memo or a second source, is refused and never skipped. */
#ifndef TALLYROD_STELLAR_TRANSACTION_H
#define TALLYROD_STELLAR_TRANSACTION_H

#include "stellar/authorization.h"

/* As OperationType numbers them. */
enum operation_type { OPERATION_CHANGE_TRUST = 6, OPERATION_INVOKE = 24, OPERATION_RESTORE = 26 };

struct stellar_operation {
    enum operation_type type;
    struct soroban_call call;
    const struct authorization *entries;
    size_t entry_count;
    struct stellar_asset trusted; /* with no limit */
    struct bytes host_function;   /* or empty: the XDR of one that is no call, and of its entries. It is never read */
};

/* SorobanTransactionData, which a simulation works out. */
struct resources {
    struct bytes xdr; /* empty if there are none */
    int64_t fee;
};

struct stellar_transaction {
    struct hash source;
    uint32_t fee; /* in stroops, with that of the resources */
    int64_t sequence;
    bool has_time_bounds;
    uint64_t first_s;
    uint64_t last_s; /* 0 for no end */
    struct stellar_operation operation;
    struct resources resources;
};

void stellar_operation_put(struct buffer *out, const struct stellar_operation *operation);
struct resources resources_read(struct xdr *xdr);

/* Its id, and what its source signs. */
struct hash stellar_transaction_hash(struct arena *arena, struct hash network,
                                     const struct stellar_transaction *transaction);
/* With no `key` it is unsigned, as for a simulation, or a payment that a facilitator will send. */
struct bytes stellar_envelope_encode(struct arena *arena, struct hash network,
                                     const struct stellar_transaction *transaction, const struct identity *key);
/* Any signatures are dropped, and not checked. */
MUST_USE enum status stellar_envelope_decode(struct arena *arena, struct bytes envelope,
                                             struct stellar_transaction *out, struct error *error);

/* A fee bump from where its inner envelope starts, or else the envelope itself. */
struct bytes stellar_envelope_unwrap(struct bytes envelope);
/* For an unwrapped envelope that anyone may have sent: its one call, whatever its sources, conditions and memo. */
MUST_USE bool stellar_envelope_find_call(struct arena *arena, struct bytes envelope, struct stellar_operation *out);

/* The keys of entries in the ledger. */
struct bytes ledger_key_of_account(struct arena *arena, struct hash account);
struct bytes ledger_key_of_nonce(struct arena *arena, struct stellar_address signer, uint64_t nonce);

#endif
