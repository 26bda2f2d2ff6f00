#include "dev/anvil.h"

#include "base/embedded.h"
#include "base/text.h"
#include "chain/chain.h"
#include "chain/contracts.h"
#include "chain/sender.h"
#include "chain/token.h"
#include "chain/vault.h"
#include "codec/hex.h"
#include "codec/json.h"

/* The floors are far too short for a real chain, where a party must have time to notice and answer. */
static const struct charter LOCAL_CHARTER = {
    .reveal_delay_blocks = 1,
    .delivery_window_s_min = 5,
    .voting_window_s_min = 5,
    .dispute_window_s_min = 2,
    .panel_threshold = 2,
    .appeal_bond_basis_points = 1000,
    .ruling_window_s = 600,
};

enum { DEPLOY_GAS = 7000000, CALL_GAS = 200000, POLL_MS = 100 };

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

    TRY(chain_wait_receipt(chain, arena, transaction, (struct patience){POLL_MS, RECEIPT_WAIT_S}, &receipt, error));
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
    struct hash sent[1 + CONTRACT_COUNT];
};

static enum status deploy(struct deployer *deployer, struct arena *arena, struct bytes creation, struct address *out,
                          struct error *error)
{
    struct field unused;

    deployer->next.data = creation;

    struct signer signer = signer_of_key(deployer->key);
    struct attempt attempt = {0};
    TRY(attempt_sign(arena, &deployer->next, &signer, &attempt, error));
    *out = transaction_created_address(arena, deployer->address, deployer->next.nonce);
    deployer->sent[deployer->next.nonce++] = attempt.hash;
    return rpc_call(deployer->chain, arena, "eth_sendRawTransaction",
                    json_make(arena, "[s]", hex_encode(arena, attempt.raw)), &unused, error);
}

static enum status deploy_token(struct deployer *deployer, struct arena *arena, struct world *world,
                                struct error *error)
{
    struct buffer creation = {.arena = arena};

    world->minter = deployer->address;
    buffer_append(&creation, embedded_file("contracts/TestDollar.bin"));
    buffer_append(&creation, abi_encode(arena, "(address)", ABI_TUPLE(arena, abi_address(world->minter))));
    return deploy(deployer, arena, buffer_bytes(&creation), &world->network.token.address, error);
}

static enum status deploy_missing(struct deployer *deployer, struct arena *arena, struct world *world,
                                  struct error *error)
{
    struct network *network = &world->network;
    struct address panel[PLAYER_COUNT];
    struct charter charter = LOCAL_CHARTER;

    charter.panel.items = panel;
    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        if (world->players[i].role == ROLE_PANEL)
            panel[charter.panel.count++] = world->players[i].address;
    }
    if (address_is_zero(network->token.address))
        TRY(deploy_token(deployer, arena, world, error));
    for (enum contract contract = 0; (int)contract < CONTRACT_COUNT; contract++) {
        struct address *address = network_contract(network, contract);

        if (contract == CONTRACT_UMA_ARBITER || !address_is_zero(*address))
            continue;
        TRY(deploy(deployer, arena, contract_creation(arena, contract, network, &charter), address, error));
        network->creations[contract] = deployer->sent[deployer->next.nonce - 1];
    }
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
        struct bytes code;

        TRY(eth_code(chain, arena, *contracts[i], BLOCK_LATEST, &code, error));
        if (code.length == 0) {
            *contracts[i] = (struct address){0};
            *out = true;
        }
    }
    return OK;
}

enum status anvil_deploy(struct rpc chain, struct arena *arena, struct world *world, struct error *error)
{
    struct key *key = key_open_random();
    struct deployer deployer = {.chain = chain, .key = key, .address = address_from_public_key(key_public(key))};
    struct block latest;
    struct fees fees;

    key_close_with(arena, key);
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
