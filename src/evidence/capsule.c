#include "evidence/capsule.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "evidence/mark.h"
#include "evm/field.h"

#define PASS_OR_FAIL "pass-fail"
#define IN_BUCKETS "buckets-"

const char *const CLAIM_INTENT_NAMES[] = {"evaluate", "certify", "register-tool", "persist", NULL};
const char *const LANE_NAMES[] = {"FAST", "CANARY", "HEAVY", NULL};

bool claim_needs_holdout(enum claim_intent intent)
{
    return intent == CLAIM_EVALUATE || intent == CLAIM_CERTIFY;
}

bool claim_is_name(const char *text)
{
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:/");

    return length > 0 && length <= NAME_BYTES_MAX && text[length] == '\0';
}

static int compare_hashes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct hash));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

enum status claim_add_parents(struct claim *claim, struct field list, struct error *error)
{
    size_t count = 0;

    if (field_present(list))
        TRY(field_array(list, PARENTS_MAX - claim->parent_count, &count, error));
    for (size_t i = 0; i < count; i++) {
        struct hash parent;

        TRY(field_hash(field_at(list, i), &parent, error));
        if (bsearch(&parent, claim->parents, claim->parent_count, sizeof parent, compare_hashes) == NULL)
            claim->parents[claim->parent_count++] = parent;
        qsort(claim->parents, claim->parent_count, sizeof parent, compare_hashes);
    }
    return OK;
}

enum status claim_add_interfaces(struct claim *claim, struct field list, struct error *error)
{
    struct names *all = &claim->interfaces;
    struct names more;

    TRY(field_names(list, INTERFACES_MAX - all->count, &more, error));
    all->at = all->at != NULL ? all->at : ARENA_NEW(list.arena, const char *, INTERFACES_MAX);
    for (size_t i = 0; i < more.count; i++) {
        if (!claim_is_name(more.at[i]))
            return FAIL_FIELD(field_at(list, i), error, "expected a name made of letters, digits and -_.:/");
        if (bsearch(&more.at[i], all->at, all->count, sizeof *all->at, compare_texts) == NULL)
            all->at[all->count++] = more.at[i];
        qsort(all->at, all->count, sizeof *all->at, compare_texts);
    }
    return OK;
}

static json_t *parents_to_json(struct arena *arena, const struct claim *claim)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < claim->parent_count; i++)
        json_push(list, json_make(arena, "s", hash_format(claim->parents[i]).text));
    return list;
}

/* NULL for an empty list. */
static const char *join(struct arena *arena, const json_t *list)
{
    struct buffer text = {.arena = arena};

    for (size_t i = 0; i < json_array_size(list); i++)
        buffer_format(&text, "%s%s", i > 0 ? "," : "", json_string_value(json_array_get(list, i)));
    return text.length > 0 ? buffer_text(&text) : NULL;
}

static struct field split(struct field field)
{
    json_t *list = json_make(field.arena, "[]");

    for (const char *at = json_string_value(field.value); at != NULL && *at != '\0'; at += *at == ',') {
        size_t length = strcspn(at, ",");

        json_push(list, json_make(field.arena, "s%", at, length));
        at += length;
    }
    field.value = list;
    return field;
}

static json_t *job_to_json(struct arena *arena, const struct claim *claim)
{
    return claim->job_id != 0 ? json_make(arena, "I", (json_int_t)claim->job_id) : json_null();
}

json_t *claim_to_query(struct arena *arena, const struct claim *claim)
{
    return json_make(arena, "{ss ss ss* ss* ss* ss* sO ss*}", "intent", CLAIM_INTENT_NAMES[claim->intent], "artifact",
                     hash_format(claim->artifact).text, "topic", claim->topic, "profile", claim->profile, "interfaces",
                     join(arena, names_to_json(arena, claim->interfaces)), "parents",
                     join(arena, parents_to_json(arena, claim)), "job", job_to_json(arena, claim), "signature",
                     claim->signature.length > 0 ? hex_encode(arena, claim->signature) : NULL);
}

static enum status read_core(struct field root, struct claim *out, struct error *error)
{
    size_t intent;

    *out = (struct claim){0};
    TRY(field_choice(field_get(root, "intent"), CLAIM_INTENT_NAMES, &intent, error));
    out->intent = (enum claim_intent)intent;
    if (field_present(field_get(root, "job")))
        TRY(field_integer(field_get(root, "job"), 1, INT64_MAX, &out->job_id, error));
    return field_hash(field_get(root, "artifact"), &out->artifact, error);
}

enum status claim_from_query(struct field query, struct claim *out, struct error *error)
{
    TRY(field_object(query, KEYS("intent", "artifact", "topic", "profile", "interfaces", "parents", "job", "signature"),
                     error));
    TRY(read_core(query, out, error));
    if (field_present(field_get(query, "topic")))
        TRY(field_short_text(field_get(query, "topic"), FREE_TEXT_BYTES_MAX, &out->topic, error));
    if (field_present(field_get(query, "profile")))
        TRY(field_short_text(field_get(query, "profile"), NAME_BYTES_MAX, &out->profile, error));
    if (field_present(field_get(query, "signature")))
        TRY(field_hex(field_get(query, "signature"), &out->signature, error));
    TRY(claim_add_interfaces(out, split(field_get(query, "interfaces")), error));
    return claim_add_parents(out, split(field_get(query, "parents")), error);
}

json_t *capsule_to_json(struct arena *arena, const struct capsule *capsule)
{
    const struct claim *claim = &capsule->claim;
    const char *alphabet =
        capsule->buckets > 0 ? text_format(arena, IN_BUCKETS "%" PRId64, capsule->buckets) : PASS_OR_FAIL;

    return json_make(arena, "{ss ss sO sO sO ss ss? ss ss? ss}", "intent", CLAIM_INTENT_NAMES[claim->intent],
                     "artifact", hash_format(claim->artifact).text, "interfaces",
                     names_to_json(arena, claim->interfaces), "parents", parents_to_json(arena, claim), "job",
                     job_to_json(arena, claim), "topic", hash_format(capsule->topic).text, "holdout",
                     hash_is_zero(capsule->holdout) ? NULL : hash_format(capsule->holdout).text, "lane",
                     LANE_NAMES[capsule->lane], "alphabet", hash_is_zero(capsule->holdout) ? NULL : alphabet,
                     "admissibility", ADMISSIBILITY_NAMES[capsule->admissibility]);
}

enum status field_alphabet(struct field field, int64_t *out_buckets, struct error *error)
{
    const char *text;

    *out_buckets = 0;
    TRY(field_text(field, &text, error));
    if (text_equal(text, PASS_OR_FAIL) ||
        (text_starts_with(text, IN_BUCKETS) &&
         text_to_integer(text + strlen(IN_BUCKETS), 2, BUCKETS_MAX, out_buckets, error) == OK))
        return OK;
    return FAIL_FIELD(field, error, "expected " PASS_OR_FAIL ", or from " IN_BUCKETS "2 to " IN_BUCKETS "%d",
                      BUCKETS_MAX);
}

enum status capsule_from_json(struct field root, struct capsule *out, struct error *error)
{
    size_t choice;

    *out = (struct capsule){0};
    TRY(read_core(root, &out->claim, error));
    TRY(claim_add_interfaces(&out->claim, field_get(root, "interfaces"), error));
    TRY(claim_add_parents(&out->claim, field_get(root, "parents"), error));
    TRY(field_hash(field_get(root, "topic"), &out->topic, error));
    if (claim_needs_holdout(out->claim.intent)) {
        TRY(field_hash(field_get(root, "holdout"), &out->holdout, error));
        TRY(field_alphabet(field_get(root, "alphabet"), &out->buckets, error));
    }
    TRY(field_choice(field_get(root, "lane"), LANE_NAMES, &choice, error));
    out->lane = (enum lane)choice;
    TRY(field_choice(field_get(root, "admissibility"), ADMISSIBILITY_NAMES, &choice, error));
    out->admissibility = (enum admissibility)choice;
    return OK;
}

struct hash capsule_id(struct arena *arena, const struct capsule *capsule)
{
    return json_digest(arena, capsule_to_json(arena, capsule));
}

int64_t capsule_microbits(const struct capsule *capsule)
{
    return alphabet_microbits((capsule->buckets > 0 ? capsule->buckets : 2) * (capsule->lane == LANE_CANARY ? 2 : 1));
}
