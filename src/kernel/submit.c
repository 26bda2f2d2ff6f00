/* A capsule's life: committed, sealed, run and settled.
 *
 * The charge and the work to run are on disk before a label is read, so a capsule that was cut off is finished later
 * without a second charge. Its reply is written only once its time is up, since the log would show an early end. */
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/stop.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "db/column.h"
#include "evidence/guest.h"
#include "kernel/decide.h"
#include "kernel/kernel_parts.h"

enum { TURN_MS = 20, SCORING_MS = 250 };

/* Its turn and its bench each have an arena, so that they can be given up early. */
struct sitting {
    struct kernel *kernel;
    struct arena *arena;
    struct arena turn;
    struct arena bench;
    struct hearing hearing;
    struct holdout holdout;
    struct dataset dataset;
    bool has_rows;
    bool has_bench;
};

static struct sitting *open_sitting(struct kernel *kernel, struct arena *arena)
{
    struct sitting *sitting = ARENA_NEW(arena, struct sitting, 1);

    *sitting = (struct sitting){.kernel = kernel, .arena = arena, .hearing.policy = &kernel->settings->policy};
    return sitting;
}

static enum status take_bench(struct sitting *sitting, struct error *error)
{
    if (!sitting->has_bench)
        TRY(kernel_take_bench(sitting->kernel, &sitting->bench, error));
    sitting->has_bench = true;
    return OK;
}

static void leave_bench(struct sitting *sitting)
{
    arena_reset(&sitting->bench);
    sitting->has_bench = false;
}

static enum status close_sitting(struct sitting *sitting, enum status status, int64_t *out_entry)
{
    leave_bench(sitting);
    arena_reset(&sitting->turn);
    *out_entry = sitting->hearing.docket.entry;
    return status;
}

static enum status load_docket(struct book book, void *context, struct error *error)
{
    struct docket *docket = context;

    TRY(docket_load(book, docket->id, docket, error));
    return docket->state == CAPSULE_HELD || docket->state == CAPSULE_SEALED ? docket_load_work(book, docket, error)
                                                                            : OK;
}

/* Copies of one capsule take turns, so the later ones find it settled. */
static enum status take_turn(struct sitting *sitting, struct hash id, struct error *error)
{
    const char *path = path_join(sitting->arena, sitting->kernel->settings->folder, "capsules.lock");
    enum status status;

    while ((status = file_lock_slot(&sitting->turn, path, hash_to_slot(id), error)) == ERR_CONFLICT) {
        arena_reset(&sitting->turn);
        TRY(stop_or_sleep(TURN_MS, error));
    }
    TRY(status);
    sitting->hearing.docket.id = id;
    return kernel_transact(sitting->kernel, sitting->arena, DB_READ, load_docket, &sitting->hearing.docket, error);
}

static enum status open_rows(struct sitting *sitting, struct error *error)
{
    struct hash commitment = sitting->hearing.docket.capsule.holdout;

    TRY(take_bench(sitting, error));
    if (sitting->has_rows)
        return OK;
    sitting->has_rows = true;
    TRY(holdouts_find(sitting->kernel, sitting->arena, hash_format(commitment).text, &sitting->holdout, error));
    return holdouts_open_rows(sitting->kernel, sitting->arena, &sitting->holdout, &sitting->dataset, error);
}

/* The first multiple of the pad after `from_ms` that has not passed. */
static enum status pad(int64_t from_ms, int64_t pad_ms, struct error *error)
{
    int64_t late_ms = clock_monotonic_ms() - from_ms;

    if (late_ms < 0)
        return stop_or_sleep(pad_ms - late_ms, error);
    return pad_ms > 0 ? stop_or_sleep(pad_ms - late_ms % pad_ms, error) : OK;
}

static enum status run(struct sitting *sitting, struct error *error)
{
    const struct holdout_terms *terms = &sitting->holdout.terms;
    struct hearing *hearing = &sitting->hearing;
    const struct docket *docket = &hearing->docket;
    struct arena *arena = sitting->arena;

    TRY(open_rows(sitting, error));

    struct guest_run guest = {.answers = (const uint16_t *)docket->work.data, .deadline_ms = clock_monotonic_ms()};
    if (docket->is_wasm) {
        TRY(guest_run(arena, sitting->kernel->settings->folder, terms, &sitting->dataset, docket->work, true, &guest,
                      error));
        /* A module chooses how long it runs, so every one is given its whole limit, and keeps its bench that long. */
        TRY(pad(guest.deadline_ms + SCORING_MS, 0, error));
    } else {
        INVARIANT(docket->work.length == sitting->dataset.row_count * sizeof *guest.answers);
    }

    int64_t scoring_ms = clock_monotonic_ms();
    struct score score = score_answers(terms, &sitting->dataset, sitting->holdout.salt, guest.answers);
    hearing->reply = score_to_reply(arena, terms, &docket->capsule, score);
    leave_bench(sitting);
    TRY(pad(scoring_ms, hearing->policy->pad_ms, error));
    return kernel_transact(sitting->kernel, arena, DB_WRITE, decide_settle, hearing, error);
}

static enum status finish(struct sitting *sitting, struct error *error)
{
    return sitting->hearing.docket.state == CAPSULE_SEALED ? run(sitting, error) : OK;
}

/* Waits for whoever is running that capsule, or else runs it. Whoever runs one waits for no other's turn. */
static enum status see_through(struct kernel *kernel, struct hash id, struct error *error)
{
    struct arena arena = {0};
    struct sitting *sitting = open_sitting(kernel, &arena);
    enum status status = take_turn(sitting, id, error);
    int64_t entry;

    status = close_sitting(sitting, status == OK ? finish(sitting, error) : status, &entry);
    arena_reset(&arena);
    return status;
}

static enum status admit(struct sitting *sitting, struct error *error)
{
    struct hearing *hearing = &sitting->hearing;

    for (;;) {
        hearing->running_twin = (struct hash){{0}};
        TRY(kernel_transact(sitting->kernel, sitting->arena, DB_WRITE, decide_admit, hearing, error));
        if (hash_is_zero(hearing->running_twin))
            return finish(sitting, error);
        leave_bench(sitting);
        TRY(see_through(sitting->kernel, hearing->running_twin, error));
    }
}

static enum status object_or_fail(struct sitting *sitting, enum status status, const struct error *error)
{
    if (status != ERR_INPUT || (!error_is(error, REFUSAL_INADMISSIBLE) && !error_is(error, REFUSAL_BAD_PREDICTIONS)))
        return status;
    sitting->hearing.objection = docket_cause(sitting->arena, error->code, error->detail);
    return OK;
}

static enum status examine_tool(struct sitting *sitting, struct bytes artifact, struct error *error)
{
    struct gate_profile profile = {sitting->hearing.docket.capsule.admissibility == ADMISSIBILITY_STRICT, false};

    TRY(take_bench(sitting, error));
    return object_or_fail(sitting, guest_admit(sitting->arena, artifact, profile, error), error);
}

static enum status examine_work(struct sitting *sitting, struct bytes artifact, struct error *error)
{
    struct hearing *hearing = &sitting->hearing;
    struct docket *docket = &hearing->docket;

    TRY(open_rows(sitting, error));

    enum status status = artifact_prepare(sitting->arena, &sitting->dataset, docket->capsule.admissibility, artifact,
                                          &docket->work, error);
    if (status != OK)
        return object_or_fail(sitting, status, error);
    if (docket->is_wasm) {
        hearing->sketch = sketch_module(docket->work);
        return OK;
    }
    hearing->sketch = sketch_answers((const uint16_t *)docket->work.data, sitting->dataset.row_count);
    docket->content = json_digest(
        sitting->arena, json_make(sitting->arena, "[ss]", sitting->holdout.id, hash_format(sha256(docket->work)).text));
    return OK;
}

static enum status examine(struct sitting *sitting, const struct capsule *capsule, struct bytes artifact,
                           struct error *error)
{
    struct docket *docket = &sitting->hearing.docket;
    enum claim_intent intent = capsule->claim.intent;

    *docket = (struct docket){.id = docket->id,
                              .capsule = *capsule,
                              .content = capsule->claim.artifact,
                              .is_wasm = intent != CLAIM_PERSIST && guest_is_wasm(artifact)};
    if ((artifact.length > 0 || claim_needs_holdout(intent)) &&
        !hash_equal(keccak256(artifact), capsule->claim.artifact))
        return FAIL(error, ERR_INPUT, "WRONG_ARTIFACT", "`artifact` is not the Keccak-256 of the request's body");
    if (claim_needs_holdout(intent))
        return examine_work(sitting, artifact, error);
    return docket->is_wasm ? examine_tool(sitting, artifact, error) : OK;
}

static enum status submit(struct sitting *sitting, const struct claim *claim, struct bytes artifact,
                          struct error *error)
{
    struct kernel *kernel = sitting->kernel;
    struct arena *arena = sitting->arena;
    const struct docket *docket = &sitting->hearing.docket;
    bool is_test = claim_needs_holdout(claim->intent);
    struct capsule capsule;

    if (is_test && claim->topic == NULL)
        return FAIL(error, ERR_INPUT, "BAD_CLAIM", "to %s, name a holdout or its topic",
                    CLAIM_INTENT_NAMES[claim->intent]);
    if (is_test)
        TRY(holdouts_find(kernel, arena, claim->topic, &sitting->holdout, error));
    TRY(kernel_policy_shape(&kernel->settings->policy, arena, claim, is_test ? &sitting->holdout.terms : NULL, &capsule,
                            error));
    TRY(take_turn(sitting, capsule_id(arena, &capsule), error));
    if (is_test && docket->state > CAPSULE_COMMITTED)
        return finish(sitting, error);
    if (claim->job_id != 0)
        TRY(jobs_check_attempt(kernel, arena, &sitting->holdout, claim, &sitting->hearing.provider, error));
    TRY(examine(sitting, &capsule, artifact, error));
    return admit(sitting, error);
}

enum status capsules_submit(struct kernel *kernel, struct arena *arena, const struct claim *claim,
                            struct bytes artifact, int64_t *out_entry, struct error *error)
{
    struct sitting *sitting = open_sitting(kernel, arena);

    return close_sitting(sitting, submit(sitting, claim, artifact, error), out_entry);
}

static enum status rule(struct sitting *sitting, struct hash id, bool approves, struct error *error)
{
    struct hearing *hearing = &sitting->hearing;

    TRY(take_turn(sitting, id, error));
    if (hearing->docket.state == CAPSULE_UNKNOWN)
        return FAIL(error, ERR_NOT_FOUND, "NO_CAPSULE", "there is no capsule %s", hash_format(id).text);
    if (hearing->docket.state != CAPSULE_HELD)
        return FAIL_HINT(error, ERR_CONFLICT, "NOT_PENDING", "`tallyrod evidence show ID` says what became of it",
                         "the capsule is not waiting for the owner");
    hearing->is_approved = approves;
    return approves ? admit(sitting, error)
                    : kernel_transact(sitting->kernel, sitting->arena, DB_WRITE, decide_reject, hearing, error);
}

enum status capsules_rule(struct kernel *kernel, struct arena *arena, struct hash id, bool approves, int64_t *out_entry,
                          struct error *error)
{
    struct sitting *sitting = open_sitting(kernel, arena);

    return close_sitting(sitting, rule(sitting, id, approves, error), out_entry);
}

static enum status resume_all(struct kernel *kernel, struct arena *arena, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(kernel->db, arena,
                SQL("SELECT id FROM capsules WHERE state = $1 ORDER BY entry", db_integer(CAPSULE_SEALED)), &rows,
                error));
    for (size_t i = 0; i < rows.count; i++) {
        struct hash id;

        TRY(db_read_hash(rows.at[i][0], &id, error));
        if (see_through(kernel, id, error) != OK)
            log_failure(error, "cannot finish capsule %s", hash_format(id).text);
    }
    return OK;
}

enum status capsules_resume(struct kernel *kernel, struct error *error)
{
    struct arena arena = {0};
    enum status status = resume_all(kernel, &arena, error);

    arena_reset(&arena);
    return status;
}
