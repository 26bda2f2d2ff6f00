/* Numbers as spreadsheets and notebooks write them: 1, +1.0, 1,5 and 1.000e+00. */
#ifndef TALLYROD_CODEC_DECIMAL_H
#define TALLYROD_CODEC_DECIMAL_H

#include <stddef.h>

#include "base/error.h"

enum { DECIMAL_BYTES_MAX = 64 };

struct decimal {
    bool is_negative;
    char digits[DECIMAL_BYTES_MAX + 1]; /* with no zero at either end, so empty for 0 */
    long point;                         /* how many of them are before the mark; it may lie outside them */
    char mark;                          /* as it was written: '.', ',' or 0 */
    bool could_be_grouped;              /* as in 1,500: the mark might separate thousands */
};

/* False unless the whole text is a number of at most DECIMAL_BYTES_MAX characters. */
MUST_USE bool decimal_parse(const char *text, struct decimal *out);
bool decimal_is_whole(const struct decimal *number);
double decimal_to_double(const struct decimal *number);

struct decimal_text {
    char text[DECIMAL_BYTES_MAX + 1];
};

/* The one plain way to write it: "1", "-0.25". False if that is too long. */
MUST_USE bool decimal_format(const struct decimal *number, struct decimal_text *out);
/* The shortest text that reads back as this finite number, in ECMAScript's form. */
struct decimal_text decimal_from_double(double value);

#endif
