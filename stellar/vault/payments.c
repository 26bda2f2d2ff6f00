/* The two routes by which a line is paid. Each kind of line has one, and goes only to its payee, once. */
#include "vault.h"

enum { LINE, SIGNATURE, TASK_ID };
static const struct name LINE_SIGNATURE[] = {NAME("line"), NAME("signature"), NAME("task_id")};

enum { ARGUMENTS, CONTRACT, FUNCTION };
static const struct name CONTEXT[] = {NAME("args"), NAME("contract"), NAME("fn_name")};

/* An account's address, as XDR, is three tags and then its key. A contract's is shorter. */
enum { KEY_START = 12, ACCOUNT_XDR_BYTES = KEY_START + 32 };

void payments_announce(const struct task *task, uint32_t index, const struct line *line)
{
    host_publish(VEC(symbol("paid"), task->id, task->user),
                 VEC(line->payee, u32_value(index), amount_value(line->spent)));
}

val vault_release_payment(val task_id, val line, val amount)
{
    struct amount sum = amount_read(amount);
    uint32_t index = u32_read(line);
    struct line record;
    struct task task;

    task_load_open(task_id, &task);
    host_require_auth(task.orchestrator);
    line_load(&task, index, &record);
    require(record.kind != KIND_X402, FAULT_WRONG_KIND);
    line_charge(&task, index, &record, sum);
    funds_send(record.payee, sum);
    books_extend(task.user, task.id);
    payments_announce(&task, index, &record);
    return VOID;
}

val vault_return_payment(val task_id, val line, val amount)
{
    struct amount sum = amount_read(amount);
    uint32_t index = u32_read(line);
    struct account account;
    struct line record;
    struct task task;

    task_load(task_id, &task);
    line_load(&task, index, &record);
    host_require_auth(task.orchestrator);
    require(record.kind == KIND_RELAY, FAULT_WRONG_KIND);
    require(sum.units <= record.spent.units, FAULT_RETURN_OVER_PAID);
    record.spent = amount_subtract(record.spent, sum);
    line_put(&task, index, &record);
    task_save(&task);

    account_load(task.user, &account);
    account.total_spent = amount_subtract(account.total_spent, sum);
    account.balance = amount_add(account.balance, sum);
    account_save(&account);
    funds_pull(task.orchestrator, sum);
    books_extend(task.user, VOID);
    host_publish(VEC(symbol("payment_returned"), task.id, task.user), VEC(line, amount));
    return VOID;
}

static void require_transfer(val contexts, const struct line *line)
{
    val members[COUNT_OF(CONTEXT)];

    require(vec_length(contexts) == 1 && is_same(vec_at(vec_at(contexts, 0), 0), symbol("Contract")),
            FAULT_NOT_THE_LINES_TRANSFER);
    struct_unpack(vec_at(vec_at(contexts, 0), 1), CONTEXT, members, COUNT_OF(CONTEXT));
    require(is_same(members[CONTRACT], token_get()) && is_same(members[FUNCTION], symbol("transfer")) &&
                is_same(members[ARGUMENTS], VEC(host_own_address(), line->payee, amount_value(line->price))),
            FAULT_NOT_THE_LINES_TRANSFER);
}

/* The host's payload does not say which line pays, so without the other two a seller could have another task's charged.
 */
static void require_signed(val orchestrator, val payload, const val *signed_line)
{
    val address = host_to_xdr(orchestrator);
    val digest = host_sha256(host_to_xdr(VEC(payload, signed_line[TASK_ID], signed_line[LINE])));

    require(u32_read(host_bytes_length(address)) == ACCOUNT_XDR_BYTES, FAULT_WRONG_KIND);
    host_verify_ed25519(host_bytes_slice(address, u32_value(KEY_START), u32_value(ACCOUNT_XDR_BYTES)), digest,
                        signed_line[SIGNATURE]);
}

/* The host calls this when the token asks whether the vault authorises something, and undoes it if that then fails.
 * Facilitators refuse a payment that has any event but the token's, or a large fee. So the line's event waits for the
 * task's end, and no rent is paid here. */
val vault_check_auth(val payload, val signature, val contexts)
{
    val members[COUNT_OF(LINE_SIGNATURE)];
    struct line line;
    struct task task;

    struct_unpack(signature, LINE_SIGNATURE, members, COUNT_OF(LINE_SIGNATURE));
    task_load_open(members[TASK_ID], &task);
    line_load(&task, u32_read(members[LINE]), &line);
    require(line.kind == KIND_X402, FAULT_WRONG_KIND);
    require_transfer(contexts, &line);
    require_signed(task.orchestrator, payload, members);
    line_charge(&task, u32_read(members[LINE]), &line, line.price);
    return VOID;
}
