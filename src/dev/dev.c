#include "dev/dev.h"

#include <inttypes.h>
#include <strings.h>

#include "base/file.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/token.h"
#include "codec/json.h"
#include "dev/accounts.h"
#include "dev/anvil.h"
#include "dev/children.h"
#include "dev/demo.h"
#include "dev/keys.h"
#include "dev/models.h"
#include "dev/players.h"
#include "dev/shops.h"
#include "dev/testbed.h"
#include "http/server.h"
#include "kernel/kernel.h"
#include "specialist/specialist.h"

enum {
    CHAIN_PORT,
    NODE_PORT,
    WALLET_PORT,
    KERNEL_PORT,
    ACCOUNTS_PORT = 8,
    LINK_PORT,
    COSIGNER_PORT,

    FIRST_SHOP_PORT,
    PAGES_PORT = FIRST_SHOP_PORT + SPECIALIST_COUNT
};
enum { POLL_MS = 200, TEND_MS = 250 };

#define LOCK_FILE "dev.lock"
#define ANNOUNCEMENT_FILE "dev.json"

struct dev {
    struct arena *arena;
    struct arena servers; /* those that read the rest, and so must stop before it is gone */
    const struct dev_settings *settings;
    const char *executable;
    struct rpc chain;
    struct world world;
    struct children children;
};

enum status dev_check_running(struct arena *arena, const char *folder, struct error *error)
{
    /* The announcement alone could be left from a run that was killed. */
    if (file_exists(path_join(arena, folder, ANNOUNCEMENT_FILE)) && file_is_locked(path_join(arena, folder, LOCK_FILE)))
        return OK;
    return FAIL_HINT(error, ERR_UNREACHABLE, "NOT_RUNNING", "start one with `tallyrod dev`",
                     "no local chain is running in %s", folder);
}

static const char *listen_address(const struct dev *dev, int offset)
{
    return text_format(dev->arena, "127.0.0.1:%" PRId64, dev->settings->port + offset);
}

static const char *url_of(const struct dev *dev, int offset)
{
    return text_format(dev->arena, "http://%s", listen_address(dev, offset));
}

/* A folder that has never been ours may be a project's, where files of these names must not be written over. */
static enum status claim_folder(struct arena *arena, const char *folder, struct error *error)
{
    static const char *const ours[] = {ANNOUNCEMENT_FILE, "network.json", "world.json", "chain.json",
                                       "config",          "brains",       "logs",       "wallet",
                                       "state",           "evidence",     "cosigner",   "issuer"};
    const char *lock = path_join(arena, folder, LOCK_FILE);

    if (!text_is_valid(bytes_from_text(folder)))
        return FAIL(error, ERR_INPUT, "BAD_PATH", "the folder's path is not UTF-8, so no config could name it");
    for (size_t i = 0; !file_exists(lock) && i < COUNT_OF(ours); i++) {
        if (file_exists(path_join(arena, folder, ours[i])))
            return FAIL_HINT(error, ERR_INPUT, "FOLDER_IN_USE", "name a new folder with --dir",
                             "%s is not a local chain's folder, and already has a \"%s\"", folder, ours[i]);
    }
    TRY(folder_create(folder, error));

    enum status status = file_lock(arena, lock, error);
    if (status == ERR_CONFLICT)
        return FAIL_HINT(error, ERR_CONFLICT, "ALREADY_RUNNING", "stop it, or give another --dir and --port",
                         "a local chain is already running in %s", folder);
    TRY(status);
    return file_remove(path_join(arena, folder, ANNOUNCEMENT_FILE), error);
}

static enum status check_ports(const struct dev *dev, struct error *error)
{
    for (int offset = dev->settings->chain_url != NULL ? NODE_PORT : CHAIN_PORT; offset <= PAGES_PORT; offset++) {
        bool is_needed = offset <= KERNEL_PORT || offset == ACCOUNTS_PORT ||
                         (offset >= FIRST_SHOP_PORT && dev->settings->specialists);
        enum status status = is_needed ? http_check_listen(listen_address(dev, offset), error) : OK;

        if (status != OK) {
            error_set_hint(error, "stop what is using it, or choose other ports with --port");
            return status;
        }
    }
    return OK;
}

static enum status start_anvil(struct dev *dev, struct error *error)
{
    struct arena *arena = dev->arena;
    const struct dev_settings *settings = dev->settings;
    const char *beside = path_join(arena, path_folder(arena, dev->executable), "anvil");
    /* No accounts, since anvil's own have keys that everyone knows; and no CORS, so that no web page can drive it. */
    const char *const arguments[] = {
        settings->anvil != NULL ? settings->anvil
        : file_exists(beside)   ? beside
                                : "anvil",
        "--host=127.0.0.1",
        text_format(arena, "--port=%" PRId64, settings->port + CHAIN_PORT),
        "--accounts=0",
        "--no-cors",
        "--quiet",
        text_format(arena, "--state=%s", world_path(arena, &dev->world, "chain.json")),
        "--state-interval=30",
        text_format(arena, "--cache-path=%s", world_path(arena, &dev->world, "state/anvil")),
        settings->block_time_s > 0 ? text_format(arena, "--block-time=%" PRId64, settings->block_time_s) : NULL,
        NULL};
    struct http_call probe = {.service = "anvil", .method = "GET", .url = dev->chain.url};

    enum status status = children_start(&dev->children, "anvil", arguments, true, error);
    if (status != OK) {
        error_set_hint(error, "scripts/build puts Foundry's anvil beside tallyrod; or name it with --anvil");
        return status;
    }
    TRY(children_wait_ready(&dev->children, dev->chain.http, &probe, error));
    return anvil_keep_time(dev->chain, arena, error);
}

static enum status start_testbed(struct dev *dev, struct error *error)
{
    struct arena *arena = dev->arena;
    struct world *world = &dev->world;
    const char *program = path_join(arena, path_folder(arena, dev->executable), "tallyrod-stellar");
    const char *wasm = path_join(arena, path_folder(arena, dev->executable), "vault.wasm");
    struct http_call probe = {.service = "the test bed",
                              .url = dev->chain.url,
                              .json = json_make(arena, "{ss si ss}", "jsonrpc", "2.0", "id", 1, "method", "getHealth")};

    if (!file_exists(program) || !file_exists(wasm))
        return FAIL_HINT(error, ERR_INPUT, "NO_TESTBED", "`scripts/run --chain stellar` builds them",
                         "%s and vault.wasm must be beside tallyrod", program);
    TRY(children_start(&dev->children, "stellar",
                       KEYS(program, "--listen", listen_address(dev, CHAIN_PORT), "--state",
                            world_path(arena, world, "chain.json"), "--passphrase", TESTBED_PASSPHRASE),
                       true, error));
    TRY(children_wait_ready(&dev->children, dev->chain.http, &probe, error));
    TRY(testbed_deploy(dev->chain, arena, world, wasm, error));
    TRY(world_save(arena, world, error));
    return chain_check_network(dev->chain, arena, &world->network, error);
}

static enum status prepare_contracts(struct dev *dev, struct error *error)
{
    struct arena *arena = dev->arena;
    struct world *world = &dev->world;
    struct network *network = &world->network;
    struct field chain_id;
    bool lacks_some;

    TRY(rpc_call(dev->chain, arena, "eth_chainId", NULL, &chain_id, error));
    TRY(rpc_blame(dev->chain, field_quantity(chain_id, &network->chain_id, error), error));
    if (address_is_zero(network->escrow)) {
        network->token.address = dev->settings->token;
        world->minter = dev->settings->minter;
        if (!address_is_zero(network->token.address))
            TRY(token_read(dev->chain, arena, network->token.address, &network->token, error));
        TRY(anvil_deploy(dev->chain, arena, world, error));
        TRY(world_save(arena, world, error));
    }
    if (!address_is_zero(dev->settings->token) && !address_equal(dev->settings->token, network->token.address))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "name a new folder with --dir",
                         "the escrow of %s holds another token", world->folder);

    enum status status = eth_check_network(dev->chain, arena, network, error);
    if (status == ERR_INPUT)
        return FAIL_HINT(error, ERR_CONFLICT, "CHAIN_LOST",
                         "to start afresh, move that folder aside or name another with --dir",
                         "the chain does not have the contracts that %s was set up with", world->folder);
    TRY(status);
    TRY(anvil_find_missing(dev->chain, arena, network, &lacks_some, error));
    if (lacks_some) {
        TRY(anvil_deploy(dev->chain, arena, world, error));
        TRY(world_save(arena, world, error));
    }
    return token_read(dev->chain, arena, network->token.address, &network->token, error);
}

static enum status await_service(struct dev *dev, const char *name, int offset, struct error *error)
{
    struct http_call probe = {
        .service = name, .method = "GET", .url = text_format(dev->arena, "%s/health", url_of(dev, offset))};

    return children_wait_ready(&dev->children, dev->chain.http, &probe, error);
}

/* Or its co-signer. */
static enum status start_wallet(struct dev *dev, const char *name, int offset, struct error *error)
{
    bool is_wallet = offset == WALLET_PORT;
    const char *config = dev_config_path(dev->arena, dev->world.folder, is_wallet ? "owner" : name);

    TRY(children_start(&dev->children, name,
                       KEYS(dev->executable, "--config", config, "--listen", listen_address(dev, offset), name,
                            is_wallet ? "serve" : NULL),
                       false, error));
    return await_service(dev, name, offset, error);
}

static enum status start_kernel(struct dev *dev, struct error *error)
{
    const char *config = dev_config_path(dev->arena, dev->world.folder, "owner");
    const char *listen = listen_address(dev, KERNEL_PORT);

    return children_start(&dev->children, "evidence",
                          KEYS(dev->executable, "--config", config, "--listen", listen, "evidence", "serve"), false,
                          error);
}

static enum status meet_kernel(struct dev *dev, struct error *error)
{
    struct world *world = &dev->world;
    const char *folder = world_path(dev->arena, world, "evidence");

    TRY(await_service(dev, "evidence", KERNEL_PORT, error));
    world->kernel.url = url_of(dev, KERNEL_PORT);
    TRY(kernel_read_line(dev->arena, folder, KERNEL_KEY_FILE, &world->kernel.key, error));
    TRY(kernel_read_line(dev->arena, folder, KERNEL_OWNER_TOKEN_FILE, &world->kernel.owner_token, error));
    return kernel_read_line(dev->arena, folder, KERNEL_AGENT_TOKEN_FILE, &world->kernel.agent_token, error);
}

static enum status start_node(struct dev *dev, struct error *error)
{
    const char *config = dev_config_path(dev->arena, dev->world.folder, "node");
    const char *listen = listen_address(dev, NODE_PORT);

    TRY(children_start_with(&dev->children, "node",
                            KEYS(dev->executable, "--config", config, "--listen", listen, "node"),
                            models_variables(dev->arena, dev->settings->model, "node"), error));
    return await_service(dev, "node", NODE_PORT, error);
}

static enum status start_agents(struct dev *dev, struct error *error)
{
    for (size_t i = 0; i < dev->world.player_count; i++) {
        const struct player *player = &dev->world.players[i];
        bool thinks = player->role == ROLE_CLIENT || player->role == ROLE_PROVIDER || player->role == ROLE_EVALUATOR;
        const char *config = dev_config_path(dev->arena, dev->world.folder, player->name);

        if (thinks || player->role == ROLE_WATCHER)
            TRY(children_start_with(&dev->children, player->name,
                                    KEYS(dev->executable, "agent", ROLE_NAMES[player->role], "--config", config),
                                    models_variables(dev->arena, thinks ? dev->settings->model : NULL, player->name),
                                    error));
    }
    return OK;
}

static enum status start_specialists(struct dev *dev, struct error *error)
{
    struct shops shops = {&dev->world, dev->executable, dev->settings->model, dev->settings->port + FIRST_SHOP_PORT};

    TRY(shops_serve_pages(dev->arena, listen_address(dev, PAGES_PORT), error));
    return shops_open(&shops, dev->arena, dev->chain.http, &dev->children, error);
}

static enum status start(struct dev *dev, struct error *error)
{
    struct arena *arena = dev->arena;
    struct world *world = &dev->world;
    bool has_jobs = world->network.family == FAMILY_EVM;

    world->database_url = dev->settings->database_url;
    world->wallet_url = url_of(dev, WALLET_PORT);
    world->accounts_url = url_of(dev, ACCOUNTS_PORT);
    world->pages_url = dev->settings->specialists ? url_of(dev, PAGES_PORT) : NULL;
    world->network.rpc_url = dev->chain.url;
    world->network.node_url = url_of(dev, NODE_PORT);
    world->network.poll_ms = POLL_MS;
    TRY(children_wait_for_earlier(&dev->children, error));
    TRY(check_ports(dev, error));
    world->cosigner_url = url_of(dev, COSIGNER_PORT);
    world->link_address = listen_address(dev, LINK_PORT);
    TRY(keys_provide(world, dev->settings->threshold, world->link_address, error));
    if (has_jobs && dev->settings->chain_url == NULL)
        TRY(start_anvil(dev, error));
    TRY((has_jobs ? prepare_contracts : start_testbed)(dev, error));
    TRY(players_write_network(arena, world, error));
    if (has_jobs)
        TRY(start_kernel(dev, error));
    TRY(start_wallet(dev, "wallet", WALLET_PORT, error));
    if (world->is_split)
        TRY(start_wallet(dev, "cosigner", COSIGNER_PORT, error));
    TRY(players_enrol(dev->chain, arena, world, error));
    if (has_jobs)
        TRY(meet_kernel(dev, error));
    TRY(players_write_configs(arena, world, dev->settings->agents, error));
    TRY(accounts_serve(&dev->servers, dev->chain.http, world, listen_address(dev, ACCOUNTS_PORT), error));
    TRY(start_node(dev, error));
    if (dev->settings->specialists)
        TRY(start_specialists(dev, error));
    if (dev->settings->agents)
        TRY(start_agents(dev, error));
    TRY(children_check(&dev->children, error));
    return json_write_file(world_path(arena, world, ANNOUNCEMENT_FILE), players_announcement(arena, world), error);
}

static enum status serve(struct dev *dev, struct demo_input input, struct error *error)
{
    const struct dev_settings *settings = dev->settings;
    const struct world *world = &dev->world;

    TRY(start(dev, error));
    log_progress("Chain %s, node %s, wallet %s; state and logs in %s", world->network.rpc_url, world->network.node_url,
                 world->wallet_url, world->folder);

    json_t *result = players_announcement(dev->arena, world);
    if (settings->demo)
        TRY(demo_run(dev->arena, dev->chain.http, world, &dev->children, input, settings->story, &result, error));
    settings->on_ready(settings->context, result);
    if (!settings->once)
        log_progress("Open the dashboard at %s", world->network.node_url);
    while (!settings->once && stop_or_sleep(TEND_MS, error) == OK)
        TRY(children_tend(&dev->children, error));
    return OK;
}

enum status dev_run(struct arena *arena, struct http_client *http, const struct dev_settings *settings,
                    struct error *error)
{
    struct dev dev = {.arena = arena, .settings = settings, .children.arena = arena};
    struct demo_input input = {0};
    struct error ignored;

    if (settings->demo)
        TRY(demo_read_input(arena, settings->input_path, &input, error));
    TRY(process_own_path(arena, &dev.executable, error));
    TRY(claim_folder(arena, path_absolute(arena, settings->folder), error));
    TRY(world_load(arena, settings->folder, settings->family, &dev.world, error));
    dev.chain = rpc_for_chain(http, settings->chain_url != NULL ? settings->chain_url : url_of(&dev, CHAIN_PORT));
    dev.chain.family = settings->family;
    dev.children.log_folder = world_path(arena, &dev.world, "logs");

    stop_on_signals();
    enum status status = serve(&dev, input, error);
    if (file_remove(world_path(arena, &dev.world, ANNOUNCEMENT_FILE), &ignored) != OK)
        log_failure(&ignored, "cannot tidy up");
    arena_reset(&dev.servers);
    children_stop(&dev.children);
    return status == ERR_STOPPED && !settings->once ? OK : status;
}

enum status dev_fund(struct arena *arena, struct http_client *http, const char *folder, const char *who,
                     const char *amount_text, json_t **out, struct error *error)
{
    struct address account;
    struct amount amount;
    struct amount balance;
    struct world world;
    struct hash mint;

    TRY(dev_check_running(arena, folder, error));
    TRY(world_load(arena, folder, FAMILY_ANY, &world, error));
    TRY(network_read(arena, world_path(arena, &world, "network.json"), &world.network, error));

    const struct player *player = world_find_player(&world, who);
    const struct token *token = &world.network.token;
    struct rpc chain = rpc_for_network(arena, http, &world.network);

    if (player != NULL)
        account = player->address;
    else if (chain.family == FAMILY_EVM && strncasecmp(who, "0x", 2) != 0)
        return FAIL_HINT(error, ERR_INPUT, "UNKNOWN_ACCOUNT", "`tallyrod wallet balance` lists the accounts",
                         "\"%s\" is neither an address, which starts with 0x, nor an account of the local chain", who);
    else
        TRY(address_parse_on(chain.family, who, &account, error));
    if (address_is_zero(account))
        return FAIL(error, ERR_INPUT, "BAD_ADDRESS", "the zero address cannot hold the token");
    TRY(amount_parse(amount_text, token->asset, &amount, error));
    if (amount_is_zero(amount))
        return FAIL(error, ERR_INPUT, "BAD_AMOUNT", "the amount must be more than zero");
    TRY(players_fund(chain, arena, &world, account, amount, &mint, error));
    TRY(anvil_wait(chain, arena, mint, "minting", error));
    TRY(chain_token_balance(chain, arena, token, account, &balance, error));
    *out = json_make(arena, "{ss ss ss ss}", "address", address_format(account).text, "balance",
                     amount_format(balance, token->asset).text, "symbol", token->asset.symbol, "transaction",
                     hash_format(mint).text);
    return OK;
}
