#include "pay/settler.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "chain/chain.h"
#include "pay/proof.h"
#include "pay/settlements.h"

enum { POLL_MS_MAX = 250 };

/* One try at a payment. */
struct errand {
    struct settler *settler;
    struct arena *arena;
    const struct signed_transfer *payment;
    struct settlement settlement;
};

/* So that no seller does the work for a payment that could not then be sent. */
static enum status check_pact(struct settler *settler, struct arena *arena, struct error *error)
{
    TRY_IN(wallet_client_check_leave(settler->wallet, arena, settler->account,
                                     transfer_sample_call(arena, settler->network), &settler->leave, error),
           error, "no payment could be settled");
    return OK;
}

enum status settler_open(struct settler *settler, struct arena *arena, const char *folder, struct error *error)
{
    const char *own_folder =
        path_join(arena, network_folder(arena, settler->network, folder), address_format(settler->account).text);

    TRY(check_pact(settler, arena, error));
    TRY(folder_create(own_folder, error));
    TRY(settlements_open(path_join(arena, own_folder, "settlements.db"), &settler->db, error));
    db_close_with(arena, settler->db);
    settler->turns = turns_make(arena);
    return OK;
}

static enum status check(const struct errand *errand, struct error *error)
{
    struct settler *settler = errand->settler;

    if (settler->payees.count > 0 && !addresses_have(settler->payees, errand->payment->payee))
        return FAIL(error, ERR_INPUT, PAYEE_NOT_SERVED, "payments to %s are not settled here",
                    address_format(errand->payment->payee).text);
    TRY(transfer_check(settler->chain, &settler->clock, errand->arena, settler->network, settler->account,
                       errand->payment, error));
    return check_pact(settler, errand->arena, error);
}

static bool was_begun(const struct errand *errand)
{
    return !hash_is_zero(errand->settlement.request_id);
}

static bool was_sent(const struct errand *errand)
{
    return !hash_is_zero(errand->settlement.transaction);
}

/* A crash can lose a transaction's hash, and the wallet gives it again only under the same Pact. */
static enum status look_for_transaction(struct errand *errand, struct error *error)
{
    const struct settler *settler = errand->settler;
    struct receipt receipt;
    struct hash found;

    TRY(proof_find_use(settler->chain, errand->arena, settler->network, errand->payment, errand->settlement.first_block,
                       &found, error));
    if (hash_is_zero(found))
        return OK;
    TRY(chain_receipt(settler->chain, errand->arena, found, &receipt, error));
    if (!address_equal(receipt.from, settler->account))
        return OK;
    errand->settlement.transaction = found;
    return settlements_save_transaction(settler->db, &errand->settlement, error);
}

static enum status recall(struct errand *errand, struct error *error)
{
    struct settlement *settlement = &errand->settlement;
    struct hash key = transfer_key(errand->arena, errand->settler->network, errand->payment);

    TRY(settlements_find(errand->settler->db, errand->arena, key, settlement, error));
    if (!was_begun(errand))
        return OK;
    if (settlement->is_reported ||
        !hash_equal(settlement->fingerprint, transfer_fingerprint(errand->arena, errand->payment)))
        return FAIL_PAYMENT_USED(error);
    return was_sent(errand) ? OK : look_for_transaction(errand, error);
}

enum status settler_verify(struct settler *settler, struct arena *arena, const struct signed_transfer *payment,
                           struct error *error)
{
    struct errand errand = {.settler = settler, .arena = arena, .payment = payment};

    TRY(recall(&errand, error));
    return was_sent(&errand) ? OK : check(&errand, error);
}

static enum status begin(struct errand *errand, struct error *error)
{
    struct settlement *settlement = &errand->settlement;
    struct block head;

    TRY(check(errand, error));
    TRY(chain_head(errand->settler->chain, errand->arena, &head, error));
    settlement->fingerprint = transfer_fingerprint(errand->arena, errand->payment);
    settlement->request_id = hash_random();
    settlement->first_block = head.number;
    return settlements_begin(errand->settler->db, settlement, error);
}

static enum status send_and_wait(struct errand *errand, struct receipt *out, struct error *error)
{
    const struct settler *settler = errand->settler;
    struct settlement *settlement = &errand->settlement;
    struct wallet_client wallet = settler->wallet;
    struct arena *arena = errand->arena;
    int64_t poll_ms = settler->network->poll_ms < POLL_MS_MAX ? settler->network->poll_ms : POLL_MS_MAX;

    if (!was_sent(errand)) {
        wallet.request_id = text_format(arena, "%s", hash_format(settlement->request_id).text);
        TRY(wallet_client_send(wallet, arena, settler->account, transfer_call(arena, settler->network, errand->payment),
                               AMOUNT_ZERO, &settlement->transaction, error));
        TRY(settlements_save_transaction(settler->db, settlement, error));
    }
    TRY(wallet_client_wait(settler->wallet, arena, settlement->transaction, (struct patience){poll_ms, settler->wait_s},
                           out, error));
    settlement->transaction = out->transaction;
    return OK;
}

/* What went wrong is the operator's business, so it goes to the log. */
static enum status fail_undecided(const struct errand *errand, struct error *error)
{
    if (!was_sent(errand) && (error->status == ERR_DENIED || error_is(error, "NOT_ENOUGH_GAS")))
        return error->status;
    log_failure(error, "a payment is undecided");
    return FAIL_SETTLEMENT_PENDING(error);
}

/* One that was never sent stays, since an earlier try under another Pact may be on its way into a block. */
static enum status fail_reverted(const struct errand *errand, struct error *error)
{
    if (was_sent(errand))
        TRY(settlements_forget(errand->settler->db, &errand->settlement, error));
    /* That gives the cause, if it lasts. */
    if (check(errand, error) == ERR_INPUT)
        return ERR_INPUT;
    return FAIL(error, ERR_REVERTED, SETTLEMENT_FAILED, "the transaction failed, and moved nothing");
}

static enum status settle(struct errand *errand, struct asker asker, struct error *error)
{
    const struct settler *settler = errand->settler;
    struct receipt receipt = {0};
    bool is_first;

    TRY(recall(errand, error));
    if (!was_begun(errand))
        TRY(begin(errand, error));

    enum status status = send_and_wait(errand, &receipt, error);
    if (status != OK && status != ERR_REVERTED && !error_is(error, "TRANSACTION_DROPPED"))
        return fail_undecided(errand, error);
    if (status != OK || !receipt.succeeded)
        return fail_reverted(errand, error);
    if (!proof_is_in(errand->arena, settler->network, errand->payment, &receipt)) {
        TRY(settlements_forget(settler->db, &errand->settlement, error));
        return FAIL(error, ERR_REVERTED, SETTLEMENT_UNPROVEN,
                    "the transaction has no Transfer of that value to the payee");
    }
    if (!asker.is_waiting(asker.context)) {
        log_info("transaction %s settled a payment, but its seller has gone", hash_format(receipt.transaction).text);
        return FAIL_SETTLEMENT_PENDING(error);
    }
    if (settlements_report(settler->db, errand->arena, &errand->settlement, &is_first, error) != OK)
        return fail_undecided(errand, error);
    return is_first ? OK : FAIL_PAYMENT_USED(error);
}

enum status settler_settle(struct settler *settler, struct arena *arena, const struct signed_transfer *payment,
                           struct asker asker, struct hash *out_transaction, struct error *error)
{
    struct errand errand = {.settler = settler, .arena = arena, .payment = payment};
    struct turn *turn = ARENA_NEW(arena, struct turn, 1);
    enum status status;

    turn->key = transfer_key(arena, settler->network, payment);
    if (turns_take(settler->turns, turn)) {
        status = settle(&errand, asker, error);
        turns_leave(settler->turns, turn);
    } else {
        status = recall(&errand, error);
        if (status == OK)
            status = FAIL_SETTLEMENT_PENDING(error);
    }
    *out_transaction = errand.settlement.transaction;
    return status;
}
