#include "wallet/signers.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "crypto/seal.h"
#include "evm/field.h"

enum { FORMAT = 1 };
enum kind { THRESHOLD, PKCS11, REMOTE, STELLAR };

static const char *const KINDS[] = {
    [THRESHOLD] = "threshold", [PKCS11] = "pkcs11", [REMOTE] = "remote", [STELLAR] = "stellar", NULL};

static json_t *start_file(struct arena *arena, enum kind kind, struct address address)
{
    return json_make(arena, "{si ss ss}", "format", FORMAT, KEYRING_SIGNER, KINDS[kind], "address",
                     address_format(address).text);
}

static enum status check_format(struct field file, struct error *error)
{
    int64_t format;

    TRY(field_integer(field_get(file, "format"), 1, INT32_MAX, &format, error));
    return format > FORMAT ? FAIL_FIELD(file, error, "it was written by a later version of tallyrod") : OK;
}

static enum status open_threshold(struct field file, struct hub *hub, struct share *share, struct signer *out,
                                  struct error *error)
{
    if (hub == NULL)
        return FAIL_HINT(error, ERR_INPUT, "THRESHOLD_ACCOUNT", "use another account",
                         "a threshold account signs only through a wallet that is serving");
    TRY(parties_read(field_get(file, "parties"), (struct hash){0}, &share->parties, error));
    *out = hub_signer(hub, share);
    return OK;
}

static enum status open_pkcs11(struct field file, struct address address, struct bytes pin, struct signer *out,
                               struct error *error)
{
    struct pkcs11_place place = {.pin = pin};

    TRY(field_text(field_get(file, "module"), &place.module, error));
    TRY(field_text(field_get(file, "token"), &place.token, error));
    TRY(field_text(field_get(file, "key"), &place.key, error));
    *out = pkcs11_signer(file.arena, place, address);
    return OK;
}

static enum status open_stellar(struct field file, struct bytes seed, struct signer *out, struct error *error)
{
    if (seed.length != IDENTITY_SEED_BYTES)
        return FAIL_FIELD(file, error, "it holds no key");
    *out = (struct signer){.kind = KINDS[STELLAR], .identity = identity_from_seed(file.arena, seed.data)};
    out->address = address_from_stellar(stellar_account(out->identity.id));
    return OK;
}

/* The URL and any token are sealed, with a space between them. */
static struct remote_place remote_place_of(struct arena *arena, struct bytes sealed)
{
    char *rest = text_from_bytes(arena, sealed);
    const char *url = strsep(&rest, " ");

    return (struct remote_place){url, rest};
}

static enum status open_file(struct field file, const struct secret *passphrase, struct signer_means means,
                             struct signer *out, const struct share **out_share, struct error *error)
{
    struct arena *arena = file.arena;
    struct share *share = ARENA_NEW(arena, struct share, 1);
    size_t kind;

    TRY(check_format(file, error));
    TRY(field_choice(field_get(file, KEYRING_SIGNER), KINDS, &kind, error));
    TRY(field_address_on(kind == STELLAR ? FAMILY_STELLAR : FAMILY_EVM, field_get(file, "address"), &share->address,
                         error));
    TRY(seal_open(arena, file.value, passphrase, &share->secret, error));
    switch ((enum kind)kind) {
    case THRESHOLD: *out_share = share; return open_threshold(file, means.hub, share, out, error);
    case PKCS11: return open_pkcs11(file, share->address, share->secret, out, error);
    case STELLAR: return open_stellar(file, share->secret, out, error);
    case REMOTE:
        *out =
            remote_signer(arena, means.http, remote_place_of(arena, share->secret), share->address, means.timeout_ms);
        return OK;
    }
    UNREACHABLE();
}

enum status signers_open(struct arena *arena, struct keyring keyring, const char *name, struct signer_means means,
                         struct signer *out, const struct share **out_share, struct error *error)
{
    const char *path = keyring_path(arena, keyring.folder, name);
    struct key *key;
    json_t *file;

    *out_share = NULL;
    TRY(json_read_file(arena, path, &file, error));
    if (json_object_get(file, KEYRING_SIGNER) != NULL) {
        TRY_IN(open_file(field_root(arena, file, ""), keyring.passphrase, means, out, out_share, error), error, "%s",
               path);
        return OK;
    }
    TRY(keyring_unlock(arena, keyring, name, &key, error));
    key_close_with(arena, key);
    *out = signer_of_key(key);
    return OK;
}

static enum status add(struct arena *arena, struct keyring keyring, const char *name, json_t *file, struct bytes secret,
                       struct error *error)
{
    TRY(seal_put(arena, file, secret, keyring.passphrase, keyring.cost, error));
    return keyring_store(arena, keyring.folder, name, file, error);
}

enum status signers_add_stellar(struct arena *arena, struct keyring keyring, const char *name, struct address *out,
                                struct error *error)
{
    struct identity key = identity_random(arena);

    TRY(keyring_check_new_name(arena, keyring.folder, name, error));
    TRY(keyring_check_passphrase(arena, keyring, error));
    *out = address_from_stellar(stellar_account(key.id));
    return add(arena, keyring, name, start_file(arena, STELLAR, *out), (struct bytes){key.seed, IDENTITY_SEED_BYTES},
               error);
}

enum status signers_attach_pkcs11(struct arena *arena, struct keyring keyring, const char *name,
                                  struct pkcs11_place place, struct pkcs11_key *out, struct error *error)
{
    struct signing trial = signing_of_text(arena, bytes_from_text("A trial of this key by Tallyrod."));
    struct signature signature;

    TRY(keyring_check_new_name(arena, keyring.folder, name, error));
    TRY(keyring_check_passphrase(arena, keyring, error));
    TRY(pkcs11_provide_key(arena, place, out, error));
    TRY(keyring_check_new_address(arena, keyring, out->address, error));

    struct signer signer = pkcs11_signer(arena, place, out->address);
    TRY(signer_sign(&signer, arena, &trial, &signature, error));

    json_t *file = start_file(arena, PKCS11, out->address);
    INVARIANT(json_object_update(file, json_make(arena, "{ss ss ss}", "module", place.module, "token", place.token,
                                                 "key", place.key)) == 0);
    return add(arena, keyring, name, file, place.pin, error);
}

enum status signers_attach_remote(struct arena *arena, struct keyring keyring, const char *name,
                                  struct http_client *http, struct remote_place place, struct address *address,
                                  struct error *error)
{
    TRY(keyring_check_new_name(arena, keyring.folder, name, error));
    TRY(keyring_check_passphrase(arena, keyring, error));
    TRY(remote_find_account(arena, http, place, address, error));
    TRY(keyring_check_new_address(arena, keyring, *address, error));

    json_t *file = start_file(arena, REMOTE, *address);
    const char *secret = place.bearer != NULL ? text_format(arena, "%s %s", place.url, place.bearer) : place.url;
    json_put(file, "origin", json_make(arena, "s", http_url_origin(arena, place.url)));
    return add(arena, keyring, name, file, bytes_from_text(secret), error);
}

static enum status make_identity(struct arena *arena, struct keyring keyring, const char *path, struct identity *out,
                                 struct error *error)
{
    *out = identity_random(arena);

    json_t *file = json_make(arena, "{si ss}", "format", FORMAT, "id", hash_format(out->id).text);
    TRY(keyring_check_passphrase(arena, keyring, error));
    TRY(seal_put(arena, file, (struct bytes){out->seed, IDENTITY_SEED_BYTES}, keyring.passphrase, keyring.cost, error));
    TRY(folder_create(keyring.folder, error));
    return file_write_new(path, bytes_from_text(text_format(arena, "%s\n", json_compact(arena, file))), error);
}

enum status signers_identity(struct arena *arena, struct keyring keyring, bool may_be_new, struct identity *out,
                             struct error *error)
{
    const char *path = keyring_identity_path(arena, keyring.folder);
    struct bytes seed;
    json_t *file;

    if (!file_exists(path) && may_be_new)
        return make_identity(arena, keyring, path, out, error);
    if (!file_exists(path))
        return FAIL_HINT(error, ERR_INPUT, "NO_IDENTITY",
                         "make one with `tallyrod threshold id`; but a share needs the one that it was made with",
                         "there is no %s", path);
    TRY(json_read_file(arena, path, &file, error));
    TRY_IN(check_format(field_root(arena, file, ""), error), error, "%s", path);
    TRY_IN(seal_open(arena, file, keyring.passphrase, &seed, error), error, "%s", path);
    if (seed.length != IDENTITY_SEED_BYTES)
        return FAIL(error, ERR_INPUT, "BAD_KEY", "%s holds no identity", path);
    *out = identity_from_seed(arena, seed.data);
    return OK;
}

struct storing {
    struct keyring keyring;
    const char *const *names;
    size_t count;
};

static enum status store_share(void *context, size_t index, const struct share *share, struct error *error)
{
    struct storing *storing = context;
    struct arena scratch = {0};
    json_t *file = start_file(&scratch, THRESHOLD, share->address);

    json_put(file, "parties", parties_to_json(&scratch, &share->parties));

    enum status status = add(&scratch, storing->keyring, storing->names[index], file, share->secret, error);
    storing->count += status == OK;
    arena_reset(&scratch);
    return status;
}

/* Once all are stored the others may have been told so, and may put money in them. Those are never removed. */
static void clear_up(struct arena *arena, const struct storing *storing, struct error *error)
{
    struct error unremoved;

    if (storing->names[storing->count] == NULL) {
        error_set_hint(error, "this party has kept its shares, but another may lack its own: unless one of them "
                              "reported success, put no money in these accounts, and delete their files in keys/");
        return;
    }
    for (size_t i = 0; i < storing->count; i++) {
        if (file_remove(keyring_path(arena, storing->keyring.folder, storing->names[i]), &unremoved) != OK)
            error_set_hint(error, "delete keys/%s.json, which is of no use", storing->names[i]);
    }
}

static enum status check_names(struct arena *arena, const char *folder, const char *const *names, struct error *error)
{
    for (size_t i = 0; names[i] != NULL; i++) {
        if (i == CEREMONY_KEYS_MAX)
            return FAIL(error, ERR_TOO_LARGE, "TOO_MANY_ACCOUNTS", "the limit is %d accounts at a time",
                        CEREMONY_KEYS_MAX);
        TRY(keyring_check_new_name(arena, folder, names[i], error));
        for (size_t j = 0; j < i; j++) {
            if (text_equal(names[i], names[j]))
                return FAIL(error, ERR_INPUT, "BAD_ACCOUNT_NAME", "the account \"%s\" is named twice", names[i]);
        }
    }
    return names[0] != NULL ? OK : FAIL(error, ERR_INPUT, "BAD_ACCOUNT_NAME", "no account is named");
}

enum status signers_generate(struct keyring keyring, struct ceremony ceremony, struct address *out, struct error *error)
{
    struct storing storing = {keyring, ceremony.names, 0};
    struct arena arena = {0};
    enum status status = check_names(&arena, keyring.folder, ceremony.names, error);

    ceremony.store = store_share;
    ceremony.context = &storing;
    if (status == OK)
        status = ceremony_run(&ceremony, out, error);
    if (status != OK && storing.count > 0)
        clear_up(&arena, &storing, error);
    arena_reset(&arena);
    return status;
}
