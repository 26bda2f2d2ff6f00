#include "evidence/receipt.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/checkpoint.h"
#include "crypto/hmac.h"
#include "evidence/score.h"

const char *const DECISION_NAMES[] = {"sealed",  "settled", "allowed", "held", "throttled",
                                      "refused", "revoked", "tainted", NULL};

json_t *proof_to_json(struct arena *arena, const struct merkle_proof *proof)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < proof->count; i++)
        json_push(list, json_make(arena, "s", base64_encode(arena, BYTES_OF(proof->hashes[i].bytes))));
    return list;
}

enum status field_proof(struct field list, struct merkle_proof *out, struct error *error)
{
    TRY(field_array(list, MERKLE_PROOF_MAX, &out->count, error));
    for (size_t i = 0; i < out->count; i++) {
        struct bytes bytes;
        const char *text;

        TRY(field_text(field_at(list, i), &text, error));
        if (!base64_decode(list.arena, text, &bytes) || bytes.length != sizeof out->hashes[i].bytes)
            return FAIL_FIELD(field_at(list, i), error, "expected a hash in base64");
        memcpy(out->hashes[i].bytes, bytes.data, bytes.length);
    }
    return OK;
}

json_t *receipt_make(struct arena *arena, json_t *entry, uint64_t index, const struct merkle_proof *inclusion,
                     const char *checkpoint)
{
    return json_make(arena, "{sO sI sO ss}", "entry", entry, "index", (json_int_t)index, "inclusion",
                     proof_to_json(arena, inclusion), "checkpoint", checkpoint);
}

static const char *text_or_empty(struct field object, const char *key)
{
    const char *text = json_string_value(field_get(object, key).value);

    return text != NULL ? text : "";
}

static enum status read_capsule(struct evidence_receipt *receipt, struct error *error)
{
    struct field entry = receipt->entry;
    size_t decision;

    TRY(capsule_from_json(field_get(entry, "capsule"), &receipt->capsule, error));
    TRY(field_choice(field_get(entry, "decision"), DECISION_NAMES, &decision, error));
    receipt->capsule_id = capsule_id(entry.arena, &receipt->capsule);
    receipt->decision = (enum decision)decision;
    receipt->code = text_or_empty(entry, "code");
    receipt->detail = text_or_empty(entry, "detail");
    receipt->reply = field_get(entry, "reply").value;
    receipt->is_certified = receipt->decision == DECISION_SETTLED && reply_certifies(receipt->reply);
    return OK;
}

static enum status verify(struct field root, const char *key, struct evidence_receipt *out, struct error *error)
{
    struct arena *arena = root.arena;
    struct merkle_proof inclusion;
    const char *checkpoint;
    int64_t index;

    *out = (struct evidence_receipt){.entry = field_get(root, "entry")};
    TRY(field_object(root, KEYS("entry", "index", "inclusion", "checkpoint"), error));
    TRY(field_object(out->entry, NULL, error));
    TRY(field_integer(field_get(root, "index"), 0, INT64_MAX, &index, error));
    TRY(field_proof(field_get(root, "inclusion"), &inclusion, error));
    TRY(field_text(field_get(root, "checkpoint"), &checkpoint, error));
    TRY(checkpoint_verify(arena, key, checkpoint, &out->head, error));

    struct hash leaf = merkle_leaf(arena, bytes_from_text(json_canonical(arena, out->entry.value)));
    if (!merkle_includes(out->head, (uint64_t)index, leaf, &inclusion))
        return FAIL(error, ERR_INPUT, "BAD_RECEIPT", "its entry is not in the log that the checkpoint signs");
    out->json = receipt_make(arena, out->entry.value, (uint64_t)index, &inclusion, checkpoint);
    out->is_of_capsule = field_present(field_get(out->entry, "capsule"));
    return out->is_of_capsule ? read_capsule(out, error) : OK;
}

enum status receipt_verify(struct arena *arena, json_t *json, const char *key, struct evidence_receipt *out,
                           struct error *error)
{
    TRY(checkpoint_check_key(arena, key, error));
    if (verify(field_root(arena, json, ""), key, out, error) != OK)
        return FAIL(error, ERR_CONFLICT, "BAD_RECEIPT", "the receipt does not verify: %s", error->detail);
    return OK;
}

static enum status status_of_refusal(const char *code)
{
    if (text_equal(code, REFUSAL_BAD_PREDICTIONS) || text_equal(code, REFUSAL_INADMISSIBLE))
        return ERR_INPUT;
    return text_equal(code, REFUSAL_DENIED) ? ERR_DENIED : ERR_CONFLICT;
}

enum status receipt_check_done(const struct evidence_receipt *receipt, struct error *error)
{
    switch (receipt->decision) {
    case DECISION_SETTLED:
    case DECISION_ALLOWED: return OK;
    case DECISION_SEALED: return FAIL(error, ERR_PENDING, "RUNNING", "the capsule is being run");
    case DECISION_HELD:
        error_set(error, ERR_PENDING, receipt->code, "%s", receipt->detail);
        error_set_hint(error, "send it again once the owner has run `tallyrod evidence approve %s`",
                       hash_format(receipt->capsule_id).text);
        return ERR_PENDING;
    case DECISION_THROTTLED:
    case DECISION_REFUSED:
    case DECISION_REVOKED:
    case DECISION_TAINTED: return FAIL(error, status_of_refusal(receipt->code), receipt->code, "%s", receipt->detail);
    }
    UNREACHABLE();
}
