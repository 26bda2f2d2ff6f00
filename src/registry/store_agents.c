#include "registry/store.h"

#include "base/text.h"
#include "db/column.h"
#include "registry/catalog.h"

static const char *const MIGRATIONS[] = {
    /* An empty document is kept, so that an older statement cannot bring the agent back. */
    "CREATE TABLE agents ("
    "    number INTEGER PRIMARY KEY,"
    "    address BYTEA NOT NULL UNIQUE,"
    "    revision BIGINT NOT NULL,"
    "    issued_at_ms BIGINT NOT NULL,"
    "    live_until_s BIGINT NOT NULL,"
    "    signature BYTEA NOT NULL,"
    "    document TEXT NOT NULL);"
    "CREATE INDEX agents_by_revision ON agents (revision);"
    "CREATE INDEX agents_by_age ON agents (issued_at_ms);"

    /* Amounts are base units, as digits. */
    "CREATE TABLE ratings ("
    "    payment TEXT NOT NULL,"
    "    agent BYTEA NOT NULL,"
    "    payer BYTEA NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    block BIGINT NOT NULL,"
    "    is_success BIGINT NOT NULL,"
    "    stars BIGINT NOT NULL,"
    "    latency_ms BIGINT NOT NULL,"
    "    rater BIGINT NOT NULL,"
    "    PRIMARY KEY (payment, agent, payer)) WITHOUT ROWID;"
    "CREATE INDEX ratings_by_block ON ratings (block);"

    /* Derived from `ratings`. */
    "CREATE TABLE tallies ("
    "    agent BYTEA NOT NULL,"
    "    payer BYTEA NOT NULL,"
    "    jobs BIGINT NOT NULL,"
    "    successes BIGINT NOT NULL,"
    "    rated BIGINT NOT NULL,"
    "    ratings BIGINT NOT NULL,"
    "    timed BIGINT NOT NULL,"
    "    latency_ms BIGINT NOT NULL,"
    "    volume TEXT NOT NULL,"
    "    PRIMARY KEY (agent, payer)) WITHOUT ROWID;"
    "CREATE INDEX tallies_by_payer ON tallies (payer);"

    /* These three are watch.c's. */
    "CREATE TABLE checkpoints (number BIGINT PRIMARY KEY, hash BYTEA NOT NULL);"
    "CREATE TABLE inbox ("
    "    block BIGINT NOT NULL,"
    "    place BIGINT NOT NULL,"
    "    contract BYTEA NOT NULL,"
    "    topics BYTEA NOT NULL,"
    "    data BYTEA NOT NULL,"
    "    PRIMARY KEY (block, place));"
    "CREATE TABLE jobs (id BIGINT PRIMARY KEY, client BYTEA NOT NULL);",
};

const struct db_schema REGISTRY_SCHEMA = {"registry", MIGRATIONS, COUNT_OF(MIGRATIONS)};

#define SELECT_AGENTS "SELECT number, revision, address, issued_at_ms, live_until_s, signature, document FROM agents"

static enum status read_row(const struct db_value *row, struct agent_row *out, struct error *error)
{
    *out = (struct agent_row){.number = (uint32_t)row[0].integer,
                              .revision = row[1].integer,
                              .statement = {.issued_at_ms = row[3].integer,
                                            .live_until_s = row[4].integer,
                                            .signature = row[5].bytes,
                                            .document = row[6].text}};
    return db_read_address(row[2], &out->statement.agent, error);
}

/* Once the numbers have run out, it takes that of an agent whose every statement has, so that none can be replayed. */
static enum status find_free_number(struct db_transaction *transaction, struct arena *arena, int64_t now_s,
                                    int64_t *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena, SQL_PLAIN("SELECT COALESCE(MAX(number) + 1, 0) FROM agents"), &rows, error));
    if (rows.at[0][0].integer >= CATALOG_AGENTS_MAX)
        TRY(db_query(transaction, arena,
                     SQL("SELECT number FROM agents WHERE issued_at_ms < $1 ORDER BY issued_at_ms LIMIT 1",
                         db_integer((now_s - MANIFEST_LIFE_S_MAX) * 1000)),
                     &rows, error));
    if (rows.count == 0)
        return FAIL_HINT(error, ERR_CONFLICT, "REGISTRY_FULL", "publish to another node, or try again later",
                         "the node has its limit of %d agents", CATALOG_AGENTS_MAX);
    *out = rows.at[0][0].integer;
    return OK;
}

enum status agents_save(struct db_transaction *transaction, struct arena *arena, const struct statement *statement,
                        int64_t now_s, struct error *error)
{
    struct db_value address = db_address(&statement->agent);
    struct db_rows rows;
    int64_t number;

    TRY(db_query(transaction, arena, SQL(SELECT_AGENTS " WHERE address = $1", address), &rows, error));
    if (rows.count == 0) {
        TRY(find_free_number(transaction, arena, now_s, &number, error));
    } else {
        struct agent_row old;

        TRY(read_row(rows.at[0], &old, error));
        if (bytes_equal(old.statement.signature, statement->signature))
            return OK;
        if (old.statement.issued_at_ms >= statement->issued_at_ms)
            return FAIL_HINT(error, ERR_CONFLICT, "MANIFEST_OUTDATED", "sign it again, and check the signer's clock",
                             "%s has issued a later manifest", address_format(statement->agent).text);
        number = old.number;
    }
    return db_run(transaction,
                  SQL("INSERT INTO agents (number, address, revision, issued_at_ms, live_until_s, signature, document)"
                      " VALUES ($1, $2, (SELECT COALESCE(MAX(revision), 0) + 1 FROM agents), $3, $4, $5, $6)"
                      " ON CONFLICT (number) DO UPDATE SET address = $2, revision = excluded.revision,"
                      " issued_at_ms = $3, live_until_s = $4, signature = $5, document = $6",
                      db_integer(number), address, db_integer(statement->issued_at_ms),
                      db_integer(statement->live_until_s), db_bytes(statement->signature),
                      db_text(statement->document)),
                  error);
}

static enum status read_one(struct db_transaction *transaction, struct arena *arena, struct db_statement statement,
                            const char *name, struct agent_row *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena, statement, &rows, error));
    if (rows.count == 0)
        return FAIL_HINT(error, ERR_NOT_FOUND, "AGENT_NOT_FOUND", "`tallyrod registry search --all` lists the agents",
                         "%s is not in the registry", name);
    return read_row(rows.at[0], out, error);
}

enum status agents_find(struct db_transaction *transaction, struct arena *arena, struct address address,
                        struct agent_row *out, struct error *error)
{
    return read_one(transaction, arena,
                    SQL(SELECT_AGENTS " WHERE address = $1 AND document <> ''", db_address(&address)),
                    address_format(address).text, out, error);
}

enum status agents_read(struct db_transaction *transaction, struct arena *arena, uint32_t number, struct agent_row *out,
                        struct error *error)
{
    return read_one(transaction, arena, SQL(SELECT_AGENTS " WHERE number = $1 AND document <> ''", db_integer(number)),
                    "the agent", out, error);
}

enum status agents_read_changed(struct db_transaction *transaction, struct arena *arena, int64_t revision,
                                struct agent_row **out, size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL(SELECT_AGENTS " WHERE revision > $1 ORDER BY revision LIMIT 256", db_integer(revision)), &rows,
                 error));
    *out = ARENA_NEW(arena, struct agent_row, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++)
        TRY(read_row(rows.at[i], &(*out)[i], error));
    return OK;
}
