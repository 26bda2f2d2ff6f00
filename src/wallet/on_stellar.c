#include "wallet/on_stellar.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "chain/soroban_sender.h"
#include "crypto/hmac.h"
#include "db/column.h"

#include "wallet/intent_parts.h"
#include "wallet/plans.h"
#include "wallet/reclaim.h"

enum { AUTHORIZATIONS_PER_ROUND = 20 };

static struct soroban_sender sender_of(const struct wallet *wallet, const struct account *account)
{
    const struct network *network = wallet->ledger.network;

    return (struct soroban_sender){.rpc = wallet->chain,
                                   .db = wallet->ledger.db,
                                   .network = stellar_network_id(network->passphrase),
                                   .key = account->signer.identity,
                                   .poll_ms = network->poll_ms,
                                   .fee_max = SOROBAN_FEE_MAX,
                                   .books = account->sender.books};
}

/* The key signs the same thing alike each time, so no result is stored. */
static enum status sign(struct admission *admission, struct arena *arena, const struct account *account,
                        const char **out, struct error *error)
{
    TRY(admission_charge(admission, arena, (struct answer){.result = ""}, error));

    struct identity_signature signature = identity_sign(account->signer.identity, admission->ask->key.contents);
    *out = base64_encode(arena, BYTES_OF(signature.bytes));
    return OK;
}

static enum status keep(struct books books, struct address account, const struct attempt *attempt, struct error *error)
{
    return soroban_record(books.transaction, account, attempt, error);
}

/* It is no request of its own, so only its fee is charged. */
static enum status record_restoring(struct books books, struct grant *grant, const struct attempt *attempt,
                                    struct error *error)
{
    TRY(keep(books, grant->account, attempt, error));
    return grant->is_owner ? OK : reclaim_charge_gas(books, grant, attempt, "restoring archived entries", error);
}

/* Once it is recorded it will be sent, so a failure to send it now is not the request's. */
static void offer(const struct soroban_sender *sender, struct arena *arena)
{
    struct error error;
    bool is_open;

    if (soroban_tend(sender, arena, &is_open, &error) != OK)
        log_failure(&error, "a transaction will be sent later");
}

static enum status send_in_turn(struct admission *admission, struct arena *arena, const struct soroban_sender *sender,
                                const char **out, struct error *error)
{
    const struct stellar_operation *operation = &admission->ask->operation;
    bool is_restoring = false;
    struct attempt attempt;
    struct books books;

    TRY(admission_weigh(admission, arena, AMOUNT_ZERO, error));
    *out = admission->earlier;
    if (*out != NULL)
        return OK;
    TRY(soroban_prepare(sender, arena, operation, &attempt, &is_restoring, error));
    if (is_restoring) {
        TRY(ledger_begin(admission->wallet->ledger, arena, DB_WRITE, &books, error));
        TRY(db_end(books.transaction, record_restoring(books, admission->grant, &attempt, error), error));
        TRY(soroban_prepare(sender, arena, operation, &attempt, &is_restoring, error));
    }
    if (is_restoring)
        return FAIL_HINT(error, ERR_REMOTE, "NOT_RESTORED", "try again",
                         "entries that the call needs are still archived");
    *out = text_format(arena, "%s", chain_format_hash(FAMILY_STELLAR, attempt.hash).text);
    TRY(admission_charge(admission, arena, (struct answer){*out, &attempt, keep}, error));
    log_info("%s of %s was sent as %s", admission->ask->intent.function, admission->grant->id, *out);
    offer(sender, arena);
    return OK;
}

enum status stellar_admit(struct admission *admission, struct arena *arena, struct account *account, const char **out,
                          struct error *error)
{
    struct soroban_sender sender = sender_of(admission->wallet, account);

    if (!admission->ask->is_transaction)
        return sign(admission, arena, account, out, error);
    if (text_equal(admission->ask->intent.function, RELAYED_TRANSFER))
        sender.fee_max = SOROBAN_RELAY_FEE_MAX;
    pthread_mutex_lock(&account->sending);

    enum status status = send_in_turn(admission, arena, &sender, out, error);
    pthread_mutex_unlock(&account->sending);
    return status;
}

/* The columns are those of the query below. Its time was an estimate, so one that can still be used is put off. */
static enum status record_trace(struct books books, const struct db_value *row, const struct trace *trace,
                                int64_t left_ledgers, struct error *error)
{
    struct amount amount;

    if (!trace->is_found && !trace->is_over)
        return books_run(books,
                         SQL("UPDATE OR IGNORE authorizations SET valid_before_s = $4"
                             " WHERE valid_before_s = $1 AND key = $2 AND pact = $3",
                             row[0], row[1], row[2], db_integer(books.now_s + left_ledgers * LEDGER_S_MIN)),
                         error);
    TRY(books_run(
        books,
        SQL("DELETE FROM authorizations WHERE valid_before_s = $1 AND key = $2 AND pact = $3", row[0], row[1], row[2]),
        error));
    if (trace->is_found || trace->has_gap)
        return OK;
    TRY(books_read_amount(row[5], &amount, error));
    return reclaim_give_back(books, row[2].text, PURSE_TOKEN, amount, "an authorization expired unused", error);
}

static enum status review_authorization(const struct wallet *wallet, struct arena *arena, const struct db_value *row,
                                        int64_t ledger, struct error *error)
{
    struct books books;
    struct trace trace;
    struct hash packed;

    TRY(db_read_hash(row[3], &packed, error));

    struct traced_transfer traced = intent_unpack_trace(packed);
    TRY(db_read_address(row[4], &traced.to, error));
    TRY(db_read_address(row[6], &traced.from, error));
    TRY(soroban_trace(wallet->chain, arena, wallet->ledger.network, &traced, &trace, error));
    TRY(ledger_begin(wallet->ledger, arena, DB_WRITE, &books, error));
    return db_end(books.transaction, record_trace(books, row, &trace, traced.last_ledger - ledger, error), error);
}

static enum status review_authorizations(const struct wallet *wallet, struct arena *arena, int64_t ledger,
                                         struct error *error)
{
    struct db_rows rows;

    TRY(db_read(
        wallet->ledger.db, arena,
        SQL("SELECT valid_before_s, key, pact, nonce, payee, amount, (SELECT account FROM pacts WHERE id = pact)"
            " FROM authorizations WHERE valid_before_s <= $1 ORDER BY valid_before_s LIMIT $2",
            db_integer(clock_now_s()), db_integer(AUTHORIZATIONS_PER_ROUND)),
        &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct arena scratch = {0};
        enum status status = review_authorization(wallet, &scratch, rows.at[i], ledger, error);

        arena_reset(&scratch);
        TRY(status);
    }
    return OK;
}

enum status stellar_follow(struct wallet *wallet, struct arena *arena, struct error *error)
{
    struct block head;

    TRY(chain_head(wallet->chain, arena, &head, error));
    for (struct account *account = wallet->accounts; account < wallet->accounts + wallet->account_count; account++) {
        struct soroban_sender sender = sender_of(wallet, account);

        /* Whoever has the lock is tending it already. */
        if (pthread_mutex_trylock(&account->sending) != 0)
            continue;
        offer(&sender, arena);
        pthread_mutex_unlock(&account->sending);
    }
    TRY(review_authorizations(wallet, arena, head.number, error));
    return plans_review(wallet->ledger, arena, wallet->chain, &head, error);
}
