#include "registry/feedback.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "chain/typed.h"
#include "chain/vault.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "evm/field.h"
#include "registry/reputation.h"

json_t *feedback_typed(struct arena *arena, const struct network *network, const struct feedback *feedback)
{
    return typed_for_escrow(arena, network, TYPED_FEEDBACK,
                            json_make(arena, "{ss ss sb sI sI}", "agent", address_format(feedback->agent).text,
                                      "payment", feedback->payment, "success", feedback->is_success, "rating",
                                      (json_int_t)feedback->rating, "latencyMs", (json_int_t)feedback->latency_ms));
}

json_t *feedback_to_json(struct arena *arena, const struct feedback *feedback)
{
    json_t *json =
        json_make(arena, "{ss ss ss sb}", "agent", address_format(feedback->agent).text, "signer",
                  address_format(feedback->signer).text, "payment", feedback->payment, "success", feedback->is_success);

    if (feedback->rating > 0)
        json_put(json, "rating", json_make(arena, "I", (json_int_t)feedback->rating));
    if (feedback->latency_ms > 0)
        json_put(json, "latency_ms", json_make(arena, "I", (json_int_t)feedback->latency_ms));
    json_put(json, "signature", json_make(arena, "s", hex_encode(arena, feedback->signature)));
    return json;
}

enum status feedback_read(struct field body, const struct network *network, struct feedback *out, struct error *error)
{
    struct field rating = field_get(body, "rating");
    struct field latency = field_get(body, "latency_ms");

    *out = (struct feedback){0};
    TRY(field_object(body, KEYS("agent", "signer", "payment", "success", "rating", "latency_ms", "signature"), error));
    TRY(field_address_on(network->family, field_get(body, "agent"), &out->agent, error));
    TRY(field_address_on(network->family, field_get(body, "signer"), &out->signer, error));
    TRY(field_text(field_get(body, "payment"), &out->payment, error));
    TRY(field_bool(field_get(body, "success"), &out->is_success, error));
    if (field_present(rating))
        TRY(field_integer(rating, 1, RATING_MAX, &out->rating, error));
    if (!out->is_success && out->rating != 1)
        return FAIL_FIELD(rating, error, "must be 1 for a failure");
    if (field_present(latency))
        TRY(field_integer(latency, 0, LATENCY_MS_MAX, &out->latency_ms, error));
    TRY(field_hex(field_get(body, "signature"), &out->signature, error));
    return typed_check_signer(body.arena, feedback_typed(body.arena, network, out), out->signature, out->signer, error);
}

static enum status parse_task_line(struct arena *arena, const char *text, struct payment_name *out, struct error *error)
{
    size_t length = strcspn(text, ":");

    TRY(hash_parse(text_format(arena, "%.*s", (int)length, text), &out->hash, error));
    return text_to_integer(text + length + (text[length] == ':'), 0, PLAN_LINES_MAX - 1, &out->number, error);
}

enum status payment_name_parse(struct arena *arena, const char *text, struct payment_name *out, struct error *error)
{
    enum status status;

    *out = (struct payment_name){.kind = PAYMENT_TRANSFER};
    if (text_starts_with(text, "channel:")) {
        out->kind = PAYMENT_CHANNEL;
        status = hash_parse(text + strlen("channel:"), &out->hash, error);
    } else if (text_starts_with(text, "task:")) {
        out->kind = PAYMENT_TASK_LINE;
        status = parse_task_line(arena, text + strlen("task:"), out, error);
    } else if (text_starts_with(text, "job:")) {
        out->kind = PAYMENT_JOB;
        status = text_to_integer(text + strlen("job:"), 1, INT64_MAX, &out->number, error);
    } else {
        status = hash_parse(text, &out->hash, error);
    }
    if (status == OK)
        return OK;
    return FAIL_HINT(error, ERR_INPUT, "BAD_PAYMENT", "give 0xTRANSACTION, channel:0xID, task:0xID:LINE or job:ID",
                     "\"%.100s\" does not name a payment", text);
}

const char *payment_name_format(struct arena *arena, struct payment_name name)
{
    switch (name.kind) {
    case PAYMENT_TRANSFER: return text_format(arena, "%s", hash_format(name.hash).text);
    case PAYMENT_CHANNEL: return text_format(arena, "channel:%s", hash_format(name.hash).text);
    case PAYMENT_TASK_LINE: return text_format(arena, "task:%s:%" PRId64, hash_format(name.hash).text, name.number);
    case PAYMENT_JOB: return text_format(arena, "job:%" PRId64, name.number);
    }
    UNREACHABLE();
}
