#include "dev/keys.h"

#include "base/file.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "threshold/engine.h"
#include "wallet/signers.h"

#define FINISHED_FILE "cosigner/keys-made"

static enum status open_keyring(struct arena *arena, const struct world *world, const char *name, struct keyring *out,
                                struct error *error)
{
    const char *folder = world_path(arena, world, name);
    const char *path = path_join(arena, folder, PASSPHRASE_FILE);
    struct secret *passphrase;

    TRY(folder_create(folder, error));
    if (!file_exists(path))
        TRY(file_write_new(path, bytes_from_text(text_format(arena, "%s\n", hash_format(hash_random()).text)), error));
    TRY(secret_open_file(path, &passphrase, error));
    secret_close_with(arena, passphrase);
    *out = (struct keyring){folder, passphrase, KEYSTORE_LIGHT};
    return OK;
}

struct party {
    struct keyring keyring;
    struct ceremony ceremony;
    struct address addresses[PLAYER_COUNT];
    pthread_t thread;
    _Atomic bool is_done;
    enum status status;
    struct error error;
};

static void *take_part(void *object)
{
    struct party *party = object;

    party->status = signers_generate(party->keyring, party->ceremony, party->addresses, &party->error);
    party->is_done = true;
    return NULL;
}

/* One that fails must not leave the other waiting. */
static enum status run_both(struct party parties[2], struct error *error)
{
    const struct party *failed = NULL;

    for (size_t i = 0; i < 2; i++)
        INVARIANT(pthread_create(&parties[i].thread, NULL, take_part, &parties[i]) == 0);
    while (failed == NULL && !(parties[0].is_done && parties[1].is_done) && stop_or_sleep(100, error) == OK) {
        for (size_t i = 0; i < 2; i++)
            failed = parties[i].is_done && parties[i].status != OK ? &parties[i] : failed;
    }
    for (size_t i = 0; i < 2; i++) {
        if (!parties[i].is_done)
            stop_thread(parties[i].thread);
        INVARIANT(pthread_join(parties[i].thread, NULL) == 0);
        failed = failed == NULL && parties[i].status != OK ? &parties[i] : failed;
    }
    return failed != NULL ? (*error = failed->error).status : OK;
}

/* An earlier try that was cut short has funded nothing, so what it left is thrown away. */
static enum status split(struct arena *arena, const struct world *world, const char *link_address, struct error *error)
{
    const char *names[PLAYER_COUNT + 1] = {0};
    struct party *parties = ARENA_NEW(arena, struct party, 2);
    json_t *ids = json_make(arena, "[]");

    for (size_t i = 0; i < PLAYER_COUNT; i++)
        names[i] = world->players[i].name;
    for (size_t i = 0; i < 2; i++) {
        struct party *party = &parties[i];

        party->ceremony =
            (struct ceremony){.address = link_address, .listens = i == 0, .is_quiet = i > 0, .names = names};
        TRY(open_keyring(arena, world, i == 0 ? "wallet" : "cosigner", &party->keyring, error));
        TRY(folder_remove(path_join(arena, party->keyring.folder, "keys"), error));
        TRY(signers_identity(arena, party->keyring, true, &party->ceremony.own, error));
        json_push(ids, json_make(arena, "s", hash_format(party->ceremony.own.id).text));
    }
    TRY(parties_read(field_root(arena, ids, ""), (struct hash){0}, &parties[0].ceremony.parties, error));
    parties[1].ceremony.parties = parties[0].ceremony.parties;
    log_progress("Making keys that are split between the wallet and a co-signer. It takes about a minute, once.");
    TRY(run_both(parties, error));
    return file_write(world_path(arena, world, FINISHED_FILE), (struct bytes){0}, error);
}

static enum status provide(struct arena *arena, struct world *world, bool wants_split, const char *link_address,
                           struct error *error)
{
    struct keyring keyring;
    const char *engine;

    world->is_split = file_exists(world_path(arena, world, "cosigner"));
    if (wants_split && !world->is_split && !keyring_is_empty(arena, world_path(arena, world, "wallet")))
        return FAIL_HINT(error, ERR_INPUT, "KEYS_ARE_WHOLE", "name a new folder with --dir",
                         "the keys in %s were made whole, and cannot be split now", world->folder);
    world->is_split |= wants_split;
    if (world->is_split)
        TRY(engine_find(arena, &engine, error));
    if (world->is_split && !file_exists(world_path(arena, world, FINISHED_FILE))) {
        TRY(folder_create(world_path(arena, world, "cosigner"), error));
        TRY(split(arena, world, link_address, error));
    }
    TRY(open_keyring(arena, world, "wallet", &keyring, error));
    for (struct player *player = world->players; player < world->players + world->player_count; player++) {
        if (player->pact_token == NULL)
            TRY(keyring_has(arena, keyring.folder, player->name)
                    ? keyring_read_address(arena, keyring.folder, player->name, &player->address, error)
                    : (world->network.family == FAMILY_STELLAR ? signers_add_stellar : keyring_add)(
                          arena, keyring, player->name, &player->address, error));
    }
    return OK;
}

enum status keys_provide(struct world *world, bool wants_split, const char *link_address, struct error *error)
{
    struct arena secrets = {0};
    enum status status = provide(&secrets, world, wants_split, link_address, error);

    arena_reset(&secrets);
    return status;
}
