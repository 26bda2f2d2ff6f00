/* The tables of the index, and of the mailbox. */
#include "market/flows.h"
#include "market/index.h"

static const char *const MIGRATIONS[] = {
    "CREATE TABLE checkpoints (number BIGINT PRIMARY KEY, hash BYTEA NOT NULL);"

    /* Tells this index's sequence of events from that of one which was built another time. */
    "CREATE TABLE identity (id TEXT NOT NULL);"

    /* A sealed bid names no job. It is found by `bid`, its sender and commitment, once it has been revealed. `blob` is
     * the hash of what the event refers to. A row with no topics marks a rollback to its block, and stays. */
    "CREATE TABLE events ("
    "    sequence INTEGER PRIMARY KEY,"
    "    block BIGINT NOT NULL,"
    "    transaction_hash BYTEA,"
    "    topics BYTEA,"
    "    data BYTEA,"
    "    job BIGINT NOT NULL,"
    "    bid BYTEA,"
    "    blob BYTEA);"
    "CREATE INDEX events_by_block ON events (block);"
    "CREATE INDEX events_by_job ON events (job, sequence);"
    "CREATE INDEX events_by_bid ON events (bid, block) WHERE bid IS NOT NULL;"
    "CREATE INDEX events_by_blob ON events (blob) WHERE blob IS NOT NULL;"

    /* Only for finding jobs, and derived from `events`, or from `kind` on from their specifications. A reward is 32
     * bytes, which sort as numbers do. `spec_due_s` is NULL once the specification has been read. */
    "CREATE TABLE jobs ("
    "    id BIGINT PRIMARY KEY,"
    "    status BIGINT NOT NULL,"
    "    due_s BIGINT,"
    "    client BYTEA NOT NULL,"
    "    provider BYTEA,"
    "    reward BYTEA NOT NULL,"
    "    spec_hash BYTEA NOT NULL,"
    "    kind TEXT,"
    "    input_hash BYTEA,"
    "    input_uri TEXT,"
    "    spec_tries BIGINT NOT NULL DEFAULT 0,"
    "    spec_due_s BIGINT DEFAULT 0) WITHOUT ROWID;"
    "CREATE INDEX jobs_by_status ON jobs (status, id);"
    "CREATE INDEX jobs_by_client ON jobs (client, id);"
    "CREATE INDEX jobs_by_provider ON jobs (provider, id) WHERE provider IS NOT NULL;"
    "CREATE INDEX jobs_by_kind ON jobs (kind, id) WHERE kind IS NOT NULL;"
    "CREATE INDEX jobs_by_input ON jobs (input_hash) WHERE input_hash IS NOT NULL;"
    "CREATE INDEX live_jobs ON jobs (id, due_s) WHERE due_s IS NOT NULL;"
    "CREATE INDEX unread_jobs ON jobs (spec_due_s, id) WHERE spec_due_s IS NOT NULL;"
    "CREATE TABLE seats (member BYTEA NOT NULL, job BIGINT NOT NULL, PRIMARY KEY (member, job)) WITHOUT ROWID;"

    /* A reorganisation can give an id to another job, so the mailbox also keys by what was signed. */
    "CREATE TABLE votes ("
    "    job BIGINT NOT NULL,"
    "    deliverable_hash BYTEA NOT NULL,"
    "    member BYTEA NOT NULL,"
    "    arrival BIGINT NOT NULL,"
    "    received_s BIGINT NOT NULL,"
    "    approve BIGINT NOT NULL,"
    "    reasons_hash BYTEA NOT NULL,"
    "    signature BYTEA NOT NULL,"
    "    PRIMARY KEY (job, deliverable_hash, member));"
    "CREATE TABLE declines ("
    "    job BIGINT NOT NULL,"
    "    terms_hash BYTEA NOT NULL,"
    "    provider BYTEA NOT NULL,"
    "    reason TEXT NOT NULL,"
    "    PRIMARY KEY (job, terms_hash, provider));",

    /* Only the chain knows the events' times, so the index starts again. The mailbox is kept. */
    "DELETE FROM checkpoints; DELETE FROM identity; DELETE FROM events; DELETE FROM jobs; DELETE FROM seats;"
    "ALTER TABLE events ADD COLUMN time_s BIGINT NOT NULL DEFAULT 0;"
    /* What a search reads. A row holds only while its job has a `kind`. */
    "CREATE TABLE job_texts (job INTEGER PRIMARY KEY, folded TEXT NOT NULL);" FLOW_TABLES,
};

const struct db_schema INDEX_SCHEMA = {"node", MIGRATIONS, COUNT_OF(MIGRATIONS)};

enum status index_open(struct arena *arena, struct db_home home, const struct network *network, struct db **out,
                       struct error *error)
{
    TRY(db_open_in(arena, home, network_store(arena, network, "index.db"), &INDEX_SCHEMA, out, error));
    return db_write(*out,
                    SQL("INSERT INTO identity (id) SELECT substr($1, 3, 8) WHERE NOT EXISTS (SELECT 1 FROM identity)",
                        db_text(hash_format(hash_random()).text)),
                    error);
}
