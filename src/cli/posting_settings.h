/* The settings that say on what terms a job is posted. */
#ifndef TALLYROD_CLI_POSTING_SETTINGS_H
#define TALLYROD_CLI_POSTING_SETTINGS_H

#include "cli/cli.h"
#include "market/post.h"

/* The committee, the arbiter and the windows. */
MUST_USE enum status cli_read_posting_terms(const struct cli *cli, const struct network *network, struct posting *out,
                                            struct error *error);
/* Reads a whole posting, connects as its client, and checks its arbiter. */
MUST_USE enum status cli_prepare_posting(const struct cli *cli, struct market *out_market, struct posting *out,
                                         struct error *error);

#endif
