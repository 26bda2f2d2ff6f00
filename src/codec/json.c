#include "codec/json.h"

#include <ctype.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/document.h"

#define REFUSE_AT(error, text, offset, ...)                                                                            \
    (error_set((error), ERR_INPUT, "BAD_JSON", __VA_ARGS__), locate((text), (offset), (error)), ERR_INPUT)

/* Names the place of the character that holds the byte at `offset`. */
static void locate(struct bytes text, size_t offset, struct error *error)
{
    size_t line = 1;
    size_t column = 0;

    for (size_t i = 0; i <= offset && i < text.length; i++) {
        if (i > 0 && text.data[i - 1] == '\n') {
            line++;
            column = 0;
        }
        column += (text.data[i] & 0xc0) != 0x80;
    }
    error_add_context(error, "line %zu, column %zu", line, column);
}

/* The offset of the quote that closes the string opened at `start`, or the end of the text. */
static size_t string_end(struct bytes text, size_t start)
{
    for (size_t at = start + 1; at < text.length; at++) {
        if (text.data[at] == '"')
            return at;
        if (text.data[at] == '\\')
            at++;
    }
    return text.length;
}

/* This comes before jansson, which recurses 2,048 levels deep, and which lets a NUL pass after a number. */
static enum status check_structure(struct bytes text, struct error *error)
{
    size_t depth = 0;

    for (size_t at = 0; at < text.length; at++) {
        uint8_t character = text.data[at];

        if (character == '"')
            at = string_end(text, at);
        else if (character == '\0')
            return REFUSE_AT(error, text, at, "JSON cannot hold a NUL character");
        else if ((character == ']' || character == '}') && depth > 0)
            depth--;
        else if ((character == '[' || character == '{') && ++depth > JSON_DEPTH_MAX)
            return REFUSE_AT(error, text, at, "the nesting is over the limit of %d levels", JSON_DEPTH_MAX);
    }
    return OK;
}

static bool ends_with(struct bytes text, const char *ending)
{
    size_t length = strlen(ending);

    return text.length >= length && memcmp(text.data + text.length - length, ending, length) == 0;
}

static struct bytes trim_end(struct bytes text)
{
    while (text.length > 0 && isspace(text.data[text.length - 1]))
        text.length--;
    return text;
}

/* `read` ends with the token at which jansson gave up. */
static enum status check_for_slips(struct bytes read, struct error *error)
{
    static const struct {
        const char *token;
        const char *cause;
    } slips[] = {
        {"/", "JSON does not allow a comment"},
        {"#", "JSON does not allow a comment"},
        {"`", "JSON cannot be inside a Markdown fence (```)"},
        {"\u00a0", "JSON needs plain spaces, not the no-break spaces of a web page"},
        {"'", "JSON needs double quotes (\"), not single quotes"},
        {"“", "JSON needs straight quotes (\"), not curly quotes"},
        {"”", "JSON needs straight quotes (\"), not curly quotes"},
        {"‘", "JSON needs straight quotes (\"), not curly quotes"},
    };

    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (ends_with(read, slips[i].token))
            return REFUSE_AT(error, read, read.length - 1, "%s", slips[i].cause);
    if (ends_with(read, "]") || ends_with(read, "}")) {
        struct bytes before = trim_end(bytes_slice(read, 0, read.length - 1));

        if (ends_with(before, ","))
            return REFUSE_AT(error, before, before.length - 1, "JSON does not allow a trailing comma");
    }
    return OK;
}

static enum status explain(struct bytes text, const json_error_t *failure, struct error *error)
{
    size_t length = failure->position > 0 && (size_t)failure->position <= text.length ? (size_t)failure->position : 1;
    size_t last = length - 1;

    switch (json_error_code(failure)) {
    case json_error_duplicate_key: return REFUSE_AT(error, text, last, "%s", failure->text);
    case json_error_premature_end_of_input: return REFUSE_AT(error, text, last, "the JSON ends before it is complete");
    case json_error_numeric_overflow: return REFUSE_AT(error, text, last, "this number is too large; put it in quotes");
    case json_error_null_character:
    case json_error_null_byte_in_key: return REFUSE_AT(error, text, last, "text may not hold \\u0000");
    default: break;
    }
    TRY(check_for_slips(bytes_slice(text, 0, length), error));

    /* jansson goes on to quote the input, which may be a token or a passphrase. */
    const char *quotation = strstr(failure->text, " near ");
    size_t cause_length = quotation != NULL ? (size_t)(quotation - failure->text) : strlen(failure->text);
    return REFUSE_AT(error, text, last, "this is not valid JSON: %.*s", (int)cause_length, failure->text);
}

enum status json_parse(struct arena *arena, struct bytes text, json_t **out, struct error *error)
{
    json_error_t failure;

    if (trim_end(text).length == 0)
        return FAIL(error, ERR_INPUT, "BAD_JSON", "expected JSON, but it is empty");
    TRY(check_structure(text, error));
    json_t *value =
        json_loadb((const char *)text.data, text.length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &failure);
    if (value == NULL)
        return explain(text, &failure, error);
    *out = json_keep(arena, value);
    return OK;
}

/* Integers are exact. Any other decimal comes back from a double unchanged if it has at most DBL_DIG significant
 * digits, and is not so small that it underflows. */
static bool number_is_exact(const char *number)
{
    const char *end = number + strspn(number, "0123456789.");
    const char *first = number + strspn(number, "0.");

    if (first == end || strspn(number, "0123456789") == strspn(number, "0123456789.eE"))
        return true;
    while (end[-1] == '0' || end[-1] == '.')
        end--;
    size_t length = (size_t)(end - first);
    size_t digits = memchr(first, '.', length) != NULL ? length - 1 : length;
    return digits <= DBL_DIG && strtod(number, NULL) >= DBL_MIN;
}

/* The document is known to be valid JSON. */
static enum status check_numbers(const char *document, struct error *error)
{
    struct bytes text = bytes_from_text(document);

    for (size_t at = 0; at < text.length; at++) {
        if (document[at] == '"') {
            at = string_end(text, at);
        } else if (isdigit(text.data[at])) {
            if (!number_is_exact(document + at))
                return REFUSE_AT(error, text, at, "this number has too many digits to read exactly; put it in quotes");
            at += strspn(document + at, "0123456789.eE+-") - 1;
        }
    }
    return OK;
}

enum status json_read_file(struct arena *arena, const char *path, json_t **out, struct error *error)
{
    const char *document;

    TRY(document_read(arena, path, &document, error));
    TRY_IN(json_parse(arena, bytes_from_text(document), out, error), error, "%s", document_name(path));
    TRY_IN(check_numbers(document, error), error, "%s", document_name(path));
    return OK;
}

enum status json_write_file(const char *path, const json_t *value, struct error *error)
{
    struct arena arena = {0};
    const char *text = text_format(&arena, "%s\n", json_pretty(&arena, value));
    enum status status = file_write(path, bytes_from_text(text), error);

    arena_reset(&arena);
    return status;
}

static void release(void *value)
{
    json_decref(value);
}

json_t *json_keep(struct arena *arena, json_t *value)
{
    INVARIANT(value != NULL);
    arena_defer(arena, release, value);
    return value;
}

json_t *json_make(struct arena *arena, const char *format, ...)
{
    json_error_t failure;
    va_list arguments;

    va_start(arguments, format);
    json_t *value = json_vpack_ex(&failure, 0, format, arguments);
    va_end(arguments);
    if (value == NULL)
        invariant_broken(text_format(arena, "json_make(\"%s\"): %s", format, failure.text), __FILE__, __LINE__);
    return json_keep(arena, value);
}

void json_put(json_t *object, const char *key, json_t *value)
{
    INVARIANT(json_object_set(object, key, value) == 0);
}

void json_push(json_t *array, json_t *value)
{
    INVARIANT(json_array_append(array, value) == 0);
}

/* The significant digits that every fraction in `value` needs to be read back unchanged. */
static size_t digits_needed(const json_t *value)
{
    size_t most = DBL_DIG;
    const char *key;
    size_t index;
    json_t *item;

    if (json_is_real(value)) {
        char text[32];

        (void)snprintf(text, sizeof text, "%.*g", DBL_DIG, json_real_value(value));
        return strtod(text, NULL) == json_real_value(value) ? DBL_DIG : DBL_DECIMAL_DIG;
    }
    json_array_foreach (value, index, item)
        most = most > DBL_DIG ? most : digits_needed(item);
    /* jansson's iterators take no const, though they change nothing. */
    json_object_foreach ((json_t *)value, key, item)
        most = most > DBL_DIG ? most : digits_needed(item);
    return most;
}

/* Left to itself, jansson prints 0.1 as 0.10000000000000001, which json_read_file would refuse. */
static const char *print(struct arena *arena, const json_t *value, size_t layout)
{
    char *text = json_dumps(value, layout | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits_needed(value)));

    INVARIANT(text != NULL);
    arena_defer(arena, free, text);
    return text;
}

const char *json_compact(struct arena *arena, const json_t *value)
{
    return print(arena, value, JSON_COMPACT);
}

const char *json_pretty(struct arena *arena, const json_t *value)
{
    return print(arena, value, JSON_INDENT(2));
}
