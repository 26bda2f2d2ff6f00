#include "evidence/dataset.h"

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

struct hash dataset_commit(const struct dataset *dataset, struct hash salt)
{
    return sha256_pair(salt, sha256(dataset->encoded));
}

enum status dataset_check_baseline(const struct dataset *dataset, const char *baseline, struct error *error)
{
    int64_t counts[LABELS_MAX] = {0};
    int64_t rows = (int64_t)dataset->row_count;
    size_t commonest = 0;

    INVARIANT(rows > 0);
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
