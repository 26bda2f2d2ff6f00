#include "evidence/dataset.h"

#include <string.h>

#include "evidence/mark.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the stored form is used as it lies in memory");

bool dataset_view(const struct holdout_terms *terms, struct bytes encoded, struct dataset *out)
{
    size_t rows = (size_t)(terms->rows + terms->canary_rows);
    size_t labels_start = rows * terms->features.count * sizeof(double);
    size_t ids_start = labels_start + rows * sizeof(uint16_t);
    size_t id_count = 0;

    if (encoded.length <= ids_start)
        return false;
    for (size_t i = ids_start; i < encoded.length; i++)
        id_count += encoded.data[i] == '\0';
    *out = (struct dataset){encoded,
                            rows,
                            terms->labels,
                            terms->features,
                            (const double *)encoded.data,
                            (const uint16_t *)(encoded.data + labels_start),
                            (const char *)encoded.data + ids_start};
    return id_count == rows;
}

static struct hash hash_pair(struct hash first, struct hash second)
{
    struct hash both[] = {first, second};

    return sha256((struct bytes){both[0].bytes, sizeof both});
}

struct hash dataset_commit(const struct dataset *dataset, struct hash salt)
{
    return hash_pair(salt, sha256(dataset->encoded));
}

enum status dataset_check_baseline(const struct dataset *dataset, const char *baseline, struct error *error)
{
    int64_t counts[LABELS_MAX] = {0};
    int64_t rows = (int64_t)dataset->row_count;
    size_t commonest = 0;

    for (size_t row = 0; row < dataset->row_count; row++) {
        if (++counts[dataset->labels[row]] > counts[commonest])
            commonest = dataset->labels[row];
    }
    if (!probability_is_under(baseline, counts[commonest], rows))
        return OK;

    int64_t ten_thousandths = (counts[commonest] * 10000 + rows - 1) / rows;
    error_set(error, ERR_INPUT, "BASELINE_TOO_LOW",
              "the baseline of %s is under the share of the commonest label: \"%s\" is %zu of %zu rows", baseline,
              dataset->label_names.at[commonest], (size_t)counts[commonest], dataset->row_count);
    error_set_hint(error, "give a baseline of at least %.4f", (double)ten_thousandths / 10000);
    return ERR_INPUT;
}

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
        hash_pair(sha256((struct bytes){ids, dataset->encoded.length - (size_t)(ids - dataset->encoded.data)}),
                  sha256((struct bytes){(const uint8_t *)pattern, dataset->row_count * sizeof *pattern}));
    arena_reset(&scratch);
    return fingerprint;
}

/* A sum of the rows' hashes, so that their order does not count. */
static struct hash fingerprint_features(const struct dataset *dataset)
{
    size_t width = dataset->feature_names.count;
    uint64_t sums[sizeof(struct hash) / sizeof(uint64_t)] = {0};
    struct hash fingerprint;

    for (size_t row = 0; width > 0 && row < dataset->row_count; row++) {
        struct hash hash =
            sha256((struct bytes){(const uint8_t *)(dataset->features + row * width), width * sizeof(double)});
        uint64_t words[COUNT_OF(sums)];

        memcpy(words, hash.bytes, sizeof words);
        for (size_t i = 0; i < COUNT_OF(sums); i++)
            sums[i] += words[i] * (dataset->labels[row] + UINT64_C(1));
    }
    memcpy(fingerprint.bytes, sums, sizeof sums);
    return fingerprint;
}

struct fingerprints dataset_fingerprints(const struct dataset *dataset)
{
    return (struct fingerprints){fingerprint_ids(dataset), fingerprint_features(dataset)};
}
