#include "market/retention.h"

#include "chain/escrow.h"
#include "market/runs.h"

enum { DROPPED_AT_ONCE = 500 };

static enum status drop_runs(struct db_transaction *transaction, struct arena *arena, int64_t before_s, bool *out_idle,
                             struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE created_s < $1 AND status <> $2 LIMIT $3)"
                     " RETURNING id",
                     db_integer(before_s), db_text(RUN_STATUS_NAMES[RUN_QUEUED]), db_integer(DROPPED_AT_ONCE)),
                 &rows, error));
    *out_idle &= rows.count < DROPPED_AT_ONCE;
    for (size_t i = 0; i < rows.count; i++)
        TRY(db_run(transaction, SQL("DELETE FROM entries WHERE run = $1", rows.at[i][0]), error));
    return OK;
}

enum status retention_drop(struct db *index, struct db *records, struct arena *arena, int64_t before_s, bool *out_idle,
                           struct error *error)
{
    struct db_transaction *transaction;
    struct db_rows ended;

    TRY(db_read(index, arena,
                SQL("SELECT id FROM jobs WHERE id IN (SELECT job FROM votes UNION SELECT job FROM declines)"
                    " AND status >= $1 AND (SELECT MAX(time_s) FROM events WHERE job = id) < $2 LIMIT $3",
                    db_integer(JOB_COMPLETED), db_integer(before_s), db_integer(DROPPED_AT_ONCE)),
                &ended, error));
    *out_idle &= ended.count < DROPPED_AT_ONCE;
    for (size_t i = 0; i < ended.count; i++) {
        TRY(db_write(records, SQL("DELETE FROM deliveries WHERE job = $1", ended.at[i][0]), error));
        TRY(db_write(index, SQL("DELETE FROM declines WHERE job = $1", ended.at[i][0]), error));
        TRY(db_write(index, SQL("DELETE FROM votes WHERE job = $1", ended.at[i][0]), error));
    }
    TRY(db_begin(records, DB_WRITE, &transaction, error));
    return db_end(transaction, drop_runs(transaction, arena, before_s, out_idle, error), error);
}
