/* From settings to the network, the market and the wallet. */
#ifndef TALLYROD_CLI_CONNECT_H
#define TALLYROD_CLI_CONNECT_H

#include "buyer/buyer.h"
#include "cli/cli.h"
#include "market/market.h"

/* It lasts as long as the arena. */
MUST_USE enum status connect_network(const struct cli *cli, const struct network **out, struct error *error);
MUST_USE enum status connect_reader(const struct cli *cli, struct market *out, struct error *error);
/* Under the Pact token; or with --account, as the next does. */
MUST_USE enum status connect_agent(const struct cli *cli, struct market *out, struct error *error);
/* As one of the wallet's accounts, by the owner's token and under no Pact. */
MUST_USE enum status connect_account(const struct cli *cli, const char *name, struct market *out, struct error *error);
MUST_USE enum status connect_owner(const struct cli *cli, struct wallet_client *out, struct error *error);
/* The state folder, and any PostgreSQL. */
MUST_USE enum status connect_home(const struct cli *cli, struct db_home *out, struct error *error);
/* Under the Pact token, with its records in the state folder. */
MUST_USE enum status connect_buyer(const struct cli *cli, struct buyer *out, struct error *error);
MUST_USE enum status connect_fee_ceiling(const struct cli *cli, struct amount *out, struct error *error);

#endif
