/* The adapter's tools, and its checks on the calls that it relays. Whatever goes wrong, a call is not relayed. */
#include "adapter/adapter.h"

#include <string.h>

#include "adapter/pins.h"
#include "adapter/server.h"
#include "adapter/snap.h"
#include "adapter/words.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"

struct link {
    const char *prefix; /* of its tools' names */
    struct server *server;
    struct pins pins;
};

struct adapter {
    const struct adapter_settings *settings;
    struct link *links;
    size_t link_count;
};

static const struct link *find_link(const struct adapter *adapter, const char *tool)
{
    for (size_t i = 0; i < adapter->link_count; i++) {
        if (text_starts_with(tool, adapter->links[i].prefix))
            return &adapter->links[i];
    }
    return NULL;
}

static const char *name_of(const json_t *definition)
{
    return json_string_value(json_object_get(definition, "name"));
}

/* NULL if the server has no such tool. */
static enum status find_definition(const struct link *link, struct arena *arena, const char *name, const json_t **out,
                                   struct error *error)
{
    json_t *tools;

    *out = NULL;
    TRY(server_list_tools(link->server, arena, &tools, error));
    for (size_t i = 0; i < json_array_size(tools) && *out == NULL; i++)
        *out = text_equal(name_of(json_array_get(tools, i)), name) ? json_array_get(tools, i) : NULL;
    return OK;
}

static json_t *describe(void *context, struct arena *arena)
{
    const struct adapter *adapter = context;
    json_t *list = json_make(arena, "[O]", words_describe_tool(arena, &adapter->settings->rules));

    for (const struct link *link = adapter->links; link < adapter->links + adapter->link_count; link++) {
        struct error error;
        json_t *tools;

        if (server_list_tools(link->server, arena, &tools, &error) != OK) {
            log_failure(&error, "its tools are left out");
            continue;
        }
        for (size_t i = 0; i < json_array_size(tools); i++) {
            json_t *tool = json_array_get(tools, i);
            const char *name = text_format(arena, "%s%s", link->prefix, name_of(tool));
            const struct tool_rule *rule = adapter_rules_find(&adapter->settings->rules, name);

            json_put(tool, "name", json_make(arena, "s", name));
            (void)json_object_del(tool, "execution"); /* tasks are not relayed */
            if (rule->treatment == CALL_IS_CAPSULE && claim_needs_holdout(rule->intent))
                (void)json_object_del(tool, "outputSchema"); /* the answer is a receipt */
            if (rule->treatment != CALL_IS_DENIED)
                json_push(list, tool);
        }
    }
    return list;
}

static enum status find(void *adapter, struct field name, struct tool_facts *out, struct error *error)
{
    *out = (struct tool_facts){.title = "Waiting for the tool"};
    TRY(field_text(name, &out->name, error));
    if (!text_equal(out->name, SETTLEMENT_TOOL) && find_link(adapter, out->name) == NULL)
        return FAIL_FIELD(name, error, "there is no such tool");
    return OK;
}

struct clearance {
    bool may_run;
    bool has_receipt;
    struct evidence_receipt receipt;
};

static enum status clear_capsule(const struct adapter *adapter, struct arena *arena, struct snap snap,
                                 struct clearance *out, struct error *error)
{
    *out = (struct clearance){0};
    TRY(snap_settle(adapter->settings, arena, snap, &out->receipt, error));
    out->has_receipt = true;
    out->may_run = out->receipt.decision == DECISION_ALLOWED;
    return OK;
}

/* `parent` is zeros, or the capsule of the tool that this call would change. */
static enum status clear_call(const struct adapter *adapter, const char *tool, struct field arguments,
                              struct hash parent, struct clearance *out, struct error *error)
{
    const struct tool_rule *rule = adapter_rules_find(&adapter->settings->rules, tool);
    struct snap snap;

    *out = (struct clearance){.may_run = rule->treatment == CALL_PASSES};
    if (rule->treatment == CALL_IS_DENIED)
        return FAIL(error, ERR_DENIED, REFUSAL_DENIED, "your owner's rules deny this tool");
    if (out->may_run)
        return OK;
    TRY(snap_call(adapter->settings, rule, tool, arguments, &snap, error));
    if (!hash_is_zero(parent))
        snap.claim.parents[snap.claim.parent_count++] = parent;
    return clear_capsule(adapter, arguments.arena, snap, out, error);
}

static enum status check_standing(const struct adapter *adapter, struct arena *arena, struct hash capsule,
                                  struct clearance *out, struct error *error)
{
    *out = (struct clearance){0};
    TRY(kernel_fetch_receipt(adapter->settings->kernel, arena, "GET",
                             text_format(arena, "/capsules/%s", hash_format(capsule).text), &out->receipt, error));
    out->has_receipt = true;
    out->may_run = out->receipt.decision == DECISION_ALLOWED && hash_equal(out->receipt.capsule_id, capsule);
    return OK;
}

/* A tool may run only as its owner had it, or as a capsule admitted it which still stands. */
static enum status clear_tool(const struct adapter *adapter, const struct link *link, struct arena *arena,
                              const char *tool, struct clearance *out, struct error *error)
{
    const char *name = tool + strlen(link->prefix);
    const json_t *definition;
    struct snap snap;
    struct pin pin;

    *out = (struct clearance){0};
    TRY(find_definition(link, arena, name, &definition, error));
    if (definition == NULL)
        return FAIL(error, ERR_INPUT, "NO_TOOL", "the server has no such tool");
    TRY(pins_read(link->pins, arena, name, &pin, error));
    if (hash_equal(pin.definition, json_digest(arena, definition))) {
        out->may_run = hash_is_zero(pin.capsule);
        return out->may_run ? OK : check_standing(adapter, arena, pin.capsule, out, error);
    }
    TRY(snap_definition(arena, tool, definition, &snap, error));
    TRY(clear_capsule(adapter, arena, snap, out, error));
    pin = (struct pin){json_digest(arena, definition), out->receipt.capsule_id};
    return out->may_run ? pins_write(link->pins, arena, name, pin, error) : OK;
}

static enum status pin_new_tool(const struct link *link, struct arena *arena, const char *name, struct hash capsule,
                                struct error *error)
{
    const json_t *definition;

    TRY(find_definition(link, arena, name, &definition, error));
    return definition == NULL
               ? OK
               : pins_write(link->pins, arena, name, (struct pin){json_digest(arena, definition), capsule}, error);
}

static enum status relay(const struct adapter *adapter, const char *tool, struct field arguments, json_t **out,
                         struct error *error)
{
    const char *name_argument = adapter_rules_find(&adapter->settings->rules, tool)->name_argument;
    const struct link *link = find_link(adapter, tool);
    struct arena *arena = arguments.arena;
    const char *registered = NULL;
    struct clearance clearance;
    struct pin replaced = {0};

    TRY(clear_tool(adapter, link, arena, tool, &clearance, error));
    if (clearance.may_run && name_argument != NULL) {
        TRY(field_text(field_get(arguments, name_argument), &registered, error));
        TRY(pins_read(link->pins, arena, registered, &replaced, error));
    }
    if (clearance.may_run)
        TRY(clear_call(adapter, tool, arguments, replaced.capsule, &clearance, error));
    if (!clearance.may_run) {
        *out = words_receipt(arena, &clearance.receipt);
        return OK;
    }
    TRY(server_call_tool(link->server, arena, tool + strlen(link->prefix), arguments.value, out, error));
    if (clearance.has_receipt)
        json_put(*out, "_meta", json_make(arena, "{sO}", "tallyrod/receipt", clearance.receipt.json));
    if (registered == NULL || json_is_true(json_object_get(*out, "isError")))
        return OK;
    return pin_new_tool(link, arena, registered, clearance.receipt.capsule_id, error);
}

static enum status submit(const struct adapter *adapter, struct field arguments, json_t **out, struct error *error)
{
    struct evidence_receipt receipt;
    struct snap snap;

    TRY(snap_submission(adapter->settings, arguments, &snap, error));
    TRY(snap_settle(adapter->settings, arguments.arena, snap, &receipt, error));
    *out = words_receipt(arguments.arena, &receipt);
    return OK;
}

static json_t *run(void *adapter, const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct field arguments =
        field_root(arena, json_is_object(invocation->arguments) ? invocation->arguments : json_make(arena, "{}"), "");
    struct error error;
    json_t *result;

    if ((text_equal(invocation->name, SETTLEMENT_TOOL)
             ? submit(adapter, arguments, &result, &error)
             : relay(adapter, invocation->name, arguments, &result, &error)) == OK)
        return result;
    log_failure(&error, "%.64s", invocation->name);
    return words_failure(arena, &error);
}

static enum status clear_hooked(const struct adapter *adapter, struct field body, struct clearance *out,
                                struct error *error)
{
    struct field arguments = field_get(body, "arguments");
    const char *tool;
    struct snap snap;

    TRY(field_text(field_get(body, "tool"), &tool, error));
    TRY(field_object(arguments, NULL, error));
    if (!text_equal(tool, SETTLEMENT_TOOL))
        return clear_call(adapter, tool, arguments, (struct hash){{0}}, out, error);
    TRY(snap_submission(adapter->settings, arguments, &snap, error));
    return clear_capsule(adapter, body.arena, snap, out, error);
}

/* A failure is an answer too, since many frameworks go on with a call whose hook has failed. */
static json_t *check(void *adapter, struct field body)
{
    struct clearance clearance;
    struct error error;

    if (clear_hooked(adapter, body, &clearance, &error) == OK)
        return json_make(body.arena, "{sb sO? sn}", "allow", clearance.may_run, "receipt",
                         clearance.has_receipt ? clearance.receipt.json : NULL, "error");
    log_failure(&error, "a hook's check");
    return json_make(body.arena, "{sb sn sO}", "allow", false, "receipt", "error", words_problem(body.arena, &error));
}

static enum status open_link(struct arena *arena, const struct adapter_settings *settings,
                             const struct server_spec *spec, struct link *out, struct error *error)
{
    json_t *tools;

    out->prefix = text_format(arena, "%s" TOOL_SEPARATOR, spec->name);
    TRY(server_open(arena, spec, settings->kernel.http, settings->kernel.token, &out->server, error));
    TRY(server_list_tools(out->server, arena, &tools, error));
    return pins_open(arena, settings->state_folder, spec->name, tools, &out->pins, error);
}

/* A misspelt pattern would let through the very calls that it was written for. */
static void warn_of_idle_rules(struct adapter *adapter, struct arena *arena)
{
    const struct adapter_rules *rules = &adapter->settings->rules;
    bool *is_used = ARENA_NEW(arena, bool, rules->rule_count + 1);
    json_t *tools = describe(adapter, arena);

    for (size_t i = 0; i < json_array_size(tools); i++)
        is_used[adapter_rules_find(rules, name_of(json_array_get(tools, i))) - rules->rules] = true;
    for (size_t i = 0; adapter->link_count > 0 && i < rules->rule_count; i++) {
        if (!is_used[i] && rules->rules[i].treatment != CALL_IS_DENIED)
            log_warning("the rule for \"%s\" is not the first to fit any of the servers' tools",
                        rules->rules[i].pattern);
    }
}

enum status adapter_open(struct arena *arena, const struct adapter_settings *settings, struct toolbox *out,
                         struct error *error)
{
    struct adapter *adapter = ARENA_NEW(arena, struct adapter, 1);

    *adapter = (struct adapter){settings, ARENA_NEW(arena, struct link, settings->rules.server_count),
                                settings->rules.server_count};
    stop_on_signals();
    for (size_t i = 0; i < adapter->link_count; i++)
        TRY(open_link(arena, settings, &settings->rules.servers[i], &adapter->links[i], error));
    warn_of_idle_rules(adapter, arena);
    *out = (struct toolbox){"tallyrod-adapter",
                            "Tallyrod adapter",
                            ADAPTER_INSTRUCTIONS,
                            adapter->link_count == 0,
                            adapter,
                            describe,
                            find,
                            run,
                            words_failure,
                            check};
    return OK;
}
