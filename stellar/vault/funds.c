/* Money into and out of the vault. */
#include "vault.h"

static void transfer(val from, val to, struct amount amount)
{
    require(amount.units != 0, FAULT_ZERO_AMOUNT);
    host_call(token_get(), symbol("transfer"), VEC(from, to, amount_value(amount)));
}

static struct amount held(void)
{
    return amount_read(host_call(token_get(), symbol("balance"), VEC(host_own_address())));
}

void funds_pull(val from, struct amount amount)
{
    struct amount before = held();

    transfer(from, host_own_address(), amount);
    require(held().units == amount_add(before, amount).units, FAULT_WRONG_AMOUNT_RECEIVED);
}

void funds_send(val to, struct amount amount)
{
    transfer(host_own_address(), to, amount);
}

void funds_require_free(const struct account *account, struct amount amount)
{
    require(amount.units <= amount_subtract(account->balance, account->locked).units, FAULT_INSUFFICIENT_FREE_BALANCE);
}

val vault_construct(val token)
{
    token_set(token);
    return VOID;
}

val vault_token(void)
{
    return token_get();
}

static void load_own(val user, struct account *out)
{
    host_require_auth(user);
    account_load(user, out);
}

static val conclude(const struct account *account, const char *event, val data)
{
    account_save(account);
    books_extend(account->user, VOID);
    host_publish(VEC(symbol(event), account->user), data);
    return VOID;
}

val vault_deposit(val user, val amount)
{
    struct amount sum = amount_read(amount);
    struct account account;

    load_own(user, &account);
    /* No other total can pass this one, so none can overflow later. */
    account.total_deposited = amount_add(account.total_deposited, sum);
    account.balance = amount_add(account.balance, sum);
    funds_pull(user, sum);
    return conclude(&account, "deposited", amount);
}

val vault_withdraw(val user, val amount)
{
    struct amount sum = amount_read(amount);
    struct account account;

    load_own(user, &account);
    funds_require_free(&account, sum);
    account.balance = amount_subtract(account.balance, sum);
    funds_send(user, sum);
    return conclude(&account, "withdrawn", amount);
}

val vault_register_orchestrator(val user, val orchestrator)
{
    struct account account;

    load_own(user, &account);
    account.orchestrator = orchestrator == VOID ? VOID : address_check(orchestrator);
    return conclude(&account, "orchestrator_registered", orchestrator);
}

val vault_get_account(val user)
{
    struct account account;

    account_load(user, &account);
    return account_value(&account);
}
