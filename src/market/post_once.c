#include "market/post_once.h"

#include "chain/logs.h"
#include "codec/json.h"
#include "market/appeal.h"
#include "market/job_history.h"

/* The search starts some blocks early, in case of a reorganisation. */
enum { SEARCH_BLOCKS_MAX = 500, SEARCH_MARGIN_BLOCKS = 64, TRACED_POSTS_MAX = 32 };

#define SELECT_POSTINGS "SELECT key, terms, spec_uri, salt, valid_before_s, from_block, job, is_sent FROM postings"

struct record {
    struct journal journal;
    struct hash key;
    struct post_draft draft;
    int64_t from_block;
    int64_t job_id;
    bool is_sent; /* unless the wallet has denied or held every try */
};

enum fate { FATE_NEVER, FATE_UNDECIDED, FATE_POSTED };

static enum status key_of(struct arena *arena, const struct posting *posting, int64_t copy, struct hash *out,
                          struct error *error)
{
    const struct spec *spec = &posting->spec;
    struct blob input = {0};

    if (spec->input_name != NULL)
        TRY_IN(blob_measure(posting->input_fd, &input, error), error, "the input");

    json_t *all = json_make(arena, "[sss s? ss II]", spec->kind, spec->task, spec->criteria, spec->input_name,
                            hash_format(input.hash).text, hash_format(terms_hash(arena, &posting->terms)).text,
                            (json_int_t)posting->bidding_s, (json_int_t)copy);
    *out = sha256(bytes_from_text(json_compact(arena, all)));
    return OK;
}

static enum status read_record(struct journal journal, struct arena *arena, const struct db_value *row,
                               struct record *out, struct error *error)
{
    *out = (struct record){.journal = journal,
                           .draft = {.spec_uri = row[2].text, .ticket.valid_before_s = row[4].integer},
                           .from_block = row[5].integer,
                           .job_id = row[6].integer,
                           .is_sent = row[7].integer != 0};
    TRY(db_read_exact(row[0], out->key.bytes, sizeof out->key.bytes, error));
    TRY(db_read_exact(row[3], out->draft.ticket.salt.bytes, sizeof out->draft.ticket.salt.bytes, error));
    return terms_decode(arena, row[1].bytes, &out->draft.terms, error);
}

static enum status save_record(struct arena *arena, const struct record *record, struct error *error)
{
    const struct post_draft *draft = &record->draft;

    return db_write(record->journal.db,
                    SQL("INSERT INTO postings (key, terms, spec_uri, salt, valid_before_s, from_block, job, is_sent)"
                        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (key) DO UPDATE SET"
                        " terms = $2, spec_uri = $3, salt = $4, valid_before_s = $5, from_block = $6, job = $7,"
                        " is_sent = $8",
                        db_bytes(BYTES_OF(record->key.bytes)), db_bytes(terms_encode(arena, &draft->terms)),
                        db_text(draft->spec_uri), db_bytes(BYTES_OF(draft->ticket.salt.bytes)),
                        db_integer(draft->ticket.valid_before_s), db_integer(record->from_block),
                        db_integer(record->job_id), db_integer(record->is_sent)),
                    error);
}

static enum status search_blocks(const struct market *market, struct arena *arena, struct record *record, int64_t first,
                                 int64_t last, struct error *error)
{
    struct hash wanted = terms_hash(arena, &record->draft.terms);
    struct hash client = abi_to_hash(abi_address(market->account));
    struct event_logs logs;

    json_t *topics =
        json_make(arena, "[sns]", hash_format(escrow_event_topic(EVENT_JOB_CREATED)).text, hash_format(client).text);

    TRY(logs_between(market->chain, arena,
                     (struct log_search){.contract = market->network->escrow, .first_block = first, .topics = topics},
                     last, &logs, error));
    for (size_t i = 0; i < logs.count; i++) {
        struct escrow_event event;
        struct db_rows claims;

        TRY(rpc_blame(market->chain, escrow_event_decode(arena, &logs.items[i], &event, error), error));
        if (event.kind != EVENT_JOB_CREATED || !hash_equal(terms_hash(arena, event.terms), wanted))
            continue;
        /* Two copies that were drafted in the same second have the same terms. */
        TRY(db_read(record->journal.db, arena,
                    SQL("SELECT 1 FROM postings WHERE job = $1 AND key != $2", db_integer(event.job_id),
                        db_bytes(BYTES_OF(record->key.bytes))),
                    &claims, error));
        if (claims.count == 0)
            record->job_id = event.job_id;
    }
    return OK;
}

/* Sets the record's job, or 0, from the blocks in which its authorization was good. */
static enum status search(const struct market *market, struct arena *arena, struct record *record, struct error *error)
{
    struct block last = {.number = record->from_block - 1};
    struct block head;

    record->job_id = 0;
    TRY(eth_block(market->chain, arena, BLOCK_LATEST, &head, error));
    while (record->job_id == 0 && last.number < head.number && last.time_s < record->draft.ticket.valid_before_s) {
        int64_t first = last.number + 1;
        int64_t end = last.number + SEARCH_BLOCKS_MAX;

        TRY(eth_block(market->chain, arena, end < head.number ? end : head.number, &last, error));
        TRY(search_blocks(market, arena, record, first, last.number, error));
    }
    return OK;
}

/* The time is read before the logs, so that a post cannot land unseen between the two. */
static enum status learn_fate(const struct market *market, struct arena *arena, struct record *record, enum fate *out,
                              struct error *error)
{
    struct ticket *ticket = &record->draft.ticket;
    struct job_state state = {0};

    TRY(eth_now(market->chain, arena, &ticket->now_s, error));
    if (record->job_id != 0)
        TRY(escrow_read_job(market->chain, arena, market->network->escrow, record->job_id, &state, error));
    if (!hash_equal(state.terms_hash, terms_hash(arena, &record->draft.terms)))
        TRY(search(market, arena, record, error));

    bool can_land = ticket->now_s < ticket->valid_before_s && ticket->now_s <= record->draft.terms.deadline_s;
    *out = record->job_id != 0 ? FATE_POSTED : can_land ? FATE_UNDECIDED : FATE_NEVER;
    return OK;
}

static enum status draft(const struct market *market, struct arena *arena, const struct posting *posting,
                         struct record *record, struct error *error)
{
    /* The journal keeps the ticket, even one that is held for approval. */
    struct market forgetful = *market;
    struct block head;

    forgetful.state_folder = NULL;
    TRY(market_draft_post(&forgetful, arena, posting, &record->draft, error));
    TRY(market_check_can_challenge(market, arena, &record->draft.terms, error));
    TRY(eth_block(market->chain, arena, BLOCK_LATEST, &head, error));
    record->from_block = head.number > SEARCH_MARGIN_BLOCKS ? head.number - SEARCH_MARGIN_BLOCKS : 0;
    record->is_sent = false;
    return OK;
}

/* A draft that is denied is kept, since its payment may have been signed, and a retry must not sign a second. */
static enum status send_draft(const struct market *market, struct arena *arena, struct record *record, struct job *out,
                              struct error *error)
{
    bool was_sent = record->is_sent;

    record->is_sent = true;
    TRY(save_record(arena, record, error));

    enum status status = market_send_post(market, arena, &record->draft, out, error);
    if (status == ERR_DENIED || status == ERR_PENDING) {
        record->is_sent = was_sent;
        TRY(save_record(arena, record, error));
    }
    return status;
}

static enum status recall(const struct market *market, struct arena *arena, const struct record *record,
                          struct job *out, struct error *error)
{
    TRY(save_record(arena, record, error));
    *out = (struct job){.id = record->job_id, .terms = record->draft.terms, .history = job_history_make(arena)};
    return market_refresh(market, arena, out, error);
}

enum status market_post_once(const struct market *market, struct journal journal, struct arena *arena,
                             const struct posting *posting, int64_t copy, struct job *out, bool *out_is_new,
                             struct error *error)
{
    struct record record = {.journal = journal};
    enum fate fate = FATE_NEVER;
    struct escrow_floors floors;
    struct error unheard;
    struct db_rows rows;

    /* Terms that do not fit their types cannot be hashed. */
    TRY(escrow_read_floors(market->chain, arena, market->network->escrow, &floors, error));
    TRY(terms_check(&posting->terms, posting->bidding_s, floors, market->network->token.asset, error));
    TRY(key_of(arena, posting, copy, &record.key, error));
    TRY(journal_take_turn(journal, arena, "posting", record.key.bytes[0], error));
    TRY(db_read(journal.db, arena, SQL(SELECT_POSTINGS " WHERE key = $1", db_bytes(BYTES_OF(record.key.bytes))), &rows,
                error));
    if (rows.count > 0) {
        TRY(read_record(journal, arena, rows.at[0], &record, error));
        TRY(learn_fate(market, arena, &record, &fate, error));
    }
    *out_is_new = false;
    if (fate == FATE_POSTED)
        return recall(market, arena, &record, out, error);
    if (fate == FATE_NEVER)
        TRY(draft(market, arena, posting, &record, error));

    enum status status = send_draft(market, arena, &record, out, error);
    if (status == OK) {
        *out_is_new = true;
        record.job_id = out->id;
        return save_record(arena, &record, error);
    }
    /* The earlier try may have landed just now, and so be why this one failed. */
    if (fate == FATE_UNDECIDED && learn_fate(market, arena, &record, &fate, &unheard) == OK && fate == FATE_POSTED)
        return recall(market, arena, &record, out, error);
    return status;
}

enum status market_trace_posts(const struct market *market, struct journal journal, struct arena *arena,
                               int64_t *out_undecided, struct error *error)
{
    struct db_rows rows;

    *out_undecided = 0;
    TRY(db_read(journal.db, arena,
                SQL(SELECT_POSTINGS " WHERE job = 0 ORDER BY from_block DESC LIMIT $1", db_integer(TRACED_POSTS_MAX)),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct record record;
        enum fate fate;

        TRY(read_record(journal, arena, rows.at[i], &record, error));
        TRY(learn_fate(market, arena, &record, &fate, error));

        /* By its salt, since a retry may by now have put another draft under its key. */
        struct db_value salt = db_bytes(BYTES_OF(record.draft.ticket.salt.bytes));
        switch (fate) {
        case FATE_NEVER: TRY(db_write(journal.db, SQL("DELETE FROM postings WHERE salt = $1", salt), error)); break;
        case FATE_UNDECIDED: *out_undecided += record.is_sent; break;
        case FATE_POSTED:
            TRY(db_write(journal.db,
                         SQL("UPDATE postings SET job = $2 WHERE salt = $1", salt, db_integer(record.job_id)), error));
            break;
        }
    }
    return OK;
}
