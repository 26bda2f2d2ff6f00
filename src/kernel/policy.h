/* The owner's rules for a kernel, as docs/evidence.md describes their file. No I/O. */
#ifndef TALLYROD_KERNEL_POLICY_H
#define TALLYROD_KERNEL_POLICY_H

#include "evidence/capsule.h"
#include "kernel/bursts.h"

enum { PROFILES_MAX = 64, ACTION_RULES_MAX = 256, PAD_MS_MAX = 60000 };

enum permit { PERMIT_DENY, PERMIT_HOLD, PERMIT_ALLOW };

struct profile {
    const char *name;
    enum lane lane;
    bool has_alphabet; /* or else it is the holdout's */
    int64_t buckets;
    enum admissibility admissibility;
};

struct action_rule {
    enum claim_intent intent;
    const char *interface; /* a shell pattern; or NULL, for any */
    enum permit permit;
};

struct kernel_policy {
    const char *objective; /* for the topic of capsules that have no holdout */
    struct profile *profiles;
    size_t profile_count;
    struct action_rule *actions;
    size_t action_count;
    enum permit unverified_tools;
    struct burst_limits bursts;
    int64_t pad_ms;
};

/* An empty object gives the defaults. */
MUST_USE enum status kernel_policy_read(struct field root, struct kernel_policy *out, struct error *error);

/* Fills in what the claim may not choose. `terms` is NULL for a claim that needs no holdout. */
MUST_USE enum status kernel_policy_shape(const struct kernel_policy *policy, struct arena *arena,
                                         const struct claim *claim, const struct holdout_terms *terms,
                                         struct capsule *out, struct error *error);

/* For a capsule with no holdout. `is_verified` says that it is a tool which has passed the gate. */
enum permit kernel_policy_permit(const struct kernel_policy *policy, const struct capsule *capsule, bool is_verified);

#endif
