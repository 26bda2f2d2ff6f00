/* The network's budget vault, on either family of chains. Its calls are known by their EVM signatures, and
 * contracts/src/interfaces/IVault.sol says what each call does. */
#ifndef TALLYROD_CHAIN_VAULT_H
#define TALLYROD_CHAIN_VAULT_H

#include "chain/eth.h"

#define VAULT_DEPOSIT "deposit(uint256)"
#define VAULT_WITHDRAW "withdraw(uint256)"
#define VAULT_REGISTER_ORCHESTRATOR "registerOrchestrator(address)"
#define VAULT_REVOKE_PLAN "revokePlan(bytes32)"
#define VAULT_CREATE_TASK "createTask((bytes32,address,address,bytes32,uint64,uint32,(address,uint128,uint8)[]),bytes)"
#define VAULT_RELEASE_PAYMENT "releasePayment(bytes32,uint256,uint256)"
#define VAULT_RETURN_PAYMENT "returnPayment(bytes32,uint256,uint256)"
#define VAULT_OPEN_CHANNEL "openChannel(bytes32,uint256)"
#define VAULT_RECLAIM_CHANNEL "reclaimChannel(bytes32,uint256)"
#define VAULT_COMPLETE_TASK "completeTask(bytes32)"
#define VAULT_CANCEL_TASK "cancelTask(bytes32)"
#define VAULT_FORCE_COMPLETE "forceCompleteStaleTask(bytes32)"

enum { PLAN_LINES_MAX = 64, STALE_AFTER_S_MIN = 1800 };

/* The numbers of these three are the contract's. */
enum line_kind { LINE_DIRECT, LINE_X402, LINE_SESSION, LINE_RELAY };
enum line_status { LINE_UNUSED, LINE_IN_CHANNEL, LINE_USED };
enum vault_status { VAULT_NONE, VAULT_OPEN, VAULT_COMPLETED, VAULT_CANCELLED, VAULT_STALE };

extern const char *const LINE_KIND_NAMES[]; /* NULL-terminated */

/* The last two are known only of a task that is on the chain. */
struct vault_line {
    struct address payee;
    struct amount price;
    enum line_kind kind;
    enum line_status status;
    struct amount spent;
};

/* What a user signs. */
struct vault_plan {
    struct hash plan_hash;
    struct address user;
    struct address orchestrator;
    struct hash nonce;
    int64_t deadline_s;
    int64_t stale_after_s;
    const struct vault_line *lines;
    size_t line_count;
    uint32_t last_ledger; /* on Stellar, of the user's authorisation */
};

struct vault_account {
    struct amount balance; /* with what is locked */
    struct amount locked;
    struct amount total_deposited;
    struct amount total_spent;
    int64_t active_tasks;
    struct address orchestrator;
};

/* What is neither spent nor held has been refunded. */
struct vault_task {
    enum vault_status status;
    struct address user;
    struct address orchestrator;
    struct hash plan_hash;
    struct amount cost;
    struct amount spent;
    struct amount held;
    int64_t stale_s;
    struct vault_line *lines;
    size_t line_count;
};

struct hash vault_task_id(struct arena *arena, struct address user, struct hash nonce);
/* An x402 line's EIP-3009 nonce, and a session line's salt. */
struct hash vault_line_nonce(struct arena *arena, struct hash task_id, size_t line);
struct hash vault_channel_id(struct arena *arena, const struct network *network, struct hash task_id, size_t line,
                             struct address payee, struct address orchestrator);

/* A user makes a plan ready, signs its typed data, and joins the two into an approval. Whoever gets that splits it,
 * which gives the signature and makes their own copy of the plan ready. */
MUST_USE enum status vault_plan_ready(struct rpc rpc, struct arena *arena, struct vault_plan *plan,
                                      struct error *error);
json_t *vault_plan_typed(struct arena *arena, const struct network *network, const struct vault_plan *plan);
struct bytes vault_approval_join(struct arena *arena, const struct vault_plan *plan, struct bytes signature);
struct bytes vault_approval_split(struct vault_plan *plan, struct bytes approval);

/* With the members that its call takes. */
struct vault_request {
    const char *signature;
    struct address user; /* who must be the caller */
    struct address orchestrator;
    struct hash id; /* a task's, or a plan's nonce */
    size_t line;
    struct amount amount;
    const struct vault_plan *plan;
    struct bytes approval;
};

struct contract_call vault_call(struct arena *arena, const struct network *network, struct vault_request request);
/* For the calls that take a task's id; that and a line; and those and an amount. */
struct contract_call vault_task_call(struct arena *arena, const struct network *network, const char *signature,
                                     struct hash task_id);
struct contract_call vault_line_call(struct arena *arena, const struct network *network, const char *signature,
                                     struct hash task_id, size_t line);
struct contract_call vault_payment_call(struct arena *arena, const struct network *network, const char *signature,
                                        struct hash task_id, size_t line, struct amount amount);
/* The EVM vault's signature for an x402 line, from the orchestrator's over an authorization that is valid from 0. */
struct bytes vault_wrap_signature(struct arena *arena, struct hash task_id, size_t line, struct u256 valid_before,
                                  struct bytes signature);

MUST_USE enum status vault_read_account(struct rpc rpc, struct arena *arena, const struct network *network,
                                        struct address user, struct vault_account *out, struct error *error);
/* One that the vault does not have is VAULT_NONE. Stellar shows only the latest, which is then no earlier than `block`.
 */
MUST_USE enum status vault_read_task(struct rpc rpc, struct arena *arena, const struct network *network, struct hash id,
                                     int64_t block, struct vault_task *out, struct error *error);
/* The ids of a user's tasks that are open, or have money in a channel. */
MUST_USE enum status vault_read_unsettled(struct rpc rpc, struct arena *arena, const struct network *network,
                                          struct address user, struct hash **out, size_t *out_count,
                                          struct error *error);
/* Those about one task. */
MUST_USE enum status vault_find_logs(struct rpc rpc, struct arena *arena, const struct network *network,
                                     struct hash task_id, int64_t first_block, struct event_logs *out,
                                     struct error *error);

#endif
