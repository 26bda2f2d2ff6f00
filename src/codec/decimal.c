#include "codec/decimal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXPONENT_DIGITS_MAX = 4, DOUBLE_DIGITS_MAX = 17, PLAIN_POINT_MIN = -5, PLAIN_POINT_MAX = 21 };

static size_t count_digits(const char *text)
{
    size_t count = 0;

    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

static bool parse_exponent(const char *text, long *out)
{
    *out = 0;
    if (*text != 'e' && *text != 'E')
        return *text == '\0';

    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    size_t count = count_digits(digits);
    if (count == 0 || count > EXPONENT_DIGITS_MAX || digits[count] != '\0')
        return false;
    *out = strtol(text + 1, NULL, 10);
    return true;
}

bool decimal_parse(const char *text, struct decimal *out)
{
    const char *whole = text + (*text == '+' || *text == '-');
    size_t whole_count = count_digits(whole);
    bool has_mark = whole[whole_count] == '.' || whole[whole_count] == ',';
    const char *fraction = whole + whole_count + has_mark;
    size_t fraction_count = count_digits(fraction);
    size_t count = 0;
    long exponent;

    if (whole_count + fraction_count == 0 || strlen(text) > DECIMAL_BYTES_MAX ||
        !parse_exponent(fraction + fraction_count, &exponent))
        return false;
    out->mark = (char)(has_mark ? whole[whole_count] : '\0');
    out->could_be_grouped =
        whole_count >= 1 && whole_count <= 3 && *whole != '0' && fraction_count == 3 && fraction[3] == '\0';
    out->point = (long)whole_count + exponent;
    for (size_t i = 0; i < whole_count + fraction_count; i++) {
        const char *digit = i < whole_count ? whole + i : fraction + (i - whole_count);

        if (count == 0 && *digit == '0')
            out->point--;
        else
            out->digits[count++] = *digit;
    }
    while (count > 0 && out->digits[count - 1] == '0')
        count--;
    out->digits[count] = '\0';
    out->is_negative = *text == '-' && count > 0;
    out->point = count > 0 ? out->point : 1;
    return true;
}

bool decimal_is_whole(const struct decimal *number)
{
    return number->point >= (long)strlen(number->digits);
}

double decimal_to_double(const struct decimal *number)
{
    char text[2 * DECIMAL_BYTES_MAX];

    (void)snprintf(text, sizeof text, "%s0.%se%ld", number->is_negative ? "-" : "", number->digits, number->point);
    return strtod(text, NULL);
}

bool decimal_format(const struct decimal *number, struct decimal_text *out)
{
    long count = (long)strlen(number->digits);
    long first = number->point > 0 ? 0 : number->point - 1;
    long end = number->point > count ? number->point : count;
    char *at = out->text;

    if (number->is_negative + end - first + (end > number->point) > DECIMAL_BYTES_MAX)
        return false;
    if (number->is_negative)
        *at++ = '-';
    for (long i = first; i < end; i++) {
        if (i == number->point)
            *at++ = '.';
        *at++ = (char)(i >= 0 && i < count ? number->digits[i] : '0');
    }
    *at = '\0';
    return true;
}

/* Below a power of two the doubles are twice as dense, so the nearest text of some length may read back as another
 * double while the next text up does not. */
static bool find_with_digits(double value, int count, struct decimal *out)
{
    char text[DECIMAL_BYTES_MAX];

    (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
    if (strtod(text, NULL) != value) {
        char *last = strchr(text, 'e') - 1;

        if (*last == '9')
            return false;
        ++*last;
    }
    return strtod(text, NULL) == value && decimal_parse(text, out);
}

struct decimal_text decimal_from_double(double value)
{
    struct decimal_text out;
    struct decimal number = {0};

    for (int count = 1; !find_with_digits(value, count, &number); count++)
        INVARIANT(count < DOUBLE_DIGITS_MAX);
    if (number.point >= PLAIN_POINT_MIN && number.point <= PLAIN_POINT_MAX)
        INVARIANT(decimal_format(&number, &out));
    else
        (void)snprintf(out.text, sizeof out.text, "%s%c%s%.16se%+ld", number.is_negative ? "-" : "", number.digits[0],
                       number.digits[1] != '\0' ? "." : "", number.digits + 1, number.point - 1);
    return out;
}
