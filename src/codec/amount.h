/* Money: a count of an asset's base units, with checked arithmetic, and the ways people write it. */
#ifndef TALLYROD_CODEC_AMOUNT_H
#define TALLYROD_CODEC_AMOUNT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct amount {
    __extension__ unsigned __int128 units;
};

#define AMOUNT_ZERO ((struct amount){0})

enum { ASSET_DECIMALS_MAX = 18 };

/* What is needed to read and write an asset's amounts. */
struct asset {
    const char *symbol;
    unsigned decimals;
};

struct amount amount_from_units(uint64_t units);
bool amount_is_zero(struct amount amount);
int amount_compare(struct amount left, struct amount right); /* as memcmp */
/* False, with `out` untouched, on overflow or a result below zero. */
MUST_USE bool amount_add(struct amount left, struct amount right, struct amount *out);
MUST_USE bool amount_subtract(struct amount left, struct amount right, struct amount *out);
MUST_USE bool amount_multiply(struct amount amount, uint64_t factor, struct amount *out);
struct amount amount_less(struct amount left, struct amount right); /* the difference, or zero */
struct amount amount_smaller(struct amount left, struct amount right);
struct amount amount_larger(struct amount left, struct amount right);
/* How many times a price that is not zero fits in the amount, up to INT64_MAX. */
int64_t amount_count_of(struct amount amount, struct amount price);
struct amount amount_divide(struct amount amount, uint64_t divisor); /* rounds down */

/* Reads token units as people write them: 5, 0.02, .5, 5 USDC (any case), $0.02 for a symbol that holds "USD", with
 * any white space round it. 1,500.25 and 1,500,000 and 0,5 can mean only one thing and are read. 1,500, a minus sign,
 * an exponent, another asset's symbol, or more decimals than the asset has (zeros aside) is ERR_INPUT with the code
 * BAD_AMOUNT, and a detail that says which. */
MUST_USE enum status amount_parse(const char *text, struct asset asset, struct amount *out, struct error *error);
/* Reads base units: digits only. */
MUST_USE enum status amount_parse_units(const char *text, struct amount *out, struct error *error);

/* Returned by value, so that it can be an argument: printf("%s", amount_format(amount, asset).text). */
struct amount_text {
    char text[64];
};

struct amount_text amount_format(struct amount amount, struct asset asset);   /* for JSON: "5", "0.02" */
struct amount_text amount_describe(struct amount amount, struct asset asset); /* "5.00 USDC", "0.000125 USDC" */
struct amount_text amount_format_units(struct amount amount);                 /* "5000000" */

#endif
