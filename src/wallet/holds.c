#include "wallet/holds.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "wallet/audit.h"
#include "wallet/notices.h"

#define SELECT_HOLDS                                                                                                   \
    "SELECT id, pact, contents, request_id, state, created_s, ends_s, request, description, reason FROM holds"
#define IS_WAITING "state IN ('" HOLD_PENDING "', '" HOLD_APPROVED "')"

static bool is_waiting(const struct hold *hold)
{
    return text_equal(hold->state, HOLD_PENDING) || text_equal(hold->state, HOLD_APPROVED);
}

static enum status read_holds(struct books books, struct db_statement statement, struct hold **out, size_t *out_count,
                              struct error *error)
{
    struct db_rows rows;

    TRY(books_query(books, statement, &rows, error));
    *out = ARENA_NEW(books.arena, struct hold, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = rows.at[i];
        struct hold *hold = &(*out)[i];

        *hold = (struct hold){.id = row[0].text,
                              .pact = row[1].text,
                              .key.id = row[3].text,
                              .state = row[4].text,
                              .created_s = row[5].integer,
                              .ends_s = row[6].integer,
                              .request = row[7].text,
                              .description = row[8].text,
                              .reason = row[9].text};
        TRY(db_read_exact(row[2], hold->key.contents.bytes, sizeof hold->key.contents.bytes, error));
        if (is_waiting(hold) && books.now_s >= hold->ends_s)
            hold->state = HOLD_LAPSED;
    }
    return OK;
}

json_t *hold_to_json(struct arena *arena, const struct hold *hold)
{
    return json_make(arena, "{ss ss ss ss ss ss ss ss ss}", "id", hold->id, "status", hold->state, "pact", hold->pact,
                     "request_id", hold->key.id, "description", hold->description, "reason", hold->reason, "created_at",
                     time_format(hold->created_s).text, "ends_at", time_format(hold->ends_s).text, "request",
                     hold->request);
}

static enum status insert(struct books books, const struct hold *hold, const struct intent *intent, struct error *error)
{
    struct db_rows waiting;

    if (strlen(hold->request) > HELD_REQUEST_BYTES_MAX)
        return FAIL(error, ERR_DENIED, "TOO_LARGE_TO_HOLD",
                    "this request needs the owner's approval, and is over the limit of %d bytes for one that does",
                    HELD_REQUEST_BYTES_MAX);
    TRY(books_query(books,
                    SQL("SELECT COUNT(*) FROM holds WHERE state = '" HOLD_PENDING "' AND ends_s > $2 AND pact = $1",
                        db_text(hold->pact), db_integer(books.now_s)),
                    &waiting, error));
    if (waiting.at[0][0].integer >= PENDING_PER_PACT_MAX)
        return FAIL_HINT(error, ERR_DENIED, "TOO_MANY_PENDING", "wait for the owner to decide some",
                         "this Pact already has the limit of %d requests waiting", PENDING_PER_PACT_MAX);
    TRY(books_run(books,
                  SQL("INSERT INTO holds (id, pact, contents, request_id, state, created_s, ends_s, request,"
                      "                   description, reason) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
                      db_text(hold->id), db_text(hold->pact), db_bytes(BYTES_OF(hold->key.contents.bytes)),
                      db_text(hold->key.id), db_text(hold->state), db_integer(hold->created_s),
                      db_integer(hold->ends_s), db_text(hold->request), db_text(hold->description),
                      db_text(hold->reason)),
                  error));
    TRY(audit_append(books,
                     (struct audit_entry){.event = "held",
                                          .pact = hold->pact,
                                          .request_id = hold->key.id,
                                          .intent = intent,
                                          .reference = hold->id,
                                          .detail = hold->reason},
                     error));
    return notice_post(books, "request.held", hold->id,
                       text_format(books.arena, "request %s of Pact %s waits for approval: %s", hold->id, hold->pact,
                                   hold->description),
                       hold_to_json(books.arena, hold), error);
}

static enum status find_by_contents(struct books books, const char *pact_id, struct request_key key, int64_t window_s,
                                    struct hold **out, size_t *out_count, struct error *error)
{
    return read_holds(books,
                      SQL(SELECT_HOLDS " WHERE pact = $1 AND contents = $2 AND state != '" HOLD_COLLECTED "'"
                                       " AND ends_s > $3 ORDER BY ends_s DESC LIMIT 1",
                          db_text(pact_id), db_bytes(BYTES_OF(key.contents.bytes)), db_integer(books.now_s - window_s)),
                      out, out_count, error);
}

enum status holds_have(struct books books, const char *pact_id, struct request_key key, int64_t window_s, bool *out,
                       struct error *error)
{
    struct hold *found;
    size_t count;

    TRY(find_by_contents(books, pact_id, key, window_s, &found, &count, error));
    *out = count > 0;
    return OK;
}

enum status holds_enter(struct books books, const struct hold *wanted, const struct intent *intent, int64_t window_s,
                        struct hold *out, struct error *error)
{
    struct hold *found;
    size_t count;

    TRY(find_by_contents(books, wanted->pact, wanted->key, window_s, &found, &count, error));
    *out = count > 0 ? found[0] : *wanted;
    if (count > 0)
        return OK;
    out->id = ledger_new_id(books.arena);
    out->key.id = out->key.id != NULL ? out->key.id : out->id;
    out->state = HOLD_PENDING;
    out->created_s = books.now_s;
    out->ends_s = books.now_s + window_s;
    return insert(books, out, intent, error);
}

enum status hold_check(const struct hold *hold, struct error *error)
{
    enum status status = ERR_DENIED;

    if (text_equal(hold->state, HOLD_APPROVED))
        return OK;
    if (text_equal(hold->state, HOLD_PENDING)) {
        status = ERR_PENDING;
        error_set(error, status, "PENDING_APPROVAL", "request %s waits for the owner's approval, because %s", hold->id,
                  hold->reason);
        error_set_hint(error, "once the owner has run `tallyrod pact approve %s`, send the same request again",
                       hold->id);
    } else {
        error_set(error, status, "REQUEST_REJECTED", "request %s %s", hold->id,
                  text_equal(hold->state, HOLD_LAPSED) ? "lapsed, which counts as a rejection"
                                                       : "was turned down by the owner");
    }
    text_copy(error->subject, sizeof error->subject, hold->id);
    return status;
}

enum status holds_collect(struct books books, const struct hold *hold, const char *result, struct error *error)
{
    TRY(books_run(books, SQL("UPDATE holds SET state = '" HOLD_COLLECTED "' WHERE id = $1", db_text(hold->id)), error));
    return ledger_remember(books, hold->pact, hold->key, result, error);
}

enum status holds_check_request_id(struct books books, const char *pact_id, struct request_key key, struct error *error)
{
    struct db_rows rows = {0};

    if (key.id != NULL)
        TRY(books_query(books,
                        SQL("SELECT 1 FROM holds WHERE pact = $1 AND request_id = $2 AND contents != $3 LIMIT 1",
                            db_text(pact_id), db_text(key.id), db_bytes(BYTES_OF(key.contents.bytes))),
                        &rows, error));
    return rows.count > 0 ? FAIL_REQUEST_ID_REUSED(error, key.id) : OK;
}

enum status holds_find(struct books books, const char *pact_id, const char *id, struct hold *out, struct error *error)
{
    struct hold *found;
    size_t count;

    TRY(read_holds(books,
                   SQL(SELECT_HOLDS " WHERE (id = $1 AND ($2 IS NULL OR pact = $2)) OR (pact = $2 AND request_id = $1)"
                                    " ORDER BY created_s DESC LIMIT 1",
                       db_text(id), db_text(pact_id)),
                   &found, &count, error));
    if (count == 0)
        return FAIL(error, ERR_NOT_FOUND, "REQUEST_NOT_FOUND", "no request has been held under the id \"%s\"", id);
    *out = found[0];
    return OK;
}

enum status holds_count_pending(struct books books, int64_t *out, struct error *error)
{
    struct db_rows rows;

    TRY(books_query(
        books,
        SQL("SELECT COUNT(*) FROM holds WHERE state = '" HOLD_PENDING "' AND ends_s > $1", db_integer(books.now_s)),
        &rows, error));
    *out = rows.at[0][0].integer;
    return OK;
}

enum status holds_list_pending(struct books books, json_t **out, struct error *error)
{
    struct hold *holds;
    size_t count;

    TRY(read_holds(books,
                   SQL(SELECT_HOLDS " WHERE state = '" HOLD_PENDING "' AND ends_s > $1 ORDER BY ends_s, rowid LIMIT $2",
                       db_integer(books.now_s), db_integer(PENDING_LISTED_MAX)),
                   &holds, &count, error));
    *out = json_make(books.arena, "[]");
    for (size_t i = 0; i < count; i++)
        json_push(*out, hold_to_json(books.arena, &holds[i]));
    return OK;
}

static enum status move(struct books books, struct hold *hold, const char *state, const char *event, int64_t ends_s,
                        struct error *error)
{
    hold->state = state;
    hold->ends_s = ends_s;
    TRY(books_run(books,
                  SQL("UPDATE holds SET state = $2, ends_s = $3 WHERE id = $1", db_text(hold->id), db_text(state),
                      db_integer(ends_s)),
                  error));
    return audit_append(
        books,
        (struct audit_entry){.event = event, .pact = hold->pact, .reference = hold->id, .detail = hold->description},
        error);
}

enum status holds_decide(struct books books, const char *id, bool approve, int64_t window_s, struct hold *out,
                         struct error *error)
{
    TRY(holds_find(books, NULL, id, out, error));
    if (text_equal(out->state, approve ? HOLD_APPROVED : HOLD_REJECTED))
        return OK;
    if (!is_waiting(out))
        return FAIL(error, ERR_CONFLICT, "ALREADY_DECIDED", "request %s is already %s", out->id, out->state);
    return approve ? move(books, out, HOLD_APPROVED, "approved", books.now_s + window_s, error)
                   : move(books, out, HOLD_REJECTED, "rejected", books.now_s, error);
}

enum status holds_reject_all(struct books books, const char *pact_id, json_t **out, struct error *error)
{
    struct hold *holds;
    size_t count;

    TRY(read_holds(books, SQL(SELECT_HOLDS " WHERE " IS_WAITING " AND pact = $1", db_text(pact_id)), &holds, &count,
                   error));
    *out = json_make(books.arena, "[]");
    for (size_t i = 0; i < count; i++) {
        TRY(move(books, &holds[i], HOLD_REJECTED, "rejected", books.now_s, error));
        json_push(*out, json_make(books.arena, "s", holds[i].id));
    }
    return OK;
}

enum status holds_record_lapses(struct books books, struct error *error)
{
    struct hold *holds;
    size_t count;

    TRY(read_holds(books, SQL(SELECT_HOLDS " WHERE " IS_WAITING " AND ends_s <= $1 LIMIT 100", db_integer(books.now_s)),
                   &holds, &count, error));
    for (size_t i = 0; i < count; i++)
        TRY(move(books, &holds[i], HOLD_LAPSED, "lapsed", holds[i].ends_s, error));
    return OK;
}
