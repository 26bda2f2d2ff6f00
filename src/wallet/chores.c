#include "wallet/chores.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "wallet/deposits.h"
#include "wallet/holds.h"
#include "wallet/notices.h"
#include "wallet/on_stellar.h"
#include "wallet/plans.h"
#include "wallet/reclaim.h"
#include "wallet/stakes.h"

/* Longer than Ethereum takes to finalise a block. After that, only the account's next transaction looks back. */
enum { LOOK_BACK_MS = 20 * 60 * 1000, DAY_S = 24 * 3600 };

static enum status tend_account(const struct wallet *wallet, struct account *account, struct error *error)
{
    struct arena scratch = {0};

    pthread_mutex_lock(&account->sending);
    account->streak = (struct sender_streak){0};
    enum status status = wallet->cosigned_tend != NULL
                             ? wallet->cosigned_tend(&account->sender, &scratch, error)
                             : sender_tend(&account->sender, &account->rest, &scratch,
                                           clock_monotonic_ms() - account->sent_ms < LOOK_BACK_MS, error);
    pthread_mutex_unlock(&account->sending);
    arena_reset(&scratch);
    return status;
}

/* One account's trouble holds up no refund, and no warning of a dispute window. */
enum status chores_follow_chain(struct wallet *wallet, struct arena *arena, struct error *error)
{
    int64_t confirmations = wallet->ledger.network->confirmations;
    enum status tended = OK;
    struct block confirmed;
    struct error first_failure = {0};
    struct error failure;

    if (wallet->chain.family == FAMILY_STELLAR)
        return stellar_follow(wallet, arena, error);
    TRY(eth_block(wallet->chain, arena, BLOCK_LATEST, &confirmed, error));
    if (confirmations > 0)
        TRY(eth_block(wallet->chain, arena, confirmed.number > confirmations ? confirmed.number - confirmations : 0,
                      &confirmed, error));
    for (size_t i = 0; i < wallet->account_count; i++) {
        if (tend_account(wallet, &wallet->accounts[i], &failure) != OK && tended == OK) {
            tended = failure.status;
            first_failure = failure;
        }
    }
    TRY(reclaim_authorizations(wallet->ledger, arena, wallet->chain, &confirmed, error));
    TRY(stakes_review(wallet->ledger, arena, wallet->chain, &confirmed, error));
    TRY(deposits_review(wallet->ledger, arena, wallet->chain, &confirmed, error));
    TRY(plans_review(wallet->ledger, arena, wallet->chain, &confirmed, error));
    if (tended != OK)
        *error = first_failure;
    return tended;
}

/* A day ahead, or for a short Pact, when a quarter of its life is left. */
static enum status watch_clock(struct books books, struct error *error)
{
    struct db_rows rows;

    TRY(holds_record_lapses(books, error));
    TRY(books_query(books,
                    SQL("SELECT id, expires_s, EXISTS (SELECT 1 FROM credits WHERE pact = id AND amount <> '0')"
                        " FROM pacts WHERE revoked = 0 AND expires_s > $1"
                        " AND expires_s - $1 <= $2 AND 4 * (expires_s - $1) <= expires_s - created_s",
                        db_integer(books.now_s), db_integer(DAY_S)),
                    &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        const char *id = text_from_bytes(books.arena, bytes_from_text(rows.at[i][0].text));
        struct time_text end = time_format(rows.at[i][1].integer);
        const char *allowances =
            rows.at[i][2].integer != 0 ? ". Allowances that it gave outlast it; `tallyrod pact revoke` lists them" : "";

        TRY(notice_post(books, "pact.ending", text_format(books.arena, "%s %s", id, end.text),
                        text_format(books.arena, "Pact %s ends at %s; `tallyrod pact extend` adds time%s", id, end.text,
                                    allowances),
                        json_make(books.arena, "{ss ss}", "pact", id, "expires_at", end.text), error));
    }
    return OK;
}

enum status chores_watch_clock(struct wallet *wallet, struct arena *arena, struct error *error)
{
    struct books books;

    TRY(ledger_begin(wallet->ledger, arena, DB_WRITE, &books, error));
    return db_end(books.transaction, watch_clock(books, error), error);
}

static bool can_send(const struct grant *grant, int64_t now_s)
{
    for (size_t i = 0; i < grant->pact.policy_count && !grant->revoked && now_s < grant->expires_s; i++) {
        if (grant->pact.policies[i].type == POLICY_CONTRACT_CALL || grant->pact.policies[i].type == POLICY_TRANSFER)
            return true;
    }
    return false;
}

static enum status warn_of_gas(struct wallet *wallet, struct arena *arena, const struct account *account,
                               struct error *error)
{
    struct address_text address = address_format(account->sender.account);
    struct amount balance;
    struct books books;

    TRY(chain_or_nothing(chain_native_balance(wallet->chain, arena, account->sender.account, &balance, error), &balance,
                         error));
    if (amount_compare(balance, wallet->rules.low_gas) >= 0)
        return OK;

    const char *text = text_format(arena, "the account %s, %s, is low on gas: it has %s", account->name, address.text,
                                   amount_describe(balance, family_coin(wallet->chain.family)).text);
    json_t *data = json_make(arena, "{ss ss ss}", "account", account->name, "address", address.text, "balance",
                             amount_format(balance, family_coin(wallet->chain.family)).text);
    TRY(ledger_begin(wallet->ledger, arena, DB_WRITE, &books, error));

    const char *about = text_format(arena, "%s %" PRId64, address.text, books.now_s / DAY_S);
    return db_end(books.transaction, notice_post(books, "gas.low", about, text, data, error), error);
}

enum status chores_watch_gas(struct wallet *wallet, struct arena *arena, struct error *error)
{
    struct grant *grants = NULL;
    struct books books;
    size_t count = 0;

    TRY(ledger_begin(wallet->ledger, arena, DB_READ, &books, error));
    TRY(db_end(books.transaction, ledger_list(books, &grants, &count, error), error));
    for (size_t i = 0; i < wallet->account_count; i++) {
        bool needs_gas = false;

        for (size_t j = 0; j < count && !needs_gas; j++)
            needs_gas = address_equal(grants[j].account, wallet->accounts[i].sender.account) &&
                        can_send(&grants[j], books.now_s);
        if (needs_gas)
            TRY(warn_of_gas(wallet, arena, &wallet->accounts[i], error));
    }
    return OK;
}
