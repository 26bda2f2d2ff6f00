#include "cli/command.h"

#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/connect.h"
#include "cli/task_view.h"
#include "codec/json.h"
#include "codec/times.h"
#include "evm/field.h"
#include "task/client.h"

enum { LIMIT_MAX = 100 };

static enum status connect_user(const struct cli *cli, struct task_client *out, struct error *error)
{
    struct market *market = ARENA_NEW(cli->arena, struct market, 1);

    *out = (struct task_client){.market = market};
    return connect_agent(cli, market, error);
}

static enum status open_named(const struct cli *cli, struct task_client *out, struct hash *out_id, struct error *error)
{
    TRY_IN(hash_parse(cli->arguments[0], out_id, error), error, "the task's id");
    return connect_user(cli, out, error);
}

static enum status read_trusted(const struct cli *cli, enum option option, struct addresses *out, struct error *error)
{
    if (!cli_has(cli, option))
        return OK;
    TRY(field_addresses_on(FAMILY_ANY, cli->values[option], TRUSTED_MAX, out, error));
    return out->count > 0 ? OK : FAIL_FIELD(cli->values[option], error, "is empty; leave it out to trust anyone");
}

static enum status read_work(const struct cli *cli, struct task_order *out, struct error *error)
{
    const char *text = cli->arguments[0];
    const char *path;

    *out = (struct task_order){.text = text};
    if ((text != NULL) == cli_has(cli, OPTION_PLAN))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give either the task as a text, or --plan FILE");
    if (text != NULL && !text_is_valid(bytes_from_text(text)))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "the task is not UTF-8 text");
    if (text == NULL) {
        TRY(cli_text(cli, OPTION_PLAN, &path, error));
        TRY(json_read_file(cli->arena, path, &out->plan, error));
    }
    TRY(cli_duration(cli, OPTION_APPROVE_WITHIN, &out->approve_within_s, error));
    TRY(cli_optional_text(cli, OPTION_REQUEST_ID, &out->request_id, error));
    TRY(read_trusted(cli, OPTION_TRUSTED_AGENTS, &out->agents, error));
    return read_trusted(cli, OPTION_TRUSTED_RATERS, &out->raters, error);
}

/* The error itself has room for only the first few. */
static void report_faults(struct cli *cli, json_t *faults, struct error *error)
{
    struct field list = field_root(cli->arena, faults, "");

    if (cli_has(cli, OPTION_JSON)) {
        cli_print_json(cli, json_make(cli->arena, "{ss ss ss sO}", "code", error->code, "detail", error->detail, "hint",
                                      error->hint, "faults", faults));
    } else if (json_array_size(faults) > 1) {
        for (size_t i = 0; i < json_array_size(faults); i++)
            (void)fprintf(stderr, "%s (%s)\n", shown(field_at(list, i), "detail"), shown(field_at(list, i), "code"));
        error_set(error, ERR_INPUT, "BAD_PLAN", "the plan has those %zu faults, and nothing was locked",
                  json_array_size(faults));
    }
}

/* With --wait, anything but a completed task is a failure. */
static enum status finish(struct cli *cli, struct task_client *client, struct held_task *task, struct error *error)
{
    bool waits = cli_has(cli, OPTION_WAIT);

    if (waits && !task_has_ended(task->status)) {
        log_info("waiting for task %s", hash_format(task->plan.task_id).text);
        TRY(task_await(client, cli->arena, TASK_RUNNING, INT64_MAX, task, error));
    }
    cli_print(cli, task->view, show_task);
    if (waits && task->status != TASK_COMPLETED)
        return FAIL(error, ERR_CONFLICT, "TASK_NOT_COMPLETED", "the task ended as %s", TASK_STATUS_NAMES[task->status]);
    return OK;
}

/* Only a Pact can bound what is signed with nobody looking. */
static enum status read_silence(const struct cli *cli, const struct task_order *order, int64_t *out_s,
                                struct error *error)
{
    TRY(cli_duration(cli, OPTION_AUTO_APPROVE_AFTER, out_s, error));
    if (cli_has(cli, OPTION_APPROVE))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give either --approve or --auto-approve");
    if (cli_has(cli, OPTION_ACCOUNT))
        return FAIL_HINT(error, ERR_INPUT, "NEEDS_PACT", "give a Pact token in place of --account",
                         "--auto-approve signs only under a Pact, whose ceiling bounds it");
    if (*out_s >= order->approve_within_s)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "--auto-approve-after must be shorter than --approve-within");
    return OK;
}

static enum status approve_on_silence(struct cli *cli, struct task_client *client, struct held_task *task,
                                      int64_t silence_s, struct error *error)
{
    log_info("it will be approved in %s, unless it is rejected", duration_format(silence_s).text);
    TRY(task_await(client, cli->arena, TASK_AWAITING_APPROVAL, silence_s, task, error));
    return task->status == TASK_AWAITING_APPROVAL ? task_approve(client, cli->arena, task, error) : OK;
}

enum status run_task_run(struct cli *cli, struct error *error)
{
    bool is_automatic = cli_has(cli, OPTION_AUTO_APPROVE);
    struct task_client client;
    struct task_order order;
    struct held_task task;
    int64_t silence_s = 0;
    json_t *faults;

    TRY(read_work(cli, &order, error));
    if (is_automatic)
        TRY(read_silence(cli, &order, &silence_s, error));
    TRY(connect_user(cli, &client, error));
    TRY(cli_amount(cli, OPTION_BUDGET, client.market->network->token.asset, &order.budget, error));

    enum status status = task_place(&client, cli->arena, &order, &task, &faults, error);
    if (faults != NULL)
        report_faults(cli, faults, error);
    TRY(status);
    if (cli_has(cli, OPTION_APPROVE)) {
        TRY_IN(task_approve(&client, cli->arena, &task, error), error, "task %s", hash_format(task.plan.task_id).text);
    } else if (task.status == TASK_AWAITING_APPROVAL && (is_automatic || cli_has(cli, OPTION_WAIT))) {
        task_write(stderr, field_root(cli->arena, task.view, ""));
        if (is_automatic)
            TRY(approve_on_silence(cli, &client, &task, silence_s, error));
    }
    return finish(cli, &client, &task, error);
}

enum status run_task_show(struct cli *cli, struct error *error)
{
    struct task_client client;
    struct held_task task;
    struct hash id;

    TRY(open_named(cli, &client, &id, error));
    TRY(task_fetch(&client, cli->arena, id, &task, error));
    return finish(cli, &client, &task, error);
}

enum status run_task_approve(struct cli *cli, struct error *error)
{
    struct task_client client;
    struct held_task task;
    struct hash id;

    TRY(open_named(cli, &client, &id, error));
    TRY(task_fetch(&client, cli->arena, id, &task, error));
    TRY(task_approve(&client, cli->arena, &task, error));
    return finish(cli, &client, &task, error);
}

enum status run_task_reject(struct cli *cli, struct error *error)
{
    struct task_client client;
    struct held_task task;
    struct hash id;

    TRY(open_named(cli, &client, &id, error));
    TRY(task_reject(&client, cli->arena, id, &task, error));
    cli_print(cli, task.view, show_task);
    return OK;
}

enum status run_task_cancel(struct cli *cli, struct error *error)
{
    struct task_client client;
    struct hash id;
    json_t *view;

    TRY(open_named(cli, &client, &id, error));
    TRY(task_cancel(&client, cli->arena, id, &view, error));
    cli_print(cli, view, show_task);
    return OK;
}

enum status run_task_list(struct cli *cli, struct error *error)
{
    struct task_client client;
    struct hash_text before;
    int64_t limit;
    json_t *page;

    TRY(cli_integer(cli, OPTION_LIMIT, 1, LIMIT_MAX, &limit, error));
    if (cli_has(cli, OPTION_BEFORE)) {
        struct hash id;

        TRY(field_hash(cli->values[OPTION_BEFORE], &id, error));
        before = hash_format(id);
    }
    TRY(connect_user(cli, &client, error));
    TRY(task_list(&client, cli->arena, cli_has(cli, OPTION_BEFORE) ? before.text : NULL, limit, &page, error));
    cli_print(cli, page, show_tasks);
    return OK;
}

enum status run_task_output(struct cli *cli, struct error *error)
{
    const char *step = text_from_bytes(cli->arena, bytes_from_text(cli->arguments[1]));
    struct task_client client;
    struct bytes output;
    struct hash id;
    json_t *reply;

    TRY(open_named(cli, &client, &id, error));
    TRY(task_fetch_output(&client, cli->arena, id, step, &reply, &output, error));
    if (!json_is_true(json_object_get(reply, "whole")))
        log_warning("the step failed, and this is only what came before that");
    if (cli_has(cli, OPTION_JSON))
        cli_print_json(cli, reply);
    else if (output.length > 0 && fwrite(output.data, 1, output.length, stdout) != output.length)
        return FAIL_SYSTEM(error, "cannot write to standard output");
    return OK;
}
