/* The Merkle tree of RFC 6962, with proofs checked as RFC 9162 says. */
#ifndef TALLYROD_CRYPTO_MERKLE_H
#define TALLYROD_CRYPTO_MERKLE_H

#include "crypto/hash.h"

enum { MERKLE_PROOF_MAX = 65 };

struct merkle_head {
    uint64_t size;
    struct hash root;
};

struct merkle_proof {
    struct hash hashes[MERKLE_PROOF_MAX];
    size_t count;
};

struct hash merkle_leaf(struct arena *arena, struct bytes entry);
struct hash merkle_parent(struct hash left, struct hash right);

/* Wherever a tree is kept. `read` gives the root of the 2^level leaves that start at position << level. */
struct merkle_nodes {
    enum status (*read)(void *context, unsigned level, uint64_t position, struct hash *out, struct error *error);
    void *context;
};

/* Each is of the tree's first `size` leaves, which must be there. */
MUST_USE enum status merkle_root(struct merkle_nodes nodes, uint64_t size, struct hash *out, struct error *error);
MUST_USE enum status merkle_prove_inclusion(struct merkle_nodes nodes, uint64_t index, uint64_t size,
                                            struct merkle_proof *out, struct error *error);
/* `old_size` is from 1 to `size`. */
MUST_USE enum status merkle_prove_consistency(struct merkle_nodes nodes, uint64_t old_size, uint64_t size,
                                              struct merkle_proof *out, struct error *error);

bool merkle_includes(struct merkle_head head, uint64_t index, struct hash leaf, const struct merkle_proof *proof);
/* False for an empty `old`, about which a proof says nothing. */
bool merkle_extends(struct merkle_head head, struct merkle_head old, const struct merkle_proof *proof);

#endif
