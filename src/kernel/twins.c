#include "kernel/twins.h"

#include <stdlib.h>
#include <string.h>

#include "wasm/guest.h"

/* Unrelated holdouts with the same ids agree on a sampled row with a chance of 0.6 at most, since the rows of a
 * commoner label are left out. That they agree on 7 in 8 of 64 rows or more is then under one chance in 100,000. */
enum { SAMPLE_ROWS_MIN = 64, SHARED_EIGHTHS = 7, LABEL_PERCENT_MAX = 60 };

/* Labels are numbered afresh, in the order in which they first appear. */
static struct hash fingerprint_ids(const struct dataset *dataset)
{
    struct arena scratch = {0};
    uint16_t *pattern = ARENA_NEW(&scratch, uint16_t, dataset->row_count);
    const uint8_t *ids = (const uint8_t *)dataset->ids;
    uint16_t numbers[LABELS_MAX] = {0};
    uint16_t seen = 0;

    for (size_t row = 0; row < dataset->row_count; row++) {
        uint16_t *number = &numbers[dataset->labels[row]];

        pattern[row] = *number = *number != 0 ? *number : ++seen;
    }

    struct hash fingerprint =
        sha256_pair(sha256((struct bytes){ids, dataset->encoded.length - (size_t)(ids - dataset->encoded.data)}),
                    sha256((struct bytes){(const uint8_t *)pattern, dataset->row_count * sizeof *pattern}));
    arena_reset(&scratch);
    return fingerprint;
}

static int compare_bits(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(double));
}

struct sum {
    uint64_t words[sizeof(struct hash) / sizeof(uint64_t)];
};

static void add(struct sum *sum, const void *data, size_t length)
{
    struct sum term;

    memcpy(term.words, sha256((struct bytes){data, length}).bytes, sizeof term.words);
    for (size_t i = 0; i < COUNT_OF(term.words); i++)
        sum->words[i] += term.words[i];
}

/* Sums of hashes, and sorted values, so that the order of rows, labels and columns does not count. */
static struct hash fingerprint_features(const struct dataset *dataset)
{
    size_t row_bytes = dataset->feature_names.count * sizeof(double);
    struct sum by_label[LABELS_MAX] = {{{0}}};
    double values[GUEST_FEATURES_MAX];
    struct sum all = {{0}};
    struct hash fingerprint = {{0}};

    if (row_bytes == 0)
        return fingerprint;
    for (size_t row = 0; row < dataset->row_count; row++) {
        memcpy(values, dataset->encoded.data + row * row_bytes, row_bytes);
        qsort(values, dataset->feature_names.count, sizeof *values, compare_bits);
        add(&by_label[dataset->labels[row]], values, row_bytes);
    }
    for (size_t label = 0; label < dataset->label_names.count; label++)
        add(&all, &by_label[label], sizeof *by_label);
    memcpy(fingerprint.bytes, all.words, sizeof all.words);
    return fingerprint;
}

static void offer(struct row_sample *sample, uint64_t hash)
{
    size_t place = sample->count;

    if (place == SAMPLE_ROWS_MAX && hash >= sample->hashes[--place])
        return;
    sample->count = place + 1;
    for (; place > 0 && sample->hashes[place - 1] > hash; place--)
        sample->hashes[place] = sample->hashes[place - 1];
    sample->hashes[place] = hash;
}

static struct row_sample sample_rows(const struct dataset *dataset)
{
    size_t width = dataset->feature_names.count;
    size_t counts[LABELS_MAX] = {0};
    struct arena scratch = {0};
    struct buffer text = {.arena = &scratch};
    struct row_sample sample = {0};
    const char *id = dataset->ids;

    for (size_t row = 0; row < dataset->row_count; row++)
        counts[dataset->labels[row]]++;
    for (size_t row = 0; row < dataset->row_count; row++, id += strlen(id) + 1) {
        uint64_t hash;

        if (counts[dataset->labels[row]] * 100 > dataset->row_count * LABEL_PERCENT_MAX)
            continue;
        text.length = 0;
        buffer_append(&text,
                      (struct bytes){(const uint8_t *)(dataset->features + row * width), width * sizeof(double)});
        buffer_append(&text, (struct bytes){(const uint8_t *)id, strlen(id) + 1});
        buffer_append(&text, bytes_from_text(dataset->label_names.at[dataset->labels[row]]));
        memcpy(&hash, sha256(buffer_bytes(&text)).bytes, sizeof hash);
        offer(&sample, hash);
    }
    arena_reset(&scratch);
    return sample;
}

struct fingerprints dataset_fingerprints(const struct dataset *dataset)
{
    return (struct fingerprints){fingerprint_ids(dataset), fingerprint_features(dataset), sample_rows(dataset)};
}

bool samples_overlap(const struct row_sample *first, const struct row_sample *second)
{
    size_t most = first->count > second->count ? first->count : second->count;
    size_t shared = 0;

    for (size_t i = 0, j = 0; i < first->count && j < second->count;) {
        uint64_t left = first->hashes[i];
        uint64_t right = second->hashes[j];

        shared += left == right;
        i += left <= right;
        j += right <= left;
    }
    return most >= SAMPLE_ROWS_MIN && shared * 8 >= most * SHARED_EIGHTHS;
}
