/* The settings that every server has. */
#ifndef TALLYROD_CLI_FRONT_H
#define TALLYROD_CLI_FRONT_H

#include "cli/cli.h"
#include "http/server.h"

/* `usual_listen` is for when there is no setting. */
MUST_USE enum status cli_read_front(const struct cli *cli, const char *usual_listen, struct http_front *out,
                                    struct error *error);

#endif
