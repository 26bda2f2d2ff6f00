#include "chain/outbox.h"
#include "db/column.h"

#define SELECT_ATTEMPTS                                                                                                \
    "SELECT hash, origin, state, sent_block, nonce, recipient, value, data, gas, tip, fee, raw FROM transactions"

enum status outbox_add(struct db_transaction *transaction, struct address account, const struct attempt *attempt,
                       struct error *error)
{
    const struct transaction *fields = &attempt->transaction;

    TRY(db_run(transaction,
               SQL("UPDATE transactions SET state = 1 WHERE account = $1 AND nonce = $2 AND state = 0",
                   db_address(&account), db_integer(fields->nonce)),
               error));
    return db_run(transaction,
                  SQL("INSERT INTO transactions"
                      " (hash, origin, account, nonce, state, sent_block, recipient, value, data, gas, tip, fee, raw)"
                      " VALUES ($1, $2, $3, $4, 0, $5, $6, $7, $8, $9, $10, $11, $12)",
                      db_bytes(BYTES_OF(attempt->hash.bytes)), db_bytes(BYTES_OF(attempt->origin.bytes)),
                      db_address(&account), db_integer(fields->nonce), db_integer(attempt->sent_block),
                      db_address(&fields->to), db_text(u256_format(fields->value).text), db_bytes(fields->data),
                      db_integer(fields->gas), db_text(u256_format(fields->max_priority_fee_per_gas).text),
                      db_text(u256_format(fields->max_fee_per_gas).text), db_bytes(attempt->raw)),
                  error);
}

enum status outbox_set_state(struct db_transaction *transaction, struct hash hash, enum attempt_state state,
                             struct error *error)
{
    return db_run(
        transaction,
        SQL("UPDATE transactions SET state = $2 WHERE hash = $1", db_bytes(BYTES_OF(hash.bytes)), db_integer(state)),
        error);
}

static enum status read_attempt(const struct db_value *row, struct attempt *out, struct error *error)
{
    struct transaction *fields = &out->transaction;

    *out = (struct attempt){.state = (enum attempt_state)row[2].integer,
                            .sent_block = row[3].integer,
                            .transaction = {.nonce = row[4].integer, .data = row[7].bytes, .gas = row[8].integer},
                            .raw = row[11].bytes};
    TRY(db_read_exact(row[0], out->hash.bytes, sizeof out->hash.bytes, error));
    TRY(db_read_exact(row[1], out->origin.bytes, sizeof out->origin.bytes, error));
    TRY(db_read_address(row[5], &fields->to, error));
    if (fields->nonce < 0 || fields->gas < 0 || u256_parse(row[6].text, &fields->value, error) != OK ||
        u256_parse(row[9].text, &fields->max_priority_fee_per_gas, error) != OK ||
        u256_parse(row[10].text, &fields->max_fee_per_gas, error) != OK ||
        u256_bit_length(fields->max_fee_per_gas) > 64 || u256_bit_length(fields->max_priority_fee_per_gas) > 64)
        return FAIL(error, ERR_SYSTEM, "LEDGER_DAMAGED", "the record of transaction %s is damaged",
                    hash_format(out->hash).text);
    return OK;
}

static enum status read_attempts(struct db *db, struct arena *arena, struct db_statement statement,
                                 struct attempts *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, statement, &rows, error));
    *out = (struct attempts){ARENA_NEW(arena, struct attempt, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++)
        TRY(read_attempt(rows.at[i], &out->items[i], error));
    return OK;
}

enum status outbox_read_open(struct db *db, struct arena *arena, struct address account, struct attempts *out,
                             struct error *error)
{
    return read_attempts(db, arena,
                         SQL(SELECT_ATTEMPTS " INDEXED BY open_transactions WHERE account = $1 AND state < 3"
                                             " ORDER BY nonce, rowid",
                             db_address(&account)),
                         out, error);
}

enum status outbox_read_wanted(struct db *db, struct arena *arena, struct address account, int64_t first_nonce,
                               struct attempts *out, struct error *error)
{
    return read_attempts(db, arena,
                         SQL(SELECT_ATTEMPTS " WHERE account = $1 AND nonce >= $2 AND state IN (0, 3)"
                                             " ORDER BY nonce, state",
                             db_address(&account), db_integer(first_nonce)),
                         out, error);
}

enum status outbox_read_kin(struct db *db, struct arena *arena, struct hash hash, struct attempts *out,
                            struct error *error)
{
    return read_attempts(db, arena,
                         SQL(SELECT_ATTEMPTS " WHERE origin = (SELECT origin FROM transactions WHERE hash = $1)"
                                             " ORDER BY state",
                             db_bytes(BYTES_OF(hash.bytes))),
                         out, error);
}
