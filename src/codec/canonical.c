/* json_canonical: RFC 8785. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "codec/decimal.h"
#include "codec/json.h"

static void write_text(struct buffer *out, const char *text)
{
    static const char plain[] = "\"\\\b\f\n\r\t";
    static const char escaped[] = "\"\\bfnrt";

    buffer_append(out, bytes_from_text("\""));
    for (; *text != '\0'; text++) {
        const char *special = strchr(plain, *text);

        if (special != NULL)
            buffer_format(out, "\\%c", escaped[special - plain]);
        else if ((uint8_t)*text < ' ')
            buffer_format(out, "\\u%04x", (unsigned)*text);
        else
            *buffer_extend(out, 1) = (uint8_t)*text;
    }
    buffer_append(out, bytes_from_text("\""));
}

/* Keys are sorted as UTF-16. That differs from UTF-8's order only in that U+E000 to U+FFFF, which start with the bytes
 * EE and EF, come after the characters that need surrogates. */
static int rank(char byte)
{
    return (uint8_t)byte == 0xee || (uint8_t)byte == 0xef ? (uint8_t)byte + 0x100 : (uint8_t)byte;
}

static int compare_keys(const void *left_key, const void *right_key)
{
    const char *left = *(const char *const *)left_key;
    const char *right = *(const char *const *)right_key;

    while (*left != '\0' && *left == *right) {
        left++;
        right++;
    }
    return rank(*left) - rank(*right);
}

static void write_value(struct buffer *out, const json_t *value);

static void write_object(struct buffer *out, const json_t *object)
{
    const char **keys = ARENA_NEW(out->arena, const char *, json_object_size(object));
    json_t *iterated = (json_t *)object; /* jansson's iterators take no const */
    size_t count = 0;

    for (void *at = json_object_iter(iterated); at != NULL; at = json_object_iter_next(iterated, at))
        keys[count++] = json_object_iter_key(at);
    qsort(keys, count, sizeof *keys, compare_keys);
    buffer_append(out, bytes_from_text("{"));
    for (size_t i = 0; i < count; i++) {
        buffer_append(out, bytes_from_text(i > 0 ? "," : ""));
        write_text(out, keys[i]);
        buffer_append(out, bytes_from_text(":"));
        write_value(out, json_object_get(object, keys[i]));
    }
    buffer_append(out, bytes_from_text("}"));
}

static void write_array(struct buffer *out, const json_t *array)
{
    buffer_append(out, bytes_from_text("["));
    for (size_t i = 0; i < json_array_size(array); i++) {
        buffer_append(out, bytes_from_text(i > 0 ? "," : ""));
        write_value(out, json_array_get(array, i));
    }
    buffer_append(out, bytes_from_text("]"));
}

static void write_value(struct buffer *out, const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT: write_object(out, value); break;
    case JSON_ARRAY: write_array(out, value); break;
    case JSON_STRING: write_text(out, json_string_value(value)); break;
    case JSON_INTEGER: buffer_format(out, "%" PRId64, (int64_t)json_integer_value(value)); break;
    case JSON_REAL: buffer_format(out, "%s", decimal_from_double(json_real_value(value)).text); break;
    case JSON_TRUE: buffer_format(out, "true"); break;
    case JSON_FALSE: buffer_format(out, "false"); break;
    case JSON_NULL: buffer_format(out, "null"); break;
    }
}

const char *json_canonical(struct arena *arena, const json_t *value)
{
    struct buffer out = {.arena = arena};

    write_value(&out, value);
    return buffer_text(&out);
}
