#include "chain/soroban_sender.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "db/column.h"

/* These numbers are stored. An open one could still get into a ledger, and a dead one never did. */
enum state { OPEN, SUCCEEDED, FAILED, DEAD, UNKNOWN };
/* How much longer than a transaction's life is waited for a ledger that closes after it. */
enum { STALL_S_MAX = 60 };

#define SELECT_ENVELOPES "SELECT request_id, operation, state, hash, sequence, made_s, last_s, raw FROM envelopes"

struct envelope {
    const char *request_id; /* NULL if there is none */
    struct hash operation;
    enum state state;
    struct hash hash;
    int64_t sequence;
    int64_t made_s; /* these two are on the ledger's clock */
    int64_t last_s;
    struct bytes raw;
};

static enum status find(const struct soroban_sender *sender, struct arena *arena, struct db_statement statement,
                        struct envelope *out, struct error *error)
{
    struct db_rows rows;

    *out = (struct envelope){0};
    TRY(db_read(sender->db, arena, statement, &rows, error));
    if (rows.count == 0)
        return OK;

    const struct db_value *row = rows.at[0];
    *out = (struct envelope){.request_id = row[0].text,
                             .state = (enum state)row[2].integer,
                             .sequence = row[4].integer,
                             .made_s = row[5].integer,
                             .last_s = row[6].integer,
                             .raw = row[7].bytes};
    TRY(db_read_hash(row[1], &out->operation, error));
    return db_read_hash(row[3], &out->hash, error);
}

static enum status save(const struct soroban_sender *sender, const struct envelope *envelope, struct error *error)
{
    return db_write(
        sender->db,
        SQL("INSERT INTO envelopes (account, request_id, operation, state, hash, sequence, made_s, last_s, raw)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (account, request_id) DO UPDATE"
            " SET operation = $3, state = $4, hash = $5, sequence = $6, made_s = $7, last_s = $8, raw = $9",
            db_hash(&sender->key.id), db_text(envelope->request_id), db_hash(&envelope->operation),
            db_integer(envelope->state), db_hash(&envelope->hash), db_integer(envelope->sequence),
            db_integer(envelope->made_s), db_integer(envelope->last_s), db_bytes(envelope->raw)),
        error);
}

/* One answer says both that it is in no ledger and which ledgers those are, so a replica that lags cannot mislead. */
static enum status look(const struct soroban_sender *sender, struct arena *arena, struct envelope *envelope,
                        struct error *error)
{
    struct sighting sighting;
    int64_t used;

    TRY(soroban_look_for(sender->rpc, arena, envelope->hash, &sighting, error));
    if (sighting.status != NOT_SEEN) {
        envelope->state = sighting.status == SEEN_SUCCEEDED ? SUCCEEDED : FAILED;
    } else if (sighting.latest_s > envelope->last_s && sighting.oldest_s <= envelope->made_s) {
        envelope->state = DEAD;
    } else if (sighting.latest_s > envelope->last_s) {
        TRY(soroban_read_sequence(sender->rpc, arena, sender->key.id, &used, error));
        envelope->state = used < envelope->sequence ? DEAD : UNKNOWN;
    }
    return envelope->state == OPEN ? OK : save(sender, envelope, error);
}

/* `out_refusal` is the last, or has the status OK. */
static enum status see_through(const struct soroban_sender *sender, struct envelope *envelope,
                               struct error *out_refusal, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + (envelope->last_s - envelope->made_s + STALL_S_MAX) * 1000;

    out_refusal->status = OK;
    for (;;) {
        struct arena scratch = {0};
        struct error failure;

        if (soroban_send(sender->rpc, &scratch, envelope->raw, &failure) != OK &&
            (out_refusal->status == OK || !error_is(out_refusal, "TRANSACTION_REFUSED")))
            *out_refusal = failure;

        enum status status = look(sender, &scratch, envelope, error);
        arena_reset(&scratch);
        if (status != OK || envelope->state != OPEN)
            return status;
        if (clock_monotonic_ms() > deadline_ms)
            return FAIL_HINT(error, ERR_UNREACHABLE, "NOT_MINED",
                             "try again with the same request id, which cannot pay twice",
                             "the server's ledger has stood still while transaction %s waited",
                             hash_format(envelope->hash).text + strlen("0x"));
        TRY(stop_or_sleep(sender->poll_ms, error));
    }
}

static enum status make(const struct soroban_sender *sender, struct arena *arena,
                        const struct stellar_operation *operation, struct resources resources, struct envelope *out,
                        struct error *error)
{
    struct stellar_transaction transaction = {
        .source = sender->key.id, .has_time_bounds = true, .operation = *operation, .resources = resources};
    struct sighting now;

    if (resources.fee > (int64_t)sender->fee_ceiling - sender->inclusion_fee)
        return FAIL(error, ERR_CONFLICT, "FEE_ABOVE_CEILING",
                    "its resources cost %" PRId64 " stroops, and the ceiling for its whole fee is %" PRIu32,
                    resources.fee, sender->fee_ceiling);
    TRY(soroban_look_for(sender->rpc, arena, (struct hash){0}, &now, error));
    TRY(soroban_read_sequence(sender->rpc, arena, sender->key.id, &transaction.sequence, error));
    transaction.sequence++;
    transaction.fee = (uint32_t)resources.fee + sender->inclusion_fee;
    transaction.last_s = (uint64_t)(now.latest_s + sender->lifetime_s);
    out->state = OPEN;
    out->hash = stellar_transaction_hash(arena, sender->network, &transaction);
    out->sequence = transaction.sequence;
    out->made_s = now.latest_s;
    out->last_s = (int64_t)transaction.last_s;
    out->raw = stellar_envelope_encode(arena, sender->network, &transaction, &sender->key);
    return save(sender, out, error);
}

static enum status conclude(const struct envelope *envelope, const struct error *refusal, struct error *error)
{
    struct hash_text hash = hash_format(envelope->hash);
    const char *id = hash.text + strlen("0x");

    switch (envelope->state) {
    case SUCCEEDED: return OK;
    case FAILED:
        return FAIL(error, ERR_REVERTED, "TRANSACTION_FAILED",
                    "transaction %s failed in its ledger, and cost only its fee", id);
    case DEAD:
        return FAIL_HINT(error, ERR_REMOTE, "TRANSACTION_DROPPED", "it had no effect, so try again",
                         "transaction %s got into no ledger in time%s%s", id, refusal->status != OK ? ": " : "",
                         refusal->status != OK ? refusal->detail : "");
    case UNKNOWN:
        return FAIL_HINT(error, ERR_CONFLICT, "TRANSACTION_UNKNOWN", "look it up in an explorer",
                         "the sequence number of transaction %s is used, and the server no longer shows by what", id);
    case OPEN: break;
    }
    UNREACHABLE();
}

static enum status send_anew(const struct soroban_sender *sender, struct arena *arena,
                             const struct stellar_operation *operation, struct resources resources,
                             struct envelope *envelope, struct error *error)
{
    struct error refusal;

    TRY(make(sender, arena, operation, resources, envelope, error));
    TRY(see_through(sender, envelope, &refusal, error));
    return conclude(envelope, &refusal, error);
}

/* Restoring twice costs only a fee, so the record of it, which has no request id, is written over. */
static enum status find_resources(const struct soroban_sender *sender, struct arena *arena,
                                  const struct stellar_operation *operation, struct resources *out, struct error *error)
{
    struct stellar_operation restore = {.type = OPERATION_RESTORE};
    struct envelope restoring = {.request_id = "", .operation = sha256((struct bytes){0})};
    struct simulation simulation;

    *out = (struct resources){0};
    if (operation->type != OPERATION_INVOKE)
        return OK;
    TRY(soroban_simulate(sender->rpc, arena, sender->key.id, operation, &simulation, error));
    if (simulation.restoring.xdr.length > 0) {
        TRY_IN(send_anew(sender, arena, &restore, simulation.restoring, &restoring, error), error,
               "restoring archived entries");
        TRY(soroban_simulate(sender->rpc, arena, sender->key.id, operation, &simulation, error));
    }
    if (operation->entry_count == 0 && simulation.entry_count > 0)
        return FAIL(error, ERR_REVERTED, "NOT_AUTHORIZED", "the call needs an authorisation, and has none");
    *out = simulation.resources;
    return OK;
}

enum status soroban_submit(const struct soroban_sender *sender, struct arena *arena, const char *request_id,
                           const struct stellar_operation *operation, struct hash *out, struct error *error)
{
    struct db_value account = db_hash(&sender->key.id);
    struct buffer contents = {.arena = arena};
    struct resources resources;
    struct envelope envelope;
    struct error refusal = {0};

    INVARIANT(request_id[0] != '\0');
    TRY(find(sender, arena, SQL(SELECT_ENVELOPES " WHERE account = $1 AND state = 0", account), &envelope, error));
    if (envelope.request_id != NULL)
        TRY(see_through(sender, &envelope, &refusal, error));
    TRY(find(sender, arena,
             SQL(SELECT_ENVELOPES " WHERE account = $1 AND request_id = $2", account, db_text(request_id)), &envelope,
             error));
    stellar_operation_put(&contents, operation);

    struct hash wanted = sha256(buffer_bytes(&contents));
    *out = envelope.hash;
    if (envelope.request_id != NULL && !hash_equal(envelope.operation, wanted))
        return FAIL(error, ERR_CONFLICT, "REQUEST_ID_REUSED",
                    "the request id \"%s\" was already used for another request", request_id);
    if (envelope.request_id != NULL && envelope.state != DEAD)
        return conclude(&envelope, &refusal, error);
    envelope = (struct envelope){.request_id = request_id, .operation = wanted};
    TRY(find_resources(sender, arena, operation, &resources, error));

    enum status status = send_anew(sender, arena, operation, resources, &envelope, error);
    *out = envelope.hash;
    return status;
}
