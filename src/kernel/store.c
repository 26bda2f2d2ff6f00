#include "kernel/store.h"

#include <ctype.h>

#include "base/text.h"
#include "codec/json.h"
#include "db/column.h"
#include "evidence/mark.h"
#include "kernel/log.h"

static const char *const MIGRATIONS[] = {
    "CREATE TABLE holdouts (id TEXT PRIMARY KEY, commitment TEXT NOT NULL UNIQUE, topic TEXT NOT NULL UNIQUE,"
    "                       number BIGINT NOT NULL UNIQUE, terms TEXT NOT NULL, salt BLOB NOT NULL,"
    "                       by_ids BLOB NOT NULL UNIQUE, by_features BLOB UNIQUE, sample BLOB NOT NULL,"
    "                       state BIGINT NOT NULL, spent BIGINT NOT NULL, budget BIGINT NOT NULL, client BLOB,"
    "                       job_id BIGINT NOT NULL, provider BLOB, CHECK (spent <= budget));"
    "CREATE TABLE capsules (id BLOB PRIMARY KEY, capsule TEXT NOT NULL, state BIGINT NOT NULL, content BLOB NOT NULL,"
    "                       is_wasm BIGINT NOT NULL, is_escalated BIGINT NOT NULL, charged BIGINT NOT NULL,"
    "                       entry BIGINT NOT NULL, work BLOB);"
    "CREATE INDEX capsules_by_content ON capsules (content, state);"
    "CREATE INDEX capsules_by_state ON capsules (state, entry);"
    "CREATE TABLE lineage (parent BLOB NOT NULL, child BLOB NOT NULL, PRIMARY KEY (parent, child));"
    "CREATE TABLE sightings (capsule BLOB PRIMARY KEY, holdout TEXT NOT NULL, at_ms BIGINT NOT NULL,"
    "                        sketch BLOB NOT NULL);"
    "CREATE INDEX sightings_by_holdout ON sightings (holdout, at_ms);"
    "CREATE TABLE log_entries (position BIGINT PRIMARY KEY, entry TEXT NOT NULL);"
    /* The root of every whole subtree: the 2^level leaves from position * 2^level. */
    "CREATE TABLE log_nodes (level BIGINT NOT NULL, position BIGINT NOT NULL, hash BLOB NOT NULL,"
    "                        PRIMARY KEY (level, position));",
};

const struct db_schema KERNEL_SCHEMA = {"evidence", MIGRATIONS, COUNT_OF(MIGRATIONS)};
const char *const HOLDOUT_STATE_NAMES[] = {"open", "frozen", "retired", "revealed"};

enum status book_query(struct book book, struct db_statement statement, struct db_rows *out, struct error *error)
{
    return db_query(book.transaction, book.arena, statement, out, error);
}

int64_t holdout_budget(const struct holdout_terms *terms)
{
    return terms->attempts > 0 ? terms->attempts : terms->bits * MICROBITS_PER_BIT;
}

json_t *holdout_budget_to_json(struct arena *arena, const struct holdout *holdout)
{
    return json_make(arena, "{ss sI sI}", "unit", holdout->terms.attempts > 0 ? "attempts" : "microbits", "spent",
                     (json_int_t)holdout->spent, "total", (json_int_t)holdout_budget(&holdout->terms));
}

enum status holdout_load(struct book book, const char *name, struct holdout *out, struct error *error)
{
    char *key = text_from_bytes(book.arena, bytes_from_text(name));
    struct db_rows rows;
    json_t *terms;

    for (char *at = key; *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    TRY(book_query(book,
                   SQL("SELECT id, commitment, terms, salt, state, spent, client, job_id, provider FROM holdouts"
                       " WHERE id = $1 OR commitment = $1 OR topic = $1",
                       db_text(key)),
                   &rows, error));
    if (rows.count == 0)
        return FAIL_HINT(error, ERR_NOT_FOUND, "NO_HOLDOUT", "`tallyrod evidence holdout list` shows them",
                         "no holdout has that id or topic");

    const struct db_value *row = rows.at[0];
    *out = (struct holdout){.id = row[0].text,
                            .state = (enum holdout_state)row[4].integer,
                            .spent = row[5].integer,
                            .job_id = row[7].integer};
    TRY(hash_parse(row[1].text, &out->commitment, error));
    TRY(db_read_json(book.arena, row[2], &terms, error));
    TRY(holdout_terms_from_json(field_root(book.arena, terms, "the stored terms"), &out->terms, error));
    TRY(db_read_hash(row[3], &out->salt, error));
    TRY(db_read_address(row[8], &out->provider, error));
    return db_read_address(row[6], &out->client, error);
}

enum status holdout_find_twin(struct book book, struct fingerprints fingerprints, const char **out_id,
                              struct error *error)
{
    struct db_rows rows;

    TRY(book_query(book,
                   SQL("SELECT id FROM holdouts WHERE by_ids = $1 OR by_features = $2", db_hash(&fingerprints.by_ids),
                       db_hash(&fingerprints.by_features)),
                   &rows, error));
    *out_id = rows.count > 0 ? rows.at[0][0].text : NULL;
    TRY(book_query(book, SQL_PLAIN("SELECT id, sample FROM holdouts"), &rows, error));
    for (size_t i = 0; i < rows.count && *out_id == NULL; i++) {
        struct row_sample other = {.count = rows.at[i][1].bytes.length / sizeof *other.hashes % (SAMPLE_ROWS_MAX + 1)};

        TRY(db_read_exact(rows.at[i][1], (uint8_t *)other.hashes, other.count * sizeof *other.hashes, error));
        *out_id = samples_overlap(&fingerprints.sample, &other) ? rows.at[i][0].text : NULL;
    }
    return OK;
}

enum status holdout_insert(struct book book, const struct holdout *holdout, struct fingerprints fingerprints,
                           struct error *error)
{
    struct hash topic = topic_of(book.arena, holdout->terms.objective, holdout->commitment);
    struct bytes sample = {(const uint8_t *)fingerprints.sample.hashes, fingerprints.sample.count * sizeof(uint64_t)};

    return db_run(
        book.transaction,
        SQL("INSERT INTO holdouts (id, commitment, topic, number, terms, salt, by_ids, by_features, state,"
            "                      spent, budget, client, job_id, sample)"
            " SELECT $1, $2, $3, COALESCE(MAX(number), 0) + 1, $4, $5, $6, $7, 0, 0, $8, $9, 0, $10 FROM holdouts",
            db_text(holdout->id), db_text(text_format(book.arena, "%s", hash_format(holdout->commitment).text)),
            db_text(text_format(book.arena, "%s", hash_format(topic).text)),
            db_json(book.arena, holdout_terms_to_json(book.arena, &holdout->terms)), db_hash(&holdout->salt),
            db_hash(&fingerprints.by_ids), db_hash(&fingerprints.by_features),
            db_integer(holdout_budget(&holdout->terms)), db_address(&holdout->client), db_bytes(sample)),
        error);
}

enum status holdout_save(struct book book, const struct holdout *holdout, struct error *error)
{
    return db_run(
        book.transaction,
        SQL("UPDATE holdouts SET state = $2, spent = $3, client = $4, job_id = $5, provider = $6 WHERE id = $1",
            db_text(holdout->id), db_integer(holdout->state), db_integer(holdout->spent), db_address(&holdout->client),
            db_integer(holdout->job_id), db_address(&holdout->provider)),
        error);
}

enum status holdout_record(struct book book, const struct holdout *holdout, const char *event, json_t *more,
                           struct error *error)
{
    json_t *entry = json_make(book.arena, "{ss ss}", "holdout", hash_format(holdout->commitment).text, "event", event);
    int64_t position;

    TRY(holdout_save(book, holdout, error));
    return log_append(book, entry, more, &position, error);
}
