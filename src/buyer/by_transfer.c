#include "buyer/by_transfer.h"

#include "base/clock.h"
#include "base/text.h"
#include "chain/chain.h"
#include "chain/vault.h"
#include "codec/json.h"
#include "codec/times.h"
#include "market/payment.h"
#include "pay/mpp.h"
#include "pay/proof.h"
#include "pay/x402.h"

enum { SENDING_S = 30 }; /* a payment that was never sent is dropped when it has less time left */

static int64_t valid_before_s(const struct purchase *purchase)
{
    return (int64_t)purchase->payment.valid_before.limbs[0];
}

/* NULL unless the vault pays. */
static const struct vault_source *source_of(const struct courier *courier)
{
    const struct bargain *bargain = courier->wish->bargain;

    if (bargain == NULL || !wish_is_on_vault(courier->wish))
        return NULL;

    struct vault_source *source = ARENA_NEW(courier->arena, struct vault_source, 1);
    *source = (struct vault_source){bargain->task_id, bargain->line};
    return source;
}

static json_t *typed_payment(const struct courier *courier)
{
    return transfer_typed(courier->arena, courier->buyer->market->network, &courier->purchase->payment,
                          source_of(courier));
}

/* No longer than the Pact, unless that leaves it useless: then the wallet's denial says what is wrong. */
static void set_end(struct purchase *purchase, const struct block *head, int64_t now_s, int64_t lifetime_s,
                    struct pact_outlook outlook)
{
    int64_t pact_ends_s = clock_now_s() + outlook.left_s - 1;
    int64_t end_s = now_s + lifetime_s;

    transfer_set_end(&purchase->payment, head, now_s,
                     end_s > pact_ends_s && pact_ends_s > now_s + SENDING_S ? pact_ends_s : end_s);
}

enum status by_transfer_plan(struct courier *courier, struct error *error)
{
    const struct market *market = courier->buyer->market;
    struct purchase *purchase = courier->purchase;
    const struct quote *quote = &purchase->quote;
    const struct bargain *bargain = courier->wish->bargain;
    bool is_on_vault = wish_is_on_vault(courier->wish);
    bool is_mpp = quote->protocol == PROTOCOL_MPP_CHARGE;
    struct arena *arena = courier->arena;
    struct pact_outlook outlook;
    struct block head;
    int64_t now_s;

    if (bargain != NULL && bargain->provide != NULL)
        TRY(bargain->provide(bargain->context, error));
    TRY(chain_head(market->chain, arena, &head, error));
    TRY(chain_now(market->chain, arena, &now_s, error));
    TRY(wallet_client_outlook(market->wallet, arena, &outlook, error));
    purchase->amount = quote->price;
    purchase->first_block =
        head.number > market->network->confirmations ? head.number - market->network->confirmations : 0;
    purchase->payment = (struct signed_transfer){.payer = market->account,
                                                 .payee = quote->payee,
                                                 .value = u256_from_amount(quote->price),
                                                 .nonce = is_mpp ? mpp_nonce(arena, quote->terms) : hash_random()};
    if (bargain != NULL && is_on_vault) {
        purchase->payment.payer = market->network->vault;
        /* On Stellar any user of the vault can use up any of its nonces, so this one must not be foreseen. */
        purchase->payment.nonce = market->network->family == FAMILY_STELLAR
                                      ? hash_random()
                                      : vault_line_nonce(arena, bargain->task_id, bargain->line);
    }
    /* The chain judges it by its own time, and many sellers by theirs. */
    now_s = now_s > clock_now_s() ? now_s : clock_now_s();
    set_end(purchase, &head, now_s, quote->lifetime_s, outlook);

    TRY(transfer_check_payee(market->chain, arena, market->network, &purchase->payment, error));

    /* A denial is left to the real request, which puts it in the audit log. */
    enum status verdict =
        wallet_client_check_hold(market->wallet, arena, market->account, typed_payment(courier), error);
    /* Sellers on Stellar refuse one that outlasts their offer. */
    if (verdict == ERR_PENDING && !is_mpp && market->network->family == FAMILY_EVM)
        set_end(purchase, &head, now_s, quote->lifetime_s + outlook.review_s, outlook);
    if (verdict == ERR_DENIED || is_on_vault)
        return OK;
    return market_check_token(market, arena, purchase->amount, "this request", error);
}

static const char *x402_header(struct arena *arena, const struct purchase *purchase)
{
    json_t *terms = json_keep(arena, json_deep_copy(purchase->quote.terms));
    json_t *identifier =
        json_object_get(json_object_get(json_object_get(terms, "extensions"), X402_IDENTIFIER), "info");
    bool is_v1 = purchase->quote.protocol == PROTOCOL_X402_V1;
    json_t *payment = x402_payment(arena, is_v1 ? 1 : 2, json_object_get(terms, "accepted"), &purchase->payment);
    json_t *extensions = json_object_get(terms, "extensions");

    /* Other extensions, such as a catalogue's description, can be larger than a header may be. */
    if (json_is_object(identifier)) {
        json_put(identifier, "id", json_make(arena, "s+", "pay_", purchase->id));
        json_put(terms, "extensions",
                 json_make(arena, "{sO}", X402_IDENTIFIER, json_object_get(extensions, X402_IDENTIFIER)));
    } else {
        (void)json_object_del(terms, "extensions");
    }
    if (!is_v1)
        INVARIANT(json_object_update(payment, terms) == 0);
    return text_format(arena, "%s: %s", is_v1 ? X402_V1_PAYMENT : X402_PAYMENT, x402_encode(arena, payment));
}

static const char *mpp_header(const struct market *market, struct arena *arena, const struct purchase *purchase)
{
    return mpp_credential_line(arena, purchase->quote.terms, transfer_to_payload(arena, &purchase->payment, true),
                               market->network, purchase->payment.payer);
}

/* One that is held stays planned, so that the next try asks the wallet for the very same thing. */
static enum status sign(struct courier *courier, struct error *error)
{
    const struct market *market = courier->buyer->market;
    struct purchase *purchase = courier->purchase;
    struct wallet_client wallet = market->wallet;
    struct arena *arena = courier->arena;
    struct bytes signature;
    struct error refusal;

    wallet.request_id = purchase->id;
    enum status status =
        wallet_client_sign(wallet, arena, market->account, typed_payment(courier), &signature, &refusal);
    if (status == ERR_DENIED)
        TRY(purchase_save(courier->buyer, arena, purchase, PURCHASE_NONE, error));
    if (status != OK)
        return (*error = refusal).status;
    TRY(transfer_finish(market->chain, arena, market->network, &purchase->payment, source_of(courier), signature,
                        error));
    purchase->header = purchase->quote.protocol == PROTOCOL_MPP_CHARGE ? mpp_header(market, arena, purchase)
                                                                       : x402_header(arena, purchase);
    return purchase_save(courier->buyer, arena, purchase, PURCHASE_SENT, error);
}

enum status by_transfer_review(const struct buyer *buyer, struct arena *arena, struct purchase *purchase,
                               struct error *error)
{
    const struct market *market = buyer->market;
    enum verdict verdict;
    int64_t now_s;

    if (purchase->state == PURCHASE_PLANNED) {
        TRY(chain_now(market->chain, arena, &now_s, error));
        return now_s + SENDING_S < valid_before_s(purchase)
                   ? OK
                   : purchase_save(buyer, arena, purchase, PURCHASE_NONE, error);
    }
    if (purchase->state != PURCHASE_SENT)
        return OK;
    TRY(proof_judge(market->chain, arena, market->network, &purchase->payment, purchase->first_block, &verdict,
                    &purchase->transaction, error));
    if (verdict == VERDICT_OPEN)
        return OK;
    return purchase_save(buyer, arena, purchase,
                         verdict == VERDICT_PAID || verdict == VERDICT_DOUBTFUL ? PURCHASE_UNANSWERED : PURCHASE_UNPAID,
                         error);
}

static enum status receive(struct courier *courier, struct error *error)
{
    static const char *const headers[] = {
        [PROTOCOL_X402] = X402_RECEIPT, [PROTOCOL_MPP_CHARGE] = MPP_RECEIPT, [PROTOCOL_X402_V1] = X402_V1_RECEIPT};
    struct purchase *purchase = courier->purchase;
    struct error unnamed;
    struct hash named;

    TRY(courier_store(courier, headers[purchase->quote.protocol], error));

    struct field receipt = field_root(courier->arena, purchase->receipt, "");
    if (hash_is_zero(purchase->transaction) &&
        chain_read_hash(
            field_get(receipt, purchase->quote.protocol == PROTOCOL_MPP_CHARGE ? "reference" : "transaction"), &named,
            &unnamed) == OK)
        purchase->transaction = named;
    return purchase_save(courier->buyer, courier->arena, purchase, PURCHASE_RECEIVED, error);
}

static enum status fail_refused(struct courier *courier, struct error *error)
{
    struct purchase *purchase = courier->purchase;

    if (purchase->state == PURCHASE_UNANSWERED)
        return purchase_save(courier->buyer, courier->arena, purchase, PURCHASE_LOST, error);
    if (purchase->state == PURCHASE_UNPAID)
        return courier_fail_refused(courier, "nothing was paid", error);
    return courier_fail_refused(
        courier,
        text_format(courier->arena,
                    "nothing is paid so far; until it expires at %s, the same request sends this payment again",
                    time_format(valid_before_s(purchase)).text),
        error);
}

enum status by_transfer_pursue(struct courier *courier, struct error *error)
{
    struct purchase *purchase = courier->purchase;

    if (purchase->state == PURCHASE_PLANNED)
        TRY(sign(courier, error));
    for (;;) {
        enum purchase_state before = purchase->state;
        enum status status = courier_send(courier, KEYS(purchase->header), error);
        bool is_refusal = status == OK && courier->reply.status_code == 402;
        struct error unreviewed;

        if (status == OK && courier_has_goods(courier))
            return receive(courier, error);
        /* A chain that cannot be read leaves it undecided, which is safe. */
        if (by_transfer_review(courier->buyer, courier->arena, purchase, &unreviewed) == ERR_SYSTEM)
            return (*error = unreviewed).status;
        /* The seller may have refused while the transfer was still on its way. */
        if (is_refusal && purchase->state == PURCHASE_UNANSWERED && before == PURCHASE_SENT)
            continue;
        if (!courier_may_retry(courier, status))
            return is_refusal ? fail_refused(courier, error) : status;
        if (purchase->state == PURCHASE_UNPAID)
            return FAIL_HINT(error, ERR_UNREACHABLE, "UNREACHABLE", "nothing was paid; try again later",
                             "the payment expired before the seller answered");
        /* A second run of a stream would not go on from where the first was cut. */
        if (courier->shown_bytes > 0 || !courier_rest(courier))
            return courier_fail_undecided(courier, error);
    }
}
