#include "task/store.h"

#include "base/clock.h"
#include "codec/json.h"
#include "db/column.h"

/* The statements write the statuses as numbers. */
_Static_assert(TASK_AWAITING_APPROVAL == 0 && TASK_APPROVED == 1 && TASK_RUNNING == 2, "the open statuses");

static const char *const MIGRATIONS[] = {
    /* `due_s` is when it next needs work, and NULL once it is settled. */
    "CREATE TABLE tasks ("
    "    number INTEGER PRIMARY KEY,"
    "    id BYTEA NOT NULL UNIQUE,"
    "    owner BYTEA NOT NULL,"
    "    request_id TEXT,"
    "    request_hash BYTEA NOT NULL,"
    "    revision BIGINT NOT NULL DEFAULT 1,"
    "    created_s BIGINT NOT NULL,"
    "    status BIGINT NOT NULL DEFAULT 0,"
    "    is_cancelled BIGINT NOT NULL DEFAULT 0,"
    "    first_block BIGINT NOT NULL DEFAULT -1,"
    "    due_s BIGINT,"
    "    setbacks BIGINT NOT NULL DEFAULT 0,"
    "    signature BYTEA,"
    "    problem TEXT,"
    "    receipt TEXT,"
    "    scores TEXT NOT NULL,"
    "    document TEXT NOT NULL,"
    "    UNIQUE (owner, request_id));"
    "CREATE INDEX tasks_by_owner ON tasks (owner, number);"
    "CREATE INDEX open_tasks ON tasks (owner) WHERE status <= 2;"
    "CREATE INDEX due_tasks ON tasks (due_s) WHERE due_s IS NOT NULL;"

    "CREATE TABLE attempts ("
    "    task BIGINT NOT NULL,"
    "    line BIGINT NOT NULL,"
    "    state BIGINT NOT NULL,"
    "    failures BIGINT NOT NULL,"
    "    problem TEXT,"
    "    is_blamed BIGINT NOT NULL,"
    "    content_type TEXT,"
    "    latency_ms BIGINT NOT NULL,"
    "    rating BIGINT NOT NULL,"
    "    is_appraised BIGINT NOT NULL,"
    "    is_reported BIGINT NOT NULL,"
    "    output BYTEA,"
    "    PRIMARY KEY (task, line));",
};

const struct db_schema TASKS_SCHEMA = {"tasks", MIGRATIONS, COUNT_OF(MIGRATIONS)};

static struct db_value json_value(struct arena *arena, const json_t *json)
{
    return json != NULL ? db_text(json_compact(arena, json)) : db_null();
}

static enum status read_json(struct arena *arena, struct db_value value, json_t **out, struct error *error)
{
    *out = NULL;
    return value.type != DB_NULL ? json_parse(arena, bytes_from_text(value.text), out, error) : OK;
}

enum status tasks_find_request(struct db *db, struct arena *arena, struct address user, struct request_mark mark,
                               struct hash *out, struct error *error)
{
    struct db_rows rows;

    *out = (struct hash){{0}};
    TRY(db_read(db, arena,
                SQL("SELECT id, request_hash FROM tasks WHERE owner = $1 AND request_id = $2", db_address(&user),
                    db_text(mark.id)),
                &rows, error));
    if (rows.count == 0)
        return OK;
    if (!bytes_equal(rows.at[0][1].bytes, BYTES_OF(mark.hash.bytes)))
        return FAIL_HINT(error, ERR_CONFLICT, "REQUEST_ID_REUSED", "give each task a request id of its own",
                         "another task was placed under that request id");
    return db_read_exact(rows.at[0][0], out->bytes, sizeof out->bytes, error);
}

enum status tasks_check_room(struct db *db, struct arena *arena, struct address user, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, SQL("SELECT COUNT(*) FROM tasks WHERE owner = $1 AND status <= 2", db_address(&user)), &rows,
                error));
    if (rows.at[0][0].integer >= OPEN_TASKS_PER_USER_MAX)
        return FAIL_HINT(
            error, ERR_CONFLICT, "TOO_MANY_TASKS", "reject a plan that you do not want, or wait for a task",
            "%s has its limit of %d tasks that wait or run", address_format(user).text, OPEN_TASKS_PER_USER_MAX);
    return OK;
}

enum status tasks_add(struct db *db, struct arena *arena, const struct plan *plan, json_t *scores,
                      struct request_mark mark, struct error *error)
{
    return db_write(db,
                    SQL("INSERT INTO tasks (id, owner, request_id, request_hash, created_s, due_s, scores, document)"
                        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                        db_bytes(BYTES_OF(plan->task_id.bytes)), db_address(&plan->user), db_text(mark.id),
                        db_bytes(BYTES_OF(mark.hash.bytes)), db_integer(clock_now_s()),
                        db_integer(plan->approve_by_s + 1), json_value(arena, scores), db_text(plan->document)),
                    error);
}

enum status tasks_find(struct db *db, struct arena *arena, struct address user, struct hash id, int64_t *out_number,
                       struct error *error)
{
    struct db_rows rows;

    TRY(db_read(
        db, arena,
        SQL("SELECT number FROM tasks WHERE id = $1 AND owner = $2", db_bytes(BYTES_OF(id.bytes)), db_address(&user)),
        &rows, error));
    if (rows.count == 0)
        return FAIL_HINT(error, ERR_NOT_FOUND, "TASK_NOT_FOUND", "`tallyrod task list` shows your tasks",
                         "%s has no task %s on this node", address_format(user).text, hash_format(id).text);
    *out_number = rows.at[0][0].integer;
    return OK;
}

static enum status damaged(struct error *error)
{
    return FAIL(error, ERR_SYSTEM, "DB_DAMAGED", "tasks.db has a task that cannot be read");
}

static enum status load_attempts(struct db_transaction *transaction, struct arena *arena, struct task *out,
                                 struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("SELECT line, state, failures, problem, is_blamed, content_type, latency_ms, rating, is_appraised,"
                     " is_reported, LENGTH(output) FROM attempts WHERE task = $1",
                     db_integer(out->number)),
                 &rows, error));
    out->attempts = ARENA_NEW(arena, struct attempt, out->plan.line_count);
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = rows.at[i];

        if ((uint64_t)row[0].integer >= out->plan.line_count || (uint64_t)row[1].integer > ATTEMPT_FAILED)
            return damaged(error);

        struct attempt *attempt = &out->attempts[row[0].integer];
        *attempt = (struct attempt){.state = (enum attempt_state)row[1].integer,
                                    .failures = row[2].integer,
                                    .is_blamed = row[4].integer != 0,
                                    .content_type = row[5].type != DB_NULL ? row[5].text : NULL,
                                    .latency_ms = row[6].integer,
                                    .rating = row[7].integer,
                                    .is_appraised = row[8].integer != 0,
                                    .is_reported = row[9].integer != 0,
                                    .output_bytes = row[10].integer};
        TRY(read_json(arena, row[3], &attempt->problem, error));
    }
    return OK;
}

static enum status load(struct db_transaction *transaction, struct arena *arena, struct asset token, int64_t number,
                        struct task *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("SELECT revision, created_s, status, signature, is_cancelled, first_block, due_s, setbacks,"
                     " scores, receipt, problem, document FROM tasks WHERE number = $1",
                     db_integer(number)),
                 &rows, error));
    if (rows.count == 0 || (uint64_t)rows.at[0][2].integer > TASK_STALE)
        return damaged(error);

    const struct db_value *row = rows.at[0];
    *out = (struct task){.number = number,
                         .revision = row[0].integer,
                         .created_s = row[1].integer,
                         .status = (enum task_status)row[2].integer,
                         .signature = row[3].bytes,
                         .is_cancelled = row[4].integer != 0,
                         .first_block = row[5].integer,
                         .is_settled = row[6].type == DB_NULL,
                         .setbacks = row[7].integer};
    TRY(read_json(arena, row[8], &out->scores, error));
    TRY(read_json(arena, row[9], &out->receipt, error));
    TRY(read_json(arena, row[10], &out->problem, error));
    TRY(plan_read(arena, token, row[11].text, &out->plan, error));
    return load_attempts(transaction, arena, out, error);
}

enum status tasks_load(struct db *db, struct arena *arena, struct asset token, int64_t number, struct task *out,
                       struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(db, DB_READ, &transaction, error));
    return db_end(transaction, load(transaction, arena, token, number, out, error), error);
}

enum status tasks_read_revision(struct db *db, struct arena *arena, int64_t number, int64_t *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, SQL("SELECT revision FROM tasks WHERE number = $1", db_integer(number)), &rows, error));
    if (rows.count == 0)
        return damaged(error);
    *out = rows.at[0][0].integer;
    return OK;
}

enum status tasks_list(struct db *db, struct arena *arena, struct address user, int64_t before, int64_t limit,
                       struct db_rows *out, struct error *error)
{
    return db_read(db, arena,
                   SQL("SELECT number FROM tasks WHERE owner = $1 AND number < $2 ORDER BY number DESC LIMIT $3",
                       db_address(&user), db_integer(before), db_integer(limit)),
                   out, error);
}

enum status tasks_list_due(struct db *db, struct arena *arena, int64_t now_s, int64_t limit, struct db_rows *out,
                           struct error *error)
{
    return db_read(
        db, arena,
        SQL("SELECT number FROM tasks WHERE due_s <= $1 ORDER BY due_s LIMIT $2", db_integer(now_s), db_integer(limit)),
        out, error);
}

#define CHANGE_TASK "UPDATE tasks SET revision = revision + 1"

enum status tasks_approve(struct db *db, int64_t number, struct bytes signature, struct error *error)
{
    return db_write(db,
                    SQL(CHANGE_TASK ", status = 1, signature = $2, due_s = $3 WHERE number = $1 AND status = 0",
                        db_integer(number), db_bytes(signature), db_integer(clock_now_s())),
                    error);
}

static enum status end_unapproved(struct db *db, int64_t number, enum task_status status, struct error *error)
{
    return db_write(db,
                    SQL(CHANGE_TASK ", status = $2, due_s = NULL WHERE number = $1 AND status = 0", db_integer(number),
                        db_integer(status)),
                    error);
}

enum status tasks_reject(struct db *db, int64_t number, struct error *error)
{
    return end_unapproved(db, number, TASK_REJECTED, error);
}

enum status tasks_expire(struct db *db, int64_t number, struct error *error)
{
    return end_unapproved(db, number, TASK_EXPIRED, error);
}

enum status tasks_cancel(struct db *db, int64_t number, struct error *error)
{
    return db_write(db,
                    SQL(CHANGE_TASK ", is_cancelled = 1, status = CASE WHEN first_block < 0 THEN $2 ELSE status END,"
                                    " due_s = CASE WHEN first_block >= 0 THEN 0 END WHERE number = $1 AND status <= 2",
                        db_integer(number), db_integer(TASK_CANCELLED)),
                    error);
}

enum status tasks_begin_locking(struct db *db, int64_t number, int64_t block, struct error *error)
{
    return db_write(db,
                    SQL("UPDATE tasks SET first_block = $2 WHERE number = $1 AND status = 1 AND first_block < 0",
                        db_integer(number), db_integer(block)),
                    error);
}

enum status tasks_save(struct db *db, struct arena *arena, const struct task *task, struct error *error)
{
    return db_write(db,
                    SQL(CHANGE_TASK ", status = $2, receipt = $3, problem = $4,"
                                    " due_s = CASE WHEN $5 = 0 THEN due_s END WHERE number = $1",
                        db_integer(task->number), db_integer(task->status), json_value(arena, task->receipt),
                        json_value(arena, task->problem), db_integer(task->is_settled)),
                    error);
}

enum status tasks_postpone(struct db *db, int64_t number, int64_t due_s, struct error *error)
{
    return db_write(db,
                    SQL("UPDATE tasks SET due_s = $2, setbacks = setbacks + 1"
                        " WHERE number = $1 AND status > 0 AND due_s IS NOT NULL",
                        db_integer(number), db_integer(due_s)),
                    error);
}

static enum status save_attempt(struct db_transaction *transaction, struct arena *arena, int64_t number, size_t line,
                                const struct attempt *attempt, const struct bytes *output, struct error *error)
{
    TRY(db_run(
        transaction,
        SQL("INSERT INTO attempts (task, line, state, failures, problem, is_blamed, content_type, latency_ms,"
            " rating, is_appraised, is_reported, output) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
            " ON CONFLICT (task, line) DO UPDATE SET state = $3, failures = $4, problem = $5, is_blamed = $6,"
            " content_type = $7, latency_ms = $8, rating = $9, is_appraised = $10, is_reported = $11,"
            " output = COALESCE($12, attempts.output)",
            db_integer(number), db_integer((int64_t)line), db_integer(attempt->state), db_integer(attempt->failures),
            json_value(arena, attempt->problem), db_integer(attempt->is_blamed), db_text(attempt->content_type),
            db_integer(attempt->latency_ms), db_integer(attempt->rating), db_integer(attempt->is_appraised),
            db_integer(attempt->is_reported), output != NULL ? db_bytes(*output) : db_null()),
        error));
    return db_run(transaction, SQL(CHANGE_TASK " WHERE number = $1", db_integer(number)), error);
}

enum status attempts_save(struct db *db, struct arena *arena, int64_t number, size_t line,
                          const struct attempt *attempt, const struct bytes *output, struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(db, DB_WRITE, &transaction, error));
    return db_end(transaction, save_attempt(transaction, arena, number, line, attempt, output, error), error);
}

enum status attempts_read_output(struct db *db, struct arena *arena, int64_t number, size_t line, struct bytes *out,
                                 struct error *error)
{
    struct db_rows rows;

    TRY(db_read(
        db, arena,
        SQL("SELECT output FROM attempts WHERE task = $1 AND line = $2", db_integer(number), db_integer((int64_t)line)),
        &rows, error));
    if (rows.count == 0)
        return damaged(error);
    *out = rows.at[0][0].bytes;
    return OK;
}

enum status tasks_count_open(struct db *db, struct arena *arena, int64_t *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, SQL_PLAIN("SELECT COUNT(*) FROM tasks WHERE status <= 2"), &rows, error));
    *out = rows.at[0][0].integer;
    return OK;
}

/* The newest stays, so that SQLite never gives a number again. */
static enum status drop_old(struct db_transaction *transaction, struct arena *arena, int64_t before_s, bool *out_idle,
                            struct error *error)
{
    enum { DROPPED_AT_ONCE = 100 };
    struct db_rows rows;

    TRY(db_query(
        transaction, arena,
        SQL("DELETE FROM tasks WHERE number IN (SELECT number FROM tasks WHERE due_s IS NULL AND created_s < $1"
            "     AND number < (SELECT MAX(number) FROM tasks) LIMIT $2) RETURNING number",
            db_integer(before_s), db_integer(DROPPED_AT_ONCE)),
        &rows, error));
    *out_idle &= rows.count < DROPPED_AT_ONCE;
    for (size_t i = 0; i < rows.count; i++)
        TRY(db_run(transaction, SQL("DELETE FROM attempts WHERE task = $1", rows.at[i][0]), error));
    return OK;
}

enum status tasks_drop_old(struct db *db, struct arena *arena, int64_t before_s, bool *out_idle, struct error *error)
{
    struct db_transaction *transaction;

    TRY(db_begin(db, DB_WRITE, &transaction, error));
    return db_end(transaction, drop_old(transaction, arena, before_s, out_idle, error), error);
}

enum status tasks_read_oldest_unsettled(struct db *db, struct arena *arena, int64_t *out_s, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT COALESCE(MIN(created_s), $1) FROM tasks WHERE due_s IS NOT NULL", db_integer(INT64_MAX)),
                &rows, error));
    *out_s = rows.at[0][0].integer;
    return OK;
}
