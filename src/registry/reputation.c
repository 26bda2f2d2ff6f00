#include "registry/reputation.h"

#include "codec/json.h"

enum { NEWCOMER_REPUTATION = 50, UNRATED_QUALITY = 3, SLOW_MS = 10000, SEASONED_JOBS = 50, NEWCOMER_JOBS = 5 };

/* Counts the tally as if it were of that many jobs. */
static void add_as(struct tally *sum, const struct tally *tally, double jobs)
{
    double scale = jobs / tally->jobs;

    sum->jobs += jobs;
    sum->successes += scale * tally->successes;
    sum->rated += scale * tally->rated;
    sum->ratings += scale * tally->ratings;
    sum->timed += scale * tally->timed;
    sum->latency_ms += scale * tally->latency_ms;
}

void standing_add_payer(struct standing *standing, const struct tally *tally, struct amount volume)
{
    struct amount sum;

    add_as(&standing->all, tally, tally->jobs);
    add_as(&standing->capped, tally, tally->jobs < PAYER_JOBS_MAX ? tally->jobs : PAYER_JOBS_MAX);
    standing->payers++;
    if (amount_add(standing->volume, volume, &sum))
        standing->volume = sum;
}

static int64_t rounded(double value)
{
    int64_t whole = (int64_t)value;

    return value - (double)whole < 0.5 ? whole : whole + 1;
}

static double mean_quality(const struct tally *tally)
{
    return tally->rated > 0 ? tally->ratings / tally->rated : UNRATED_QUALITY;
}

static double mean_latency_ms(const struct tally *tally)
{
    return tally->timed > 0 ? tally->latency_ms / tally->timed : 0;
}

static double share_left(double used, double whole)
{
    return used < whole ? 1 - used / whole : 0;
}

int reputation_of(const struct tally *tally)
{
    if (tally->jobs == 0)
        return NEWCOMER_REPUTATION;

    double success = 0.40 * (tally->successes / tally->jobs);
    double quality = 0.35 * (mean_quality(tally) / RATING_MAX);
    double speed = 0.15 * share_left(mean_latency_ms(tally), SLOW_MS);
    double experience = 0.10 * (tally->jobs < SEASONED_JOBS ? tally->jobs / SEASONED_JOBS : 1);

    return (int)rounded(REPUTATION_MAX * (success + quality + speed + experience));
}

/* A search writes some 150 of these, so they do without printf. The number is not negative. */
static void write_number(struct buffer *out, const char *before, int64_t number)
{
    uint8_t digits[20];
    size_t start = sizeof digits;

    do {
        digits[--start] = (uint8_t)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    buffer_append(out, bytes_from_text(before));
    buffer_append(out, (struct bytes){digits + start, sizeof digits - start});
}

void standing_write(struct buffer *out, const struct standing *standing, struct asset asset)
{
    const struct tally *all = &standing->all;
    int64_t hundredths = rounded(100 * mean_quality(all));

    write_number(out, "{\"score\":", reputation_of(all));
    write_number(out, ",\"capped_score\":", reputation_of(&standing->capped));
    write_number(out, ",\"jobs\":", (int64_t)all->jobs);
    write_number(out, ",\"successes\":", (int64_t)all->successes);
    if (all->rated > 0) {
        write_number(out, ",\"quality\":", hundredths / 100);
        write_number(out, hundredths % 100 < 10 ? ".0" : ".", hundredths % 100);
    } else {
        buffer_append(out, bytes_from_text(",\"quality\":null"));
    }
    if (all->timed > 0)
        write_number(out, ",\"latency_ms\":", rounded(mean_latency_ms(all)));
    else
        buffer_append(out, bytes_from_text(",\"latency_ms\":null"));
    write_number(out, ",\"payers\":", standing->payers);
    buffer_append(out, bytes_from_text(",\"volume\":\""));
    buffer_append(out, bytes_from_text(amount_format(standing->volume, asset).text));
    buffer_append(out, bytes_from_text("\"}"));
}

struct score score_of(const struct standing *standing, double matched, struct amount price, struct amount ceiling)
{
    const struct tally *tally = &standing->capped;
    struct score score = {.capability = 0.35 * matched,
                          .reputation = 0.30 * reputation_of(tally) / REPUTATION_MAX,
                          .price = 0.15 * share_left((double)price.units, (double)ceiling.units),
                          .latency = 0.10 * share_left(mean_latency_ms(tally), SLOW_MS),
                          .discovery = tally->jobs < NEWCOMER_JOBS ? 0.10 : 0};

    score.total = score.capability + score.reputation + score.price + score.latency + score.discovery;
    return score;
}

static double shown(double part)
{
    return (double)rounded(part * 10000) / 10000;
}

json_t *score_to_json(struct arena *arena, const struct score *score)
{
    return json_make(arena, "{sf sf sf sf sf sf}", "total", shown(score->total), "capability", shown(score->capability),
                     "reputation", shown(score->reputation), "price", shown(score->price), "latency",
                     shown(score->latency), "discovery", shown(score->discovery));
}
