#include "market/index_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "codec/json.h"
#include "db/column.h"
#include "market/flows.h"
#include "market/job_history.h"

struct db_value index_address(const struct address *address)
{
    return address_is_zero(*address) ? db_null() : db_address(address);
}

static struct db_value bid_key(struct arena *arena, const struct escrow_event *event)
{
    struct buffer key = {.arena = arena};

    buffer_append(&key, address_bytes(&event->party));
    buffer_append(&key, BYTES_OF(event->hash.bytes));
    return db_bytes(buffer_bytes(&key));
}

enum status index_read_event(struct arena *arena, const struct db_value *row, struct escrow_event *out,
                             struct error *error)
{
    struct bytes topics = row[3].bytes;
    struct event_log log = {.block = row[1].integer,
                            .time_s = row[5].integer,
                            .data = row[4].bytes,
                            .topic_count = topics.length / sizeof(struct hash)};

    TRY(db_read_exact(row[2], log.transaction.bytes, sizeof log.transaction.bytes, error));
    if (log.topic_count > 0 && topics.length <= sizeof log.topics) {
        memcpy(log.topics, topics.data, topics.length);
        if (escrow_event_decode(arena, &log, out, error) == OK)
            return OK;
    }
    return FAIL_HINT(error, ERR_SYSTEM, "INDEX_DAMAGED", "stop the node and delete index.db, and it will be rebuilt",
                     "the index's record of an event in block %" PRId64 " is damaged", log.block);
}

static enum status load_events(struct db_transaction *transaction, struct arena *arena, int64_t job_id,
                               struct escrow_event **out, size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena, SQL(SELECT_EVENTS " WHERE job = $1 ORDER BY sequence", db_integer(job_id)), &rows,
                 error));
    *out = ARENA_NEW(arena, struct escrow_event, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        TRY(index_read_event(arena, rows.at[i], &(*out)[i], error));
    /* A job created before the network's start block cannot be rebuilt. */
    *out_count = rows.count > 0 && (*out)[0].kind == EVENT_JOB_CREATED ? rows.count : 0;
    return OK;
}

/* The events from `first_new_block` on have not been counted in the flows yet. */
static enum status summarise(struct db_transaction *transaction, struct arena *arena, int64_t job_id,
                             int64_t first_new_block, struct error *error)
{
    struct escrow_event *events;
    struct job job = {0};
    size_t count;

    TRY(load_events(transaction, arena, job_id, &events, &count, error));
    if (count == 0)
        return db_run(transaction, SQL("DELETE FROM jobs WHERE id = $1", db_integer(job_id)), error);
    for (size_t i = 0; i < count; i++) {
        job_apply(arena, &job, &events[i]);
        if (events[i].block >= first_new_block)
            TRY(job_flows_add(transaction, &job, &events[i], error));
    }

    struct due due = job_due(&job);
    bool holds_money = due.action != ACTION_NONE && job.state.status != JOB_OPEN;
    struct hash reward;

    u256_to_bytes(u256_from_amount(job.terms.reward), reward.bytes);
    return db_run(transaction,
                  SQL("INSERT INTO jobs (id, status, due_s, provider, client, reward, spec_hash)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7)"
                      " ON CONFLICT (id) DO UPDATE SET status = $2, due_s = $3, provider = $4",
                      db_integer(job_id), db_integer(job.state.status),
                      holds_money ? db_integer(due.from_s) : db_null(), index_address(&job.state.provider),
                      index_address(&job.terms.client), db_bytes(BYTES_OF(reward.bytes)),
                      db_bytes(BYTES_OF(job.terms.spec_hash.bytes))),
                  error);
}

static int compare_ids(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) - (*(const int64_t *)left < *(const int64_t *)right);
}

static enum status summarise_each(struct db_transaction *transaction, int64_t *job_ids, size_t count,
                                  int64_t first_new_block, struct error *error)
{
    enum status status = OK;

    qsort(job_ids, count, sizeof *job_ids, compare_ids);
    for (size_t i = 0; status == OK && i < count; i++) {
        struct arena scratch = {0};

        if (job_ids[i] != 0 && (i == 0 || job_ids[i] != job_ids[i - 1]))
            status = summarise(transaction, &scratch, job_ids[i], first_new_block, error);
        arena_reset(&scratch);
    }
    return status;
}

static struct db_value blob_of(const struct escrow_event *event)
{
    if (event->kind == EVENT_JOB_CREATED)
        return db_bytes(BYTES_OF(event->terms->spec_hash.bytes));
    if ((event->kind == EVENT_WORK_SUBMITTED || event->kind == EVENT_VOTE_CAST) && !hash_is_zero(event->hash))
        return db_bytes(BYTES_OF(event->hash.bytes));
    return db_null();
}

static enum status save_seats(struct db_transaction *transaction, const struct escrow_event *event, struct error *error)
{
    for (size_t i = 0; event->kind == EVENT_JOB_CREATED && i < event->terms->committee.size; i++)
        TRY(db_run(transaction,
                   SQL("INSERT INTO seats (member, job) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                       index_address(&event->terms->committee.members[i]), db_integer(event->job_id)),
                   error));
    return OK;
}

static enum status apply(struct db_transaction *transaction, struct arena *arena, struct event_logs logs,
                         struct error *error)
{
    int64_t *job_ids = ARENA_NEW(arena, int64_t, logs.count);

    for (size_t i = 0; i < logs.count; i++) {
        const struct event_log *log = &logs.items[i];
        struct bytes topics = {(const uint8_t *)log->topics, log->topic_count * sizeof(struct hash)};
        struct escrow_event event;

        TRY(escrow_event_decode(arena, log, &event, error));
        TRY(db_run(transaction,
                   SQL("INSERT INTO events (block, transaction_hash, topics, data, job, bid, blob, time_s)"
                       " VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                       db_integer(log->block), db_bytes(BYTES_OF(log->transaction.bytes)), db_bytes(topics),
                       db_bytes(log->data), db_integer(event.job_id),
                       event.kind == EVENT_ACCEPT_COMMITTED ? bid_key(arena, &event) : db_null(), blob_of(&event),
                       db_integer(log->time_s)),
                   error));
        TRY(save_seats(transaction, &event, error));
        job_ids[i] = event.job_id;
    }
    return logs.count > 0 ? summarise_each(transaction, job_ids, logs.count, logs.items[0].block, error) : OK;
}

static enum status roll_back(struct db_transaction *transaction, struct arena *arena, int64_t last_block,
                             struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("SELECT DISTINCT job FROM events WHERE block > $1 AND topics IS NOT NULL", db_integer(last_block)),
                 &rows, error));
    if (rows.count == 0)
        return OK;
    /* The mark comes first, so that no number in the sequence is used twice. */
    TRY(db_run(transaction, SQL("INSERT INTO events (block, job) VALUES ($1, 0)", db_integer(last_block)), error));
    TRY(db_run(transaction, SQL("DELETE FROM events WHERE block > $1 AND topics IS NOT NULL", db_integer(last_block)),
               error));

    int64_t *job_ids = ARENA_NEW(arena, int64_t, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        job_ids[i] = rows.at[i][0].integer;
    TRY(summarise_each(transaction, job_ids, rows.count, INT64_MAX, error));
    TRY(flows_roll_back(transaction, last_block, error));
    /* Ids are given in order, so the jobs that are gone were the last. */
    return db_run(transaction, SQL_PLAIN("DELETE FROM seats WHERE job > (SELECT COALESCE(MAX(id), 0) FROM jobs)"),
                  error);
}

/* A sealed bid is the one event cheap enough to flood a block with, and only a job's list of transactions needs it. */
static json_t *essentials(struct arena *arena)
{
    json_t *topics = json_make(arena, "[]");

    for (enum escrow_event_kind kind = EVENT_JOB_CREATED; kind <= EVENT_WITHDRAWN; kind++) {
        if (kind != EVENT_ACCEPT_COMMITTED)
            json_push(topics, json_make(arena, "s", hash_format(escrow_event_topic(kind)).text));
    }
    return json_make(arena, "[O]", topics);
}

struct follower index_follower(struct db *db, struct rpc rpc, const struct network *network)
{
    return (struct follower){.rpc = rpc,
                             .db = db,
                             .contracts = {&network->escrow, 1},
                             .start_block = network->start_block,
                             .confirmations = network->confirmations,
                             .needs_times = true,
                             .apply = apply,
                             .roll_back = roll_back,
                             .essentials = essentials};
}

static enum status add_winning_bid(struct db_transaction *transaction, struct arena *arena, const struct job *job,
                                   const struct escrow_event *accepted, struct error *error)
{
    struct escrow_event bid;
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL(SELECT_EVENTS " WHERE bid = $1 AND block < $2 ORDER BY block DESC LIMIT 1",
                     bid_key(arena, accepted), db_integer(accepted->block)),
                 &rows, error));
    if (rows.count == 0)
        return OK;
    TRY(index_read_event(arena, rows.at[0], &bid, error));
    job_history_add_step(arena, job, job_step_name(&bid, NULL), bid.transaction, bid.block);
    return OK;
}

enum status index_load_job(struct db_transaction *transaction, struct arena *arena, struct asset asset, int64_t id,
                           struct job *out, struct error *error)
{
    struct escrow_event *events;
    size_t count;

    TRY(load_events(transaction, arena, id, &events, &count, error));
    if (count == 0)
        return FAIL(error, ERR_NOT_FOUND, "JOB_NOT_FOUND", "the node has indexed no job %" PRId64, id);
    *out = (struct job){.history = job_history_make(arena)};
    for (size_t i = 0; i < count; i++) {
        const struct escrow_event *event = &events[i];
        bool has_second = i + 1 < count && hash_equal(event[1].transaction, event->transaction);

        if (event->kind == EVENT_JOB_ACCEPTED)
            TRY(add_winning_bid(transaction, arena, out, event, error));
        job_apply(arena, out, event);
        job_history_add(arena, asset, out, event);
        job_history_add_step(arena, out, job_step_name(event, has_second ? &event[1] : NULL), event->transaction,
                             event->block);
    }
    return OK;
}
