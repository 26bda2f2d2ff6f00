/* What an owner does with holdouts. */
#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/copy.h"
#include "kernel/kernel_parts.h"

/* A holdout by name, and what is to be done with it. */
struct change {
    const char *name;
    struct holdout *holdout;
    struct address client;
};

static enum status load(struct book book, void *context, struct error *error)
{
    const struct change *change = context;

    return holdout_load(book, change->name, change->holdout, error);
}

enum status holdouts_find(const struct kernel *kernel, struct arena *arena, const char *name, struct holdout *out,
                          struct error *error)
{
    return kernel_transact(kernel, arena, DB_READ, load, &(struct change){.name = name, .holdout = out}, error);
}

static const char *rows_path(const struct kernel *kernel, struct arena *arena, const char *id)
{
    return text_format(arena, "%s/holdouts/%s", kernel->settings->folder, id);
}

/* They are checked at each use, so that a damaged file cannot become a signed verdict. */
enum status holdouts_open_rows(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                               struct dataset *out, struct error *error)
{
    const char *path = rows_path(kernel, arena, holdout->id);
    struct bytes encoded;
    int fd;

    if (file_open(arena, path, &fd, error) != OK || file_map(arena, fd, path, &encoded, error) != OK ||
        !dataset_view(&holdout->terms, encoded, out) ||
        !hash_equal(dataset_commit(out, holdout->salt), holdout->terms.data))
        return FAIL(error, ERR_SYSTEM, "KERNEL_DAMAGED", "the file holdouts/%s is unreadable, or has been changed",
                    holdout->id);
    return OK;
}

struct addition {
    struct dataset dataset;
    struct fingerprints fingerprints;
    struct holdout *holdout;
    bool is_new;
};

static enum status adopt_twin(struct book book, const struct addition *addition, const char *id, struct error *error)
{
    struct holdout_terms wished = addition->holdout->terms;
    struct holdout *twin = addition->holdout;

    TRY(holdout_load(book, id, twin, error));
    wished.data = dataset_commit(&addition->dataset, twin->salt);
    if (hash_equal(holdout_commitment(book.arena, &wished), twin->commitment))
        return OK;
    return FAIL_HINT(error, ERR_CONFLICT, "HOLDOUT_EXISTS", "a new budget or new terms need new rows",
                     "these rows are holdout %s already, but for their terms, their names or a few changes", id);
}

static enum status insert(struct book book, void *context, struct error *error)
{
    struct addition *addition = context;
    const struct holdout *holdout = addition->holdout;
    const char *twin;

    TRY(holdout_find_twin(book, addition->fingerprints, &twin, error));
    if (twin != NULL)
        return adopt_twin(book, addition, twin, error);
    addition->is_new = true;
    TRY(holdout_insert(book, holdout, addition->fingerprints, error));
    return holdout_record(book, holdout, "added",
                          json_make(book.arena, "{sO}", "terms", holdout_terms_to_json(book.arena, &holdout->terms)),
                          error);
}

enum status holdouts_add(struct kernel *kernel, struct arena *arena, struct field wish, struct bytes file,
                         struct holdout *out, struct error *error)
{
    struct addition addition = {.holdout = out};
    struct holdout_terms *terms = &out->terms;
    struct error ignored;

    *out = (struct holdout){.salt = hash_random()};
    TRY(holdout_terms_read_wish(wish, terms, error));
    TRY(dataset_read(arena, file, &addition.dataset, error));
    TRY(dataset_check_baseline(&addition.dataset, terms->baseline, error));
    TRY(holdout_terms_complete(terms, (int64_t)addition.dataset.row_count, error));
    terms->labels = addition.dataset.label_names;
    terms->features = addition.dataset.feature_names;
    terms->data = dataset_commit(&addition.dataset, out->salt);
    out->commitment = holdout_commitment(arena, terms);
    out->id = holdout_id(arena, out->commitment);
    addition.fingerprints = dataset_fingerprints(&addition.dataset);

    const char *path = rows_path(kernel, arena, out->id);
    TRY(file_write_new(path, addition.dataset.encoded, error));

    enum status status = kernel_transact(kernel, arena, DB_WRITE, insert, &addition, error);
    if (!addition.is_new && file_remove(path, &ignored) != OK && status == OK)
        return FAIL(error, ERR_SYSTEM, ignored.code, "%s", ignored.detail);
    return status;
}

static enum status pledge(struct book book, void *context, struct error *error)
{
    const struct change *change = context;
    struct holdout *holdout = change->holdout;

    TRY(load(book, context, error));
    if (address_equal(holdout->client, change->client))
        return OK;
    if (!address_is_zero(holdout->client))
        return FAIL(error, ERR_CONFLICT, "HOLDOUT_TAKEN", "holdout %s is pledged to a job of %s", holdout->id,
                    address_format(holdout->client).text);
    if (holdout->state != HOLDOUT_OPEN || holdout->spent > 0)
        return FAIL_HINT(error, ERR_CONFLICT, "HOLDOUT_USED", "add a holdout of new rows",
                         "a job needs a holdout with all of its budget, and %s has been used", holdout->id);
    holdout->client = change->client;
    return holdout_record(book, holdout, "pledged",
                          json_make(book.arena, "{ss}", "client", address_format(holdout->client).text), error);
}

enum status holdouts_pledge(const struct kernel *kernel, struct arena *arena, const char *name, struct address client,
                            struct holdout *out, struct error *error)
{
    if (kernel->settings->market == NULL)
        return FAIL_HINT(error, ERR_CONFLICT, "NO_NETWORK", "start it with --network",
                         "this kernel cannot judge jobs, since it knows no chain");
    return kernel_transact(kernel, arena, DB_WRITE, pledge, &(struct change){name, out, client}, error);
}

static enum status unfreeze(struct book book, void *context, struct error *error)
{
    struct holdout *holdout = ((const struct change *)context)->holdout;

    TRY(load(book, context, error));
    if (holdout->state == HOLDOUT_OPEN)
        return OK;
    if (holdout->state != HOLDOUT_FROZEN)
        return FAIL(error, ERR_CONFLICT, "HOLDOUT_CLOSED", "holdout %s is %s, which is for good", holdout->id,
                    HOLDOUT_STATE_NAMES[holdout->state]);
    holdout->state = HOLDOUT_OPEN;
    TRY(db_run(book.transaction, SQL("DELETE FROM sightings WHERE holdout = $1", db_text(holdout->id)), error));
    return holdout_record(book, holdout, "unfrozen", NULL, error);
}

enum status holdouts_unfreeze(const struct kernel *kernel, struct arena *arena, const char *name, struct holdout *out,
                              struct error *error)
{
    return kernel_transact(kernel, arena, DB_WRITE, unfreeze, &(struct change){.name = name, .holdout = out}, error);
}

static enum status retire_if_restored(struct book book, void *taken_s, struct error *error)
{
    struct db_rows rows;

    TRY(db_take_backup_mark(book.transaction, book.arena, taken_s, error));
    if (*(int64_t *)taken_s == 0)
        return OK;
    TRY(book_query(book, SQL("SELECT id FROM holdouts WHERE state < $1 ORDER BY number", db_integer(HOLDOUT_RETIRED)),
                   &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct holdout holdout;

        TRY(holdout_load(book, rows.at[i][0].text, &holdout, error));
        holdout.state = HOLDOUT_RETIRED;
        TRY(holdout_record(book, &holdout, "retired",
                           docket_cause(book.arena, "RESTORED", "the kernel was restored from a backup"), error));
    }
    return OK;
}

enum status holdouts_distrust_backup(const struct kernel *kernel, struct arena *arena, struct error *error)
{
    int64_t taken_s = 0;

    TRY(kernel_transact(kernel, arena, DB_WRITE, retire_if_restored, &taken_s, error));
    if (taken_s != 0)
        log_warning("the database is a backup of %s, and cannot know what was asked since, so every holdout is retired",
                    time_format(taken_s).text);
    return OK;
}

static enum status reveal(struct book book, void *context, struct error *error)
{
    struct holdout *holdout = ((const struct change *)context)->holdout;

    TRY(load(book, context, error));
    if (holdout->state == HOLDOUT_REVEALED)
        return OK;
    holdout->state = HOLDOUT_REVEALED;
    return holdout_record(book, holdout, "revealed", NULL, error);
}

enum status holdouts_reveal(const struct kernel *kernel, struct arena *arena, const char *name, int fd,
                            struct error *error)
{
    struct holdout holdout;
    struct opening opening;

    TRY(holdouts_find(kernel, arena, name, &holdout, error));
    TRY(jobs_check_judged(kernel, arena, &holdout, error));
    TRY(kernel_transact(kernel, arena, DB_WRITE, reveal, &(struct change){.name = name, .holdout = &holdout}, error));
    opening.terms = holdout.terms;
    opening.salt = holdout.salt;
    TRY(holdouts_open_rows(kernel, arena, &holdout, &opening.dataset, error));
    return opening_write(&opening, fd, error);
}

json_t *holdouts_view(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout)
{
    const char *url = kernel->url;

    return json_make(arena, "{ss ss ss ss sO sO ss? sO s{ss ss}}", "id", holdout->id, "commitment",
                     hash_format(holdout->commitment).text, "topic",
                     hash_format(topic_of(arena, holdout->terms.objective, holdout->commitment)).text, "state",
                     HOLDOUT_STATE_NAMES[holdout->state], "budget", holdout_budget_to_json(arena, holdout), "terms",
                     holdout_terms_to_json(arena, &holdout->terms), "client",
                     address_is_zero(holdout->client) ? NULL : address_format(holdout->client).text, "job",
                     holdout->job_id != 0 ? json_make(arena, "I", (json_int_t)holdout->job_id) : json_null(), "kernel",
                     "url", url, "key", log_signer_key(kernel->signer));
}
