#include "cli/brain_settings.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/stores.h"
#include "crypto/checkpoint.h"

/* Trimmed, since a key is often pasted with its line end; and NULL if that leaves nothing. */
static enum status read_words(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    TRY(cli_optional_text(cli, option, out, error));
    if (*out == NULL)
        return OK;
    if (!text_is_valid(bytes_from_text(*out)))
        return FAIL_FIELD(cli->values[option], error, "is not UTF-8 text");

    const char *words = text_trim(cli->arena, *out);
    *out = words[0] != '\0' ? words : NULL;
    return OK;
}

static enum status read_api(const struct cli *cli, const char *url, enum model_api *out, struct error *error)
{
    size_t api = model_api_for_url(cli->arena, url);

    if (cli_has(cli, OPTION_MODEL_API))
        TRY(field_choice(cli->values[OPTION_MODEL_API], MODEL_API_NAMES, &api, error));
    *out = (enum model_api)api;
    return OK;
}

enum status cli_read_model(const struct cli *cli, const struct model_settings **out, struct error *error)
{
    struct model_settings *settings = ARENA_NEW(cli->arena, struct model_settings, 1);
    struct field name;

    *out = NULL;
    if (!cli_has(cli, OPTION_MODEL) && !cli_has(cli, OPTION_MODEL_URL))
        return OK;
    TRY(cli_value(cli, OPTION_MODEL, &name, error));
    TRY(read_words(cli, OPTION_MODEL, &settings->name, error));
    if (settings->name == NULL)
        return FAIL_FIELD(name, error, "is empty");
    TRY(cli_url(cli, OPTION_MODEL_URL, &settings->url, error));
    if (!text_is_valid(bytes_from_text(settings->url)))
        return FAIL_FIELD(cli->values[OPTION_MODEL_URL], error, "is not UTF-8 text");
    TRY(read_words(cli, OPTION_MODEL_KEY, &settings->key, error));
    TRY(read_api(cli, settings->url, &settings->api, error));
    TRY(cli_integer(cli, OPTION_MODEL_TOKENS_MAX, 1, MODEL_TOKENS_MAX, &settings->tokens_max, error));
    TRY(cli_integer(cli, OPTION_MODEL_TEXT_BYTES_MAX, 1, MODEL_TEXT_BYTES_MAX, &settings->text_bytes_max, error));
    *out = settings;
    return OK;
}

static enum status open_model(const struct cli *cli, const struct market *market, struct model **out,
                              struct error *error)
{
    struct arena *arena = cli->arena;
    const struct model_settings *settings;
    const char *state_folder;
    const char *persona;

    TRY(cli_read_model(cli, &settings, error));
    INVARIANT(settings != NULL);
    TRY(read_words(cli, OPTION_PERSONA, &persona, error));
    TRY(cli_folder(cli, OPTION_STATE_DIR, &state_folder, error));
    *out = ARENA_NEW(arena, struct model, 1);
    **out = (struct model){.settings = *settings,
                           .persona = persona,
                           .replies_folder =
                               text_format(arena, "%s/%s/replies",
                                           network_folder(arena, market->network, path_absolute(arena, state_folder)),
                                           address_format(market->account).text),
                           .http = cli->http};
    return OK;
}

static enum status read_thinkers(const struct cli *cli, const struct market *market, struct brain *out,
                                 struct error *error)
{
    enum source command = cli_source(cli, OPTION_BRAIN);
    enum source model = cli_source(cli, cli_has(cli, OPTION_MODEL) ? OPTION_MODEL : OPTION_MODEL_URL);
    bool share = command != SOURCE_NONE && model != SOURCE_NONE && cli_has(cli, OPTION_BRAIN_KINDS);

    if (command == SOURCE_NONE && model == SOURCE_NONE)
        return FAIL_HINT(error, ERR_INPUT, "MISSING_SETTING",
                         "give --brain COMMAND, or --model NAME and --model-url URL; or the same in the config file",
                         "the setting brain or model is needed: what thinks for this agent");
    if (command == model && !share)
        return FAIL_HINT(error, ERR_INPUT, "BAD_USAGE",
                         "give one of them, or list in brain_kinds the kinds of job that go to the command",
                         "there is both a brain and a model");
    if (share || command > model)
        TRY(cli_text(cli, OPTION_BRAIN, &out->command, error));
    if (share || model > command)
        TRY(open_model(cli, market, &out->model, error));
    return OK;
}

enum status cli_read_brain(const struct cli *cli, const struct market *market, struct brain *out, struct error *error)
{
    int64_t bytes_max;

    *out = (struct brain){.withheld = market->wallet.token};
    TRY(read_thinkers(cli, market, out, error));
    TRY(cli_names(cli, OPTION_TRUSTED_KERNELS, &out->trusted_kernels, error));
    for (const char *const *key = out->trusted_kernels; *key != NULL; key++)
        TRY_FIELD(checkpoint_check_key(cli->arena, *key, error), cli->values[OPTION_TRUSTED_KERNELS], error);
    TRY(cli_read_guard(cli, &out->guard, error));
    TRY(cli_names(cli, OPTION_BRAIN_KINDS, &out->command_kinds, error));
    TRY(cli_names(cli, OPTION_BRAIN_ENV, &out->passed_variables, error));
    TRY(cli_duration(cli, OPTION_BRAIN_TIMEOUT, &out->timeout_s, error));
    TRY(cli_integer(cli, OPTION_WORK_BYTES_MAX, 1, BLOB_BYTES_MAX, &bytes_max, error));
    out->work_bytes_max = (uint64_t)bytes_max;
    return OK;
}
