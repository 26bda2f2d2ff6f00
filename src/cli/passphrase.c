#include "cli/passphrase.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"

#define CREDENTIAL_NAME "tallyrod-passphrase"

static enum status confirm(const struct secret *first, struct error *error)
{
    struct secret *again;

    TRY(secret_open_prompt("The same again: ", &again, error));
    bool is_same = bytes_equal(secret_bytes(first), secret_bytes(again));
    secret_close(again);
    if (!is_same)
        return FAIL(error, ERR_INPUT, "PASSPHRASES_DIFFER", "the two passphrases differ, so nothing was made");
    return OK;
}

static enum status read_or_ask(const struct cli *cli, enum option option, const char *whose, bool is_new,
                               struct secret **out, struct error *error)
{
    const char *path;

    TRY(cli_optional_text(cli, option, &path, error));
    if (path != NULL)
        return secret_open_file(path, out, error);

    const char *prompt = is_new ? text_format(cli->arena, "A passphrase for the new %s: ", whose)
                                : text_format(cli->arena, "The %s's passphrase: ", whose);
    enum status status = secret_open_prompt(prompt, out, error);
    if (status != OK && error_is(error, "NO_TERMINAL"))
        error_set_hint(error, "put the %s's passphrase in a file, and give --%s", whose, OPTIONS[option].name);
    TRY(status);
    status = is_new ? confirm(*out, error) : OK;
    if (status != OK)
        secret_close(*out);
    return status;
}

enum status passphrase_of_wallet(const struct cli *cli, bool is_new, struct secret **out, struct error *error)
{
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");

    if (!cli_has(cli, OPTION_PASSPHRASE_FILE) && credentials != NULL && credentials[0] == '/') {
        const char *path = path_join(cli->arena, credentials, CREDENTIAL_NAME);

        if (file_exists(path))
            return secret_open_file(path, out, error);
    }
    return read_or_ask(cli, OPTION_PASSPHRASE_FILE, "wallet", is_new, out, error);
}

enum status passphrase_of_keystore(const struct cli *cli, bool is_new, struct secret **out, struct error *error)
{
    return read_or_ask(cli, OPTION_KEYSTORE_PASSPHRASE_FILE, "keystore", is_new, out, error);
}

enum status passphrase_open_keyring(const struct cli *cli, struct keyring *out, struct error *error)
{
    struct secret *passphrase;

    *out = (struct keyring){.cost = KEYSTORE_STANDARD};
    TRY(cli_folder(cli, OPTION_WALLET_DIR, &out->folder, error));
    TRY(passphrase_of_wallet(cli, !keyring_has_passphrase(cli->arena, out->folder), &passphrase, error));
    secret_close_with(cli->arena, passphrase);
    out->passphrase = passphrase;
    return OK;
}

enum status passphrase_of_token(const struct cli *cli, struct secret **out, struct error *error)
{
    const char *path;

    TRY(cli_optional_text(cli, OPTION_PIN_FILE, &path, error));

    enum status status =
        path != NULL ? secret_open_file(path, out, error) : secret_open_prompt("The token's PIN: ", out, error);
    if (status != OK && error_is(error, "NO_TERMINAL"))
        error_set_hint(error, "put the token's PIN in a file, and give --pin-file");
    return status;
}
