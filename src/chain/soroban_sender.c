#include "chain/soroban_sender.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "codec/json.h"
#include "db/column.h"

/* These numbers are stored. An open one could still get into a ledger, and a dead one never did. */
enum state { OPEN, MINED, DEAD, UNKNOWN };
/* A client of the wallet waits a minute for its answer. */
enum { LIFETIME_S = 60, TURN_WAIT_MS = 40000, POLL_MS_MAX = 500 };
/* In stroops, for a place in a ledger. The network takes only the going rate. */
enum { BID_MIN = 1000, BID_MAX = 1000000 };

struct envelope {
    struct hash hash;
    int64_t made_s; /* on the ledger's clock */
    struct bytes raw;
    struct stellar_transaction transaction;
};

static enum status find_open(const struct soroban_sender *sender, struct arena *arena, struct envelope *out,
                             struct error *error)
{
    struct address account = address_from_stellar(stellar_account(sender->key.id));
    struct db_rows rows;

    *out = (struct envelope){0};
    TRY(db_read(sender->db, arena,
                SQL("SELECT hash, made_s, raw FROM envelopes WHERE account = $1 AND state = 0", db_address(&account)),
                &rows, error));
    if (rows.count == 0)
        return OK;
    *out = (struct envelope){.made_s = rows.at[0][1].integer, .raw = rows.at[0][2].bytes};
    TRY(db_read_hash(rows.at[0][0], &out->hash, error));
    return stellar_envelope_decode(arena, out->raw, &out->transaction, error);
}

/* One answer says both that it is in no ledger and which ledgers those are, so a replica that lags cannot mislead. */
static enum status look(const struct soroban_sender *sender, struct arena *arena, const struct envelope *envelope,
                        struct sighting *sighting, enum state *out, struct error *error)
{
    struct soroban_account account;

    TRY(soroban_look_for(sender->rpc, arena, envelope->hash, sighting, error));
    *out = sighting->status != NOT_SEEN ? MINED : OPEN;
    if (*out == MINED || sighting->latest_s <= (int64_t)envelope->transaction.last_s)
        return OK;
    *out = DEAD;
    if (sighting->oldest_s <= envelope->made_s)
        return OK;
    TRY(soroban_read_account(sender->rpc, arena, sender->key.id, &account, error));
    if (account.sequence >= envelope->transaction.sequence)
        *out = UNKNOWN;
    return OK;
}

static enum status record_end(const struct soroban_sender *sender, struct db_transaction *transaction,
                              struct arena *arena, struct hash hash, enum state state, const struct sighting *sighting,
                              struct error *error)
{
    struct receipt receipt = soroban_receipt(arena, hash, sighting);
    enum fate fate = state == DEAD       ? FATE_DISPLACED
                     : state == UNKNOWN  ? FATE_UNKNOWN
                     : receipt.succeeded ? FATE_SUCCEEDED
                                         : FATE_REVERTED;

    TRY(db_run(transaction,
               SQL("UPDATE envelopes SET state = $2, raw = $3 WHERE hash = $1", db_hash(&hash), db_integer(state),
                   db_bytes(bytes_from_text(""))),
               error));
    return sender->books.settle(sender->books.context, transaction, arena, hash, fate, state == MINED ? &receipt : NULL,
                                error);
}

enum status soroban_tend(const struct soroban_sender *sender, struct arena *arena, bool *out_is_open,
                         struct error *error)
{
    struct db_transaction *transaction;
    struct envelope envelope;
    struct sighting sighting;
    struct error refusal;
    enum state state;

    TRY(find_open(sender, arena, &envelope, error));
    *out_is_open = !hash_is_zero(envelope.hash);
    if (!*out_is_open)
        return OK;

    enum status sent = soroban_send(sender->rpc, arena, envelope.raw, &refusal);
    TRY(look(sender, arena, &envelope, &sighting, &state, error));
    if (state == DEAD && sent != OK)
        log_failure(&refusal, "transaction %s got into no ledger", hash_format(envelope.hash).text);
    *out_is_open = state == OPEN;
    if (*out_is_open)
        return OK;
    TRY(db_begin(sender->db, DB_WRITE, &transaction, error));
    return db_end(transaction, record_end(sender, transaction, arena, envelope.hash, state, &sighting, error), error);
}

static enum status await_turn(const struct soroban_sender *sender, struct error *error)
{
    for (int64_t deadline_ms = clock_monotonic_ms() + TURN_WAIT_MS;;) {
        struct arena scratch = {0};
        bool is_open = false;
        enum status status = soroban_tend(sender, &scratch, &is_open, error);

        arena_reset(&scratch);
        if (status != OK || !is_open)
            return status;
        if (clock_monotonic_ms() > deadline_ms)
            return FAIL_HINT(error, ERR_UNREACHABLE, "ACCOUNT_BUSY", "nothing was charged; try again",
                             "the account's last transaction is in no ledger yet");
        TRY(stop_or_sleep(sender->poll_ms < POLL_MS_MAX ? sender->poll_ms : POLL_MS_MAX, error));
    }
}

static enum status find_resources(const struct soroban_sender *sender, struct arena *arena,
                                  struct stellar_transaction *transaction, struct error *error)
{
    struct simulation simulation;

    if (transaction->operation.type != OPERATION_INVOKE)
        return OK;
    TRY(soroban_simulate(sender->rpc, arena, sender->key.id, &transaction->operation, &simulation, error));
    transaction->resources = simulation.resources;
    if (simulation.restoring.xdr.length > 0) {
        transaction->operation = (struct stellar_operation){.type = OPERATION_RESTORE};
        transaction->resources = simulation.restoring;
    }
    if (transaction->resources.fee > sender->fee_max)
        return FAIL(error, ERR_CONFLICT, "FEE_ABOVE_CEILING",
                    "its resources cost %" PRId64 " stroops, and the ceiling is %" PRId64, transaction->resources.fee,
                    sender->fee_max);
    return OK;
}

/* Twice what nine in ten recent transactions paid, since a bid cannot be raised. */
static int64_t choose_bid(struct rpc rpc, struct arena *arena)
{
    struct error unknown;
    struct field stats;
    int64_t usual;

    if (rpc_call(rpc, arena, "getFeeStats", json_make(arena, "{}"), &stats, &unknown) != OK ||
        field_quantity(field_get(field_get(stats, "sorobanInclusionFee"), "p90"), &usual, &unknown) != OK ||
        usual < BID_MIN / 2)
        return BID_MIN;
    return usual < BID_MAX / 2 ? 2 * usual : BID_MAX;
}

/* A replica that lags shows the account as it was before transactions that we have seen in a ledger. */
static enum status next_sequence(const struct soroban_sender *sender, struct arena *arena, int64_t shown, int64_t *out,
                                 struct error *error)
{
    struct address account = address_from_stellar(stellar_account(sender->key.id));
    struct db_rows used = {.count = 1};

    for (*out = shown; used.count > 0 && *out < INT64_MAX;) {
        ++*out;
        TRY(db_read(sender->db, arena,
                    SQL("SELECT 1 FROM envelopes WHERE account = $1 AND sequence = $2 AND state = $3",
                        db_address(&account), db_integer(*out), db_integer(MINED)),
                    &used, error));
    }
    return OK;
}

enum status soroban_prepare(const struct soroban_sender *sender, struct arena *arena,
                            const struct stellar_operation *operation, struct attempt *out, bool *out_is_restoring,
                            struct error *error)
{
    struct stellar_transaction transaction = {
        .source = sender->key.id, .has_time_bounds = true, .operation = *operation};
    struct soroban_account account;
    struct block head;

    TRY(await_turn(sender, error));
    TRY(soroban_read_account(sender->rpc, arena, sender->key.id, &account, error));
    TRY(find_resources(sender, arena, &transaction, error));
    transaction.fee = (uint32_t)(transaction.resources.fee + choose_bid(sender->rpc, arena));
    if (account.balance < transaction.fee)
        return FAIL_HINT(error, ERR_CONFLICT, "NOT_ENOUGH_GAS", "send it some XLM",
                         "%s can spare %" PRId64 " stroops, but this costs up to %" PRIu32,
                         stellar_address_format(stellar_account(sender->key.id)).text, account.balance,
                         transaction.fee);
    TRY(chain_head(sender->rpc, arena, &head, error));
    TRY(next_sequence(sender, arena, account.sequence, &transaction.sequence, error));
    transaction.last_s = (uint64_t)(head.time_s + LIFETIME_S);

    struct hash hash = stellar_transaction_hash(arena, sender->network, &transaction);
    *out_is_restoring = transaction.operation.type != operation->type;
    *out = (struct attempt){
        .hash = hash,
        .origin = hash,
        .sent_block = head.time_s,
        .transaction = {.nonce = transaction.sequence, .gas = 1, .max_fee_per_gas = u256_from_u64(transaction.fee)},
        .raw = stellar_envelope_encode(arena, sender->network, &transaction, &sender->key)};
    if (transaction.operation.type == OPERATION_INVOKE)
        out->transaction.to = address_from_stellar(operation->call.contract);
    return OK;
}

/* The same bytes can be made again only while the first could still be in a ledger, so no hash comes twice. */
enum status soroban_record(struct db_transaction *transaction, struct address account, const struct attempt *prepared,
                           struct error *error)
{
    return db_run(transaction,
                  SQL("INSERT INTO envelopes (hash, account, state, made_s, raw, sequence)"
                      " VALUES ($1, $2, 0, $3, $4, $5)",
                      db_hash(&prepared->hash), db_address(&account), db_integer(prepared->sent_block),
                      db_bytes(prepared->raw), db_integer(prepared->transaction.nonce)),
                  error);
}

enum status soroban_check_alive(struct db *db, struct arena *arena, struct hash transaction, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, SQL("SELECT state FROM envelopes WHERE hash = $1", db_hash(&transaction)), &rows, error));
    if (rows.count > 0 && rows.at[0][0].integer == DEAD)
        return FAIL_HINT(error, ERR_CONFLICT, "TRANSACTION_DROPPED", "it had no effect, so try again",
                         "transaction %s got into no ledger in time", hash_format(transaction).text);
    if (rows.count > 0 && rows.at[0][0].integer == UNKNOWN)
        return FAIL_HINT(error, ERR_CONFLICT, "TRANSACTION_UNKNOWN", "look it up in an explorer",
                         "the sequence number of transaction %s is used, and the server no longer shows by what",
                         hash_format(transaction).text);
    return OK;
}
