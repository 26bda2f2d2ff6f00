/* include/tallyrod.h. Each call has an arena and a copy of the settings of its own, so calls share only the HTTP
 * client. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "buyer/buyer.h"
#include "cli/connect.h"
#include "cli/posting_settings.h"
#include "cli/settings.h"
#include "codec/json.h"
#include "evidence/receipt.h"
#include "market/job_json.h"
#include "tallyrod.h"

struct tallyrod {
    struct arena arena;
    struct cli cli;
};

static enum tallyrod_status conclude(struct arena *arena, enum status status, const struct error *error,
                                     struct tallyrod_error *out)
{
    arena_reset(arena);
    if (status == OK)
        return TALLYROD_OK;
    if (out != NULL) {
        text_copy(out->code, sizeof out->code, error->code);
        text_copy(out->detail, sizeof out->detail, error->detail);
        text_copy(out->hint, sizeof out->hint, error->hint);
    }
    return (enum tallyrod_status)cli_exit_status(error);
}

static struct cli settings_for(const struct tallyrod *agent, struct arena *arena)
{
    struct cli cli = agent->cli;

    cli.arena = arena;
    for (size_t i = 0; i < OPTION_COUNT; i++)
        cli.values[i].arena = arena;
    return cli;
}

static enum status require(const void *value, const char *name, struct error *error)
{
    return value != NULL ? OK : FAIL(error, ERR_INPUT, "MISSING_OPTION", "`%s` is NULL", name);
}

static char *copy_out(struct bytes bytes)
{
    char *copy = calloc(bytes.length + 1, 1);

    INVARIANT(copy != NULL);
    return bytes.length > 0 ? memcpy(copy, bytes.data, bytes.length) : copy;
}

static char *json_out(struct arena *arena, const json_t *json)
{
    return json != NULL ? copy_out(bytes_from_text(json_compact(arena, json))) : NULL;
}

enum tallyrod_status tallyrod_open(const char *config_path, struct tallyrod **out, struct tallyrod_error *error)
{
    struct tallyrod *agent = calloc(1, sizeof *agent);
    struct error failure;

    INVARIANT(agent != NULL);
    agent->cli = (struct cli){.arena = &agent->arena, .http = http_client_open()};
    if (config_path != NULL)
        settings_give(&agent->cli, OPTION_CONFIG, config_path);

    enum status status = settings_complete(&agent->cli, "client", &failure);
    if (status != OK)
        tallyrod_close(agent);
    *out = status == OK ? agent : NULL;
    return conclude(&(struct arena){0}, status, &failure, error);
}

void tallyrod_close(struct tallyrod *agent)
{
    if (agent == NULL)
        return;
    http_client_close(agent->cli.http);
    arena_reset(&agent->arena);
    free(agent);
}

static enum status read_wish(struct cli *cli, const struct tallyrod_request *request, struct wish *out,
                             struct error *error)
{
    struct spool *body = request->body != NULL ? spool_make(cli->arena, path_temporary_folder()) : NULL;
    json_t *headers = json_make(cli->arena, "[]");

    TRY(require(request->url, "url", error));
    TRY(require(request->max, "max", error));
    if (request->request_id != NULL && request->request_id[0] == '\0')
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "`request_id` is empty");
    if (body != NULL)
        TRY(spool_write(body, (struct bytes){request->body, request->body_length}, error));
    for (const char *const *line = request->headers; line != NULL && *line != NULL; line++)
        json_push(headers, json_keep(cli->arena, json_string_nocheck(*line)));
    TRY(wish_read(cli->arena, request->method, request->url, field_root(cli->arena, headers, "headers"), body, out,
                  error));
    out->request_id = request->request_id;
    settings_give(cli, OPTION_MAX, request->max);
    TRY(cli_duration(cli, OPTION_TIMEOUT, &out->timeout_s, error));
    return cli_duration(cli, OPTION_PATIENCE, &out->patience_s, error);
}

static enum status fetch(struct cli cli, const struct tallyrod_request *request, struct tallyrod_reply *out,
                         struct error *error)
{
    struct buyer buyer;
    struct goods goods;
    struct bytes body;
    struct wish wish;

    TRY(read_wish(&cli, request, &wish, error));
    TRY(connect_buyer(&cli, &buyer, error));
    TRY(cli_amount(&cli, OPTION_MAX, buyer.market->network->token.asset, &wish.max, error));
    TRY(buyer_fetch(&buyer, cli.arena, &wish, &goods, error));
    TRY(file_map(cli.arena, goods.fd, "the reply", &body, error));
    TRY(buyer_finish(&buyer, cli.arena, &wish, &goods, error));
    *out = (struct tallyrod_reply){goods.status_code, copy_out(body), body.length, json_out(cli.arena, goods.payment)};
    return goods.trouble.status == OK ? OK : (*error = goods.trouble).status;
}

enum tallyrod_status tallyrod_fetch(struct tallyrod *agent, const struct tallyrod_request *request,
                                    struct tallyrod_reply *out, struct tallyrod_error *error)
{
    struct arena arena = {0};
    struct error failure;

    *out = (struct tallyrod_reply){0};
    return conclude(&arena, fetch(settings_for(agent, &arena), request, out, &failure), &failure, error);
}

static enum status post_job(struct cli cli, const struct tallyrod_job *job, int64_t *out_id, struct error *error)
{
    const struct {
        enum option option;
        const char *text;
    } given[] = {{OPTION_TASK, job->task}, {OPTION_REWARD, job->reward},    {OPTION_CRITERIA, job->criteria},
                 {OPTION_KIND, job->kind}, {OPTION_INPUT, job->input_path}, {OPTION_FEE, job->fee},
                 {OPTION_BOND, job->bond}};
    struct posting posting;
    struct market market;
    struct job posted;

    TRY(require(job->task, "task", error));
    TRY(require(job->reward, "reward", error));
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (given[i].text != NULL)
            settings_give(&cli, given[i].option, given[i].text);
    }
    TRY(cli_prepare_posting(&cli, &market, &posting, error));
    TRY(market_post(&market, cli.arena, &posting, &posted, error));
    *out_id = posted.id;
    return OK;
}

enum tallyrod_status tallyrod_job_post(struct tallyrod *agent, const struct tallyrod_job *job, int64_t *out_id,
                                       struct tallyrod_error *error)
{
    struct arena arena = {0};
    struct error failure;

    *out_id = 0;
    return conclude(&arena, post_job(settings_for(agent, &arena), job, out_id, &failure), &failure, error);
}

static enum status load_job(const struct cli *cli, int64_t id, struct market *out_market, struct job *out,
                            struct error *error)
{
    if (id < 1)
        return FAIL(error, ERR_INPUT, "BAD_FIELD", "%" PRId64 " is no job's id", id);
    TRY(connect_reader(cli, out_market, error));
    return market_load_job(out_market, cli->arena, id, out, error);
}

static enum status read_job(struct cli cli, int64_t id, char **out_json, struct error *error)
{
    struct market market;
    struct job job;

    TRY(load_job(&cli, id, &market, &job, error));
    *out_json = json_out(cli.arena, job_to_json(cli.arena, market.network->token.asset, &job));
    return OK;
}

enum tallyrod_status tallyrod_job_read(struct tallyrod *agent, int64_t id, char **out_json,
                                       struct tallyrod_error *error)
{
    struct arena arena = {0};
    struct error failure;

    *out_json = NULL;
    return conclude(&arena, read_job(settings_for(agent, &arena), id, out_json, &failure), &failure, error);
}

static enum status write_deliverable(struct cli cli, int64_t id, int fd, struct error *error)
{
    struct market market;
    struct job job;
    int checked_fd;

    TRY(load_job(&cli, id, &market, &job, error));
    TRY(market_fetch_deliverable(&market, cli.arena, &job, &checked_fd, error));
    return file_copy_fd(checked_fd, fd, "the deliverable", BLOB_BYTES_MAX, error);
}

enum tallyrod_status tallyrod_job_deliverable(struct tallyrod *agent, int64_t id, int fd, struct tallyrod_error *error)
{
    struct arena arena = {0};
    struct error failure;

    return conclude(&arena, write_deliverable(settings_for(agent, &arena), id, fd, &failure), &failure, error);
}

static enum status verify(struct arena *arena, const char *text, const char *key, struct evidence_receipt *out,
                          struct error *error)
{
    json_t *json;

    TRY(require(text, "receipt_json", error));
    TRY(require(key, "kernel_key", error));
    if (strlen(text) > JSON_BYTES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "BAD_RECEIPT", "it is over the limit of %s", text_size(JSON_BYTES_MAX).text);
    TRY(json_parse(arena, bytes_from_text(text), &json, error));
    return receipt_verify(arena, json, text_trim(arena, key), out, error);
}

enum tallyrod_status tallyrod_receipt_verify(const char *receipt_json, const char *kernel_key, int *out_is_certified,
                                             char **out_entry_json, struct tallyrod_error *error)
{
    struct evidence_receipt receipt = {0};
    struct arena arena = {0};
    struct error failure;
    enum status status = verify(&arena, receipt_json, kernel_key, &receipt, &failure);

    if (out_is_certified != NULL)
        *out_is_certified = status == OK && receipt.is_certified;
    if (out_entry_json != NULL)
        *out_entry_json = status == OK ? json_out(&arena, receipt.entry.value) : NULL;
    return conclude(&arena, status, &failure, error);
}

void tallyrod_free(char *text)
{
    free(text);
}

const char *tallyrod_version(void)
{
    return TALLYROD_VERSION;
}
