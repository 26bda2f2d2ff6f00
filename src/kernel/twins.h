/* Knows a holdout's rows when they come again, so that adding them twice does not give them a second budget. No I/O. */
#ifndef TALLYROD_KERNEL_TWINS_H
#define TALLYROD_KERNEL_TWINS_H

#include "evidence/dataset.h"

enum { SAMPLE_ROWS_MAX = 128 };

/* The least hashes of its rows, in order. Two holdouts that share most of their rows share most of these. */
struct row_sample {
    uint64_t hashes[SAMPLE_ROWS_MAX];
    size_t count;
};

/* They are not salted, so they are as secret as the labels. */
struct fingerprints {
    struct hash by_ids;      /* the ids and which of them share a label, whatever the labels are called */
    struct hash by_features; /* the same of the rows' features, whatever their ids; zeros if there are no features */
    struct row_sample sample;
};

struct fingerprints dataset_fingerprints(const struct dataset *dataset);

/* Whether they are the same but for a few rows that were added, dropped or corrected. */
bool samples_overlap(const struct row_sample *first, const struct row_sample *second);

#endif
