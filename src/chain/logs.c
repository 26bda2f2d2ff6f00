#include "chain/logs.h"

#include <string.h>

static void prepend(struct arena *arena, struct event_logs older, struct event_logs *logs)
{
    struct event_log *items = ARENA_NEW(arena, struct event_log, older.count + logs->count);

    if (older.count == 0)
        return;
    memcpy(items, older.items, older.count * sizeof *items);
    if (logs->count > 0)
        memcpy(items + older.count, logs->items, logs->count * sizeof *items);
    *logs = (struct event_logs){items, older.count + logs->count};
}

static enum status walk_back(struct rpc rpc, struct arena *arena, struct log_search search, int64_t last_block,
                             bool wants_all, struct event_logs *out, struct error *error)
{
    struct block head = {.number = last_block};

    *out = (struct event_logs){0};
    if (last_block == BLOCK_LATEST)
        TRY(eth_block(rpc, arena, BLOCK_LATEST, &head, error));
    for (int64_t last = head.number, span = last - search.first_block + 1;
         last >= search.first_block && (wants_all || out->count == 0);) {
        int64_t first = last - span + 1 > search.first_block ? last - span + 1 : search.first_block;
        struct event_logs logs;
        enum status status = eth_logs(rpc, arena, search.contract, first, last, search.topics, &logs, error);

        if (status == ERR_REMOTE && span > 1) {
            span /= 2;
            continue;
        }
        TRY(status);
        prepend(arena, logs, out);
        last = first - 1;
    }
    return OK;
}

enum status logs_find_last(struct rpc rpc, struct arena *arena, struct log_search search, struct event_log *out,
                           struct error *error)
{
    struct event_logs logs;

    TRY(walk_back(rpc, arena, search, BLOCK_LATEST, false, &logs, error));
    if (logs.count == 0)
        return FAIL(error, ERR_NOT_FOUND, "LOG_NOT_FOUND", "the chain has no such log");
    *out = logs.items[logs.count - 1];
    return OK;
}

enum status logs_find_all(struct rpc rpc, struct arena *arena, struct log_search search, struct event_logs *out,
                          struct error *error)
{
    return walk_back(rpc, arena, search, BLOCK_LATEST, true, out, error);
}

enum status logs_between(struct rpc rpc, struct arena *arena, struct log_search search, int64_t last_block,
                         struct event_logs *out, struct error *error)
{
    return walk_back(rpc, arena, search, last_block, true, out, error);
}
