#include "chain/binding.h"

#include "base/text.h"
#include "chain/channel.h"
#include "chain/logs.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include <string.h>

#define ACCOUNT_TYPES "((uint128,uint128,uint128,uint128,uint64,address))"
#define TASK_TYPES                                                                                                     \
    "((address,address,bytes32,uint128,uint128,uint128,uint64,uint64,uint8),(address,uint128,uint8,uint8,uint128)[])"

static struct hash task_id_of(struct arena *arena, struct address user, struct hash nonce)
{
    return keccak256(abi_encode(arena, "(address,bytes32)", ABI_TUPLE(arena, abi_address(user), abi_hash(nonce))));
}

struct hash vault_line_nonce(struct arena *arena, struct hash task_id, size_t line)
{
    return keccak256(
        abi_encode(arena, "(bytes32,uint256)", ABI_TUPLE(arena, abi_hash(task_id), abi_integer((int64_t)line))));
}

struct hash vault_channel_id(struct arena *arena, const struct network *network, struct hash task_id, size_t line,
                             struct address payee, struct address orchestrator)
{
    struct channel_terms terms = {network->vault, payee, vault_line_nonce(arena, task_id, line), orchestrator};

    return channel_id(arena, network, &terms);
}

static json_t *plan_typed(struct arena *arena, const struct network *network, const struct vault_plan *plan)
{
    json_t *lines = json_make(arena, "[]");

    for (const struct vault_line *line = plan->lines; line < plan->lines + plan->line_count; line++)
        json_push(lines, json_make(arena, "{ss ss si}", "payee", address_format(line->payee).text, "price",
                                   amount_format_units(line->price).text, "kind", (int)line->kind));
    return typed_for_vault(arena, network, TYPED_PLAN,
                           json_make(arena, "{ss ss ss ss sI sI sO}", "planHash", hash_format(plan->plan_hash).text,
                                     "user", address_format(plan->user).text, "orchestrator",
                                     address_format(plan->orchestrator).text, "nonce", hash_format(plan->nonce).text,
                                     "deadline", (json_int_t)plan->deadline_s, "staleAfter",
                                     (json_int_t)plan->stale_after_s, "lines", lines));
}

static struct contract_call create_call(struct arena *arena, const struct network *network,
                                        const struct vault_plan *plan, struct bytes signature)
{
    struct abi_value *lines = ARENA_NEW(arena, struct abi_value, plan->line_count);

    for (size_t i = 0; i < plan->line_count; i++)
        lines[i] = ABI_TUPLE(arena, abi_address(plan->lines[i].payee), abi_amount(plan->lines[i].price),
                             abi_integer(plan->lines[i].kind));

    struct abi_value terms =
        ABI_TUPLE(arena, abi_hash(plan->plan_hash), abi_address(plan->user), abi_address(plan->orchestrator),
                  abi_hash(plan->nonce), abi_integer(plan->deadline_s), abi_integer(plan->stale_after_s),
                  abi_list(arena, lines, plan->line_count));
    return eth_function(arena, network->vault, VAULT_CREATE_TASK, ABI_TUPLE(arena, terms, abi_bytes(signature)));
}

static struct contract_call make_call(struct arena *arena, const struct network *network, struct vault_request request)
{
    const char *types = strchr(request.signature, '(');
    struct abi_value arguments;

    if (request.plan != NULL)
        return create_call(arena, network, request.plan, request.approval);
    if (text_equal(types, "(uint256)"))
        arguments = ABI_TUPLE(arena, abi_amount(request.amount));
    else if (text_equal(types, "(address)"))
        arguments = ABI_TUPLE(arena, abi_address(request.orchestrator));
    else if (text_equal(types, "(bytes32)"))
        arguments = ABI_TUPLE(arena, abi_hash(request.id));
    else
        arguments =
            ABI_TUPLE(arena, abi_hash(request.id), abi_integer((int64_t)request.line), abi_amount(request.amount));
    return eth_function(arena, network->vault, request.signature, arguments);
}

struct contract_call vault_line_call(struct arena *arena, const struct network *network, const char *signature,
                                     struct hash task_id, size_t line)
{
    return eth_function(arena, network->vault, signature,
                        ABI_TUPLE(arena, abi_hash(task_id), abi_integer((int64_t)line)));
}

struct bytes vault_wrap_signature(struct arena *arena, struct hash task_id, size_t line, struct u256 valid_before,
                                  struct bytes signature)
{
    return abi_encode(arena, "(bytes32,uint256,uint256,uint256,bytes)",
                      ABI_TUPLE(arena, abi_hash(task_id), abi_integer((int64_t)line), abi_integer(0),
                                abi_u256(valid_before), abi_bytes(signature)));
}

static struct amount amount_of(struct abi_value uint128)
{
    struct amount amount;

    INVARIANT(u256_to_amount(uint128.word, &amount));
    return amount;
}

static enum status read_account(struct rpc rpc, struct arena *arena, const struct network *network, struct address user,
                                struct vault_account *out, struct error *error)
{
    struct abi_value result;

    TRY(eth_read(rpc, arena,
                 eth_function(arena, network->vault, "getAccount(address)", ABI_TUPLE(arena, abi_address(user))),
                 ACCOUNT_TYPES, &result, error));

    const struct abi_value *account = result.items[0].items;
    *out = (struct vault_account){.balance = amount_of(account[0]),
                                  .locked = amount_of(account[1]),
                                  .total_deposited = amount_of(account[2]),
                                  .total_spent = amount_of(account[3]),
                                  .orchestrator = abi_to_address(account[5])};
    return rpc_blame(rpc, abi_to_integer(account[4], &out->active_tasks, error), error);
}

static enum status decode_task(struct arena *arena, struct abi_value result, struct vault_task *out,
                               struct error *error)
{
    const struct abi_value *task = result.items[0].items;
    struct abi_value lines = result.items[1];
    bool is_sound = task[8].word.limbs[0] <= VAULT_STALE && lines.count <= PLAN_LINES_MAX;

    *out = (struct vault_task){.status = (enum vault_status)task[8].word.limbs[0],
                               .user = abi_to_address(task[0]),
                               .orchestrator = abi_to_address(task[1]),
                               .plan_hash = abi_to_hash(task[2]),
                               .cost = amount_of(task[3]),
                               .spent = amount_of(task[4]),
                               .held = amount_of(task[5]),
                               .lines = ARENA_NEW(arena, struct vault_line, lines.count),
                               .line_count = lines.count};
    for (size_t i = 0; i < lines.count; i++) {
        const struct abi_value *line = lines.items[i].items;

        is_sound &= line[2].word.limbs[0] <= LINE_RELAY && line[3].word.limbs[0] <= LINE_USED;
        out->lines[i] =
            (struct vault_line){abi_to_address(line[0]), amount_of(line[1]), (enum line_kind)line[2].word.limbs[0],
                                (enum line_status)line[3].word.limbs[0], amount_of(line[4])};
    }
    if (!is_sound)
        return FAIL(error, ERR_INPUT, "BAD_ENCODING", "the task is not one that a vault could hold");
    return abi_to_integer(task[7], &out->stale_s, error);
}

static enum status read_task(struct rpc rpc, struct arena *arena, const struct network *network, struct hash id,
                             int64_t block, struct vault_task *out, struct error *error)
{
    struct abi_value result;

    TRY(eth_read_at(rpc, arena, eth_function(arena, network->vault, "getTask(bytes32)", ABI_TUPLE(arena, abi_hash(id))),
                    block, TASK_TYPES, &result, error));
    return rpc_blame(rpc, decode_task(arena, result, out, error), error);
}

static enum status read_unsettled(struct rpc rpc, struct arena *arena, const struct network *network,
                                  struct address user, struct hash **out, size_t *out_count, struct error *error)
{
    struct abi_value result;

    TRY(eth_read(rpc, arena,
                 eth_function(arena, network->vault, "unsettledTasks(address)", ABI_TUPLE(arena, abi_address(user))),
                 "(bytes32[])", &result, error));
    *out_count = result.items[0].count;
    *out = ARENA_NEW(arena, struct hash, *out_count);
    for (size_t i = 0; i < *out_count; i++)
        (*out)[i] = abi_to_hash(result.items[0].items[i]);
    return OK;
}

static enum status find_logs(struct rpc rpc, struct arena *arena, const struct network *network, struct hash task_id,
                             int64_t first_block, struct event_logs *out, struct error *error)
{
    json_t *topics = json_make(arena, "[n s]", hash_format(task_id).text);

    return logs_find_all(rpc, arena, (struct log_search){network->vault, topics, first_block}, out, error);
}

const struct vault_binding EVM_VAULT = {task_id_of, plan_typed,     make_call, read_account,
                                        read_task,  read_unsettled, find_logs, vault_event_decode_evm};
