/* The tail is summed in floating point, whose relative error stays far under DOUBT even at the most rows. A comparison
 * closer than that is made again in whole numbers; or, past EXACT_ROWS_MAX, is taken to go against the candidate. */
#include "evidence/mark.h"

#include <gmp.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "codec/decimal.h"
#include "codec/json.h"

#define DOUBT 1e-9L
#define NEGLIGIBLE 1e-22L

enum { EXACT_ROWS_MAX = 20000 };

static enum status field_probability(struct field field, const char *ceiling, const char **out, struct error *error)
{
    struct decimal_text plain;
    struct decimal number;

    TRY(field_expect(field, json_is_string(field.value) || json_is_number(field.value), "a probability", error));

    char *text = text_trim(field.arena, json_is_string(field.value) ? json_string_value(field.value)
                                                                    : json_canonical(field.arena, field.value));
    bool is_percentage = *text != '\0' && text[strlen(text) - 1] == '%';
    if (is_percentage)
        text[strlen(text) - 1] = '\0';
    if (!decimal_parse(text_trim(field.arena, text), &number))
        return FAIL_FIELD(field, error, "expected a probability, such as 0.05, 1e-6 or 5%%");
    number.point -= is_percentage ? 2 : 0;
    if (!decimal_format(&number, &plain))
        return FAIL_FIELD(field, error, "has more than the limit of %d digits", DECIMAL_BYTES_MAX - 1);
    if (!text_starts_with(plain.text, "0.") || strcmp(plain.text, ceiling) >= 0)
        return FAIL_FIELD(field, error, "must be above 0 and below %s, but is %s", ceiling, plain.text);
    *out = text_format(field.arena, "%s", plain.text);
    return OK;
}

enum status field_baseline(struct field field, const char **out, struct error *error)
{
    return field_probability(field, "1", out, error);
}

enum status field_alpha(struct field field, const char **out, struct error *error)
{
    return field_probability(field, "0.5", out, error);
}

static void open_fraction(mpz_t numerator, mpz_t denominator, const char *probability)
{
    const char *digits = probability + strlen("0.");

    INVARIANT(mpz_init_set_str(numerator, digits, 10) == 0);
    mpz_init(denominator);
    mpz_ui_pow_ui(denominator, 10, strlen(digits));
}

bool probability_is_under(const char *probability, int64_t part, int64_t whole)
{
    mpz_t numerator;
    mpz_t denominator;

    open_fraction(numerator, denominator, probability);
    mpz_mul_si(numerator, numerator, whole);
    mpz_mul_si(denominator, denominator, part);

    bool is_under = mpz_cmp(numerator, denominator) < 0;
    mpz_clears(numerator, denominator, NULL);
    return is_under;
}

/* With the baseline as hit/scale, the tail is the sum of C(rows, i) hit^i miss^(rows - i), over scale^rows. */
static bool is_exactly_rare(struct mark_rule rule, unsigned long least)
{
    unsigned long rows = (unsigned long)rule.rows;
    mpz_t hit, miss, scale, term, sum, alpha, alpha_scale;

    open_fraction(hit, scale, rule.baseline);
    open_fraction(alpha, alpha_scale, rule.alpha);
    mpz_inits(miss, term, sum, NULL);
    mpz_sub(miss, scale, hit);
    mpz_pow_ui(term, hit, rows);
    for (unsigned long i = rows; i >= least; i--) {
        mpz_add(sum, sum, term);
        mpz_mul(term, term, miss);
        mpz_mul_ui(term, term, i);
        mpz_divexact(term, term, hit);
        mpz_divexact_ui(term, term, rows - i + 1);
    }
    mpz_mul(sum, sum, alpha_scale);
    mpz_mul_si(sum, sum, rule.attempts);
    mpz_mul_2exp(sum, sum, (mp_bitcnt_t)rule.bits);
    mpz_pow_ui(scale, scale, rows);
    mpz_mul(alpha, alpha, scale);

    bool is_rare = mpz_cmp(sum, alpha) <= 0;
    mpz_clears(hit, miss, scale, term, sum, alpha, alpha_scale, NULL);
    return is_rare;
}

/* Taken digit by digit, since 1 - 0.999… in floating point would lose most of them. */
static long double complement(const char *probability)
{
    char text[DECIMAL_BYTES_MAX + 1];
    size_t length = strlen(probability);

    memcpy(text, probability, length + 1);
    for (size_t i = strlen("0."); i < length; i++)
        text[i] = (char)('9' - (text[i] - '0') + (i == length - 1));
    return strtold(text, NULL);
}

static long double log_factorial(int64_t number)
{
    int sign;

    return lgammal_r((long double)number + 1, &sign);
}

/* `least` is above the mean, so the terms only shrink. */
static bool is_rare(struct mark_rule rule, int64_t least)
{
    long double hit = strtold(rule.baseline, NULL);
    long double miss = complement(rule.baseline);
    long double log_first = log_factorial(rule.rows) - log_factorial(least) - log_factorial(rule.rows - least) +
                            (long double)least * logl(hit) + (long double)(rule.rows - least) * logl(miss);
    long double log_allowed =
        logl(strtold(rule.alpha, NULL) / (long double)rule.attempts) - (long double)rule.bits * logl(2);
    long double term = 1;
    long double sum = 1;

    for (int64_t i = least; i < rule.rows && term > NEGLIGIBLE; i++) {
        term *= (long double)(rule.rows - i) * hit / ((long double)(i + 1) * miss);
        sum += term;
    }

    long double excess = log_first + logl(sum) - log_allowed;
    if (fabsl(excess) > DOUBT)
        return excess < 0;
    return rule.rows <= EXACT_ROWS_MAX && is_exactly_rare(rule, (unsigned long)least);
}

int64_t mark_find(struct mark_rule rule)
{
    /* Half the scores or more reach the mean's whole part, and alpha is under a half. */
    int64_t common = (int64_t)((long double)rule.rows * strtold(rule.baseline, NULL) * (1 - DOUBT));
    int64_t rare = rule.rows + 1;

    while (rare - common > 1) {
        int64_t middle = common + (rare - common) / 2;

        *(is_rare(rule, middle) ? &rare : &common) = middle;
    }
    return rare > rule.rows ? 0 : rare;
}

int64_t alphabet_microbits(int64_t symbols)
{
    if ((symbols & (symbols - 1)) == 0)
        return (int64_t)__builtin_ctzll((uint64_t)symbols) * MICROBITS_PER_BIT;
    return (int64_t)(log2l((long double)symbols) * MICROBITS_PER_BIT) + 1;
}
