#include "agent/desk.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "agent/evidence_brain.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "market/job_json.h"

enum status desk_open(struct arena *arena, const struct market *market, const struct brain *brain,
                      const char *state_folder, const char *role, struct desk *out, struct error *error)
{
    out->market = market;
    out->brain = brain;
    TRY(journal_open(arena, state_folder, market->network, market->account, &out->journal, error));
    out->scratch_folder = text_format(arena, "%s/%s-scratch", out->journal.folder, role);
    TRY_IN(file_lock(arena, text_format(arena, "%s/%s.lock", out->journal.folder, role), error), error,
           "a %s is already running for this account", role);
    return OK;
}

static void clear_away(void *folder)
{
    struct error error;

    if (folder_remove(folder, &error) != OK)
        log_failure(&error, "cannot clear away a job's files");
}

static enum status make_room(const struct desk *desk, struct arena *arena, struct brain_task *task, struct error *error)
{
    task->folder = desk->scratch_folder;
    TRY(folder_remove(desk->scratch_folder, error));
    TRY(folder_create(desk->scratch_folder, error));
    arena_defer(arena, clear_away, text_format(arena, "%s", desk->scratch_folder));
    return OK;
}

static enum status fetch(const struct desk *desk, struct arena *arena, struct hash hash, const char *name,
                         const char **out_path, struct error *error)
{
    int fd;

    *out_path = path_join(arena, desk->scratch_folder, name);
    TRY(file_create(arena, *out_path, &fd, error));
    TRY_IN(blob_download(desk->market->node, arena, hash, fd, error), error, "the %s", name);
    return OK;
}

/* A brain may price a job by the size that the specification claims. */
static enum status check_input_size(const char *path, uint64_t claimed_bytes, struct error *error)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return FAIL_SYSTEM(error, "cannot measure %s", path);
    if ((uint64_t)file.st_size != claimed_bytes)
        return FAIL(error, ERR_INPUT, "BAD_SPEC",
                    "the input has %" PRIu64 " bytes, but the specification says %" PRIu64, (uint64_t)file.st_size,
                    claimed_bytes);
    return OK;
}

enum status desk_lay_out_spec(const struct desk *desk, struct arena *arena, const struct spec *spec,
                              struct brain_task *task, struct error *error)
{
    task->kind = spec->kind;
    json_put(task->job, "spec", spec_to_json(arena, spec));
    TRY(make_room(desk, arena, task, error));
    if (spec->input_name == NULL)
        return OK;
    TRY(fetch(desk, arena, spec->input.hash, "input", &task->input_path, error));
    return check_input_size(task->input_path, spec->input.size_bytes, error);
}

enum status desk_lay_out(const struct desk *desk, struct arena *arena, const struct job *job, int64_t last_s,
                         struct brain_task *out, struct error *error)
{
    const struct market *market = desk->market;
    struct spec spec;
    int64_t now_s;

    TRY(spec_download(market->node, arena, job->terms.spec_hash, &spec, error));
    *out = (struct brain_task){.job = job_to_json(arena, market->network->token.asset, job)};
    TRY(desk_lay_out_spec(desk, arena, &spec, out, error));
    if (!hash_is_zero(job->state.deliverable_hash))
        TRY(fetch(desk, arena, job->state.deliverable_hash, "deliverable", &out->deliverable_path, error));
    TRY(eth_now(market->chain, arena, &now_s, error));
    out->time_left_s = last_s - now_s;
    return OK;
}

/* A fault of this machine's says nothing about what others can fetch. */
static enum status do_without(const struct job *job, enum status status, const char **path, const struct error *error)
{
    if (status == OK || status == ERR_STOPPED || status == ERR_SYSTEM)
        return status;
    log_failure(error, "job %" PRId64 ": going on without one of its files", job->id);
    *path = NULL;
    return OK;
}

enum status desk_lay_out_partly(const struct desk *desk, struct arena *arena, const struct job *job,
                                struct brain_task *out, struct error *error)
{
    const struct market *market = desk->market;
    struct spec spec;

    *out = (struct brain_task){.job = job_to_json(arena, market->network->token.asset, job), .kind = ""};
    json_put(out->job, "spec", json_null());
    TRY(make_room(desk, arena, out, error));

    enum status status = spec_download(market->node, arena, job->terms.spec_hash, &spec, error);
    if (status == OK)
        status = desk_lay_out_spec(desk, arena, &spec, out, error);
    /* An input of another size than its specification says can still be had. */
    if (status != OK && out->input_path != NULL && error_is(error, "BAD_SPEC"))
        status = OK;
    TRY(do_without(job, status, &out->input_path, error));
    status = fetch(desk, arena, job->state.deliverable_hash, "deliverable", &out->deliverable_path, error);
    return do_without(job, status, &out->deliverable_path, error);
}

/* Why a brain failed is for the log alone, since it can quote the owner's command or its model's service. */
static void note_thought(const struct desk *desk, struct arena *arena, struct note note, struct brain_usage usage,
                         enum status status)
{
    note.model = usage.model;
    note.input_tokens = usage.input_tokens;
    note.output_tokens = usage.output_tokens;
    if (usage.model != NULL && usage.input_tokens + usage.output_tokens > 0)
        log_info("%s used %" PRId64 " tokens of input and %" PRId64 " of output to %s", usage.model, usage.input_tokens,
                 usage.output_tokens, note.step);
    if (status != OK)
        note.decision = "failed";
    if (status != ERR_STOPPED)
        diary_write(desk->market->diary, arena, note);
}

enum status desk_ask(const struct desk *desk, struct arena *arena, struct note about, const struct brain_task *task,
                     enum question question, struct opinion *out, struct error *error)
{
    static const char *const decisions[] = {[ANSWER_YES] = "yes", [ANSWER_NO] = "no", [ANSWER_ABSTAIN] = "abstain"};
    struct brain_usage usage = {0};
    bool has_answer;
    enum status status = evidence_brain_ask(desk, arena, about.job_id, task, question, &has_answer, out, error);

    if (status == OK && !has_answer)
        status = brain_ask(desk->brain, arena, task, question, out, &usage, error);

    about.step = question_step(question);
    if (status == OK) {
        about.decision = decisions[out->answer];
        about.reasons = out->reasons;
    }
    note_thought(desk, arena, about, usage, status);
    return status;
}

enum status desk_work(const struct desk *desk, struct arena *arena, struct note about, const struct brain_task *task,
                      int *out_fd, struct error *error)
{
    struct brain_usage usage;
    enum status status = brain_work(desk->brain, arena, task, out_fd, &usage, error);

    about.step = "work";
    about.decision = "done";
    note_thought(desk, arena, about, usage, status);
    return status;
}
