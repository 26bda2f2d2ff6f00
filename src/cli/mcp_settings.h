/* What the commands that serve MCP have in common. */
#ifndef TALLYROD_CLI_MCP_SETTINGS_H
#define TALLYROD_CLI_MCP_SETTINGS_H

#include "cli/cli.h"
#include "mcp/files.h"
#include "mcp/toolbox.h"

/* It leaves `out` alone if no folder is given. */
MUST_USE enum status cli_read_files(const struct cli *cli, struct files *out, struct error *error);
/* Over HTTP with --listen, and otherwise over stdio. */
MUST_USE enum status cli_serve_mcp(struct cli *cli, struct toolbox toolbox, struct error *error);

#endif
