#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *text_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    INVARIANT(length >= 0);

    char *text = ARENA_NEW(arena, char, (size_t)length + 1);
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

bool text_equal(const char *left, const char *right)
{
    return strcmp(left, right) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

char *text_trim(struct arena *arena, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return memcpy(ARENA_NEW(arena, char, length + 1), text, length);
}

enum status text_to_integer(const char *text, int64_t minimum, int64_t maximum, int64_t *out, struct error *error)
{
    int64_t value = 0;
    bool fits = true;

    if (text[0] == '\0' || text[strspn(text, "0123456789")] != '\0')
        return FAIL(error, ERR_INPUT, "BAD_NUMBER", "\"%s\" is not a whole number", text);
    for (const char *digit = text; fits && *digit != '\0'; digit++)
        fits = !__builtin_mul_overflow(value, 10, &value) && !__builtin_add_overflow(value, *digit - '0', &value);
    if (!fits || value < minimum || value > maximum)
        return FAIL(error, ERR_INPUT, "BAD_NUMBER", "%s is not between %" PRId64 " and %" PRId64, text, minimum,
                    maximum);
    *out = value;
    return OK;
}

struct size_text text_size(uint64_t size_bytes)
{
    struct size_text out;
    bool in_mebibytes = size_bytes % (1 << 20) == 0;

    if (size_bytes == 0 || size_bytes % (1 << 10) != 0)
        (void)snprintf(out.text, sizeof out.text, "%" PRIu64 " bytes", size_bytes);
    else
        (void)snprintf(out.text, sizeof out.text, "%" PRIu64 " %s (%" PRIu64 " bytes)",
                       size_bytes >> (in_mebibytes ? 20 : 10), in_mebibytes ? "MiB" : "KiB", size_bytes);
    return out;
}

/* The length of the UTF-8 character at `at`, or 0 for a NUL or an ill-formed sequence. */
static size_t read_character(const uint8_t *at, size_t left, uint32_t *character)
{
    static const uint32_t least[] = {0, 1, 0x80, 0x800, 0x10000};
    size_t length = at[0] < 0x80 ? 1 : at[0] < 0xc0 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : at[0] < 0xf8 ? 4 : 0;

    if (length == 0 || length > left)
        return 0;
    uint32_t value = length == 1 ? at[0] : at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (at[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return length;
}

static size_t valid_prefix(const uint8_t *data, size_t length)
{
    size_t at = 0;
    uint32_t character;

    while (at < length) {
        size_t step = read_character(data + at, length - at, &character);

        if (step == 0)
            break;
        at += step;
    }
    return at;
}

static void mend(char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        at += valid_prefix((const uint8_t *)text + at, length - at);
        if (at < length)
            text[at] = '?';
    }
    text[length] = '\0';
}

bool text_is_valid(struct bytes bytes)
{
    return valid_prefix(bytes.data, bytes.length) == bytes.length;
}

char *text_from_bytes(struct arena *arena, struct bytes bytes)
{
    char *text = ARENA_NEW(arena, char, bytes.length + 1);

    if (bytes.length > 0)
        memcpy(text, bytes.data, bytes.length);
    mend(text, bytes.length);
    return text;
}

void text_copy(char *target, size_t target_size, const char *text)
{
    size_t length = strnlen(text, target_size - 1);

    memmove(target, text, length);
    mend(target, length);
}

static bool steers_terminal(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

const char *text_printable(struct arena *arena, const char *text)
{
    struct buffer out = {.arena = arena};
    struct bytes rest = bytes_from_text(text);

    while (rest.length > 0) {
        uint32_t character = 0;
        size_t length = read_character(rest.data, rest.length, &character);

        if (length == 0) {
            buffer_format(&out, "\\x%02x", rest.data[0]);
            length = 1;
        } else if (character == '\n') {
            buffer_format(&out, "\\n");
        } else if (steers_terminal(character)) {
            buffer_format(&out, "\\u%04" PRIx32, character);
        } else {
            buffer_append(&out, bytes_slice(rest, 0, length));
        }
        rest = bytes_slice(rest, length, rest.length - length);
    }
    return buffer_text(&out);
}

enum { NAME_CHARACTERS_MAX = 64 };

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Levenshtein's distance, ignoring letter case. */
static size_t edit_distance(const char *left, const char *right)
{
    size_t row[NAME_CHARACTERS_MAX + 1];
    size_t width = strnlen(right, NAME_CHARACTERS_MAX);

    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < NAME_CHARACTERS_MAX && left[i] != '\0'; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= width; j++) {
            bool same = tolower((unsigned char)left[i]) == tolower((unsigned char)right[j - 1]);
            size_t cost = smaller(diagonal + (same ? 0 : 1), smaller(row[j], row[j - 1]) + 1);

            diagonal = row[j];
            row[j] = cost;
        }
    }
    return row[width];
}

const char *text_closest(const char *typed, const char *const *names)
{
    const char *closest = NULL;
    size_t too_far = smaller(strlen(typed) / 2, 3) + 1;

    for (; *names != NULL; names++) {
        size_t distance = edit_distance(typed, *names);

        if (distance < too_far) {
            closest = *names;
            too_far = distance;
        }
    }
    return closest;
}

const char *text_for_shell(struct arena *arena, const char *text)
{
    struct buffer word = {.arena = arena};

    buffer_format(&word, "'");
    for (; *text != '\0'; text++) {
        if (*text == '\'')
            buffer_format(&word, "'\\''");
        else
            buffer_format(&word, "%c", *text);
    }
    buffer_format(&word, "'");
    return buffer_text(&word);
}
