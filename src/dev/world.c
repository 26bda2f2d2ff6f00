#include "dev/world.h"

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"

enum { WORLD_FORMAT = 1 };

const char *const ROLE_NAMES[] = {"client", "provider", "evaluator", "watcher",     "panel",
                                  "buyer",  "seller",   "user",      "orchestrator"};

static const struct player PLAYERS[PLAYER_COUNT] = {
    {.name = "client", .role = ROLE_CLIENT},
    {.name = "provider-a", .role = ROLE_PROVIDER},
    {.name = "provider-b", .role = ROLE_PROVIDER},
    {.name = "evaluator-a", .role = ROLE_EVALUATOR},
    {.name = "evaluator-b", .role = ROLE_EVALUATOR},
    {.name = "evaluator-c", .role = ROLE_EVALUATOR},
    {.name = "watcher", .role = ROLE_WATCHER},
    {.name = "panel-a", .role = ROLE_PANEL},
    {.name = "panel-b", .role = ROLE_PANEL},
    {.name = "panel-c", .role = ROLE_PANEL},
    {.name = "buyer", .role = ROLE_BUYER},
    {.name = "seller", .role = ROLE_SELLER},
    {.name = "user", .role = ROLE_USER},
    {.name = "orchestrator", .role = ROLE_ORCHESTRATOR},
    {.name = "oracle", .role = ROLE_SELLER},
    {.name = "reader", .role = ROLE_SELLER},
    {.name = "deep-reader", .role = ROLE_SELLER},
    {.name = "analyst", .role = ROLE_SELLER},
    {.name = "reporter", .role = ROLE_SELLER},
};

const char *world_path(struct arena *arena, const struct world *world, const char *name)
{
    return path_join(arena, world->folder, name);
}

const struct player *world_find_player(const struct world *world, const char *name)
{
    for (size_t i = 0; i < world->player_count; i++) {
        if (text_equal(world->players[i].name, name))
            return &world->players[i];
    }
    return NULL;
}

struct address_text world_name(const struct world *world, struct address address)
{
    struct address_text name = network_name(&world->network, address);

    for (size_t i = 0; i < world->player_count; i++) {
        if (address_equal(world->players[i].address, address))
            text_copy(name.text, sizeof name.text, world->players[i].name);
    }
    return name;
}

/* A folder that an earlier version made does not have it. */
static enum status read_later_contract(struct field field, struct address *out, struct error *error)
{
    return field_present(field) ? field_address_on(FAMILY_ANY, field, out, error) : OK;
}

static enum status read_world(struct field root, struct world *world, struct error *error)
{
    struct network *network = &world->network;
    int64_t format;

    TRY(field_integer(field_get(root, "format"), 1, WORLD_FORMAT, &format, error));
    TRY(field_text(field_get(root, "node_token"), &world->node_token, error));
    TRY(field_address_on(FAMILY_ANY, field_get(root, "minter"), &world->minter, error));
    TRY(field_address_on(FAMILY_ANY, field_get(root, "token"), &network->token.address, error));
    TRY(field_address_on(FAMILY_ANY, field_get(root, "escrow"), &network->escrow, error));
    TRY(field_address_on(FAMILY_ANY, field_get(root, "arbiter"), &network->arbiter, error));
    TRY(read_later_contract(field_get(root, "channel"), &network->channel, error));
    TRY(read_later_contract(field_get(root, "vault"), &network->vault, error));
    TRY(read_later_contract(field_get(root, "identity_registry"), &network->identity_registry, error));
    TRY(read_later_contract(field_get(root, "reputation_registry"), &network->reputation_registry, error));
    TRY(network_read_creations(field_get(root, "creations"), network, error));
    TRY(field_quantity(field_get(root, "start_block"), &network->start_block, error));
    for (size_t i = 0; i < world->player_count; i++) {
        struct player *player = &world->players[i];
        struct field saved = field_get(field_get(root, "players"), player->name);

        if (field_present(saved)) {
            TRY(field_address_on(FAMILY_ANY, field_get(saved, "address"), &player->address, error));
            TRY(field_text(field_get(saved, "pact_token"), &player->pact_token, error));
        }
    }
    return OK;
}

static void cast_players(struct world *world, enum family family)
{
    world->network.family = family;
    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        if (family == FAMILY_EVM || PLAYERS[i].role >= ROLE_BUYER)
            world->players[world->player_count++] = PLAYERS[i];
    }
}

enum status world_load(struct arena *arena, const char *folder, enum family family, struct world *out,
                       struct error *error)
{
    json_t *json = NULL;

    *out = (struct world){.folder = path_absolute(arena, folder),
                          .node_token = text_format(arena, "node_%s", hash_format(hash_random()).text + 2)};

    const char *path = world_path(arena, out, "world.json");
    if (file_exists(path))
        TRY(json_read_file(arena, path, &json, error));

    bool was_stellar = json_equal(json_object_get(json, "chain"), json_make(arena, "s", FAMILY_NAMES[FAMILY_STELLAR]));
    cast_players(out, was_stellar || (json == NULL && family == FAMILY_STELLAR) ? FAMILY_STELLAR : FAMILY_EVM);
    if (family != FAMILY_ANY && family != out->network.family)
        return FAIL_HINT(error, ERR_INPUT, "WRONG_CHAIN", "name another folder with --dir",
                         "%s was made with --chain %s", out->folder, FAMILY_NAMES[out->network.family]);
    if (json == NULL)
        return OK;
    TRY_IN(read_world(field_root(arena, json, ""), out, error), error, "%s", path);
    return OK;
}

enum status world_save(struct arena *arena, const struct world *world, struct error *error)
{
    const struct network *network = &world->network;
    json_t *players = json_make(arena, "{}");

    for (size_t i = 0; i < world->player_count; i++) {
        const struct player *player = &world->players[i];

        if (player->pact_token != NULL)
            json_put(players, player->name,
                     json_make(arena, "{ss ss}", "address", address_format(player->address).text, "pact_token",
                               player->pact_token));
    }
    return json_write_file(
        world_path(arena, world, "world.json"),
        json_make(arena, "{si ss ss ss ss ss ss ss ss ss ss sI sO sO}", "format", WORLD_FORMAT, "chain",
                  FAMILY_NAMES[network->family], "node_token", world->node_token, "minter",
                  address_format(world->minter).text, "token", address_format(network->token.address).text, "escrow",
                  address_format(network->escrow).text, "arbiter", address_format(network->arbiter).text, "channel",
                  address_format(network->channel).text, "vault", address_format(network->vault).text,
                  "identity_registry", address_format(network->identity_registry).text, "reputation_registry",
                  address_format(network->reputation_registry).text, "start_block", (json_int_t)network->start_block,
                  "creations", network_creations_to_json(arena, network), "players", players),
        error);
}
