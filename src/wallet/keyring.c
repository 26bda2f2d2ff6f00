#include "wallet/keyring.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/document.h"
#include "codec/field.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/seal.h"

enum { NAME_BYTES_MAX = 40, OWNER_TOKEN_BYTES_MIN = 32 };

#define KEY_SUFFIX ".json"

const char *keyring_path(struct arena *arena, const char *folder, const char *name)
{
    return text_format(arena, "%s/keys/%s" KEY_SUFFIX, folder, name);
}

const char *keyring_owner_token_path(struct arena *arena, const char *folder)
{
    return path_join(arena, folder, "owner-token");
}

const char *keyring_identity_path(struct arena *arena, const char *folder)
{
    return path_join(arena, folder, "identity.json");
}

bool keyring_has(struct arena *arena, const char *folder, const char *name)
{
    return file_exists(keyring_path(arena, folder, name));
}

bool keyring_is_empty(struct arena *arena, const char *folder)
{
    const char **names;
    struct error error;

    return keyring_names(arena, folder, &names, &error) != OK && error_is(&error, "NO_WALLET");
}

bool keyring_has_passphrase(struct arena *arena, const char *folder)
{
    return !keyring_is_empty(arena, folder) || file_exists(keyring_identity_path(arena, folder));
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

enum status keyring_unlock(struct arena *arena, struct keyring keyring, const char *name, struct key **out,
                           struct error *error)
{
    const char *path = keyring_path(arena, keyring.folder, name);
    json_t *keystore;

    TRY(json_read_file(arena, path, &keystore, error));
    if (json_object_get(keystore, KEYRING_SIGNER) != NULL)
        return FAIL(error, ERR_INPUT, "KEY_NOT_HERE",
                    "the key of \"%s\" is not in this wallet, and cannot be brought here", name);
    TRY_IN(keystore_decrypt(arena, keystore, keyring.passphrase, out, error), error, "%s", path);
    return OK;
}

static enum status check_seal(const char *path, const struct secret *passphrase, struct error *error)
{
    struct arena scratch = {0};
    struct bytes unused;
    json_t *file;
    enum status status = json_read_file(&scratch, path, &file, error);

    if (status == OK && seal_open(&scratch, file, passphrase, &unused, error) != OK) {
        error_add_context(error, "%s", path);
        status = error->status;
    }
    arena_reset(&scratch);
    return status;
}

/* Under the passphrase, since a keystore need not name its address. */
static enum status prove_address(struct arena *arena, struct keyring keyring, const char *name, struct address *out,
                                 struct error *error)
{
    struct key *key = NULL;
    enum status status = keyring_unlock(arena, keyring, name, &key, error);

    if (status != OK && error_is(error, "KEY_NOT_HERE")) {
        TRY(check_seal(keyring_path(arena, keyring.folder, name), keyring.passphrase, error));
        return keyring_read_address(arena, keyring.folder, name, out, error);
    }
    TRY(status);
    *out = address_from_public_key(key_public(key));
    key_close(key);
    return OK;
}

enum status keyring_check_passphrase(struct arena *arena, struct keyring keyring, struct error *error)
{
    struct address unused;
    const char **names;

    if (!keyring_has_passphrase(arena, keyring.folder))
        return OK;
    if (keyring_is_empty(arena, keyring.folder))
        return check_seal(keyring_identity_path(arena, keyring.folder), keyring.passphrase, error);
    TRY(keyring_names(arena, keyring.folder, &names, error));
    return prove_address(arena, keyring, names[0], &unused, error);
}

enum status keyring_check_new_address(struct arena *arena, struct keyring keyring, struct address address,
                                      struct error *error)
{
    const char **names;

    if (keyring_is_empty(arena, keyring.folder))
        return keyring_check_passphrase(arena, keyring, error);
    TRY(keyring_names(arena, keyring.folder, &names, error));
    for (; *names != NULL; names++) {
        struct address other;

        TRY(prove_address(arena, keyring, *names, &other, error));
        if (address_equal(other, address))
            return FAIL(error, ERR_INPUT, "DUPLICATE_KEY",
                        "the wallet already has the key of %s, as the account \"%s\"", address_format(address).text,
                        *names);
    }
    return OK;
}

enum status keyring_store(struct arena *arena, const char *folder, const char *name, const json_t *file,
                          struct error *error)
{
    const char *token_path = keyring_owner_token_path(arena, folder);

    TRY(folder_create(path_join(arena, folder, "keys"), error));
    if (!file_exists(token_path))
        TRY(file_write_new(
            token_path, bytes_from_text(text_format(arena, "owner_%s\n", hash_format(hash_random()).text + 2)), error));
    return file_write_new(keyring_path(arena, folder, name),
                          bytes_from_text(text_format(arena, "%s\n", json_compact(arena, file))), error);
}

static enum status store_key(struct arena *arena, struct keyring keyring, const char *name, const struct key *key,
                             struct error *error)
{
    json_t *keystore;

    TRY(keystore_encrypt(arena, key, keyring.passphrase, keyring.cost, &keystore, error));
    return keyring_store(arena, keyring.folder, name, keystore, error);
}

enum status keyring_add(struct arena *arena, struct keyring keyring, const char *name, struct address *out,
                        struct error *error)
{
    TRY(keyring_check_new_name(arena, keyring.folder, name, error));
    TRY(keyring_check_passphrase(arena, keyring, error));

    struct key *key = key_open_random();
    enum status status = store_key(arena, keyring, name, key, error);
    *out = address_from_public_key(key_public(key));
    key_close(key);
    return status;
}

enum status keyring_import(struct arena *arena, struct keyring keyring, const char *name, const struct key *key,
                           struct error *error)
{
    TRY(keyring_check_new_name(arena, keyring.folder, name, error));
    TRY(keyring_check_new_address(arena, keyring, address_from_public_key(key_public(key)), error));
    return store_key(arena, keyring, name, key, error);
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
    const char *path = keyring_path(arena, folder, name);
    const char *digits;
    json_t *keystore;

    TRY(json_read_file(arena, path, &keystore, error));
    TRY_IN(field_text(field_get(field_root(arena, keystore, ""), "address"), &digits, error), error, "%s", path);
    /* A keystore leaves out the 0x. */
    return address_parse_on(FAMILY_ANY,
                            hex_has_prefix(digits) || digits[0] == 'G' ? digits : text_format(arena, "0x%s", digits),
                            out, error);
}
