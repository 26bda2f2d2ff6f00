#include "codec/document.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define REFUSE(error, ...)                                                                                             \
    FAIL_HINT((error), ERR_INPUT, "BAD_TEXT", "save the file as plain text in UTF-8", __VA_ARGS__)

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };

struct reader {
    struct bytes rest;
    enum encoding encoding;
    size_t line;
};

/* In UTF-16 an ASCII character has a zero byte, always on the same side. Even a text in Greek or Russian has spaces
 * enough to tell it from UTF-8 with a stray NUL, which must be refused and not read as Chinese. */
static enum encoding guess_encoding(struct bytes bytes)
{
    size_t units = bytes.length / 2;
    size_t zeros[2] = {0, 0};

    for (size_t i = 0; i < 2 * units; i++)
        zeros[i % 2] += bytes.data[i] == 0;
    size_t most = zeros[0] > zeros[1] ? zeros[0] : zeros[1];
    if (most == 0 || (most == 1 && units > 1) || most < units / 16)
        return UTF8;
    return zeros[0] > zeros[1] ? UTF16_BIG : UTF16_LITTLE;
}

static void skip(struct reader *reader, size_t length)
{
    reader->rest = bytes_slice(reader->rest, length, reader->rest.length - length);
}

static struct reader start_reading(struct bytes bytes)
{
    static const char *const marks[] = {[UTF8] = "\xef\xbb\xbf", [UTF16_LITTLE] = "\xff\xfe", [UTF16_BIG] = "\xfe\xff"};

    for (enum encoding encoding = UTF8; encoding <= UTF16_BIG; encoding++) {
        size_t length = strlen(marks[encoding]);

        if (bytes.length >= length && memcmp(bytes.data, marks[encoding], length) == 0)
            return (struct reader){bytes_slice(bytes, length, bytes.length - length), encoding, 1};
    }
    return (struct reader){bytes, guess_encoding(bytes), 1};
}

static size_t unit_bytes(const struct reader *reader)
{
    return reader->encoding == UTF8 ? 1 : 2;
}

/* The next code unit, or 0 if no whole one is left. */
static uint32_t peek(const struct reader *reader)
{
    const uint8_t *at = reader->rest.data;

    if (reader->rest.length < unit_bytes(reader))
        return 0;
    switch (reader->encoding) {
    case UTF8: return at[0];
    case UTF16_LITTLE: return (uint32_t)at[1] << 8 | at[0];
    case UTF16_BIG: return (uint32_t)at[0] << 8 | at[1];
    }
    UNREACHABLE();
}

static bool take(struct reader *reader, uint32_t unit)
{
    if (peek(reader) != unit)
        return false;
    skip(reader, unit_bytes(reader));
    return true;
}

static bool take_line_end(struct reader *reader)
{
    bool carriage_return = take(reader, '\r');

    return take(reader, '\n') || carriage_return;
}

static size_t write_utf8(uint32_t character, uint8_t *out)
{
    static const uint8_t leads[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        out[i] = (uint8_t)(0x80 | (character & 0x3f));
    out[0] = (uint8_t)(leads[length] | character);
    return length;
}

/* A surrogate with no partner is returned as it is, and fails the check of its line. */
static uint32_t join_surrogates(struct reader *reader, uint32_t high)
{
    uint32_t low = peek(reader);

    if ((high & 0xfc00) != 0xd800 || (low & 0xfc00) != 0xdc00)
        return high;
    skip(reader, 2);
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

/* Writes the line as UTF-8, and stops before its end. */
static enum status read_line(struct reader *reader, uint8_t *out, size_t *out_length, struct error *error)
{
    size_t length = 0;

    /* Most lines are all ASCII, and a table can have millions of them. */
    while (reader->encoding == UTF8 && length < reader->rest.length && reader->rest.data[length] >= ' ' &&
           reader->rest.data[length] < 0x80) {
        out[length] = reader->rest.data[length];
        length++;
    }
    skip(reader, length);

    size_t ascii_length = length;
    for (uint32_t unit = peek(reader); reader->rest.length > 0 && unit != '\r' && unit != '\n'; unit = peek(reader)) {
        if (reader->rest.length < unit_bytes(reader))
            return REFUSE(error, "line %zu ends in the middle of a UTF-16 character", reader->line);
        if (unit == 0)
            return REFUSE(error, "line %zu has a NUL character, so this is not text in UTF-8 or UTF-16", reader->line);
        skip(reader, unit_bytes(reader));
        if (reader->encoding == UTF8)
            out[length++] = (uint8_t)unit;
        else
            length += write_utf8(join_surrogates(reader, unit), out + length);
    }
    if (!text_is_valid((struct bytes){out + ascii_length, length - ascii_length}))
        return REFUSE(error, "line %zu is not valid %s", reader->line, reader->encoding == UTF8 ? "UTF-8" : "UTF-16");
    *out_length = length;
    return OK;
}

enum status document_decode(struct arena *arena, struct bytes bytes, const char **out, struct error *error)
{
    struct reader reader = start_reading(bytes);
    /* Two bytes of UTF-16 become three at most. */
    uint8_t *text = ARENA_NEW(arena, uint8_t, bytes.length + (reader.encoding == UTF8 ? 0 : bytes.length / 2) + 1);

    for (uint8_t *end = text; reader.rest.length > 0; reader.line++) {
        size_t length;

        TRY(read_line(&reader, end, &length, error));
        end += length;
        if (take_line_end(&reader))
            *end++ = '\n';
    }
    *out = (const char *)text;
    return OK;
}

enum status document_decode_line(struct bytes bytes, char *out, struct error *error)
{
    struct reader reader = start_reading(bytes);
    size_t length;

    TRY(read_line(&reader, (uint8_t *)out, &length, error));
    out[length] = '\0';
    return OK;
}

const char *document_name(const char *path)
{
    return text_equal(path, "-") ? "standard input" : path;
}

enum status document_read(struct arena *arena, const char *path, const char **out, struct error *error)
{
    struct bytes bytes;

    if (text_equal(path, "-"))
        TRY(file_read_fd(arena, STDIN_FILENO, document_name(path), DOCUMENT_BYTES_MAX, &bytes, error));
    else
        TRY(file_read(arena, path, DOCUMENT_BYTES_MAX, &bytes, error));
    TRY_IN(document_decode(arena, bytes, out, error), error, "%s", document_name(path));
    return OK;
}
