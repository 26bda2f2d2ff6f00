#include "cli/mcp_settings.h"
#include "cli/front.h"

/* What holds a secret, or decides where money goes. The usual places count even if this server uses others. */
static const char *const *list_private_paths(const struct cli *cli)
{
    static const enum option named[] = {OPTION_CONFIG, OPTION_NETWORK,         OPTION_WALLET_DIR,   OPTION_STATE_DIR,
                                        OPTION_DIR,    OPTION_PASSPHRASE_FILE, OPTION_EVIDENCE_DIR, OPTION_RULES};
    const char *usual[] = {xdg_path(cli->arena, "XDG_CONFIG_HOME", ".config", "config.json"),
                           xdg_path(cli->arena, "XDG_DATA_HOME", ".local/share", "wallet"),
                           xdg_path(cli->arena, "XDG_DATA_HOME", ".local/share", "evidence"),
                           xdg_path(cli->arena, "XDG_STATE_HOME", ".local/state", "state"),
                           xdg_path(cli->arena, "XDG_STATE_HOME", ".local/state", "dev")};
    const char **paths = ARENA_NEW(cli->arena, const char *, COUNT_OF(named) + COUNT_OF(usual) + 1);
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (json_is_string(cli->values[named[i]].value))
            paths[count++] = json_string_value(cli->values[named[i]].value);
    }
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        if (usual[i] != NULL)
            paths[count++] = usual[i];
    }
    return paths;
}

enum status cli_read_files(const struct cli *cli, struct files *out, struct error *error)
{
    const char *folder;

    TRY(cli_optional_text(cli, OPTION_FILES_DIR, &folder, error));
    if (folder != NULL)
        TRY_IN(files_open(cli->arena, folder, list_private_paths(cli), out, error), error, "%s",
               cli->values[OPTION_FILES_DIR].path);
    return OK;
}

enum status cli_serve_mcp(struct cli *cli, struct toolbox toolbox, struct error *error)
{
    struct mcp_listener listener = {0};

    if (!cli_has(cli, OPTION_LISTEN)) {
        /* Standard output is the protocol's, even with --json. */
        cli->has_printed = true;
        return mcp_serve_stdio(&toolbox, error);
    }
    TRY(cli_read_front(cli, NULL, &listener.front, error));
    TRY(cli_optional_token(cli, OPTION_MCP_TOKEN, &listener.token, error));
    return mcp_serve_http(cli->arena, &toolbox, listener, error);
}
