/* Where a command gets a passphrase. The caller closes it. One that `is_new` is asked for twice. */
#ifndef TALLYROD_CLI_PASSPHRASE_H
#define TALLYROD_CLI_PASSPHRASE_H

#include "cli/cli.h"
#include "wallet/keyring.h"

/* From --passphrase-file, or else the systemd credential tallyrod-passphrase, or else the terminal. */
MUST_USE enum status passphrase_of_wallet(const struct cli *cli, bool is_new, struct secret **out, struct error *error);
/* The wallet's folder with that, which is new if the folder has none. The cli's arena wipes it. */
MUST_USE enum status passphrase_open_keyring(const struct cli *cli, struct keyring *out, struct error *error);
/* A PKCS#11 token's PIN: from --pin-file, or else the terminal. */
MUST_USE enum status passphrase_of_token(const struct cli *cli, struct secret **out, struct error *error);
/* From --keystore-passphrase-file, or else the terminal. */
MUST_USE enum status passphrase_of_keystore(const struct cli *cli, bool is_new, struct secret **out,
                                            struct error *error);

#endif
