#include "task/vault_ledger.h"

#include "base/file.h"
#include "chain/vault_event.h"
#include "codec/json.h"

static const char *const MIGRATIONS[] = {
    "CREATE TABLE checkpoints (number BIGINT PRIMARY KEY, hash BYTEA NOT NULL);"
    "CREATE TABLE entries ("
    "    number INTEGER PRIMARY KEY,"
    "    owner BYTEA NOT NULL,"
    "    block BIGINT NOT NULL,"
    "    kind TEXT NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    transaction_hash TEXT NOT NULL,"
    "    task TEXT,"
    "    payee TEXT,"
    "    line BIGINT NOT NULL);"
    "CREATE INDEX entries_by_owner ON entries (owner, number);"
    "CREATE INDEX entries_by_block ON entries (block);",
};

/* Those with no name move no money of the user's. */
static const char *const KIND_NAMES[VAULT_EVENT_OTHER + 1] = {
    [VAULT_EVENT_DEPOSITED] = "deposit", [VAULT_EVENT_WITHDRAWN] = "withdrawal",    [VAULT_EVENT_TASK_CREATED] = "lock",
    [VAULT_EVENT_PAID] = "payment",      [VAULT_EVENT_PAYMENT_RETURNED] = "return", [VAULT_EVENT_REFUNDED] = "refund",
};

static enum status add_entry(struct db_transaction *transaction, const struct event_log *log,
                             const struct vault_event *event, struct error *error)
{
    struct address_text payee = address_format(event->payee);
    struct hash_text task = hash_format(event->task_id);

    return db_run(transaction,
                  SQL("INSERT INTO entries (owner, block, kind, amount, transaction_hash, task, payee, line)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                      db_bytes(BYTES_OF(event->user.bytes)), db_integer(log->block), db_text(KIND_NAMES[event->kind]),
                      db_text(amount_format_units(event->amount).text), db_text(hash_format(log->transaction).text),
                      db_text(hash_is_zero(event->task_id) ? NULL : task.text),
                      db_text(address_is_zero(event->payee) ? NULL : payee.text), db_integer(event->line)),
                  error);
}

static enum status apply(struct db_transaction *transaction, struct arena *arena, struct event_logs logs,
                         struct error *error)
{
    for (size_t i = 0; i < logs.count; i++) {
        struct vault_event event;

        TRY(vault_event_decode(arena, &logs.items[i], &event, error));
        if (KIND_NAMES[event.kind] != NULL)
            TRY(add_entry(transaction, &logs.items[i], &event, error));
    }
    return OK;
}

static enum status roll_back(struct db_transaction *transaction, struct arena *arena, int64_t last_block,
                             struct error *error)
{
    (void)arena;
    return db_run(transaction, SQL("DELETE FROM entries WHERE block > $1", db_integer(last_block)), error);
}

enum status vault_ledger_open(struct arena *arena, const char *folder, const struct network *network, struct rpc chain,
                              struct follower *out, struct error *error)
{
    static const struct db_schema schema = {"vault", MIGRATIONS, COUNT_OF(MIGRATIONS)};

    *out = (struct follower){.rpc = chain,
                             .contracts = {&network->vault, 1},
                             .start_block = network->start_block,
                             .confirmations = network->confirmations,
                             .apply = apply,
                             .roll_back = roll_back};
    TRY(db_open(path_join(arena, folder, "vault.db"), &schema, &out->db, error));
    db_close_with(arena, out->db);
    return db_save_memory(out->db, error);
}

static const char *text_or_null(struct db_value value)
{
    return value.type != DB_NULL ? value.text : NULL;
}

enum status vault_ledger_read(struct db *db, struct arena *arena, struct asset token, struct address user,
                              int64_t before, int64_t limit, json_t **out, struct error *error)
{
    json_t *entries = json_make(arena, "[]");
    json_t *next = json_null();
    struct db_rows rows;
    int64_t cursor;

    TRY(follower_read_cursor(db, arena, &cursor, error));
    TRY(db_read(db, arena,
                SQL("SELECT number, kind, amount, task, payee, line, transaction_hash, block FROM entries"
                    " WHERE owner = $1 AND number < $2 ORDER BY number DESC LIMIT $3",
                    db_bytes(BYTES_OF(user.bytes)), db_integer(before), db_integer(limit + 1)),
                &rows, error));
    for (size_t i = 0; i < rows.count && i < (size_t)limit; i++) {
        const struct db_value *row = rows.at[i];
        struct amount amount;

        TRY(amount_parse_units(row[2].text, &amount, error));
        json_push(entries,
                  json_make(arena, "{ss ss ss? ss? sO ss sI}", "kind", row[1].text, "amount",
                            amount_format(amount, token).text, "task_id", text_or_null(row[3]), "payee",
                            text_or_null(row[4]), "line",
                            row[5].integer >= 0 ? json_make(arena, "I", (json_int_t)row[5].integer) : json_null(),
                            "transaction", row[6].text, "block", (json_int_t)row[7].integer));
    }
    if (rows.count > (size_t)limit)
        next = json_make(arena, "I", (json_int_t)rows.at[limit - 1][0].integer);
    *out = json_make(arena, "{sO sO sI ss}", "entries", entries, "next_before", next, "indexed_block",
                     (json_int_t)cursor, "symbol", token.symbol);
    return OK;
}
