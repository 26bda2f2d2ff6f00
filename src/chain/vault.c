#include "chain/binding.h"

#include "base/clock.h"
#include "chain/soroban_call.h"

/* So that a plan which is held for review, and asked for again, is as a rule the very same request. */
enum { LEDGER_STEP = 8192, LEDGER_BYTES = 4 };

const char *const LINE_KIND_NAMES[] = {"direct", "x402", "session", "relay", NULL};

static const struct vault_binding *of(enum family family)
{
    return family == FAMILY_STELLAR ? &STELLAR_VAULT : &EVM_VAULT;
}

struct hash vault_task_id(struct arena *arena, struct address user, struct hash nonce)
{
    return of(address_family(user))->task_id(arena, user, nonce);
}

json_t *vault_plan_typed(struct arena *arena, const struct network *network, const struct vault_plan *plan)
{
    return of(network->family)->plan_typed(arena, network, plan);
}

/* The vault goes by the plan's deadline, so the authorisation need only outlast that. */
enum status vault_plan_ready(struct rpc rpc, struct arena *arena, struct vault_plan *plan, struct error *error)
{
    struct block head;

    if (rpc.family != FAMILY_STELLAR)
        return OK;
    TRY(chain_head(rpc, arena, &head, error));

    int64_t left_s = plan->deadline_s > head.time_s ? plan->deadline_s - head.time_s : 0;
    plan->last_ledger = (uint32_t)(((head.number + left_s / LEDGER_S_MIN) / LEDGER_STEP + 2) * LEDGER_STEP);
    return OK;
}

struct bytes vault_approval_join(struct arena *arena, const struct vault_plan *plan, struct bytes signature)
{
    struct buffer approval = {.arena = arena};

    buffer_append(&approval, signature);
    if (address_family(plan->user) == FAMILY_STELLAR)
        xdr_put_u32(&approval, plan->last_ledger);
    return buffer_bytes(&approval);
}

struct bytes vault_approval_split(struct vault_plan *plan, struct bytes approval)
{
    if (address_family(plan->user) != FAMILY_STELLAR || approval.length < LEDGER_BYTES)
        return approval;

    struct xdr tail = xdr_open(NULL, bytes_slice(approval, approval.length - LEDGER_BYTES, LEDGER_BYTES));
    plan->last_ledger = xdr_u32(&tail);
    return bytes_slice(approval, 0, approval.length - LEDGER_BYTES);
}

struct contract_call vault_call(struct arena *arena, const struct network *network, struct vault_request request)
{
    return of(network->family)->call(arena, network, request);
}

struct contract_call vault_task_call(struct arena *arena, const struct network *network, const char *signature,
                                     struct hash task_id)
{
    return vault_call(arena, network, (struct vault_request){.signature = signature, .id = task_id});
}

struct contract_call vault_payment_call(struct arena *arena, const struct network *network, const char *signature,
                                        struct hash task_id, size_t line, struct amount amount)
{
    return vault_call(arena, network,
                      (struct vault_request){.signature = signature, .id = task_id, .line = line, .amount = amount});
}

enum status vault_read_account(struct rpc rpc, struct arena *arena, const struct network *network, struct address user,
                               struct vault_account *out, struct error *error)
{
    TRY(network_require(network, "vault", error));
    return of(network->family)->read_account(rpc, arena, network, user, out, error);
}

enum status vault_read_task(struct rpc rpc, struct arena *arena, const struct network *network, struct hash id,
                            int64_t block, struct vault_task *out, struct error *error)
{
    TRY(network_require(network, "vault", error));
    return of(network->family)->read_task(rpc, arena, network, id, block, out, error);
}

enum status vault_read_unsettled(struct rpc rpc, struct arena *arena, const struct network *network,
                                 struct address user, struct hash **out, size_t *out_count, struct error *error)
{
    TRY(network_require(network, "vault", error));
    return of(network->family)->read_unsettled(rpc, arena, network, user, out, out_count, error);
}

enum status vault_find_logs(struct rpc rpc, struct arena *arena, const struct network *network, struct hash task_id,
                            int64_t first_block, struct event_logs *out, struct error *error)
{
    return of(network->family)->find_logs(rpc, arena, network, task_id, first_block, out, error);
}

enum status vault_event_decode(struct arena *arena, const struct event_log *log, struct vault_event *out,
                               struct error *error)
{
    return of(address_family(log->address))->decode_event(arena, log, out, error);
}
