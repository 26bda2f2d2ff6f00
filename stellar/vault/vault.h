/* Budgets that an orchestrator can spend only as their owners have authorised. interface.json documents each call.
 *
 * The host refuses re-entry, and undoes everything when a call fails. So the order of steps within a call is free. */
#ifndef TALLYROD_VAULT_VAULT_H
#define TALLYROD_VAULT_VAULT_H

#include "books.h"

/* funds.c */
EXPORT("__constructor") val vault_construct(val token);
EXPORT("token") val vault_token(void);
EXPORT("deposit") val vault_deposit(val user, val amount);
EXPORT("withdraw") val vault_withdraw(val user, val amount);
EXPORT("register_orchestrator") val vault_register_orchestrator(val user, val orchestrator);
EXPORT("get_account") val vault_get_account(val user);

/* tasks.c */
EXPORT("create_task") val vault_create_task(val plan);
EXPORT("revoke_plan") val vault_revoke_plan(val user, val nonce);
EXPORT("complete_task") val vault_complete_task(val task_id);
EXPORT("cancel_task") val vault_cancel_task(val task_id);
EXPORT("force_complete_stale_task") val vault_force_complete_stale_task(val task_id);
EXPORT("get_task") val vault_get_task(val task_id);
EXPORT("compute_task_id") val vault_compute_task_id(val user, val nonce);

/* payments.c */
EXPORT("release_payment") val vault_release_payment(val task_id, val line, val amount);
EXPORT("return_payment") val vault_return_payment(val task_id, val line, val amount);
EXPORT("__check_auth") val vault_check_auth(val payload, val signature, val contexts);

/* What those files share. An amount of zero is refused. */
void funds_pull(val from, struct amount amount);
void funds_send(val to, struct amount amount);
void funds_require_free(const struct account *account, struct amount amount);
void payments_announce(const struct task *task, uint32_t index, const struct line *line);

#endif
