/* The commands that give a wallet's folder an account whose key is elsewhere: `wallet attach`, `threshold id` and
 * `threshold keygen`. */
#include <stdio.h>

#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/passphrase.h"
#include "codec/json.h"
#include "wallet/signers.h"

static enum status read_name(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    TRY(cli_text(cli, option, out, error));
    if (!text_is_valid(bytes_from_text(*out)) || (*out)[0] == '\0')
        return FAIL_FIELD(cli->values[option], error, "it is empty, or is not UTF-8 text");
    return OK;
}

static enum status attach_pkcs11(const struct cli *cli, const char *name, json_t *result, struct error *error)
{
    struct pkcs11_place place = {.key = name};
    struct keyring keyring;
    struct pkcs11_key key;
    struct secret *pin;

    TRY(read_name(cli, OPTION_PKCS11_MODULE, &place.module, error));
    TRY(read_name(cli, OPTION_PKCS11_TOKEN, &place.token, error));
    if (cli_has(cli, OPTION_PKCS11_KEY))
        TRY(read_name(cli, OPTION_PKCS11_KEY, &place.key, error));
    place.module = text_from_bytes(cli->arena, bytes_from_text(path_absolute(cli->arena, place.module)));
    TRY(passphrase_open_keyring(cli, &keyring, error));
    TRY(passphrase_of_token(cli, &pin, error));
    secret_close_with(cli->arena, pin);
    place.pin = secret_bytes(pin);
    TRY(signers_attach_pkcs11(cli->arena, keyring, name, place, &key, error));
    INVARIANT(json_object_update(result, json_make(cli->arena, "{ss ss sb sb}", "address",
                                                   address_format(key.address).text, "signer", "pkcs11", "key_is_new",
                                                   key.is_new, "extractable", key.is_extractable)) == 0);
    return OK;
}

static enum status attach_remote(const struct cli *cli, const char *name, json_t *result, struct error *error)
{
    struct address address = {0};
    struct remote_place place;
    struct keyring keyring;

    TRY(cli_url(cli, OPTION_SIGNER_URL, &place.url, error));
    TRY(cli_optional_token(cli, OPTION_SIGNER_TOKEN, &place.bearer, error));
    if (cli_has(cli, OPTION_ADDRESS))
        TRY(cli_address(cli, OPTION_ADDRESS, &address, error));
    TRY(passphrase_open_keyring(cli, &keyring, error));
    TRY(signers_attach_remote(cli->arena, keyring, name, cli->http, place, &address, error));
    json_put(result, "address", json_make(cli->arena, "s", address_format(address).text));
    json_put(result, "signer", json_make(cli->arena, "s", "remote"));
    return OK;
}

static void show_attached(struct field result)
{
    if (json_is_true(field_get(result, "key_is_new").value))
        (void)printf("The token had no key of that label, and has made one. It has the only copy.\n");
    if (json_is_true(field_get(result, "extractable").value))
        (void)printf("This key may have been outside the token, or may leave it.\n");
    (void)printf("The account \"%s\" is %s. A wallet that is running has it once it is restarted.\n",
                 shown(result, "account"), shown(result, "address"));
}

enum status run_wallet_attach(struct cli *cli, struct error *error)
{
    bool is_pkcs11 = cli_has(cli, OPTION_PKCS11_MODULE);
    const char *name = "main";
    const char *folder;

    if (is_pkcs11 ? cli_source(cli, OPTION_SIGNER_URL) == SOURCE_FLAG : !cli_has(cli, OPTION_SIGNER_URL))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give either --pkcs11-module or --signer-url");
    if (cli_has(cli, OPTION_ACCOUNT))
        TRY(cli_text(cli, OPTION_ACCOUNT, &name, error));
    TRY(cli_folder(cli, OPTION_WALLET_DIR, &folder, error));
    TRY(keyring_check_new_name(cli->arena, folder, name, error));

    json_t *result = json_make(cli->arena, "{ss}", "account", name);
    TRY(is_pkcs11 ? attach_pkcs11(cli, name, result, error) : attach_remote(cli, name, result, error));
    cli_print(cli, result, show_attached);
    return OK;
}

static void show_id(struct field result)
{
    (void)printf("%s\n", shown(result, "id"));
}

enum status run_threshold_id(struct cli *cli, struct error *error)
{
    struct identity identity;
    struct keyring keyring;

    TRY(passphrase_open_keyring(cli, &keyring, error));
    TRY(signers_identity(cli->arena, keyring, true, &identity, error));
    cli_print(cli, json_make(cli->arena, "{ss}", "id", hash_format(identity.id).text), show_id);
    return OK;
}

static void show_generated(struct field result)
{
    struct field accounts = field_get(result, "accounts");

    for (size_t i = 0; i < json_array_size(accounts.value); i++)
        (void)printf("The account \"%s\" is %s.\n", shown(field_at(accounts, i), "account"),
                     shown(field_at(accounts, i), "address"));
    (void)printf("Any 2 of the %zu parties can sign. See that each shows the same, and back up each one's folder.\n",
                 json_array_size(field_get(result, "parties").value));
}

static enum status read_ceremony(const struct cli *cli, struct ceremony *out, struct error *error)
{
    static const char *const usual[] = {"main", NULL};
    struct field parties;

    out->listens = !cli_has(cli, OPTION_LINK_TO);
    if (!out->listens && cli_source(cli, OPTION_LINK_LISTEN) == SOURCE_FLAG)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give either --link-listen or --link-to");
    TRY(cli_text(cli, out->listens ? OPTION_LINK_LISTEN : OPTION_LINK_TO, &out->address, error));
    TRY(cli_value(cli, OPTION_PARTIES, &parties, error));
    out->names = usual;
    return cli_has(cli, OPTION_ACCOUNTS) ? cli_names(cli, OPTION_ACCOUNTS, &out->names, error) : OK;
}

enum status run_threshold_keygen(struct cli *cli, struct error *error)
{
    struct address addresses[CEREMONY_KEYS_MAX];
    struct arena *arena = cli->arena;
    struct ceremony ceremony = {0};
    struct keyring keyring;

    TRY(read_ceremony(cli, &ceremony, error));
    TRY(passphrase_open_keyring(cli, &keyring, error));
    TRY(signers_identity(arena, keyring, false, &ceremony.own, error));
    TRY(parties_read(cli->values[OPTION_PARTIES], ceremony.own.id, &ceremony.parties, error));
    stop_on_signals();
    TRY(signers_generate(keyring, ceremony, addresses, error));

    json_t *accounts = json_make(arena, "[]");
    for (size_t i = 0; ceremony.names[i] != NULL; i++)
        json_push(accounts, json_make(arena, "{ss ss}", "account", ceremony.names[i], "address",
                                      address_format(addresses[i]).text));
    cli_print(cli,
              json_make(arena, "{sO sO}", "accounts", accounts, "parties", parties_to_json(arena, &ceremony.parties)),
              show_generated);
    return OK;
}
