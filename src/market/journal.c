#include "market/journal.h"

#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"

enum { LOCK_POLL_MS = 100 };

static const char *const MIGRATIONS[] = {
    "CREATE TABLE bids ("
    "    job BIGINT NOT NULL,"
    "    terms_hash BYTEA NOT NULL,"
    "    salt BYTEA NOT NULL,"
    "    opened_block BIGINT NOT NULL,"
    "    by_hand BIGINT NOT NULL,"
    "    deliver_by_s BIGINT NOT NULL,"
    "    work_hash BYTEA NOT NULL,"
    "    PRIMARY KEY (job, terms_hash));"
    /* This one is post_once.c's. `job` is 0 until the chain is known to have it. */
    "CREATE TABLE postings ("
    "    key BYTEA PRIMARY KEY,"
    "    terms BYTEA NOT NULL,"
    "    spec_uri TEXT NOT NULL,"
    "    salt BYTEA NOT NULL,"
    "    valid_before_s BIGINT NOT NULL,"
    "    from_block BIGINT NOT NULL,"
    "    is_sent BIGINT NOT NULL,"
    "    job BIGINT NOT NULL);"
    "CREATE TABLE votes ("
    "    job BIGINT PRIMARY KEY,"
    "    terms BYTEA NOT NULL,"
    "    deliverable_hash BYTEA NOT NULL,"
    "    vote TEXT NOT NULL);",
};

const struct db_schema JOURNAL_SCHEMA = {"agent", MIGRATIONS, COUNT_OF(MIGRATIONS)};

#define DAMAGED "the journal in %s is damaged"

enum status journal_open(struct arena *arena, const char *state_folder, const struct network *network,
                         struct address account, struct journal *out, struct error *error)
{
    out->folder = path_join(arena, network_folder(arena, network, path_absolute(arena, state_folder)),
                            address_format(account).text);
    TRY(folder_create(out->folder, error));
    TRY(db_open(path_join(arena, out->folder, "journal.db"), &JOURNAL_SCHEMA, &out->db, error));
    db_close_with(arena, out->db);
    return OK;
}

enum status journal_take_turn(struct journal journal, struct arena *arena, const char *kind, uint8_t slot,
                              struct error *error)
{
    const char *path = text_format(arena, "%s/%s-%02x.lock", journal.folder, kind, slot);

    for (;;) {
        enum status status = file_lock(arena, path, error);

        if (status != ERR_CONFLICT)
            return status;
        TRY(stop_or_sleep(LOCK_POLL_MS, error));
    }
}

enum status journal_read_bid(struct journal journal, struct arena *arena, const struct job *job, struct bid *out,
                             struct error *error)
{
    struct db_rows rows;

    TRY(db_read(journal.db, arena,
                SQL("SELECT salt, opened_block, by_hand, deliver_by_s, work_hash FROM bids"
                    " WHERE job = $1 AND terms_hash = $2",
                    db_integer(job->id), db_bytes(BYTES_OF(job->state.terms_hash.bytes))),
                &rows, error));
    *out = (struct bid){0};
    if (rows.count == 0)
        return OK;

    const struct db_value *row = rows.at[0];
    *out = (struct bid){.opened_block = row[1].integer, .by_hand = row[2].integer != 0, .deliver_by_s = row[3].integer};
    TRY(db_read_exact(row[0], out->salt.bytes, sizeof out->salt.bytes, error));
    return db_read_exact(row[4], out->work_hash.bytes, sizeof out->work_hash.bytes, error);
}

enum status journal_save_bid(struct journal journal, const struct job *job, const struct bid *bid, struct error *error)
{
    return db_write(journal.db,
                    SQL("INSERT INTO bids (job, terms_hash, salt, opened_block, by_hand, deliver_by_s, work_hash)"
                        " VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (job, terms_hash)"
                        " DO UPDATE SET salt = $3, opened_block = $4, by_hand = $5, deliver_by_s = $6, work_hash = $7",
                        db_integer(job->id), db_bytes(BYTES_OF(job->state.terms_hash.bytes)),
                        db_bytes(BYTES_OF(bid->salt.bytes)), db_integer(bid->opened_block), db_integer(bid->by_hand),
                        db_integer(bid->deliver_by_s), db_bytes(BYTES_OF(bid->work_hash.bytes))),
                    error);
}

enum status journal_list_jobs(struct journal journal, struct arena *arena, int64_t limit, struct db_rows *out,
                              struct error *error)
{
    return db_read(journal.db, arena,
                   SQL("SELECT job FROM bids UNION SELECT job FROM postings WHERE job > 0 ORDER BY job DESC LIMIT $1",
                       db_integer(limit)),
                   out, error);
}

enum status journal_save_vote(struct journal journal, struct arena *arena, const struct job *job,
                              const struct signed_vote *vote, struct error *error)
{
    return db_write(journal.db,
                    SQL("INSERT INTO votes (job, terms, deliverable_hash, vote) VALUES ($1, $2, $3, $4)"
                        " ON CONFLICT (job) DO UPDATE SET terms = $2, deliverable_hash = $3, vote = $4",
                        db_integer(job->id), db_bytes(terms_encode(arena, &job->terms)),
                        db_bytes(BYTES_OF(job->state.deliverable_hash.bytes)),
                        db_text(json_compact(arena, vote_to_json(arena, vote)))),
                    error);
}

enum status journal_read_vote(struct journal journal, struct arena *arena, const struct job *job, bool *out_found,
                              struct signed_vote *out, struct error *error)
{
    struct db_rows rows;
    json_t *vote;

    TRY(db_read(journal.db, arena,
                SQL("SELECT vote FROM votes WHERE job = $1 AND deliverable_hash = $2", db_integer(job->id),
                    db_bytes(BYTES_OF(job->state.deliverable_hash.bytes))),
                &rows, error));
    *out_found = rows.count > 0;
    if (rows.count == 0)
        return OK;
    TRY_IN(json_parse(arena, bytes_from_text(rows.at[0][0].text), &vote, error), error, DAMAGED, journal.folder);
    TRY_IN(vote_from_json(field_root(arena, vote, ""), out, error), error, DAMAGED, journal.folder);
    return OK;
}

enum status journal_list_voted(struct journal journal, struct arena *arena, struct job **out, size_t *out_count,
                               struct error *error)
{
    struct db_rows rows;

    TRY(db_read(journal.db, arena, SQL_PLAIN("SELECT job, terms FROM votes ORDER BY job"), &rows, error));
    *out = ARENA_NEW(arena, struct job, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        (*out)[i].id = rows.at[i][0].integer;
        TRY_IN(terms_decode(arena, rows.at[i][1].bytes, &(*out)[i].terms, error), error, DAMAGED, journal.folder);
    }
    return OK;
}

enum status journal_forget_vote(struct journal journal, int64_t job_id, struct error *error)
{
    return db_write(journal.db, SQL("DELETE FROM votes WHERE job = $1", db_integer(job_id)), error);
}
