#include "chain/follower.h"

#include <inttypes.h>

#include "base/log.h"
#include "chain/soroban.h"
#include <string.h>

/* A provider builds the whole of a reply that then proves too large, so a range starts small and follows the logs. */
enum { RANGE_BLOCKS_FIRST = 64, RANGE_BLOCKS_MAX = 8192, RANGE_LOGS_WANTED = 4096 };
enum { SUCCESSES_BEFORE_WIDENING = 8, CHECKPOINTS_KEPT = 256 };
/* How far a replica may lag, and how many steps a chain must stay too short before that is believed. */
enum { RECENT_BLOCKS = 16, ABSENCES_MAX = 10 };

struct checkpoint {
    int64_t number;
    struct hash hash; /* zero for the place before the start, which no reorganisation can undo */
};

/* The newest checkpoint below a block. */
static enum status read_checkpoint(const struct follower *follower, struct arena *arena, int64_t below,
                                   struct checkpoint *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(
        follower->db, arena,
        SQL("SELECT number, hash FROM checkpoints WHERE number < $1 ORDER BY number DESC LIMIT 1", db_integer(below)),
        &rows, error));
    *out = (struct checkpoint){.number = follower->start_block - 1};
    if (rows.count == 0)
        return OK;
    out->number = rows.at[0][0].integer;
    return db_read_exact(rows.at[0][1], out->hash.bytes, sizeof out->hash.bytes, error);
}

enum presence { BLOCK_PRESENT, BLOCK_REPLACED, BLOCK_ABSENT };

static enum status find_checkpoint(const struct follower *follower, struct arena *arena, struct checkpoint checkpoint,
                                   enum presence *out, struct error *error)
{
    struct block block;

    *out = BLOCK_PRESENT;
    if (hash_is_zero(checkpoint.hash))
        return OK;

    enum status status = eth_block(follower->rpc, arena, checkpoint.number, &block, error);
    *out = status != OK ? BLOCK_ABSENT : hash_equal(block.hash, checkpoint.hash) ? BLOCK_PRESENT : BLOCK_REPLACED;
    return status == ERR_NOT_FOUND ? OK : status;
}

static enum status check_cursor(struct db_transaction *transaction, struct arena *arena, struct checkpoint cursor,
                                struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena, SQL_PLAIN("SELECT hash FROM checkpoints ORDER BY number DESC LIMIT 1"), &rows,
                 error));
    if (rows.count == 0 ? hash_is_zero(cursor.hash) : bytes_equal(rows.at[0][0].bytes, BYTES_OF(cursor.hash.bytes)))
        return OK;
    return FAIL(error, ERR_CONFLICT, "CURSOR_MOVED", "another node has indexed those blocks meanwhile");
}

static enum status forget_after(const struct follower *follower, struct db_transaction *transaction,
                                struct arena *arena, struct checkpoint cursor, int64_t last_block, struct error *error)
{
    TRY(check_cursor(transaction, arena, cursor, error));
    TRY(db_run(transaction, SQL("DELETE FROM checkpoints WHERE number > $1", db_integer(last_block)), error));
    return follower->roll_back(transaction, arena, last_block, error);
}

static enum status roll_back(const struct follower *follower, struct arena *arena, struct checkpoint cursor,
                             struct error *error)
{
    struct checkpoint kept = cursor;
    struct db_transaction *transaction;

    for (enum presence presence = BLOCK_REPLACED; presence != BLOCK_PRESENT;) {
        TRY(read_checkpoint(follower, arena, kept.number, &kept, error));
        TRY(find_checkpoint(follower, arena, kept, &presence, error));
    }
    log_warning("the chain was reorganised: rolling back from block %" PRId64 " to %" PRId64, cursor.number,
                kept.number);
    TRY(db_begin(follower->db, DB_WRITE, &transaction, error));
    return db_end(transaction, forget_after(follower, transaction, arena, cursor, kept.number, error), error);
}

static enum status save(const struct follower *follower, struct db_transaction *transaction, struct arena *arena,
                        struct event_logs logs, struct checkpoint cursor, struct checkpoint last, struct error *error)
{
    TRY(check_cursor(transaction, arena, cursor, error));
    TRY(follower->apply(transaction, arena, logs, error));
    TRY(db_run(transaction,
               SQL("INSERT INTO checkpoints (number, hash) VALUES ($1, $2)", db_integer(last.number),
                   db_bytes(BYTES_OF(last.hash.bytes))),
               error));
    return db_run(transaction,
                  SQL("DELETE FROM checkpoints"
                      " WHERE number <= (SELECT number FROM checkpoints ORDER BY number DESC LIMIT 1 OFFSET $1)",
                      db_integer(CHECKPOINTS_KEPT)),
                  error);
}

/* Providers word their limits in every way, and some just time out, so any failure narrows the range. */
static enum status narrow(struct follower *follower, int64_t refused_blocks, enum status status)
{
    follower->successes = 0;
    if (refused_blocks == 1 || status == ERR_STOPPED)
        return status;
    follower->was_refused = true;
    follower->range_blocks = refused_blocks / 2;
    return status == ERR_UNREACHABLE ? status : OK;
}

static void fit_range(struct follower *follower, size_t log_count)
{
    if (log_count > RANGE_LOGS_WANTED) {
        follower->range_blocks = (follower->range_blocks + 1) / 2;
    } else if (2 * log_count <= RANGE_LOGS_WANTED &&
               (!follower->was_refused || ++follower->successes == SUCCESSES_BEFORE_WIDENING)) {
        follower->range_blocks =
            2 * follower->range_blocks < RANGE_BLOCKS_MAX ? 2 * follower->range_blocks : RANGE_BLOCKS_MAX;
        follower->successes = 0;
    }
}

static enum status find_times(const struct follower *follower, struct event_logs logs, struct error *error)
{
    struct block block = {.number = -1};

    for (size_t i = 0; i < logs.count; i++) {
        struct event_log *log = &logs.items[i];

        if (log->time_s != 0)
            continue;
        if (log->block != block.number) {
            struct arena scratch = {0};
            enum status status = eth_block(follower->rpc, &scratch, log->block, &block, error);

            arena_reset(&scratch);
            TRY(status);
        }
        log->time_s = block.time_s;
    }
    return OK;
}

/* geth says "unknown block", and others "block not found" or "header not found". */
static bool lacks_block(const struct error *error)
{
    return strcasestr(error->detail, "unknown block") != NULL || strcasestr(error->detail, "not found") != NULL;
}

static enum status index_range(struct follower *follower, struct arena *arena, struct checkpoint cursor,
                               struct checkpoint last, bool is_recent, struct error *error)
{
    int64_t first_block = cursor.number + 1;
    struct block_range blocks = {first_block, last.number, is_recent ? last.hash : (struct hash){{0}}};
    struct db_transaction *transaction;
    struct event_logs logs;
    enum presence presence;
    enum status status =
        eth_logs_among(follower->rpc, arena, follower->contracts, blocks, follower->topics, &logs, error);

    if ((status == ERR_TOO_LARGE || (status == ERR_REMOTE && !lacks_block(error))) && first_block == last.number &&
        follower->essentials != NULL) {
        status = eth_logs_among(follower->rpc, arena, follower->contracts, blocks, follower->essentials(arena), &logs,
                                error);
        if (status == OK)
            log_warning("block %" PRId64 " has too many logs to fetch, so only its essential ones are indexed",
                        first_block);
    }
    if (status == OK && follower->needs_times)
        status = find_times(follower, logs, error);
    if (status != OK)
        return narrow(follower, last.number - first_block + 1, status);
    fit_range(follower, logs.count);
    TRY(find_checkpoint(follower, arena, last, &presence, error));
    if (presence != BLOCK_PRESENT)
        return OK;
    TRY(db_begin(follower->db, DB_WRITE, &transaction, error));
    return db_end(transaction, save(follower, transaction, arena, logs, cursor, last, error), error);
}

/* The range's last block is read before the cursor is checked and the logs are fetched, and again after. If it is
 * the same both times, then the cursor, the logs and the new checkpoint are all of one chain. */
/* A ledger is final, so its checkpoint's hash need only tell it from the others. */
static enum status follow_ledgers(const struct follower *follower, struct arena *arena, struct checkpoint cursor,
                                  bool *out_idle, struct error *error)
{
    struct event_search search = {.contract = follower->contracts.items[0], .first_ledger = cursor.number + 1};
    struct db_transaction *transaction;
    struct event_logs logs;
    struct sighting now;

    INVARIANT(follower->contracts.count == 1 && follower->topics == NULL);
    TRY(soroban_look_for(follower->rpc, arena, (struct hash){0}, &now, error));
    if (now.latest_ledger <= cursor.number)
        return OK;
    search.last_ledger = (cursor.number > now.oldest_ledger ? cursor.number : now.oldest_ledger) + RANGE_BLOCKS_FIRST;
    *out_idle = search.last_ledger >= now.latest_ledger;
    if (*out_idle)
        search.last_ledger = now.latest_ledger;
    TRY(soroban_find_events(follower->rpc, arena, &search, &logs, error));
    if (search.has_gap)
        log_warning("the server has forgotten the events of ledgers %" PRId64 " to %" PRId64, cursor.number + 1,
                    search.first_ledger - 1);

    struct checkpoint last = {search.last_ledger, abi_to_hash(abi_integer(search.last_ledger))};
    TRY(db_begin(follower->db, DB_WRITE, &transaction, error));
    return db_end(transaction, save(follower, transaction, arena, logs, cursor, last, error), error);
}

enum status follower_step(struct follower *follower, struct arena *arena, bool *out_idle, struct error *error)
{
    struct checkpoint cursor;
    struct block head;
    enum presence presence;

    if (follower->range_blocks == 0)
        follower->range_blocks = RANGE_BLOCKS_FIRST;
    TRY(read_checkpoint(follower, arena, INT64_MAX, &cursor, error));
    *out_idle = true;
    if (follower->rpc.family == FAMILY_STELLAR)
        return follow_ledgers(follower, arena, cursor, out_idle, error);
    TRY(eth_block(follower->rpc, arena, BLOCK_LATEST, &head, error));
    *out_idle = hash_equal(head.hash, cursor.hash);
    if (*out_idle)
        return OK;

    int64_t confirmed = head.number - follower->confirmations;
    int64_t old_blocks = head.number - RECENT_BLOCKS - cursor.number;
    int64_t widest = cursor.number + (old_blocks <= 0                       ? 1
                                      : old_blocks < follower->range_blocks ? old_blocks
                                                                            : follower->range_blocks);
    int64_t last_block = confirmed < widest ? confirmed : widest;
    struct block last = head;

    if (last_block > cursor.number && last_block != head.number)
        TRY(eth_block(follower->rpc, arena, last_block, &last, error));
    TRY(find_checkpoint(follower, arena, cursor, &presence, error));
    follower->absences = presence == BLOCK_ABSENT ? follower->absences + 1 : 0;
    *out_idle = presence == BLOCK_ABSENT && follower->absences < ABSENCES_MAX;
    if (presence != BLOCK_PRESENT)
        return *out_idle ? OK : roll_back(follower, arena, cursor, error);
    *out_idle = last_block <= cursor.number;
    if (*out_idle)
        return OK;
    return index_range(follower, arena, cursor, (struct checkpoint){last_block, last.hash}, old_blocks <= 0, error);
}

enum status follower_read_cursor(struct db *db, struct arena *arena, int64_t *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, SQL_PLAIN("SELECT COALESCE(MAX(number), -1) FROM checkpoints"), &rows, error));
    *out = rows.at[0][0].integer;
    return OK;
}
