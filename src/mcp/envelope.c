#include "mcp/envelope.h"

#include "codec/json.h"

static void keep(struct envelope *envelope, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.length && envelope->length < ENVELOPE_BYTES_MAX; i++)
        envelope->text[envelope->length++] = bytes.data[i];
}

void envelope_feed(struct envelope *envelope, struct bytes piece)
{
    for (size_t i = 0; i < piece.length; i++) {
        uint8_t character = piece.data[i];
        bool opens = !envelope->is_in_string && (character == '{' || character == '[');
        bool closes = !envelope->is_in_string && (character == '}' || character == ']');

        if (envelope->depth <= 1)
            keep(envelope, opens && envelope->depth == 1 ? bytes_from_text("null") : bytes_slice(piece, i, 1));
        envelope->depth += opens - closes;
        if (character == '"' && !envelope->is_escaped)
            envelope->is_in_string = !envelope->is_in_string;
        envelope->is_escaped = envelope->is_in_string && !envelope->is_escaped && character == '\\';
    }
}

json_t *envelope_find_id(const struct envelope *envelope, struct arena *arena, bool of_request)
{
    struct error unused;
    json_t *outline;

    if (json_parse(arena, (struct bytes){envelope->text, envelope->length}, &outline, &unused) != OK ||
        (json_object_get(outline, "method") != NULL) != of_request)
        return NULL;

    json_t *id = json_object_get(outline, "id");
    return json_is_string(id) || json_is_integer(id) ? id : NULL;
}
