/* Every command, in one table, from which the help also comes. */
#ifndef TALLYROD_CLI_COMMAND_H
#define TALLYROD_CLI_COMMAND_H

#include "cli/cli.h"

struct command {
    const char *name;      /* up to three words */
    const char *arguments; /* "ID FILE", or "[ADDRESS]" for one that may be left out */
    const char *summary;
    const char *example;
    const char *local_name;     /* whose config it takes on the local chain, if it has no other */
    const enum option *options; /* besides the common ones */
    const enum option *settings;
    enum status (*run)(struct cli *cli, struct error *error);
};

extern const struct command COMMANDS[]; /* the last has no name */
extern const enum option COMMON_OPTIONS[];

MUST_USE enum status run_dev(struct cli *cli, struct error *error);
MUST_USE enum status run_dev_fund(struct cli *cli, struct error *error);
MUST_USE enum status run_node(struct cli *cli, struct error *error);
MUST_USE enum status run_client(struct cli *cli, struct error *error);
MUST_USE enum status run_provider(struct cli *cli, struct error *error);
MUST_USE enum status run_evaluator(struct cli *cli, struct error *error);
MUST_USE enum status run_watcher(struct cli *cli, struct error *error);
MUST_USE enum status run_mcp(struct cli *cli, struct error *error);

MUST_USE enum status run_gate(struct cli *cli, struct error *error);
MUST_USE enum status run_gate_earnings(struct cli *cli, struct error *error);
MUST_USE enum status run_facilitator(struct cli *cli, struct error *error);
MUST_USE enum status run_pay(struct cli *cli, struct error *error);
MUST_USE enum status run_pay_history(struct cli *cli, struct error *error);
MUST_USE enum status run_pay_channels(struct cli *cli, struct error *error);
MUST_USE enum status run_pay_close(struct cli *cli, struct error *error);

MUST_USE enum status run_registry_publish(struct cli *cli, struct error *error);
MUST_USE enum status run_registry_remove(struct cli *cli, struct error *error);
MUST_USE enum status run_registry_search(struct cli *cli, struct error *error);
MUST_USE enum status run_registry_show(struct cli *cli, struct error *error);
MUST_USE enum status run_registry_feedback(struct cli *cli, struct error *error);

MUST_USE enum status run_vault_deposit(struct cli *cli, struct error *error);
MUST_USE enum status run_vault_withdraw(struct cli *cli, struct error *error);
MUST_USE enum status run_vault_show(struct cli *cli, struct error *error);
MUST_USE enum status run_vault_register(struct cli *cli, struct error *error);
MUST_USE enum status run_vault_ledger(struct cli *cli, struct error *error);
MUST_USE enum status run_vault_recover(struct cli *cli, struct error *error);
MUST_USE enum status run_task_run(struct cli *cli, struct error *error);
MUST_USE enum status run_task_list(struct cli *cli, struct error *error);
MUST_USE enum status run_task_show(struct cli *cli, struct error *error);
MUST_USE enum status run_task_output(struct cli *cli, struct error *error);
MUST_USE enum status run_task_approve(struct cli *cli, struct error *error);
MUST_USE enum status run_task_reject(struct cli *cli, struct error *error);
MUST_USE enum status run_task_cancel(struct cli *cli, struct error *error);

MUST_USE enum status run_specialist(struct cli *cli, struct error *error);

MUST_USE enum status run_cosigner(struct cli *cli, struct error *error);
MUST_USE enum status run_threshold_id(struct cli *cli, struct error *error);
MUST_USE enum status run_threshold_keygen(struct cli *cli, struct error *error);

MUST_USE enum status run_wallet_init(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_attach(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_import(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_export(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_serve(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_balance(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_send(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_trust(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_sign_in(struct cli *cli, struct error *error);
MUST_USE enum status run_wallet_audit(struct cli *cli, struct error *error);

MUST_USE enum status run_pact_create(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_list(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_show(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_check(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_extend(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_revoke(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_freeze(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_pending(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_approve(struct cli *cli, struct error *error);
MUST_USE enum status run_pact_reject(struct cli *cli, struct error *error);

MUST_USE enum status run_job_post(struct cli *cli, struct error *error);
MUST_USE enum status run_job_list(struct cli *cli, struct error *error);
MUST_USE enum status run_job_show(struct cli *cli, struct error *error);
MUST_USE enum status run_job_deliverable(struct cli *cli, struct error *error);
MUST_USE enum status run_job_accept(struct cli *cli, struct error *error);
MUST_USE enum status run_job_deliver(struct cli *cli, struct error *error);
MUST_USE enum status run_job_vote(struct cli *cli, struct error *error);
MUST_USE enum status run_job_release(struct cli *cli, struct error *error);
MUST_USE enum status run_job_finalize(struct cli *cli, struct error *error);
MUST_USE enum status run_job_dispute(struct cli *cli, struct error *error);
MUST_USE enum status run_job_challenge(struct cli *cli, struct error *error);
MUST_USE enum status run_job_rule(struct cli *cli, struct error *error);
MUST_USE enum status run_job_cancel(struct cli *cli, struct error *error);
MUST_USE enum status run_job_refund(struct cli *cli, struct error *error);
MUST_USE enum status run_job_withdraw(struct cli *cli, struct error *error);

MUST_USE enum status run_evidence_serve(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_holdout_add(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_holdout_list(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_show(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_submit(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_pending(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_approve(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_reject(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_revoke(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_unfreeze(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_reveal(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_log(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_audit(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_verify(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_replay(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_admit(struct cli *cli, struct error *error);
MUST_USE enum status run_evidence_mark(struct cli *cli, struct error *error);
MUST_USE enum status run_adapter(struct cli *cli, struct error *error);

MUST_USE enum status run_init(struct cli *cli, struct error *error);
MUST_USE enum status run_deploy(struct cli *cli, struct error *error);
MUST_USE enum status run_doctor(struct cli *cli, struct error *error);
MUST_USE enum status run_backup(struct cli *cli, struct error *error);
MUST_USE enum status run_restore(struct cli *cli, struct error *error);
MUST_USE enum status run_store_move(struct cli *cli, struct error *error);

#endif
