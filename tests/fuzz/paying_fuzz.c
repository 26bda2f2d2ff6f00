/* What a buyer and a gate read from strangers: a 402, a path, and a stream cut at any point. */
#include <string.h>

#include "base/text.h"
#include "buyer/quote.h"
#include "gate/routes.h"
#include "pay/events.h"

static const struct network NETWORK = {
    .chain_id = 84532, .token = {.address.key = {1}, .name = "USDC", .version = "2", .asset = {"USDC", 6}}};

static void read_as_refusal(struct arena *arena, const char *text)
{
    struct wish wish = {
        .method = "GET", .headers = (const char *const[]){NULL}, .max = {1000}, .protocols = PROTOCOLS_ALL};
    struct http_result refusal = {.status_code = 402,
                                  .body = bytes_from_text(text),
                                  .headers = text_format(arena, "\nWWW-Authenticate: %s", text)};
    struct quote quote;
    struct error error;

    if (quote_choose(arena, &NETWORK, &wish, &refusal, 0, &quote, &error) == OK)
        INVARIANT(!amount_is_zero(quote.price) && amount_compare(quote.price, wish.max) <= 0);
    else
        INVARIANT(error.status == ERR_CONFLICT);
}

static void read_as_path(struct arena *arena, const char *text)
{
    static const struct route items[] = {{.pattern = "/paid/{name}", .price = {1}}, {.pattern = "/*"}};
    const char *path = text_format(arena, "/paid/x%.*s", (int)strcspn(text, "/"), text);
    const struct route *route;
    struct error error;

    if (routes_find((struct routes){items, COUNT_OF(items)}, arena, "GET", path, &route, &error) == OK)
        INVARIANT(route == &items[0]);
}

static struct bytes cut(struct arena *arena, struct bytes stream, size_t step, bool by_line)
{
    struct cutter cutter = {.by_line = by_line, .held.arena = arena};
    struct buffer all = {.arena = arena};
    struct error error;

    for (size_t at = 0; at < stream.length; at += step) {
        INVARIANT(cutter_feed(&cutter, bytes_slice(stream, at, step < stream.length - at ? step : stream.length - at),
                              &error) == OK);
        for (struct bytes unit; cutter_next(&cutter, &unit);) {
            struct bytes data;

            buffer_append(&all, event_read_field(arena, unit, "data", &data) ? data : unit);
            buffer_format(&all, "|");
        }
    }
    return buffer_bytes(&all);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct bytes bytes = {input, length < EVENT_BYTES_MAX ? length : EVENT_BYTES_MAX};
    struct arena arena = {0};

    read_as_refusal(&arena, text_from_bytes(&arena, bytes));
    read_as_path(&arena, text_from_bytes(&arena, bytes));
    for (int by_line = 0; by_line <= 1; by_line++)
        INVARIANT(bytes_equal(cut(&arena, bytes, 3, by_line), cut(&arena, bytes, EVENT_BYTES_MAX, by_line)));
    arena_reset(&arena);
    return 0;
}
