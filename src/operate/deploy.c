#include "operate/deploy.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "chain/sender.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "evm/field.h"

enum { RECORD_FORMAT = 1, RESEND_POLLS = 15, FAILURES_MAX = 20, WAIT_S_MAX = 900 };

struct run {
    const struct deployment *deployment;
    struct network *network;
    struct address deployer;
    json_t *record;
    int64_t next_nonce; /* at least; a replica that lags would give one that is used */
    int64_t seen_block; /* that has all that is deployed so far */
};

/* One contract on its way. Its entry in the record has the nonce, a hash of `creation`, the last fees, and each
 * transaction that was sent. */
struct launch {
    const char *name;
    enum contract contract;
    struct bytes creation;
    json_t *entry; /* NULL until it has a nonce */
    int64_t nonce;
    int64_t polls;
};

static enum status open_record(struct run *run, struct arena *arena, struct error *error)
{
    const char *path = run->deployment->record_path;
    json_t *fresh = json_make(arena, "{si sI ss}", "format", RECORD_FORMAT, "chain_id",
                              (json_int_t)run->network->chain_id, "deployer", address_format(run->deployer).text);
    struct block head;

    if (!file_exists(path)) {
        TRY(eth_block(run->deployment->chain, arena, BLOCK_LATEST, &head, error));
        json_put(fresh, "start_block", json_make(arena, "I", (json_int_t)head.number));
        json_put(fresh, "contracts", json_make(arena, "{}"));
        run->record = fresh;
    } else {
        TRY(json_read_file(arena, path, &run->record, error));
    }

    struct field record = field_root(arena, run->record, "");
    for (const char *const *key = KEYS("format", "chain_id", "deployer"); *key != NULL; key++) {
        if (!json_equal(json_object_get(run->record, *key), json_object_get(fresh, *key)))
            return FAIL_HINT(error, ERR_CONFLICT, "OTHER_DEPLOYMENT", "use what it was begun with, or another --output",
                             "%s is the record of a deployment with another %s", path, *key);
    }
    TRY_IN(field_object(field_get(record, "contracts"), NULL, error), error, "%s", path);
    TRY_IN(field_quantity(field_get(record, "start_block"), &run->network->start_block, error), error, "%s", path);
    return OK;
}

static json_t *entries_of(const struct run *run)
{
    return json_object_get(run->record, "contracts");
}

static enum status estimate_gas(const struct run *run, struct arena *arena, const struct launch *launch, int64_t block,
                                int64_t *out, struct error *error)
{
    struct rpc chain = run->deployment->chain;
    struct field result;

    TRY_IN(rpc_call(chain, arena, "eth_estimateGas",
                    json_make(arena, "[{ss ss} s]", "from", address_format(run->deployer).text, "data",
                              hex_encode(arena, launch->creation), eth_quantity(block).text),
                    &result, error),
           error, "the %s cannot be deployed", launch->name);
    TRY(rpc_blame(chain, field_quantity(result, out, error), error));
    *out += *out / 5;
    return OK;
}

/* A pool takes a replacement only at a tenth more, and only in both fees. */
static json_int_t outbid(const struct launch *launch, const char *key, struct u256 wanted)
{
    json_int_t last = json_integer_value(json_object_get(launch->entry, key));
    json_int_t least = last > 0 && last < INT64_MAX / 2 ? last + last / 8 + 1 : 0;
    uint64_t fee;

    if (!u256_to_u64(wanted, &fee) || fee > INT64_MAX)
        return INT64_MAX;
    return (json_int_t)fee > least ? (json_int_t)fee : least;
}

static enum status note(struct run *run, struct launch *launch, struct hash transaction, json_int_t tip, json_int_t fee,
                        struct error *error)
{
    struct arena scratch = {0};
    json_t *sent = launch->entry != NULL ? json_object_get(launch->entry, "sent") : json_make(&scratch, "[]");

    json_push(sent, json_make(&scratch, "s", hash_format(transaction).text));

    launch->entry =
        json_make(&scratch, "{sI ss sI sI sO}", "nonce", (json_int_t)launch->nonce, "creation",
                  hash_format(keccak256(launch->creation)).text, "tip_per_gas", tip, "max_per_gas", fee, "sent", sent);
    json_put(entries_of(run), launch->name, launch->entry);
    arena_reset(&scratch);
    return json_write_file(run->deployment->record_path, run->record, error);
}

static enum status broadcast(struct run *run, struct arena *arena, struct launch *launch, int64_t block,
                             struct error *error)
{
    const struct deployment *deployment = run->deployment;
    struct transaction transaction = {
        .chain_id = run->network->chain_id, .creates_contract = true, .data = launch->creation};
    json_int_t ceiling = (json_int_t)deployment->fee_ceiling.units;
    struct field unused;
    struct fees fees;

    TRY(estimate_gas(run, arena, launch, block, &transaction.gas, error));
    TRY(eth_fees(deployment->chain, arena, &fees, error));
    if (u256_compare(fees.base_per_gas, u256_from_amount(deployment->fee_ceiling)) > 0)
        return FAIL_HINT(error, ERR_CONFLICT, "FEE_ABOVE_CEILING", "wait, or raise --fee-ceiling",
                         "gas costs %s wei just now, which is over the ceiling", u256_format(fees.base_per_gas).text);
    if (launch->entry == NULL) {
        TRY(eth_nonce(deployment->chain, arena, run->deployer, BLOCK_PENDING, &launch->nonce, error));
        launch->nonce = launch->nonce > run->next_nonce ? launch->nonce : run->next_nonce;
    }

    json_int_t fee = outbid(launch, "max_per_gas", fees.max_per_gas);
    json_int_t tip = outbid(launch, "tip_per_gas", fees.tip_per_gas);
    fee = fee < ceiling ? fee : ceiling;
    tip = tip < fee ? tip : fee;
    transaction.nonce = launch->nonce;
    transaction.max_fee_per_gas = u256_from_u64((uint64_t)fee);
    transaction.max_priority_fee_per_gas = u256_from_u64((uint64_t)tip);

    struct attempt attempt = {.transaction = transaction};
    TRY(chain_check_gas(deployment->chain, arena, run->deployer, attempt_gas_cost(&attempt), error));
    TRY(attempt_sign(arena, &transaction, &deployment->signer, &attempt, error));
    TRY(note(run, launch, attempt.hash, tip, fee, error));
    log_progress("Deploying the %s, in transaction %s.", launch->name, hash_format(attempt.hash).text);

    /* A refusal most often means that an earlier try is in the pool, or in a block. The next look shows which. */
    enum status status = rpc_call(deployment->chain, arena, "eth_sendRawTransaction",
                                  json_make(arena, "[s]", hex_encode(arena, attempt.raw)), &unused, error);
    if (status == ERR_REMOTE)
        log_progress("warning: %s", error->detail);
    return status == ERR_REMOTE ? OK : status;
}

static enum status give_up_nonce(struct run *run, const struct launch *launch, struct error *error)
{
    INVARIANT(json_object_del(entries_of(run), launch->name) == 0);
    TRY(json_write_file(run->deployment->record_path, run->record, error));
    return FAIL_HINT(error, ERR_CONFLICT, "DEPLOYMENT_FAILED",
                     "make sure that nothing else sends from the account, and run the same command again",
                     "the nonce %" PRId64 " did not make the %s", launch->nonce, launch->name);
}

/* Not finding it is no failure, since a provider may be late with a receipt. */
static enum status find_creation(struct run *run, struct arena *arena, const struct launch *launch, bool *out_is_found,
                                 struct error *error)
{
    struct field sent = field_get(field_root(arena, launch->entry, run->deployment->record_path), "sent");
    struct hash *creation = &run->network->creations[launch->contract];

    for (size_t i = json_array_size(sent.value); i-- > 0 && !*out_is_found;) {
        struct receipt receipt;

        TRY(field_hash(field_at(sent, i), creation, error));

        enum status status = eth_receipt(run->deployment->chain, arena, *creation, &receipt, error);
        if (status != OK && status != ERR_NOT_FOUND)
            return status;
        *out_is_found = status == OK;
    }
    return OK;
}

/* The code and the nonce are read at one block by its number, so that replicas cannot disagree about them. */
static enum status look(struct run *run, struct arena *arena, struct launch *launch, bool *out_is_done,
                        struct error *error)
{
    struct rpc chain = run->deployment->chain;
    struct address address = transaction_created_address(arena, run->deployer, launch->nonce);
    struct bytes code;
    struct block head;
    int64_t used;

    TRY(eth_block(chain, arena, BLOCK_LATEST, &head, error));
    if (head.number < run->seen_block)
        return OK;
    if (launch->entry != NULL) {
        TRY(eth_nonce(chain, arena, run->deployer, head.number, &used, error));
        TRY(eth_code(chain, arena, address, head.number, &code, error));
        if (used > launch->nonce) {
            *network_contract(run->network, launch->contract) = address;
            run->seen_block = head.number;
            run->next_nonce = launch->nonce >= run->next_nonce ? launch->nonce + 1 : run->next_nonce;
            return contract_has_code(arena, launch->contract, code)
                       ? find_creation(run, arena, launch, out_is_done, error)
                       : give_up_nonce(run, launch, error);
        }
    }
    if (launch->polls % RESEND_POLLS == 0)
        TRY(broadcast(run, arena, launch, head.number, error));
    launch->polls++;
    return OK;
}

static enum status is_confirmed(struct run *run, struct arena *arena, struct launch *last, bool *out,
                                struct error *error)
{
    struct block head;

    (void)last;
    TRY(eth_block(run->deployment->chain, arena, BLOCK_LATEST, &head, error));
    *out = head.number >= run->seen_block + run->network->confirmations;
    return OK;
}

typedef enum status step(struct run *run, struct arena *arena, struct launch *launch, bool *out_is_done,
                         struct error *error);

static enum status persist(struct run *run, struct launch *launch, step *take_step, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + WAIT_S_MAX * INT64_C(1000);

    for (int failures = 0; clock_monotonic_ms() < deadline_ms;) {
        struct arena scratch = {0};
        bool is_done = false;
        enum status status = take_step(run, &scratch, launch, &is_done, error);

        arena_reset(&scratch);
        failures = status == OK ? 0 : failures + 1;
        if (is_done ||
            (status != OK && ((status != ERR_UNREACHABLE && status != ERR_REMOTE) || failures == FAILURES_MAX)))
            return status;
        TRY(stop_or_sleep(run->network->poll_ms, error));
    }
    return FAIL_HINT(error, ERR_UNREACHABLE, "NOT_MINED", "run the same command again, which goes on from here",
                     "the chain has not confirmed the %s in %d s", launch->name, WAIT_S_MAX);
}

static enum status deploy_one(struct run *run, struct arena *arena, enum contract contract, struct error *error)
{
    struct launch launch = {.name = network_contract_name(contract),
                            .contract = contract,
                            .creation = contract_creation(arena, contract, run->network, &run->deployment->charter)};
    struct field entry = field_get(field_root(arena, entries_of(run), run->deployment->record_path), launch.name);
    struct hash creation;
    size_t sent_count;

    if (field_present(entry)) {
        launch.entry = entry.value;
        TRY(field_quantity(field_get(entry, "nonce"), &launch.nonce, error));
        TRY(field_hash(field_get(entry, "creation"), &creation, error));
        TRY(field_array(field_get(entry, "sent"), SIZE_MAX, &sent_count, error));
        if (!hash_equal(creation, keccak256(launch.creation)))
            return FAIL_HINT(error, ERR_CONFLICT, "OTHER_DEPLOYMENT", "use what it was begun with, or another --output",
                             "the %s was sent with other settings, or by another version", launch.name);
    }
    return persist(run, &launch, look, error);
}

/* The arbiter that UMA can refuse is last, so that the rest stand without it. */
static enum status deploy_all(struct run *run, struct arena *arena, struct error *error)
{
    static const enum contract order[] = {CONTRACT_ESCROW, CONTRACT_ARBITER, CONTRACT_CHANNEL, CONTRACT_VAULT};

    for (size_t i = 0; i < COUNT_OF(order); i++)
        TRY(deploy_one(run, arena, order[i], error));
    if (!address_is_zero(run->deployment->charter.oracle))
        return deploy_one(run, arena, CONTRACT_UMA_ARBITER, error);
    if (json_object_get(entries_of(run), network_contract_name(CONTRACT_UMA_ARBITER)) != NULL)
        return FAIL_HINT(error, ERR_CONFLICT, "OTHER_DEPLOYMENT", "give --uma or --uma-oracle again",
                         "this deployment has a UMA arbiter, which the network file would lose");
    return OK;
}

enum status deploy_contracts(const struct deployment *deployment, struct arena *arena, struct network *network,
                             struct error *error)
{
    struct run run = {deployment, network, deployment->signer.address, NULL, 0, 0};

    TRY(open_record(&run, arena, error));
    TRY(deploy_all(&run, arena, error));
    if (network->confirmations == 0)
        return OK;
    log_progress("Waiting for %" PRId64 " more blocks.", network->confirmations);
    TRY(persist(&run, &(struct launch){.name = "contracts"}, is_confirmed, error));
    /* Again, since a reorganisation may have undone one. */
    return deploy_all(&run, arena, error);
}
