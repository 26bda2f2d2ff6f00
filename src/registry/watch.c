/* What the registry learns from the chain. The follower only puts logs in an inbox, since checking one may take more
 * calls to the chain, and no write can wait for those. Acting on a log twice does no harm. */
#include "registry/registry_parts.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "chain/erc8004.h"
#include "chain/escrow.h"
#include "chain/escrow_event.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "db/column.h"
#include "registry/erc8004.h"

static json_t *wanted_topics(struct arena *arena)
{
    const struct hash topics[] = {
        escrow_event_topic(EVENT_JOB_CREATED),
        escrow_event_topic(EVENT_JOB_REOPENED),
        escrow_event_topic(EVENT_JOB_COMPLETED),
        escrow_event_topic(EVENT_JOB_REJECTED),
        keccak256(bytes_from_text(IDENTITY_REGISTERED)),
        keccak256(bytes_from_text(IDENTITY_URI_UPDATED)),
        keccak256(bytes_from_text(REPUTATION_NEW_FEEDBACK)),
    };
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < COUNT_OF(topics); i++)
        json_push(list, json_make(arena, "s", hash_format(topics[i]).text));
    return json_make(arena, "[O]", list);
}

static enum status receive(struct db_transaction *transaction, struct arena *arena, struct event_logs logs,
                           struct error *error)
{
    (void)arena;
    for (size_t i = 0; i < logs.count; i++) {
        const struct event_log *log = &logs.items[i];
        struct bytes topics = {(const uint8_t *)log->topics, log->topic_count * sizeof(struct hash)};

        TRY(db_run(transaction,
                   SQL("INSERT INTO inbox (block, place, contract, topics, data) VALUES ($1, $2, $3, $4, $5)",
                       db_integer(log->block), db_integer(log->index), db_address(&log->address), db_bytes(topics),
                       db_bytes(log->data)),
                   error));
    }
    return OK;
}

/* A statement stays, since its signature is as good whichever block carried it. */
static enum status roll_back(struct db_transaction *transaction, struct arena *arena, int64_t last_block,
                             struct error *error)
{
    TRY(db_run(transaction, SQL("DELETE FROM inbox WHERE block > $1", db_integer(last_block)), error));
    return ratings_roll_back(transaction, arena, last_block, error);
}

void registry_start_watching(struct registry *registry, struct arena *arena)
{
    const struct network *network = registry->network;
    const struct address wanted[] = {network->escrow, network->identity_registry, network->reputation_registry};
    struct address *contracts = ARENA_NEW(arena, struct address, COUNT_OF(wanted));
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (!address_is_zero(wanted[i]))
            contracts[count++] = wanted[i];
    }
    registry->follower = (struct follower){.rpc = registry->chain,
                                           .db = registry->db,
                                           .contracts = {contracts, count},
                                           .topics = wanted_topics(arena),
                                           .start_block = network->start_block,
                                           .confirmations = network->confirmations,
                                           .apply = receive,
                                           .roll_back = roll_back};
}

static enum status count_outcome(struct db_transaction *transaction, struct arena *arena, int64_t job_id,
                                 struct rating *rating, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena, SQL("SELECT client FROM jobs WHERE id = $1", db_integer(job_id)), &rows, error));
    if (rows.count == 0)
        return OK; /* it was created before the network's start block */
    TRY(db_read_address(rows.at[0][0], &rating->payer, error));
    return ratings_add(transaction, arena, rating, error);
}

/* A missed delivery and rejected work are failures. A committee that never voted is not the provider's. */
static enum status take_escrow_log(struct registry *registry, struct arena *arena, const struct event_log *log,
                                   struct error *error)
{
    struct db_transaction *transaction;
    struct escrow_event event;
    struct job_state state;

    TRY(escrow_event_decode(arena, log, &event, error));
    if (event.kind == EVENT_JOB_CREATED)
        return db_write(registry->db,
                        SQL("INSERT INTO jobs (id, client) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET client = $2",
                            db_integer(event.job_id), db_address(&event.party)),
                        error);

    struct rating rating = {
        .payment = payment_name_format(arena, (struct payment_name){.kind = PAYMENT_JOB, .number = event.job_id}),
        .agent = event.party,
        .block = log->block,
        .stars = 1};
    if (event.kind == EVENT_JOB_COMPLETED) {
        rating.is_success = true;
        rating.stars = 0;
        rating.amount = event.amount;
    } else if (event.kind == EVENT_JOB_REOPENED) {
        rating.payment = text_format(arena, "%s:missed:%" PRId64, rating.payment, log->block);
    } else {
        TRY(escrow_read_job(registry->chain, arena, registry->network->escrow, event.job_id, &state, error));
        if (state.status != JOB_REJECTED || (state.outcome == OUTCOME_NO_QUORUM && state.ruling == RULING_NONE))
            return OK;
        rating.agent = state.provider;
    }
    TRY(db_begin(registry->db, DB_WRITE, &transaction, error));
    return db_end(transaction, count_outcome(transaction, arena, event.job_id, &rating, error), error);
}

static enum status take_log(struct registry *registry, struct arena *arena, const struct event_log *log,
                            struct error *error)
{
    bool is_identity = address_equal(log->address, registry->network->identity_registry);
    struct statement statement;
    json_t *reputation;

    if (address_equal(log->address, registry->network->escrow))
        return take_escrow_log(registry, arena, log, error);

    json_t *body = is_identity ? erc8004_read_statement(arena, log) : erc8004_read_feedback(arena, log);
    if (body == NULL)
        return OK;
    return is_identity ? registry_take_statement(registry, field_root(arena, body, ""), &statement, error)
                       : registry_take_feedback(registry, field_root(arena, body, ""), &reputation, error);
}

/* Anyone can write to those registries, so what is refused, or names something that cannot be read, is dropped. What
 * could be checked later is kept. */
static enum status take_row(struct registry *registry, struct arena *arena, const struct db_value *row,
                            struct error *error)
{
    struct event_log log = {
        .block = row[0].integer, .topic_count = row[3].bytes.length / sizeof(struct hash), .data = row[4].bytes};

    TRY(db_read_address(row[2], &log.address, error));
    if (log.topic_count > 0 && row[3].bytes.length <= sizeof log.topics) {
        memcpy(log.topics, row[3].bytes.data, row[3].bytes.length);

        enum status status = take_log(registry, arena, &log, error);
        if (status == ERR_SYSTEM || status == ERR_UNREACHABLE || status == ERR_STOPPED ||
            (status == ERR_REMOTE && !error_is(error, "BAD_REPLY")))
            return status;
    }
    return db_write(registry->db, SQL("DELETE FROM inbox WHERE block = $1 AND place = $2", row[0], row[1]), error);
}

enum status registry_watch(struct registry *registry, struct arena *arena, bool *out_idle, struct error *error)
{
    struct db_rows rows;

    if (registry->follower.contracts.count > 0)
        TRY(follower_step(&registry->follower, arena, out_idle, error));
    TRY(db_read(registry->db, arena,
                SQL_PLAIN("SELECT block, place, contract, topics, data FROM inbox ORDER BY block, place LIMIT 64"),
                &rows, error));
    *out_idle &= rows.count == 0;
    for (size_t i = 0; i < rows.count; i++)
        TRY(take_row(registry, arena, rows.at[i], error));
    return registry_refresh(registry, error);
}
