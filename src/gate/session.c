#include "gate/session.h"

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "gate/channels.h"
#include "gate/credential.h"
#include "gate/earnings.h"
#include "gate/meter.h"
#include "gate/offers.h"

enum { POLL_MS = 100 };

static enum status check_open(const struct tab *tab, struct error *error)
{
    if (tab->state == TAB_OPEN)
        return OK;
    return FAIL_HINT(error, ERR_NOT_FOUND, tab->state == TAB_CLOSED ? "CHANNEL_CLOSED" : "CHANNEL_CLOSING",
                     "open a new channel", "the channel %s",
                     tab->state == TAB_CLOSED ? "has been closed" : "is being closed");
}

static enum status check_deposit(const struct session *session, struct error *error)
{
    if (amount_compare(session->voucher.total, session->tab.deposit) <= 0)
        return OK;
    return FAIL_HINT(error, ERR_INPUT, "VOUCHER_EXCEEDS_DEPOSIT", "top the channel up first",
                     "the voucher is for more than the deposit of %s base units",
                     amount_format_units(session->tab.deposit).text);
}

/* It leaves the tab to be saved. */
static enum status take_voucher(struct entry entry, struct session *session, struct error *error)
{
    struct tab *tab = &session->tab;

    TRY(tabs_find(entry, tab->channel, tab, error));
    TRY(check_open(tab, error));
    TRY(check_deposit(session, error));
    tab_accept(tab, session->voucher);
    tab->is_revocable |= session->is_by_contract;
    return OK;
}

static enum status reply_with_receipt(struct visit *visit, const struct session *session, struct hash transaction)
{
    struct receipt_header receipt = session_receipt_header(visit, session_receipt(visit, session, 0, transaction));

    TRY(http_reply_empty(visit->request, 200));
    http_reply_header(visit->request, receipt.name, receipt.value);
    return OK;
}

static enum status save_voucher(struct entry entry, struct session *session, struct error *error)
{
    TRY(take_voucher(entry, session, error));
    return tabs_save(entry, &session->tab, error);
}

/* Gives `out_is_closed` once its transaction is in a block. */
static enum status pursue_closing(struct gate *gate, struct arena *scratch, struct session *session,
                                  struct hash *transaction, bool *out_is_closed, struct error *error)
{
    struct channel_state state;
    struct receipt receipt;

    if (hash_is_zero(*transaction))
        TRY(channels_close(gate, scratch, &session->tab, &session->voucher, transaction, error));
    TRY(channel_read(gate->chain, scratch, gate->network, session->tab.channel, BLOCK_LATEST, &state, error));
    *out_is_closed = state.is_final;
    if (state.is_final)
        return channels_refresh(gate, scratch, session->tab.channel, &session->tab, error);
    if (!hash_is_zero(*transaction) && eth_receipt(gate->chain, scratch, *transaction, &receipt, error) == OK &&
        !receipt.succeeded)
        return FAIL(error, ERR_REVERTED, "TRANSACTION_REVERTED", "transaction %s reverted",
                    hash_format(*transaction).text);
    return OK;
}

static enum status close_channel(struct visit *visit, struct session *session, struct error *error)
{
    struct hash transaction = {0};

    if (session->tab.state == TAB_CLOSED)
        return check_open(&session->tab, error);
    TRY(check_deposit(session, error));
    http_request_linger(visit->request, true);
    for (;;) {
        struct arena scratch = {0};
        bool is_closed = false;
        enum status status = pursue_closing(visit->gate, &scratch, session, &transaction, &is_closed, error);

        arena_reset(&scratch);
        if (status == ERR_REVERTED)
            return FAIL(error, ERR_REVERTED, "TRANSACTION_REVERTED", "%s", error->detail);
        TRY(status);
        if (is_closed)
            return reply_with_receipt(visit, session, transaction);
        if (clock_monotonic_ms() >= visit->deadline_ms)
            return FAIL_HINT(error, ERR_UNREACHABLE, SETTLEMENT_PENDING, "ask again, or read it from the chain",
                             "the channel is being closed");
        TRY(stop_or_sleep(POLL_MS, error));
    }
}

static enum status manage(struct visit *visit, struct session *session, struct error *error)
{
    struct entry entry;

    TRY(offers_check_expiry(visit, visit->challenge, error));
    if (session->action == ACTION_CLOSE)
        return close_channel(visit, session, error);
    TRY(check_open(&session->tab, error));
    if (session->action != ACTION_TOP_UP) {
        TRY(store_begin(&visit->gate->store, visit->arena, DB_WRITE, &entry, error));
        TRY(db_end(entry.transaction, save_voucher(entry, session, error), error));
    }
    return reply_with_receipt(visit, session, (struct hash){0});
}

struct booking {
    struct session *session;
    struct sale *sale;
    struct amount required; /* of a voucher, to pay for it */
};

/* A voucher that falls short is still kept. Then the sale has no state. */
static enum status reserve(struct entry entry, void *context, struct error *error)
{
    struct booking *booking = context;
    struct session *session = booking->session;
    struct sale *sale = booking->sale;
    struct tab *tab = &session->tab;
    struct dues dues;

    TRY(take_voucher(entry, session, error));
    TRY(sale_sum_dues(entry, tab->channel, INT64_MAX, &dues, error));
    booking->required = tab_required(tab, dues.reserved, sale->price);
    if (!tab_has_published(tab, session->voucher.total) &&
        amount_compare(tab_balance(tab, dues.reserved), sale->price) >= 0) {
        sale->state = SALE_RESERVED;
        tab->used_s = clock_now_s();
        TRY(sale_insert(entry, sale, error));
    }
    return tabs_save(entry, tab, error);
}

static enum status fall_short(struct visit *visit, const struct session *session, struct amount required,
                              struct error *error)
{
    const struct tab *tab = &session->tab;
    const char *hint = "sign a voucher for requiredCumulative";

    visit->facts = session_need(visit->arena, tab, required);
    json_put(visit->facts, "spent", protocol_units(visit->arena, tab->spent));
    if (session->action == ACTION_OPEN &&
        amount_compare(amount_less(tab->deposit, tab->settled), visit->route->price) < 0)
        return FAIL_HINT(error, ERR_INPUT, "DEPOSIT_TOO_LOW", "top the channel up",
                         "the deposit is less than the price");
    /* An opening's voucher is usually for nothing, and asks for no service. */
    if (session->action == ACTION_OPEN && amount_is_zero(session->voucher.total))
        return reply_with_receipt(visit, session, (struct hash){0});
    if (tab_has_published(tab, session->voucher.total))
        return FAIL_HINT(error, ERR_INPUT, "VOUCHER_PUBLISHED", hint,
                         "a voucher for that much has been settled on the chain, where anyone can copy it");
    return FAIL_HINT(error, ERR_INPUT, "VOUCHER_TOO_LOW", hint, "the vouchers so far do not cover this request");
}

static enum status charge(struct entry entry, void *context, struct error *error)
{
    const struct booking *booking = context;
    struct tab *tab = &booking->session->tab;
    struct sale *sale = booking->sale;

    TRY(tabs_find(entry, tab->channel, tab, error));
    if (tab->state >= TAB_SEALED)
        return check_open(tab, error);
    if (amount_compare(tab_balance(tab, AMOUNT_ZERO), sale->price) < 0)
        return FAIL(error, ERR_INPUT, "VOUCHER_TOO_LOW", "the voucher was settled elsewhere while the request ran");
    tab_charge(tab, sale->price, booking->session->voucher, clock_now_s());
    sale->state = SALE_PAID;
    TRY(tabs_save(entry, tab, error));
    TRY(sale_update(entry, sale, true, error));
    return earnings_add(entry, sale->route, sale->protocol, 1, sale->price, error);
}

static enum status hand_over(struct visit *visit, const struct session *session, const struct sale *sale,
                             struct error *error)
{
    return deliver_reply(visit, &sale->reply,
                         session_receipt_header(visit, session_receipt(visit, session, 1, (struct hash){0})), error);
}

static enum status sell_whole(struct visit *visit, struct session *session, struct sale *sale, struct error *error)
{
    const struct store *store = &visit->gate->store;

    TRY(deliver_spool(visit, sale, &sale->reply, error));
    if (!protocol_is_goods(sale->reply.status_code))
        return deliver_reply(visit, &sale->reply, NO_RECEIPT, error);
    /* With no key its buyer could never have the reply. Any other method has had its effect, and is charged for that.
     */
    if (sale->is_fleeting && text_equal(visit->request->method, "GET") && !http_request_is_awaited(visit->request))
        return http_reply_empty(visit->request, 503);
    TRY(sale_store_body(store, visit->arena, sale, error));
    TRY(store_perform(store, visit->arena, charge, &(struct booking){.session = session, .sale = sale}, error));
    sale->is_held = false;
    return hand_over(visit, session, sale, error);
}

struct checkout {
    struct session *session;
    const char *idempotency_key; /* or NULL */
    struct hash request_hash;
    struct hash proof_hash;
};

static enum status start(struct visit *visit, const struct checkout *checkout, struct sale *sale, struct error *error)
{
    struct session *session = checkout->session;
    struct booking booking = {.session = session, .sale = sale};

    TRY(offers_check_challenge(visit, PROTOCOL_MPP_SESSION, visit->challenge, error));
    TRY(channels_check_pact(visit->gate, visit->arena, error));
    sale->source = session->tab.channel;
    sale->request_hash = checkout->request_hash;
    sale->proof_hash = checkout->proof_hash;
    sale->route = visit->route->name;
    sale->protocol = PROTOCOL_MPP_SESSION;
    sale->price = visit->route->price;
    sale->payment.payer = session->tab.payer;
    TRY(store_perform(&visit->gate->store, visit->arena, reserve, &booking, error));
    if (sale->state == SALE_NONE)
        return fall_short(visit, session, booking.required, error);
    if (visit->route->unit != UNIT_REQUEST)
        return meter_serve(visit, session, sale, error);
    return sell_whole(visit, session, sale, error);
}

/* A key may be easy to guess, so its holder must also show something that the chain does not. */
static enum status repeat(struct visit *visit, const struct checkout *checkout, struct sale *sale, struct error *error)
{
    struct session *session = checkout->session;
    bool is_private = session->tab.state == TAB_OPEN && !tab_has_published(&session->tab, session->voucher.total);

    if (!hash_equal(sale->request_hash, checkout->request_hash) ||
        (!is_private && !hash_equal(sale->proof_hash, checkout->proof_hash)))
        return FAIL_HINT(error, ERR_CONFLICT, "PAYMENT_ID_REUSED", "give each request its own Idempotency-Key",
                         "the Idempotency-Key was used for another request on this channel");
    /* The first request may have been charged for while this one waited for it, and the receipt must say so. */
    TRY(tabs_read(&visit->gate->store, visit->arena, session->tab.channel, &session->tab, error));
    TRY(sale_load_body(&visit->gate->store, sale, error));
    return sale->units > 0 ? meter_repeat(visit, session, sale, error) : hand_over(visit, session, sale, error);
}

static enum status serve(struct visit *visit, const struct checkout *checkout, struct sale *sale, struct error *error)
{
    if (checkout->idempotency_key == NULL)
        *sale = (struct sale){.key = hash_random(), .is_fleeting = true};
    else
        TRY(sale_take(&visit->gate->store, visit->arena,
                      hash_for("idempotency", checkout->session->tab.channel, checkout->idempotency_key), sale, error));
    return sale->state == SALE_NONE ? start(visit, checkout, sale, error) : repeat(visit, checkout, sale, error);
}

static enum status attempt(struct visit *visit, void *checkout, struct error *error)
{
    struct sale sale;
    enum status status = serve(visit, checkout, &sale, error);

    sale_leave(&visit->gate->store, visit->arena, &sale);
    return status;
}

enum status session_serve(struct visit *visit, struct field credential, struct error *error)
{
    struct session session;
    struct checkout checkout = {.session = &session,
                                .idempotency_key = http_request_header(visit->request, "Idempotency-Key")};

    visit->is_session = true;
    TRY(credential_read(visit, credential, &session, error));
    if (credential_is_management(visit, credential))
        return manage(visit, &session, error);
    checkout.proof_hash = hash_for("challenge", session.tab.channel, session.challenge_id);
    TRY(visit_hash_request(visit, &checkout.request_hash, error));
    return visit_persist(visit, attempt, &checkout, error);
}
