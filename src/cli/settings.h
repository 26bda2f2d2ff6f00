/* Where the options' values come from: flags, then TALLYROD_ variables, then a config file. */
#ifndef TALLYROD_CLI_SETTINGS_H
#define TALLYROD_CLI_SETTINGS_H

#include "cli/cli.h"

/* Takes the flags, wherever they stand, and leaves the other words in `arguments`. */
MUST_USE enum status settings_read_flags(struct cli *cli, int count, char *const *words, struct error *error);

/* Fills in the settings that no flag gave. The config file is --config's, --as's, or the user's default one. Unless
 * that last names a network or a wallet, the rest comes from the config of `local_name` on a running local chain. */
MUST_USE enum status settings_complete(struct cli *cli, const char *local_name, struct error *error);
/* A value from elsewhere: an answer, or an argument of the library's. */
void settings_give(struct cli *cli, enum option option, const char *text);

#endif
