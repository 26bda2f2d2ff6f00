/* Any bytes are refused as a holdout, or give rows that survive being opened and read again. Likewise as predictions:
 * what the adapter strips of a file gives the answers that the file gives. */
#include <string.h>

#include "base/file.h"
#include "evidence/opening.h"
#include "evidence/predictions.h"

static void reopen(struct arena *arena, struct dataset dataset)
{
    struct opening opening = {.terms = {.objective = "", .baseline = "0.5", .alpha = "0.4", .attempts = 1, .fuel = 1},
                              .dataset = dataset};
    struct opening again;
    struct bytes written;
    struct error error;
    int fd;

    INVARIANT(holdout_terms_complete(&opening.terms, (int64_t)dataset.row_count, &error) == OK);
    opening.terms.labels = dataset.label_names;
    opening.terms.features = dataset.feature_names;
    opening.terms.data = dataset_commit(&dataset, opening.salt);
    INVARIANT(file_create_nameless(arena, path_temporary_folder(), &fd, &error) == OK);
    INVARIANT(opening_write(&opening, fd, &error) == OK && file_map(arena, fd, "it", &written, &error) == OK);
    INVARIANT(opening_read(arena, written, &again, &error) == OK);
}

static void answer(struct arena *arena, struct bytes file)
{
    static const char ids[] = "1\0"
                              "2\0"
                              "a";
    const char *labels[] = {"0", "1", "cat"};
    const uint16_t *answers[2];
    struct bytes stripped;
    struct error error;

    if (predictions_read(arena, file, ids, 3, (struct names){labels, 3}, &answers[0], &error) != OK)
        return;
    INVARIANT(predictions_strip(arena, file, &stripped, &error) == OK);
    INVARIANT(predictions_read(arena, stripped, ids, 3, (struct names){labels, 3}, &answers[1], &error) == OK);
    INVARIANT(memcmp(answers[0], answers[1], 3 * sizeof **answers) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct arena arena = {0};
    struct dataset dataset;
    struct error error;

    if (dataset_read(&arena, (struct bytes){input, length}, &dataset, &error) == OK)
        reopen(&arena, dataset);
    answer(&arena, (struct bytes){input, length});
    arena_reset(&arena);
    return 0;
}
