/* Text is a NUL-terminated string, as the libraries we call expect. What may hold a NUL is `struct bytes`. */
#ifndef TALLYROD_BASE_TEXT_H
#define TALLYROD_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bytes.h"

char *text_format(struct arena *arena, const char *format, ...) PRINTF(2);
bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
/* A copy without the ASCII white space at either end. */
char *text_trim(struct arena *arena, const char *text);
/* Decimal digits and nothing else, within the range. */
MUST_USE enum status text_to_integer(const char *text, int64_t minimum, int64_t maximum, int64_t *out,
                                     struct error *error);

struct size_text {
    char text[64];
};

/* A limit as it is shown in a message: "1 MiB (1048576 bytes)", "1000 bytes". */
struct size_text text_size(uint64_t size_bytes);

/* Whether the bytes are UTF-8 with no NUL. */
bool text_is_valid(struct bytes bytes);
/* Valid text from any bytes: each that does not belong becomes '?'. */
char *text_from_bytes(struct arena *arena, struct bytes bytes);
/* Copies as much as fits, and leaves valid text as text_from_bytes does. */
void text_copy(char *target, size_t target_size, const char *text);
/* A stranger's text made safe for one line of a terminal or a log: control characters and those that change the
 * direction of writing are spelled as escapes. */
const char *text_printable(struct arena *arena, const char *text);

/* Of the NULL-terminated `names`, the one that `typed` most likely misspells, or NULL if none is close. */
const char *text_closest(const char *typed, const char *const *names);

/* As one word for /bin/sh. */
const char *text_for_shell(struct arena *arena, const char *text);

#endif
