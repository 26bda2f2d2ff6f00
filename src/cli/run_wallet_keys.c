/* The wallet commands that work on its folder, with no wallet running: init, import and export. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/passphrase.h"
#include "codec/document.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "wallet/signers.h"

/* A key with a few digits lost in pasting is still a secret. */
enum { KEY_LIKE_DIGITS_MIN = 48 };

#define RAW_KEY_HINT "give a raw key on standard input, with no FILE"

struct place {
    const char *folder;
    const char *name;
};

static enum status read_place(const struct cli *cli, struct place *out, struct error *error)
{
    TRY(cli_folder(cli, OPTION_WALLET_DIR, &out->folder, error));
    out->name = "main";
    return cli_has(cli, OPTION_ACCOUNT) ? cli_text(cli, OPTION_ACCOUNT, &out->name, error) : OK;
}

static json_t *describe(struct arena *arena, struct place place, struct address address)
{
    return json_make(arena, "{ss ss ss}", "account", place.name, "address", address_format(address).text, "wallet_dir",
                     text_from_bytes(arena, bytes_from_text(place.folder)));
}

static void show_made(struct field result)
{
    (void)printf("The account \"%s\" is %s.\nBack up %s and its passphrase: there is no other copy of the key.\n",
                 shown(result, "account"), shown(result, "address"), shown(result, "wallet_dir"));
}

enum status run_wallet_init(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    struct keyring keyring;
    struct address address;
    enum family family;
    struct place place;

    TRY(cli_family(cli, &family, error));
    TRY(read_place(cli, &place, error));
    TRY(keyring_check_new_name(arena, place.folder, place.name, error));
    TRY(passphrase_open_keyring(cli, &keyring, error));
    TRY((family == FAMILY_STELLAR ? signers_add_stellar : keyring_add)(arena, keyring, place.name, &address, error));
    cli_print(cli, describe(arena, place, address), show_made);
    return OK;
}

static enum status read_raw_key(const struct cli *cli, struct key **out, struct error *error)
{
    struct secret *text;

    if (cli_has(cli, OPTION_KEYSTORE_PASSPHRASE_FILE))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "--keystore-passphrase-file needs a keystore's FILE");
    TRY(isatty(STDIN_FILENO) ? secret_open_prompt("The private key: ", &text, error) : secret_open_input(&text, error));

    enum status status = key_open_hex(text, out, error);
    secret_close(text);
    return status;
}

static bool looks_like_key(const char *text)
{
    const char *digits = hex_has_prefix(text) ? text + strlen("0x") : text;

    return strspn(digits, "0123456789abcdefABCDEF") >= KEY_LIKE_DIGITS_MIN;
}

/* A raw key, as the argument or in the file, must not be repeated in an error. */
static enum status read_keystore(const struct cli *cli, const char *path, struct key **out, struct error *error)
{
    struct secret *passphrase;
    const char *text;
    json_t *keystore;

    if (looks_like_key(path) && !file_exists(path))
        return FAIL_HINT(error, ERR_INPUT, "BAD_USAGE", RAW_KEY_HINT,
                         "a secret is never an argument, which any user here could read");
    TRY(document_read(cli->arena, path, &text, error));
    if (text[strspn(text, " \t\n")] != '{')
        return FAIL_HINT(error, ERR_INPUT, "BAD_JSON", RAW_KEY_HINT, "%s is no keystore, which is a JSON object", path);
    TRY_IN(json_parse(cli->arena, bytes_from_text(text), &keystore, error), error, "%s", path);
    TRY(passphrase_of_keystore(cli, false, &passphrase, error));

    enum status status = keystore_decrypt(cli->arena, keystore, passphrase, out, error);
    secret_close(passphrase);
    TRY_IN(status, error, "%s", path);
    return OK;
}

static enum status add_key(const struct cli *cli, struct place place, const struct key *key, struct error *error)
{
    struct keyring keyring;

    TRY(passphrase_open_keyring(cli, &keyring, error));
    return keyring_import(cli->arena, keyring, place.name, key, error);
}

static void show_imported(struct field result)
{
    (void)printf("The account \"%s\" is %s. A wallet that is running has it once it is restarted.\n"
                 "No Pact limits what other copies of the key can spend.\n",
                 shown(result, "account"), shown(result, "address"));
}

enum status run_wallet_import(struct cli *cli, struct error *error)
{
    const char *path = cli->arguments[0];
    struct place place;
    struct key *key;

    TRY(read_place(cli, &place, error));
    TRY(keyring_check_new_name(cli->arena, place.folder, place.name, error));
    TRY(path == NULL || text_equal(path, "-") ? read_raw_key(cli, &key, error) : read_keystore(cli, path, &key, error));

    struct address address = address_from_public_key(key_public(key));
    enum status status = add_key(cli, place, key, error);
    key_close(key);
    TRY(status);
    cli_print(cli, describe(cli->arena, place, address), show_imported);
    return OK;
}

static enum status unlock(const struct cli *cli, struct place place, struct key **out, struct error *error)
{
    struct keyring keyring;
    const char **names;

    TRY(keyring_check_name(place.name, error));
    TRY(keyring_names(cli->arena, place.folder, &names, error));
    if (!keyring_has(cli->arena, place.folder, place.name)) {
        error_set(error, ERR_INPUT, "UNKNOWN_ACCOUNT", "the wallet in %s has no account \"%s\"", place.folder,
                  place.name);
        error_set_hint(error, "name one, such as --account %s", names[0]);
        return ERR_INPUT;
    }
    TRY(passphrase_open_keyring(cli, &keyring, error));
    return keyring_unlock(cli->arena, keyring, place.name, out, error);
}

static enum status seal(const struct cli *cli, const struct key *key, json_t **out, struct error *error)
{
    struct secret *passphrase;

    TRY(passphrase_of_keystore(cli, true, &passphrase, error));

    enum status status = keystore_encrypt(cli->arena, key, passphrase, KEYSTORE_STANDARD, out, error);
    secret_close(passphrase);
    return status;
}

static void show_exported(struct field result)
{
    (void)printf("Wrote the key of \"%s\", %s, to %s.\nNo Pact limits whoever has that file and its passphrase.\n",
                 shown(result, "account"), shown(result, "address"), shown(result, "file"));
}

enum status run_wallet_export(struct cli *cli, struct error *error)
{
    const char *path = cli->arguments[0];
    bool to_output = text_equal(path, "-");
    struct arena *arena = cli->arena;
    struct place place;
    json_t *keystore;
    struct key *key;

    TRY(read_place(cli, &place, error));
    if (!to_output && file_exists(path))
        return FAIL(error, ERR_INPUT, "FILE_EXISTS", "%s exists, and could be another key's only copy", path);
    TRY(unlock(cli, place, &key, error));

    json_t *result = describe(arena, place, address_from_public_key(key_public(key)));
    enum status status = seal(cli, key, &keystore, error);
    key_close(key);
    TRY(status);
    if (to_output) {
        cli_print_json(cli, keystore);
        return OK;
    }
    TRY(file_write_new(path, bytes_from_text(text_format(arena, "%s\n", json_compact(arena, keystore))), error));
    json_put(result, "file", json_make(arena, "s", text_from_bytes(arena, bytes_from_text(path))));
    cli_print(cli, result, show_exported);
    return OK;
}
