#include "codec/amount.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define MINUS_SIGN "\xe2\x88\x92"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_NO_BREAK_SPACE "\xe2\x80\xaf"

/* Quotes the text, cut short so that the reason always has room. */
#define REFUSE(error, text, ...)                                                                                       \
    (error_set((error), ERR_INPUT, "BAD_AMOUNT", __VA_ARGS__),                                                         \
     error_add_context((error), "cannot read \"%.60s\" as an amount", (text)), ERR_INPUT)

struct amount amount_from_units(uint64_t units)
{
    return (struct amount){units};
}

bool amount_is_zero(struct amount amount)
{
    return amount.units == 0;
}

int amount_compare(struct amount left, struct amount right)
{
    return (left.units > right.units) - (left.units < right.units);
}

bool amount_add(struct amount left, struct amount right, struct amount *out)
{
    struct amount sum;

    if (__builtin_add_overflow(left.units, right.units, &sum.units))
        return false;
    *out = sum;
    return true;
}

bool amount_subtract(struct amount left, struct amount right, struct amount *out)
{
    if (left.units < right.units)
        return false;
    out->units = left.units - right.units;
    return true;
}

bool amount_multiply(struct amount amount, uint64_t factor, struct amount *out)
{
    if (factor != 0 && amount.units > ~AMOUNT_ZERO.units / factor)
        return false;
    out->units = amount.units * factor;
    return true;
}

struct amount amount_less(struct amount left, struct amount right)
{
    struct amount difference;

    return amount_subtract(left, right, &difference) ? difference : AMOUNT_ZERO;
}

struct amount amount_smaller(struct amount left, struct amount right)
{
    return left.units < right.units ? left : right;
}

struct amount amount_larger(struct amount left, struct amount right)
{
    return left.units > right.units ? left : right;
}

int64_t amount_count_of(struct amount amount, struct amount price)
{
    INVARIANT(price.units != 0);
    return amount.units / price.units < INT64_MAX ? (int64_t)(amount.units / price.units) : INT64_MAX;
}

struct amount amount_divide(struct amount amount, uint64_t divisor)
{
    INVARIANT(divisor != 0);
    return (struct amount){amount.units / divisor};
}

static bool append_digit(struct amount *amount, char digit)
{
    return !__builtin_mul_overflow(amount->units, 10U, &amount->units) &&
           !__builtin_add_overflow(amount->units, (unsigned)(digit - '0'), &amount->units);
}

/* Web pages and spreadsheets put no-break spaces round money, and they come along when it is copied. */
static const char *skip_space(const char *at)
{
    for (;;) {
        if (isspace((unsigned char)*at))
            at++;
        else if (text_starts_with(at, NO_BREAK_SPACE))
            at += strlen(NO_BREAK_SPACE);
        else if (text_starts_with(at, NARROW_NO_BREAK_SPACE))
            at += strlen(NARROW_NO_BREAK_SPACE);
        else
            return at;
    }
}

/* A run of digits, commas and points within what was typed. */
struct numeral {
    const char *start;
    const char *point; /* the decimal point or comma; `end` if there is none */
    const char *end;
};

static enum status check_symbol(const char *text, const char *rest, struct asset asset, struct error *error)
{
    size_t length = strlen(asset.symbol);

    if ((rest[0] == 'e' || rest[0] == 'E') && rest[1] != '\0' && strchr("+-" DIGITS, rest[1]) != NULL)
        return REFUSE(error, text, "it has an exponent; write out all the digits");
    rest = skip_space(rest);
    if (*rest == '\0' || (strncasecmp(rest, asset.symbol, length) == 0 && *skip_space(rest + length) == '\0'))
        return OK;
    if (isdigit((unsigned char)*rest))
        return REFUSE(error, text, "there is a space between its digits");
    return REFUSE(error, text, "only %s may follow the number, not \"%.20s\"", asset.symbol, rest);
}

static enum status find_numeral(const char *text, struct asset asset, struct numeral *out, struct error *error)
{
    const char *start = skip_space(text);

    if (*start == '\0')
        return REFUSE(error, text, "it is empty");
    if (*start == '$') {
        if (strcasestr(asset.symbol, "USD") == NULL)
            return REFUSE(error, text, "it is in dollars, but the token is %s", asset.symbol);
        start = skip_space(start + 1);
    }
    if (*start == '-' || text_starts_with(start, MINUS_SIGN))
        return REFUSE(error, text, "it is negative");
    if (!isdigit((unsigned char)start[*start == '.' ? 1 : 0]))
        return REFUSE(error, text, "expected a number such as 5 or 0.02");

    const char *end = start + strspn(start, DIGITS ".,");
    *out = (struct numeral){.start = start, .point = end, .end = end};
    return check_symbol(text, end, asset, error);
}

static bool is_grouped_in_thousands(const char *start, const char *end)
{
    size_t leading = strspn(start, DIGITS);

    if (leading > 3 || *start == '0')
        return false;
    for (const char *comma = start + leading; comma < end; comma += 4)
        if (strspn(comma + 1, DIGITS) != 3)
            return false;
    return true;
}

/* A comma separates thousands in some countries and decimals in others. It is read only where one of those is
 * impossible, since a wrong guess is wrong by a factor of a thousand. */
static enum status find_point(const char *text, struct numeral *numeral, struct error *error)
{
    size_t length = (size_t)(numeral->end - numeral->start);
    const char *point = memchr(numeral->start, '.', length);
    const char *comma = memchr(numeral->start, ',', length);

    if (point != NULL) {
        if (point + 1 + strspn(point + 1, DIGITS) != numeral->end)
            return REFUSE(error, text, "only digits may follow the decimal point");
        numeral->point = point;
    }
    if (comma == NULL)
        return OK;

    size_t digits_after = strspn(comma + 1, DIGITS);
    if (point == NULL && digits_after > 0 && comma + 1 + digits_after == numeral->end) {
        if (digits_after == 3 && numeral->start + strspn(numeral->start, "0") != comma)
            return REFUSE(error, text, "its comma could mark thousands or decimals; leave it out, or use a point");
        numeral->point = comma;
    } else if (!is_grouped_in_thousands(numeral->start, numeral->point)) {
        return REFUSE(error, text, "its commas do not mark groups of three digits");
    }
    return OK;
}

enum status amount_parse(const char *text, struct asset asset, struct amount *out, struct error *error)
{
    struct numeral numeral;
    struct amount amount = AMOUNT_ZERO;
    bool fits = true;

    INVARIANT(asset.decimals <= ASSET_DECIMALS_MAX);
    TRY(find_numeral(text, asset, &numeral, error));
    TRY(find_point(text, &numeral, error));

    for (const char *digit = numeral.start; fits && digit < numeral.point; digit++)
        fits = *digit == ',' || append_digit(&amount, *digit);
    const char *decimal = numeral.point < numeral.end ? numeral.point + 1 : numeral.end;
    for (unsigned place = 0; fits && place < asset.decimals; place++)
        fits = decimal < numeral.end ? append_digit(&amount, *decimal++) : append_digit(&amount, '0');
    if (!fits)
        return REFUSE(error, text, "it is too large");
    if (decimal + strspn(decimal, "0") < numeral.end)
        return REFUSE(error, text, "it has more decimals than the %u of %s", asset.decimals, asset.symbol);
    *out = amount;
    return OK;
}

enum status amount_parse_units(const char *text, struct amount *out, struct error *error)
{
    struct amount amount = AMOUNT_ZERO;

    if (text[0] == '\0' || text[strspn(text, DIGITS)] != '\0')
        return REFUSE(error, text, "base units are written in digits alone");
    for (const char *digit = text; *digit != '\0'; digit++)
        if (!append_digit(&amount, *digit))
            return REFUSE(error, text, "it is too large");
    *out = amount;
    return OK;
}

/* Shows at least `decimals_min` decimals, and beyond them drops zeros from the end. */
static struct amount_text format(struct amount amount, unsigned decimals, unsigned decimals_min)
{
    struct amount_text out = {0};
    char digits[sizeof out.text];
    size_t start = sizeof digits;

    INVARIANT(decimals <= ASSET_DECIMALS_MAX);
    for (; decimals > decimals_min && amount.units % 10 == 0; decimals--)
        amount.units /= 10;
    for (unsigned place = 0; place <= decimals || amount.units != 0; place++) {
        if (place == decimals && place > 0)
            digits[--start] = '.';
        digits[--start] = DIGITS[amount.units % 10];
        amount.units /= 10;
    }
    memcpy(out.text, digits + start, sizeof digits - start);
    return out;
}

struct amount_text amount_format(struct amount amount, struct asset asset)
{
    return format(amount, asset.decimals, 0);
}

struct amount_text amount_describe(struct amount amount, struct asset asset)
{
    struct amount_text out = format(amount, asset.decimals, 2);
    size_t length = strlen(out.text);

    out.text[length++] = ' ';
    text_copy(out.text + length, sizeof out.text - length, asset.symbol);
    return out;
}

struct amount_text amount_format_units(struct amount amount)
{
    return format(amount, 0, 0);
}
