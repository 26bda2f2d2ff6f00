/* tasks.db: each task's plan and how far it has got. What was paid is never taken from here, but from the chain. */
#ifndef TALLYROD_TASK_STORE_H
#define TALLYROD_TASK_STORE_H

#include "db/db.h"
#include "task/progress.h"

enum { OUTPUT_BYTES_MAX = 256 << 10, OPEN_TASKS_PER_USER_MAX = 16 };

struct task {
    int64_t number;
    int64_t revision; /* raised by each change to it or to its attempts */
    int64_t created_s;
    struct plan plan;
    json_t *scores; /* one for each line */
    enum task_status status;
    struct bytes signature; /* once it is approved */
    bool is_cancelled;
    int64_t first_block; /* before which the chain has nothing of it; -1 until the vault is asked to lock the funds */
    json_t *receipt;     /* as receipt.h makes it, or NULL */
    json_t *problem;     /* {"code", "detail"} if it could not start, or NULL */
    bool is_settled;     /* nothing more will happen to it */
    int64_t setbacks;
    struct attempt *attempts; /* one for each line */
};

extern const struct db_schema TASKS_SCHEMA;

/* The order that a task was placed with. */
struct request_mark {
    const char *id; /* or NULL */
    struct hash hash;
};

/* `out` is the task that the user placed under that id, or zero. Another order under it is REQUEST_ID_REUSED. */
MUST_USE enum status tasks_find_request(struct db *db, struct arena *arena, struct address user,
                                        struct request_mark mark, struct hash *out, struct error *error);
/* TOO_MANY_TASKS if the user has the limit of tasks that have not ended. */
MUST_USE enum status tasks_check_room(struct db *db, struct arena *arena, struct address user, struct error *error);
/* DUPLICATE_KEY if the user has placed a task under that id. */
MUST_USE enum status tasks_add(struct db *db, struct arena *arena, const struct plan *plan, json_t *scores,
                               struct request_mark mark, struct error *error);

/* Another user's task is ERR_NOT_FOUND, with the code TASK_NOT_FOUND, just as one that does not exist is. */
MUST_USE enum status tasks_find(struct db *db, struct arena *arena, struct address user, struct hash id,
                                int64_t *out_number, struct error *error);
MUST_USE enum status tasks_load(struct db *db, struct arena *arena, struct asset token, int64_t number,
                                struct task *out, struct error *error);
MUST_USE enum status tasks_read_revision(struct db *db, struct arena *arena, int64_t number, int64_t *out,
                                         struct error *error);
/* Their numbers are in the first column: of a user's, the newest first; or of those that need work, the oldest first.
 */
MUST_USE enum status tasks_list(struct db *db, struct arena *arena, struct address user, int64_t before, int64_t limit,
                                struct db_rows *out, struct error *error);
MUST_USE enum status tasks_list_due(struct db *db, struct arena *arena, int64_t now_s, int64_t limit,
                                    struct db_rows *out, struct error *error);

/* Each of these five changes only a task that is in a state for it, so read it again to see who won a race. */
MUST_USE enum status tasks_approve(struct db *db, int64_t number, struct bytes signature, struct error *error);
MUST_USE enum status tasks_reject(struct db *db, int64_t number, struct error *error);
MUST_USE enum status tasks_expire(struct db *db, int64_t number, struct error *error);
/* One that the vault has not been asked about ends at once. Another is marked, for its run to end it. */
MUST_USE enum status tasks_cancel(struct db *db, int64_t number, struct error *error);
MUST_USE enum status tasks_begin_locking(struct db *db, int64_t number, int64_t block, struct error *error);

/* For its run alone: the status, the receipt, the problem and whether it is settled. */
MUST_USE enum status tasks_save(struct db *db, struct arena *arena, const struct task *task, struct error *error);
MUST_USE enum status tasks_postpone(struct db *db, int64_t number, int64_t due_s, struct error *error);

/* With no `output`, any that it has is kept. */
MUST_USE enum status attempts_save(struct db *db, struct arena *arena, int64_t number, size_t line,
                                   const struct attempt *attempt, const struct bytes *output, struct error *error);
MUST_USE enum status attempts_read_output(struct db *db, struct arena *arena, int64_t number, size_t line,
                                          struct bytes *out, struct error *error);

MUST_USE enum status tasks_count_open(struct db *db, struct arena *arena, int64_t *out, struct error *error);
/* Drops some of the settled tasks that were placed before that time. `out_idle` is cleared if there may be more. */
MUST_USE enum status tasks_drop_old(struct db *db, struct arena *arena, int64_t before_s, bool *out_idle,
                                    struct error *error);
/* When it was placed; INT64_MAX if there is none. */
MUST_USE enum status tasks_read_oldest_unsettled(struct db *db, struct arena *arena, int64_t *out_s,
                                                 struct error *error);

#endif
