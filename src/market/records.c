#include "market/records.h"
#include "db/column.h"

static const char *const MIGRATIONS[] = {
    "CREATE TABLE used_signatures ("
    "    deadline_s BIGINT NOT NULL,"
    "    digest BYTEA NOT NULL,"
    "    PRIMARY KEY (deadline_s, digest));"

    "CREATE TABLE deliveries ("
    "    job BIGINT NOT NULL,"
    "    provider BYTEA NOT NULL,"
    "    hash BYTEA NOT NULL,"
    "    PRIMARY KEY (job, provider, hash));"

    "CREATE TABLE copies (hash BYTEA PRIMARY KEY, uri TEXT, tries BIGINT NOT NULL, due_s BIGINT);"
    "CREATE INDEX due_copies ON copies (due_s) WHERE due_s IS NOT NULL;"

    "CREATE TABLE participants ("
    "    id INTEGER PRIMARY KEY,"
    "    address BYTEA NOT NULL,"
    "    role TEXT NOT NULL,"
    "    name TEXT NOT NULL,"
    "    hosted BIGINT NOT NULL,"
    "    joined_s BIGINT NOT NULL,"
    "    UNIQUE (address, role));"
    "CREATE INDEX participants_by_role ON participants (role, id);"

    /* A run that was triggered has a request, and a job once that has been posted. Any other has only a job. */
    "CREATE TABLE runs ("
    "    id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    status TEXT NOT NULL,"
    "    created_s BIGINT NOT NULL,"
    "    request_id TEXT UNIQUE,"
    "    request TEXT,"
    "    claimant TEXT,"
    "    job BIGINT);"
    "CREATE INDEX runs_by_status ON runs (status, id);"
    "CREATE INDEX runs_by_job ON runs (job);"
    "CREATE TABLE entries ("
    "    sequence INTEGER PRIMARY KEY,"
    "    id TEXT NOT NULL UNIQUE,"
    "    run BIGINT NOT NULL,"
    "    entry TEXT NOT NULL);"
    "CREATE INDEX entries_by_run ON entries (run, sequence);",
};

const struct db_schema RECORDS_SCHEMA = {"records", MIGRATIONS, COUNT_OF(MIGRATIONS)};

static enum status fail_used(struct error *error)
{
    return FAIL_HINT(error, ERR_CONFLICT, "SIGNATURE_USED", "sign again, with a new nonce",
                     "signature: it has been used before");
}

enum status records_use_signature(struct db_transaction *transaction, struct hash digest, int64_t deadline_s,
                                  int64_t now_s, struct error *error)
{
    /* The margin is for a request that was checked in time and then waited, and for a clock that steps back. */
    enum { MARGIN_S = 24 * 3600 };

    TRY(db_run(transaction, SQL("DELETE FROM used_signatures WHERE deadline_s < $1", db_integer(now_s - MARGIN_S)),
               error));

    enum status status = db_run(transaction,
                                SQL("INSERT INTO used_signatures (deadline_s, digest) VALUES ($1, $2)",
                                    db_integer(deadline_s), db_bytes(BYTES_OF(digest.bytes))),
                                error);
    return status == ERR_CONFLICT ? fail_used(error) : status;
}

enum status records_check_signature(struct db *db, struct arena *arena, struct hash digest, int64_t deadline_s,
                                    struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT 1 FROM used_signatures WHERE deadline_s = $1 AND digest = $2", db_integer(deadline_s),
                    db_bytes(BYTES_OF(digest.bytes))),
                &rows, error));
    return rows.count > 0 ? fail_used(error) : OK;
}

enum status records_note_delivery(struct db *db, struct arena *arena, int64_t job_id, struct address provider,
                                  struct hash hash, bool *out_is_early, struct error *error)
{
    struct db_value job = db_integer(job_id);
    struct db_value author = db_address(&provider);
    struct db_value blob = db_bytes(BYTES_OF(hash.bytes));
    struct db_rows rows;

    TRY(db_write(db,
                 SQL("INSERT INTO deliveries (job, provider, hash) SELECT $1, $2, $3"
                     " WHERE (SELECT COUNT(*) FROM deliveries WHERE job = $1 AND provider = $2) < $4"
                     " ON CONFLICT DO NOTHING",
                     job, author, blob, db_integer(EARLY_DELIVERIES_MAX)),
                 error));
    TRY(db_read(db, arena,
                SQL("SELECT 1 FROM deliveries WHERE job = $1 AND provider = $2 AND hash = $3", job, author, blob),
                &rows, error));
    *out_is_early = rows.count > 0;
    return OK;
}
