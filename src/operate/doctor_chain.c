/* The checks of a network, and of the accounts on it. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "chain/contracts.h"
#include "chain/token.h"
#include "market/board.h"
#include "operate/doctor.h"
#include "wallet/keyring.h"

/* A payment is signed for a few minutes, and a block of Ethereum can be half a minute old. */
enum { CLOCK_SKEW_S_MAX = 60, NODE_LAG_BLOCKS_MAX = 64, PACT_SHORT_S = 24 * 3600 };

static struct rpc chain_of(struct checkup *checkup, const struct network *network)
{
    return rpc_for_network(checkup->arena, checkup->http, network);
}

static bool check_url(struct checkup *checkup, const struct network *network, const char *url)
{
    const char *origin = http_url_origin(checkup->arena, url);
    struct error error;
    enum status status = eth_check_chain(rpc_for_chain(checkup->http, url), checkup->arena, network->chain_id, &error);

    if (status != OK)
        doctor_note_failure(checkup, "chain", &error, "check rpc_url and fallback_rpc_urls");
    else
        doctor_note_good(checkup, "chain", "%s serves chain %" PRId64, origin, network->chain_id);
    return status == OK;
}

static void check_clock(struct checkup *checkup, struct rpc chain)
{
    struct error error;
    int64_t chain_s = 0;
    enum status status = eth_now(chain, checkup->arena, &chain_s, &error);
    int64_t ahead_s = clock_now_s() - chain_s;

    if (status == OK && llabs(ahead_s) > CLOCK_SKEW_S_MAX)
        status = FAIL(&error, ERR_INPUT, "CLOCK_SKEWED", "this machine's clock is %lld s %s the chain's",
                      llabs(ahead_s), ahead_s > 0 ? "ahead of" : "behind");
    if (status != OK)
        doctor_note_failure(
            checkup, "clock", &error,
            "run `timedatectl set-ntp true`; if the clock is right, the RPC provider has fallen behind");
    else
        doctor_note_good(checkup, "clock", "it is within %d s of the chain's", CLOCK_SKEW_S_MAX);
}

static enum status check_link(struct rpc chain, struct arena *arena, struct address contract, const char *getter,
                              struct address expected, struct error *error)
{
    struct abi_value found;

    TRY(eth_read(chain, arena, eth_function(arena, contract, text_format(arena, "%s()", getter), ABI_NOTHING),
                 "(address)", &found, error));
    if (!address_equal(abi_to_address(found.items[0]), expected))
        return FAIL(error, ERR_INPUT, "WRONG_CONTRACT", "its %s is %s, and not the network's", getter,
                    address_format(abi_to_address(found.items[0])).text);
    return OK;
}

static enum status examine_contract(struct rpc chain, struct arena *arena, const struct network *network,
                                    enum contract contract, struct address address, struct error *error)
{
    struct bytes code;

    TRY(eth_code(chain, arena, address, BLOCK_LATEST, &code, error));
    if (code.length == 0)
        return FAIL(error, ERR_INPUT, "NO_CONTRACT", "there is no contract at %s", address_format(address).text);
    /* ERC-8004's may be anyone's, and hold no money. */
    if (contract >= CONTRACT_IDENTITY_REGISTRY)
        return OK;
    if (!contract_has_code(arena, contract, code))
        return FAIL(error, ERR_INPUT, "WRONG_CODE", "the code at %s is not what this version deploys",
                    address_format(address).text);
    if (hash_is_zero(network->creations[contract]))
        return FAIL(error, ERR_INPUT, "CREATION_UNKNOWN",
                    "the network file's `creations` does not say how it was made");
    TRY(contract_check_creation(chain, arena, contract, address, network->creations[contract], error));
    TRY(check_link(chain, arena, address, "token", network->token.address, error));
    if (contract == CONTRACT_ARBITER || contract == CONTRACT_UMA_ARBITER)
        return check_link(chain, arena, address, "escrow", network->escrow, error);
    return contract == CONTRACT_VAULT ? check_link(chain, arena, address, "channel", network->channel, error) : OK;
}

static void check_contracts(struct checkup *checkup, struct rpc chain, struct network network)
{
    for (enum contract contract = 0; (int)contract < CONTRACT_COUNT; contract++) {
        struct address address = *network_contract(&network, contract);
        const char *name = network_contract_name(contract);
        struct error error;

        if (address_is_zero(address))
            continue;
        if (examine_contract(chain, checkup->arena, &network, contract, address, &error) != OK) {
            error_add_context(&error, "contracts.%s", name);
            doctor_note_failure(checkup, "contracts", &error,
                                "send it no money, and get the network file again from whoever deployed it");
        } else {
            doctor_note_good(checkup, "contracts", "the %s has %s", name,
                             contract < CONTRACT_IDENTITY_REGISTRY ? "this version's code" : "code");
        }
    }
}

bool doctor_check_chain(struct checkup *checkup, const struct network *network)
{
    bool is_usable = check_url(checkup, network, network->rpc_url);
    struct rpc chain = chain_of(checkup, network);
    struct error error;

    for (size_t i = 0; i < network->fallback_count; i++)
        is_usable |= check_url(checkup, network, network->fallback_urls[i]);
    if (!is_usable)
        return false;
    check_clock(checkup, chain);
    check_contracts(checkup, chain, *network);
    if (token_check(chain, checkup->arena, network, &error) != OK)
        doctor_note_failure(checkup, "token", &error, "mend `token` in the network file");
    else
        doctor_note_good(checkup, "token", "%s signs as \"%s\", version %s", network->token.asset.symbol,
                         network->token.name, network->token.version);
    return true;
}

/* It is only a warning, since a node is set up with the network file that names it. */
void doctor_check_node(struct checkup *checkup, const struct network *network)
{
    struct blob_remote node = {.http = checkup->http, .node_url = network->node_url};
    struct error error;
    struct block head;
    int64_t cursor = 0;
    enum status status = board_read_cursor(node, checkup->arena, network, &cursor, &error);

    if (status == OK)
        status = eth_block(chain_of(checkup, network), checkup->arena, BLOCK_LATEST, &head, &error);
    if (status == OK && head.number - cursor > network->confirmations + NODE_LAG_BLOCKS_MAX)
        status = FAIL_HINT(&error, ERR_REMOTE, "NODE_BEHIND", "wait, or see its log for trouble with its RPC provider",
                           "the node is %" PRId64 " blocks behind the chain", head.number - cursor);
    if (status != OK)
        doctor_note_warning(checkup, "node", &error);
    else
        doctor_note_good(checkup, "node", "it has indexed block %" PRId64, cursor);
}

static void check_balances(struct checkup *checkup, const struct network *network, const char *name,
                           struct address account, struct amount low_gas)
{
    struct rpc chain = chain_of(checkup, network);
    struct arena *arena = checkup->arena;
    struct error error;
    struct amount tokens;
    struct amount gas;

    if (eth_balance(chain, arena, account, &gas, &error) != OK ||
        token_read_balance(chain, arena, &network->token, account, &tokens, &error) != OK) {
        doctor_note_failure(checkup, "balances", &error, "check rpc_url, and `token` in the network file");
        return;
    }

    const char *holdings =
        text_format(arena, "%s has %s and %s", name, amount_describe(gas, family_coin(FAMILY_EVM)).text,
                    amount_describe(tokens, network->token.asset).text);
    if (amount_compare(gas, low_gas) >= 0) {
        doctor_note_good(checkup, "balances", "%s", holdings);
        return;
    }
    error_set(&error, ERR_CONFLICT, "LOW_GAS", "%s", holdings);
    error_set_hint(&error, "send %s to %s, unless it only signs payments",
                   amount_describe(low_gas, family_coin(FAMILY_EVM)).text, address_format(account).text);
    doctor_note_warning(checkup, "balances", &error);
}

void doctor_check_pact(struct checkup *checkup, const struct network *network, struct wallet_client wallet,
                       struct amount low_gas)
{
    struct market market = {.network = network, .chain = chain_of(checkup, network)};
    struct pact_outlook outlook = {0};
    struct error error;
    enum status status = market_join(&market, checkup->arena, wallet.url, wallet.token, &error);

    if (status == OK)
        status = wallet_client_outlook(market.wallet, checkup->arena, &outlook, &error);
    if (status == OK && outlook.left_s <= 0)
        status = FAIL(&error, ERR_DENIED, "PACT_EXPIRED", "the Pact has ended");
    if (status != OK) {
        doctor_note_failure(checkup, "pact", &error, "check wallet_url, or have the owner issue a new Pact");
        return;
    }
    error_set(&error, ERR_DENIED, "PACT_EXPIRING", "the Pact ends within a day");
    error_set_hint(&error, "the owner can give it longer with `tallyrod pact extend`");
    if (outlook.left_s < PACT_SHORT_S)
        doctor_note_warning(checkup, "pact", &error);
    else
        doctor_note_good(checkup, "pact", "the wallet knows it, and it lasts for over a day");
    check_balances(checkup, network, "the Pact's account", market.account, low_gas);
}

void doctor_check_accounts(struct checkup *checkup, const struct network *network, const char *wallet_folder,
                           struct amount low_gas)
{
    struct arena *arena = checkup->arena;
    struct address address;
    struct error error;
    const char **names;

    if (keyring_names(arena, wallet_folder, &names, &error) != OK) {
        doctor_note_failure(checkup, "balances", &error, "make an account with `tallyrod wallet init`");
        return;
    }
    for (; *names != NULL; names++) {
        if (keyring_read_address(arena, wallet_folder, *names, &address, &error) != OK)
            doctor_note_failure(checkup, "balances", &error, "restore the key from a backup");
        else
            check_balances(checkup, network, text_format(arena, "the account %s", *names), address, low_gas);
    }
}
