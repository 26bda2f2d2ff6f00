#include "market/references.h"

#include "base/text.h"
#include "market/index_parts.h"

#define SELECT_INPUTS "SELECT input_uri FROM jobs WHERE input_hash = $1"

static void add_location(struct references *references, const char *uri)
{
    references->is_named = true;
    if (uri == NULL || uri[0] == '\0' || references->uri_count == LOCATIONS_MAX)
        return;
    for (size_t i = 0; i < references->uri_count; i++) {
        if (text_equal(references->uris[i], uri))
            return;
    }
    references->uris[references->uri_count++] = uri;
}

static enum status add_from_events(struct db *db, struct arena *arena, struct db_statement query,
                                   struct references *out, struct error *error)
{
    struct escrow_event event;
    struct db_rows rows;

    TRY(db_read(db, arena, query, &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        TRY(index_read_event(arena, rows.at[i], &event, error));
        add_location(out, event.uri);
    }
    return OK;
}

static enum status add_from_inputs(struct db *db, struct arena *arena, struct db_statement query,
                                   struct references *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, query, &rows, error));
    for (size_t i = 0; i < rows.count; i++)
        add_location(out, rows.at[i][0].text);
    return OK;
}

enum status references_read(struct db *db, struct arena *arena, struct hash blob, struct references *out,
                            struct error *error)
{
    enum { LATEST_READ = 64 };
    struct db_value hash = db_bytes(BYTES_OF(blob.bytes));
    struct db_value latest = db_integer(LATEST_READ);

    *out = (struct references){0};
    TRY(add_from_events(db, arena, SQL(SELECT_EVENTS " WHERE blob = $1 ORDER BY sequence LIMIT 1", hash), out, error));
    TRY(add_from_inputs(db, arena, SQL(SELECT_INPUTS " ORDER BY id LIMIT 1", hash), out, error));
    TRY(add_from_events(db, arena, SQL(SELECT_EVENTS " WHERE blob = $1 ORDER BY sequence DESC LIMIT $2", hash, latest),
                        out, error));
    return add_from_inputs(db, arena, SQL(SELECT_INPUTS " ORDER BY id DESC LIMIT $2", hash, latest), out, error);
}

enum status references_list_unread(struct db *db, struct arena *arena, struct unread_filter filter,
                                   struct unread_spec **out, size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT id, spec_hash, spec_tries FROM ("
                    "    SELECT id, spec_hash, spec_tries, spec_due_s, status FROM jobs"
                    "    WHERE spec_due_s <= $1 AND id % $3 = $2 ORDER BY spec_due_s, id LIMIT $4) AS due"
                    " ORDER BY status = $5, spec_due_s, id",
                    db_integer(filter.now_s), db_integer(filter.share), db_integer(filter.share_count),
                    db_integer(filter.limit), db_integer(JOB_OPEN)),
                &rows, error));
    *out = ARENA_NEW(arena, struct unread_spec, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        struct unread_spec *unread = &(*out)[i];

        *unread = (struct unread_spec){.job_id = rows.at[i][0].integer, .tries = rows.at[i][2].integer};
        TRY(db_read_exact(rows.at[i][1], unread->hash.bytes, sizeof unread->hash.bytes, error));
    }
    return OK;
}

static enum status save_text(struct db_transaction *transaction, const struct unread_spec *unread, struct error *error)
{
    struct arena arena = {0};
    const char *folded = index_fold(&arena, text_format(&arena, "%s %s", unread->spec->kind, unread->spec->task));
    enum status status =
        db_run(transaction,
               SQL("INSERT INTO job_texts (job, folded) SELECT id, $3 FROM jobs"
                   " WHERE id = $1 AND spec_hash = $2 ON CONFLICT (job) DO UPDATE SET folded = $3",
                   db_integer(unread->job_id), db_bytes(BYTES_OF(unread->hash.bytes)), db_text(folded)),
               error);

    arena_reset(&arena);
    return status;
}

/* By the hash too, since a reorganisation may have given the id to another job. One that has been read stays so. */
static enum status save_spec(struct db_transaction *transaction, const struct unread_spec *unread, struct error *error)
{
    const struct spec *spec = unread->spec;
    bool has_input = spec != NULL && spec->input_name != NULL;

    if (spec != NULL)
        TRY(save_text(transaction, unread, error));

    return db_run(transaction,
                  SQL("UPDATE jobs SET kind = $3, input_hash = $4, input_uri = $5, spec_tries = $6, spec_due_s = $7"
                      " WHERE id = $1 AND spec_hash = $2 AND kind IS NULL",
                      db_integer(unread->job_id), db_bytes(BYTES_OF(unread->hash.bytes)),
                      db_text(spec != NULL ? spec->kind : NULL),
                      has_input ? db_bytes(BYTES_OF(spec->input.hash.bytes)) : db_null(),
                      db_text(has_input ? spec->input.uri : NULL), db_integer(unread->tries),
                      unread->retry_s != 0 ? db_integer(unread->retry_s) : db_null()),
                  error);
}

enum status references_save_specs(struct db *db, const struct unread_spec *specs, size_t count, struct error *error)
{
    struct db_transaction *transaction;
    enum status status = OK;

    if (count == 0)
        return OK;
    TRY(db_begin(db, DB_WRITE, &transaction, error));
    for (size_t i = 0; status == OK && i < count; i++)
        status = save_spec(transaction, &specs[i], error);
    return db_end(transaction, status, error);
}
