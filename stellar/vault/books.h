/* What the vault stores, and the steps that move money within it.
 *
 * Accounts and tasks are persistent entries. One that is archived cannot be made anew, only restored, so a plan's nonce
 * stays used for ever. */
#ifndef TALLYROD_VAULT_BOOKS_H
#define TALLYROD_VAULT_BOOKS_H

#include "value.h"

/* The numbers are the EVM vault's. There are no channels here, so no line is a session. */
enum kind { KIND_DIRECT, KIND_X402, KIND_RELAY = 3 };
enum task_status { TASK_NONE, TASK_OPEN, TASK_COMPLETED, TASK_CANCELLED, TASK_STALE };

struct account {
    val user;
    struct amount balance; /* with what is locked */
    struct amount locked;
    struct amount total_deposited;
    struct amount total_spent;
    val orchestrator; /* or VOID */
    val open_tasks;
};

struct line {
    enum kind kind;
    val payee;
    struct amount price;
    struct amount spent;
    bool is_used;
};

struct task {
    val id;
    enum task_status status;
    val user;
    val orchestrator; /* VOID for a plan that was revoked */
    val plan_hash;
    struct amount plan_cost;
    struct amount locked; /* its part of its user's */
    uint64_t created_at;
    uint64_t stale_at;
    val lines;
};

void token_set(val token);
val token_get(void);

/* One that was never stored is empty. */
void account_load(val user, struct account *out);
val account_value(const struct account *account);
void account_save(const struct account *account);

val task_id_of(val user, val nonce);
/* VOID if there is none. */
val task_find(val id);
void task_load(val id, struct task *out); /* its status is TASK_NONE if there is none */
void task_load_open(val id, struct task *out);
void task_save(const struct task *task);

val line_value(const struct line *line);
void line_load(const struct task *task, uint32_t index, struct line *out);
void line_put(struct task *task, uint32_t index, const struct line *line);
/* Uses the line up, takes the amount out of what its task has locked, and saves the task and the account. */
void line_charge(struct task *task, uint32_t index, struct line *line, struct amount amount);

/* Keeps the contract, the account and any task from being archived for a month. The caller pays that rent. */
void books_extend(val user, val task_id);

#endif
