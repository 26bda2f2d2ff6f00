#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "db/column.h"
#include "kernel/log.h"

enum { SIGHTINGS_MAX = 4 * BURST_COUNT_MAX };

enum status docket_load(struct book book, struct hash id, struct docket *out, struct error *error)
{
    struct db_rows rows;
    json_t *capsule;

    *out = (struct docket){.id = id};
    TRY(book_query(
        book,
        SQL("SELECT capsule, state, content, is_wasm, is_escalated, charged, entry FROM capsules WHERE id = $1",
            db_hash(&id)),
        &rows, error));
    if (rows.count == 0)
        return OK;

    const struct db_value *row = rows.at[0];
    out->state = (enum capsule_state)row[1].integer;
    out->is_wasm = row[3].integer != 0;
    out->is_escalated = row[4].integer != 0;
    out->charged = row[5].integer;
    out->entry = row[6].integer;
    TRY(db_read_hash(row[2], &out->content, error));
    TRY(db_read_json(book.arena, row[0], &capsule, error));
    return capsule_from_json(field_root(book.arena, capsule, "the stored capsule"), &out->capsule, error);
}

enum status docket_require(struct book book, struct hash id, struct docket *out, struct error *error)
{
    TRY(docket_load(book, id, out, error));
    if (out->state == CAPSULE_UNKNOWN)
        return FAIL(error, ERR_NOT_FOUND, "NO_CAPSULE", "there is no capsule %s", hash_format(id).text);
    return OK;
}

enum status docket_load_work(struct book book, struct docket *docket, struct error *error)
{
    struct db_rows rows;

    TRY(book_query(book, SQL("SELECT work FROM capsules WHERE id = $1", db_hash(&docket->id)), &rows, error));
    INVARIANT(rows.count == 1);
    docket->work = rows.at[0][0].bytes;
    return OK;
}

json_t *docket_cause(struct arena *arena, const char *code, const char *detail)
{
    return json_make(arena, "{ss ss}", "code", code, "detail", detail);
}

static enum status save(struct book book, const struct docket *docket, struct error *error)
{
    const struct claim *claim = &docket->capsule.claim;
    bool keeps_work = (docket->state == CAPSULE_HELD || docket->state == CAPSULE_SEALED) && docket->work.length > 0;

    for (size_t i = 0; i < claim->parent_count; i++)
        TRY(db_run(book.transaction,
                   SQL("INSERT INTO lineage (parent, child) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                       db_hash(&claim->parents[i]), db_hash(&docket->id)),
                   error));
    return db_run(
        book.transaction,
        SQL("INSERT INTO capsules (id, capsule, state, content, is_wasm, is_escalated, charged, entry, work)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (id) DO UPDATE"
            " SET state = $3, content = $4, is_wasm = $5, is_escalated = $6, charged = $7, entry = $8, work = $9",
            db_hash(&docket->id), db_json(book.arena, capsule_to_json(book.arena, &docket->capsule)),
            db_integer(docket->state), db_hash(&docket->content), db_integer(docket->is_wasm),
            db_integer(docket->is_escalated), db_integer(docket->charged), db_integer(docket->entry),
            keeps_work ? db_bytes(docket->work) : db_null()),
        error);
}

enum status docket_record(struct book book, struct docket *docket, const struct holdout *holdout,
                          enum capsule_state state, enum decision decision, json_t *more, struct error *error)
{
    struct arena *arena = book.arena;
    json_t *entry = json_make(arena, "{ss sO ss ss}", "capsule_id", hash_format(docket->id).text, "capsule",
                              capsule_to_json(arena, &docket->capsule), "decision", DECISION_NAMES[decision], "lane",
                              LANE_NAMES[docket->is_escalated ? LANE_HEAVY : docket->capsule.lane]);

    if (holdout != NULL) {
        json_t *budget = holdout_budget_to_json(arena, holdout);

        json_put(budget, "charged", json_make(arena, "I", (json_int_t)docket->charged));
        json_put(entry, "budget", budget);
    }
    docket->state = state;
    TRY(log_append(book, entry, more, &docket->entry, error));
    return save(book, docket, error);
}

enum status docket_find_reply(struct book book, const struct docket *docket, json_t **out, struct error *error)
{
    const struct capsule *asked = &docket->capsule;
    struct db_rows rows;

    *out = NULL;
    TRY(book_query(book,
                   SQL("SELECT log_entries.entry FROM capsules JOIN log_entries ON position = capsules.entry"
                       " WHERE content = $1 AND state = $2 AND charged > 0",
                       db_hash(&docket->content), db_integer(CAPSULE_SETTLED)),
                   &rows, error));
    for (size_t i = 0; i < rows.count && *out == NULL; i++) {
        struct capsule earlier;
        json_t *entry;

        TRY(db_read_json(book.arena, rows.at[i][0], &entry, error));
        TRY(capsule_from_json(field_get(field_root(book.arena, entry, "the log"), "capsule"), &earlier, error));
        if (hash_equal(earlier.holdout, asked->holdout) && earlier.buckets == asked->buckets &&
            (earlier.lane == LANE_CANARY) == (asked->lane == LANE_CANARY))
            *out = json_object_get(entry, "reply");
    }
    return OK;
}

enum status docket_find_running(struct book book, const struct docket *docket, struct hash *out, struct error *error)
{
    struct db_rows rows;

    *out = (struct hash){{0}};
    TRY(book_query(book,
                   SQL("SELECT id FROM capsules WHERE content = $1 AND state = $2 LIMIT 1", db_hash(&docket->content),
                       db_integer(CAPSULE_SEALED)),
                   &rows, error));
    return rows.count > 0 ? db_read_hash(rows.at[0][0], out, error) : OK;
}

enum status docket_is_tainted(struct book book, const struct docket *docket, bool *out, struct error *error)
{
    const struct claim *claim = &docket->capsule.claim;
    struct db_rows rows;

    TRY(book_query(book,
                   SQL("SELECT 1 FROM capsules WHERE content = $1 AND state = $2 LIMIT 1", db_hash(&docket->content),
                       db_integer(CAPSULE_TAINTED)),
                   &rows, error));
    *out = rows.count > 0;
    for (size_t i = 0; i < claim->parent_count; i++) {
        struct docket parent;

        TRY_IN(docket_require(book, claim->parents[i], &parent, error), error, "parents");
        *out |= parent.state == CAPSULE_TAINTED;
    }
    return OK;
}

enum status burst_note(struct book book, const struct holdout *holdout, struct hash capsule,
                       const struct sketch *sketch, int64_t since_ms, struct burst *out, struct error *error)
{
    struct db_rows rows;

    *out = (struct burst){0};
    TRY(db_run(
        book.transaction,
        SQL("DELETE FROM sightings WHERE holdout = $1 AND at_ms < $2", db_text(holdout->id), db_integer(since_ms)),
        error));
    TRY(book_query(book,
                   SQL("SELECT sketch, at_ms FROM sightings WHERE holdout = $1 AND capsule <> $2"
                       " ORDER BY at_ms DESC LIMIT $3",
                       db_text(holdout->id), db_hash(&capsule), db_integer(SIGHTINGS_MAX)),
                   &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct sketch other;

        TRY(db_read_exact(rows.at[i][0], (uint8_t *)other.slots, sizeof other.slots, error));
        if (sketch_is_near(sketch, &other) && out->near_count++ == 0)
            out->latest_ms = rows.at[i][1].integer;
    }
    return db_run(book.transaction,
                  SQL("INSERT INTO sightings (capsule, holdout, at_ms, sketch) VALUES ($1, $2, $3, $4)"
                      " ON CONFLICT DO NOTHING",
                      db_hash(&capsule), db_text(holdout->id), db_integer(clock_now_ms()),
                      db_bytes((struct bytes){(const uint8_t *)sketch->slots, sizeof sketch->slots})),
                  error);
}
