#include "adapter/rules.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "http/client.h"

enum { COMMAND_WORDS_MAX = 64, VARIABLES_MAX = 64, SERVER_NAME_BYTES_MAX = 24 };

const char *const ARTIFACT_FORM_NAMES[] = {"text", "base64", "path", NULL};

static enum status read_optional(struct field object, const char *key, const char **out, struct error *error)
{
    return field_present(field_get(object, key)) ? field_text(field_get(object, key), out, error) : OK;
}

static enum status read_command(struct field field, const char *const **out, struct error *error)
{
    size_t count;

    TRY(field_array(field, COMMAND_WORDS_MAX, &count, error));
    if (count == 0)
        return FAIL_FIELD(field, error, "is empty");

    const char **words = ARENA_NEW(field.arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        TRY(field_text(field_at(field, i), &words[i], error));
    *out = words;
    return OK;
}

static enum status read_server(struct field field, struct server_spec *out, struct error *error)
{
    size_t length = strspn(out->name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-");
    struct field url = field_get(field, "url");

    if (length == 0 || length > SERVER_NAME_BYTES_MAX || out->name[length] != '\0')
        return FAIL_FIELD(field, error, "a server's name is up to %d letters, digits and hyphens",
                          SERVER_NAME_BYTES_MAX);
    TRY(field_object(field, field_present(url) ? KEYS("url", "token_env") : KEYS("command", "env", "url"), error));
    if (!field_present(url)) {
        TRY(field_names(field_get(field, "env"), VARIABLES_MAX, &out->passed_variables, error));
        return read_command(field_get(field, "command"), &out->command, error);
    }
    TRY(field_text(url, &out->url, error));
    TRY_FIELD(http_url_parse(field.arena, out->url, &(const char *){NULL}, error), url, error);
    return read_optional(field, "token_env", &out->token_variable, error);
}

static enum status read_servers(struct field field, struct adapter_rules *out, struct error *error)
{
    if (!field_present(field))
        return OK;
    TRY(field_object(field, NULL, error));
    if (json_object_size(field.value) > SERVERS_MAX)
        return FAIL_FIELD(field, error, "has more than the limit of %d servers", SERVERS_MAX);
    out->servers = ARENA_NEW(field.arena, struct server_spec, json_object_size(field.value));
    for (void *at = json_object_iter(field.value); at != NULL; at = json_object_iter_next(field.value, at)) {
        struct server_spec *server = &out->servers[out->server_count++];

        server->name = json_object_iter_key(at);
        TRY(read_server(field_get(field, server->name), server, error));
    }
    return OK;
}

static enum status read_artifact(struct field field, struct tool_rule *out, struct error *error)
{
    out->form = FORM_ARGUMENTS;
    if (!field_present(field) && !claim_needs_holdout(out->intent))
        return OK;
    TRY(field_object(field, ARTIFACT_FORM_NAMES, error));
    if (out->intent == CLAIM_PERSIST)
        return FAIL_FIELD(field, error, "a write is judged with all of its arguments, so it names none");
    if (json_object_size(field.value) != 1)
        return FAIL_FIELD(field, error, "expected one of text, base64 and path, with the name of an argument");
    for (out->form = FORM_TEXT; json_object_get(field.value, ARTIFACT_FORM_NAMES[out->form]) == NULL;)
        out->form++;
    if (out->form == FORM_PATH && out->intent == CLAIM_REGISTER_TOOL)
        return FAIL_FIELD(field, error,
                          "a file can change after it has passed the gate, so a tool must come in the call");
    return field_text(field_get(field, ARTIFACT_FORM_NAMES[out->form]), &out->artifact_argument, error);
}

static enum status read_treatment(struct field field, struct tool_rule *out, struct error *error)
{
    size_t choice;

    TRY(field_choice(field, KEYS("pass", "deny"), &choice, error));
    out->treatment = choice == 0 ? CALL_PASSES : CALL_IS_DENIED;
    return OK;
}

static enum status read_rule(struct field field, struct tool_rule *out, struct error *error)
{
    bool is_plain = field_present(field_get(field, "action"));
    size_t intent = CLAIM_PERSIST;

    TRY(field_object(field,
                     is_plain ? KEYS("tool", "action")
                              : KEYS("tool", "action", "intent", "profile", "holdout", "artifact", "name"),
                     error));
    TRY(field_text(field_get(field, "tool"), &out->pattern, error));
    if (is_plain)
        return read_treatment(field_get(field, "action"), out, error);
    TRY(read_optional(field, "profile", &out->profile, error));
    if (out->profile == NULL || field_present(field_get(field, "intent")))
        TRY(field_choice(field_get(field, "intent"), CLAIM_INTENT_NAMES, &intent, error));
    out->treatment = CALL_IS_CAPSULE;
    out->intent = (enum claim_intent)intent;
    TRY(read_optional(field, "holdout", &out->holdout, error));
    TRY(read_optional(field, "name", &out->name_argument, error));
    if ((out->holdout != NULL && !claim_needs_holdout(out->intent)) ||
        (out->name_argument != NULL && out->intent != CLAIM_REGISTER_TOOL))
        return FAIL_FIELD(field, error, "`holdout` goes with evaluate and certify, and `name` with register-tool");
    return read_artifact(field_get(field, "artifact"), out, error);
}

enum status adapter_rules_read(struct field root, struct adapter_rules *out, struct error *error)
{
    struct field rules = field_get(root, "rules");

    *out = (struct adapter_rules){0};
    TRY(field_object(root, KEYS("servers", "rules", "otherwise", "holdouts"), error));
    TRY(read_servers(field_get(root, "servers"), out, error));
    TRY(field_names(field_get(root, "holdouts"), ADAPTER_HOLDOUTS_MAX, &out->holdouts, error));
    if (field_present(rules))
        TRY(field_array(rules, TOOL_RULES_MAX, &out->rule_count, error));
    out->rules = ARENA_NEW(root.arena, struct tool_rule, out->rule_count + 1);
    for (size_t i = 0; i < out->rule_count; i++)
        TRY(read_rule(field_at(rules, i), &out->rules[i], error));
    if (field_present(field_get(root, "otherwise")))
        TRY(read_treatment(field_get(root, "otherwise"), &out->rules[out->rule_count], error));
    return OK;
}

const struct tool_rule *adapter_rules_find(const struct adapter_rules *rules, const char *tool)
{
    const struct tool_rule *rule = rules->rules;

    while (rule->pattern != NULL && fnmatch(rule->pattern, tool, FNM_CASEFOLD) != 0)
        rule++;
    return rule;
}
