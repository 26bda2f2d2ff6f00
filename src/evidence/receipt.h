/* A receipt: one entry of a kernel's log, with the proof that it is there, under a signed checkpoint.
 *
 *   {"entry": {…}, "index": 7, "inclusion": [BASE64…], "checkpoint": "…"}
 *
 * The leaf is the entry in RFC 8785's form. No number in it has a fraction. */
#ifndef TALLYROD_EVIDENCE_RECEIPT_H
#define TALLYROD_EVIDENCE_RECEIPT_H

#include "crypto/merkle.h"
#include "evidence/capsule.h"

/* What an entry about a capsule can say. */
enum decision {
    DECISION_SEALED,    /* charged, and about to be run */
    DECISION_SETTLED,   /* run, with a reply */
    DECISION_ALLOWED,   /* it has no holdout, and may be carried out */
    DECISION_HELD,      /* for the owner */
    DECISION_THROTTLED, /* it may be sent again later */
    DECISION_REFUSED,
    DECISION_REVOKED,
    DECISION_TAINTED, /* an ancestor was revoked */
};
extern const char *const DECISION_NAMES[];

/* The codes of the refusals on which a program acts. */
#define REFUSAL_BAD_PREDICTIONS "BAD_PREDICTIONS"
#define REFUSAL_INADMISSIBLE "INADMISSIBLE"
#define REFUSAL_OVERDRAFT "OVERDRAFT"
#define REFUSAL_FROZEN "HOLDOUT_FROZEN"
#define REFUSAL_RETIRED "HOLDOUT_RETIRED"
#define REFUSAL_DENIED "DENIED_BY_OWNER"

struct evidence_receipt {
    json_t *json; /* with no member but those that were verified */
    struct field entry;
    struct merkle_head head;

    bool is_of_capsule; /* the rest is set only then */
    struct hash capsule_id;
    struct capsule capsule;
    enum decision decision;
    const char *code;   /* of a refusal or a hold; or empty */
    const char *detail; /* the same */
    json_t *reply;      /* once settled */
    bool is_certified;
};

json_t *receipt_make(struct arena *arena, json_t *entry, uint64_t index, const struct merkle_proof *inclusion,
                     const char *checkpoint);
/* Needs nothing but the kernel's key. A fault is ERR_CONFLICT, with the code BAD_RECEIPT. */
MUST_USE enum status receipt_verify(struct arena *arena, json_t *json, const char *key, struct evidence_receipt *out,
                                    struct error *error);
/* OK if it was settled or allowed. Anything else becomes the error that a command ends with. */
MUST_USE enum status receipt_check_done(const struct evidence_receipt *receipt, struct error *error);

json_t *proof_to_json(struct arena *arena, const struct merkle_proof *proof);
MUST_USE enum status field_proof(struct field list, struct merkle_proof *out, struct error *error);

#endif
