#include "chain/vault_stellar.h"

#include <string.h>

#include "base/text.h"
#include "chain/binding.h"
#include "chain/soroban.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "crypto/hmac.h"

/* Each letter is an argument: the User, the Orchestrator, an Id or nonce, a Line, an Amount or a Plan. */
static const struct function {
    const char *signature;
    const char *name;
    const char *arguments;
} FUNCTIONS[] = {
    {VAULT_DEPOSIT, "deposit", "UA"},
    {VAULT_WITHDRAW, "withdraw", "UA"},
    {VAULT_REGISTER_ORCHESTRATOR, "register_orchestrator", "UO"},
    {VAULT_REVOKE_PLAN, "revoke_plan", "UI"},
    {VAULT_CREATE_TASK, "create_task", "P"},
    {VAULT_RELEASE_PAYMENT, "release_payment", "ILA"},
    {VAULT_RETURN_PAYMENT, "return_payment", "ILA"},
    {VAULT_COMPLETE_TASK, "complete_task", "I"},
    {VAULT_CANCEL_TASK, "cancel_task", "I"},
    {VAULT_FORCE_COMPLETE, "force_complete_stale_task", "I"},
};

#define MEMBER(name, value) sc_symbol(arena, name), (value)

static struct hash task_id_of(struct arena *arena, struct address user, struct hash nonce)
{
    return sha256(sc_encode(arena, SC_LIST(arena, SC_VEC, sc_party(arena, user), sc_hash(arena, nonce))));
}

static struct sc_value plan_value(struct arena *arena, const struct vault_plan *plan)
{
    struct sc_value *lines = ARENA_NEW(arena, struct sc_value, plan->line_count);

    for (size_t i = 0; i < plan->line_count; i++)
        lines[i] = SC_LIST(arena, SC_MAP, MEMBER("kind", sc_u32(arena, plan->lines[i].kind)),
                           MEMBER("payee", sc_party(arena, plan->lines[i].payee)),
                           MEMBER("price", sc_amount(arena, plan->lines[i].price)));
    return SC_LIST(arena, SC_MAP, MEMBER("deadline", sc_u64(arena, (uint64_t)plan->deadline_s)),
                   MEMBER("lines", sc_list(arena, SC_VEC, lines, plan->line_count)),
                   MEMBER("nonce", sc_hash(arena, plan->nonce)),
                   MEMBER("orchestrator", sc_party(arena, plan->orchestrator)),
                   MEMBER("plan_hash", sc_hash(arena, plan->plan_hash)),
                   MEMBER("stale_after", sc_u32(arena, (uint32_t)plan->stale_after_s)),
                   MEMBER("user", sc_party(arena, plan->user)));
}

static struct sc_value argument_value(struct arena *arena, char letter, const struct vault_request *request)
{
    switch (letter) {
    case 'U': return sc_party(arena, request->user);
    case 'O':
        return address_is_zero(request->orchestrator) ? (struct sc_value){.type = SC_VOID}
                                                      : sc_party(arena, request->orchestrator);
    case 'I': return sc_hash(arena, request->id);
    case 'L': return sc_u32(arena, (uint32_t)request->line);
    case 'A': return sc_amount(arena, request->amount);
    default: return plan_value(arena, request->plan);
    }
}

static struct soroban_call call_of(struct arena *arena, const struct network *network,
                                   const struct vault_request *request)
{
    const struct function *function = FUNCTIONS;

    while (!text_equal(function->signature, request->signature))
        INVARIANT(++function < FUNCTIONS + COUNT_OF(FUNCTIONS));

    size_t count = strlen(function->arguments);
    struct sc_value *arguments = ARENA_NEW(arena, struct sc_value, count);
    for (size_t i = 0; i < count; i++)
        arguments[i] = argument_value(arena, function->arguments[i], request);
    return (struct soroban_call){address_to_stellar(network->vault), function->name, {arguments, count}};
}

/* The host's nonce is taken from the plan's, so that whoever has the plan can make the same entry. */
static struct authorization consent_to(struct arena *arena, const struct network *network,
                                       const struct vault_plan *plan)
{
    struct vault_request request = {.signature = VAULT_CREATE_TASK, .plan = plan};
    struct xdr nonce = xdr_open(arena, BYTES_OF(plan->nonce.bytes));

    return (struct authorization){.credentials = BY_ADDRESS,
                                  .address = address_to_stellar(plan->user),
                                  .nonce = xdr_u64(&nonce),
                                  .last_ledger = plan->last_ledger,
                                  .root.call = call_of(arena, network, &request)};
}

static json_t *plan_typed(struct arena *arena, const struct network *network, const struct vault_plan *plan)
{
    struct authorization entry = consent_to(arena, network, plan);

    return typed_entry(arena, network, &entry);
}

static struct contract_call make_call(struct arena *arena, const struct network *network, struct vault_request request)
{
    if (request.plan == NULL)
        return soroban_pack(arena, call_of(arena, network, &request), NULL);

    struct vault_plan plan = *request.plan;
    struct bytes signature = vault_approval_split(&plan, request.approval);
    struct authorization entry = consent_to(arena, network, &plan);

    authorization_set_signature(arena, &entry, signature);
    return soroban_pack(arena, entry.root.call, &entry);
}

static bool read_bounded(struct sc_value value, int64_t most, int64_t *out)
{
    uint64_t number;

    *out = sc_to_number(value, &number) && number <= (uint64_t)most ? (int64_t)number : -1;
    return *out >= 0;
}

/* A plan's lines lack the last two members. */
static bool read_lines(struct arena *arena, struct sc_value list, struct vault_line **out, size_t *out_count)
{
    if (list.type != SC_VEC || list.list.count > PLAN_LINES_MAX)
        return false;
    *out = ARENA_NEW(arena, struct vault_line, list.list.count);
    *out_count = list.list.count;
    for (size_t i = 0; i < list.list.count; i++) {
        struct sc_value given = list.list.items[i];
        struct vault_line *line = &(*out)[i];
        int64_t kind;

        if (!read_bounded(sc_member(given, "kind"), LINE_RELAY, &kind) || kind == LINE_SESSION ||
            !sc_to_party(sc_member(given, "payee"), &line->payee) ||
            !sc_to_amount(sc_member(given, "price"), &line->price))
            return false;
        line->kind = (enum line_kind)kind;
        if (sc_to_amount(sc_member(given, "spent"), &line->spent) && sc_is_true(sc_member(given, "used")))
            line->status = LINE_USED;
    }
    return true;
}

static bool read_plan(struct arena *arena, struct sc_value value, struct vault_request *out)
{
    struct vault_plan *plan = ARENA_NEW(arena, struct vault_plan, 1);
    struct vault_line *lines;

    if (!read_lines(arena, sc_member(value, "lines"), &lines, &plan->line_count))
        return false;
    plan->lines = lines;
    out->plan = plan;
    return read_bounded(sc_member(value, "deadline"), INT64_MAX / 2, &plan->deadline_s) &&
           read_bounded(sc_member(value, "stale_after"), UINT32_MAX, &plan->stale_after_s) &&
           sc_to_hash(sc_member(value, "nonce"), &plan->nonce) &&
           sc_to_hash(sc_member(value, "plan_hash"), &plan->plan_hash) &&
           sc_to_party(sc_member(value, "orchestrator"), &plan->orchestrator) &&
           sc_to_party(sc_member(value, "user"), &plan->user);
}

static bool read_argument(struct arena *arena, char letter, struct sc_value value, struct vault_request *out)
{
    int64_t line;

    switch (letter) {
    case 'U': return sc_to_party(value, &out->user);
    case 'O': return value.type == SC_VOID || sc_to_party(value, &out->orchestrator);
    case 'I': return sc_to_hash(value, &out->id);
    case 'L': out->line = read_bounded(value, UINT32_MAX, &line) ? (size_t)line : 0; return line >= 0;
    case 'A': return sc_to_amount(value, &out->amount);
    default: return read_plan(arena, value, out);
    }
}

/* What was read is written again and compared, so that no member or type can have been passed over. */
bool vault_stellar_read_call(struct arena *arena, const struct network *network, const struct soroban_call *call,
                             struct vault_request *out)
{
    for (const struct function *function = FUNCTIONS; function < FUNCTIONS + COUNT_OF(FUNCTIONS); function++) {
        bool is_it = text_equal(function->name, call->function) && call->arguments.count == strlen(function->arguments);

        *out = (struct vault_request){.signature = function->signature};
        for (size_t i = 0; is_it && i < call->arguments.count; i++)
            is_it = read_argument(arena, function->arguments[i], call->arguments.items[i], out);
        if (is_it)
            return soroban_call_equal(arena, *call, call_of(arena, network, out));
    }
    return false;
}

#define FAIL_UNSOUND(error, what)                                                                                      \
    FAIL((error), ERR_REMOTE, "BAD_REPLY", "the " what " is not one that a vault could have")

static enum status fetch_account(struct rpc rpc, struct arena *arena, const struct network *network,
                                 struct address user, struct sc_value *out, struct error *error)
{
    return soroban_read(rpc, arena, SOROBAN_CALL(arena, network->vault, "get_account", sc_party(arena, user)), 0, out,
                        error);
}

static enum status read_account(struct rpc rpc, struct arena *arena, const struct network *network, struct address user,
                                struct vault_account *out, struct error *error)
{
    struct sc_value value;

    TRY(fetch_account(rpc, arena, network, user, &value, error));
    *out = (struct vault_account){.active_tasks = (int64_t)sc_member(value, "open_tasks").list.count};

    struct sc_value orchestrator = sc_member(value, "orchestrator");
    if (!sc_to_amount(sc_member(value, "balance"), &out->balance) ||
        !sc_to_amount(sc_member(value, "locked"), &out->locked) ||
        !sc_to_amount(sc_member(value, "total_deposited"), &out->total_deposited) ||
        !sc_to_amount(sc_member(value, "total_spent"), &out->total_spent) ||
        (orchestrator.type != SC_VOID && !sc_to_party(orchestrator, &out->orchestrator)))
        return FAIL_UNSOUND(error, "account");
    return OK;
}

static enum status read_task(struct rpc rpc, struct arena *arena, const struct network *network, struct hash id,
                             int64_t block, struct vault_task *out, struct error *error)
{
    struct sc_value value;
    int64_t status;

    *out = (struct vault_task){0};
    TRY(soroban_read(rpc, arena, SOROBAN_CALL(arena, network->vault, "get_task", sc_hash(arena, id)), block, &value,
                     error));
    if (value.type == SC_VOID)
        return OK;

    struct sc_value orchestrator = sc_member(value, "orchestrator");
    bool is_sound = read_bounded(sc_member(value, "status"), VAULT_STALE, &status) &&
                    read_bounded(sc_member(value, "stale_at"), INT64_MAX / 2, &out->stale_s) &&
                    read_lines(arena, sc_member(value, "lines"), &out->lines, &out->line_count) &&
                    sc_to_party(sc_member(value, "user"), &out->user) &&
                    (orchestrator.type == SC_VOID || sc_to_party(orchestrator, &out->orchestrator)) &&
                    sc_to_hash(sc_member(value, "plan_hash"), &out->plan_hash) &&
                    sc_to_amount(sc_member(value, "plan_cost"), &out->cost) &&
                    sc_to_amount(sc_member(value, "locked"), &out->held);
    for (size_t i = 0; is_sound && i < out->line_count; i++)
        is_sound = amount_add(out->spent, out->lines[i].spent, &out->spent);
    if (!is_sound)
        return FAIL_UNSOUND(error, "task");
    out->status = (enum vault_status)status;
    return OK;
}

static enum status read_unsettled(struct rpc rpc, struct arena *arena, const struct network *network,
                                  struct address user, struct hash **out, size_t *out_count, struct error *error)
{
    struct sc_value value;

    TRY(fetch_account(rpc, arena, network, user, &value, error));

    struct sc_values ids = sc_member(value, "open_tasks").list;
    *out = ARENA_NEW(arena, struct hash, ids.count);
    *out_count = ids.count;
    for (size_t i = 0; i < ids.count; i++) {
        if (!sc_to_hash(ids.items[i], &(*out)[i]))
            return FAIL_UNSOUND(error, "account");
    }
    return OK;
}

static enum status find_logs(struct rpc rpc, struct arena *arena, const struct network *network, struct hash task_id,
                             int64_t first_block, struct event_logs *out, struct error *error)
{
    struct event_search search = {.contract = network->vault, .first_ledger = first_block, .last_ledger = BLOCK_LATEST};

    search.topics =
        json_make(arena, "[[sss]]", "*", base64_encode(arena, sc_encode(arena, sc_hash(arena, task_id))), "*");
    return soroban_find_events(rpc, arena, &search, out, error);
}

/* The places are in the event's data, which is a vector if it has more than one. */
static const struct layout {
    const char *name;
    int payee_at;
    int line_at;
    int amount_at;
} LAYOUTS[] = {
    [VAULT_EVENT_DEPOSITED] = {"deposited", -1, -1, 0},
    [VAULT_EVENT_WITHDRAWN] = {"withdrawn", -1, -1, 0},
    [VAULT_EVENT_TASK_CREATED] = {"task_created", -1, -1, 2},
    [VAULT_EVENT_PAID] = {"paid", 0, 1, 2},
    [VAULT_EVENT_PAYMENT_RETURNED] = {"payment_returned", -1, 0, 1},
    [VAULT_EVENT_REFUNDED] = {"refunded", -1, -1, 0},
    [VAULT_EVENT_TASK_ENDED] = {"task_ended", -1, -1, -1},
};

static enum status decode_event(struct arena *arena, const struct event_log *log, struct vault_event *out,
                                struct error *error)
{
    const struct layout *layout = LAYOUTS;
    struct sc_values topics;
    struct sc_value value;

    *out = (struct vault_event){.line = -1};
    TRY(soroban_open_event(arena, log, &topics, &value, error));
    while (layout < LAYOUTS + COUNT_OF(LAYOUTS) &&
           (layout->name == NULL || topics.count < 2 || !sc_is_symbol(topics.items[0], layout->name)))
        layout++;
    out->kind = (enum vault_event_kind)(layout - LAYOUTS);
    if (out->kind == VAULT_EVENT_OTHER)
        return OK;

    struct sc_values data = value.type == SC_VEC ? value.list : (struct sc_values){&value, 1};
    if (layout->amount_at >= (int)data.count || !sc_to_party(topics.items[topics.count - 1], &out->user) ||
        (topics.count > 2 && !sc_to_hash(topics.items[1], &out->task_id)) ||
        (layout->payee_at >= 0 && !sc_to_party(data.items[layout->payee_at], &out->payee)) ||
        (layout->line_at >= 0 && !read_bounded(data.items[layout->line_at], PLAN_LINES_MAX, &out->line)) ||
        (layout->amount_at >= 0 && !sc_to_amount(data.items[layout->amount_at], &out->amount)))
        return FAIL_UNSOUND(error, "event");
    return OK;
}

const struct vault_binding STELLAR_VAULT = {task_id_of, plan_typed,     make_call, read_account,
                                            read_task,  read_unsettled, find_logs, decode_event};
