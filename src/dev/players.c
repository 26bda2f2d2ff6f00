#include "dev/players.h"

#include <string.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

#include "codec/json.h"
#include "codec/times.h"
#include "dev/anvil.h"
#include "dev/dev.h"
#include "dev/keys.h"
#include "dev/testbed.h"
#include "task/funds.h"
#include "wallet/client.h"
#include "wallet/keyring.h"

#define VAULT_FUNDS "10"
#define USER_FUNDS "110" /* with those */

const char *dev_config_path(struct arena *arena, const char *folder, const char *name)
{
    return text_format(arena, "%s/config/%s.json", folder, name);
}

static json_t *path_json(struct arena *arena, const struct world *world, const char *name)
{
    return json_make(arena, "s", world_path(arena, world, name));
}

static json_t *base_config(struct arena *arena, const struct world *world)
{
    /* Other nodes and sellers are on this machine too. */
    return json_make(arena, "{sO ss ss sO s[ss] ss*}", "network", path_json(arena, world, "network.json"), "wallet_url",
                     world->wallet_url, "node_token", world->node_token, "state_dir", path_json(arena, world, "state"),
                     "allow_ips", "127.0.0.0/8", "::1", "database_url", world->database_url);
}

static json_t *service_config(struct arena *arena, const struct world *world)
{
    json_t *config = base_config(arena, world);

    /* Every caller is this machine. */
    json_put(config, "requests_per_second_max", json_make(arena, "i", 0));
    json_put(config, "upload_bytes_per_day_max", json_make(arena, "i", 0));
    return config;
}

static json_t *cosigner_config(struct arena *arena, const struct world *world)
{
    return json_make(arena, "{sO sO sO ss ss}", "network", path_json(arena, world, "network.json"), "wallet_dir",
                     path_json(arena, world, "cosigner"), "passphrase_file",
                     path_json(arena, world, "cosigner/" PASSPHRASE_FILE), "wallet_url", world->cosigner_url, "link_to",
                     world->link_address);
}

enum status players_write_network(struct arena *arena, const struct world *world, struct error *error)
{
    json_t *guest = json_make(arena, "{sO}", "network", path_json(arena, world, "network.json"));
    json_t *owner = service_config(arena, world);

    json_put(owner, "wallet_dir", path_json(arena, world, "wallet"));
    json_put(owner, "evidence_dir", path_json(arena, world, "evidence"));
    json_put(owner, "passphrase_file", path_json(arena, world, "wallet/" PASSPHRASE_FILE));
    json_put(owner, "link_listen", json_make(arena, "s", world->link_address));
    TRY(json_write_file(world_path(arena, world, "network.json"), network_to_json(arena, &world->network), error));
    TRY(folder_create(world_path(arena, world, "config"), error));
    TRY(json_write_file(dev_config_path(arena, world->folder, "guest"), guest, error));
    if (world->is_split)
        TRY(json_write_file(dev_config_path(arena, world->folder, "cosigner"), cosigner_config(arena, world), error));
    return json_write_file(dev_config_path(arena, world->folder, "owner"), owner, error);
}

/* A co-signer, if it has a token, is given the same one. */
static enum status issue_pact(struct wallet_client owner, struct wallet_client cosigner, struct arena *arena,
                              struct player *player, struct error *error)
{
    json_t *pact;
    json_t *issued;

    TRY(json_parse(arena,
                   embedded_file(text_format(arena, "examples/pacts/%s%s.json",
                                             address_family(player->address) == FAMILY_STELLAR ? "stellar/" : "",
                                             ROLE_NAMES[player->role])),
                   &pact, error));
    json_put(pact, "name", json_make(arena, "s", player->name));
    json_put(pact, "account", json_make(arena, "s", player->name));
    json_put(pact, "expires_in", json_make(arena, "s", "3650d"));
    if (cosigner.token != NULL)
        TRY(wallet_client_request(cosigner, arena, "POST", "/pacts", pact, &issued, error));
    TRY(wallet_client_request(owner, arena, "POST", "/pacts", pact, &issued, error));
    return field_text(field_get(field_root(arena, issued, ""), "token"), &player->pact_token, error);
}

static enum status join_as_owner(struct wallet_client owner, struct arena *arena, const struct world *world,
                                 const struct player *player, struct market *out, struct error *error)
{
    TRY(market_open(arena, &world->network, owner.http, out, error));
    return market_join(out, arena, text_format(arena, "%s/accounts/%s", owner.url, player->name), owner.token, error);
}

static enum status open_on_stellar(struct wallet_client owner, struct arena *arena, const struct world *world,
                                   const struct player *player, struct error *error)
{
    struct receipt receipt;
    struct market market;

    TRY(join_as_owner(owner, arena, world, player, &market, error));
    TRY(testbed_create_account(market.chain, arena, player->address, error));
    return wallet_client_trust(market.wallet, arena, &receipt, error);
}

enum status players_fund(struct rpc chain, struct arena *arena, const struct world *world, struct address account,
                         struct amount amount, struct hash *out, struct error *error)
{
    if (chain.family == FAMILY_EVM)
        return anvil_fund(chain, arena, world, account, amount, out, error);
    TRY(testbed_create_account(chain, arena, account, error));
    return testbed_mint(chain, arena, world, account, amount, out, error);
}

/* A start that was cut short may have funded it already. Then `out_mint` is left alone. */
static enum status fund_if_empty(struct rpc chain, struct arena *arena, const struct world *world,
                                 const struct player *player, struct hash *out_mint, struct error *error)
{
    const struct token *token = &world->network.token;
    bool spends = player->role == ROLE_CLIENT || player->role == ROLE_BUYER;
    struct amount balance;
    struct amount funds;

    TRY(chain_token_balance(chain, arena, token, player->address, &balance, error));
    TRY(amount_parse(spends ? "1000" : player->role == ROLE_USER ? USER_FUNDS : "100", token->asset, &funds, error));
    return amount_is_zero(balance) ? players_fund(chain, arena, world, player->address, funds, out_mint, error) : OK;
}

static enum status fund_vault(struct rpc chain, struct wallet_client owner, struct arena *arena,
                              const struct world *world, const struct player *user, struct error *error)
{
    struct address orchestrator = world_find_player(world, "orchestrator")->address;
    struct vault_account account;
    struct amount deposit;
    struct market market;
    json_t *unused;

    TRY(amount_parse(VAULT_FUNDS, world->network.token.asset, &deposit, error));
    if (chain.family == FAMILY_EVM)
        return anvil_open_vault_account(chain, arena, &world->network, user->address, deposit, orchestrator, error);
    TRY(vault_read_account(chain, arena, &world->network, user->address, &account, error));
    if (!amount_is_zero(account.total_deposited))
        return OK;
    TRY(join_as_owner(owner, arena, world, user, &market, error));
    TRY(funds_register(&market, arena, orchestrator, &unused, error));
    return funds_deposit(&market, arena, deposit, &unused, error);
}

enum status players_enrol(struct rpc chain, struct arena *arena, struct world *world, struct error *error)
{
    struct wallet_client owner = {.http = chain.http, .url = world->wallet_url};
    struct wallet_client cosigner = {.http = chain.http, .url = world->cosigner_url};
    struct hash mints[PLAYER_COUNT] = {0};

    if (world->is_split)
        TRY(keyring_read_owner_token(arena, world_path(arena, world, "cosigner"), &cosigner.token, error));

    TRY(keyring_read_owner_token(arena, world_path(arena, world, "wallet"), &owner.token, error));
    for (size_t i = 0; i < world->player_count; i++) {
        if (world->players[i].pact_token == NULL && chain.family == FAMILY_STELLAR)
            TRY(open_on_stellar(owner, arena, world, &world->players[i], error));
        if (world->players[i].pact_token == NULL)
            TRY(fund_if_empty(chain, arena, world, &world->players[i], &mints[i], error));
    }
    for (size_t i = 0; i < world->player_count; i++) {
        if (!hash_is_zero(mints[i]))
            TRY(anvil_wait(chain, arena, mints[i], "minting", error));
        if (world->players[i].pact_token == NULL) {
            if (world->players[i].role == ROLE_USER)
                TRY(fund_vault(chain, owner, arena, world, &world->players[i], error));
            TRY(issue_pact(owner, cosigner, arena, &world->players[i], error));
            TRY(world_save(arena, world, error));
        }
    }
    return OK;
}

static json_t *addresses_of(struct arena *arena, const struct world *world, enum role role)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < world->player_count; i++) {
        if (world->players[i].role == role)
            json_push(list, json_make(arena, "s", address_format(world->players[i].address).text));
    }
    return list;
}

/* Gives the shell command that runs it. */
static enum status write_brain(struct arena *arena, const struct world *world, enum role role, const char **out,
                               struct error *error)
{
    const char *name = text_format(arena, "brains/compress-%s", ROLE_NAMES[role]);
    const char *path = world_path(arena, world, name);

    TRY(folder_create(path_folder(arena, path), error));
    TRY(file_write(path, embedded_file(text_format(arena, "examples/%s", name)), error));
    *out = text_format(arena, "sh %s", text_for_shell(arena, path));
    return OK;
}

static enum status role_settings(struct arena *arena, const struct world *world, enum role role, bool agents,
                                 json_t **out, struct error *error)
{
    json_t *evaluators = addresses_of(arena, world, ROLE_EVALUATOR);
    const char *brain;

    *out = json_make(arena, "{}");
    switch (role) {
    case ROLE_CLIENT:
        TRY(write_brain(arena, world, role, &brain, error));
        *out = json_make(arena, "{ss sO sO ss}", "brain", brain, "committee", evaluators, "providers",
                         addresses_of(arena, world, ROLE_PROVIDER), "dispute_window", agents ? "5s" : "30s");
        break;
    case ROLE_PROVIDER:
        /* Where blocks are mined at once the reveal delay takes no time, and without the pause there is no race. */
        TRY(write_brain(arena, world, role, &brain, error));
        *out = json_make(arena, "{ss sO ss ss ss ss ss}", "brain", brain, "trusted_evaluators", evaluators, "bond_max",
                         "25", "delivery_window_min", duration_format(EXAMPLE_DELIVERY_WINDOW_S_MIN).text,
                         "voting_window_min", "5s", "dispute_window_min", "2s", "reveal_pause", "1s");
        break;
    case ROLE_EVALUATOR:
        TRY(write_brain(arena, world, role, &brain, error));
        *out = json_make(arena, "{ss}", "brain", brain);
        break;
    case ROLE_WATCHER:
    case ROLE_PANEL:
    case ROLE_BUYER:
    case ROLE_SELLER:
    case ROLE_USER:
    case ROLE_ORCHESTRATOR: break;
    }
    return OK;
}

/* The client owns the holdouts of its jobs. */
static json_t *kernel_config(struct arena *arena, const struct world *world, enum role role)
{
    return json_make(arena, "{ss ss ss s[s]}", "evidence_url", world->kernel.url, "evidence_key", world->kernel.key,
                     "evidence_token", role == ROLE_CLIENT ? world->kernel.owner_token : world->kernel.agent_token,
                     "trusted_kernels", world->kernel.key);
}

enum status players_write_configs(struct arena *arena, const struct world *world, bool agents, struct error *error)
{
    for (size_t i = 0; i < world->player_count; i++) {
        const struct player *player = &world->players[i];
        json_t *config = base_config(arena, world);
        json_t *settings;

        json_put(config, "pact_token", json_make(arena, "s", player->pact_token));
        TRY(role_settings(arena, world, player->role, agents, &settings, error));
        INVARIANT(json_object_update(config, settings) == 0);
        if (world->kernel.url != NULL)
            INVARIANT(json_object_update(config, kernel_config(arena, world, player->role)) == 0);
        TRY(json_write_file(dev_config_path(arena, world->folder, player->name), config, error));
    }

    json_t *specialist = json_make(arena, "{sO ss* s[ss]}", "network", path_json(arena, world, "network.json"),
                                   "base_url", world->pages_url, "allow_ips", "127.0.0.0/8", "::1");
    TRY(json_write_file(dev_config_path(arena, world->folder, "specialist"), specialist, error));

    json_t *node = service_config(arena, world);
    json_put(node, "orchestrator_token", json_make(arena, "s", world_find_player(world, "orchestrator")->pact_token));
    INVARIANT(json_object_update(node, json_make(arena, "{ss ss* ss*}", "local_accounts_url", world->accounts_url,
                                                 "shown_evidence_url", world->kernel.url, "shown_evidence_token",
                                                 world->kernel.agent_token)) == 0);
    return json_write_file(dev_config_path(arena, world->folder, "node"), node, error);
}

json_t *players_announcement(struct arena *arena, const struct world *world)
{
    json_t *json = network_to_json(arena, &world->network);
    json_t *agents = json_make(arena, "{}");

    for (size_t i = 0; i < world->player_count; i++) {
        const struct player *player = &world->players[i];

        json_put(agents, player->name,
                 json_make(arena, "{ss ss ss}", "address", address_format(player->address).text, "pact_token",
                           player->pact_token, "config", dev_config_path(arena, world->folder, player->name)));
    }
    json_put(json, "wallet_url", json_make(arena, "s", world->wallet_url));
    INVARIANT(json_object_update(json, json_make(arena, "{ss* ss*}", "evidence_url", world->kernel.url, "evidence_key",
                                                 world->kernel.key)) == 0);
    if (world->pages_url != NULL)
        json_put(json, "pages_url", json_make(arena, "s", world->pages_url));
    json_put(json, "network", path_json(arena, world, "network.json"));
    json_put(json, "owner_config", json_make(arena, "s", dev_config_path(arena, world->folder, "owner")));
    if (world->is_split)
        json_put(json, "cosigner_config", json_make(arena, "s", dev_config_path(arena, world->folder, "cosigner")));
    json_put(json, "agents", agents);
    return json;
}
