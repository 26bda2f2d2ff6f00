#include "brain/consult.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "brain/api.h"
#include "brain/prompt.h"
#include "brain/replies.h"
#include "codec/amount.h"
#include "codec/field.h"
#include "codec/json.h"

#define CODE_FENCE "```"

/* One step of one job. */
struct session {
    const struct brain *brain;
    struct arena *arena;
    int64_t job_id; /* 0 before there is a job, when no reply is kept */
    int64_t deadline_ms;
    struct brain_usage *usage;
    const char *key;        /* of the answer's boolean, or NULL for the work */
    struct opinion opinion; /* once a reply has held one */
};

static const struct {
    const char *reason; /* public */
    const char *hint;
} FAULTS[] = {
    [ENDING_CUT_OFF] = {"my model's reply was cut off", "raise model_tokens_max, and restart the agent"},
    [ENDING_REFUSED] = {"my model refused", "restart the agent with another model"},
    [ENDING_MALFORMED] = {"my model gave no reply of the form asked for", "restart the agent with another model"},
    [ENDING_EXCERPTED] = {"my model's server read only part of the job",
                          "give the model a larger context, and empty the account's replies folder under state_dir"},
    [ENDING_TOO_LONG] = {"the job is too long for my model", "give the model a larger context"},
    [ENDING_OVERSIZED] = {"my model's work is too long to deliver and be judged",
                          "raise model_text_bytes_max or work_bytes_max, and restart the agent"},
};

static enum status fail_for(enum ending ending, struct error *error)
{
    return FAIL_HINT(error, ERR_REMOTE, "MODEL_FAILED", FAULTS[ending].hint, "%s", FAULTS[ending].reason);
}

static struct session begin(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                            const char *key, struct brain_usage *usage)
{
    usage->model = brain->model->settings.name;
    return (struct session){.brain = brain,
                            .arena = arena,
                            .job_id = json_integer_value(json_object_get(task->job, "job_id")),
                            .deadline_ms = clock_monotonic_ms() + brain_time_allowed_ms(brain, task),
                            .usage = usage,
                            .key = key};
}

static bool did_not_fit(enum ending ending)
{
    return ending == ENDING_TOO_LONG || ending == ENDING_EXCERPTED;
}

static enum status recall_or_buy(const struct session *session, const struct prompt *prompt, struct reply *out,
                                 struct error *error)
{
    struct model *model = session->brain->model;
    const char *path = session->job_id != 0 ? replies_path(session->arena, model, session->job_id, prompt) : NULL;
    struct error unkept;

    if (path != NULL && replies_find(session->arena, path, out))
        return OK;
    TRY(model_complete(model, session->arena, prompt, session->deadline_ms, out, session->usage, error));
    /* A refusal for length is free, and ends when the owner gives the server a larger context. */
    if (path != NULL && out->ending != ENDING_TOO_LONG && replies_keep(session->arena, path, *out, &unkept) != OK)
        log_failure(&unkept, "cannot keep the model's reply");
    return OK;
}

/* A model that no schema holds often sets its JSON in a Markdown block. Nothing else round it is forgiven. */
static struct bytes without_code_fence(struct arena *arena, const char *reply)
{
    const char *text = text_trim(arena, reply);
    const char *first_end = strchr(text, '\n');
    const char *last_end = strrchr(text, '\n');
    bool is_opened = text_starts_with(text, CODE_FENCE "json\n") || text_starts_with(text, CODE_FENCE "\n");

    if (!is_opened || !text_equal(last_end + 1, CODE_FENCE))
        return bytes_from_text(text);
    return (struct bytes){(const uint8_t *)first_end, (size_t)(last_end - first_end)};
}

static enum status read_opinion(struct session *session, const char *text, struct error *error)
{
    json_t *json;
    bool yes;

    TRY(json_parse(session->arena, without_code_fence(session->arena, text), &json, error));

    struct field root = field_root(session->arena, json, "");
    TRY(field_object(root, KEYS("reasons", session->key), error));
    TRY(field_text(field_get(root, "reasons"), &session->opinion.reasons, error));
    TRY(field_bool(field_get(root, session->key), &yes, error));
    session->opinion.answer = yes ? ANSWER_YES : ANSWER_NO;
    return OK;
}

static enum ending check_answer(struct session *session, const char *text)
{
    struct error ignored;

    if (strlen(text) > BRAIN_ANSWER_BYTES_MAX)
        return ENDING_CUT_OFF;
    return read_opinion(session, text, &ignored) == OK ? ENDING_COMPLETE : ENDING_MALFORMED;
}

/* A weak model may copy its prompt, fences and all, in place of doing the task. */
static bool is_no_work(struct arena *arena, const struct prompt *prompt, const char *text)
{
    return text_trim(arena, text)[0] == '\0' || strstr(text, prompt->mark) != NULL;
}

static enum ending check_work(const struct session *session, const struct prompt *prompt, const char *text)
{
    if (is_no_work(session->arena, prompt, text))
        return ENDING_MALFORMED;
    return strlen(text) > prompt_work_bytes_max(session->brain) ? ENDING_OVERSIZED : ENDING_COMPLETE;
}

static enum status try_prompt(struct session *session, const struct prompt *prompt, struct reply *out,
                              struct error *error)
{
    TRY(recall_or_buy(session, prompt, out, error));
    if (out->ending == ENDING_COMPLETE)
        out->ending = session->key != NULL ? check_answer(session, out->text) : check_work(session, prompt, out->text);
    return OK;
}

/* `reply` holds the first reply, and is replaced if a second could be any better. */
static enum status try_again(struct session *session, struct prompt first, struct reply *reply, struct error *error)
{
    if (reply->ending == ENDING_COMPLETE || did_not_fit(reply->ending))
        return OK;

    struct prompt second = prompt_again(session->arena, first, *reply);
    return try_prompt(session, &second, reply, error);
}

static enum status put_question(struct session *session, const struct brain_task *task, enum question question,
                                struct reply *out, struct error *error)
{
    const struct brain *brain = session->brain;
    size_t text_bytes_max = (size_t)brain->model->settings.text_bytes_max;
    struct prompt prompt;

    TRY(prompt_for_question(session->arena, brain, task, question, text_bytes_max, &prompt, error));
    TRY(try_prompt(session, &prompt, out, error));
    if (!question_is_contest(question) || !did_not_fit(out->ending))
        return try_again(session, prompt, out, error);
    /* There is no third try, so the texts that are nearly as long as the longest go with it. */
    TRY(prompt_for_question(session->arena, brain, task, question, prompt.longest_bytes / 2, &prompt, error));
    return try_prompt(session, &prompt, out, error);
}

static bool reward_covers_bond(struct field job)
{
    struct asset asset = {api_text(job, "symbol"), ASSET_DECIMALS_MAX};
    struct amount reward;
    struct amount bond;
    struct error ignored;

    return amount_parse(api_text(job, "reward"), asset, &reward, &ignored) == OK &&
           amount_parse(api_text(job, "appeal_bond"), asset, &bond, &ignored) == OK &&
           amount_compare(reward, bond) >= 0;
}

/* An appellant can write a text that makes a model refuse or ramble, and wins if nobody challenges. A committee's
 * verdict is ground enough to stake a bond. Without one the odds are unknown, and good work with such a text in it
 * could be bait for a bond that is far larger than the job. */
static struct opinion opinion_by_default(struct arena *arena, const struct brain_task *task, enum question question,
                                         const char *fault)
{
    struct field job = field_root(arena, task->job, "");
    const char *outcome = api_text(job, "outcome");

    if (question != QUESTION_CHALLENGE)
        return (struct opinion){ANSWER_ABSTAIN, fault};
    if (text_equal(outcome, "Approved") || text_equal(outcome, "Rejected"))
        return (struct opinion){ANSWER_YES, text_format(arena, "%s, so I stand by the committee's verdict", fault)};
    if (reward_covers_bond(job))
        return (struct opinion){ANSWER_YES, text_format(arena, "%s, and silence would cost the whole reward", fault)};
    return (struct opinion){
        ANSWER_ABSTAIN, text_format(arena, "%s, no committee decided, and the bond is more than the reward", fault)};
}

enum status consult_ask(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                        enum question question, struct opinion *out, struct brain_usage *usage, struct error *error)
{
    struct session session = begin(brain, arena, task, question_key(question), usage);
    struct reply reply;
    enum status status = put_question(&session, task, question, &reply, error);

    if (status != OK && error_is(error, "UNFIT_FOR_MODEL")) {
        *out = (struct opinion){ANSWER_ABSTAIN, text_format(arena, "%s", error->detail)};
        return OK;
    }
    TRY(status);
    *out = reply.ending == ENDING_COMPLETE ? session.opinion
                                           : opinion_by_default(arena, task, question, FAULTS[reply.ending].reason);
    return OK;
}

enum status consult_work(const struct brain *brain, struct arena *arena, const struct brain_task *task, int *out_fd,
                         struct brain_usage *usage, struct error *error)
{
    struct session session = begin(brain, arena, task, NULL, usage);
    struct prompt prompt;
    struct reply reply;

    TRY(prompt_for_work(arena, brain, task, &prompt, error));
    TRY(try_prompt(&session, &prompt, &reply, error));
    TRY(try_again(&session, prompt, &reply, error));
    if (reply.ending != ENDING_COMPLETE)
        return fail_for(reply.ending, error);
    TRY(file_create_nameless(arena, task->folder, out_fd, error));
    return file_write_fd(*out_fd, "the work", bytes_from_text(reply.text), error);
}

enum status consult_inquire(const struct brain *brain, struct arena *arena, const struct inquiry *inquiry,
                            const char **out, struct error *error)
{
    /* What a call learns of its server stays in this copy, so that threads share nothing that changes. */
    struct model model = {
        .settings = brain->model->settings, .persona = brain->model->persona, .http = brain->model->http};
    struct brain_usage usage = {0};
    struct prompt prompt;
    struct reply reply;

    TRY(prompt_for_inquiry(arena, &model, inquiry, &prompt, error));
    TRY(model_complete(&model, arena, &prompt, clock_monotonic_ms() + brain->timeout_s * 1000, &reply, &usage, error));
    if (reply.ending != ENDING_COMPLETE)
        return fail_for(reply.ending, error);
    if (is_no_work(arena, &prompt, reply.text))
        return fail_for(ENDING_MALFORMED, error);
    *out = inquiry->schema == NULL ? reply.text
                                   : text_trim(arena, text_from_bytes(arena, without_code_fence(arena, reply.text)));
    return OK;
}
