#include "dev/testbed.h"

#include "base/file.h"
#include "base/text.h"
#include "chain/soroban.h"

#define ISSUER_FILE "issuer"

enum { INCLUSION_FEE = 100, POLL_MS = 50, WASM_BYTES_MAX = 1 << 20 };
/* As Stellar-transaction.x numbers them: host functions, where a contract's id comes from, and what it runs. */
enum { CREATE_CONTRACT = 1, UPLOAD_WASM, CREATE_WITH_CONSTRUCTOR };
enum { AUTHORIZED_CREATION = 2, FROM_ADDRESS = 0, FROM_ASSET, RUNS_WASM = 0, RUNS_ASSET };

static enum status read_issuer(struct arena *arena, const struct world *world, struct identity *out,
                               struct error *error)
{
    const char *path = world_path(arena, world, ISSUER_FILE);
    struct hash fresh = hash_random();
    struct bytes seed;

    if (!file_exists(path))
        TRY(file_write_new(path, BYTES_OF(fresh.bytes), error));
    TRY(file_read(arena, path, IDENTITY_SEED_BYTES, &seed, error));
    if (seed.length != IDENTITY_SEED_BYTES)
        return FAIL(error, ERR_INPUT, "BAD_KEY", "%s holds no key", path);
    *out = identity_from_seed(arena, seed.data);
    return OK;
}

enum status testbed_create_account(struct rpc chain, struct arena *arena, struct address account, struct error *error)
{
    struct http_call call = {.service = "the test bed",
                             .url =
                                 text_format(arena, "%s/friendbot?addr=%s", chain.url, address_format(account).text)};
    struct soroban_account unused;
    json_t *reply;

    if (account.kind != ADDRESS_STELLAR_ACCOUNT ||
        soroban_read_account(chain, arena, address_word(account), &unused, error) == OK)
        return OK;
    return http_fetch_json(chain.http, arena, &call, &reply, error);
}

static enum status submit(struct rpc chain, struct arena *arena, struct identity key,
                          struct stellar_operation operation, struct sc_value *out_result, struct hash *out,
                          struct error *error)
{
    struct stellar_transaction transaction = {.source = key.id, .operation = operation};
    struct hash network = stellar_network_id(TESTBED_PASSPHRASE);
    struct soroban_account account;
    struct simulation simulation;
    struct receipt receipt;

    TRY(soroban_simulate(chain, arena, key.id, &operation, &simulation, error));
    TRY(soroban_read_account(chain, arena, key.id, &account, error));
    transaction.sequence = account.sequence + 1;
    transaction.resources = simulation.resources;
    transaction.fee = (uint32_t)simulation.resources.fee + INCLUSION_FEE;
    *out_result = simulation.result;
    *out = stellar_transaction_hash(arena, network, &transaction);
    TRY(soroban_send(chain, arena, stellar_envelope_encode(arena, network, &transaction, &key), error));
    TRY(chain_wait_receipt(chain, arena, *out, (struct patience){POLL_MS, RECEIPT_WAIT_S}, &receipt, error));
    return receipt.succeeded ? OK : chain_explain_failure(chain, arena, &receipt, (struct contract_call){0}, error);
}

static enum status run_host_function(struct rpc chain, struct identity key, struct buffer *function,
                                     struct sc_value *out, struct error *error)
{
    struct stellar_operation operation = {.type = OPERATION_INVOKE, .host_function = buffer_bytes(function)};
    struct hash unused;

    return submit(chain, function->arena, key, operation, out, &unused, error);
}

/* A start that was cut short may have made it already. */
static enum status create_asset_contract(struct rpc chain, struct arena *arena, struct identity key, const char *name,
                                         struct error *error)
{
    struct buffer function = {.arena = arena};
    struct stellar_asset asset;
    struct sc_value unused;

    TRY(stellar_asset_parse(name, &asset, error));

    struct stellar_address contract = stellar_asset_contract(arena, stellar_network_id(TESTBED_PASSPHRASE), &asset);
    if (soroban_read(chain, arena, (struct soroban_call){.contract = contract, .function = "decimals"}, 0, &unused,
                     error) == OK)
        return OK;
    xdr_put_u32(&function, CREATE_CONTRACT);
    xdr_put_u32(&function, FROM_ASSET);
    stellar_asset_put(&function, &asset);
    xdr_put_u32(&function, RUNS_ASSET);
    xdr_put_u32(&function, 0); /* entries */
    return run_host_function(chain, key, &function, &unused, error);
}

static enum status create_vault(struct rpc chain, struct arena *arena, struct identity key, struct bytes wasm,
                                struct network *network, struct error *error)
{
    struct buffer upload = {.arena = arena};
    struct buffer creation = {.arena = arena};
    struct buffer function = {.arena = arena};
    struct sc_value result;

    xdr_put_u32(&upload, UPLOAD_WASM);
    xdr_put_bytes(&upload, wasm);
    xdr_put_u32(&upload, 0); /* entries */
    TRY(run_host_function(chain, key, &upload, &result, error));

    xdr_put_u32(&creation, FROM_ADDRESS);
    stellar_address_put(&creation, stellar_account(key.id));
    xdr_put_hash(&creation, hash_random());
    xdr_put_u32(&creation, RUNS_WASM);
    xdr_put_hash(&creation, sha256(wasm));
    sc_put_all(&creation, SC_LIST(arena, SC_VEC, sc_party(arena, network->token.address)).list);

    xdr_put_u32(&function, CREATE_WITH_CONSTRUCTOR);
    buffer_append(&function, buffer_bytes(&creation));
    xdr_put_u32(&function, 1); /* entry, with nothing under it */
    xdr_put_u32(&function, BY_SOURCE_ACCOUNT);
    xdr_put_u32(&function, AUTHORIZED_CREATION);
    buffer_append(&function, buffer_bytes(&creation));
    xdr_put_u32(&function, 0);
    TRY(run_host_function(chain, key, &function, &result, error));
    return sc_to_party(result, &network->vault) ? OK : FAIL(error, ERR_REMOTE, "BAD_REPLY", "the vault has no address");
}

enum status testbed_deploy(struct rpc chain, struct arena *arena, struct world *world, const char *wasm_path,
                           struct error *error)
{
    struct network *network = &world->network;
    struct identity issuer;
    struct bytes wasm;
    struct block head;

    TRY(read_issuer(arena, world, &issuer, error));
    world->minter = address_from_stellar(stellar_account(issuer.id));
    network->passphrase = TESTBED_PASSPHRASE;
    TRY(network_set_asset(arena, network, text_format(arena, "USDC:%s", address_format(world->minter).text), error));
    if (!address_is_zero(network->vault))
        return OK;
    TRY(file_read(arena, wasm_path, WASM_BYTES_MAX, &wasm, error));
    TRY(testbed_create_account(chain, arena, world->minter, error));
    TRY(create_asset_contract(chain, arena, issuer, "native", error));
    TRY(create_asset_contract(chain, arena, issuer, network->token.name, error));
    TRY(chain_head(chain, arena, &head, error));
    network->start_block = head.number;
    return create_vault(chain, arena, issuer, wasm, network, error);
}

enum status testbed_mint(struct rpc chain, struct arena *arena, const struct world *world, struct address account,
                         struct amount amount, struct hash *out, struct error *error)
{
    struct authorization entry = {.root.call = SOROBAN_CALL(arena, world->network.token.address, "mint",
                                                            sc_party(arena, account), sc_amount(arena, amount))};
    struct identity issuer;
    struct sc_value unused;

    TRY(read_issuer(arena, world, &issuer, error));
    return submit(chain, arena, issuer,
                  (struct stellar_operation){
                      .type = OPERATION_INVOKE, .call = entry.root.call, .entries = &entry, .entry_count = 1},
                  &unused, out, error);
}
