/* Parsing and printing JSON. Values are jansson's, and those returned here belong to the arena. */
#ifndef TALLYROD_CODEC_JSON_H
#define TALLYROD_CODEC_JSON_H

#include <jansson.h>

#include "base/bytes.h"

enum { JSON_BYTES_MAX = 1 << 20, JSON_DEPTH_MAX = 64 };

/* Any value. A repeated key, a \u0000, or nesting past the limit is an error, which gives the line and column.
 * The size is not checked: a request is held to JSON_BYTES_MAX where it enters, and a chain's reply may be longer. */
MUST_USE enum status json_parse(struct arena *arena, struct bytes text, json_t **out, struct error *error);
/* A file that a person may have typed: see document.h. Errors name the file and line, and a common slip (a comment, a
 * trailing comma, curly quotes) by its name. A fraction with more digits than a double holds is refused, so a number
 * that is read is the number that was written. */
MUST_USE enum status json_read_file(struct arena *arena, const char *path, json_t **out, struct error *error);
/* Indented, with a last newline, by file_write. */
MUST_USE enum status json_write_file(const char *path, const json_t *value, struct error *error);

/* Gives the caller's reference to the arena. */
json_t *json_keep(struct arena *arena, json_t *value);
/* json_pack, with the result kept by the arena. Nest such values with "O", never "o". Strings must be valid text. */
json_t *json_make(struct arena *arena, const char *format, ...);
/* These share `value` with its arena, and abort where jansson would return an error that nobody checks. */
void json_put(json_t *object, const char *key, json_t *value);
void json_push(json_t *array, json_t *value);

const char *json_compact(struct arena *arena, const json_t *value);
/* RFC 8785's form. A whole number past 2^53, which that standard does not take, keeps all its digits. */
const char *json_canonical(struct arena *arena, const json_t *value);
const char *json_pretty(struct arena *arena, const json_t *value);

#endif
