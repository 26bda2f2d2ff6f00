#include "buyer/by_session.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "buyer/funding.h"
#include "chain/typed.h"
#include "chain/vault.h"
#include "codec/json.h"
#include "pay/events.h"
#include "pay/mpp.h"

enum {
    UNITS_AHEAD_MIN = 16, /* a stream is paid ahead by this many units, or by as many as it has brought */
    AMENDMENTS_MAX = 3,
};

struct sitting {
    struct courier *courier;
    struct dealing dealing;
    struct session_terms terms;
    struct amount undecided; /* the most that the channel's other purchases can cost */
    struct amount offered;   /* in the last voucher */
    bool is_resumed;

    /* Of a stream, in the last try. */
    struct cutter cutter;
    int64_t units;
};

void by_session_plan(struct courier *courier)
{
    struct purchase *purchase = courier->purchase;
    struct amount price = purchase->quote.price;
    bool is_metered = quote_session_terms(courier->arena, purchase->quote.terms).unit != NULL;

    INVARIANT(amount_multiply(price, is_metered ? (uint64_t)amount_count_of(courier->wish->max, price) : 1,
                              &purchase->amount));
}

static enum status is_usable(const struct dealing *dealing, bool *out, struct error *error)
{
    const struct market *market = dealing->buyer->market;
    struct hash id = dealing->channel.id;
    struct channel_state state;

    TRY(channel_read(market->chain, dealing->arena, market->network, id, BLOCK_LATEST, &state, error));
    *out = !state.is_final && state.close_requested_s == 0;
    if (*out && !address_is_zero(state.payer) &&
        wallet_client_check_sign(market->wallet, dealing->arena, market->account,
                                 typed_voucher(dealing->arena, market->network, id, AMOUNT_ZERO),
                                 error) == ERR_DENIED &&
        error_is(error, "UNKNOWN_CHANNEL")) {
        log_progress("Channel %s is of an earlier Pact. `tallyrod pay close` returns what is left in it.",
                     hash_format(id).text);
        *out = false;
    }
    return OK;
}

static enum status choose_channel(struct dealing *dealing, const char *origin, struct address payee,
                                  struct error *error)
{
    const struct market *market = dealing->buyer->market;
    struct own_channel *channel = &dealing->channel;
    struct channel_terms terms = {.payer = market->account, .payee = payee, .salt = hash_random()};
    bool is_good = false;

    TRY(own_channel_find_in_use(dealing->buyer, dealing->arena, origin, payee, channel, error));
    if (channel->state != OWN_NONE)
        TRY(is_usable(dealing, &is_good, error));
    if (is_good)
        return OK;
    if (channel->state != OWN_NONE) {
        channel->state = OWN_RETIRED;
        TRY(own_channel_save(dealing->buyer, dealing->arena, channel, NULL, error));
    }
    TRY(wallet_client_channel_signer(market->wallet, dealing->arena, terms.salt, &terms.signer, error));
    *channel = (struct own_channel){.id = channel_id(dealing->arena, market->network, &terms),
                                    .origin = origin,
                                    .payee = payee,
                                    .salt = terms.salt,
                                    .signer = terms.signer,
                                    .state = OWN_IN_USE};
    return OK;
}

/* A line has one channel, whatever has become of it. */
static enum status take_line_channel(struct dealing *dealing, const char *origin, struct error *error)
{
    const struct market *market = dealing->buyer->market;
    const struct bargain *line = dealing->vault_line;
    struct hash id =
        vault_channel_id(dealing->arena, market->network, line->task_id, line->line, line->payee, market->account);

    TRY(own_channel_find(dealing->buyer, dealing->arena, id, &dealing->channel, error));
    if (dealing->channel.state == OWN_NONE)
        dealing->channel = (struct own_channel){.id = id,
                                                .origin = origin,
                                                .payee = line->payee,
                                                .salt = vault_line_nonce(dealing->arena, line->task_id, line->line),
                                                .state = OWN_IN_USE};
    return OK;
}

static enum status enter(struct sitting *sitting, struct error *error)
{
    struct dealing *dealing = &sitting->dealing;
    struct purchase *purchase = sitting->courier->purchase;
    const char *origin = http_url_origin(dealing->arena, purchase->url);
    const struct bargain *line = dealing->vault_line;

    /* So that no other purchase takes a line's channel for its own, or waits for it. */
    if (line != NULL)
        origin = text_format(dealing->arena, "%s#%s:%zu", origin, hash_format(line->task_id).text, line->line);
    TRY(own_channel_lock(dealing->buyer, dealing->arena, origin, purchase->quote.payee, error));
    if (line != NULL)
        TRY(take_line_channel(dealing, origin, error));
    else if (purchase->state == PURCHASE_SENT)
        TRY(own_channel_find(dealing->buyer, dealing->arena, purchase->channel, &dealing->channel, error));
    else
        TRY(choose_channel(dealing, origin, purchase->quote.payee, error));
    purchase->channel = dealing->channel.id;
    dealing->channel.url = purchase->url;
    dealing->channel.challenge = purchase->quote.terms;
    return own_channel_sum_undecided(dealing->buyer, dealing->arena, purchase->channel, purchase->id,
                                     &sitting->undecided, error);
}

/* Sums that overflow are over any deposit, and the wallet refuses them. */
static struct amount plus(struct amount left, struct amount right)
{
    return amount_add(left, right, &left) ? left : amount_larger(left, right);
}

/* The channel's total once this purchase has had that many units, within its limit. */
static struct amount total_after(const struct sitting *sitting, int64_t units)
{
    const struct purchase *purchase = sitting->courier->purchase;
    int64_t most = amount_count_of(purchase->amount, purchase->quote.price);
    struct amount cost;

    INVARIANT(amount_multiply(purchase->quote.price, (uint64_t)(units < most ? units : most), &cost));
    return plus(sitting->dealing.channel.spent, cost);
}

static struct amount deposit_step(const struct sitting *sitting)
{
    const struct wish *wish = sitting->courier->wish;
    struct amount suggested = sitting->terms.suggested_deposit;

    if (wish_is_on_vault(wish))
        return wish->max;
    if (!amount_is_zero(wish->deposit))
        return wish->deposit;
    return amount_is_zero(suggested) ? wish->max : amount_smaller(suggested, wish->max);
}

/* For the next unit, which the seller says takes `required` in all, or more if the deposit has room. */
static enum status sign_for_next(struct sitting *sitting, struct amount required, struct voucher *out,
                                 struct error *error)
{
    struct own_channel *channel = &sitting->dealing.channel;
    struct asset token = sitting->dealing.buyer->market->network->token.asset;
    struct amount needed = total_after(sitting, sitting->units + 1);
    struct amount excess = amount_less(required, needed);

    if (amount_compare(excess, sitting->undecided) > 0)
        return FAIL_HINT(
            error, ERR_REMOTE, "OVERCHARGED", "nothing more was signed; `tallyrod pay close` ends the channel",
            "the seller wants a voucher for %s, but what it has served comes to %s at most",
            amount_describe(required, token).text, amount_describe(plus(needed, sitting->undecided), token).text);
    needed = amount_larger(needed, required);
    TRY(funding_cover(&sitting->dealing, needed, deposit_step(sitting), error));

    struct amount ahead =
        total_after(sitting, sitting->units + (sitting->units > UNITS_AHEAD_MIN ? sitting->units : UNITS_AHEAD_MIN));
    ahead = amount_larger(plus(ahead, excess), amount_smaller(plus(sitting->offered, sitting->terms.least_step),
                                                              total_after(sitting, INT64_MAX)));
    sitting->offered = amount_smaller(ahead, channel->deposit);
    return voucher_sign(&sitting->dealing, sitting->offered, out, error);
}

static enum status answer_need(struct sitting *sitting, struct field need, struct error *error)
{
    struct http_result reply;
    struct voucher voucher;
    struct amount required;

    if (protocol_read_units(field_get(need, "requiredCumulative"), &required, error) != OK)
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the seller's call for a voucher cannot be read: %s",
                    error->detail);
    if (amount_compare(required, sitting->offered) <= 0)
        return OK;
    TRY(sign_for_next(sitting, required, &voucher, error));
    return voucher_tell(&sitting->dealing, voucher_payload(&sitting->dealing, "voucher", &voucher), &reply, error);
}

static enum status take_notice(struct sitting *sitting, const char *name, struct bytes data, struct error *error)
{
    struct purchase *purchase = sitting->courier->purchase;
    json_t *json;

    if (json_parse(sitting->dealing.arena, data, &json, error) != OK || !json_is_object(json))
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the seller's event %s is no JSON object", name);
    if (text_equal(name, MPP_EVENT_NEED_VOUCHER))
        return answer_need(sitting, field_root(sitting->dealing.arena, json, ""), error);
    if (text_equal(name, MPP_EVENT_RECEIPT))
        purchase->receipt = json;
    else
        purchase->interruption = json;
    return OK;
}

static enum status take_event(struct sitting *sitting, struct arena *scratch, struct bytes event, struct error *error)
{
    bool is_line = text_equal(sitting->terms.unit, "line");
    struct bytes name = {0};
    struct bytes data;

    if (!event_read_field(scratch, event, "data", &data))
        return OK;
    if (event_read_field(scratch, event, "event", &name) && mpp_is_own_event(text_from_bytes(scratch, name)))
        return take_notice(sitting, text_from_bytes(scratch, name), data, error);
    sitting->units++;
    TRY(courier_keep(sitting->courier, is_line ? data : event, error));
    return courier_keep(sitting->courier, bytes_from_text(is_line ? "\n" : "\n\n"), error);
}

static enum status take_piece(void *context, struct bytes piece, struct error *error)
{
    struct sitting *sitting = context;
    struct arena scratch = {0};
    enum status status = cutter_feed(&sitting->cutter, piece, error);

    for (struct bytes event; status == OK && cutter_next(&sitting->cutter, &event);) {
        status = take_event(sitting, &scratch, event, error);
        arena_reset(&scratch);
    }
    return status;
}

/* The request's header, with a voucher for its first unit. */
static enum status prepare(struct sitting *sitting, struct amount required, struct error *error)
{
    struct purchase *purchase = sitting->courier->purchase;
    struct dealing *dealing = &sitting->dealing;
    struct voucher voucher;

    TRY(sign_for_next(sitting, required, &voucher, error));
    purchase->quote.terms = dealing->channel.challenge;
    purchase->header = voucher_line(dealing, voucher_payload(dealing, "voucher", &voucher));
    purchase->state = PURCHASE_SENT;
    return own_channel_save(dealing->buyer, dealing->arena, &dealing->channel, purchase, error);
}

static enum status send_once(struct sitting *sitting, struct error *error)
{
    struct courier *courier = sitting->courier;
    struct purchase *purchase = courier->purchase;
    const char *lines[4] = {purchase->header};
    size_t count = 1;
    bool has_key = false;

    for (const char *const *line = courier->wish->headers; *line != NULL; line++)
        has_key |= strncasecmp(*line, "Idempotency-Key:", sizeof "Idempotency-Key") == 0;
    if (!has_key)
        lines[count++] = text_format(courier->arena, "Idempotency-Key: %s", purchase->id);
    if (sitting->terms.unit != NULL) {
        lines[count] = text_format(courier->arena, MPP_UNITS_MAX ": %" PRId64,
                                   amount_count_of(purchase->amount, purchase->quote.price));
        courier->filter = (struct sink){take_piece, sitting};
    }
    sitting->cutter = (struct cutter){.held.arena = courier->arena};
    sitting->units = 0;
    purchase->receipt = purchase->interruption = NULL;

    enum status status = courier_send(courier, lines, error);
    courier->filter = (struct sink){0};
    if (status == OK && courier_has_goods(courier) && sitting->terms.unit != NULL && purchase->receipt == NULL)
        return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "the stream ended with no receipt");
    return status;
}

/* A stream was paid ahead. A voucher for just what it cost lets the seller collect that and no more. */
static void round_off(struct sitting *sitting)
{
    struct dealing *dealing = &sitting->dealing;
    struct http_result reply;
    struct voucher exact;
    struct error unheard;

    if (amount_compare(dealing->channel.highest.total, dealing->channel.spent) > 0 &&
        voucher_sign(dealing, dealing->channel.spent, &exact, &unheard) == OK &&
        voucher_tell(dealing, voucher_payload(dealing, "voucher", &exact), &reply, &unheard) != OK &&
        reply.status_code != 410)
        log_progress("The seller was not told of the exact total: %s", unheard.detail);
}

static enum status receive(struct sitting *sitting, struct error *error)
{
    struct own_channel *channel = &sitting->dealing.channel;
    struct purchase *purchase = sitting->courier->purchase;
    struct amount total = total_after(sitting, sitting->terms.unit != NULL ? sitting->units : 1);
    struct amount reported;
    struct error unreported;

    TRY(courier_store(sitting->courier, MPP_RECEIPT, error));
    /* A reply that the seller gave again, under the user's own Idempotency-Key, cost nothing. */
    if (protocol_read_units(field_get(field_root(sitting->dealing.arena, purchase->receipt, ""), "spent"), &reported,
                            &unreported) == OK)
        total = amount_smaller(total, amount_larger(reported, channel->spent));
    if (sitting->terms.unit != NULL && text_equal(sitting->terms.unit, "line"))
        purchase->content_type = "text/plain";
    purchase->amount = amount_less(total, channel->spent);
    purchase->state = PURCHASE_RECEIVED;
    channel->spent = amount_smaller(total, channel->highest.total);
    TRY(own_channel_save(sitting->dealing.buyer, sitting->dealing.arena, channel, purchase, error));
    if (sitting->terms.unit != NULL)
        round_off(sitting);
    return OK;
}

/* A 402 may only want a fresh challenge, or a voucher that covers an undecided purchase too. Any other leaves `header`.
 */
static enum status amend(struct sitting *sitting, bool *out_is_amended, struct error *error)
{
    struct courier *courier = sitting->courier;
    json_t *renewed = quote_renewal(courier->arena, &courier->reply, sitting->dealing.channel.challenge, true);
    struct field problem = quote_refusal_body(courier->arena, &courier->reply);
    const char *type = json_string_value(field_get(problem, "type").value);
    struct amount required = AMOUNT_ZERO;
    struct error absent;

    *out_is_amended =
        renewed != NULL && (protocol_read_units(field_get(problem, "requiredCumulative"), &required, &absent) == OK ||
                            (type != NULL && strstr(type, "challenge") != NULL));
    if (!*out_is_amended)
        return OK;
    sitting->dealing.channel.challenge = renewed;
    return prepare(sitting, required, error);
}

/* The seller says that it took nothing. A voucher that it holds is then credit, since the next is for the same total.
 */
static enum status give_up(struct sitting *sitting, struct error *error)
{
    struct courier *courier = sitting->courier;

    if (courier->reply.status_code == 410 && sitting->dealing.channel.state == OWN_IN_USE)
        sitting->dealing.channel.state = OWN_RETIRED;
    courier->purchase->state = PURCHASE_UNPAID;
    TRY(own_channel_save(courier->buyer, courier->arena, &sitting->dealing.channel, courier->purchase, error));
    if (courier->reply.status_code == 402 || courier->reply.status_code == 410)
        return courier_fail_refused(courier, "nothing was charged, so make the request again", error);
    return OK;
}

/* A seller keeps a reply only for so long. After that, all that shows of the charge is a total above ours. */
static enum status check_for_loss(struct sitting *sitting, struct error *error)
{
    const struct market *market = sitting->dealing.buyer->market;
    struct own_channel *channel = &sitting->dealing.channel;
    struct courier *courier = sitting->courier;
    struct purchase *purchase = courier->purchase;
    struct channel_state state;
    struct amount charged;
    struct error unreported;

    if (protocol_read_units(field_get(quote_refusal_body(courier->arena, &courier->reply), "spent"), &charged,
                            &unreported) != OK) {
        TRY(channel_read(market->chain, courier->arena, market->network, channel->id, BLOCK_LATEST, &state, error));
        charged = state.settled;
    }

    struct amount unexplained =
        amount_less(amount_smaller(charged, channel->highest.total), plus(channel->spent, sitting->undecided));
    if (amount_is_zero(unexplained))
        return OK;
    purchase->amount = amount_smaller(unexplained, purchase->amount);
    purchase->state = PURCHASE_LOST;
    channel->spent = plus(channel->spent, purchase->amount);
    return own_channel_save(courier->buyer, courier->arena, channel, purchase, error);
}

static enum status pursue(struct sitting *sitting, struct error *error)
{
    struct courier *courier = sitting->courier;

    for (unsigned amendments = 0;;) {
        enum status status = send_once(sitting, error);
        unsigned status_code = courier->reply.status_code;
        bool is_amended = false;

        if (status == OK && courier_has_goods(courier))
            return receive(sitting, error);
        if (status == OK && sitting->is_resumed && (status_code == 402 || status_code == 410))
            TRY(check_for_loss(sitting, error));
        if (courier->purchase->state == PURCHASE_LOST)
            return OK;
        if (status == OK && status_code == 402 && amendments++ < AMENDMENTS_MAX)
            TRY(amend(sitting, &is_amended, error));
        if (is_amended)
            continue;
        /* A 5xx may be a proxy's, in front of a seller that has charged. */
        if (!courier_may_retry(courier, status))
            return status == OK && status_code < 500 ? give_up(sitting, error) : status;
        if (!courier_rest(courier))
            return courier_fail_undecided(courier, error);
    }
}

enum status by_session_pursue(struct courier *courier, struct error *error)
{
    struct purchase *purchase = courier->purchase;
    struct sitting sitting = {
        .courier = courier,
        .dealing = {.buyer = courier->buyer,
                    .arena = courier->arena,
                    .headers = courier->wish->headers,
                    .vault_line = wish_is_on_vault(courier->wish) ? courier->wish->bargain : NULL},
        .terms = quote_session_terms(courier->arena, purchase->quote.terms)};

    TRY(enter(&sitting, error));
    sitting.is_resumed = purchase->state == PURCHASE_SENT;
    if (!sitting.is_resumed)
        TRY(prepare(&sitting, AMOUNT_ZERO, error));
    return pursue(&sitting, error);
}
