#include "market/feed.h"

#include "codec/json.h"
#include "codec/times.h"
#include "market/flows.h"
#include "market/index_parts.h"

enum status feed_read_head(struct db *db, struct arena *arena, struct feed_head *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, SQL_PLAIN("SELECT (SELECT id FROM identity), COALESCE(MAX(sequence), 0) FROM events"), &rows,
                error));
    *out = (struct feed_head){rows.at[0][0].text, rows.at[0][1].integer};
    return OK;
}

static json_t *describe(struct arena *arena, const struct escrow_event *event)
{
    struct address_text party = address_format(event->party);

    return json_make(arena, "{ss sO ss? sI ss}", "event", escrow_event_name(arena, event->kind), "job_id",
                     event->job_id != 0 ? json_make(arena, "I", (json_int_t)event->job_id) : json_null(), "address",
                     address_is_zero(event->party) ? NULL : party.text, "block", (json_int_t)event->block,
                     "transaction", hash_format(event->transaction).text);
}

static enum status read_item(struct arena *arena, const struct db_value *row, struct feed_item *out,
                             struct error *error)
{
    struct escrow_event event;

    *out = (struct feed_item){.sequence = row[0].integer, .is_rollback = row[3].type == DB_NULL};
    if (out->is_rollback) {
        out->name = "RolledBack";
        out->data = json_make(arena, "{ss sI}", "event", out->name, "block", (json_int_t)row[1].integer);
        return OK;
    }
    TRY(index_read_event(arena, row, &event, error));
    out->job_id = event.job_id;
    out->name = escrow_event_name(arena, event.kind);
    out->data = describe(arena, &event);
    return OK;
}

enum status feed_read(struct db *db, struct arena *arena, int64_t after, int64_t limit, struct feed_item **out,
                      size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(
        db, arena,
        SQL(SELECT_EVENTS " WHERE sequence > $1 ORDER BY sequence LIMIT $2", db_integer(after), db_integer(limit)),
        &rows, error));
    *out = ARENA_NEW(arena, struct feed_item, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++)
        TRY(read_item(arena, rows.at[i], &(*out)[i], error));
    return OK;
}

enum status feed_read_recent(struct db *db, struct arena *arena, struct asset token, struct feed_filter filter,
                             json_t *list, struct error *error)
{
    struct db_value limit = db_integer(filter.limit);
    struct db_rows rows;

    /* The + keeps the index of jobs out of the plan, which would sort every event to find the last few. */
    TRY(db_read(db, arena,
                filter.job_id != 0 ? SQL(SELECT_EVENTS " WHERE job = $1 ORDER BY sequence DESC LIMIT $2",
                                         db_integer(filter.job_id), limit)
                : filter.clients.count == 0
                    ? SQL(SELECT_EVENTS " WHERE +job > 0 ORDER BY sequence DESC LIMIT $1", limit)
                    : SQL(SELECT_EVENTS " WHERE +job IN (SELECT id FROM jobs WHERE instr($1, client) > 0)"
                                        " ORDER BY sequence DESC LIMIT $2",
                          flows_address_set(filter.clients), limit),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct escrow_event event;

        TRY(index_read_event(arena, rows.at[i], &event, error));

        json_t *item = describe(arena, &event);
        json_put(item, "time", json_make(arena, "s", time_format(event.time_s).text));
        if (!amount_is_zero(event.amount))
            json_put(item, "amount", json_make(arena, "s", amount_format(event.amount, token).text));
        json_push(list, item);
    }
    return OK;
}
