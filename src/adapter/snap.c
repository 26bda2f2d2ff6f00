#include "adapter/snap.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "blob/blob.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "crypto/keccak.h"
#include "evidence/guest.h"
#include "evidence/predictions.h"

static enum status read_artifact(const struct adapter_settings *settings, struct field field, enum artifact_form form,
                                 struct bytes *out, struct error *error)
{
    const char *text;
    int fd;

    if (form == FORM_ARGUMENTS) {
        *out = bytes_from_text(json_canonical(field.arena, field.value));
        return OK;
    }
    TRY(field_text(field, &text, error));
    *out = bytes_from_text(text);
    if (form == FORM_BASE64 && !base64_decode_any(field.arena, text, out))
        return FAIL_FIELD(field, error, "is not base64");
    if (form != FORM_PATH)
        return OK;
    TRY(files_spool(settings->files, field.arena, text, &fd, error));
    return file_map(field.arena, fd, "the artifact", out, error);
}

static enum status find_holdout(const struct adapter_settings *settings, struct arena *arena, const char *name,
                                const char **out_id, struct error *error)
{
    struct field holdout;
    const char *path;

    TRY(kernel_path(arena, "holdouts", name, "", &path, error));
    TRY(kernel_request(settings->kernel, arena, "GET", path, NULL, &holdout, error));
    return field_text(field_get(holdout, "id"), out_id, error);
}

/* An agent's word can only choose among the owner's topics. Where there is one, it is not even read. */
static enum status choose_topic(const struct adapter_settings *settings, struct field wish, const char **out,
                                struct error *error)
{
    struct names allowed = settings->rules.holdouts;
    const char *name;

    if (allowed.count == 1) {
        *out = allowed.at[0];
        return OK;
    }
    TRY(field_short_text(wish, FREE_TEXT_BYTES_MAX, &name, error));

    enum status status = find_holdout(settings, wish.arena, name, out, error);
    if (status != ERR_INPUT && status != ERR_NOT_FOUND)
        TRY(status);
    for (size_t i = 0; status == OK && i < allowed.count; i++) {
        if (text_equal(allowed.at[i], *out))
            return OK;
    }
    if (status == OK && allowed.count == 0)
        return OK;
    return FAIL_FIELD(wish, error, "is not the id or the topic of a holdout that your owner has given you");
}

enum status snap_submission(const struct adapter_settings *settings, struct field arguments, struct snap *out,
                            struct error *error)
{
    struct field artifact = field_get(arguments, "artifact");
    struct field profile = field_get(arguments, "policy_profile");
    struct claim *claim = &out->claim;
    size_t forms = 0;
    size_t intent;

    *out = (struct snap){0};
    TRY(field_choice(field_get(arguments, "intent"), CLAIM_INTENT_NAMES, &intent, error));
    claim->intent = (enum claim_intent)intent;
    if (field_present(profile)) {
        TRY(field_text(profile, &claim->profile, error));
        if (!claim_is_name(claim->profile))
            return FAIL_FIELD(profile, error, "is not the name of a profile");
    }
    TRY(field_object(artifact, NULL, error));
    TRY(claim_add_parents(claim, field_get(artifact, "parents"), error));
    TRY(claim_add_interfaces(claim, field_get(artifact, "interfaces"), error));
    for (enum artifact_form form = FORM_TEXT; form < FORM_ARGUMENTS; form++) {
        struct field content = field_get(artifact, ARTIFACT_FORM_NAMES[form]);

        if (field_present(content) && forms++ == 0)
            TRY(read_artifact(settings, content, form, &out->artifact, error));
    }
    if (forms != 1)
        return FAIL_FIELD(artifact, error, "expected exactly one of path, text and base64");
    return claim_needs_holdout(claim->intent)
               ? choose_topic(settings, field_get(arguments, "topic_id"), &claim->topic, error)
               : OK;
}

static enum status declare(struct arena *arena, const char *tool, struct claim *claim, struct error *error)
{
    return claim_add_interfaces(claim, field_root(arena, json_make(arena, "[s]", tool), "the tool's name"), error);
}

enum status snap_call(const struct adapter_settings *settings, const struct tool_rule *rule, const char *tool,
                      struct field arguments, struct snap *out, struct error *error)
{
    struct field artifact = rule->form == FORM_ARGUMENTS ? arguments : field_get(arguments, rule->artifact_argument);

    *out = (struct snap){.claim = {.intent = rule->intent, .profile = rule->profile, .topic = rule->holdout}};
    if (claim_needs_holdout(rule->intent) && rule->holdout == NULL)
        TRY(choose_topic(settings, field_get(arguments, "topic_id"), &out->claim.topic, error));
    TRY(declare(arguments.arena, tool, &out->claim, error));
    TRY(read_artifact(settings, artifact, rule->form, &out->artifact, error));
    /* What cannot be verified is put to the owner, who approves this very call and not only its code. */
    if (rule->intent == CLAIM_REGISTER_TOOL && !guest_is_wasm(out->artifact))
        return read_artifact(settings, arguments, FORM_ARGUMENTS, &out->artifact, error);
    return OK;
}

enum status snap_definition(struct arena *arena, const char *tool, const json_t *definition, struct snap *out,
                            struct error *error)
{
    *out = (struct snap){{.intent = CLAIM_REGISTER_TOOL}, bytes_from_text(json_canonical(arena, definition))};
    return declare(arena, tool, &out->claim, error);
}

static enum status keep_for_owner(const struct adapter_settings *settings, struct arena *arena, struct hash capsule,
                                  struct bytes artifact, struct error *error)
{
    const char *folder = path_join(arena, settings->state_folder, "adapter/held");
    const char *path = path_join(arena, folder, hash_format(capsule).text);

    TRY(folder_create(folder, error));
    TRY(file_write(path, artifact, error));
    log_info("a capsule waits for the owner, and its artifact is in %s", path);
    return OK;
}

enum status snap_settle(const struct adapter_settings *settings, struct arena *arena, struct snap snap,
                        struct evidence_receipt *out, struct error *error)
{
    bool is_wasm = guest_is_wasm(snap.artifact) && snap.claim.intent != CLAIM_PERSIST;
    bool is_test = claim_needs_holdout(snap.claim.intent);
    int fd;

    if (is_test && !is_wasm)
        TRY_IN(predictions_strip(arena, snap.artifact, &snap.artifact, error), error, "the predictions");
    if (is_test || is_wasm)
        TRY(blob_spool_bytes(arena, snap.artifact, &fd, error));
    snap.claim.artifact = keccak256(snap.artifact);
    TRY(kernel_submit(settings->kernel, arena, &snap.claim, is_test || is_wasm ? &fd : NULL, out, error));
    return out->decision == DECISION_HELD ? keep_for_owner(settings, arena, out->capsule_id, snap.artifact, error) : OK;
}
