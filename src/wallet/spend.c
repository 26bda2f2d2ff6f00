#include "wallet/spend.h"

#include "base/text.h"
#include "db/column.h"
#include "wallet/deposits.h"
#include "wallet/plans.h"

enum { DAY_S = 24 * 3600 };

enum status credit_read(struct books books, const char *pact_id, struct address spender, struct credit *out,
                        struct error *error)
{
    struct db_rows rows;

    TRY(books_query(books,
                    SQL("SELECT amount, policies FROM credits WHERE pact = $1 AND spender = $2", db_text(pact_id),
                        db_address(&spender)),
                    &rows, error));
    *out = (struct credit){0};
    if (rows.count == 0)
        return OK;
    out->policies = (uint32_t)rows.at[0][1].integer;
    return books_read_amount(rows.at[0][0], &out->amount, error);
}

enum status credit_write(struct books books, const char *pact_id, struct address spender, struct credit credit,
                         struct error *error)
{
    return books_run(books,
                     SQL("INSERT INTO credits (pact, spender, amount, policies) VALUES ($1, $2, $3, $4)"
                         " ON CONFLICT (pact, spender) DO UPDATE SET amount = $3, policies = $4",
                         db_text(pact_id), db_address(&spender), books_amount(books, credit.amount),
                         db_integer(credit.policies)),
                     error);
}

static enum status read_tally(struct books books, const char *pact_id, size_t policy, int64_t by_s, struct tally *out,
                              struct error *error)
{
    struct db_rows rows;

    TRY(books_query(books,
                    SQL("SELECT sequence, at_s, total FROM usage WHERE pact = $1 AND policy = $2 AND at_s <= $3"
                        " ORDER BY at_s DESC, sequence DESC LIMIT 1",
                        db_text(pact_id), db_integer((int64_t)policy), db_integer(by_s)),
                    &rows, error));
    *out = (struct tally){0};
    if (rows.count == 0)
        return OK;
    out->sequence = rows.at[0][0].integer;
    out->at_s = rows.at[0][1].integer;
    return books_read_amount(rows.at[0][2], &out->total, error);
}

/* The part of the intent's amount that an earlier request was counted for. */
struct prepaid {
    struct credit credit;
    bool was_approved; /* these very contents, and not just the same payment */
};

static enum status read_prepaid(struct books books, const char *pact_id, const struct intent *intent,
                                struct assessment *assessment, struct prepaid *out, struct error *error)
{
    struct db_rows rows = {0};

    *out = (struct prepaid){0};
    if (intent->plan != NULL)
        TRY(plans_find(books, pact_id, intent->plan, &rows, error));
    else if (!hash_is_zero(intent->key))
        TRY(books_query(books,
                        SQL("SELECT policies, approved_digest FROM authorizations"
                            " WHERE valid_before_s = $1 AND key = $2 AND pact = $3",
                            db_integer(intent->valid_before_s), db_bytes(BYTES_OF(intent->key.bytes)),
                            db_text(pact_id)),
                        &rows, error));
    assessment->is_known = rows.count > 0;
    if (assessment->is_known) {
        *out = (struct prepaid){{intent->amount, (uint32_t)rows.at[0][0].integer},
                                bytes_equal(rows.at[0][1].bytes, BYTES_OF(intent->digest.bytes))};
    } else if (intent->channel.step == CHANNEL_STEP_VAULT_VOUCHER) {
        /* Each is a running total, so a sum of them would mean nothing. */
        out->credit = (struct credit){intent->amount, UINT32_MAX};
    } else if (!address_is_zero(intent->draws_on)) {
        TRY(credit_read(books, pact_id, intent->draws_on, &out->credit, error));
        if (amount_compare(out->credit.amount, intent->amount) > 0)
            out->credit.amount = intent->amount;
        assessment->credit_used = out->credit.amount;
    }
    return OK;
}

static struct amount charge_of(const struct network *network, const struct intent *intent, struct prepaid prepaid)
{
    if (intent->is_uncharged)
        return AMOUNT_ZERO;
    return network_is_vault(network, intent->draws_on) ? intent->amount
                                                       : amount_less(intent->amount, prepaid.credit.amount);
}

static bool has_rolling_limit(const struct policy *policy)
{
    return policy->deny.day_amount.set || policy->deny.day_count_most != NO_LIMIT || policy->review.day_amount.set ||
           policy->review.day_count_most != NO_LIMIT;
}

static enum status read_usage(struct books books, const char *pact_id, size_t index, struct usage *usage,
                              struct tally *out_next, struct error *error)
{
    struct tally latest;
    struct tally day_ago;

    TRY(read_tally(books, pact_id, index, INT64_MAX, &latest, error));
    TRY(read_tally(books, pact_id, index, books.now_s - DAY_S, &day_ago, error));
    usage->count = latest.sequence - day_ago.sequence;
    if (!amount_subtract(latest.total, day_ago.total, &usage->amount))
        return FAIL(error, ERR_SYSTEM, "LEDGER_DAMAGED", "the sums in the ledger of Pact %s do not add up", pact_id);
    /* A clock that steps back must not put the rows out of order. */
    *out_next =
        (struct tally){.sequence = latest.sequence + 1, .at_s = books.now_s > latest.at_s ? books.now_s : latest.at_s};
    if (!amount_add(latest.total, usage->addition, &out_next->total))
        return FAIL(error, ERR_DENIED, "BUDGET_EXCEEDED", "this amount is over any budget");
    return OK;
}

static enum status assess_policy(struct books books, const struct grant *grant, const struct intent *intent,
                                 size_t index, struct prepaid prepaid, struct assessment *out, struct error *error)
{
    const struct policy *policy = &grant->pact.policies[index];
    struct usage usage = {0};
    struct error reason;

    if (intent->purse == policy->purse)
        usage.addition =
            prepaid.credit.policies >> index & 1 ? amount_less(intent->amount, prepaid.credit.amount) : intent->amount;
    if (has_rolling_limit(policy))
        TRY(read_usage(books, grant->id, index, &usage, &out->next[index], error));
    TRY(judge_limits(books.network, &grant->pact, policy, &policy->deny, intent, usage, error));
    if (!prepaid.was_approved && out->review_reason == NULL &&
        judge_limits(books.network, &grant->pact, policy, &policy->review, intent, usage, &reason) != OK)
        out->review_reason = text_format(books.arena, "%s", reason.detail);
    return OK;
}

enum status spend_assess(struct books books, struct grant *grant, struct intent *intent, struct amount gas,
                         struct assessment *out, struct error *error)
{
    struct prepaid prepaid;

    *out = (struct assessment){.gas = gas};
    TRY(ledger_refresh(books, grant, error));
    TRY(judge_alive(grant, books.now_s, error));
    TRY(deposits_judge(books, grant, intent, error));
    TRY(judge_match(books.network, &grant->pact, intent, &out->policies, error));
    TRY(read_prepaid(books, grant->id, intent, out, &prepaid, error));
    out->charge = charge_of(books.network, intent, prepaid);
    for (size_t i = 0; i < grant->pact.policy_count; i++) {
        if (out->policies >> i & 1)
            TRY(assess_policy(books, grant, intent, i, prepaid, out, error));
    }
    TRY(judge_budget(books.network, grant, intent->purse, out->charge, error));
    TRY(judge_budget(books.network, grant, PURSE_GAS, gas, error));
    return judge_lifetime(grant, intent, books.now_s, error);
}

static enum status move_credit(struct books books, const char *pact_id, const struct intent *intent,
                               const struct assessment *assessment, struct error *error)
{
    struct credit credit;

    /* Written even if nothing was used, so that a revocation lists the spender's allowance. */
    if (!address_is_zero(intent->draws_on)) {
        TRY(credit_read(books, pact_id, intent->draws_on, &credit, error));
        INVARIANT(amount_subtract(credit.amount, assessment->credit_used, &credit.amount));
        TRY(credit_write(books, pact_id, intent->draws_on, credit, error));
    }
    if (!intent->grants_credit || amount_is_zero(intent->amount))
        return OK;
    TRY(credit_read(books, pact_id, intent->payee, &credit, error));
    credit.policies = amount_is_zero(credit.amount) ? assessment->policies : credit.policies & assessment->policies;
    /* No budget bounds the sum of what was never charged, and credit that is too low only counts a deposit twice. */
    if (!amount_add(credit.amount, intent->amount, &credit.amount) && !intent->is_uncharged)
        return FAIL(error, ERR_SYSTEM, "LEDGER_DAMAGED", "the credits of Pact %s do not add up", pact_id);
    return credit_write(books, pact_id, intent->payee, credit, error);
}

enum status spend_charge(struct books books, struct grant *grant, const struct intent *intent,
                         const struct assessment *assessment, struct error *error)
{
    struct db_value approved = assessment->review_reason != NULL ? db_bytes(BYTES_OF(intent->digest.bytes)) : db_null();

    for (size_t i = 0; i < grant->pact.policy_count; i++) {
        const struct tally *next = &assessment->next[i];

        if (next->sequence > 0)
            TRY(books_run(books,
                          SQL("INSERT INTO usage (pact, policy, at_s, sequence, total) VALUES ($1, $2, $3, $4, $5)",
                              db_text(grant->id), db_integer((int64_t)i), db_integer(next->at_s),
                              db_integer(next->sequence), books_amount(books, next->total)),
                          error));
    }
    if (!assessment->is_known)
        TRY(move_credit(books, grant->id, intent, assessment, error));
    if (!assessment->is_known && intent->authority != AUTHORITY_NONE)
        TRY(books_run(books,
                      SQL("INSERT INTO authorizations"
                          " (valid_before_s, key, pact, authority, nonce, payee, amount, policies, approved_digest)"
                          " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                          db_integer(intent->valid_before_s), db_bytes(BYTES_OF(intent->key.bytes)), db_text(grant->id),
                          db_integer(intent->authority), db_bytes(BYTES_OF(intent->nonce.bytes)),
                          db_address(&intent->payee),
                          books_amount(books, intent->is_uncharged ? AMOUNT_ZERO : intent->amount),
                          db_integer(assessment->policies), approved),
                      error));
    if (intent->plan != NULL)
        TRY(plans_note(books, grant->id, intent, assessment->policies, approved, error));
    /* Both fitted in their budgets. */
    INVARIANT(amount_add(grant->spent[intent->purse], assessment->charge, &grant->spent[intent->purse]) &&
              amount_add(grant->spent[PURSE_GAS], assessment->gas, &grant->spent[PURSE_GAS]));
    grant->requests++;
    return ledger_save_spent(books, grant, error);
}
