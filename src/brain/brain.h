/* What decides for an agent: whether to bid, the work itself, and the verdict. A brain is a command
 * (docs/agents.md) or a language model (docs/models.md). It never sees the agent's Pact token. */
#ifndef TALLYROD_BRAIN_BRAIN_H
#define TALLYROD_BRAIN_BRAIN_H

#include <jansson.h>

#include "base/bytes.h"
#include "http/guard.h"

enum { BRAIN_ANSWER_BYTES_MAX = 64 << 10 };

/* With both a command and a model, `command_kinds` says which takes a job. With neither, it abstains. */
struct brain {
    struct model *model;                 /* or NULL */
    const char *command;                 /* the owner's own, for /bin/sh; or NULL */
    const char *const *command_kinds;    /* NULL-terminated */
    const char *const *passed_variables; /* NULL-terminated names, beyond PATH, HOME and the like */
    const char *withheld;                /* no variable that holds this text is passed */
    int64_t timeout_s;
    uint64_t work_bytes_max;
    const char *const *trusted_kernels; /* NULL-terminated keys, for agent/evidence_brain.h */
    struct http_guard guard;            /* for those kernels' URLs, which clients give */
};

struct brain_task {
    json_t *job;
    const char *kind;
    const char *folder;           /* scratch space, which holds the two files */
    const char *input_path;       /* or NULL */
    const char *deliverable_path; /* or NULL */
    int64_t time_left_s;          /* after which no answer is of use */
};

/* Each is answered yes or no. */
enum question {
    QUESTION_FUND,      /* a client's: is this task worth posting for this reward? */
    QUESTION_BID,       /* a provider's */
    QUESTION_APPROVE,   /* an evaluator's: does the work meet the criteria? */
    QUESTION_APPEAL,    /* the losing side's: is the outcome wrong, and worth an appeal's bond? */
    QUESTION_CHALLENGE, /* the winning side's: is the appellant's claim false, and worth a bond to contest? */
};

enum answer { ANSWER_YES, ANSWER_NO, ANSWER_ABSTAIN };

struct opinion {
    enum answer answer;
    const char *reasons;
};

/* What a step cost, whether or not it succeeded. All zero for a command. */
struct brain_usage {
    const char *model;
    int64_t input_tokens;
    int64_t output_tokens;
};

/* As a command sees it in JOB_STEP. */
const char *question_step(enum question question);
/* The member of an answer that holds the boolean. */
const char *question_key(enum question question);
/* An appeal or a challenge, where to say nothing is to lose. */
bool question_is_contest(enum question question);
/* For one step: the shorter of the brain's timeout and the task's time left, but never less than a second. */
int64_t brain_time_allowed_ms(const struct brain *brain, const struct brain_task *task);

/* A brain that fails, overruns a limit, or prints anything but a strict answer has no opinion: that is an error, with
 * the code BRAIN_FAILED, and worth trying again. A model abstains if it twice gives no strict answer, or cannot be
 * shown the whole job. But in a contest it is asked with what it can be shown, and its silence on a challenge is a yes
 * if a committee decided the job or the reward covers the bond. Asking a model the same about a job again costs
 * nothing: its replies are kept on disk. */
MUST_USE enum status brain_ask(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                               enum question question, struct opinion *out, struct brain_usage *out_usage,
                               struct error *error);
/* `out_fd` is a nameless file with the deliverable, which the arena closes. */
MUST_USE enum status brain_work(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                                int *out_fd, struct brain_usage *out_usage, struct error *error);

#endif
