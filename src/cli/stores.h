/* The settings of the public blob stores and of the outbound guard, which docs/storage.md describes. */
#ifndef TALLYROD_CLI_STORES_H
#define TALLYROD_CLI_STORES_H

#include "blob/stores.h"
#include "cli/cli.h"

/* They last as long as the command's arena. Nothing is contacted, so a store that is down does not stop a start. */
MUST_USE enum status cli_open_stores(const struct cli *cli, const struct blob_stores **out, struct error *error);
/* It leaves `out` alone if nothing is allowed. */
MUST_USE enum status cli_read_guard(const struct cli *cli, struct http_guard *out, struct error *error);

#endif
