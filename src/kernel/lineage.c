/* Revoking a capsule, and tainting all that descend from it or have the same work. */
#include "base/text.h"
#include "db/column.h"
#include "kernel/kernel_parts.h"

static enum status taint(struct book book, struct db_value stored_id, const char *detail, struct error *error)
{
    struct docket docket;
    struct hash id;

    TRY(db_read_hash(stored_id, &id, error));
    TRY(docket_require(book, id, &docket, error));
    if (docket.capsule.claim.job_id != 0)
        return OK;
    return docket_record(book, &docket, NULL, CAPSULE_TAINTED, DECISION_TAINTED,
                         docket_cause(book.arena, "TAINTED", detail), error);
}

static enum status taint_descendants(struct book book, struct hash ancestor, struct error *error)
{
    const char *detail =
        text_format(book.arena, "it repeats, or descends from, the revoked capsule %s", hash_format(ancestor).text);
    struct db_rows rows;

    TRY(book_query(
        book,
        SQL("WITH RECURSIVE descendants (id) AS ("
            "    SELECT $1"
            "    UNION SELECT kin.id FROM descendants JOIN capsules own USING (id) JOIN capsules kin"
            "    ON kin.content = own.content OR kin.id IN (SELECT child FROM lineage WHERE parent = own.id))"
            " SELECT id FROM descendants JOIN capsules USING (id) WHERE state <> $2 ORDER BY entry",
            db_hash(&ancestor), db_integer(CAPSULE_TAINTED)),
        &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct arena scratch = {0};
        enum status status = taint((struct book){book.transaction, &scratch}, rows.at[i][0], detail, error);

        arena_reset(&scratch);
        TRY(status);
    }
    return OK;
}

static enum status revoke_all(struct book book, void *context, struct error *error)
{
    struct docket *docket = context;

    TRY(docket_require(book, docket->id, docket, error));
    if (docket->state == CAPSULE_TAINTED)
        return OK;
    if (docket->capsule.claim.job_id != 0)
        return FAIL_HINT(error, ERR_CONFLICT, "JOB_CAPSULE", "dispute the job instead",
                         "a job's verdict is its provider's claim to be paid, and cannot be revoked");
    TRY(docket_record(book, docket, NULL, CAPSULE_TAINTED, DECISION_REVOKED,
                      docket_cause(book.arena, "REVOKED", "the owner revoked it"), error));
    return taint_descendants(book, docket->id, error);
}

enum status capsules_revoke(const struct kernel *kernel, struct arena *arena, struct hash id, int64_t *out_entry,
                            struct error *error)
{
    struct docket docket = {.id = id};

    TRY(kernel_transact(kernel, arena, DB_WRITE, revoke_all, &docket, error));
    *out_entry = docket.entry;
    return OK;
}
