#include "evidence/opening.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/table.h"
#include "crypto/keccak.h"
#include "evidence/guest.h"
#include "evidence/predictions.h"
#include "evm/field.h"

enum { FLUSH_BYTES = 64 << 10 };

static void write_header(const struct opening *opening, struct buffer *text)
{
    json_t *head = json_make(text->arena, "{sO ss}", "terms", holdout_terms_to_json(text->arena, &opening->terms),
                             "salt", hash_format(opening->salt).text);

    buffer_format(text, "%s\nid,label", json_canonical(text->arena, head));
    for (size_t i = 0; i < opening->terms.features.count; i++) {
        buffer_format(text, ",");
        table_write_cell(text, opening->terms.features.at[i]);
    }
    buffer_format(text, "\n");
}

static enum status write_rows(const struct dataset *dataset, struct buffer *text, int fd, struct error *error)
{
    const double *value = dataset->features;
    const char *id = dataset->ids;

    for (size_t row = 0; row < dataset->row_count; row++, id += strlen(id) + 1) {
        table_write_cell(text, id);
        buffer_format(text, ",");
        table_write_cell(text, dataset->label_names.at[dataset->labels[row]]);
        for (size_t i = 0; i < dataset->feature_names.count; i++, value++)
            buffer_format(text, ",%s", isnan(*value) ? "" : decimal_from_double(*value).text);
        buffer_format(text, "\n");
        if (text->length >= FLUSH_BYTES || row + 1 == dataset->row_count) {
            TRY(file_write_fd(fd, "the opening", buffer_bytes(text), error));
            text->length = 0;
        }
    }
    return OK;
}

enum status opening_write(const struct opening *opening, int fd, struct error *error)
{
    struct arena scratch = {0};
    struct buffer text = {.arena = &scratch};

    write_header(opening, &text);
    enum status status = write_rows(&opening->dataset, &text, fd, error);
    arena_reset(&scratch);
    return status;
}

static bool names_equal(struct arena *arena, struct names left, struct names right)
{
    return json_equal(names_to_json(arena, left), names_to_json(arena, right));
}

enum status opening_read(struct arena *arena, struct bytes file, struct opening *out, struct error *error)
{
    const uint8_t *end = file.length > 0 ? memchr(file.data, '\n', file.length) : NULL;
    size_t head_bytes = end != NULL ? (size_t)(end - file.data) : 0;
    struct dataset *dataset = &out->dataset;
    json_t *head;

    if (head_bytes > JSON_BYTES_MAX || json_parse(arena, bytes_slice(file, 0, head_bytes), &head, error) != OK)
        return FAIL(error, ERR_INPUT, "BAD_OPENING", "it does not start as a file of `tallyrod evidence reveal` does");
    TRY(holdout_terms_from_json(field_get(field_root(arena, head, ""), "terms"), &out->terms, error));
    TRY(field_hash(field_get(field_root(arena, head, ""), "salt"), &out->salt, error));
    TRY(dataset_read(arena, bytes_slice(file, head_bytes, file.length - head_bytes), dataset, error));
    if (!hash_equal(dataset_commit(dataset, out->salt), out->terms.data) ||
        (int64_t)dataset->row_count != out->terms.rows + out->terms.canary_rows ||
        !names_equal(arena, dataset->label_names, out->terms.labels) ||
        !names_equal(arena, dataset->feature_names, out->terms.features))
        return FAIL(error, ERR_CONFLICT, "BAD_OPENING", "its rows are not those that its terms commit to");
    return OK;
}

enum status artifact_prepare(struct arena *arena, const struct dataset *dataset, enum admissibility admissibility,
                             struct bytes artifact, struct bytes *out_work, struct error *error)
{
    const uint16_t *answers;

    *out_work = artifact;
    if (guest_is_wasm(artifact) && dataset->feature_names.count == 0)
        return FAIL(error, ERR_INPUT, REFUSAL_INADMISSIBLE,
                    "rule entry, in the module: this holdout has no features to run it on, and takes only predictions");
    if (guest_is_wasm(artifact))
        return guest_admit(arena, artifact, (struct gate_profile){admissibility == ADMISSIBILITY_STRICT, true}, error);
    if (predictions_read(arena, artifact, dataset->ids, dataset->row_count, dataset->label_names, &answers, error) !=
        OK)
        return FAIL(error, ERR_INPUT, REFUSAL_BAD_PREDICTIONS, "%s", error->detail);
    *out_work = (struct bytes){(const uint8_t *)answers, dataset->row_count * sizeof *answers};
    return OK;
}

static enum status check_subject(struct arena *arena, const struct opening *opening,
                                 const struct evidence_receipt *receipt, struct bytes artifact, struct error *error)
{
    if (!receipt->is_of_capsule || !hash_equal(receipt->capsule.holdout, holdout_commitment(arena, &opening->terms)))
        return FAIL(error, ERR_CONFLICT, "WRONG_HOLDOUT",
                    "the receipt is not of a capsule on the holdout that was opened");
    if (!hash_equal(receipt->capsule.claim.artifact, keccak256(artifact)))
        return FAIL(error, ERR_CONFLICT, "WRONG_ARTIFACT", "the receipt is for another artifact");
    if (receipt->decision != DECISION_SETTLED && !text_equal(receipt->code, REFUSAL_BAD_PREDICTIONS) &&
        !text_equal(receipt->code, REFUSAL_INADMISSIBLE))
        return FAIL(error, ERR_CONFLICT, "NO_VERDICT", "the receipt says %s %s, which is no verdict on the artifact",
                    DECISION_NAMES[receipt->decision], receipt->code);
    return OK;
}

enum status opening_replay(struct arena *arena, const struct opening *opening, const struct evidence_receipt *receipt,
                           struct bytes artifact, struct replay *out, struct error *error)
{
    const struct holdout_terms *terms = &opening->terms;
    struct bytes work;

    *out = (struct replay){0};
    TRY(check_subject(arena, opening, receipt, artifact, error));

    enum status status =
        artifact_prepare(arena, &opening->dataset, receipt->capsule.admissibility, artifact, &work, error);
    if (status == ERR_INPUT) {
        out->unfitness = text_format(arena, "%s", error->detail);
        out->agrees = error_is(error, receipt->code);
        return OK;
    }
    TRY(status);

    struct guest_run run = {.answers = (const uint16_t *)work.data, .is_whole = true};
    if (guest_is_wasm(artifact))
        TRY(guest_run(arena, path_temporary_folder(), terms, &opening->dataset, work, false, &run, error));
    out->score = score_answers(terms, &opening->dataset, opening->salt, run.answers);
    out->reply = score_to_reply(arena, terms, &receipt->capsule, out->score);
    out->is_cut_short = !run.is_whole;
    out->agrees = json_equal(out->reply, receipt->reply);
    return OK;
}
