#include "brain/command.h"

#include <string.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "codec/document.h"
#include "codec/field.h"
#include "codec/json.h"

static const char *const *environment_for(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                                          const char *step)
{
    const char *const own[] = {"JOB_STEP",
                               step,
                               "JOB_KIND",
                               task->kind,
                               "JOB_FOLDER",
                               task->folder,
                               "JOB_INPUT_FILE",
                               task->input_path,
                               "JOB_DELIVERABLE_FILE",
                               task->deliverable_path,
                               NULL};

    return process_environment(arena, brain->passed_variables, brain->withheld, own);
}

static enum status run(const struct brain *brain, struct arena *arena, const struct brain_task *task, const char *step,
                       const json_t *input, uint64_t output_bytes_max, int *out_fd, struct error *error)
{
    const char *const arguments[] = {"/bin/sh", "-c", brain->command, NULL};
    struct process_command command = {.arguments = arguments, .environment = environment_for(brain, arena, task, step)};
    struct process_limits limits = {.timeout_ms = brain_time_allowed_ms(brain, task),
                                    .output_bytes_max = output_bytes_max};

    TRY(file_create_nameless(arena, task->folder, out_fd, error));
    return process_run(&command, bytes_from_text(text_format(arena, "%s\n", json_compact(arena, input))), *out_fd,
                       limits, error);
}

static enum status run_for_text(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                                const char *step, const json_t *input, size_t bytes_max, const char **out,
                                struct error *error)
{
    struct bytes output;
    int fd;

    TRY(run(brain, arena, task, step, input, bytes_max, &fd, error));
    TRY(file_read_fd(arena, fd, "its answer", bytes_max, &output, error));
    TRY_IN(document_decode(arena, output, out, error), error, "its answer");
    return OK;
}

static json_t *job_input(struct arena *arena, const struct brain_task *task, const char *step)
{
    return json_make(arena, "{ss sO ss ss? ss?}", "step", step, "job", task->job, "folder", task->folder, "input_file",
                     task->input_path, "deliverable_file", task->deliverable_path);
}

/* {"<key>": true or false, "reasons": "…"}, or {"abstain": true, "reasons": "…"}. */
static enum status read_opinion(struct field root, const char *key, struct opinion *out, struct error *error)
{
    struct field reasons = field_get(root, "reasons");
    bool abstains = false;
    bool yes;

    TRY(field_object(root, NULL, error));
    out->reasons = "";
    if (field_present(reasons))
        TRY(field_text(reasons, &out->reasons, error));
    if (field_present(field_get(root, "abstain")))
        TRY(field_bool(field_get(root, "abstain"), &abstains, error));
    if (abstains) {
        out->answer = ANSWER_ABSTAIN;
        return OK;
    }
    TRY(field_bool(field_get(root, key), &yes, error));
    out->answer = yes ? ANSWER_YES : ANSWER_NO;
    return OK;
}

enum status command_ask(const struct brain *brain, struct arena *arena, const struct brain_task *task,
                        enum question question, struct opinion *out, struct error *error)
{
    const char *step = question_step(question);
    const char *text;
    json_t *answer;

    TRY(run_for_text(brain, arena, task, step, job_input(arena, task, step), BRAIN_ANSWER_BYTES_MAX, &text, error));
    TRY_IN(json_parse(arena, bytes_from_text(text), &answer, error), error, "its answer");
    TRY_IN(read_opinion(field_root(arena, answer, ""), question_key(question), out, error), error, "its answer");
    return OK;
}

enum status command_work(const struct brain *brain, struct arena *arena, const struct brain_task *task, int *out_fd,
                         struct error *error)
{
    return run(brain, arena, task, "work", job_input(arena, task, "work"), brain->work_bytes_max, out_fd, error);
}

enum status command_inquire(const struct brain *brain, struct arena *arena, const struct inquiry *inquiry,
                            const char **out, struct error *error)
{
    struct brain_task task = {.folder = inquiry->folder, .time_left_s = brain->timeout_s};
    json_t *input = json_make(arena, "{ss ss}", "step", inquiry->step, "folder", inquiry->folder);

    for (size_t i = 0; i < inquiry->exhibit_count; i++) {
        struct exhibit exhibit = inquiry->exhibits[i];

        json_put(input, exhibit.name, json_make(arena, "s", text_from_bytes(arena, bytes_from_text(exhibit.text))));
    }
    return run_for_text(brain, arena, &task, inquiry->step, input, JSON_BYTES_MAX, out, error);
}
