#include "buyer/own_channel.h"

#include "base/text.h"
#include "db/column.h"

enum { CLOSED_LISTED_MAX = 20 };

#define SELECT_CHANNELS                                                                                                \
    "SELECT id, origin, payee, salt, url, challenge, state, deposit, spent, highest, highest_signature, adding,"       \
    "       request_id, funding_hash, signer FROM channels"

enum status own_channel_lock(const struct buyer *buyer, struct arena *arena, const char *origin, struct address payee,
                             struct error *error)
{
    return purchase_lock(buyer, arena, text_format(arena, "%s %s", origin, address_format(payee).text), true, error);
}

static enum status read_row(struct arena *arena, const struct db_value *row, struct own_channel *out,
                            struct error *error)
{
    *out = (struct own_channel){.origin = row[1].text,
                                .url = row[4].text,
                                .state = (enum own_state)row[6].integer,
                                .highest.signature = row[10].bytes};
    TRY(db_read_hash(row[0], &out->id, error));
    TRY(db_read_address(row[2], &out->payee, error));
    TRY(db_read_hash(row[3], &out->salt, error));
    TRY(db_read_json(arena, row[5], &out->challenge, error));
    TRY(db_read_amount(row[7], &out->deposit, error));
    TRY(db_read_amount(row[8], &out->spent, error));
    TRY(db_read_amount(row[9], &out->highest.total, error));
    TRY(db_read_amount(row[11], &out->adding, error));
    TRY(db_read_hash(row[12], &out->request_id, error));
    TRY(db_read_hash(row[13], &out->funding_hash, error));
    return row[14].type == DB_NULL ? OK : db_read_address(row[14], &out->signer, error);
}

static enum status find(const struct buyer *buyer, struct arena *arena, struct db_statement statement,
                        struct own_channel *out, struct error *error)
{
    struct db_rows rows;

    *out = (struct own_channel){0};
    TRY(db_read(buyer->db, arena, statement, &rows, error));
    return rows.count > 0 ? read_row(arena, rows.at[0], out, error) : OK;
}

enum status own_channel_find(const struct buyer *buyer, struct arena *arena, struct hash id, struct own_channel *out,
                             struct error *error)
{
    return find(buyer, arena, SQL(SELECT_CHANNELS " WHERE id = $1", db_hash(&id)), out, error);
}

enum status own_channel_find_in_use(const struct buyer *buyer, struct arena *arena, const char *origin,
                                    struct address payee, struct own_channel *out, struct error *error)
{
    return find(buyer, arena,
                SQL(SELECT_CHANNELS " WHERE origin = $1 AND payee = $2 AND state = $3", db_text(origin),
                    db_address(&payee), db_integer(OWN_IN_USE)),
                out, error);
}

enum status own_channel_list(const struct buyer *buyer, struct arena *arena, struct own_channel **out,
                             size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(buyer->db, arena,
                SQL(SELECT_CHANNELS " WHERE state <> $1 OR number IN ("
                                    "     SELECT number FROM channels WHERE state = $1 ORDER BY number DESC LIMIT $2)"
                                    " ORDER BY number DESC",
                    db_integer(OWN_CLOSED), db_integer(CLOSED_LISTED_MAX)),
                &rows, error));
    *out = ARENA_NEW(arena, struct own_channel, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++)
        TRY(read_row(arena, rows.at[i], &(*out)[i], error));
    return OK;
}

static enum status write_both(struct db_transaction *transaction, struct arena *arena,
                              const struct own_channel *channel, const struct purchase *purchase, struct error *error)
{
    if (purchase != NULL)
        TRY(purchase_write(transaction, arena, purchase, error));
    return db_run(transaction,
                  SQL("INSERT INTO channels (id, origin, payee, salt, url, challenge, state, deposit, spent, highest,"
                      "                      highest_signature, adding, request_id, funding_hash, signer)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)"
                      " ON CONFLICT (id) DO UPDATE SET url = $5, challenge = $6, state = $7, deposit = $8, spent = $9,"
                      "     highest = $10, highest_signature = $11, adding = $12, request_id = $13, funding_hash = $14",
                      db_hash(&channel->id), db_text(channel->origin), db_address(&channel->payee),
                      db_hash(&channel->salt), db_text(channel->url), db_json(arena, channel->challenge),
                      db_integer(channel->state), db_amount(arena, channel->deposit), db_amount(arena, channel->spent),
                      db_amount(arena, channel->highest.total), db_bytes(channel->highest.signature),
                      db_amount(arena, channel->adding), db_hash(&channel->request_id), db_hash(&channel->funding_hash),
                      db_address(&channel->signer)),
                  error);
}

enum status own_channel_save(const struct buyer *buyer, struct arena *arena, const struct own_channel *channel,
                             const struct purchase *purchase, struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(buyer->db, DB_WRITE, &transaction, error));
    return db_end(transaction, write_both(transaction, arena, channel, purchase, error), error);
}

enum status own_channel_sum_undecided(const struct buyer *buyer, struct arena *arena, struct hash id,
                                      const char *purchase_id, struct amount *out, struct error *error)
{
    struct db_rows rows;

    *out = AMOUNT_ZERO;
    TRY(db_read(buyer->db, arena,
                SQL("SELECT amount FROM purchases WHERE channel = $1 AND state = $2 AND id <> $3", db_hash(&id),
                    db_integer(PURCHASE_SENT), db_text(purchase_id)),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++)
        TRY(db_add_amount(rows.at[i][0], out, error));
    return OK;
}

enum status own_channel_void_undecided(const struct buyer *buyer, struct hash id, struct error *error)
{
    return db_write(buyer->db,
                    SQL("UPDATE purchases SET state = $3 WHERE channel = $1 AND state = $2", db_hash(&id),
                        db_integer(PURCHASE_SENT), db_integer(PURCHASE_UNPAID)),
                    error);
}
