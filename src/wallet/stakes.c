#include "wallet/stakes.h"

#include <inttypes.h>

#include "base/text.h"
#include "chain/escrow_event.h"
#include "chain/uma.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/column.h"
#include "wallet/notices.h"
#include "wallet/reclaim.h"

enum { STAKES_PER_ROUND = 50 };

static int64_t created_job(struct books books, const struct receipt *receipt)
{
    for (size_t i = 0; i < receipt->logs.count; i++) {
        struct escrow_event event;
        struct error unused;

        if (address_equal(receipt->logs.items[i].address, books.network->escrow) &&
            escrow_event_decode(books.arena, &receipt->logs.items[i], &event, &unused) == OK)
            return event.job_id;
    }
    return 0;
}

enum status stakes_note(struct books books, const char *pact_id, const struct intent *intent,
                        const struct receipt *receipt, struct error *error)
{
    /* What a stranger's arbiter does with a bond cannot be told from the job. */
    if (intent->stake == STAKE_NONE ||
        (intent->stake == STAKE_APPEAL && !network_is_arbiter(books.network, intent->payee)))
        return OK;
    /* An earlier bond of this account in this job was forfeited, or the job could not have been taken again. */
    return books_run(
        books,
        SQL("INSERT INTO stakes (escrow, job, account, stake, pact, amount, terms, block, turn)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 0)"
            " ON CONFLICT (escrow, job, account, stake) DO UPDATE SET pact = $5, amount = $6, terms = $7, block = $8",
            db_address(&books.network->escrow),
            db_integer(intent->job_id != 0 ? intent->job_id : created_job(books, receipt)), db_address(&receipt->from),
            db_integer(intent->stake), db_text(pact_id), books_amount(books, intent->amount),
            db_bytes(terms_encode(books.arena, intent->terms)), db_integer(receipt->block)),
        error);
}

enum status stakes_drop_forfeited(struct books books, struct address account, const struct intent *intent,
                                  struct error *error)
{
    if (intent->stake != STAKE_BOND)
        return OK;
    return books_run(books,
                     SQL("DELETE FROM stakes WHERE escrow = $1 AND job = $2 AND account = $3 AND stake = $4",
                         db_address(&books.network->escrow), db_integer(intent->job_id), db_address(&account),
                         db_integer(STAKE_BOND)),
                     error);
}

/* As the escrow works it out: equal shares, rounded down. */
static struct amount fee_earned(const struct terms *terms, const struct job_state *state)
{
    int voters = __builtin_popcount(state->approvals | state->rejections);
    struct amount earned = AMOUNT_ZERO;

    for (int i = 0; i < voters; i++)
        INVARIANT(amount_add(earned, amount_divide(terms->fee, (uint64_t)voters), &earned));
    return earned;
}

bool stake_returned(enum stake stake, struct amount staked, struct address account, const struct terms *terms,
                    const struct job_state *state, struct amount *out)
{
    bool is_rejected = state->status == JOB_REJECTED;
    struct amount earned = fee_earned(terms, state);
    struct amount from_bond = amount_compare(earned, terms->bond) < 0 ? earned : terms->bond;
    struct amount lost = staked;

    if (!is_rejected || state->outcome != OUTCOME_REJECTED)
        from_bond = AMOUNT_ZERO;
    *out = AMOUNT_ZERO;
    if (stake == STAKE_BOND && !address_equal(state->provider, account))
        return true;
    if (state->status < JOB_COMPLETED || (stake == STAKE_DEPOSIT && state->fee_held))
        return false;

    switch (stake) {
    case STAKE_NONE:
    case STAKE_CHALLENGE: break;
    case STAKE_DEPOSIT:
        INVARIANT(amount_subtract(earned, from_bond, &lost));
        if (state->status == JOB_COMPLETED)
            INVARIANT(amount_add(lost, terms->reward, &lost));
        break;
    case STAKE_BOND: lost = from_bond; break;
    case STAKE_APPEAL:
        /* The appellant is whoever the outcome was against, so a ruling that agrees with the outcome is a loss. */
        if (state->ruling != (state->outcome == OUTCOME_APPROVED ? RULING_PAY_PROVIDER : RULING_REFUND_CLIENT))
            lost = AMOUNT_ZERO;
        break;
    }
    if (!amount_subtract(staked, lost, out))
        *out = AMOUNT_ZERO;
    return true;
}

struct followed {
    const struct db_value *row; /* of the query in stakes_review */
    struct address account;
    struct amount amount;
    struct terms terms;
    struct job_state state;
    struct uma_case heard;
};

/* A bond at UMA goes by its case, which can outlast the job and end otherwise. */
static bool has_ended(const struct network *network, const struct followed *followed, struct amount *out_returned)
{
    enum stake stake = (enum stake)followed->row[2].integer;
    enum stage stage = followed->heard.stage;

    if (!stake_is_with_arbiter(stake) || address_equal(followed->terms.arbiter, network->arbiter))
        return stake_returned(stake, followed->amount, followed->account, &followed->terms, &followed->state,
                              out_returned);
    *out_returned = stage == (stake == STAKE_APPEAL ? STAGE_UPHELD : STAGE_DISMISSED) ? followed->amount : AMOUNT_ZERO;
    return !uma_case_is_open(&followed->heard);
}

/* About the job's present window. */
static enum status warn(struct books books, const struct followed *followed, const char *type, const char *text,
                        struct error *error)
{
    int64_t job_id = followed->row[0].integer;

    return notice_post(
        books, type, text_format(books.arena, "%" PRId64 " %s", job_id, hash_format(followed->state.terms_hash).text),
        text,
        json_make(books.arena, "{sI ss ss ss}", "job_id", (json_int_t)job_id, "pact", followed->row[3].text, "address",
                  address_format(followed->account).text, "ends_at", time_format(followed->state.clock).text),
        error);
}

/* Half the window is left to act in, however short or long it is. */
static enum status warn_of_window(struct books books, const struct followed *followed, int64_t now_s,
                                  struct error *error)
{
    const struct job_state *state = &followed->state;
    struct address loser = state->outcome == OUTCOME_APPROVED ? followed->terms.client : state->provider;
    int64_t job_id = followed->row[0].integer;
    int64_t left_s = state->clock - now_s;

    if (state->status != JOB_RESOLVED || !address_equal(loser, followed->account) || left_s < 0 ||
        left_s > followed->terms.dispute_window_s / 2)
        return OK;
    return warn(books, followed, "dispute_window.closing",
                text_format(books.arena, "the outcome of job %" PRId64 " is %s, and %s has %s left to dispute it",
                            job_id, OUTCOME_NAMES[state->outcome], address_format(loser).text,
                            duration_format(left_s).text),
                error);
}

/* Silence loses a job that was won, so the owner hears at once, whatever its agent does or is allowed to do. */
static enum status warn_of_claim(struct books books, const struct followed *followed, int64_t now_s,
                                 struct error *error)
{
    const struct uma_case *heard = &followed->heard;
    int64_t left_s = heard->challenge_by_s - now_s;

    if (heard->stage != STAGE_CLAIMED || !address_equal(heard->respondent, followed->account) || left_s < 0)
        return OK;
    return warn(books, followed, "challenge_window.opened",
                text_format(books.arena,
                            "job %" PRId64 " was appealed to UMA, and %s loses it in %s unless the claim is "
                            "challenged, with a bond of %s",
                            followed->row[0].integer, address_format(followed->account).text,
                            duration_format(left_s).text,
                            amount_describe(heard->bond, books.network->token.asset).text),
                error);
}

static enum status record(struct books books, const struct followed *followed, int64_t now_s, struct error *error)
{
    const struct db_value *row = followed->row;
    struct amount returned = AMOUNT_ZERO;

    /* Other terms under its id mean that a reorganisation deeper than the confirmations took the job away. */
    if (hash_equal(followed->state.terms_hash, terms_hash(books.arena, &followed->terms)) &&
        !has_ended(books.network, followed, &returned)) {
        TRY(books_run(
            books, SQL("UPDATE stakes SET turn = (SELECT MAX(turn) + 1 FROM stakes) WHERE rowid = $1", row[6]), error));
        TRY(warn_of_claim(books, followed, now_s, error));
        return warn_of_window(books, followed, now_s, error);
    }
    TRY(books_run(books, SQL("DELETE FROM stakes WHERE rowid = $1", row[6]), error));
    return reclaim_give_back(books, row[3].text, PURSE_TOKEN, returned,
                             text_format(books.arena, "job %" PRId64 " returned it", row[0].integer), error);
}

static enum status record_all(struct books books, const struct followed *followed, size_t count, int64_t now_s,
                              struct error *error)
{
    for (size_t i = 0; i < count; i++)
        TRY(record(books, &followed[i], now_s, error));
    return OK;
}

enum status stakes_review(struct ledger ledger, struct arena *arena, struct rpc chain, const struct block *confirmed,
                          struct error *error)
{
    struct address escrow = ledger.network->escrow;
    struct db_rows rows;
    struct books books;
    int64_t now_s;

    /* A stake from a later block would look forfeited at this one. And while the account may have taken a job
     * again, a bond that it forfeited there could be mistaken for the new one. */
    TRY(db_read(ledger.db, arena,
                SQL("SELECT job, account, stake, pact, amount, terms, rowid FROM stakes"
                    " WHERE escrow = $1 AND block <= $2 AND NOT EXISTS ("
                    "     SELECT 1 FROM calls JOIN pacts ON pacts.id = calls.pact"
                    "     WHERE calls.bond_job = stakes.job AND pacts.account = stakes.account)"
                    " ORDER BY turn LIMIT $3",
                    db_address(&escrow), db_integer(confirmed->number), db_integer(STAKES_PER_ROUND)),
                &rows, error));
    if (rows.count == 0)
        return OK;

    struct followed *followed = ARENA_NEW(arena, struct followed, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = followed[i].row = rows.at[i];

        TRY(db_read_address(row[1], &followed[i].account, error));
        TRY(books_read_amount(row[4], &followed[i].amount, error));
        TRY(terms_decode(arena, row[5].bytes, &followed[i].terms, error));
        TRY(escrow_read_job_at(chain, arena, escrow, row[0].integer, confirmed->number, &followed[i].state, error));
        if (followed[i].state.status >= JOB_DISPUTED)
            TRY(uma_read_case(chain, arena, ledger.network, row[0].integer, &followed[i].terms, confirmed->number,
                              &followed[i].heard, error));
    }
    TRY(eth_now(chain, arena, &now_s, error));
    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    return db_end(books.transaction, record_all(books, followed, rows.count, now_s, error), error);
}
