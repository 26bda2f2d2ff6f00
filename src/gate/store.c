#include "gate/store.h"

#include "base/file.h"
#include "base/text.h"
#include "db/column.h"
#include "db/lock.h"

/* Amounts are base units as decimal text. */
static const char *const MIGRATIONS[] = {
    "CREATE TABLE secret (id BIGINT PRIMARY KEY, value BYTEA NOT NULL);"

    /* `counts_until_ms` is how long it could be missing from a balance that was read, and so must be set against it.
     * Both it and `kept_until_s` are the greatest number while the sale is undecided. */
    "CREATE TABLE sales ("
    "    key BYTEA PRIMARY KEY,"
    "    alias BYTEA,"
    "    source BYTEA NOT NULL,"
    "    request_hash BYTEA NOT NULL,"
    "    proof_hash BYTEA NOT NULL,"
    "    route TEXT NOT NULL,"
    "    protocol BIGINT NOT NULL,"
    "    price TEXT NOT NULL,"
    "    payment BYTEA,"
    "    state BIGINT NOT NULL,"
    "    holder BIGINT,"
    "    counts_until_ms BIGINT NOT NULL,"
    "    kept_until_s BIGINT NOT NULL,"
    "    first_block BIGINT NOT NULL,"
    "    request_id BYTEA,"
    "    transaction_hash BYTEA,"
    "    units BIGINT NOT NULL,"
    "    status_code BIGINT NOT NULL,"
    "    headers TEXT,"
    "    body BYTEA);"
    "CREATE UNIQUE INDEX sales_by_alias ON sales (alias) WHERE alias IS NOT NULL;"
    "CREATE INDEX sales_by_source ON sales (source, counts_until_ms);"
    "CREATE INDEX sales_by_end ON sales (kept_until_s);"

    /* A reply that is too long for `body`, or that was metered. */
    "CREATE TABLE pieces ("
    "    sale BYTEA NOT NULL REFERENCES sales (key) ON DELETE CASCADE,"
    "    number BIGINT NOT NULL,"
    "    data BYTEA NOT NULL,"
    "    PRIMARY KEY (sale, number));"

    "CREATE TABLE tabs ("
    "    channel BYTEA PRIMARY KEY,"
    "    payer BYTEA NOT NULL,"
    "    signer BYTEA NOT NULL,"
    "    state BIGINT NOT NULL,"
    "    deposit TEXT NOT NULL,"
    "    spent TEXT NOT NULL,"
    "    published TEXT NOT NULL,"
    "    settled TEXT NOT NULL,"
    "    highest TEXT NOT NULL,"
    "    highest_signature BYTEA,"
    "    claim TEXT NOT NULL,"
    "    claim_signature BYTEA,"
    "    next TEXT NOT NULL,"
    "    next_signature BYTEA,"
    "    is_revocable BIGINT NOT NULL,"
    "    checked_s BIGINT NOT NULL,"
    "    used_s BIGINT NOT NULL,"
    "    collected_s BIGINT NOT NULL,"
    "    due_s BIGINT NOT NULL);"
    "CREATE INDEX tabs_by_due ON tabs (due_s);"

    /* `day` counts from 1970, in UTC. */
    "CREATE TABLE earnings ("
    "    day BIGINT NOT NULL,"
    "    route TEXT NOT NULL,"
    "    protocol BIGINT NOT NULL,"
    "    calls BIGINT NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    PRIMARY KEY (day, route, protocol));",
};

const struct db_schema GATE_SCHEMA = {"gate", MIGRATIONS, COUNT_OF(MIGRATIONS)};

const char *store_name(struct arena *arena, const struct network *network, struct address payee)
{
    return network_store(arena, network, text_format(arena, "%s/gate/gate.db", address_format(payee).text));
}

static enum status read_secret(struct store *store, struct arena *arena, struct error *error)
{
    struct hash fresh = hash_random();
    struct db_rows rows;

    TRY(db_write(store->db,
                 SQL("INSERT INTO secret (id, value) VALUES (1, $1) ON CONFLICT DO NOTHING", db_hash(&fresh)), error));
    TRY(db_read(store->db, arena, SQL_PLAIN("SELECT value FROM secret"), &rows, error));
    INVARIANT(rows.count == 1);
    return db_read_hash(rows.at[0][0], &store->secret, error);
}

enum status store_open(struct arena *arena, struct db_home home, const char *name, struct store *out,
                       struct error *error)
{
    struct db_lock *lock;

    *out = (struct store){.folder = path_folder(arena, path_join(arena, home.folder, name)),
                          .holder = hash_to_slot(hash_random()) | 1,
                          .turns = turns_make(arena),
                          .has_strays = ARENA_NEW(arena, _Atomic bool, 1)};
    TRY(db_open_in(arena, home, name, &GATE_SCHEMA, &out->db, error));
    TRY(db_lock_open(arena, out->db, out->holder, &lock, error));
    TRY(db_save_memory(out->db, error));
    return read_secret(out, arena, error);
}

enum status store_begin(const struct store *store, struct arena *arena, enum db_access access, struct entry *out,
                        struct error *error)
{
    *out = (struct entry){.store = store, .arena = arena};
    return db_begin(store->db, access, &out->transaction, error);
}

struct performance {
    struct entry entry;
    enum status (*step)(struct entry entry, void *context, struct error *error);
    void *context;
};

static enum status take_step(void *context, struct db_transaction *transaction, struct error *error)
{
    struct performance *performance = context;

    performance->entry.transaction = transaction;
    return performance->step(performance->entry, performance->context, error);
}

enum status store_perform(const struct store *store, struct arena *arena,
                          enum status (*step)(struct entry entry, void *context, struct error *error), void *context,
                          struct error *error)
{
    struct performance performance = {{.store = store, .arena = arena}, step, context};

    return db_perform(store->db, (struct db_work){take_step, &performance}, error);
}

enum status entry_run(struct entry entry, struct db_statement statement, struct error *error)
{
    return db_run(entry.transaction, statement, error);
}

enum status entry_query(struct entry entry, struct db_statement statement, struct db_rows *out, struct error *error)
{
    return db_query(entry.transaction, entry.arena, statement, out, error);
}
