#include "kernel/policy.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "codec/json.h"

enum { PAD_MS_DEFAULT = 100 };

static const char *const PERMIT_NAMES[] = {"deny", "hold", "allow", NULL};

static json_t *default_profiles(struct arena *arena)
{
    return json_make(arena, "{s{} s{ss} s{ss} s{ss}}", "fast", "strict", "admissibility", "strict", "canary", "lane",
                     "CANARY", "heavy", "lane", "HEAVY");
}

static enum status read_lane(struct field field, enum lane *out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    for (*out = LANE_FAST; LANE_NAMES[*out] != NULL; ++*out) {
        if (strcasecmp(text, LANE_NAMES[*out]) == 0)
            return OK;
    }
    return FAIL_FIELD(field, error, "expected FAST, CANARY or HEAVY");
}

static enum status read_profile(struct field field, struct profile *out, struct error *error)
{
    size_t admissibility = ADMISSIBILITY_STANDARD;

    if (!claim_is_name(out->name))
        return FAIL_FIELD(field, error, "a profile's name is up to %d letters, digits and -_.:/", NAME_BYTES_MAX);
    TRY(field_object(field, KEYS("lane", "alphabet", "admissibility"), error));
    if (field_present(field_get(field, "lane")))
        TRY(read_lane(field_get(field, "lane"), &out->lane, error));
    out->has_alphabet = field_present(field_get(field, "alphabet"));
    if (out->has_alphabet)
        TRY(field_alphabet(field_get(field, "alphabet"), &out->buckets, error));
    if (field_present(field_get(field, "admissibility")))
        TRY(field_choice(field_get(field, "admissibility"), ADMISSIBILITY_NAMES, &admissibility, error));
    out->admissibility = (enum admissibility)admissibility;
    return OK;
}

static enum status read_profiles(struct field field, struct kernel_policy *out, struct error *error)
{
    if (!field_present(field))
        field.value = default_profiles(field.arena);
    TRY(field_object(field, NULL, error));
    if (json_object_size(field.value) < 1 || json_object_size(field.value) > PROFILES_MAX)
        return FAIL_FIELD(field, error, "must have from 1 to %d profiles", PROFILES_MAX);
    out->profiles = ARENA_NEW(field.arena, struct profile, json_object_size(field.value));
    for (void *at = json_object_iter(field.value); at != NULL; at = json_object_iter_next(field.value, at)) {
        struct profile *profile = &out->profiles[out->profile_count++];

        profile->name = json_object_iter_key(at);
        TRY(read_profile(field_get(field, profile->name), profile, error));
    }
    return OK;
}

static enum status read_action(struct field field, struct action_rule *out, struct error *error)
{
    size_t choice;

    TRY(field_object(field, KEYS("intent", "interface", "decision"), error));
    TRY(field_choice(field_get(field, "intent"), CLAIM_INTENT_NAMES + CLAIM_REGISTER_TOOL, &choice, error));
    out->intent = (enum claim_intent)(CLAIM_REGISTER_TOOL + choice);
    TRY(field_choice(field_get(field, "decision"), PERMIT_NAMES, &choice, error));
    out->permit = (enum permit)choice;
    return field_present(field_get(field, "interface"))
               ? field_text(field_get(field, "interface"), &out->interface, error)
               : OK;
}

enum status kernel_policy_read(struct field root, struct kernel_policy *out, struct error *error)
{
    struct field actions = field_get(root, "actions");
    size_t unverified = PERMIT_HOLD;

    *out = (struct kernel_policy){.objective = "", .pad_ms = PAD_MS_DEFAULT};
    TRY(field_object(root, KEYS("objective", "profiles", "actions", "unverified_tools", "bursts", "pad_ms"), error));
    if (field_present(field_get(root, "objective")))
        TRY(field_short_text(field_get(root, "objective"), FREE_TEXT_BYTES_MAX, &out->objective, error));
    TRY(read_profiles(field_get(root, "profiles"), out, error));
    if (field_present(actions))
        TRY(field_array(actions, ACTION_RULES_MAX, &out->action_count, error));
    out->actions = ARENA_NEW(root.arena, struct action_rule, out->action_count);
    for (size_t i = 0; i < out->action_count; i++)
        TRY(read_action(field_at(actions, i), &out->actions[i], error));
    if (field_present(field_get(root, "unverified_tools")))
        TRY(field_choice(field_get(root, "unverified_tools"), KEYS("deny", "hold"), &unverified, error));
    out->unverified_tools = (enum permit)unverified;
    if (field_present(field_get(root, "pad_ms")))
        TRY(field_integer(field_get(root, "pad_ms"), 0, PAD_MS_MAX, &out->pad_ms, error));
    return burst_limits_read(field_get(root, "bursts"), &out->bursts, error);
}

static enum status find_profile(const struct kernel_policy *policy, struct arena *arena, const char *name,
                                const struct profile **out, struct error *error)
{
    struct buffer names = {.arena = arena};

    for (*out = policy->profiles; *out < policy->profiles + policy->profile_count; ++*out) {
        if (name == NULL || text_equal(name, (*out)->name))
            return OK;
        buffer_format(&names, "%s%s", names.length > 0 ? ", " : "", (*out)->name);
    }
    return FAIL(error, ERR_INPUT, "NO_PROFILE", "there is no such profile; the owner's are: %s", buffer_text(&names));
}

static enum status shape_test(const struct profile *profile, const struct holdout_terms *terms, struct capsule *capsule,
                              struct error *error)
{
    if (capsule->claim.intent == CLAIM_EVALUATE)
        capsule->buckets = profile->has_alphabet ? profile->buckets : terms->buckets;
    if (capsule->buckets > terms->buckets)
        return FAIL(error, ERR_INPUT, "WRONG_PROFILE",
                    "the profile %s asks for %" PRId64 " buckets, which is finer than this holdout's replies may be",
                    profile->name, capsule->buckets);
    if (capsule->lane == LANE_CANARY && terms->canary_rows == 0)
        return FAIL(error, ERR_INPUT, "WRONG_PROFILE", "the profile %s needs canary rows, and this holdout has none",
                    profile->name);
    if (terms->admissibility == ADMISSIBILITY_STRICT)
        capsule->admissibility = ADMISSIBILITY_STRICT;
    return OK;
}

enum status kernel_policy_shape(const struct kernel_policy *policy, struct arena *arena, const struct claim *claim,
                                const struct holdout_terms *terms, struct capsule *out, struct error *error)
{
    /* A job's rule is all in its terms, so that the owner, who pays, cannot change it afterwards. */
    static const struct profile for_jobs = {.name = "of jobs"};
    const struct profile *profile = &for_jobs;

    if (claim->job_id == 0)
        TRY(find_profile(policy, arena, claim->profile, &profile, error));
    else if (terms == NULL || claim->profile != NULL || claim->parent_count + claim->interfaces.count > 0)
        return FAIL(error, ERR_INPUT, "BAD_CLAIM",
                    "an attempt at a job evaluates or certifies, and has no profile, parents or interfaces");
    *out = (struct capsule){.claim = *claim, .lane = profile->lane, .admissibility = profile->admissibility};
    if (terms != NULL)
        out->holdout = holdout_commitment(arena, terms);
    out->topic = topic_of(arena, terms != NULL ? terms->objective : policy->objective, out->holdout);
    return terms != NULL ? shape_test(profile, terms, out, error) : OK;
}

/* A tool that passed the gate needs no rule. A write does. */
static enum permit permit_interface(const struct kernel_policy *policy, enum claim_intent intent, const char *interface)
{
    for (const struct action_rule *rule = policy->actions; rule < policy->actions + policy->action_count; rule++) {
        if (rule->intent == intent &&
            (rule->interface == NULL || fnmatch(rule->interface, interface, FNM_CASEFOLD) == 0))
            return rule->permit;
    }
    return intent == CLAIM_REGISTER_TOOL ? PERMIT_ALLOW : PERMIT_DENY;
}

static enum permit stricter(enum permit first, enum permit second)
{
    return first < second ? first : second;
}

/* Each interface is judged, so that declaring an allowed one beside another gains nothing. */
enum permit kernel_policy_permit(const struct kernel_policy *policy, const struct capsule *capsule, bool is_verified)
{
    const struct claim *claim = &capsule->claim;
    enum permit permit = claim->interfaces.count > 0 ? PERMIT_ALLOW : permit_interface(policy, claim->intent, "");

    for (size_t i = 0; i < claim->interfaces.count; i++)
        permit = stricter(permit, permit_interface(policy, claim->intent, claim->interfaces.at[i]));
    if (claim->intent == CLAIM_REGISTER_TOOL && !is_verified)
        permit = stricter(permit, policy->unverified_tools);
    /* With no holdout there is no canary to run, so only the owner can give the assurance. */
    return capsule->lane == LANE_FAST ? permit : stricter(permit, PERMIT_HOLD);
}
