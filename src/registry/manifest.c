#include "registry/manifest.h"

#include <string.h>

#include "base/text.h"
#include "chain/typed.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "codec/times.h"
#include "evm/field.h"
#include "http/url.h"

enum {
    TAG_BYTES_MAX = 48,
    NAME_BYTES_MAX = 64,
    CLOCK_SKEW_MS = 300000,
};

static const char *const METHODS[] = {"POST", "GET", NULL};
static const char *const UNITS[] = {"request", "line", "event", NULL};
static const char DIRECT_NAME[] = "direct";

/* A comma would split it in a search. Only ASCII has its case folded, whatever the locale. */
static enum status read_tag(struct field field, const char **out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));

    char *tag = text_trim(field.arena, text);
    if (tag[0] == '\0' || strlen(tag) > TAG_BYTES_MAX)
        return FAIL_FIELD(field, error, "must have from 1 to %d bytes", TAG_BYTES_MAX);
    for (char *at = tag; *at != '\0'; at++) {
        if (*at == ',' || (unsigned char)*at < ' ')
            return FAIL_FIELD(field, error, "must be one tag, with no comma and no control character");
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    }
    *out = tag;
    return OK;
}

enum status tags_read(struct field list, const char *const **out, struct error *error)
{
    size_t kept = 0;
    size_t count;

    TRY(field_array(list, MANIFEST_TAGS_MAX, &count, error));

    const char **tags = ARENA_NEW(list.arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *tag;
        size_t at = 0;

        TRY(read_tag(field_at(list, i), &tag, error));
        while (at < kept && !text_equal(tags[at], tag))
            at++;
        if (at == kept)
            tags[kept++] = tag;
    }
    *out = tags;
    return OK;
}

size_t tags_count(const char *const *tags)
{
    size_t count = 0;

    while (tags != NULL && tags[count] != NULL)
        count++;
    return count;
}

json_t *tags_to_json(struct arena *arena, const char *const *tags)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < tags_count(tags); i++)
        json_push(list, json_make(arena, "s", tags[i]));
    return list;
}

static const char *protocol_name(size_t place)
{
    return place < PROTOCOL_COUNT ? PROTOCOL_NAMES[place] : DIRECT_NAME;
}

enum status manifest_read_protocol(struct field name, unsigned *out_bit, struct error *error)
{
    const char *names[PROTOCOL_COUNT + 2] = {0};
    size_t place;

    for (size_t i = 0; i <= PROTOCOL_COUNT; i++)
        names[i] = protocol_name(i);
    TRY(field_choice(name, names, &place, error));
    *out_bit = PROTOCOL_BIT(place);
    return OK;
}

static enum status read_protocols(struct field list, struct manifest *out, struct error *error)
{
    unsigned session = PROTOCOL_BIT(PROTOCOL_MPP_SESSION);
    size_t count;

    TRY(field_array(list, PROTOCOL_COUNT + 1, &count, error));
    for (size_t i = 0; i < count; i++) {
        unsigned bit;

        TRY(manifest_read_protocol(field_at(list, i), &bit, error));
        out->protocols |= bit;
    }
    if (count == 0)
        return FAIL_FIELD(list, error, "must name at least one way to pay");
    if (out->unit != UNITS[0] && out->protocols != session)
        return FAIL_FIELD(list, error, "must be only mpp-session, since the price is for each %s", out->unit);
    return OK;
}

/* The first is the default. */
static enum status read_one_of(struct field field, const char *const *names, const char **out, struct error *error)
{
    size_t place = 0;

    if (field_present(field))
        TRY(field_choice(field, names, &place, error));
    *out = names[place];
    return OK;
}

static enum status read_price(struct field document, struct asset asset, struct manifest *out, struct error *error)
{
    struct field price = field_get(document, "price");
    struct field units = field_get(document, "units_max");

    TRY(field_amount(price, asset, &out->unit_price, error));
    if (amount_is_zero(out->unit_price))
        return FAIL_FIELD(price, error, "must be more than 0");
    TRY(read_one_of(field_get(document, "unit"), UNITS, &out->unit, error));
    out->units_max = 1;
    if (out->unit != UNITS[0] || field_present(units))
        TRY(field_integer(units, 1, out->unit != UNITS[0] ? MANIFEST_UNITS_MAX : 1, &out->units_max, error));
    if (!amount_multiply(out->unit_price, (uint64_t)out->units_max, &out->price))
        return FAIL_FIELD(price, error, "is too large");
    return OK;
}

static enum status read_words(struct field document, struct manifest *out, struct error *error)
{
    struct field name = field_get(document, "name");
    struct field tags = field_get(document, "capabilities");

    TRY(field_text(name, &out->name, error));
    out->name = text_trim(document.arena, out->name);
    if (out->name[0] == '\0' || strlen(out->name) > NAME_BYTES_MAX)
        return FAIL_FIELD(name, error, "must have from 1 to %d bytes", NAME_BYTES_MAX);
    out->description = "";
    if (field_present(field_get(document, "description")))
        TRY(field_text(field_get(document, "description"), &out->description, error));
    TRY(tags_read(tags, &out->capabilities, error));
    if (out->capabilities[0] == NULL)
        return FAIL_FIELD(tags, error, "must have at least one tag, or nobody could find the agent");
    return OK;
}

enum status manifest_read(struct field document, struct asset asset, struct manifest *out, struct error *error)
{
    struct field endpoint = field_get(document, "endpoint");
    struct http_url url;

    *out = (struct manifest){0};
    TRY(field_object(
        document,
        KEYS("name", "description", "capabilities", "endpoint", "method", "price", "unit", "units_max", "protocols"),
        error));
    TRY(read_words(document, out, error));
    TRY(field_text(endpoint, &out->endpoint, error));
    out->endpoint = text_trim(document.arena, out->endpoint);
    TRY_FIELD(http_url_split(document.arena, out->endpoint, &url, error), endpoint, error);
    TRY(read_one_of(field_get(document, "method"), METHODS, &out->method, error));
    TRY(read_price(document, asset, out, error));
    return read_protocols(field_get(document, "protocols"), out, error);
}

json_t *manifest_to_document(struct arena *arena, const struct manifest *manifest, struct asset asset)
{
    json_t *protocols = json_make(arena, "[]");

    for (size_t i = 0; i <= PROTOCOL_COUNT; i++) {
        if (manifest->protocols & PROTOCOL_BIT(i))
            json_push(protocols, json_make(arena, "s", protocol_name(i)));
    }
    return json_make(arena, "{ss ss sO ss ss ss ss sI sO}", "name", manifest->name, "description",
                     manifest->description, "capabilities", tags_to_json(arena, manifest->capabilities), "endpoint",
                     manifest->endpoint, "method", manifest->method, "price",
                     amount_format(manifest->unit_price, asset).text, "unit", manifest->unit, "units_max",
                     (json_int_t)manifest->units_max, "protocols", protocols);
}

enum status manifest_write(struct arena *arena, const struct manifest *manifest, struct asset asset, const char **out,
                           struct error *error)
{
    *out = json_compact(arena, manifest_to_document(arena, manifest, asset));
    if (strlen(*out) > MANIFEST_BYTES_MAX)
        return FAIL_HINT(error, ERR_INPUT, "MANIFEST_TOO_LARGE", "shorten its description",
                         "the manifest has %zu bytes, and the limit is %d", strlen(*out), MANIFEST_BYTES_MAX);
    return OK;
}

json_t *statement_typed(struct arena *arena, const struct network *network, const struct statement *statement)
{
    return typed_for_escrow(arena, network, TYPED_MANIFEST,
                            json_make(arena, "{ss ss sI sI}", "agent", address_format(statement->agent).text,
                                      "document", statement->document, "issuedAtMs",
                                      (json_int_t)statement->issued_at_ms, "liveUntil",
                                      (json_int_t)statement->live_until_s));
}

json_t *statement_to_json(struct arena *arena, const struct statement *statement)
{
    return json_make(arena, "{ss ss sI sI ss}", "agent", address_format(statement->agent).text, "document",
                     statement->document, "issued_at_ms", (json_int_t)statement->issued_at_ms, "live_until",
                     (json_int_t)statement->live_until_s, "signature", hex_encode(arena, statement->signature));
}

enum status statement_open(struct arena *arena, const struct statement *statement, struct asset asset,
                           struct manifest *out, struct error *error)
{
    json_t *json;

    TRY_IN(json_parse(arena, bytes_from_text(statement->document), &json, error), error, "document");
    TRY(manifest_read(field_root(arena, json, "document"), asset, out, error));
    out->address = statement->agent;
    out->live_until_s = statement->live_until_s;
    return OK;
}

/* One dated in the future could not be replaced until then. */
static enum status read_times(struct field body, int64_t now_ms, struct statement *out, struct error *error)
{
    struct field issued = field_get(body, "issued_at_ms");
    struct field until = field_get(body, "live_until");

    TRY(field_quantity(issued, &out->issued_at_ms, error));
    TRY(field_quantity(until, &out->live_until_s, error));
    if (out->issued_at_ms > now_ms + CLOCK_SKEW_MS)
        return FAIL_FIELD(issued, error, "is in the future: the node's clock says %s", time_format(now_ms / 1000).text);
    if (out->live_until_s > out->issued_at_ms / 1000 + MANIFEST_LIFE_S_MAX)
        return FAIL_FIELD(until, error, "is over %s after the manifest was issued",
                          duration_format(MANIFEST_LIFE_S_MAX).text);
    return OK;
}

enum status statement_read(struct field body, const struct network *network, int64_t now_ms, struct statement *out,
                           struct error *error)
{
    struct field document = field_get(body, "document");
    struct manifest manifest;

    TRY(field_object(body, KEYS("agent", "document", "issued_at_ms", "live_until", "signature"), error));
    TRY(field_address_on(network->family, field_get(body, "agent"), &out->agent, error));
    out->document = json_string_value(document.value);
    if (out->document == NULL)
        return FAIL_FIELD(document, error, "must be the manifest's JSON as text, exactly as it was signed");
    if (strlen(out->document) > MANIFEST_BYTES_MAX)
        return FAIL_FIELD(document, error, "is over the limit of %d bytes", MANIFEST_BYTES_MAX);
    TRY(read_times(body, now_ms, out, error));
    TRY(field_hex(field_get(body, "signature"), &out->signature, error));
    if (out->document[0] != '\0')
        TRY(statement_open(body.arena, out, network->token.asset, &manifest, error));
    return typed_check_signer(body.arena, statement_typed(body.arena, network, out), out->signature, out->agent, error);
}
