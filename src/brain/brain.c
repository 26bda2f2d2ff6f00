#include "brain/brain.h"

#include "base/text.h"
#include "brain/command.h"
#include "brain/consult.h"

static const struct {
    const char *step;
    const char *key; /* of the answer */
} QUESTIONS[] = {
    [QUESTION_FUND] = {"fund", "fund"},
    [QUESTION_BID] = {"decide", "bid"},
    [QUESTION_APPROVE] = {"judge", "approve"},
    [QUESTION_APPEAL] = {"appeal", "appeal"},
    [QUESTION_CHALLENGE] = {"challenge", "challenge"},
};

const char *question_step(enum question question)
{
    return QUESTIONS[question].step;
}

const char *question_key(enum question question)
{
    return QUESTIONS[question].key;
}

bool question_is_contest(enum question question)
{
    return question == QUESTION_APPEAL || question == QUESTION_CHALLENGE;
}

int64_t brain_time_allowed_ms(const struct brain *brain, const struct brain_task *task)
{
    int64_t allowed_s = task->time_left_s < brain->timeout_s ? task->time_left_s : brain->timeout_s;

    return (allowed_s > 0 ? allowed_s : 1) * 1000;
}

static bool is_for_command(const struct brain *brain, const struct brain_task *task)
{
    if (brain->model == NULL || brain->command == NULL)
        return brain->model == NULL;
    for (const char *const *kind = brain->command_kinds; *kind != NULL; kind++) {
        if (text_equal(*kind, task->kind))
            return true;
    }
    return false;
}

static enum status blame_brain(const struct brain *brain, bool by_command, enum status status, const char *step,
                               struct error *error)
{
    if (status == OK || status == ERR_STOPPED || status == ERR_SYSTEM)
        return status;

    struct error cause = *error;
    error_set(error, ERR_REMOTE, "BRAIN_FAILED", "the brain failed to %s: %s", step, cause.detail);
    if (by_command)
        error_set_hint(error, "the brain is `%s`, run in the agent's working folder", brain->command);
    else
        error_set_hint(error, "%s", cause.hint);
    return ERR_REMOTE;
}

enum status brain_ask(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                      enum question question, struct opinion *out, struct brain_usage *out_usage, struct error *error)
{
    *out_usage = (struct brain_usage){0};

    if (brain->command == NULL && brain->model == NULL) {
        *out = (struct opinion){ANSWER_ABSTAIN, "this agent judges only by evidence, and the job has none"};
        return OK;
    }

    enum status status = is_for_command(brain, task) ? command_ask(brain, arena, task, question, out, error)
                                                     : consult_ask(brain, arena, task, question, out, out_usage, error);
    return blame_brain(brain, is_for_command(brain, task), status, question_step(question), error);
}

enum status brain_work(const struct brain *brain, struct arena *arena, const struct brain_task *task, int *out_fd,
                       struct brain_usage *out_usage, struct error *error)
{
    *out_usage = (struct brain_usage){0};

    enum status status = is_for_command(brain, task) ? command_work(brain, arena, task, out_fd, error)
                                                     : consult_work(brain, arena, task, out_fd, out_usage, error);
    return blame_brain(brain, is_for_command(brain, task), status, "work", error);
}

enum status brain_inquire(const struct brain *brain, struct arena *arena, const struct inquiry *inquiry,
                          const char **out, struct error *error)
{
    bool by_command = brain->model == NULL;
    enum status status = by_command ? command_inquire(brain, arena, inquiry, out, error)
                                    : consult_inquire(brain, arena, inquiry, out, error);

    return blame_brain(brain, by_command, status, inquiry->step, error);
}
