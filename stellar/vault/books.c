#include "books.h"

/* A month of ledgers, renewed once a day has gone, so that no one caller pays for much of it. */
enum { DAY_LEDGERS = 17280, LIFE_LEDGERS = 30 * DAY_LEDGERS, RENEWED_BELOW_LEDGERS = LIFE_LEDGERS - DAY_LEDGERS };

static const struct name ACCOUNT[] = {NAME("balance"),      NAME("locked"),          NAME("open_tasks"),
                                      NAME("orchestrator"), NAME("total_deposited"), NAME("total_spent")};
static const struct name TASK[] = {NAME("created_at"),   NAME("lines"),     NAME("locked"),
                                   NAME("orchestrator"), NAME("plan_cost"), NAME("plan_hash"),
                                   NAME("stale_at"),     NAME("status"),    NAME("user")};
static const struct name LINE[] = {NAME("kind"), NAME("payee"), NAME("price"), NAME("spent"), NAME("used")};

static val account_key(val user)
{
    return VEC(symbol("Account"), address_check(user));
}

static val task_key(val id)
{
    return VEC(symbol("Task"), hash_check(id));
}

static val find(val key)
{
    return bool_read(host_has(key, STORAGE_PERSISTENT)) ? host_load(key, STORAGE_PERSISTENT) : VOID;
}

void token_set(val token)
{
    host_store(symbol("Token"), address_check(token), STORAGE_INSTANCE);
}

val token_get(void)
{
    return host_load(symbol("Token"), STORAGE_INSTANCE);
}

void account_load(val user, struct account *out)
{
    val stored = find(account_key(user));
    val members[COUNT_OF(ACCOUNT)];

    if (stored == VOID) {
        *out = (struct account){.user = user, .orchestrator = VOID, .open_tasks = vec_of(0, 0)};
        return;
    }
    struct_unpack(stored, ACCOUNT, members, COUNT_OF(ACCOUNT));
    *out = (struct account){.user = user,
                            .balance = amount_read(members[0]),
                            .locked = amount_read(members[1]),
                            .open_tasks = members[2],
                            .orchestrator = members[3],
                            .total_deposited = amount_read(members[4]),
                            .total_spent = amount_read(members[5])};
}

val account_value(const struct account *account)
{
    const val members[] = {
        amount_value(account->balance), amount_value(account->locked),          account->open_tasks,
        account->orchestrator,          amount_value(account->total_deposited), amount_value(account->total_spent)};

    return struct_pack(ACCOUNT, members, COUNT_OF(ACCOUNT));
}

void account_save(const struct account *account)
{
    host_store(account_key(account->user), account_value(account), STORAGE_PERSISTENT);
}

val task_id_of(val user, val nonce)
{
    return host_sha256(host_to_xdr(VEC(address_check(user), hash_check(nonce))));
}

val task_find(val id)
{
    return find(task_key(id));
}

void task_load(val id, struct task *out)
{
    val members[COUNT_OF(TASK)];
    val stored = task_find(id);

    if (stored == VOID) {
        *out = (struct task){.id = id, .status = TASK_NONE};
        return;
    }
    struct_unpack(stored, TASK, members, COUNT_OF(TASK));
    *out = (struct task){.id = id,
                         .created_at = u64_read(members[0]),
                         .lines = members[1],
                         .locked = amount_read(members[2]),
                         .orchestrator = members[3],
                         .plan_cost = amount_read(members[4]),
                         .plan_hash = members[5],
                         .stale_at = u64_read(members[6]),
                         .status = (enum task_status)u32_read(members[7]),
                         .user = members[8]};
}

void task_load_open(val id, struct task *out)
{
    task_load(id, out);
    require(out->status == TASK_OPEN, FAULT_TASK_NOT_OPEN);
}

void task_save(const struct task *task)
{
    const val members[] = {u64_value(task->created_at),
                           task->lines,
                           amount_value(task->locked),
                           task->orchestrator,
                           amount_value(task->plan_cost),
                           task->plan_hash,
                           u64_value(task->stale_at),
                           u32_value(task->status),
                           task->user};

    host_store(task_key(task->id), struct_pack(TASK, members, COUNT_OF(TASK)), STORAGE_PERSISTENT);
}

val line_value(const struct line *line)
{
    const val members[] = {u32_value(line->kind), line->payee, amount_value(line->price), amount_value(line->spent),
                           bool_value(line->is_used)};

    return struct_pack(LINE, members, COUNT_OF(LINE));
}

void line_load(const struct task *task, uint32_t index, struct line *out)
{
    val members[COUNT_OF(LINE)];

    require(task->status != TASK_NONE && index < vec_length(task->lines), FAULT_NO_SUCH_LINE);
    struct_unpack(vec_at(task->lines, index), LINE, members, COUNT_OF(LINE));
    *out = (struct line){.kind = (enum kind)u32_read(members[0]),
                         .payee = members[1],
                         .price = amount_read(members[2]),
                         .spent = amount_read(members[3]),
                         .is_used = bool_read(members[4])};
}

void line_put(struct task *task, uint32_t index, const struct line *line)
{
    task->lines = host_vec_put(task->lines, u32_value(index), line_value(line));
}

void line_charge(struct task *task, uint32_t index, struct line *line, struct amount amount)
{
    struct account account;

    require(!line->is_used, FAULT_LINE_USED);
    require(amount.units <= line->price.units, FAULT_AMOUNT_OVER_PRICE);
    line->is_used = true;
    line->spent = amount;
    line_put(task, index, line);
    task->locked = amount_subtract(task->locked, amount);
    task_save(task);

    account_load(task->user, &account);
    account.locked = amount_subtract(account.locked, amount);
    account.balance = amount_subtract(account.balance, amount);
    account.total_spent = amount_add(account.total_spent, amount);
    account_save(&account);
}

static void extend(val key)
{
    if (bool_read(host_has(key, STORAGE_PERSISTENT)))
        host_extend(key, STORAGE_PERSISTENT, u32_value(RENEWED_BELOW_LEDGERS), u32_value(LIFE_LEDGERS));
}

void books_extend(val user, val task_id)
{
    host_extend_contract(u32_value(RENEWED_BELOW_LEDGERS), u32_value(LIFE_LEDGERS));
    extend(account_key(user));
    if (task_id != VOID)
        extend(task_key(task_id));
}
