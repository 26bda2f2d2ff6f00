#include "codec/times.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define SPACE " \t\r\n"

#define REFUSE(error, text, ...)                                                                                       \
    (error_set((error), ERR_INPUT, "BAD_DURATION", __VA_ARGS__),                                                       \
     error_add_context((error), "cannot read \"%.60s\" as a duration", (text)),                                        \
     error_set_hint((error), "write it as 90s, 15m, 2h, 7d or 1h30m"), ERR_INPUT)

enum { MINUTE_S = 60, HOUR_S = 60 * MINUTE_S, DAY_S = 24 * HOUR_S };

static const struct unit {
    char letter;
    int64_t length_s;
} units[] = {{'d', DAY_S}, {'h', HOUR_S}, {'m', MINUTE_S}, {'s', 1}};

static const struct unit *find_unit(char letter)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].letter == letter)
            return &units[i];
    return NULL;
}

/* Reads one number and its unit. A count past the limit stops growing, so that it cannot overflow. */
static enum status read_part(const char *text, const char **cursor, int64_t *out_count, const struct unit **out_unit,
                             struct error *error)
{
    const char *at = *cursor;
    int64_t count = 0;

    if (*at == '-')
        return REFUSE(error, text, "it is negative");
    if (!isdigit((unsigned char)*at))
        return REFUSE(error, text, "expected a whole number and a unit");
    for (; isdigit((unsigned char)*at); at++)
        if (count <= DURATION_S_MAX)
            count = count * 10 + (*at - '0');
    if (*at == '.' || *at == ',')
        return REFUSE(error, text, "its numbers must be whole");
    at += strspn(at, SPACE);
    if (*at == '\0')
        return REFUSE(error, text, "a number has no unit");
    *out_unit = find_unit(*at++);
    if (*out_unit == NULL || isalpha((unsigned char)*at))
        return REFUSE(error, text, "the units are s, m, h and d");
    *out_count = count;
    *cursor = at + strspn(at, SPACE);
    return OK;
}

enum status duration_parse(const char *text, int64_t *out_s, struct error *error)
{
    const char *at = text + strspn(text, SPACE);
    int64_t previous_unit_s = INT64_MAX;
    int64_t total_s = 0;

    do {
        const struct unit *unit;
        int64_t count;

        TRY(read_part(text, &at, &count, &unit, error));
        if (unit->length_s >= previous_unit_s)
            return REFUSE(error, text, "each unit may come once, the largest first");
        previous_unit_s = unit->length_s;
        total_s += count * unit->length_s;
    } while (*at != '\0');
    if (total_s > DURATION_S_MAX)
        return REFUSE(error, text, "it is over the limit of %s", duration_format(DURATION_S_MAX).text);
    *out_s = total_s;
    return OK;
}

struct time_text duration_format(int64_t duration_s)
{
    struct time_text out = {"0s"};
    size_t length = 0;

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (duration_s >= units[i].length_s) {
            length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%" PRId64 "%c",
                                       duration_s / units[i].length_s, units[i].letter);
            duration_s %= units[i].length_s;
        }
    }
    return out;
}

struct time_text time_format(int64_t time_s)
{
    const int64_t end_of_9999_s = 253402300799;
    time_t moment = time_s < 0 ? 0 : time_s > end_of_9999_s ? end_of_9999_s : time_s;
    struct time_text out;
    struct tm parts;

    INVARIANT(gmtime_r(&moment, &parts) != NULL);
    INVARIANT(strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts) > 0);
    return out;
}

bool time_parse(const char *text, int64_t *out_s)
{
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);

    if (rest != NULL && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest != NULL)
        rest = strptime(rest, "%z", &parts);
    if (rest == NULL || *rest != '\0')
        return false;

    int64_t offset_s = parts.tm_gmtoff;
    *out_s = timegm(&parts) - offset_s;
    return true;
}
