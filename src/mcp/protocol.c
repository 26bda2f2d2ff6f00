#include "mcp/protocol.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "mcp/envelope.h"

#define META_PREFIX "io.modelcontextprotocol/"

enum { CACHE_MS = 3600 * 1000 };

/* Newest first. All but the first open with `initialize`. */
static const char *const VERSIONS[] = {STATELESS_VERSION, "2025-11-25", "2025-06-18"};

static json_t *list_versions(struct arena *arena)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++)
        json_push(list, json_make(arena, "s", VERSIONS[i]));
    return list;
}

static json_t *describe_server(const struct message *message)
{
    return json_make(message->arena, "{ss ss ss}", "name", message->toolbox->name, "title", message->toolbox->title,
                     "version", TALLYROD_VERSION);
}

static json_t *valid_text(struct arena *arena, const char *text)
{
    return json_make(arena, "s", text_from_bytes(arena, bytes_from_text(text)));
}

struct verdict message_refuse(const struct message *message, enum rpc_fault fault, const char *detail)
{
    json_t *reply = json_make(message->arena, "{ss sO* s{si sO}}", "jsonrpc", "2.0", "id", message->id, "error", "code",
                              (int)fault, "message", valid_text(message->arena, detail));

    return (struct verdict){.reply = reply, .fault = fault};
}

struct verdict message_check_version(const struct message *message, const char *version)
{
    for (size_t i = 0; i < COUNT_OF(VERSIONS); i++) {
        if (text_equal(version, VERSIONS[i]))
            return (struct verdict){0};
    }

    struct verdict verdict = message_refuse(message, FAULT_VERSION, "this server does not speak that version of MCP");
    json_put(json_object_get(verdict.reply, "error"), "data",
             json_make(message->arena, "{sO sO}", "supported", list_versions(message->arena), "requested",
                       valid_text(message->arena, version)));
    return verdict;
}

json_t *message_reply(const struct message *message, json_t *result)
{
    struct arena *arena = message->arena;

    if (message->is_stateless) {
        json_put(result, "resultType", json_make(arena, "s", "complete"));
        json_put(result, "_meta", json_make(arena, "{sO}", META_PREFIX "serverInfo", describe_server(message)));
    }
    return json_make(arena, "{ss sO sO}", "jsonrpc", "2.0", "id", message->id, "result", result);
}

json_t *toolbox_result(struct arena *arena, json_t *value)
{
    return json_make(arena, "{s[{ss ss}] sO}", "content", "type", "text", "text", json_compact(arena, value),
                     "structuredContent", value);
}

static json_t *meta_of(const struct message *message, const char *key)
{
    return json_object_get(json_object_get(message->parameters, "_meta"), key);
}

static struct verdict refuse_unparsed(struct message *message, struct bytes text, const char *cause)
{
    bool is_surrogate = strstr(cause, "invalid Unicode") != NULL;
    struct envelope envelope = {0};

    envelope_feed(&envelope, text);
    message->id = envelope_find_id(&envelope, message->arena, true);
    return message_refuse(message, FAULT_PARSE,
                          text_format(message->arena, "%s%s", cause,
                                      is_surrogate ? ", a lone surrogate, as when text is cut inside an emoji" : ""));
}

struct verdict message_read(struct arena *arena, const struct toolbox *toolbox, struct bytes text, struct message *out)
{
    struct error error;
    json_t *json;

    *out = (struct message){.arena = arena, .toolbox = toolbox, .method = ""};
    if (json_parse(arena, text, &json, &error) != OK)
        return refuse_unparsed(out, text, error.detail);

    json_t *id = json_object_get(json, "id");
    const char *method = json_string_value(json_object_get(json, "method"));

    if (method == NULL && (json_object_get(json, "result") != NULL || json_object_get(json, "error") != NULL))
        return (struct verdict){0};
    out->id = json_is_string(id) || json_is_integer(id) ? id : NULL;
    out->parameters = json_object_get(json, "params");
    if (method == NULL || !json_equal(json_object_get(json, "jsonrpc"), json_make(arena, "s", "2.0")))
        return message_refuse(out, FAULT_REQUEST, "expected one JSON-RPC 2.0 object with a method, and no batch");
    if (id != out->id)
        return message_refuse(out, FAULT_REQUEST, "id: expected text or a whole number");
    if (out->parameters != NULL && !json_is_object(out->parameters))
        return message_refuse(out, FAULT_REQUEST, "params: expected an object");
    out->method = method;
    out->version = json_string_value(meta_of(out, META_PREFIX "protocolVersion"));
    out->is_stateless = out->version != NULL && text_equal(out->version, STATELESS_VERSION);
    return (struct verdict){0};
}

static struct verdict answer(const struct message *message, json_t *result)
{
    return (struct verdict){.reply = message_reply(message, result)};
}

static struct verdict answer_cacheable(const struct message *message, json_t *result)
{
    if (message->is_stateless) {
        json_put(result, "ttlMs", json_make(message->arena, "i", message->toolbox->is_fixed ? CACHE_MS : 0));
        json_put(result, "cacheScope",
                 json_make(message->arena, "s", message->toolbox->is_fixed ? "public" : "private"));
    }
    return answer(message, result);
}

static struct verdict initialize(const struct message *message)
{
    const char *wanted = json_string_value(json_object_get(message->parameters, "protocolVersion"));
    const char *version = VERSIONS[1];

    if (wanted == NULL)
        return message_refuse(message, FAULT_PARAMETERS, "params.protocolVersion: expected text");
    for (size_t i = 1; i < COUNT_OF(VERSIONS); i++)
        version = text_equal(wanted, VERSIONS[i]) ? wanted : version;
    return answer(message,
                  json_make(message->arena, "{ss s{s{}} sO ss}", "protocolVersion", version, "capabilities", "tools",
                            "serverInfo", describe_server(message), "instructions", message->toolbox->instructions));
}

static struct verdict discover(const struct message *message)
{
    return answer_cacheable(message, json_make(message->arena, "{sO s{s{}} ss}", "supportedVersions",
                                               list_versions(message->arena), "capabilities", "tools", "instructions",
                                               message->toolbox->instructions));
}

static struct verdict ping(const struct message *message)
{
    return answer(message, json_make(message->arena, "{}"));
}

static struct verdict list_tools(const struct message *message)
{
    if (json_is_string(json_object_get(message->parameters, "cursor")))
        return message_refuse(message, FAULT_PARAMETERS, "params.cursor: the list has only one page");
    return answer_cacheable(message, json_make(message->arena, "{sO}", "tools",
                                               message->toolbox->describe(message->toolbox->context, message->arena)));
}

static struct verdict call_tool(const struct message *message)
{
    struct field parameters = field_root(message->arena, message->parameters, "params");
    struct field arguments = field_get(parameters, "arguments");
    struct tool_facts *tool = ARENA_NEW(message->arena, struct tool_facts, 1);
    struct error error;

    if (message->toolbox->find(message->toolbox->context, field_get(parameters, "name"), tool, &error) != OK ||
        (field_present(arguments) && field_object(arguments, NULL, &error) != OK))
        return message_refuse(message, FAULT_PARAMETERS, error.detail);
    return (struct verdict){.tool = tool};
}

static const struct {
    const char *name;
    struct verdict (*judge)(const struct message *message);
    bool in_handshake_versions;
    bool in_stateless_versions;
} METHODS[] = {
    {"initialize", initialize, true, false},    {"ping", ping, true, false},
    {"server/discover", discover, false, true}, {"tools/list", list_tools, true, true},
    {"tools/call", call_tool, true, true},
};

struct verdict message_judge(const struct message *message)
{
    if (message->id == NULL) {
        bool cancels = text_equal(message->method, "notifications/cancelled");

        return (struct verdict){.cancelled_id = cancels ? json_object_get(message->parameters, "requestId") : NULL};
    }
    if (message->version != NULL) {
        struct verdict verdict = message_check_version(message, message->version);

        if (verdict.reply != NULL)
            return verdict;
    }
    if (message->is_stateless && !json_is_object(meta_of(message, META_PREFIX "clientCapabilities")))
        return message_refuse(message, FAULT_PARAMETERS, "params._meta lacks " META_PREFIX "clientCapabilities");
    for (size_t i = 0; i < COUNT_OF(METHODS); i++) {
        if (text_equal(message->method, METHODS[i].name) &&
            (message->is_stateless ? METHODS[i].in_stateless_versions : METHODS[i].in_handshake_versions))
            return METHODS[i].judge(message);
    }
    return message_refuse(message, FAULT_METHOD,
                          text_format(message->arena, "there is no method %.64s in this version", message->method));
}
