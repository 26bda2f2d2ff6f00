#include "market/payment.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "codec/times.h"

enum {
    AUTHORIZATION_S = RECEIPT_WAIT_S,
    CLOCKS_APART_S = 15,      /* the wallet ends a Pact by its own clock, and the token goes by the chain's */
    PAYING_CALL_GAS = 350000, /* what a wallet sets aside for the dearest, postJob */
};

struct payment_order order_for_posting(struct arena *arena, const struct network *network, const struct terms *terms)
{
    return (struct payment_order){.signature = ESCROW_POST_JOB,
                                  .terms_hash = terms_hash(arena, terms),
                                  .payee = network->escrow,
                                  .amount = terms_deposit(terms)};
}

struct token_authorization payment_authorization(struct arena *arena, struct address payer, struct payment_order order,
                                                 const struct payment *payment)
{
    struct u256 job_id = u256_from_u64((uint64_t)order.job_id);

    return (struct token_authorization){
        .from = payer,
        .to = order.payee,
        .value = order.amount,
        .valid_before_s = payment->valid_before_s,
        .nonce = escrow_payment_nonce(arena, order.signature, job_id, order.terms_hash, payment->salt)};
}

enum status market_check_token(const struct market *market, struct arena *arena, struct amount amount,
                               const char *purpose, struct error *error)
{
    const struct token *token = &market->network->token;
    struct amount balance;

    TRY(chain_token_balance(market->chain, arena, token, market->account, &balance, error));
    if (amount_compare(balance, amount) < 0)
        return FAIL_HINT(error, ERR_CONFLICT, "NOT_ENOUGH_TOKEN",
                         "send it some; on the local chain, use `tallyrod dev fund`", "%s has %s, but needs %s for %s",
                         address_format(market->account).text, amount_describe(balance, token->asset).text,
                         amount_describe(amount, token->asset).text, purpose);
    return OK;
}

enum status market_check_funds(const struct market *market, struct arena *arena, struct amount amount,
                               const char *purpose, struct error *error)
{
    struct amount cost;

    TRY(market_check_token(market, arena, amount, purpose, error));
    TRY(chain_call_cost(market->chain, arena, PAYING_CALL_GAS, &cost, error));
    return chain_check_gas(market->chain, arena, market->account, cost, error);
}

enum status market_check_pact_lasts(const struct market *market, struct arena *arena, const struct terms *terms,
                                    int64_t before_s, struct error *error)
{
    int64_t needed_s = before_s + terms_length_s(terms);
    int64_t challenge_window_s = 0;
    struct pact_outlook pact;

    if (network_is_uma(market->network, terms->arbiter))
        TRY(arbiter_read_window(market->chain, arena, terms->arbiter, &challenge_window_s, error));
    needed_s += challenge_window_s;
    TRY(wallet_client_outlook(market->wallet, arena, &pact, error));
    if (pact.left_s >= needed_s)
        return OK;
    return FAIL_HINT(error, ERR_DENIED, "JOB_OUTLIVES_PACT", "the owner can add time with `tallyrod pact extend`",
                     "the job could need this account for %s, but its Pact has %s left", duration_format(needed_s).text,
                     duration_format(pact.left_s).text);
}

static bool read_ticket(struct arena *arena, struct ticket *ticket)
{
    struct error unreadable;
    json_t *json;

    if (ticket->path == NULL || json_read_file(arena, ticket->path, &json, &unreadable) != OK)
        return false;

    struct field root = field_root(arena, json, "");
    return field_quantity(field_get(root, "started_s"), &ticket->started_s, &unreadable) == OK &&
           field_quantity(field_get(root, "valid_before_s"), &ticket->valid_before_s, &unreadable) == OK &&
           field_hash(field_get(root, "salt"), &ticket->salt, &unreadable) == OK;
}

enum status ticket_take(const struct market *market, struct arena *arena, struct payment_order order,
                        struct ticket *out, struct error *error)
{
    struct hash purpose = escrow_payment_nonce(arena, order.signature, u256_from_u64((uint64_t)order.job_id),
                                               order.terms_hash, (struct hash){0});
    struct pact_outlook pact;
    int64_t now_s;

    *out = (struct ticket){.is_about_job = order.job_id != 0};
    if (market->state_folder != NULL)
        out->path =
            text_format(arena, "%s/%s/held/%s.json", network_folder(arena, market->network, market->state_folder),
                        address_format(market->account).text, hash_format(purpose).text);
    TRY(chain_now(market->chain, arena, &now_s, error));
    out->now_s = now_s;
    if (read_ticket(arena, out) && now_s < out->valid_before_s)
        return OK;

    /* Budget is tied up until an unused authorization runs out, so it lasts no longer than it must. */
    TRY(wallet_client_outlook(market->wallet, arena, &pact, error));
    int64_t wanted_s = AUTHORIZATION_S + pact.review_s;
    int64_t allowed_s = pact.left_s > 2 * (int64_t)CLOCKS_APART_S ? pact.left_s - CLOCKS_APART_S : pact.left_s / 2;

    out->started_s = now_s;
    out->valid_before_s = now_s + (wanted_s < allowed_s ? wanted_s : allowed_s);
    out->salt = hash_random();
    return OK;
}

enum status ticket_authorize(const struct market *market, struct arena *arena, const struct ticket *ticket,
                             struct payment_order order, struct abi_value *out, struct error *error)
{
    struct payment payment = {0};

    if (!amount_is_zero(order.amount)) {
        payment = (struct payment){.valid_before_s = ticket->valid_before_s, .salt = ticket->salt};

        struct token_authorization authorization = payment_authorization(arena, market->account, order, &payment);
        TRY(wallet_client_sign(market->wallet, arena, market->account,
                               typed_authorization(arena, market->network, TYPED_RECEIVE_AUTHORIZATION, &authorization),
                               &payment.signature, error));
    }
    *out = payment_to_abi(arena, &payment);
    return OK;
}

static bool is_worth_keeping(const struct ticket *ticket, enum status status, const struct error *error)
{
    /* After these the same request would only fail again, or the job has moved on. */
    static const char *const final_codes[] = {"REQUEST_REJECTED", "AUTHORIZATION_OUTLIVES_PACT", "WrongStatus"};

    if (status == OK || !ticket->is_about_job)
        return status == ERR_PENDING;
    for (size_t i = 0; i < COUNT_OF(final_codes); i++) {
        if (error_is(error, final_codes[i]))
            return false;
    }
    return true;
}

static void discard(const struct ticket *ticket)
{
    struct error failure;

    if (ticket->path != NULL && file_remove(ticket->path, &failure) != OK)
        log_failure(&failure, "cannot tidy up after a payment");
}

enum status ticket_finish(struct arena *arena, const struct ticket *ticket, enum status status, struct error *error)
{
    json_t *json = json_make(arena, "{sI sI ss}", "started_s", (json_int_t)ticket->started_s, "valid_before_s",
                             (json_int_t)ticket->valid_before_s, "salt", hash_format(ticket->salt).text);

    if (ticket->path == NULL || (status == ERR_UNREACHABLE && !ticket->is_about_job))
        return status;
    if (!is_worth_keeping(ticket, status, error)) {
        discard(ticket);
        return status;
    }
    TRY(folder_create(path_folder(arena, ticket->path), error));
    TRY(json_write_file(ticket->path, json, error));
    return status;
}

enum status ticket_start(const struct market *market, struct arena *arena, struct payment_order order,
                         struct ticket *out, struct abi_value *out_payment, struct error *error)
{
    TRY(ticket_take(market, arena, order, out, error));

    enum status status = ticket_authorize(market, arena, out, order, out_payment, error);
    if (status != ERR_DENIED)
        return status == OK ? OK : ticket_finish(arena, out, status, error);
    /* Nothing was charged, and a later try would find less of this ticket's time left. */
    discard(out);
    return status;
}

enum status market_act_paying(const struct market *market, struct arena *arena, struct job *job,
                              struct payment_order order, struct abi_value argument, struct error *error)
{
    struct abi_value payment;
    struct ticket ticket;

    TRY(ticket_start(market, arena, order, &ticket, &payment, error));
    enum status status = market_act(market, arena, job, order.signature, ABI_TUPLE(arena, argument, payment), error);
    return ticket_finish(arena, &ticket, status, error);
}
