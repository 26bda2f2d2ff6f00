#include "adapter/words.h"

#include "base/text.h"
#include "codec/json.h"
#include "mcp/toolbox.h"

const char ADAPTER_INSTRUCTIONS[] =
    "Your work is tested on secret data, and some of your actions need your owner's leave. Each such step is a "
    "capsule, "
    "and its answer is a signed receipt. In it, entry.decision is settled (see entry.reply), allowed, held, throttled "
    "or refused. Send a held or throttled capsule again later, unchanged: that is free. Every new reply spends a "
    "budget "
    "that nothing renews, and overdrawing it freezes the test, so submit only work that you believe in.";

static json_t *text_schema(struct arena *arena, const char *description)
{
    return json_make(arena, "{ss ss}", "type", "string", "description", description);
}

static json_t *list_schema(struct arena *arena, const char *description)
{
    return json_make(arena, "{ss s{ss} ss}", "type", "array", "items", "type", "string", "description", description);
}

static json_t *artifact_schema(struct arena *arena)
{
    return json_make(
        arena, "{ss ss s{sO sO sO sO sO}}", "type", "object", "description",
        "A Wasm module; or predictions, as CSV or JSON Lines with the columns id and prediction; or what is to be "
        "written. Give one of path, text and base64.",
        "properties", "path", text_schema(arena, "A file in the folder that your owner named."), "text",
        text_schema(arena, "Its contents."), "base64", text_schema(arena, "Its bytes."), "parents",
        list_schema(arena, "The capsule_id of each earlier capsule that this one builds on."), "interfaces",
        list_schema(arena, "The names of the tools that it uses or changes."));
}

json_t *words_describe_tool(struct arena *arena, const struct adapter_rules *rules)
{
    json_t *intent = text_schema(
        arena, "evaluate asks how good it is, as coarsely as the test allows; certify asks for pass or fail; "
               "register-tool asks whether it may become a tool; persist asks whether it may be kept.");
    const char *topic = "The id or the topic of the holdout, to evaluate or certify.";

    json_put(intent, "enum",
             names_to_json(arena, (struct names){(const char **)CLAIM_INTENT_NAMES, CLAIM_PERSIST + 1}));
    if (rules->holdouts.count > 0)
        topic = text_format(arena, "%s Yours: %s.", topic, json_compact(arena, names_to_json(arena, rules->holdouts)));
    return json_make(
        arena, "{ss ss ss s{ss s{sO sO sO sO} s[ss]} s{sb sb sb}}", "name", SETTLEMENT_TOOL, "title",
        "Submit work for settlement", "description",
        "Has an artifact judged, and returns a signed receipt. There is never a score or an error text from "
        "the run. Sending the same again is free.",
        "inputSchema", "type", "object", "properties", "artifact", artifact_schema(arena), "intent", intent, "topic_id",
        text_schema(arena, topic), "policy_profile",
        text_schema(arena, "One of your owner's profiles. The first, if it is left out."), "required", "artifact",
        "intent", "annotations", "readOnlyHint", false, "idempotentHint", true, "openWorldHint", false);
}

static json_t *error_result(struct arena *arena, const json_t *value)
{
    return json_make(arena, "{s[{ss ss}] sb}", "content", "type", "text", "text", json_canonical(arena, value),
                     "isError", true);
}

json_t *words_receipt(struct arena *arena, const struct evidence_receipt *receipt)
{
    struct error undone;

    return receipt_check_done(receipt, &undone) == OK ? toolbox_result(arena, receipt->json)
                                                      : error_result(arena, receipt->json);
}

json_t *words_problem(struct arena *arena, const struct error *error)
{
    bool is_own = error->status == ERR_INPUT || error->status == ERR_TOO_LARGE || error->status == ERR_NOT_FOUND ||
                  error->status == ERR_DENIED || error_is(error, "NO_SANDBOX") || error_is(error, "TOO_MANY_CALLS") ||
                  error_is(error, "SERVER_FAILED");

    return json_make(arena, "{ss ss}", "code", is_own ? error->code : "UNAVAILABLE", "detail",
                     is_own ? error->detail
                            : "the kernel or the tool's server gave no usable answer; your owner's log says why");
}

json_t *words_failure(struct arena *arena, const struct error *error)
{
    return error_result(arena, words_problem(arena, error));
}
