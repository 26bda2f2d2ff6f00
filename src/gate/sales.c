#include "gate/sales.h"

#include "base/clock.h"
#include "base/log.h"
#include "db/column.h"
#include "db/lock.h"
#include "gate/earnings.h"
#include <stdatomic.h>

enum { STORED_AT_ONCE_BYTES = 512 << 10, LOADED_AT_ONCE = 8, LISTED_MAX = 50, DROPPED_AT_ONCE = 2000 };

#define FOR_EVER INT64_MAX
#define IS_OURS "EXISTS (SELECT 1 FROM sales WHERE key = $1 AND holder = $2)"

static struct db_value key_of(const struct sale *sale)
{
    return db_hash(&sale->key);
}

static enum status read_row(struct entry entry, const struct db_value *row, struct sale *out, struct error *error)
{
    TRY(db_read_hash(row[0], &out->alias, error));
    TRY(db_read_hash(row[1], &out->source, error));
    TRY(db_read_hash(row[2], &out->request_hash, error));
    TRY(db_read_hash(row[3], &out->proof_hash, error));
    out->route = row[4].text;
    TRY(protocol_from_stored(row[5].integer, &out->protocol, error));
    TRY(db_read_amount(row[6], &out->price, error));
    if (row[7].type != DB_NULL)
        TRY(transfer_decode(entry.arena, row[7].bytes, &out->payment, error));
    out->state = (enum sale_state)row[8].integer;
    out->first_block = row[9].integer;
    TRY(db_read_hash(row[10], &out->request_id, error));
    TRY(db_read_hash(row[11], &out->transaction, error));
    out->units = row[12].integer;
    out->reply = (struct reply){(unsigned)row[13].integer, row[14].text, spool_make(entry.arena, entry.store->folder)};
    return spool_write(out->reply.body, row[15].bytes, error);
}

static enum status find(struct entry entry, struct sale *sale, int64_t *out_holder, struct error *error)
{
    struct db_rows rows;

    TRY(entry_query(entry,
                    SQL("SELECT alias, source, request_hash, proof_hash, route, protocol, price, payment, state,"
                        "       first_block, request_id, transaction_hash, units, status_code, headers, body, holder"
                        " FROM sales WHERE key = $1",
                        key_of(sale)),
                    &rows, error));
    *out_holder = rows.count > 0 ? rows.at[0][16].integer : 0;
    *sale = (struct sale){.key = sale->key};
    return rows.count > 0 ? read_row(entry, rows.at[0], sale, error) : OK;
}

static enum status drop(struct entry entry, const struct sale *sale, struct error *error)
{
    struct db_rows dropped;

    TRY(entry_query(entry,
                    SQL("DELETE FROM sales WHERE key = $1 AND holder = $2 RETURNING 1", key_of(sale),
                        db_integer(entry.store->holder)),
                    &dropped, error));
    return dropped.count > 0 ? OK : FAIL_SALE_BUSY(error);
}

/* Our own number in a row whose turn we have is a release that failed. */
static enum status hold(struct entry entry, struct sale *sale, struct error *error)
{
    const struct store *store = entry.store;
    bool is_anothers = false;
    int64_t holder;

    TRY(find(entry, sale, &holder, error));
    if (holder != 0 && holder != store->holder)
        TRY(db_lock_is_taken(entry.transaction, entry.arena, holder, &is_anothers, error));
    if (is_anothers)
        return FAIL_SALE_BUSY(error);
    if (sale->state == SALE_RESERVED) {
        *sale = (struct sale){.key = sale->key};
        return entry_run(entry, SQL("DELETE FROM sales WHERE key = $1", key_of(sale)), error);
    }
    sale->is_held = true;
    return entry_run(entry, SQL("UPDATE sales SET holder = $2 WHERE key = $1", key_of(sale), db_integer(store->holder)),
                     error);
}

/* One that has been paid for and answered never changes, so it needs no holding. */
static enum status read_and_hold(const struct store *store, struct arena *arena, struct sale *sale, struct error *error)
{
    int64_t holder;
    struct entry entry;

    TRY(store_begin(store, arena, DB_READ, &entry, error));
    TRY(db_end(entry.transaction, find(entry, sale, &holder, error), error));
    if (sale->state == SALE_NONE || (sale->state == SALE_PAID && sale->reply.status_code != 0))
        return OK;
    TRY(store_begin(store, arena, DB_WRITE, &entry, error));
    return db_end(entry.transaction, hold(entry, sale, error), error);
}

enum status sale_take(const struct store *store, struct arena *arena, struct hash key, struct sale *out,
                      struct error *error)
{
    struct turn *turn = ARENA_NEW(arena, struct turn, 1);

    turn->key = key;
    *out = (struct sale){.key = key};
    if (!turns_take(store->turns, turn))
        return FAIL_SALE_BUSY(error);

    enum status status = read_and_hold(store, arena, out, error);
    out->turn = turn;
    return status;
}

static enum status release(struct entry entry, const struct sale *sale, struct error *error)
{
    struct db_value holder = db_integer(entry.store->holder);

    TRY(entry_run(entry,
                  SQL("DELETE FROM sales WHERE key = $1 AND holder = $2 AND state = $3", key_of(sale), holder,
                      db_integer(SALE_RESERVED)),
                  error));
    return entry_run(entry, SQL("UPDATE sales SET holder = NULL WHERE key = $1 AND holder = $2", key_of(sale), holder),
                     error);
}

void sale_leave(const struct store *store, struct arena *arena, struct sale *sale)
{
    struct entry entry;
    struct error error;

    if (sale->is_held && (store_begin(store, arena, DB_WRITE, &entry, &error) != OK ||
                          db_end(entry.transaction, release(entry, sale, &error), &error) != OK)) {
        log_failure(&error, "cannot release a sale");
        *store->has_strays = true;
    }
    if (sale->turn != NULL)
        turns_leave(store->turns, sale->turn);
    sale->is_held = false;
    sale->turn = NULL;
}

enum status sale_find_alias(const struct store *store, struct arena *arena, struct hash alias, struct hash *out_key,
                            struct error *error)
{
    struct db_rows rows = {0};

    if (!hash_is_zero(alias))
        TRY(db_read(store->db, arena, SQL("SELECT key FROM sales WHERE alias = $1", db_hash(&alias)), &rows, error));
    return db_read_hash(rows.count > 0 ? rows.at[0][0] : db_null(), out_key, error);
}

enum status sale_sum_dues(struct entry entry, struct hash source, int64_t since_ms, struct dues *out,
                          struct error *error)
{
    struct db_rows rows;

    *out = (struct dues){0};
    TRY(entry_query(entry,
                    SQL("SELECT state, price FROM sales WHERE source = $1 AND counts_until_ms >= $2", db_hash(&source),
                        db_integer(since_ms)),
                    &rows, error));
    for (size_t i = 0; i < rows.count; i++)
        TRY(db_add_amount(rows.at[i][1], rows.at[i][0].integer == SALE_RESERVED ? &out->reserved : &out->moving,
                          error));
    return OK;
}

enum status sale_insert(struct entry entry, struct sale *sale, struct error *error)
{
    bool is_transfer = sale->protocol != PROTOCOL_MPP_SESSION;

    sale->is_held = true;
    enum status status = entry_run(
        entry,
        SQL("INSERT INTO sales (key, alias, source, request_hash, proof_hash, route, protocol, price, payment, state,"
            "                   holder, counts_until_ms, kept_until_s, first_block, request_id, units, status_code)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12, $13, $14, 0, 0)",
            key_of(sale), db_hash(&sale->alias), db_hash(&sale->source), db_hash(&sale->request_hash),
            db_hash(&sale->proof_hash), db_text(sale->route), db_integer(sale->protocol),
            db_amount(entry.arena, sale->price),
            is_transfer ? db_bytes(transfer_encode(entry.arena, &sale->payment)) : db_null(), db_integer(sale->state),
            db_integer(entry.store->holder), db_integer(FOR_EVER), db_integer(sale->first_block),
            db_hash(&sale->request_id)),
        error);

    if (status == ERR_CONFLICT)
        return FAIL_SALE_BUSY(error);
    return status;
}

enum status sale_update(struct entry entry, const struct sale *sale, bool is_last, struct error *error)
{
    const struct reply *reply = &sale->reply;
    bool is_decided = sale->state == SALE_PAID || sale->state == SALE_DECLINED;
    bool is_short = reply->status_code != 0 && reply->body != NULL && reply->body->fd < 0;
    int64_t now_ms = clock_now_ms();
    struct db_rows changed;

    if (sale->is_fleeting)
        return drop(entry, sale, error);
    TRY(entry_query(entry,
                    SQL("UPDATE sales SET alias = $2, state = $3, holder = $4, counts_until_ms = $5, kept_until_s = $6,"
                        "                 request_id = $7, transaction_hash = $8, units = $9, status_code = $10,"
                        "                 headers = $11, body = $12"
                        " WHERE key = $1 AND holder = $13 RETURNING 1",
                        key_of(sale), db_hash(&sale->alias), db_integer(sale->state),
                        is_last ? db_null() : db_integer(entry.store->holder),
                        db_integer(!is_decided                ? FOR_EVER
                                   : sale->state == SALE_PAID ? now_ms
                                                              : 0),
                        db_integer(is_decided ? now_ms / 1000 + entry.store->keep_s : FOR_EVER),
                        db_hash(&sale->request_id), db_hash(&sale->transaction), db_integer(sale->units),
                        db_integer(reply->status_code), db_text(reply->headers),
                        is_short ? db_bytes(buffer_bytes(&reply->body->held)) : db_null(),
                        db_integer(entry.store->holder)),
                    &changed, error));
    return changed.count > 0 ? OK : FAIL_SALE_BUSY(error);
}

static enum status update_and_earn(struct entry entry, const struct sale *sale, bool earns, bool is_last,
                                   struct error *error)
{
    TRY(sale_update(entry, sale, is_last, error));
    return earns ? earnings_add(entry, sale->route, sale->protocol, 1, sale->price, error) : OK;
}

enum status sale_save(const struct store *store, struct arena *arena, struct sale *sale, enum sale_state state,
                      bool is_last, struct error *error)
{
    bool earns = state == SALE_PAID && sale->state != SALE_PAID;
    struct sale next = *sale;
    struct entry entry;

    next.state = state;
    TRY(store_begin(store, arena, DB_WRITE, &entry, error));
    TRY(db_end(entry.transaction, update_and_earn(entry, &next, earns, is_last, error), error));
    sale->state = state;
    sale->is_held = !is_last;
    return OK;
}

enum status sale_add_piece(struct entry entry, const struct sale *sale, int64_t number, struct bytes piece,
                           struct error *error)
{
    if (sale->is_fleeting)
        return OK;
    return entry_run(entry,
                     SQL("INSERT INTO pieces (sale, number, data) SELECT $1, $3, $4 WHERE " IS_OURS, key_of(sale),
                         db_integer(entry.store->holder), db_integer(number), db_bytes(piece)),
                     error);
}

struct storing {
    struct entry entry;
    const struct sale *sale;
    int64_t count;
};

static enum status store_piece(void *context, struct bytes piece, struct error *error)
{
    struct storing *storing = context;

    return sale_add_piece(storing->entry, storing->sale, storing->count++, piece, error);
}

/* In several transactions, so that a long reply holds up no other sale. An earlier try may have left some pieces. */
enum status sale_store_body(const struct store *store, struct arena *arena, const struct sale *sale,
                            struct error *error)
{
    const struct spool *body = sale->reply.body;
    struct storing storing = {.sale = sale};

    if (sale->is_fleeting)
        return OK;
    if (sale->state == SALE_PAID)
        TRY(db_write(store->db,
                     SQL("DELETE FROM pieces WHERE sale = $1 AND " IS_OURS, key_of(sale), db_integer(store->holder)),
                     error));
    for (uint64_t start = 0; body->fd >= 0 && start < body->size_bytes; start += STORED_AT_ONCE_BYTES) {
        TRY(store_begin(store, arena, DB_WRITE, &storing.entry, error));
        TRY(db_end(storing.entry.transaction,
                   spool_copy(body, start, start + STORED_AT_ONCE_BYTES, (struct sink){store_piece, &storing}, error),
                   error));
    }
    return OK;
}

static enum status load_some(const struct store *store, struct arena *scratch, struct sale *sale, int64_t *last,
                             bool *out_is_done, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(store->db, scratch,
                SQL("SELECT number, data FROM pieces WHERE sale = $1 AND number > $2 ORDER BY number LIMIT $3",
                    key_of(sale), db_integer(*last), db_integer(LOADED_AT_ONCE)),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        *last = rows.at[i][0].integer;
        TRY(spool_write(sale->reply.body, rows.at[i][1].bytes, error));
    }
    *out_is_done = rows.count < LOADED_AT_ONCE;
    return OK;
}

enum status sale_load_body(const struct store *store, struct sale *sale, struct error *error)
{
    bool is_done = sale->reply.body->size_bytes > 0;
    enum status status = OK;

    for (int64_t last = -1; status == OK && !is_done;) {
        struct arena scratch = {0};

        status = load_some(store, &scratch, sale, &last, &is_done, error);
        arena_reset(&scratch);
    }
    return status;
}

/* To take one and leave it again is to release it. One that a request has is left to that. */
static enum status release_strays(const struct store *store, struct arena *arena, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(store->db, arena, SQL("SELECT key FROM sales WHERE holder = $1", db_integer(store->holder)), &rows,
                error));
    for (size_t i = 0; i < rows.count; i++) {
        struct hash key;
        struct sale sale;

        TRY(db_read_hash(rows.at[i][0], &key, error));

        enum status status = sale_take(store, arena, key, &sale, error);
        sale_leave(store, arena, &sale);
        if (status != ERR_CONFLICT)
            TRY(status);
    }
    return OK;
}

static enum status find_dead_holder(struct entry entry, int64_t *out, struct error *error)
{
    struct db_rows rows;
    bool lives = true;

    TRY(entry_query(entry,
                    SQL("SELECT DISTINCT holder FROM sales WHERE kept_until_s = $1 AND state = $2 AND holder <> $3",
                        db_integer(FOR_EVER), db_integer(SALE_RESERVED), db_integer(entry.store->holder)),
                    &rows, error));
    for (size_t i = 0; i < rows.count && lives; i++) {
        TRY(db_lock_is_taken(entry.transaction, entry.arena, rows.at[i][0].integer, &lives, error));
        *out = lives ? 0 : rows.at[i][0].integer;
    }
    return OK;
}

enum status sales_tidy(const struct store *store, struct arena *arena, struct error *error)
{
    struct db_value now = db_integer(clock_now_s());
    struct entry entry;
    int64_t dead = 0;

    if (atomic_exchange(store->has_strays, false) && release_strays(store, arena, error) != OK) {
        *store->has_strays = true;
        return error->status;
    }
    TRY(store_begin(store, arena, DB_READ, &entry, error));
    TRY(db_end(entry.transaction, find_dead_holder(entry, &dead, error), error));
    if (dead != 0)
        TRY(db_write(store->db,
                     SQL("DELETE FROM sales WHERE kept_until_s = $1 AND state = $2 AND holder = $3",
                         db_integer(FOR_EVER), db_integer(SALE_RESERVED), db_integer(dead)),
                     error));
    return db_write(store->db,
                    SQL("DELETE FROM sales WHERE key IN (SELECT key FROM sales WHERE kept_until_s < $1 LIMIT $2)", now,
                        db_integer(DROPPED_AT_ONCE)),
                    error);
}

enum status sales_list_settling(const struct store *store, struct arena *arena, struct db_rows *out,
                                struct error *error)
{
    return db_read(store->db, arena,
                   SQL("SELECT key FROM sales WHERE kept_until_s = $1 AND state = $2 ORDER BY random() LIMIT $3",
                       db_integer(FOR_EVER), db_integer(SALE_SETTLING), db_integer(LISTED_MAX)),
                   out, error);
}
