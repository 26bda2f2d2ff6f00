/* Contracts' events. A log's data is the XDR of a vector of its topics, and then that of its value. */
#include "chain/soroban.h"

#include <inttypes.h>
#include <string.h>

#include "codec/json.h"
#include "codec/times.h"
#include "crypto/hmac.h"

/* A server looks through at most 10,000 ledgers for one request. */
enum { RANGE_LEDGERS = 5000, PAGE_EVENTS = 200, TOPICS_MAX = 16, FOUND_EVENTS_MAX = 100000 };

static enum status read_event(struct field event, struct address contract, struct event_log *out, struct error *error)
{
    struct buffer data = {.arena = event.arena};
    struct field topics = field_get(event, "topic");
    struct bytes bytes;
    const char *closed;
    size_t count;

    *out = (struct event_log){.address = contract};
    TRY(field_quantity(field_get(event, "ledger"), &out->block, error));
    TRY(chain_read_hash(field_get(event, "txHash"), &out->transaction, error));
    TRY(field_text(field_get(event, "ledgerClosedAt"), &closed, error));
    if (!time_parse(closed, &out->time_s))
        return FAIL_FIELD(field_get(event, "ledgerClosedAt"), error, "it is no time");
    TRY(field_array(topics, TOPICS_MAX, &count, error));
    xdr_put_u32(&data, (uint32_t)count);
    for (size_t i = 0; i <= count; i++) {
        TRY(field_base64(i < count ? field_at(topics, i) : field_get(event, "value"), &bytes, error));
        buffer_append(&data, bytes);
    }
    out->data = buffer_bytes(&data);
    return OK;
}

/* `cursor` becomes NULL at the end of the range. */
static enum status read_page(struct field page, const struct event_search *search, int64_t last, struct buffer *found,
                             const char **cursor, struct error *error)
{
    struct field events = field_get(page, "events");
    int64_t latest;

    TRY(field_quantity(field_get(page, "latestLedger"), &latest, error));
    if (latest < last)
        return FAIL(error, ERR_UNREACHABLE, "REPLICA_BEHIND", "the server does not have ledger %" PRId64 " yet", last);
    *cursor = NULL;
    for (size_t i = 0; i < json_array_size(events.value); i++) {
        struct event_log log;

        TRY(read_event(field_at(events, i), search->contract, &log, error));
        if (log.block > last)
            return OK;
        if (found->length / sizeof log == FOUND_EVENTS_MAX)
            return FAIL(error, ERR_INPUT, "BAD_REPLY", "there are over %d events", FOUND_EVENTS_MAX);
        log.index = (int64_t)(found->length / sizeof log);
        if (!json_is_false(field_get(field_at(events, i), "inSuccessfulContractCall").value))
            memcpy(buffer_extend(found, sizeof log), &log, sizeof log);
    }
    return json_array_size(events.value) < PAGE_EVENTS ? OK : field_text(field_get(page, "cursor"), cursor, error);
}

static enum status search_range(struct rpc rpc, const struct event_search *search, int64_t first, int64_t last,
                                struct buffer *found, struct error *error)
{
    struct arena *arena = found->arena;
    const char *cursor = NULL;

    do {
        json_t *request = json_make(arena, "{s[{ss s[s] sO*}] s{si ss*}}", "filters", "type", "contract", "contractIds",
                                    address_format(search->contract).text, "topics", search->topics, "pagination",
                                    "limit", PAGE_EVENTS, "cursor", cursor);
        struct field page;

        if (cursor == NULL)
            INVARIANT(json_object_update(request, json_make(arena, "{sI sI}", "startLedger", (json_int_t)first,
                                                            "endLedger", (json_int_t)last + 1)) == 0);
        TRY(rpc_call(rpc, arena, "getEvents", request, &page, error));
        TRY(rpc_blame(rpc, read_page(page, search, last, found, &cursor, error), error));
    } while (cursor != NULL);
    return OK;
}

enum status soroban_find_events(struct rpc rpc, struct arena *arena, struct event_search *search,
                                struct event_logs *out, struct error *error)
{
    struct buffer found = {.arena = arena};
    struct sighting now;

    TRY(soroban_look_for(rpc, arena, (struct hash){0}, &now, error));
    if (search->last_ledger == BLOCK_LATEST)
        search->last_ledger = now.latest_ledger;
    /* The oldest could be dropped before the next request. */
    search->has_gap = search->first_ledger < now.oldest_ledger;
    if (search->has_gap)
        search->first_ledger = now.oldest_ledger + 1;
    for (int64_t first = search->first_ledger; first <= search->last_ledger; first += RANGE_LEDGERS) {
        int64_t last = search->last_ledger - first < RANGE_LEDGERS ? search->last_ledger : first + RANGE_LEDGERS - 1;

        TRY(search_range(rpc, search, first, last, &found, error));
    }
    *out = (struct event_logs){(struct event_log *)(void *)found.data, found.length / sizeof *out->items};
    return OK;
}

enum status soroban_open_event(struct arena *arena, const struct event_log *log, struct sc_values *out_topics,
                               struct sc_value *out_value, struct error *error)
{
    struct xdr xdr = xdr_open(arena, log->data);

    *out_topics = sc_read_all(&xdr);
    *out_value = sc_read(&xdr);
    return xdr_finish(&xdr, "an event", error);
}

/* An asset's own contract adds the asset as a last topic. To its issuer a transfer shows as a burn, and from it as a
 * mint. */
static json_t *transfer_topics(struct arena *arena, struct address from, struct address to)
{
    const char *name = base64_encode(arena, sc_encode(arena, sc_symbol(arena, "transfer")));
    const char *burn = base64_encode(arena, sc_encode(arena, sc_symbol(arena, "burn")));
    const char *mint = base64_encode(arena, sc_encode(arena, sc_symbol(arena, "mint")));
    const char *payer = base64_encode(arena, sc_encode(arena, sc_party(arena, from)));
    const char *payee = base64_encode(arena, sc_encode(arena, sc_party(arena, to)));

    return json_make(arena, "[[sss][ssss][sss][sss]]", name, payer, payee, name, payer, payee, "*", burn, payer, "*",
                     mint, payee, "*");
}

enum status soroban_trace(struct rpc rpc, struct arena *arena, const struct network *network,
                          const struct traced_transfer *traced, struct trace *out, struct error *error)
{
    struct event_search search = {.contract = network->token.address,
                                  .topics = transfer_topics(arena, traced->from, traced->to),
                                  .first_ledger = traced->first_ledger};
    struct buffer mark = {.arena = arena};
    struct event_logs logs;
    struct block head;

    TRY(chain_head(rpc, arena, &head, error));
    search.last_ledger = head.number < traced->last_ledger ? head.number : traced->last_ledger;
    TRY(soroban_find_events(rpc, arena, &search, &logs, error));
    *out = (struct trace){.is_over = head.number >= traced->last_ledger, .has_gap = search.has_gap};
    stellar_address_put(&mark, address_to_stellar(traced->from));
    xdr_put_u64(&mark, traced->nonce);
    /* The newest first, since a payer may have paid this payee often. */
    for (size_t i = logs.count; i-- > 0 && !out->is_found;) {
        TRY(chain_receipt(rpc, arena, logs.items[i].transaction, &out->receipt, error));
        out->is_found =
            memmem(out->receipt.envelope.data, out->receipt.envelope.length, mark.data, mark.length) != NULL;
    }
    return OK;
}
