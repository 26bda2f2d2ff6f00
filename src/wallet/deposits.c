#include "wallet/deposits.h"

#include "base/text.h"
#include "chain/channel.h"
#include "codec/json.h"
#include "db/column.h"
#include "wallet/reclaim.h"

enum { DEPOSITS_PER_ROUND = 50 };

#define SELECT_DEPOSITS "SELECT channel, pact, payee, amount, open_calls FROM deposits"

struct deposit {
    struct hash channel;
    const char *pact; /* NULL if there is none */
    struct address payee;
    struct amount amount;
    int64_t open_calls;
};

static enum status read_row(const struct db_value *row, struct deposit *out, struct error *error)
{
    *out = (struct deposit){.pact = row[1].text, .open_calls = row[4].integer};
    TRY(db_read_exact(row[0], out->channel.bytes, sizeof out->channel.bytes, error));
    TRY(db_read_address(row[2], &out->payee, error));
    return books_read_amount(row[3], &out->amount, error);
}

static enum status find(struct books books, struct hash channel, struct deposit *out, struct error *error)
{
    struct db_rows rows;

    *out = (struct deposit){.channel = channel};
    TRY(books_query(books, SQL(SELECT_DEPOSITS " WHERE channel = $1", db_bytes(BYTES_OF(channel.bytes))), &rows,
                    error));
    return rows.count > 0 ? read_row(rows.at[0], out, error) : OK;
}

enum status deposits_has(struct ledger ledger, struct arena *arena, struct hash channel, bool *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(ledger.db, arena, SQL("SELECT 1 FROM deposits WHERE channel = $1", db_bytes(BYTES_OF(channel.bytes))),
                &rows, error));
    *out = rows.count > 0;
    return OK;
}

static enum status forget(struct books books, const struct deposit *deposit, struct error *error)
{
    return books_run(books, SQL("DELETE FROM deposits WHERE channel = $1", db_bytes(BYTES_OF(deposit->channel.bytes))),
                     error);
}

static enum status save(struct books books, const struct deposit *deposit, struct error *error)
{
    return books_run(books,
                     SQL("INSERT INTO deposits (channel, contract, pact, payee, amount, open_calls, turn)"
                         " VALUES ($1, $2, $3, $4, $5, $6, 0)"
                         " ON CONFLICT (channel) DO UPDATE SET amount = $5, open_calls = $6",
                         db_bytes(BYTES_OF(deposit->channel.bytes)), db_address(&books.network->channel),
                         db_text(deposit->pact), db_address(&deposit->payee), books_amount(books, deposit->amount),
                         db_integer(deposit->open_calls)),
                     error);
}

static struct hash channel_of(struct books books, struct address account, const struct intent *intent)
{
    struct channel_terms terms = {account, intent->payee, intent->channel.salt, intent->channel.signer};

    return intent->channel.step == CHANNEL_STEP_OPEN ? channel_id(books.arena, books.network, &terms)
                                                     : intent->channel.id;
}

enum status deposits_judge(struct books books, const struct grant *grant, struct intent *intent, struct error *error)
{
    struct asset asset = books.network->token.asset;
    struct deposit deposit;

    if (intent->channel.step == CHANNEL_STEP_NONE || intent->channel.step == CHANNEL_STEP_VAULT_VOUCHER)
        return OK;
    TRY(find(books, channel_of(books, grant->account, intent), &deposit, error));
    if (intent->channel.step == CHANNEL_STEP_OPEN && deposit.pact == NULL)
        return OK;
    if (intent->channel.step == CHANNEL_STEP_OPEN)
        return FAIL_HINT(error, ERR_DENIED, "CHANNEL_EXISTS", "choose another salt",
                         "the wallet has opened channel %s already", hash_format(deposit.channel).text);
    if (deposit.pact == NULL || !text_equal(deposit.pact, grant->id))
        return FAIL_HINT(error, ERR_DENIED, "UNKNOWN_CHANNEL", "open a new one",
                         "channel %s was not opened under Pact \"%s\", or has ended", hash_format(deposit.channel).text,
                         grant->pact.name);
    intent->payee = deposit.payee;
    if (amount_compare(intent->channel.voucher, deposit.amount) > 0)
        return FAIL_HINT(error, ERR_DENIED, "VOUCHER_EXCEEDS_DEPOSIT", "top the channel up first",
                         "this voucher for %s is more than the deposit of %s",
                         amount_describe(intent->channel.voucher, asset).text,
                         amount_describe(deposit.amount, asset).text);
    return OK;
}

static bool adds_money(const struct intent *intent)
{
    return intent->channel.step == CHANNEL_STEP_OPEN || intent->channel.step == CHANNEL_STEP_TOP_UP;
}

enum status deposits_note(struct books books, const struct grant *grant, const struct intent *intent,
                          struct error *error)
{
    struct deposit deposit;

    if (!adds_money(intent))
        return OK;
    TRY(find(books, channel_of(books, grant->account, intent), &deposit, error));
    /* What the owner adds to a Pact's channel is no part of its budget. */
    if (grant->is_owner && deposit.pact != NULL)
        return OK;
    if (deposit.pact == NULL)
        deposit = (struct deposit){.channel = deposit.channel, .pact = grant->id, .payee = intent->payee};
    if (!grant->is_owner) {
        deposit.open_calls++;
        if (!amount_add(deposit.amount, intent->amount, &deposit.amount))
            return FAIL(error, ERR_DENIED, "BUDGET_EXCEEDED", "this amount is over any budget");
    }
    TRY(save(books, &deposit, error));
    if (intent->channel.step != CHANNEL_STEP_OPEN)
        return OK;
    return books_run(books,
                     SQL("UPDATE deposits SET salt = $2, signer = $3 WHERE channel = $1", db_hash(&deposit.channel),
                         db_hash(&intent->channel.salt), db_address(&intent->channel.signer)),
                     error);
}

enum status deposits_read_signer(struct ledger ledger, struct arena *arena, struct hash channel, struct hash *out_salt,
                                 struct address *out_signer, struct error *error)
{
    struct db_rows rows;

    *out_salt = (struct hash){0};
    *out_signer = (struct address){0};
    TRY(db_read(ledger.db, arena,
                SQL("SELECT salt, signer FROM deposits WHERE channel = $1 AND signer IS NOT NULL", db_hash(&channel)),
                &rows, error));
    if (rows.count == 0)
        return OK;
    TRY(db_read_hash(rows.at[0][0], out_salt, error));
    return db_read_address(rows.at[0][1], out_signer, error);
}

enum status deposits_settle(struct books books, const char *pact_id, const struct intent *intent, enum fate fate,
                            struct error *error)
{
    struct deposit deposit;
    struct grant grant;

    if (!adds_money(intent))
        return OK;
    TRY(ledger_find(books, pact_id, &grant, error));
    TRY(find(books, channel_of(books, grant.account, intent), &deposit, error));
    if (deposit.pact == NULL)
        return OK;
    deposit.open_calls--;
    if (fate == FATE_REVERTED || fate == FATE_DISPLACED)
        deposit.amount = amount_less(deposit.amount, intent->amount);
    if (deposit.open_calls == 0 && amount_is_zero(deposit.amount))
        return forget(books, &deposit, error);
    return save(books, &deposit, error);
}

/* It is read again, since a call may have been sent meanwhile. That call's failure would give its part back twice. */
static enum status record(struct books books, struct hash channel, const struct channel_state *state,
                          struct error *error)
{
    struct deposit deposit;

    TRY(find(books, channel, &deposit, error));
    if (deposit.pact == NULL || deposit.open_calls > 0 || !state->is_final)
        return books_run(books,
                         SQL("UPDATE deposits SET turn = (SELECT MAX(turn) + 1 FROM deposits) WHERE channel = $1",
                             db_bytes(BYTES_OF(channel.bytes))),
                         error);
    TRY(forget(books, &deposit, error));
    /* A call of unknown fate stays charged, but may have added nothing. */
    struct amount arrived = amount_smaller(deposit.amount, state->deposit);
    return reclaim_give_back(books, deposit.pact, PURSE_TOKEN, amount_less(arrived, state->settled),
                             text_format(books.arena, "channel %s returned it", hash_format(channel).text), error);
}

static enum status record_all(struct books books, const struct deposit *deposits, const struct channel_state *states,
                              size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        TRY(record(books, deposits[i].channel, &states[i], error));
    return OK;
}

enum status deposits_review(struct ledger ledger, struct arena *arena, struct rpc chain, const struct block *confirmed,
                            struct error *error)
{
    struct channel_state states[DEPOSITS_PER_ROUND];
    struct deposit deposits[DEPOSITS_PER_ROUND];
    struct db_rows rows;
    struct books books;
    bool has_news;

    TRY(db_read(ledger.db, arena,
                SQL(SELECT_DEPOSITS " WHERE contract = $1 ORDER BY turn LIMIT $2", db_address(&ledger.network->channel),
                    db_integer(DEPOSITS_PER_ROUND)),
                &rows, error));
    /* Turns need not be written while every one gets a look in each round. */
    has_news = rows.count == DEPOSITS_PER_ROUND;
    for (size_t i = 0; i < rows.count; i++) {
        TRY(read_row(rows.at[i], &deposits[i], error));
        TRY(channel_read(chain, arena, ledger.network, deposits[i].channel, confirmed->number, &states[i], error));
        has_news |= states[i].is_final;
    }
    if (!has_news)
        return OK;
    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    return db_end(books.transaction, record_all(books, deposits, states, rows.count, error), error);
}

enum status deposits_list(struct books books, const char *pact_id, json_t **out, struct error *error)
{
    struct db_rows rows;

    *out = json_make(books.arena, "[]");
    TRY(books_query(books, SQL(SELECT_DEPOSITS " WHERE pact = $1 ORDER BY channel", db_text(pact_id)), &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct deposit deposit;

        TRY(read_row(rows.at[i], &deposit, error));
        json_push(*out, json_make(books.arena, "{ss ss ss}", "id", hash_format(deposit.channel).text, "payee",
                                  address_format(deposit.payee).text, "deposit",
                                  amount_format(deposit.amount, books.network->token.asset).text));
    }
    return OK;
}
