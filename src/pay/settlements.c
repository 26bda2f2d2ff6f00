#include "pay/settlements.h"

#include "base/clock.h"

enum { REPORTED_KEPT_S = 24 * 3600, UNREPORTED_KEPT_S = 30 * REPORTED_KEPT_S };

static const char *const MIGRATIONS[] = {
    "CREATE TABLE settlements ("
    "    key BYTEA PRIMARY KEY,"
    "    fingerprint BYTEA NOT NULL,"
    "    request_id BYTEA NOT NULL,"
    "    first_block BIGINT NOT NULL,"
    "    transaction_hash BYTEA,"
    "    is_reported BIGINT NOT NULL,"
    "    kept_until_s BIGINT NOT NULL);"
    "CREATE INDEX settlements_by_end ON settlements (kept_until_s);",
};

const struct db_schema SETTLEMENTS_SCHEMA = {"settlements", MIGRATIONS, COUNT_OF(MIGRATIONS)};

static struct db_value value_of(const struct hash *hash)
{
    return db_bytes(BYTES_OF(hash->bytes));
}

enum status settlements_open(const char *path, struct db **out, struct error *error)
{
    return db_open(path, &SETTLEMENTS_SCHEMA, out, error);
}

enum status settlements_find(struct db *db, struct arena *arena, struct hash key, struct settlement *out,
                             struct error *error)
{
    struct db_rows rows;

    *out = (struct settlement){.key = key};
    TRY(db_read(db, arena,
                SQL("SELECT fingerprint, request_id, first_block, transaction_hash, is_reported FROM settlements"
                    " WHERE key = $1",
                    value_of(&key)),
                &rows, error));
    if (rows.count == 0)
        return OK;

    const struct db_value *row = rows.at[0];
    out->first_block = row[2].integer;
    out->is_reported = row[4].integer != 0;
    if (row[3].type != DB_NULL)
        TRY(db_read_exact(row[3], out->transaction.bytes, sizeof out->transaction.bytes, error));
    TRY(db_read_exact(row[0], out->fingerprint.bytes, sizeof out->fingerprint.bytes, error));
    return db_read_exact(row[1], out->request_id.bytes, sizeof out->request_id.bytes, error);
}

static enum status insert(struct db_transaction *transaction, const struct settlement *settlement, struct error *error)
{
    int64_t now_s = clock_now_s();

    TRY(db_run(transaction, SQL("DELETE FROM settlements WHERE kept_until_s < $1", db_integer(now_s)), error));
    return db_run(transaction,
                  SQL("INSERT INTO settlements (key, fingerprint, request_id, first_block, is_reported, kept_until_s)"
                      " VALUES ($1, $2, $3, $4, 0, $5)",
                      value_of(&settlement->key), value_of(&settlement->fingerprint), value_of(&settlement->request_id),
                      db_integer(settlement->first_block), db_integer(now_s + UNREPORTED_KEPT_S)),
                  error);
}

enum status settlements_begin(struct db *db, const struct settlement *settlement, struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(db, DB_WRITE, &transaction, error));
    return db_end(transaction, insert(transaction, settlement, error), error);
}

enum status settlements_save_transaction(struct db *db, const struct settlement *settlement, struct error *error)
{
    return db_write(db,
                    SQL("UPDATE settlements SET transaction_hash = $2 WHERE key = $1", value_of(&settlement->key),
                        value_of(&settlement->transaction)),
                    error);
}

enum status settlements_report(struct db *db, struct arena *arena, const struct settlement *settlement,
                               bool *out_is_first, struct error *error)
{
    struct db_statement marking =
        SQL("UPDATE settlements SET is_reported = 1, kept_until_s = $2 WHERE key = $1 AND is_reported = 0 RETURNING 1",
            value_of(&settlement->key), db_integer(clock_now_s() + REPORTED_KEPT_S));
    struct db_transaction *transaction;
    struct db_rows rows = {0};

    TRY(db_begin(db, DB_WRITE, &transaction, error));
    TRY(db_end(transaction, db_query(transaction, arena, marking, &rows, error), error));
    *out_is_first = rows.count > 0;
    return OK;
}

enum status settlements_forget(struct db *db, const struct settlement *settlement, struct error *error)
{
    return db_write(db,
                    SQL("DELETE FROM settlements WHERE key = $1 AND request_id = $2", value_of(&settlement->key),
                        value_of(&settlement->request_id)),
                    error);
}
