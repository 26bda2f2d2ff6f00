/* The `tallyrod evidence` commands of a kernel's owner. */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "blob/blob.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/evidence_view.h"
#include "cli/front.h"
#include "cli/kernel_settings.h"
#include "codec/document.h"
#include "codec/json.h"
#include "codec/table.h"
#include "kernel/kernel.h"

static enum status read_policy(const struct cli *cli, struct kernel_policy *out, struct error *error)
{
    json_t *json = json_make(cli->arena, "{}");
    const char *path;

    TRY(cli_optional_text(cli, OPTION_POLICY, &path, error));
    if (path != NULL)
        TRY(json_read_file(cli->arena, path, &json, error));
    TRY_IN(kernel_policy_read(field_root(cli->arena, json, ""), out, error), error, "%s", path);
    return OK;
}

enum status run_evidence_serve(struct cli *cli, struct error *error)
{
    struct kernel_settings settings = {0};
    struct market market;

    TRY(cli_folder(cli, OPTION_EVIDENCE_DIR, &settings.folder, error));
    TRY(cli_read_front(cli, "127.0.0.1:8406", &settings.front, error));
    TRY(read_policy(cli, &settings.policy, error));
    if (cli_has(cli, OPTION_NETWORK)) {
        TRY(connect_reader(cli, &market, error));
        settings.market = &market;
    }
    return kernel_serve(cli->arena, &settings, error);
}

static json_t *gather(const struct cli *cli, const enum option *options)
{
    json_t *query = json_make(cli->arena, "{}");

    for (; *options != OPTION_END; options++) {
        if (cli_has(cli, *options))
            json_put(query, option_key(cli->arena, *options), cli->values[*options].value);
    }
    return query;
}

/* It is checked here too, so that a slip is found before a large file is sent. */
static enum status read_wish(const struct cli *cli, json_t **out, struct error *error)
{
    static const enum option options[] = {OPTION_OBJECTIVE, OPTION_BASELINE,    OPTION_ALPHA,
                                          OPTION_BITS,      OPTION_ATTEMPTS,    OPTION_BUCKETS,
                                          OPTION_FUEL,      OPTION_CANARY_ROWS, OPTION_END};
    struct holdout_terms terms;
    struct field baseline;
    int64_t limit_s;

    *out = gather(cli, options);
    TRY(cli_value(cli, OPTION_BASELINE, &baseline, error));
    if (cli_has(cli, OPTION_STRICT))
        json_put(*out, "admissibility", json_make(cli->arena, "s", "strict"));
    if (cli_has(cli, OPTION_TIME_LIMIT)) {
        TRY(cli_duration(cli, OPTION_TIME_LIMIT, &limit_s, error));
        json_put(*out, "time_limit_s", json_make(cli->arena, "I", (json_int_t)limit_s));
    }
    return holdout_terms_read_wish(field_root(cli->arena, *out, ""), &terms, error);
}

static enum status act_on_holdout(struct cli *cli, struct kernel_client kernel, const char *id, const char *action,
                                  json_t *query, struct error *error)
{
    struct field holdout;
    const char *path;

    TRY(kernel_path(cli->arena, "holdouts", id, action, &path, error));
    TRY(kernel_request(kernel, cli->arena, "POST", path, query, &holdout, error));
    cli_print(cli, holdout.value, show_holdout);
    return OK;
}

enum status run_evidence_holdout_add(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    struct kernel_client kernel;
    struct address client = {0};
    json_t *holdout;
    json_t *wish;
    int fd;

    TRY(read_wish(cli, &wish, error));
    if (cli_has(cli, OPTION_CLIENT))
        TRY(cli_address(cli, OPTION_CLIENT, &client, error));
    TRY(blob_spool_file(arena, cli->arguments[0], &fd, error));
    TRY(connect_kernel(cli, AS_KERNEL_OWNER, &kernel, error));

    struct http_call call = kernel_call(kernel, arena, "POST", "/holdouts", wish);
    call.upload_fd = &fd;
    TRY_IN(http_fetch_json(cli->http, arena, &call, &holdout, error), error, "%s", document_name(cli->arguments[0]));
    if (cli_has(cli, OPTION_CLIENT))
        return act_on_holdout(cli, kernel, shown(field_root(arena, holdout, ""), "id"), "/pledge",
                              json_make(arena, "{ss}", "client", address_format(client).text), error);
    cli_print(cli, holdout, show_holdout);
    return OK;
}

enum status run_evidence_unfreeze(struct cli *cli, struct error *error)
{
    struct kernel_client kernel;

    TRY(connect_kernel(cli, AS_KERNEL_OWNER, &kernel, error));
    return act_on_holdout(cli, kernel, cli->arguments[0], "/unfreeze", NULL, error);
}

static enum status list(struct cli *cli, const char *path, void (*show)(struct field), struct error *error)
{
    json_t *query = gather(cli, (const enum option[]){OPTION_BEFORE, OPTION_END});
    struct kernel_client kernel;
    struct field limit;
    struct field page;

    TRY(cli_value(cli, OPTION_LIMIT, &limit, error));
    json_put(query, "limit", limit.value);
    TRY(connect_kernel(cli, AS_KERNEL_AGENT, &kernel, error));
    TRY(kernel_request(kernel, cli->arena, "GET", path, query, &page, error));
    cli_print(cli, page.value, show);
    return OK;
}

enum status run_evidence_holdout_list(struct cli *cli, struct error *error)
{
    return list(cli, "/holdouts", show_holdouts, error);
}

enum status run_evidence_pending(struct cli *cli, struct error *error)
{
    return list(cli, "/pending", show_entries, error);
}

enum status run_evidence_log(struct cli *cli, struct error *error)
{
    return list(cli, "/log/entries", show_entries, error);
}

static enum status act_on_capsule(struct cli *cli, const char *action, struct evidence_receipt *out,
                                  struct error *error)
{
    struct kernel_client kernel;
    const char *path;

    TRY(kernel_path(cli->arena, "capsules", cli->arguments[0], action, &path, error));
    TRY(connect_kernel(cli, AS_KERNEL_OWNER, &kernel, error));
    TRY(kernel_fetch_receipt(kernel, cli->arena, "POST", path, out, error));
    return receipt_print(cli, out, error);
}

enum status run_evidence_approve(struct cli *cli, struct error *error)
{
    struct evidence_receipt receipt;

    TRY(act_on_capsule(cli, "/approve", &receipt, error));
    return receipt_check_done(&receipt, error);
}

enum status run_evidence_reject(struct cli *cli, struct error *error)
{
    struct evidence_receipt receipt;

    return act_on_capsule(cli, "/reject", &receipt, error);
}

enum status run_evidence_revoke(struct cli *cli, struct error *error)
{
    struct evidence_receipt receipt;

    return act_on_capsule(cli, "/revoke", &receipt, error);
}

static void show_opened(struct field result)
{
    (void)printf("Holdout %s is retired, and its rows are in %s.\n", shown(result, "id"), shown(result, "path"));
}

enum status run_evidence_reveal(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    struct file_draft *draft = NULL;
    struct kernel_client kernel;
    const char *output;
    const char *path;
    json_t *nothing;
    int fd;

    TRY(kernel_path(arena, "holdouts", cli->arguments[0], "/reveal", &path, error));
    TRY(cli_optional_text(cli, OPTION_OUTPUT, &output, error));
    if (output == NULL && cli_has(cli, OPTION_JSON))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "with --json, the opening needs --output");
    if (output != NULL)
        TRY(file_draft_open(arena, path_folder(arena, output), &draft, error));
    else
        TRY(file_create_nameless(arena, path_temporary_folder(), &fd, error));
    TRY(connect_kernel(cli, AS_KERNEL_OWNER, &kernel, error));

    struct http_call call = kernel_call(kernel, arena, "POST", path, NULL);
    call.download_fd = draft != NULL ? &draft->fd : &fd;
    call.reply_bytes_max = TABLE_BYTES_MAX;
    TRY(http_fetch_json(cli->http, arena, &call, &nothing, error));
    if (draft == NULL)
        return file_copy_fd(fd, STDOUT_FILENO, "standard output", TABLE_BYTES_MAX, error);
    TRY(file_draft_publish(draft, output, error));
    cli_print(
        cli,
        json_make(arena, "{ss ss}", "id", cli->arguments[0], "path", text_from_bytes(arena, bytes_from_text(output))),
        show_opened);
    return OK;
}
