#include "task/vault_ledger.h"

#include "base/text.h"
#include "chain/vault_event.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/column.h"
#include "market/flows.h"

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

    /* Only the chain knows the entries' times, so the ledger starts again. */
    "DELETE FROM checkpoints; DELETE FROM entries;"
    "ALTER TABLE entries ADD COLUMN time_s BIGINT NOT NULL DEFAULT 0;" FLOW_TABLES,
};

const struct db_schema VAULT_LEDGER_SCHEMA = {"vault", MIGRATIONS, COUNT_OF(MIGRATIONS)};

/* Those with no name move no money of the user's. */
static const struct {
    const char *name;
    const char *event;
    bool is_flow;
    enum flow_kind flow;
} KINDS[VAULT_EVENT_OTHER + 1] = {
    [VAULT_EVENT_DEPOSITED] = {.name = "deposit", .event = "Deposited"},
    [VAULT_EVENT_WITHDRAWN] = {.name = "withdrawal", .event = "Withdrawn"},
    [VAULT_EVENT_TASK_CREATED] = {"lock", "TaskCreated", true, FLOW_LOCKED},
    [VAULT_EVENT_PAID] = {"payment", "Paid", true, FLOW_PAID},
    [VAULT_EVENT_PAYMENT_RETURNED] = {"return", "PaymentReturned", true, FLOW_RETURNED},
    [VAULT_EVENT_REFUNDED] = {"refund", "Refunded", true, FLOW_REFUNDED},
};

static enum status add_entry(struct db_transaction *transaction, const struct event_log *log,
                             const struct vault_event *event, struct error *error)
{
    struct address_text payee = address_format(event->payee);
    struct hash_text task = hash_format(event->task_id);

    return db_run(transaction,
                  SQL("INSERT INTO entries (owner, block, kind, amount, transaction_hash, task, payee, line, time_s)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                      db_address(&event->user), db_integer(log->block), db_text(KINDS[event->kind].name),
                      db_text(amount_format_units(event->amount).text), db_text(hash_format(log->transaction).text),
                      db_text(hash_is_zero(event->task_id) ? NULL : task.text),
                      db_text(address_is_zero(event->payee) ? NULL : payee.text), db_integer(event->line),
                      db_integer(log->time_s)),
                  error);
}

/* A return names no payee. It comes from whoever was paid for that line. */
static enum status add_flow(struct db_transaction *transaction, struct arena *arena, const struct event_log *log,
                            const struct vault_event *event, struct error *error)
{
    struct flow flow = {KINDS[event->kind].flow, log->time_s, log->block, event->user, event->payee, event->amount};
    struct db_rows rows = {0};

    if (flow.kind == FLOW_RETURNED)
        TRY(db_query(transaction, arena,
                     SQL("SELECT payee FROM entries WHERE owner = $1 AND task = $2 AND line = $3 AND payee IS NOT NULL"
                         " ORDER BY number DESC LIMIT 1",
                         db_address(&event->user), db_text(hash_format(event->task_id).text), db_integer(event->line)),
                     &rows, error));
    if (rows.count > 0)
        TRY(address_parse_on(FAMILY_ANY, rows.at[0][0].text, &flow.payee, error));
    return flows_add(transaction, flow, error);
}

static enum status apply(struct db_transaction *transaction, struct arena *arena, struct event_logs logs,
                         struct error *error)
{
    for (size_t i = 0; i < logs.count; i++) {
        struct vault_event event;

        TRY(vault_event_decode(arena, &logs.items[i], &event, error));
        if (KINDS[event.kind].name != NULL)
            TRY(add_entry(transaction, &logs.items[i], &event, error));
        if (KINDS[event.kind].is_flow)
            TRY(add_flow(transaction, arena, &logs.items[i], &event, error));
    }
    return OK;
}

static enum status roll_back(struct db_transaction *transaction, struct arena *arena, int64_t last_block,
                             struct error *error)
{
    (void)arena;
    TRY(flows_roll_back(transaction, last_block, error));
    return db_run(transaction, SQL("DELETE FROM entries WHERE block > $1", db_integer(last_block)), error);
}

enum status vault_ledger_open(struct arena *arena, struct db_home home, const struct network *network, struct rpc chain,
                              struct follower *out, struct error *error)
{

    *out = (struct follower){.rpc = chain,
                             .contracts = {&network->vault, 1},
                             .start_block = network->start_block,
                             .confirmations = network->confirmations,
                             .needs_times = true,
                             .apply = apply,
                             .roll_back = roll_back};
    TRY(db_open_in(arena, home, network_store(arena, network, "vault.db"), &VAULT_LEDGER_SCHEMA, &out->db, error));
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
                    db_address(&user), db_integer(before), db_integer(limit + 1)),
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

static const char *event_of(const char *kind_name)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (KINDS[i].name != NULL && text_equal(KINDS[i].name, kind_name))
            return KINDS[i].event;
    }
    return kind_name;
}

enum status vault_ledger_read_recent(struct db *db, struct arena *arena, struct asset token, struct addresses users,
                                     int64_t limit, json_t *list, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT kind, amount, task, payee, owner, transaction_hash, block, time_s FROM entries"
                    " WHERE $1 IS NULL OR instr($1, owner) > 0 ORDER BY number DESC LIMIT $2",
                    flows_address_set(users), db_integer(limit)),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = rows.at[i];
        struct amount amount;
        struct address owner;

        TRY(amount_parse_units(row[1].text, &amount, error));
        TRY(db_read_address(row[4], &owner, error));
        json_push(list, json_make(arena, "{ss sn ss sI ss ss ss ss* ss*}", "event", event_of(row[0].text), "job_id",
                                  "address", address_format(owner).text, "block", (json_int_t)row[6].integer,
                                  "transaction", row[5].text, "time", time_format(row[7].integer).text, "amount",
                                  amount_format(amount, token).text, "task_id", text_or_null(row[2]), "payee",
                                  text_or_null(row[3])));
    }
    return OK;
}
