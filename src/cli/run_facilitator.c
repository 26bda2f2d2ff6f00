/* `tallyrod facilitator`. */
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/front.h"
#include "pay/facilitator.h"

enum { PAYEES_MAX = 10000 };

enum { WAIT_S_MAX = 60 }; /* the official seller gives up after 90 seconds */

enum status run_facilitator(struct cli *cli, struct error *error)
{
    struct http_front front;
    struct settler *settler = ARENA_NEW(cli->arena, struct settler, 1);
    struct market market;
    const char *folder;

    TRY(cli_read_front(cli, "127.0.0.1:8404", &front, error));
    TRY(cli_duration(cli, OPTION_SETTLE_WAIT, &settler->wait_s, error));
    if (settler->wait_s > WAIT_S_MAX)
        return FAIL_FIELD(cli->values[OPTION_SETTLE_WAIT], error, "is over the limit of %d seconds", WAIT_S_MAX);
    TRY(cli_folder(cli, OPTION_STATE_DIR, &folder, error));
    TRY(connect_agent(cli, &market, error));
    if (cli_has(cli, OPTION_PAYEES)) {
        TRY(field_addresses_on(market.network->family, cli->values[OPTION_PAYEES], PAYEES_MAX, &settler->payees,
                               error));
        if (settler->payees.count == 0)
            return FAIL_FIELD(cli->values[OPTION_PAYEES], error, "is empty; leave it out to serve every payee");
    }

    settler->network = market.network;
    settler->chain = market.chain;
    settler->wallet = market.wallet;
    settler->account = market.account;
    TRY(settler_open(settler, cli->arena, folder, error));
    return facilitator_serve(settler, cli->arena, front, error);
}
