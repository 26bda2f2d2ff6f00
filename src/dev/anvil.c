#include "dev/anvil.h"

#include "base/embedded.h"
#include "base/text.h"
#include "chain/sender.h"
#include "chain/token.h"
#include "chain/vault.h"
#include "codec/hex.h"
#include "codec/json.h"

/* The floors are far too short for a real chain, where a party must have time to notice and answer. */
enum {
    REVEAL_DELAY_BLOCKS = 1,
    DELIVERY_WINDOW_S_MIN = 5,
    VOTING_WINDOW_S_MIN = 5,
    DISPUTE_WINDOW_S_MIN = 2,
    PANEL_THRESHOLD = 2,
    APPEAL_BOND_BASIS_POINTS = 1000,
    RULING_WINDOW_S = 10 * 60,
};

enum { CONTRACT_COUNT = 7, DEPLOY_GAS = 7000000, CALL_GAS = 200000, POLL_MS = 100 };

#define GAS_FUNDS amount_from_units(UINT64_C(10000000000000000000))

enum status anvil_keep_time(struct rpc chain, struct arena *arena, struct error *error)
{
    struct block latest;
    struct field unused;
    int64_t now_s;

    TRY(eth_block(chain, arena, BLOCK_LATEST, &latest, error));
    TRY(eth_now(chain, arena, &now_s, error));
    if (now_s >= latest.time_s)
        return OK;
    return rpc_call(chain, arena, "evm_setTime", json_make(arena, "[I]", (json_int_t)latest.time_s), &unused, error);
}

static enum status top_up_gas(struct rpc chain, struct arena *arena, struct address account, struct error *error)
{
    struct amount balance;
    struct field unused;

    TRY(eth_balance(chain, arena, account, &balance, error));
    if (amount_compare(balance, GAS_FUNDS) >= 0)
        return OK;
    return rpc_call(
        chain, arena, "anvil_setBalance",
        json_make(arena, "[ss]", address_format(account).text, u256_format_quantity(u256_from_amount(GAS_FUNDS)).text),
        &unused, error);
}

enum status anvil_wait(struct rpc chain, struct arena *arena, struct hash transaction, const char *purpose,
                       struct error *error)
{
    struct receipt receipt;

    TRY(eth_wait_receipt(chain, arena, transaction, (struct patience){POLL_MS, RECEIPT_WAIT_S}, &receipt, error));
    if (!receipt.succeeded)
        return FAIL(error, ERR_REVERTED, "REVERTED", "%s failed, in transaction %s", purpose,
                    hash_format(transaction).text);
    return OK;
}

/* The addresses follow from the nonces, so every deployment is sent before any is waited for. */
struct deployer {
    struct rpc chain;
    const struct key *key;
    struct address address;
    struct transaction next;
    struct hash sent[CONTRACT_COUNT];
};

static enum status deploy(struct deployer *deployer, struct arena *arena, const char *contract, const char *types,
                          struct abi_value arguments, struct address *out, struct error *error)
{
    struct buffer code = {.arena = arena};
    struct field unused;

    buffer_append(&code, embedded_file(text_format(arena, "contracts/%s.bin", contract)));
    buffer_append(&code, abi_encode(arena, types, arguments));
    deployer->next.data = buffer_bytes(&code);

    struct attempt attempt = attempt_sign(arena, &deployer->next, deployer->key);
    *out = transaction_created_address(arena, deployer->address, deployer->next.nonce);
    deployer->sent[deployer->next.nonce++] = attempt.hash;
    return rpc_call(deployer->chain, arena, "eth_sendRawTransaction",
                    json_make(arena, "[s]", hex_encode(arena, attempt.raw)), &unused, error);
}

static enum status deploy_market(struct deployer *deployer, struct arena *arena, struct world *world,
                                 struct error *error)
{
    struct network *network = &world->network;
    struct abi_value members[PLAYER_COUNT];
    size_t member_count = 0;

    if (address_is_zero(network->token.address)) {
        world->minter = deployer->address;
        TRY(deploy(deployer, arena, "TestDollar", "(address)", ABI_TUPLE(arena, abi_address(world->minter)),
                   &network->token.address, error));
    }
    TRY(deploy(deployer, arena, "Escrow", "(address,uint256,uint256,uint256,uint256)",
               ABI_TUPLE(arena, abi_address(network->token.address), abi_integer(REVEAL_DELAY_BLOCKS),
                         abi_integer(DELIVERY_WINDOW_S_MIN), abi_integer(VOTING_WINDOW_S_MIN),
                         abi_integer(DISPUTE_WINDOW_S_MIN)),
               &network->escrow, error));
    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        if (world->players[i].role == ROLE_PANEL)
            members[member_count++] = abi_address(world->players[i].address);
    }

    struct abi_value panel = abi_list(arena, members, member_count);
    return deploy(deployer, arena, "PanelArbiter", "(address,address[],uint256,uint256,uint256)",
                  ABI_TUPLE(arena, abi_address(network->escrow), panel, abi_integer(PANEL_THRESHOLD),
                            abi_integer(APPEAL_BOND_BASIS_POINTS), abi_integer(RULING_WINDOW_S)),
                  &network->arbiter, error);
}

static enum status deploy_missing(struct deployer *deployer, struct arena *arena, struct world *world,
                                  struct error *error)
{
    struct network *network = &world->network;

    if (address_is_zero(network->escrow))
        TRY(deploy_market(deployer, arena, world, error));

    struct abi_value token = abi_address(network->token.address);
    if (address_is_zero(network->channel))
        TRY(deploy(deployer, arena, "Channel", "(address)", ABI_TUPLE(arena, token), &network->channel, error));
    if (address_is_zero(network->vault))
        TRY(deploy(deployer, arena, "Vault", "(address,address)",
                   ABI_TUPLE(arena, token, abi_address(network->channel)), &network->vault, error));
    if (address_is_zero(network->identity_registry))
        TRY(deploy(deployer, arena, "IdentityRegistry", "()", ABI_NOTHING, &network->identity_registry, error));
    if (address_is_zero(network->reputation_registry))
        TRY(deploy(deployer, arena, "ReputationRegistry", "(address)",
                   ABI_TUPLE(arena, abi_address(network->identity_registry)), &network->reputation_registry, error));
    for (int64_t i = 0; i < deployer->next.nonce; i++)
        TRY(anvil_wait(deployer->chain, arena, deployer->sent[i], "deploying a contract", error));
    return OK;
}

enum status anvil_find_missing(struct rpc chain, struct arena *arena, struct network *network, bool *out,
                               struct error *error)
{
    struct address *const contracts[] = {&network->channel, &network->vault, &network->identity_registry,
                                         &network->reputation_registry};

    *out = false;
    for (size_t i = 0; i < COUNT_OF(contracts); i++) {
        json_t *parameters = json_make(arena, "[ss]", address_format(*contracts[i]).text, "latest");
        struct field result;
        struct bytes code;

        TRY(rpc_call(chain, arena, "eth_getCode", parameters, &result, error));
        TRY(rpc_blame(chain, field_hex(result, &code, error), error));
        if (code.length == 0) {
            *contracts[i] = (struct address){0};
            *out = true;
        }
    }
    return OK;
}

static void close_key(void *key)
{
    key_close(key);
}

enum status anvil_deploy(struct rpc chain, struct arena *arena, struct world *world, struct error *error)
{
    struct key *key = key_open_random();
    struct deployer deployer = {.chain = chain, .key = key, .address = address_from_public_key(key_public(key))};
    struct block latest;
    struct fees fees;

    arena_defer(arena, close_key, key);
    TRY(top_up_gas(chain, arena, deployer.address, error));
    TRY(eth_block(chain, arena, BLOCK_LATEST, &latest, error));
    TRY(eth_fees(chain, arena, &fees, error));
    if (address_is_zero(world->network.escrow))
        world->network.start_block = latest.number;
    deployer.next = (struct transaction){.chain_id = world->network.chain_id,
                                         .max_priority_fee_per_gas = fees.tip_per_gas,
                                         .max_fee_per_gas = fees.max_per_gas,
                                         .gas = DEPLOY_GAS,
                                         .creates_contract = true};
    return deploy_missing(&deployer, arena, world, error);
}

/* As that account, with no key. */
static enum status send_as(struct rpc chain, struct arena *arena, struct address account, struct contract_call call,
                           struct hash *out, struct error *error)
{
    json_t *transaction = eth_call_to_json(arena, account, call);
    struct field result;

    json_put(transaction, "gas", json_make(arena, "s", eth_quantity(CALL_GAS).text));
    TRY(rpc_call(chain, arena, "anvil_impersonateAccount", json_make(arena, "[s]", address_format(account).text),
                 &result, error));
    TRY(rpc_call(chain, arena, "eth_sendTransaction", json_make(arena, "[O]", transaction), &result, error));
    return rpc_blame(chain, field_hash(result, out, error), error);
}

enum status anvil_fund(struct rpc chain, struct arena *arena, const struct world *world, struct address account,
                       struct amount amount, struct hash *out, struct error *error)
{
    struct contract_call mint = eth_function(arena, world->network.token.address, "mint(address,uint256)",
                                             ABI_TUPLE(arena, abi_address(account), abi_amount(amount)));
    json_t *trial = json_make(arena, "[Os]", eth_call_to_json(arena, world->minter, mint), "latest");
    struct field unused;

    TRY(top_up_gas(chain, arena, account, error));
    TRY(top_up_gas(chain, arena, world->minter, error));
    TRY_IN(rpc_call(chain, arena, "eth_call", trial, &unused, error), error, "cannot mint");
    return send_as(chain, arena, world->minter, mint, out, error);
}

enum status anvil_open_vault_account(struct rpc chain, struct arena *arena, const struct network *network,
                                     struct address user, struct amount deposit, struct address orchestrator,
                                     struct error *error)
{
    const struct contract_call calls[] = {
        eth_function(arena, network->vault, VAULT_REGISTER_ORCHESTRATOR, ABI_TUPLE(arena, abi_address(orchestrator))),
        token_approve_call(arena, &network->token, network->vault, deposit),
        eth_function(arena, network->vault, VAULT_DEPOSIT, ABI_TUPLE(arena, abi_amount(deposit))),
    };
    struct hash sent[COUNT_OF(calls)];
    struct vault_account account;
    struct field unused;

    TRY(vault_read_account(chain, arena, network, user, &account, error));
    if (!amount_is_zero(account.total_deposited))
        return OK;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        TRY(send_as(chain, arena, user, calls[i], &sent[i], error));
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        TRY(anvil_wait(chain, arena, sent[i], "funding the vault", error));
    return rpc_call(chain, arena, "anvil_stopImpersonatingAccount", json_make(arena, "[s]", address_format(user).text),
                    &unused, error);
}
