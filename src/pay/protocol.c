#include "pay/protocol.h"

#include "base/text.h"
#include "codec/json.h"
#include "crypto/hmac.h"

const char *const PROTOCOL_NAMES[] = {"x402", "mpp-charge", "x402-v1", "mpp-session", NULL};

enum { LISTED_MAX = 16 };

enum status protocols_read(struct field list, unsigned *out, struct error *error)
{
    size_t count;

    TRY(field_array(list, LISTED_MAX, &count, error));
    if (count == 0)
        return FAIL_FIELD(list, error, "is empty; leave it out for every protocol");
    *out = 0;
    for (size_t i = 0; i < count; i++) {
        size_t protocol;

        TRY(field_choice(field_at(list, i), PROTOCOL_NAMES, &protocol, error));
        *out |= PROTOCOL_BIT(protocol);
    }
    return OK;
}

enum status protocol_from_stored(int64_t number, enum protocol *out, struct error *error)
{
    if (number < 0 || number >= PROTOCOL_COUNT)
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "the database is damaged: a payment has an unknown protocol");
    *out = (enum protocol)number;
    return OK;
}

bool protocol_is_goods(unsigned status_code)
{
    return status_code >= 200 && status_code < 400 && status_code != 301 && status_code != 307 && status_code != 308;
}

enum status protocol_decode(struct arena *arena, const char *text, const char *name, struct field *out,
                            struct error *error)
{
    struct error unparsed;
    struct bytes decoded;
    json_t *value;

    if (!base64_decode_any(arena, text, &decoded))
        return FAIL(error, ERR_INPUT, "BAD_PAYLOAD", "%s is not base64", name);
    if (json_parse(arena, decoded, &value, &unparsed) != OK)
        return FAIL(error, ERR_INPUT, "BAD_PAYLOAD", "%s does not hold JSON: %s", name, unparsed.detail);
    *out = field_root(arena, value, name);
    return protocol_blame("BAD_PAYLOAD", field_object(*out, NULL, error), error);
}

enum status protocol_read_units(struct field field, struct amount *out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    TRY_FIELD(amount_parse_units(text, out, error), field, error);
    return OK;
}

json_t *protocol_units(struct arena *arena, struct amount amount)
{
    return json_make(arena, "s", amount_format_units(amount).text);
}

bool protocol_says(struct field field, const char *text)
{
    return text != NULL && json_is_string(field.value) && text_equal(json_string_value(field.value), text);
}

enum status protocol_blame(const char *code, enum status status, struct error *error)
{
    struct error cause;

    if (status == OK)
        return OK;
    cause = *error;
    return FAIL(error, ERR_INPUT, code, "%s", cause.detail);
}

unsigned protocols_of_vault(enum family family)
{
    return PROTOCOLS_X402 | (family == FAMILY_STELLAR ? PROTOCOL_BIT(PROTOCOL_MPP_CHARGE) : 0);
}
