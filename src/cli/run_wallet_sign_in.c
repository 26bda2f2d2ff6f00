/* `tallyrod wallet sign-in`. It starts no browser, since other users can read a program's arguments. */
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "codec/json.h"
#include "wallet/passes.h"

static void show_link(struct field result)
{
    log_progress("Open this within %d minutes. It works once.", SIGN_IN_CODE_LIFE_S / 60);
    printf("%s\n", text_printable(result.arena, json_string_value(field_get(result, "url").value)));
}

enum status run_wallet_sign_in(struct cli *cli, struct error *error)
{
    struct wallet_client owner;
    const char *expires_at;
    const char *code;
    json_t *reply;

    TRY(connect_owner(cli, &owner, error));
    TRY(wallet_client_request(owner, cli->arena, "POST", "/sign-in-codes", json_make(cli->arena, "{}"), &reply, error));

    struct field issued = field_root(cli->arena, reply, "the wallet's reply");
    TRY(field_text(field_get(issued, "code"), &code, error));
    TRY(field_text(field_get(issued, "expires_at"), &expires_at, error));
    cli_print(cli,
              json_make(cli->arena, "{ss ss}", "url", text_format(cli->arena, "%s/#/sign-in/%s", owner.url, code),
                        "expires_at", expires_at),
              show_link);
    return OK;
}
