#include "wallet/keyring.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/document.h"
#include "codec/field.h"
#include "codec/hex.h"
#include "codec/json.h"

enum { NAME_BYTES_MAX = 40, OWNER_TOKEN_BYTES_MIN = 32 };

#define KEY_SUFFIX ".json"

static const char *key_path(struct arena *arena, const char *folder, const char *name)
{
    return text_format(arena, "%s/keys/%s" KEY_SUFFIX, folder, name);
}

const char *keyring_owner_token_path(struct arena *arena, const char *folder)
{
    return path_join(arena, folder, "owner-token");
}

bool keyring_has(struct arena *arena, const char *folder, const char *name)
{
    return file_exists(key_path(arena, folder, name));
}

bool keyring_is_empty(struct arena *arena, const char *folder)
{
    const char **names;
    struct error error;

    return keyring_names(arena, folder, &names, &error) != OK && error_is(&error, "NO_WALLET");
}

enum status keyring_check_name(const char *name, struct error *error)
{
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");

    if (length == 0 || length > NAME_BYTES_MAX || name[length] != '\0')
        return FAIL(error, ERR_INPUT, "BAD_ACCOUNT_NAME",
                    "\"%s\" is no name for an account: use up to %d lower-case letters, digits, - and _", name,
                    NAME_BYTES_MAX);
    return OK;
}

enum status keyring_check_new_name(struct arena *arena, const char *folder, const char *name, struct error *error)
{
    TRY(keyring_check_name(name, error));
    if (keyring_has(arena, folder, name))
        return FAIL_HINT(error, ERR_INPUT, "ACCOUNT_EXISTS", "name another with --account",
                         "the wallet in %s already has an account \"%s\"", folder, name);
    return OK;
}

enum status keyring_names(struct arena *arena, const char *folder, const char ***out, struct error *error)
{
    const char *keys = path_join(arena, folder, "keys");
    const char **files = ARENA_NEW(arena, const char *, 1);
    size_t count = 0;

    if (file_exists(keys))
        TRY(folder_list(arena, keys, &files, error));
    for (size_t i = 0; files[i] != NULL; i++) {
        const char *suffix = strrchr(files[i], '.');

        if (suffix != NULL && text_equal(suffix, KEY_SUFFIX))
            files[count++] =
                text_from_bytes(arena, (struct bytes){(const uint8_t *)files[i], (size_t)(suffix - files[i])});
    }
    files[count] = NULL;
    *out = files;
    if (count == 0)
        return FAIL_HINT(error, ERR_INPUT, "NO_WALLET", "make one with `tallyrod wallet init`",
                         "there is no wallet in %s", folder);
    return OK;
}

enum status keyring_unlock(struct arena *arena, const char *folder, const char *name, const struct secret *passphrase,
                           struct key **out, struct error *error)
{
    const char *path = key_path(arena, folder, name);
    json_t *keystore;

    TRY(json_read_file(arena, path, &keystore, error));
    TRY_IN(keystore_decrypt(arena, keystore, passphrase, out, error), error, "%s", path);
    return OK;
}

/* A key under a mistyped passphrase would keep the whole wallet from starting. */
static enum status check_passphrase(struct arena *arena, const char *folder, const struct secret *passphrase,
                                    struct error *error)
{
    const char **names;
    struct key *key;

    if (keyring_is_empty(arena, folder))
        return OK;
    TRY(keyring_names(arena, folder, &names, error));
    TRY(keyring_unlock(arena, folder, names[0], passphrase, &key, error));
    key_close(key);
    return OK;
}

static enum status store(struct arena *arena, const char *folder, const char *name, const struct key *key,
                         const struct secret *passphrase, enum keystore_cost cost, struct error *error)
{
    const char *token_path = keyring_owner_token_path(arena, folder);
    json_t *keystore;

    TRY(folder_create(path_join(arena, folder, "keys"), error));
    if (!file_exists(token_path))
        TRY(file_write_new(
            token_path, bytes_from_text(text_format(arena, "owner_%s\n", hash_format(hash_random()).text + 2)), error));
    TRY(keystore_encrypt(arena, key, passphrase, cost, &keystore, error));
    return file_write_new(key_path(arena, folder, name),
                          bytes_from_text(text_format(arena, "%s\n", json_compact(arena, keystore))), error);
}

enum status keyring_add(struct arena *arena, const char *folder, const char *name, const struct secret *passphrase,
                        enum keystore_cost cost, struct address *out, struct error *error)
{
    TRY(keyring_check_new_name(arena, folder, name, error));
    TRY(check_passphrase(arena, folder, passphrase, error));

    struct key *key = key_open_random();
    enum status status = store(arena, folder, name, key, passphrase, cost, error);
    *out = address_from_public_key(key_public(key));
    key_close(key);
    return status;
}

/* Each is unlocked, since a keystore need not name its address. That also proves the passphrase. */
static enum status check_new_key(struct arena *arena, const char *folder, struct address address,
                                 const struct secret *passphrase, struct error *error)
{
    const char **names;

    if (keyring_is_empty(arena, folder))
        return OK;
    TRY(keyring_names(arena, folder, &names, error));
    for (size_t i = 0; names[i] != NULL; i++) {
        struct key *key;

        TRY(keyring_unlock(arena, folder, names[i], passphrase, &key, error));
        bool is_same = address_equal(address_from_public_key(key_public(key)), address);
        key_close(key);
        if (is_same)
            return FAIL(error, ERR_INPUT, "DUPLICATE_KEY",
                        "the wallet already has the key of %s, as the account \"%s\"", address_format(address).text,
                        names[i]);
    }
    return OK;
}

enum status keyring_import(struct arena *arena, const char *folder, const char *name, const struct key *key,
                           const struct secret *passphrase, struct error *error)
{
    TRY(keyring_check_new_name(arena, folder, name, error));
    TRY(check_new_key(arena, folder, address_from_public_key(key_public(key)), passphrase, error));
    return store(arena, folder, name, key, passphrase, KEYSTORE_STANDARD, error);
}

enum status keyring_read_owner_token(struct arena *arena, const char *folder, const char **out, struct error *error)
{
    const char *path = keyring_owner_token_path(arena, folder);

    TRY(document_read(arena, path, out, error));
    *out = text_trim(arena, *out);
    if (strlen(*out) < OWNER_TOKEN_BYTES_MIN)
        return FAIL(error, ERR_INPUT, "WEAK_OWNER_TOKEN", "%s must hold a token of at least %d characters", path,
                    OWNER_TOKEN_BYTES_MIN);
    return OK;
}

enum status keyring_read_address(struct arena *arena, const char *folder, const char *name, struct address *out,
                                 struct error *error)
{
    const char *path = key_path(arena, folder, name);
    const char *digits;
    json_t *keystore;

    TRY(json_read_file(arena, path, &keystore, error));
    TRY_IN(field_text(field_get(field_root(arena, keystore, ""), "address"), &digits, error), error, "%s", path);
    return address_parse(hex_has_prefix(digits) ? digits : text_format(arena, "0x%s", digits), out, error);
}
