/* Canonical JSON, Merkle proofs and pass marks. */
#include "codec/json.h"
#include "evidence/mark.h"
#include "evidence/receipt.h"
#include "evm/field.h"
#include "probe.h"

static enum status canonical(struct field request, json_t *reply, struct error *error)
{
    const char *text;
    json_t *value;

    TRY(field_text(field_get(request, "text"), &text, error));
    TRY(json_parse(request.arena, bytes_from_text(text), &value, error));
    reply_text(reply, "text", json_canonical(request.arena, value));
    return OK;
}

static enum status pass_mark(struct field request, json_t *reply, struct error *error)
{
    struct mark_rule rule;

    TRY(field_integer(field_get(request, "rows"), 1, HOLDOUT_ROWS_MAX, &rule.rows, error));
    TRY(field_baseline(field_get(request, "baseline"), &rule.baseline, error));
    TRY(field_alpha(field_get(request, "alpha"), &rule.alpha, error));
    TRY(field_integer(field_get(request, "bits"), 0, BUDGET_BITS_MAX, &rule.bits, error));
    TRY(field_integer(field_get(request, "attempts"), 1, ATTEMPTS_MAX, &rule.attempts, error));
    json_put(reply, "mark", json_make(request.arena, "I", (json_int_t)mark_find(rule)));
    return OK;
}

static enum status read_size(struct field field, uint64_t *out, struct error *error)
{
    struct hash word;

    TRY(field_hash(field, &word, error));
    *out = 0;
    for (size_t i = sizeof word.bytes - sizeof *out; i < sizeof word.bytes; i++)
        *out = *out << 8 | word.bytes[i];
    return OK;
}

/* Sizes come as 32-byte words, since some are past what JSON holds. `first` is the index, or the old size. */
static enum status merkle_check(struct field request, json_t *reply, struct error *error)
{
    struct merkle_proof proof;
    struct merkle_head head;
    struct merkle_head first;
    bool is_inclusion;

    TRY(field_bool(field_get(request, "is_inclusion"), &is_inclusion, error));
    TRY(read_size(field_get(request, "size"), &head.size, error));
    TRY(field_hash(field_get(request, "root"), &head.root, error));
    TRY(read_size(field_get(request, "first"), &first.size, error));
    TRY(field_hash(field_get(request, "first_hash"), &first.root, error));
    TRY(field_proof(field_get(request, "proof"), &proof, error));
    json_put(reply, "holds",
             json_boolean(is_inclusion ? merkle_includes(head, first.size, first.root, &proof)
                                       : merkle_extends(head, first, &proof)));
    return OK;
}

/* Each leaf is its own index, as one byte. */
static enum status read_node(void *arena, unsigned level, uint64_t position, struct hash *out, struct error *error)
{
    uint8_t entry = (uint8_t)position;
    struct hash halves[2];

    if (level == 0) {
        *out = merkle_leaf(arena, (struct bytes){&entry, 1});
        return OK;
    }
    TRY(read_node(arena, level - 1, 2 * position, &halves[0], error));
    TRY(read_node(arena, level - 1, 2 * position + 1, &halves[1], error));
    *out = merkle_parent(halves[0], halves[1]);
    return OK;
}

static enum status merkle_prove(struct field request, json_t *reply, struct error *error)
{
    struct merkle_nodes nodes = {read_node, request.arena};
    struct merkle_proof proof;
    struct hash root;
    int64_t index;
    int64_t size;

    TRY(field_integer(field_get(request, "size"), 1, UINT8_MAX, &size, error));
    TRY(field_integer(field_get(request, "index"), 0, size - 1, &index, error));
    TRY(merkle_root(nodes, (uint64_t)size, &root, error));
    reply_hex(reply, "root", BYTES_OF(root.bytes));
    TRY(merkle_prove_inclusion(nodes, (uint64_t)index, (uint64_t)size, &proof, error));
    json_put(reply, "inclusion", proof_to_json(request.arena, &proof));
    TRY(merkle_prove_consistency(nodes, (uint64_t)index + 1, (uint64_t)size, &proof, error));
    json_put(reply, "consistency", proof_to_json(request.arena, &proof));
    return OK;
}

const struct operation evidence_operations[] = {
    {"canonical", canonical},
    {"pass_mark", pass_mark},
    {"merkle_check", merkle_check},
    {"merkle_prove", merkle_prove},
    {0},
};
