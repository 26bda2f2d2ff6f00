/* Searches over more blocks than a provider may take at once, in ranges that halve whenever it refuses one. */
#ifndef TALLYROD_CHAIN_LOGS_H
#define TALLYROD_CHAIN_LOGS_H

#include "chain/eth.h"

struct log_search {
    struct address contract;
    json_t *topics;
    int64_t first_block; /* it runs to the latest */
};

/* It looks from the head backwards. With none: ERR_NOT_FOUND, with the code LOG_NOT_FOUND. */
MUST_USE enum status logs_find_last(struct rpc rpc, struct arena *arena, struct log_search search,
                                    struct event_log *out, struct error *error);
/* In the chain's order. Only for topics that few logs can have. */
MUST_USE enum status logs_find_all(struct rpc rpc, struct arena *arena, struct log_search search,
                                   struct event_logs *out, struct error *error);
/* As eth_logs, but a range that the provider refuses is asked for in parts. */
MUST_USE enum status logs_between(struct rpc rpc, struct arena *arena, struct log_search search, int64_t last_block,
                                  struct event_logs *out, struct error *error);

#endif
