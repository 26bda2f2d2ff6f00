#include "gate/watch.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "chain/chain.h"
#include "chain/logs.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "db/column.h"
#include "gate/channels.h"
#include "gate/collect.h"

enum { CHAIN_ROUND_MS_MIN = 500, SALES_ROUND_MS_MIN = 1000, SEARCHED_BLOCKS_MAX = 1000 };

enum status watch_head(struct gate *gate, struct arena *arena, struct error *error)
{
    int64_t confirmations = gate->network->confirmations;
    struct block head;
    int64_t now_s;

    TRY(chain_head(gate->chain, arena, &head, error));
    TRY(chain_now(gate->chain, arena, &now_s, error));
    gate->head_block = head.number;
    gate->confirmed_block = head.number > confirmations ? head.number - confirmations : 0;
    gate->chain_ahead_s = now_s > clock_now_s() ? now_s - clock_now_s() : 0;
    gate->watched_ms = clock_monotonic_ms();
    return OK;
}

static json_t *topic_of(struct arena *arena, struct hash hash)
{
    return json_make(arena, "s", hash_format(hash).text);
}

/* Logs only bring a channel's look forward. One that owes something has it every minute anyway, so a log that is
 * missed, or undone, costs nothing. */
static enum status read_news(struct gate *gate, struct arena *arena, int64_t *cursor, struct error *error)
{
    static const char *const events[] = {CHANNEL_CLOSE_REQUESTED, CHANNEL_CLOSE_CANCELLED, CHANNEL_CLOSED,
                                         CHANNEL_TOPPED_UP};
    int64_t head = gate->head_block;
    int64_t first = head - *cursor < SEARCHED_BLOCKS_MAX ? *cursor + 1 : head - SEARCHED_BLOCKS_MAX + 1;
    json_t *names = json_make(arena, "[]");
    struct event_logs logs = {0};

    for (size_t i = 0; i < COUNT_OF(events); i++)
        json_push(names, topic_of(arena, keccak256(bytes_from_text(events[i]))));

    struct log_search search = {
        .contract = gate->network->channel,
        .first_block = first,
        .topics = json_make(arena, "[OnnO]", names, topic_of(arena, abi_to_hash(abi_address(gate->settings->payee))))};
    if (first <= head)
        TRY(logs_between(gate->chain, arena, search, head, &logs, error));
    for (size_t i = 0; i < logs.count; i++)
        TRY(tabs_doubt(&gate->store, &logs.items[i].topics[1], error));
    *cursor = head;
    return OK;
}

static enum status tend_tab(struct gate *gate, struct arena *arena, struct db_value id, struct error *error)
{
    struct hash transaction;
    struct hash channel;
    struct tab tab;

    TRY(db_read_hash(id, &channel, error));
    TRY(channels_refresh(gate, arena, channel, &tab, error));
    switch (tab_next_errand(&tab, gate->store.habits, clock_now_s())) {
    case TAB_WAIT: return OK;
    case TAB_COLLECT: return channels_collect(gate, arena, &tab, error);
    case TAB_CLOSE:
        if (tab.state == TAB_LEAVING)
            log_info("closing channel %s, since its payer has asked the contract to", hash_format(channel).text);
        return channels_close(gate, arena, &tab, NULL, &transaction, error);
    }
    UNREACHABLE();
}

/* Gives the last failure, but goes on past it, so that one channel's trouble holds up no other. */
static enum status tend_each(struct gate *gate, struct db_rows rows,
                             enum status (*tend)(struct gate *, struct arena *, struct db_value, struct error *),
                             struct error *error)
{
    enum status outcome = OK;

    for (size_t i = 0; i < rows.count && !stop_requested(); i++) {
        struct arena scratch = {0};
        struct error failure;

        if (tend(gate, &scratch, rows.at[i][0], &failure) != OK) {
            outcome = failure.status;
            *error = failure;
        }
        arena_reset(&scratch);
    }
    return outcome;
}

/* Tabs are looked after even by a gate that now offers no sessions. */
static enum status follow_chain(struct gate *gate, struct arena *arena, int64_t *cursor, bool *out_has_more,
                                struct error *error)
{
    struct error unread;
    struct db_rows due;

    TRY(watch_head(gate, arena, error));
    if (!gate->tends_channels)
        return OK;

    enum status news = read_news(gate, arena, cursor, &unread);
    TRY(tabs_list_due(&gate->store, arena, &due, error));
    TRY(tend_each(gate, due, tend_tab, error));
    *out_has_more = due.count == TABS_DUE_MAX;
    if (news != OK)
        *error = unread;
    return news;
}

static bool rest(const struct gate *gate, int64_t least_ms)
{
    struct error stopped;

    return stop_or_sleep(gate->network->poll_ms > least_ms ? gate->network->poll_ms : least_ms, &stopped) == OK;
}

void watch_chain(struct gate *gate)
{
    struct log_repeats repeats = {0};
    int64_t cursor = gate->head_block;
    bool has_more;

    do {
        struct arena arena = {0};
        struct error error;

        has_more = false;
        log_round(&repeats, follow_chain(gate, &arena, &cursor, &has_more, &error), &error, "watching the chain");
        arena_reset(&arena);
    } while (has_more ? !stop_requested() : rest(gate, CHAIN_ROUND_MS_MIN));
}

static enum status see_through(struct gate *gate, struct arena *arena, struct hash key, struct sale *sale,
                               struct error *error)
{
    TRY(sale_take(&gate->store, arena, key, sale, error));
    return sale->state == SALE_SETTLING ? collect(gate, arena, NULL, sale, false, error) : OK;
}

static enum status tend_sale(struct gate *gate, struct arena *arena, struct db_value id, struct error *error)
{
    struct sale sale;
    struct hash key;

    TRY(db_read_hash(id, &key, error));

    enum status status = see_through(gate, arena, key, &sale, error);
    sale_leave(&gate->store, arena, &sale);
    return status == ERR_SYSTEM ? status : OK;
}

static enum status follow_sales(struct gate *gate, struct arena *arena, struct error *error)
{
    struct db_rows settling;

    TRY(sales_tidy(&gate->store, arena, error));
    TRY(sales_list_settling(&gate->store, arena, &settling, error));
    return tend_each(gate, settling, tend_sale, error);
}

void watch_sales(struct gate *gate)
{
    struct log_repeats repeats = {0};

    do {
        struct arena arena = {0};
        struct error error;

        log_round(&repeats, follow_sales(gate, &arena, &error), &error, "following payments");
        arena_reset(&arena);
    } while (rest(gate, SALES_ROUND_MS_MIN));
}
