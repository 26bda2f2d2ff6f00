#include "wallet/plans.h"

#include "base/log.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "codec/times.h"
#include "crypto/keccak.h"
#include "db/column.h"
#include "wallet/reclaim.h"

enum { PLANS_PER_ROUND = 50 };

#define SELECT_OPEN_PLANS                                                                                              \
    "SELECT rowid, pact, task, terms, nonce, cost, valid_before_s FROM plans WHERE is_settled = 0 AND vault = $1"

struct signed_plan {
    struct db_value row_id;
    const char *pact;
    struct hash task_id;
    struct hash terms;
    struct hash nonce;
    struct amount cost;
    int64_t valid_before_s;
    struct vault_task task; /* under its nonce, which another plan may have taken */
};

enum standing { UNUSED, STARTED, RAN_OUT, NONCE_TAKEN, FINISHED };

/* Of all that a plan and its task both show. */
static struct hash hash_terms(struct arena *arena, struct hash plan_hash, struct address orchestrator,
                              const struct vault_line *lines, size_t count)
{
    struct abi_value *values = ARENA_NEW(arena, struct abi_value, count);

    for (size_t i = 0; i < count; i++)
        values[i] = ABI_TUPLE(arena, abi_hash(address_word(lines[i].payee)), abi_amount(lines[i].price),
                              abi_integer(lines[i].kind));
    return keccak256(abi_encode(
        arena, "(bytes32,bytes32,(bytes32,uint128,uint8)[])",
        ABI_TUPLE(arena, abi_hash(plan_hash), abi_hash(address_word(orchestrator)), abi_list(arena, values, count))));
}

struct plan_key {
    struct hash task_id;
    struct hash terms;
};

static struct plan_key key_of(struct arena *arena, const struct vault_plan *plan)
{
    return (struct plan_key){vault_task_id(arena, plan->user, plan->nonce),
                             hash_terms(arena, plan->plan_hash, plan->orchestrator, plan->lines, plan->line_count)};
}

enum status plans_find(struct books books, const char *pact_id, const struct vault_plan *plan, struct db_rows *out,
                       struct error *error)
{
    struct plan_key key = key_of(books.arena, plan);

    return books_query(books,
                       SQL("SELECT policies, approved_digest FROM plans"
                           " WHERE pact = $1 AND vault = $2 AND task = $3 AND terms = $4",
                           db_text(pact_id), db_address(&books.network->vault), db_bytes(BYTES_OF(key.task_id.bytes)),
                           db_bytes(BYTES_OF(key.terms.bytes))),
                       out, error);
}

enum status plans_note(struct books books, const char *pact_id, const struct intent *intent, uint32_t policies,
                       struct db_value approved_digest, struct error *error)
{
    struct plan_key key = key_of(books.arena, intent->plan);

    return books_run(
        books,
        SQL("INSERT INTO plans"
            " (pact, vault, task, terms, nonce, cost, valid_before_s, policies, approved_digest, is_settled, turn)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, 0) ON CONFLICT (pact, vault, task, terms) DO UPDATE"
            " SET valid_before_s = MAX(valid_before_s, $7), approved_digest = COALESCE($9, approved_digest)",
            db_text(pact_id), db_address(&books.network->vault), db_bytes(BYTES_OF(key.task_id.bytes)),
            db_bytes(BYTES_OF(key.terms.bytes)), db_bytes(BYTES_OF(intent->plan->nonce.bytes)),
            books_amount(books, intent->amount), db_integer(intent->valid_before_s), db_integer(policies),
            approved_digest),
        error);
}

static enum status read_plans(struct ledger ledger, struct arena *arena, struct db_statement query,
                              struct signed_plan **out, size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(ledger.db, arena, query, &rows, error));
    *out = ARENA_NEW(arena, struct signed_plan, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = rows.at[i];
        struct signed_plan *plan = &(*out)[i];

        *plan = (struct signed_plan){.row_id = row[0], .pact = row[1].text, .valid_before_s = row[6].integer};
        TRY(db_read_exact(row[2], plan->task_id.bytes, sizeof plan->task_id.bytes, error));
        TRY(db_read_exact(row[3], plan->terms.bytes, sizeof plan->terms.bytes, error));
        TRY(db_read_exact(row[4], plan->nonce.bytes, sizeof plan->nonce.bytes, error));
        TRY(books_read_amount(row[5], &plan->cost, error));
    }
    return OK;
}

static enum status read_tasks(struct rpc chain, struct arena *arena, const struct network *network, int64_t block,
                              struct signed_plan *plans, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        TRY(vault_read_task(chain, arena, network, plans[i].task_id, block, &plans[i].task, error));
    return OK;
}

/* `time_s` is that of the block at which its task was read. A revoked nonce reads as a task with no lines. */
static enum standing standing_of(struct arena *arena, const struct signed_plan *plan, int64_t time_s)
{
    const struct vault_task *task = &plan->task;

    if (task->status == VAULT_NONE)
        return time_s >= plan->valid_before_s ? RAN_OUT : UNUSED;
    if (!hash_equal(plan->terms, hash_terms(arena, task->plan_hash, task->orchestrator, task->lines, task->line_count)))
        return NONCE_TAKEN;
    return task->status == VAULT_OPEN || !amount_is_zero(task->held) ? STARTED : FINISHED;
}

/* It may have been signed again, with a later deadline, since it was read. */
static enum status forget_unused(struct books books, const struct signed_plan *plan, struct error *error)
{
    struct db_rows gone;

    TRY(books_query(books,
                    SQL("DELETE FROM plans WHERE rowid = $1 AND valid_before_s = $2 RETURNING pact", plan->row_id,
                        db_integer(plan->valid_before_s)),
                    &gone, error));
    if (gone.count == 0)
        return OK;
    return reclaim_give_back(books, plan->pact, PURSE_TOKEN, plan->cost, "a plan expired unused", error);
}

/* Its row is kept, so that signing it again, which can have no effect, is not charged what the task spent. */
static enum status settle(struct books books, const struct signed_plan *plan, struct amount returned, const char *why,
                          struct error *error)
{
    TRY(books_run(books, SQL("UPDATE plans SET is_settled = 1 WHERE rowid = $1", plan->row_id), error));
    return reclaim_give_back(books, plan->pact, PURSE_TOKEN, returned, why, error);
}

static enum status record(struct books books, const struct signed_plan *plan, int64_t time_s, struct error *error)
{
    switch (standing_of(books.arena, plan, time_s)) {
    case UNUSED:
    case STARTED:
        return books_run(
            books,
            SQL("UPDATE plans SET turn = (SELECT MAX(turn) + 1 FROM plans WHERE is_settled = 0) WHERE rowid = $1",
                plan->row_id),
            error);
    case RAN_OUT: return forget_unused(books, plan, error);
    case NONCE_TAKEN: return settle(books, plan, plan->cost, "a plan was revoked, or another took its nonce", error);
    case FINISHED:
        return settle(books, plan, amount_less(plan->cost, plan->task.spent),
                      text_format(books.arena, "task %s returned it", hash_format(plan->task_id).text), error);
    }
    UNREACHABLE();
}

static enum status record_all(struct books books, const struct signed_plan *plans, size_t count, int64_t time_s,
                              struct error *error)
{
    for (size_t i = 0; i < count; i++)
        TRY(record(books, &plans[i], time_s, error));
    return OK;
}

static bool is_live(enum standing standing)
{
    return standing == UNUSED || standing == STARTED;
}

enum status plans_review(struct ledger ledger, struct arena *arena, struct rpc chain, const struct block *confirmed,
                         struct error *error)
{
    struct signed_plan *plans;
    struct books books;
    size_t count;

    TRY(read_plans(ledger, arena,
                   SQL(SELECT_OPEN_PLANS " ORDER BY turn LIMIT $2", db_address(&ledger.network->vault),
                       db_integer(PLANS_PER_ROUND)),
                   &plans, &count, error));
    TRY(read_tasks(chain, arena, ledger.network, confirmed->number, plans, count, error));

    /* Turns need not be written while every one gets a look in each round. */
    bool has_news = count == PLANS_PER_ROUND;
    for (size_t i = 0; i < count; i++)
        has_news |= !is_live(standing_of(arena, &plans[i], confirmed->time_s));
    if (!has_news)
        return OK;
    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    return db_end(books.transaction, record_all(books, plans, count, confirmed->time_s, error), error);
}

enum status plans_list(struct ledger ledger, struct arena *arena, struct rpc chain, const char *pact_id, json_t **out,
                       bool *out_has_more, struct error *error)
{
    const struct network *network = ledger.network;
    struct signed_plan *plans;
    struct error unchecked;
    struct block latest;
    size_t count;

    *out = json_make(arena, "[]");
    TRY(read_plans(ledger, arena,
                   SQL(SELECT_OPEN_PLANS " AND pact = $2 ORDER BY length(cost) DESC, cost DESC LIMIT $3",
                       db_address(&network->vault), db_text(pact_id), db_integer(PLANS_LISTED_MAX + 1)),
                   &plans, &count, error));
    *out_has_more = count > PLANS_LISTED_MAX;
    if (*out_has_more)
        count = PLANS_LISTED_MAX;
    if (count == 0)
        return OK;

    bool is_checked = chain_head(chain, arena, &latest, &unchecked) == OK &&
                      read_tasks(chain, arena, network, latest.number, plans, count, &unchecked) == OK;
    if (!is_checked)
        log_failure(&unchecked, "cannot check the plans of Pact %s", pact_id);
    for (const struct signed_plan *plan = plans; plan < plans + count; plan++) {
        enum standing standing = is_checked ? standing_of(arena, plan, latest.time_s) : UNUSED;
        const char *status = standing == STARTED ? "started" : "unused";

        if (is_live(standing))
            json_push(*out,
                      json_make(arena, "{ss ss ss ss ss}", "task_id", hash_format(plan->task_id).text, "nonce",
                                hash_format(plan->nonce).text, "cost",
                                amount_format(plan->cost, network->token.asset).text, "valid_before",
                                time_format(plan->valid_before_s).text, "status", is_checked ? status : "unknown"));
    }
    return OK;
}
