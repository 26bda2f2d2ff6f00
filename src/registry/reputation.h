/* The arithmetic of reputation and selection, which docs/registry.md states. No I/O. */
#ifndef TALLYROD_REGISTRY_REPUTATION_H
#define TALLYROD_REGISTRY_REPUTATION_H

#include <jansson.h>

#include "base/bytes.h"
#include "codec/amount.h"

enum { RATING_MAX = 5, REPUTATION_MAX = 100, PAYER_JOBS_MAX = 5 };

/* Sums over jobs. They are whole numbers until a payer's are scaled down. */
struct tally {
    double jobs;
    double successes;
    double rated; /* the jobs that have a rating, which every failure does */
    double ratings;
    double timed; /* those whose latency is known */
    double latency_ms;
};

struct standing {
    struct tally all;
    struct tally capped; /* in which no payer counts for more than PAYER_JOBS_MAX */
    int64_t payers;
    struct amount volume;
};

void standing_add_payer(struct standing *standing, const struct tally *tally, struct amount volume);
/* As a JSON object. */
void standing_write(struct buffer *out, const struct standing *standing, struct asset asset);

int reputation_of(const struct tally *tally);

/* Each part has its weight in it, so `total` is their sum. */
struct score {
    double capability;
    double reputation;
    double price;
    double latency;
    double discovery;
    double total;
};

/* `matched` is the share of the needed tags that the agent has. */
struct score score_of(const struct standing *standing, double matched, struct amount price, struct amount ceiling);
json_t *score_to_json(struct arena *arena, const struct score *score);

#endif
