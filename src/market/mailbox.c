#include "market/mailbox.h"

#include "codec/json.h"
#include "db/column.h"

enum status mailbox_save_vote(struct db *db, struct arena *arena, const struct job *job, const struct signed_vote *vote,
                              int64_t now_s, struct error *error)
{
    struct db_rows rows;

    TRY(db_write(db,
                 SQL("INSERT INTO votes"
                     " (job, deliverable_hash, member, arrival, received_s, approve, reasons_hash, signature)"
                     " VALUES ($1, $2, $3, (SELECT COUNT(*) FROM votes WHERE job = $1), $4, $5, $6, $7)"
                     " ON CONFLICT DO NOTHING",
                     db_integer(job->id), db_bytes(BYTES_OF(job->state.deliverable_hash.bytes)),
                     db_address(&vote->member), db_integer(now_s), db_integer(vote->approve),
                     db_bytes(BYTES_OF(vote->reasons_hash.bytes)), db_bytes(vote->signature)),
                 error));
    TRY(db_read(db, arena,
                SQL("SELECT 1 FROM votes WHERE job = $1 AND deliverable_hash = $2 AND member = $3 AND approve <> $4",
                    db_integer(job->id), db_bytes(BYTES_OF(job->state.deliverable_hash.bytes)),
                    db_address(&vote->member), db_integer(vote->approve)),
                &rows, error));
    if (rows.count > 0)
        return FAIL(error, ERR_CONFLICT, "ALREADY_VOTED", "%s has already signed the opposite vote, which stands",
                    address_format(vote->member).text);
    return OK;
}

enum status mailbox_read_quorum(struct db *db, struct arena *arena, const struct job *job, int64_t now_s,
                                struct quorum *out, struct error *error)
{
    int64_t received_s[COMMITTEE_MAX] = {0};
    struct quorum collected = {0};
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT member, approve, reasons_hash, signature, received_s FROM votes"
                    " WHERE job = $1 AND deliverable_hash = $2 ORDER BY arrival",
                    db_integer(job->id), db_bytes(BYTES_OF(job->state.deliverable_hash.bytes))),
                &rows, error));
    for (size_t i = 0; i < rows.count && collected.count < COMMITTEE_MAX; i++) {
        const struct db_value *row = rows.at[i];
        struct signed_vote vote = {.approve = row[1].integer != 0, .signature = row[3].bytes};

        TRY(db_read_address(row[0], &vote.member, error));
        TRY(db_read_exact(row[2], vote.reasons_hash.bytes, sizeof vote.reasons_hash.bytes, error));
        if (committee_seat(&job->terms.committee, vote.member) != 0 && !job_has_vote_of(job, vote.member)) {
            received_s[collected.count] = row[4].integer;
            collected.votes[collected.count++] = vote;
        }
    }

    size_t needed = votes_needed(job, collected.votes, collected.count);
    *out = (struct quorum){0};
    /* Once the job is decided or released there is no tally to hide, and these votes still earn their share. */
    if (job->state.status != JOB_SUBMITTED && job_takes_votes(job))
        needed = collected.count;
    if (needed > 0) {
        *out = collected;
        out->relayer = collected.votes[needed - 1].member;
        out->waiting_s = now_s > received_s[needed - 1] ? now_s - received_s[needed - 1] : 0;
    }
    return OK;
}

enum status mailbox_save_decline(struct db *db, const struct job *job, struct address provider, const char *reason,
                                 struct error *error)
{
    return db_write(db,
                    SQL("INSERT INTO declines (job, terms_hash, provider, reason)"
                        " SELECT $1, $2, $3, $4 WHERE (SELECT COUNT(*) FROM declines WHERE job = $1) < $5"
                        " ON CONFLICT (job, terms_hash, provider) DO UPDATE SET reason = $4",
                        db_integer(job->id), db_bytes(BYTES_OF(job->state.terms_hash.bytes)), db_address(&provider),
                        db_text(reason), db_integer(DECLINES_PER_JOB_MAX)),
                    error);
}

enum status mailbox_read_declines(struct db_transaction *transaction, struct arena *arena, const struct job *job,
                                  struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("SELECT provider, reason FROM declines WHERE job = $1 AND terms_hash = $2 ORDER BY provider",
                     db_integer(job->id), db_bytes(BYTES_OF(job->state.terms_hash.bytes))),
                 &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct address provider;

        TRY(db_read_address(rows.at[i][0], &provider, error));
        json_push(json_object_get(job->history, "declines"),
                  json_make(arena, "{ss ss}", "provider", address_format(provider).text, "reason", rows.at[i][1].text));
    }
    return OK;
}
