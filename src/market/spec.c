#include "market/spec.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "evm/field.h"

enum status spec_check(const struct spec *spec, struct error *error)
{
    size_t kind_length = strspn(spec->kind, "abcdefghijklmnopqrstuvwxyz0123456789-_.");

    /* Brains get the kind in a variable, and scripts branch on it. */
    if (kind_length == 0 || kind_length > KIND_BYTES_MAX || spec->kind[kind_length] != '\0')
        return FAIL(error, ERR_INPUT, "BAD_SPEC",
                    "\"%s\" is no kind of job: use up to %d lower-case letters, digits, dots, - and _", spec->kind,
                    KIND_BYTES_MAX);
    if (!text_is_valid(bytes_from_text(spec->task)) || !text_is_valid(bytes_from_text(spec->criteria)))
        return FAIL(error, ERR_INPUT, "BAD_SPEC", "the task and the criteria must be UTF-8 text");
    return OK;
}

json_t *spec_to_json(struct arena *arena, const struct spec *spec)
{
    json_t *input = spec->input_name == NULL ? json_null()
                                             : json_make(arena, "{ss ss sI ss}", "name", spec->input_name, "hash",
                                                         hash_format(spec->input.hash).text, "size_bytes",
                                                         (json_int_t)spec->input.size_bytes, "uri", spec->input.uri);

    return json_make(arena, "{si ss ss ss sO sO*}", "format", SPEC_FORMAT, "kind", spec->kind, "task", spec->task,
                     "criteria", spec->criteria, "input", input, "evidence", spec->evidence);
}

enum status spec_encode(struct arena *arena, const struct spec *spec, struct bytes *out, struct error *error)
{
    *out = bytes_from_text(json_compact(arena, spec_to_json(arena, spec)));
    if (out->length > SPEC_BYTES_MAX)
        return FAIL_HINT(error, ERR_TOO_LARGE, "SPEC_TOO_LARGE", "pass long material as the job's input",
                         "the task and criteria take %zu bytes, over the limit of %d", out->length, SPEC_BYTES_MAX);
    return OK;
}

enum status spec_from_json(struct field root, struct spec *out, struct error *error)
{
    struct field input = field_get(root, "input");
    int64_t number;

    *out = (struct spec){0};
    TRY(field_integer(field_get(root, "format"), SPEC_FORMAT, SPEC_FORMAT, &number, error));
    TRY(field_text(field_get(root, "kind"), &out->kind, error));
    TRY(field_text(field_get(root, "task"), &out->task, error));
    TRY(field_text(field_get(root, "criteria"), &out->criteria, error));
    if (field_present(field_get(root, "evidence"))) {
        TRY(field_object(field_get(root, "evidence"), NULL, error));
        out->evidence = field_get(root, "evidence").value;
    }
    if (field_present(input)) {
        TRY(field_text(field_get(input, "name"), &out->input_name, error));
        TRY(field_hash(field_get(input, "hash"), &out->input.hash, error));
        TRY(field_text(field_get(input, "uri"), &out->input.uri, error));
        TRY(field_integer(field_get(input, "size_bytes"), 0, BLOB_BYTES_MAX, &number, error));
        out->input.size_bytes = (uint64_t)number;
    }
    return spec_check(out, error);
}

enum status spec_decode(struct arena *arena, struct bytes bytes, struct spec *out, struct error *error)
{
    json_t *json;

    if (json_parse(arena, bytes, &json, error) != OK || spec_from_json(field_root(arena, json, ""), out, error) != OK)
        return FAIL(error, ERR_INPUT, "BAD_SPEC", "the specification cannot be read: %s", error->detail);
    return OK;
}

enum status spec_download(struct blob_remote node, struct arena *arena, struct hash hash, struct spec *out,
                          struct error *error)
{
    struct bytes bytes;

    TRY_IN(blob_download_bytes(node, arena, hash, SPEC_BYTES_MAX, &bytes, error), error, "the specification");
    return spec_decode(arena, bytes, out, error);
}
