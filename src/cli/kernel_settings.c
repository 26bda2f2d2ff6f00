#include "cli/kernel_settings.h"

#include "base/file.h"
#include "base/text.h"
#include "crypto/checkpoint.h"
#include "kernel/kernel.h"

/* A folder that is named outranks a config file's kernel, or its tokens would go to the wrong one. */
static bool is_set(const struct cli *cli, enum option option)
{
    return cli_has(cli, option) && cli_source(cli, option) >= cli_source(cli, OPTION_EVIDENCE_DIR);
}

/* NULL if the folder has no such file. Nor is it read if a URL that outranks it names some other kernel. */
static enum status read_from_folder(const struct cli *cli, const char *file, const char **out, struct error *error)
{
    const char *folder;

    *out = NULL;
    if (cli_source(cli, OPTION_EVIDENCE_URL) > cli_source(cli, OPTION_EVIDENCE_DIR))
        return OK;
    TRY(cli_folder(cli, OPTION_EVIDENCE_DIR, &folder, error));
    return file_exists(path_join(cli->arena, folder, file)) ? kernel_read_line(cli->arena, folder, file, out, error)
                                                            : OK;
}

static enum status find_key(const struct cli *cli, const char **out, struct error *error)
{
    if (!is_set(cli, OPTION_EVIDENCE_KEY))
        return read_from_folder(cli, KERNEL_KEY_FILE, out, error);
    TRY(cli_optional_token(cli, OPTION_EVIDENCE_KEY, out, error));
    if (*out != NULL)
        TRY_FIELD(checkpoint_check_key(cli->arena, *out, error), cli->values[OPTION_EVIDENCE_KEY], error);
    return OK;
}

enum status cli_kernel_key(const struct cli *cli, const char **out, struct error *error)
{
    TRY(find_key(cli, out, error));
    if (*out == NULL)
        return FAIL_HINT(error, ERR_INPUT, "MISSING_SETTING",
                         "give --evidence-key: it is in the job's specification, and in the kernel's " KERNEL_KEY_FILE,
                         "a receipt proves nothing without the key of a kernel that you trust");
    return OK;
}

enum status connect_kernel(const struct cli *cli, enum kernel_role role, struct kernel_client *out, struct error *error)
{
    *out = (struct kernel_client){.http = cli->http};
    if (is_set(cli, OPTION_EVIDENCE_URL))
        TRY(cli_url(cli, OPTION_EVIDENCE_URL, &out->url, error));
    else
        TRY(read_from_folder(cli, KERNEL_URL_FILE, &out->url, error));
    if (out->url == NULL)
        return FAIL_HINT(error, ERR_UNREACHABLE, "NO_KERNEL",
                         "start one with `tallyrod evidence serve`, or give --evidence-dir or --evidence-url",
                         "no evidence kernel is known");
    if (is_set(cli, OPTION_EVIDENCE_TOKEN))
        TRY(cli_optional_token(cli, OPTION_EVIDENCE_TOKEN, &out->token, error));
    else
        TRY(read_from_folder(cli, role == AS_KERNEL_OWNER ? KERNEL_OWNER_TOKEN_FILE : KERNEL_AGENT_TOKEN_FILE,
                             &out->token, error));
    TRY(find_key(cli, &out->key, error));
    return kernel_learn_key(out, cli->arena, error);
}
