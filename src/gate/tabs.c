#include "gate/tabs.h"

#include "base/clock.h"
#include "db/column.h"

static enum status read_row(const struct db_value *row, struct tab *out, struct error *error)
{
    TRY(db_read_address(row[0], &out->payer, error));
    TRY(db_read_address(row[1], &out->signer, error));
    out->state = (enum tab_state)row[2].integer;
    TRY(db_read_amount(row[3], &out->deposit, error));
    TRY(db_read_amount(row[4], &out->spent, error));
    TRY(db_read_amount(row[5], &out->published, error));
    TRY(db_read_amount(row[6], &out->settled, error));
    TRY(db_read_amount(row[7], &out->highest.total, error));
    out->highest.signature = row[8].bytes;
    TRY(db_read_amount(row[9], &out->claim.total, error));
    out->claim.signature = row[10].bytes;
    out->is_revocable = row[11].integer != 0;
    out->checked_s = row[12].integer;
    out->used_s = row[13].integer;
    out->collected_s = row[14].integer;
    out->next.signature = row[16].bytes;
    return db_read_amount(row[15], &out->next.total, error);
}

enum status tabs_find(struct entry entry, struct hash channel, struct tab *out, struct error *error)
{
    struct db_rows rows;

    *out = (struct tab){.channel = channel};
    TRY(entry_query(
        entry,
        SQL("SELECT payer, signer, state, deposit, spent, published, settled, highest, highest_signature,"
            "       claim, claim_signature, is_revocable, checked_s, used_s, collected_s, next, next_signature"
            " FROM tabs WHERE channel = $1",
            db_hash(&channel)),
        &rows, error));
    return rows.count > 0 ? read_row(rows.at[0], out, error) : OK;
}

enum status tabs_read(const struct store *store, struct arena *arena, struct hash channel, struct tab *out,
                      struct error *error)
{
    struct entry entry;

    TRY(store_begin(store, arena, DB_READ, &entry, error));
    return db_end(entry.transaction, tabs_find(entry, channel, out, error), error);
}

enum status tabs_save(struct entry entry, const struct tab *tab, struct error *error)
{
    struct arena *arena = entry.arena;

    return entry_run(
        entry,
        SQL("INSERT INTO tabs (channel, payer, signer, state, deposit, spent, published, settled, highest,"
            "                  highest_signature, claim, claim_signature, is_revocable, checked_s, used_s, collected_s,"
            "                  due_s, next, next_signature)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)"
            " ON CONFLICT (channel) DO UPDATE SET state = $4, deposit = $5, spent = $6, published = $7, settled = $8,"
            "     highest = $9, highest_signature = $10, claim = $11, claim_signature = $12, is_revocable = $13,"
            "     checked_s = $14, used_s = $15, collected_s = $16, due_s = $17, next = $18, next_signature = $19",
            db_hash(&tab->channel), db_address(&tab->payer), db_address(&tab->signer), db_integer(tab->state),
            db_amount(arena, tab->deposit), db_amount(arena, tab->spent), db_amount(arena, tab->published),
            db_amount(arena, tab->settled), db_amount(arena, tab->highest.total), db_bytes(tab->highest.signature),
            db_amount(arena, tab->claim.total), db_bytes(tab->claim.signature), db_integer(tab->is_revocable),
            db_integer(tab->checked_s), db_integer(tab->used_s), db_integer(tab->collected_s),
            db_integer(tab_due_s(tab, entry.store->habits)), db_amount(arena, tab->next.total),
            db_bytes(tab->next.signature)),
        error);
}

/* Those that owe something come first. */
#define DOUBT "UPDATE tabs SET checked_s = 0, due_s = CASE WHEN claim <> settled THEN 0 ELSE 1 END WHERE state <> $1"

enum status tabs_doubt(const struct store *store, const struct hash *channel, struct error *error)
{
    if (channel == NULL)
        return db_write(store->db, SQL(DOUBT, db_integer(TAB_CLOSED)), error);
    return db_write(store->db, SQL(DOUBT " AND channel = $2", db_integer(TAB_CLOSED), db_hash(channel)), error);
}

enum status tabs_list_due(const struct store *store, struct arena *arena, struct db_rows *out, struct error *error)
{
    return db_read(store->db, arena,
                   SQL("SELECT channel FROM tabs WHERE due_s <= $1 ORDER BY due_s LIMIT $2", db_integer(clock_now_s()),
                       db_integer(TABS_DUE_MAX)),
                   out, error);
}

enum status tabs_sum_uncollected(struct entry entry, struct amount *out, struct error *error)
{
    struct db_rows rows;

    *out = AMOUNT_ZERO;
    TRY(entry_query(entry, SQL("SELECT spent, settled FROM tabs WHERE state <> $1", db_integer(TAB_CLOSED)), &rows,
                    error));
    for (size_t i = 0; i < rows.count; i++) {
        struct amount spent;
        struct amount settled;

        TRY(db_read_amount(rows.at[i][0], &spent, error));
        TRY(db_read_amount(rows.at[i][1], &settled, error));
        TRY(db_add_amount(db_amount(entry.arena, amount_less(spent, settled)), out, error));
    }
    return OK;
}
