/* A capsule: one claim, reduced to what is needed to test it. Its id is its hash, so equal claims are one capsule,
 * whoever sends them and whenever. Nothing in it is free text. */
#ifndef TALLYROD_EVIDENCE_CAPSULE_H
#define TALLYROD_EVIDENCE_CAPSULE_H

#include "evidence/terms.h"

enum { PARENTS_MAX = 16, INTERFACES_MAX = 16 };

enum claim_intent { CLAIM_EVALUATE, CLAIM_CERTIFY, CLAIM_REGISTER_TOOL, CLAIM_PERSIST };
enum lane { LANE_FAST, LANE_CANARY, LANE_HEAVY };
extern const char *const CLAIM_INTENT_NAMES[];
extern const char *const LANE_NAMES[];

bool claim_needs_holdout(enum claim_intent intent);

/* What an agent may say. The kernel fills in the rest of the capsule from the owner's settings. */
struct claim {
    enum claim_intent intent;
    struct hash artifact; /* its Keccak-256, as a job's deliverable is named */
    const char *topic;    /* a holdout's id or topic; or NULL */
    const char *profile;  /* or NULL */
    struct names interfaces;
    struct hash parents[PARENTS_MAX];
    size_t parent_count;
    int64_t job_id;         /* or 0 */
    struct bytes signature; /* the provider's, for an attempt at a job */
};

/* These two take a list, and keep it sorted and without repeats. */
MUST_USE enum status claim_add_parents(struct claim *claim, struct field list, struct error *error);
MUST_USE enum status claim_add_interfaces(struct claim *claim, struct field list, struct error *error);
/* Letters, digits and a few signs, up to NAME_BYTES_MAX. */
bool claim_is_name(const char *text);

/* A claim travels as a URL's query. Any other member is refused. */
json_t *claim_to_query(struct arena *arena, const struct claim *claim);
MUST_USE enum status claim_from_query(struct field query, struct claim *out, struct error *error);

struct capsule {
    struct claim claim; /* without its topic, profile and signature */
    struct hash topic;
    struct hash holdout; /* its commitment, or zeros */
    enum lane lane;
    int64_t buckets; /* 0 for pass or fail */
    enum admissibility admissibility;
};

json_t *capsule_to_json(struct arena *arena, const struct capsule *capsule);
MUST_USE enum status capsule_from_json(struct field root, struct capsule *out, struct error *error);
struct hash capsule_id(struct arena *arena, const struct capsule *capsule);

/* "pass-fail" gives 0, and "buckets-8" gives 8. */
MUST_USE enum status field_alphabet(struct field field, int64_t *out_buckets, struct error *error);
/* What its reply costs in a budget of bits. */
int64_t capsule_microbits(const struct capsule *capsule);

#endif
