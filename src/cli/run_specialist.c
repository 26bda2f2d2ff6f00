#include "cli/command.h"

#include "brain/model.h"
#include "cli/brain_settings.h"
#include "cli/connect.h"
#include "cli/stores.h"
#include "codec/document.h"
#include "codec/json.h"
#include "specialist/specialist.h"

static enum status read_model(const struct cli *cli, const struct brain **out, struct error *error)
{
    struct brain *brain = ARENA_NEW(cli->arena, struct brain, 1);
    const struct model_settings *settings;

    TRY(cli_read_model(cli, &settings, error));
    if (settings == NULL)
        return OK;
    brain->model = ARENA_NEW(cli->arena, struct model, 1);
    *brain->model = (struct model){.settings = *settings, .http = cli->http};
    *out = brain;
    return cli_duration(cli, OPTION_BRAIN_TIMEOUT, &brain->timeout_s, error);
}

enum status run_specialist(struct cli *cli, struct error *error)
{
    const struct specialist *specialist = specialist_find(cli->arguments[0]);
    struct http_guard guard = {0};
    struct assignment assignment = {.arena = cli->arena, .guard = &guard, .out = stdout};
    const char *text;
    json_t *request;

    if (specialist == NULL)
        return FAIL(error, ERR_INPUT, "BAD_USAGE",
                    "the specialists are oracle, reader, deep-reader, analyst and reporter");
    TRY(connect_network(cli, &assignment.network, error));
    assignment.chain = rpc_for_network(cli->arena, cli->http, assignment.network);
    TRY(cli_read_guard(cli, &guard, error));
    if (cli_has(cli, OPTION_BASE_URL))
        TRY(cli_url(cli, OPTION_BASE_URL, &assignment.base_url, error));
    TRY(read_model(cli, &assignment.brain, error));
    /* Not as a file that a person wrote: an agent's output may have any number in it. */
    TRY(document_read(cli->arena, "-", &text, error));
    TRY(json_parse(cli->arena, bytes_from_text(text), &request, error));
    assignment.request = field_root(cli->arena, request, "");
    TRY(field_object(assignment.request, NULL, error));
    TRY(specialist->work(&assignment, error));
    cli->has_printed = true;
    return OK;
}
