#include "wallet/reclaim.h"

#include "base/clock.h"
#include "base/text.h"
#include "chain/token.h"
#include "db/column.h"
#include "wallet/audit.h"
#include "wallet/deposits.h"
#include "wallet/stakes.h"

enum { AUTHORIZATIONS_PER_ROUND = 200 };

enum status reclaim_give_back(struct books books, const char *pact_id, enum purse purse, struct amount amount,
                              const char *why, struct error *error)
{
    struct grant grant;

    if (amount_is_zero(amount))
        return OK;
    TRY(ledger_find(books, pact_id, &grant, error));
    grant.spent[purse] = amount_less(grant.spent[purse], amount);
    TRY(ledger_save_spent(books, &grant, error));

    struct intent returned = {.pays = true, .purse = purse, .amount = amount, .payee = grant.account};
    return audit_append(
        books, (struct audit_entry){.event = "returned", .pact = pact_id, .intent = &returned, .detail = why}, error);
}

/* An approval that never took effect gives back only the credit that is left: the rest has paid for a pull. */
static enum status give_back_credit(struct books books, const char *pact_id, struct address spender,
                                    struct amount amount, const char *why, struct error *error)
{
    struct credit credit;

    TRY(credit_read(books, pact_id, spender, &credit, error));
    if (amount_compare(amount, credit.amount) > 0)
        amount = credit.amount;
    credit.amount = amount_less(credit.amount, amount);
    TRY(credit_write(books, pact_id, spender, credit, error));
    return reclaim_give_back(books, pact_id, PURSE_TOKEN, amount, why, error);
}

struct open_call {
    const char *pact; /* NULL for a transaction that no Pact pays for */
    struct db_value request_id;
    struct amount charged;
    struct amount credit_used;
    struct amount gas;
    struct intent intent;
};

enum status reclaim_note_call(struct books books, const char *pact_id, const char *request_id,
                              const struct intent *intent, const struct attempt *attempt,
                              const struct assessment *assessment, struct error *error)
{
    const struct transaction *fields = &attempt->transaction;

    return books_run(
        books,
        SQL("INSERT INTO calls (origin, pact, request_id, charged, credit_used, gas, recipient, value, data, bond_job)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            db_bytes(BYTES_OF(attempt->origin.bytes)), db_text(pact_id), db_text(request_id),
            books_amount(books, assessment->charge), books_amount(books, assessment->credit_used),
            books_amount(books, assessment->gas), db_address(&fields->to), db_text(u256_format(fields->value).text),
            db_bytes(fields->data), db_integer(intent->stake == STAKE_BOND ? intent->job_id : 0)),
        error);
}

enum status reclaim_charge_gas(struct books books, struct grant *grant, const struct attempt *attempt,
                               const char *purpose, struct error *error)
{
    struct assessment assessment = {.gas = attempt_gas_cost(attempt)};

    TRY(ledger_refresh(books, grant, error));
    TRY(judge_budget(books.network, grant, PURSE_GAS, assessment.gas, error));
    INVARIANT(amount_add(grant->spent[PURSE_GAS], assessment.gas, &grant->spent[PURSE_GAS]));
    TRY(ledger_save_spent(books, grant, error));
    TRY(reclaim_note_call(books, grant->id, NULL, &(struct intent){0}, attempt, &assessment, error));
    return audit_append(
        books,
        (struct audit_entry){
            .event = "allowed", .pact = grant->id, .reference = hash_format(attempt->origin).text, .detail = purpose},
        error);
}

static enum status read_call(struct books books, struct hash origin, struct open_call *out, struct error *error)
{
    struct contract_call call;
    struct db_rows rows;
    struct amount value;

    TRY(books_query(books,
                    SQL("SELECT pact, request_id, charged, credit_used, gas, recipient, value, data FROM calls"
                        " WHERE origin = $1",
                        db_bytes(BYTES_OF(origin.bytes))),
                    &rows, error));
    *out = (struct open_call){0};
    if (rows.count == 0)
        return OK;

    const struct db_value *row = rows.at[0];
    *out = (struct open_call){.pact = row[0].text, .request_id = row[1]};
    TRY(books_read_amount(row[2], &out->charged, error));
    TRY(books_read_amount(row[3], &out->credit_used, error));
    TRY(books_read_amount(row[4], &out->gas, error));
    TRY(db_read_address(row[5], &call.to, error));
    TRY(books_read_amount(row[6], &value, error));
    call.data = row[7].bytes;
    /* On Stellar a call has no data here, and no more than its charge to undo. */
    if (books.network->family == FAMILY_STELLAR) {
        out->intent.purse =
            address_equal(call.to, soroban_native_contract(books.arena, books.network)) ? PURSE_NATIVE : PURSE_TOKEN;
        return OK;
    }
    /* It can no longer be read if the network file now names other contracts. Then its charge stands. */
    if (intent_from_call(books.arena, books.network, call, u256_from_amount(value), &out->intent, error) != OK)
        *out = (struct open_call){.pact = out->pact, .request_id = out->request_id, .gas = out->gas};
    return OK;
}

static struct books books_in(void *ledger, struct db_transaction *transaction, struct arena *arena)
{
    return (struct books){transaction, arena, ((const struct ledger *)ledger)->network, clock_now_s()};
}

/* Only a call that moves money is cancelled. One such as submitWork or finalize can only bring some back. */
static enum status check_unwanted(struct books books, struct hash origin, bool *out, struct error *error)
{
    struct open_call call;
    struct grant grant;

    *out = false;
    TRY(read_call(books, origin, &call, error));
    if (call.pact == NULL ||
        (amount_is_zero(call.intent.amount) && !call.intent.pays_provider && !call.intent.pays_line))
        return OK;
    TRY(ledger_find(books, call.pact, &grant, error));
    *out = grant.revoked || books.now_s >= grant.expires_s;
    return OK;
}

static enum status is_unwanted(void *ledger, struct arena *arena, struct hash origin, bool *out, struct error *error)
{
    struct books books;

    TRY(ledger_begin(*(struct ledger *)ledger, arena, DB_READ, &books, error));
    return db_end(books.transaction, check_unwanted(books, origin, out, error), error);
}

static enum status raise_gas(void *ledger, struct db_transaction *transaction, struct arena *arena, struct hash origin,
                             struct amount cost, struct error *error)
{
    struct books books = books_in(ledger, transaction, arena);
    struct open_call call;
    struct grant grant;

    TRY(read_call(books, origin, &call, error));
    if (call.pact == NULL)
        return OK;

    struct amount more = amount_less(cost, call.gas);
    if (amount_is_zero(more))
        return OK;
    TRY(ledger_find(books, call.pact, &grant, error));
    TRY(judge_budget(books.network, &grant, PURSE_GAS, more, error));
    INVARIANT(amount_add(grant.spent[PURSE_GAS], more, &grant.spent[PURSE_GAS]));
    TRY(ledger_save_spent(books, &grant, error));
    return books_run(
        books,
        SQL("UPDATE calls SET gas = $2 WHERE origin = $1", db_bytes(BYTES_OF(origin.bytes)), books_amount(books, cost)),
        error);
}

static enum status undo_call(struct books books, const struct open_call *call, const char *why, struct error *error)
{
    const struct intent *intent = &call->intent;
    struct credit credit;

    if (intent->grants_credit)
        return give_back_credit(books, call->pact, intent->payee, call->charged, why, error);
    if (!amount_is_zero(call->credit_used)) {
        TRY(credit_read(books, call->pact, intent->draws_on, &credit, error));
        if (amount_add(credit.amount, call->credit_used, &credit.amount))
            TRY(credit_write(books, call->pact, intent->draws_on, credit, error));
    }
    return reclaim_give_back(books, call->pact, intent->purse, call->charged, why, error);
}

static enum status settle_gas(struct books books, const struct open_call *call, struct amount cost, struct error *error)
{
    struct grant grant;

    TRY(ledger_find(books, call->pact, &grant, error));
    if (!amount_add(amount_less(grant.spent[PURSE_GAS], call->gas), cost, &grant.spent[PURSE_GAS]))
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the chain reports an absurd cost of gas");
    return ledger_save_spent(books, &grant, error);
}

static enum status settle(void *ledger, struct db_transaction *transaction, struct arena *arena, struct hash origin,
                          enum fate fate, const struct receipt *receipt, struct error *error)
{
    static const char *const events[] = {"mined", "reverted", "displaced", "lost"};
    struct books books = books_in(ledger, transaction, arena);
    struct hash_text hash = hash_format(receipt != NULL && fate != FATE_DISPLACED ? receipt->transaction : origin);
    struct open_call call;

    TRY(read_call(books, origin, &call, error));
    if (call.pact == NULL)
        return OK;
    TRY(books_run(books, SQL("DELETE FROM calls WHERE origin = $1", db_bytes(BYTES_OF(origin.bytes))), error));
    TRY(audit_append(books, (struct audit_entry){.event = events[fate], .pact = call.pact, .reference = hash.text},
                     error));
    TRY(deposits_settle(books, call.pact, &call.intent, fate, error));
    if (fate == FATE_UNKNOWN)
        return OK;
    TRY(settle_gas(books, &call, receipt != NULL ? receipt->gas_cost : AMOUNT_ZERO, error));
    if (fate == FATE_SUCCEEDED)
        return stakes_note(books, call.pact, &call.intent, receipt, error);
    /* Only now is it certain that the request had no effect, so that its id can be used to try again. */
    if (fate == FATE_DISPLACED)
        TRY(books_run(books,
                      SQL("DELETE FROM requests WHERE pact = $1 AND id = $2", db_text(call.pact), call.request_id),
                      error));
    return undo_call(books, &call, text_format(arena, "transaction %s was %s", hash.text, events[fate]), error);
}

struct sender_books reclaim_sender_books(struct ledger *ledger)
{
    return (struct sender_books){
        .context = ledger, .is_unwanted = is_unwanted, .raise_gas = raise_gas, .settle = settle};
}

/* The columns are those of the query below. A cancelled authorization looks used, and a permit's nonce may have gone
 * to another permit: those stay charged, as does one for Permit2. */
static enum status is_unused(struct ledger ledger, struct arena *arena, struct rpc chain, int64_t block,
                             const struct db_value *row, bool *out, struct error *error)
{
    struct address token = ledger.network->token.address;
    struct abi_value state;
    struct address account;
    struct hash nonce;

    *out = false;
    TRY(db_read_exact(row[4], nonce.bytes, sizeof nonce.bytes, error));
    TRY(db_read_address(row[7], &account, error));
    if (row[3].integer == AUTHORITY_EIP3009) {
        bool used;

        TRY(token_read_authorization_used(chain, arena, &ledger.network->token, account, nonce, block, &used, error));
        *out = !used;
    } else if (row[3].integer == AUTHORITY_EIP2612) {
        struct abi_value arguments = ABI_TUPLE(arena, abi_address(account));

        TRY(eth_read_at(chain, arena, eth_function(arena, token, "nonces(address)", arguments), block, "(uint256)",
                        &state, error));
        *out = u256_compare(state.items[0].word, u256_from_bytes(BYTES_OF(nonce.bytes))) <= 0;
    }
    return OK;
}

static enum status close_authorizations(struct books books, struct db_rows rows, const bool *unused,
                                        struct error *error)
{
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = rows.at[i];
        struct address payee;
        struct amount amount;

        TRY(books_run(books,
                      SQL("DELETE FROM authorizations WHERE valid_before_s = $1 AND key = $2 AND pact = $3", row[0],
                          row[1], row[2]),
                      error));
        TRY(db_read_address(row[5], &payee, error));
        TRY(books_read_amount(row[6], &amount, error));
        if (unused[i] && row[3].integer == AUTHORITY_EIP2612)
            TRY(give_back_credit(books, row[2].text, payee, amount, "a permit expired unused", error));
        else if (unused[i])
            TRY(reclaim_give_back(books, row[2].text, PURSE_TOKEN, amount, "an authorization expired unused", error));
    }
    return OK;
}

enum status reclaim_authorizations(struct ledger ledger, struct arena *arena, struct rpc chain,
                                   const struct block *confirmed, struct error *error)
{
    bool unused[AUTHORIZATIONS_PER_ROUND];
    struct db_rows rows;
    struct books books;

    TRY(db_read(ledger.db, arena,
                SQL("SELECT valid_before_s, key, pact, authority, nonce, payee, amount,"
                    "       (SELECT account FROM pacts WHERE id = pact)"
                    " FROM authorizations WHERE valid_before_s <= $1 ORDER BY valid_before_s LIMIT $2",
                    db_integer(confirmed->time_s), db_integer(AUTHORIZATIONS_PER_ROUND)),
                &rows, error));
    if (rows.count == 0)
        return OK;
    for (size_t i = 0; i < rows.count; i++)
        TRY(is_unused(ledger, arena, chain, confirmed->number, rows.at[i], &unused[i], error));
    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    return db_end(books.transaction, close_authorizations(books, rows, unused, error), error);
}
