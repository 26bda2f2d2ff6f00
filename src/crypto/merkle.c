#include "crypto/merkle.h"

#include <string.h>

enum { LEAF_PREFIX = 0, NODE_PREFIX = 1 };

struct hash merkle_leaf(struct arena *arena, struct bytes entry)
{
    struct buffer hashed = {.arena = arena};

    *buffer_extend(&hashed, 1) = LEAF_PREFIX;
    buffer_append(&hashed, entry);
    return sha256(buffer_bytes(&hashed));
}

struct hash merkle_parent(struct hash left, struct hash right)
{
    uint8_t hashed[1 + 2 * sizeof left.bytes] = {NODE_PREFIX};

    memcpy(hashed + 1, left.bytes, sizeof left.bytes);
    memcpy(hashed + 1 + sizeof left.bytes, right.bytes, sizeof right.bytes);
    return sha256(BYTES_OF(hashed));
}

/* The leaves from `start` up to `end`. */
struct span {
    uint64_t start;
    uint64_t end;
};

static bool is_power_of_two(uint64_t number)
{
    return (number & (number - 1)) == 0;
}

/* After the largest power of two that is less than its length, which is at least 2. */
static uint64_t split(struct span span)
{
    return span.start + (UINT64_C(1) << (63 - __builtin_clzll(span.end - span.start - 1)));
}

static enum status root_of(struct merkle_nodes nodes, struct span span, struct hash *out, struct error *error)
{
    struct hash left;
    struct hash right;

    if (is_power_of_two(span.end - span.start)) {
        unsigned level = (unsigned)__builtin_ctzll(span.end - span.start);

        return nodes.read(nodes.context, level, span.start >> level, out, error);
    }
    TRY(root_of(nodes, (struct span){span.start, split(span)}, &left, error));
    TRY(root_of(nodes, (struct span){split(span), span.end}, &right, error));
    *out = merkle_parent(left, right);
    return OK;
}

enum status merkle_root(struct merkle_nodes nodes, uint64_t size, struct hash *out, struct error *error)
{
    *out = sha256((struct bytes){0});
    return size == 0 ? OK : root_of(nodes, (struct span){0, size}, out, error);
}

/* Both proofs are the siblings of a walk down to one leaf, the lowest first. That of consistency stops at the largest
 * subtree that ends with the leaf, and starts with its root unless that is the old tree's. */
static enum status prove(struct merkle_nodes nodes, struct span span, uint64_t leaf, bool is_of_consistency,
                         struct merkle_proof *proof, struct error *error)
{
    if (is_of_consistency && span.end == leaf + 1)
        return span.start == 0 ? OK : root_of(nodes, span, &proof->hashes[proof->count++], error);
    if (span.end - span.start == 1)
        return OK;

    struct span left = {span.start, split(span)};
    struct span right = {left.end, span.end};
    TRY(prove(nodes, leaf < left.end ? left : right, leaf, is_of_consistency, proof, error));
    return root_of(nodes, leaf < left.end ? right : left, &proof->hashes[proof->count++], error);
}

enum status merkle_prove_inclusion(struct merkle_nodes nodes, uint64_t index, uint64_t size, struct merkle_proof *out,
                                   struct error *error)
{
    INVARIANT(index < size);
    out->count = 0;
    return prove(nodes, (struct span){0, size}, index, false, out, error);
}

enum status merkle_prove_consistency(struct merkle_nodes nodes, uint64_t old_size, uint64_t size,
                                     struct merkle_proof *out, struct error *error)
{
    INVARIANT(old_size >= 1 && old_size <= size);
    out->count = 0;
    return prove(nodes, (struct span){0, size}, old_size - 1, true, out, error);
}

/* A node on its way up to the root. `left_root` takes in only the siblings on its left. */
struct climb {
    uint64_t position;
    uint64_t last_position;
    struct hash root;
    struct hash left_root;
};

static void rise(struct climb *climb)
{
    climb->position >>= 1;
    climb->last_position >>= 1;
}

static bool climb_to_root(struct climb *climb, const struct hash *siblings, size_t count)
{
    for (size_t i = 0; i < count; i++, rise(climb)) {
        if (climb->last_position == 0)
            return false;
        if (climb->position % 2 == 0 && climb->position != climb->last_position) {
            climb->root = merkle_parent(climb->root, siblings[i]);
            continue;
        }
        climb->root = merkle_parent(siblings[i], climb->root);
        climb->left_root = merkle_parent(siblings[i], climb->left_root);
        while (climb->position % 2 == 0)
            rise(climb);
    }
    return climb->last_position == 0;
}

bool merkle_includes(struct merkle_head head, uint64_t index, struct hash leaf, const struct merkle_proof *proof)
{
    struct climb climb = {index, head.size - 1, leaf, leaf};

    return index < head.size && climb_to_root(&climb, proof->hashes, proof->count) && hash_equal(climb.root, head.root);
}

bool merkle_extends(struct merkle_head head, struct merkle_head old, const struct merkle_proof *proof)
{
    if (old.size == 0 || old.size > head.size || (proof->count == 0) != (old.size == head.size))
        return false;
    if (old.size == head.size)
        return hash_equal(old.root, head.root);

    size_t taken = is_power_of_two(old.size) ? 0 : 1;
    struct hash start = taken == 0 ? old.root : proof->hashes[0];
    struct climb climb = {old.size - 1, head.size - 1, start, start};
    while (climb.position % 2 == 1)
        rise(&climb);
    return climb_to_root(&climb, proof->hashes + taken, proof->count - taken) &&
           hash_equal(climb.left_root, old.root) && hash_equal(climb.root, head.root);
}
