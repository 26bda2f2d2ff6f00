/* How a task begins and ends. */
#include "vault.h"

/* The first two bound the work of ending a task. */
enum { LINES_MAX = 64, OPEN_TASKS_MAX = 256, STALE_AFTER_S_MIN = 30 * 60 };

enum { DEADLINE, LINES, NONCE, ORCHESTRATOR, PLAN_HASH, STALE_AFTER, USER };
static const struct name PLAN[] = {NAME("deadline"),  NAME("lines"),       NAME("nonce"), NAME("orchestrator"),
                                   NAME("plan_hash"), NAME("stale_after"), NAME("user")};

enum { KIND, PAYEE, PRICE };
static const struct name PLAN_LINE[] = {NAME("kind"), NAME("payee"), NAME("price")};

static void use_nonce(val user, val nonce, enum task_status status, struct task *out)
{
    val id = task_id_of(user, nonce);

    require(task_find(id) == VOID, FAULT_NONCE_USED);
    *out = (struct task){
        .id = id, .status = status, .user = user, .orchestrator = VOID, .plan_hash = nonce, .lines = vec_of(0, 0)};
}

static void add_line(struct task *task, val given)
{
    val members[COUNT_OF(PLAN_LINE)];

    struct_unpack(given, PLAN_LINE, members, COUNT_OF(PLAN_LINE));

    uint32_t kind = u32_read(members[KIND]);
    struct line line = {
        .kind = (enum kind)kind, .payee = address_check(members[PAYEE]), .price = amount_read(members[PRICE])};
    require(kind == KIND_DIRECT || kind == KIND_X402 || kind == KIND_RELAY, FAULT_WRONG_KIND);
    require(line.price.units != 0, FAULT_ZERO_PRICE);
    require(!is_same(line.payee, host_own_address()) && !is_same(line.payee, token_get()), FAULT_INVALID_PAYEE);
    require((kind == KIND_RELAY) == is_same(line.payee, task->orchestrator), FAULT_RELAY_MISMATCH);
    task->lines = host_vec_push(task->lines, line_value(&line));
    task->plan_cost = amount_add(task->plan_cost, line.price);
}

static void lock(const struct task *task)
{
    struct account account;

    account_load(task->user, &account);
    require(is_same(account.orchestrator, task->orchestrator), FAULT_ORCHESTRATOR_NOT_REGISTERED);
    require(vec_length(account.open_tasks) < OPEN_TASKS_MAX, FAULT_TOO_MANY_TASKS);
    funds_require_free(&account, task->plan_cost);
    account.locked = amount_add(account.locked, task->plan_cost);
    account.open_tasks = host_vec_push(account.open_tasks, task->id);
    account_save(&account);
}

/* An authorisation covers the call's arguments, so the user's is of this very plan. */
val vault_create_task(val plan)
{
    uint64_t now = u64_read(host_timestamp());
    val members[COUNT_OF(PLAN)];
    struct task task;

    struct_unpack(plan, PLAN, members, COUNT_OF(PLAN));
    use_nonce(members[USER], members[NONCE], TASK_OPEN, &task);
    host_require_auth(members[USER]);
    /* A second demand of one address would want a second authorisation. */
    if (!is_same(members[ORCHESTRATOR], members[USER]))
        host_require_auth(members[ORCHESTRATOR]);
    require(now <= u64_read(members[DEADLINE]), FAULT_PLAN_EXPIRED);

    uint32_t stale_after_s = u32_read(members[STALE_AFTER]);
    uint32_t count = vec_length(members[LINES]);
    require(count != 0 && count <= LINES_MAX, FAULT_WRONG_LINE_COUNT);
    task.orchestrator = members[ORCHESTRATOR];
    task.plan_hash = hash_check(members[PLAN_HASH]);
    task.created_at = now;
    require(!__builtin_add_overflow(now, stale_after_s > STALE_AFTER_S_MIN ? stale_after_s : STALE_AFTER_S_MIN,
                                    &task.stale_at),
            FAULT_OVERFLOW);
    for (uint32_t i = 0; i < count; i++)
        add_line(&task, vec_at(members[LINES], i));
    task.locked = task.plan_cost;
    lock(&task);
    task_save(&task);
    books_extend(task.user, task.id);
    host_publish(VEC(symbol("task_created"), task.id, task.user),
                 VEC(task.orchestrator, task.plan_hash, amount_value(task.plan_cost)));
    return task.id;
}

static val conclude(const struct task *task)
{
    task_save(task);
    books_extend(task->user, VOID);
    host_publish(VEC(symbol("task_ended"), task->id, task->user), u32_value(task->status));
    return VOID;
}

val vault_revoke_plan(val user, val nonce)
{
    struct task task;

    host_require_auth(user);
    use_nonce(user, nonce, TASK_CANCELLED, &task);
    return conclude(&task);
}

static val end(struct task *task, enum task_status status)
{
    struct account account;

    for (uint32_t i = 0, count = vec_length(task->lines); i < count; i++) {
        struct line line;

        line_load(task, i, &line);
        if (line.kind == KIND_X402 && line.is_used)
            payments_announce(task, i, &line);
    }
    if (task->locked.units != 0)
        host_publish(VEC(symbol("refunded"), task->id, task->user), amount_value(task->locked));
    account_load(task->user, &account);
    account.locked = amount_subtract(account.locked, task->locked);
    account.open_tasks = host_vec_remove(account.open_tasks, host_vec_find(account.open_tasks, task->id));
    account_save(&account);
    task->locked = (struct amount){0};
    task->status = status;
    return conclude(task);
}

val vault_complete_task(val task_id)
{
    struct task task;

    task_load_open(task_id, &task);
    host_require_auth(task.orchestrator);
    return end(&task, TASK_COMPLETED);
}

val vault_cancel_task(val task_id)
{
    struct task task;

    task_load_open(task_id, &task);
    host_require_auth(task.user);
    return end(&task, TASK_CANCELLED);
}

val vault_force_complete_stale_task(val task_id)
{
    struct task task;

    task_load_open(task_id, &task);
    require(u64_read(host_timestamp()) >= task.stale_at, FAULT_TASK_NOT_STALE);
    return end(&task, TASK_STALE);
}

val vault_get_task(val task_id)
{
    return task_find(task_id);
}

val vault_compute_task_id(val user, val nonce)
{
    return task_id_of(user, nonce);
}
