/* Ethereum's JSON-RPC methods, in fixed types. */
#ifndef TALLYROD_CHAIN_ETH_H
#define TALLYROD_CHAIN_ETH_H

#include "chain/network.h"
#include "chain/rpc.h"
#include "evm/abi.h"

/* In place of a block's number. */
enum { BLOCK_LATEST = -1, BLOCK_PENDING = -2 };

struct block {
    int64_t number;
    struct hash hash; /* zero for the pending block */
    int64_t time_s;
    struct u256 base_fee;
};

struct contract_call {
    struct address to;
    struct bytes data;
};

enum { LOG_TOPICS_MAX = 4 };

struct event_log {
    struct address address;
    struct hash topics[LOG_TOPICS_MAX];
    size_t topic_count;
    struct bytes data;
    int64_t block;
    int64_t index;  /* within the block */
    int64_t time_s; /* of the block; 0 if the provider did not say */
    struct hash transaction;
};

struct event_logs {
    struct event_log *items;
    size_t count;
};

struct receipt {
    struct hash transaction;
    struct address from;
    bool succeeded;
    int64_t block;
    int64_t gas_used;
    struct amount gas_cost; /* with any fee that a rollup adds for its data */
    struct event_logs logs;
    struct bytes envelope; /* on Stellar, in place of the logs */
};

/* Each has 64 bits at most. */
struct fees {
    int64_t block; /* that they were read at */
    struct u256 base_per_gas;
    struct u256 tip_per_gas;
    struct u256 max_per_gas; /* enough for the base fee to double */
};

/* The price has 64 bits at most. */
struct amount eth_gas_cost(int64_t gas, struct u256 price);
struct u256_text eth_quantity(int64_t value);
struct contract_call eth_function(struct arena *arena, struct address contract, const char *signature,
                                  struct abi_value arguments);

MUST_USE enum status eth_chain_id(struct rpc rpc, struct arena *arena, int64_t *out, struct error *error);
MUST_USE enum status eth_check_chain(struct rpc rpc, struct arena *arena, int64_t expected_id, struct error *error);
/* Checks that the RPC URL leads to the network's chain, and that the escrow is there and holds the network's token. */
MUST_USE enum status eth_check_network(struct rpc rpc, struct arena *arena, const struct network *network,
                                       struct error *error);

/* A block that the chain does not have is ERR_NOT_FOUND. */
MUST_USE enum status eth_block(struct rpc rpc, struct arena *arena, int64_t number, struct block *out,
                               struct error *error);
/* The time that the next block would have. A chain that mines only on demand has a stale latest block. */
MUST_USE enum status eth_now(struct rpc rpc, struct arena *arena, int64_t *out_s, struct error *error);
MUST_USE enum status eth_fees(struct rpc rpc, struct arena *arena, struct fees *out, struct error *error);
MUST_USE enum status eth_balance(struct rpc rpc, struct arena *arena, struct address account, struct amount *out,
                                 struct error *error);
MUST_USE enum status eth_code(struct rpc rpc, struct arena *arena, struct address address, int64_t block,
                              struct bytes *out, struct error *error);
/* How many transactions the account had sent as of a block. */
MUST_USE enum status eth_nonce(struct rpc rpc, struct arena *arena, struct address account, int64_t block, int64_t *out,
                               struct error *error);

/* Calls a view function at the latest block, and decodes what it returns. */
MUST_USE enum status eth_read(struct rpc rpc, struct arena *arena, struct contract_call call, const char *result_types,
                              struct abi_value *out, struct error *error);
MUST_USE enum status eth_read_at(struct rpc rpc, struct arena *arena, struct contract_call call, int64_t block,
                                 const char *result_types, struct abi_value *out, struct error *error);
/* The same for one that returns a single number. */
MUST_USE enum status eth_read_integer(struct rpc rpc, struct arena *arena, struct contract_call call, int64_t *out,
                                      struct error *error);
MUST_USE enum status eth_read_amount(struct rpc rpc, struct arena *arena, struct contract_call call, struct amount *out,
                                     struct error *error);
/* The object that eth_call, eth_estimateGas and eth_sendTransaction take. */
json_t *eth_call_to_json(struct arena *arena, struct address from, struct contract_call call);

/* A contract's logs from `first_block` to `last_block`, in the chain's order. `topics` is the filter's, or NULL. */
MUST_USE enum status eth_logs(struct rpc rpc, struct arena *arena, struct address contract, int64_t first_block,
                              int64_t last_block, json_t *topics, struct event_logs *out, struct error *error);

struct block_range {
    int64_t first;
    int64_t last;
    struct hash hash; /* of a range's only block, to ask for it by that; or zero */
};

MUST_USE enum status eth_logs_among(struct rpc rpc, struct arena *arena, struct addresses contracts,
                                    struct block_range blocks, json_t *topics, struct event_logs *out,
                                    struct error *error);

/* A block's transactions as a list: whole, or their hashes. */
MUST_USE enum status eth_block_transactions(struct rpc rpc, struct arena *arena, int64_t number, bool are_whole,
                                            struct field *out, struct error *error);
/* One that is in no block is ERR_NOT_FOUND. */
MUST_USE enum status eth_receipt(struct rpc rpc, struct arena *arena, struct hash transaction, struct receipt *out,
                                 struct error *error);

enum { RECEIPT_WAIT_S = 180 }; /* the usual */

struct patience {
    int64_t poll_ms;
    int64_t wait_s;
};

/* For a receipt that did not succeed: always ERR_REVERTED, with the reason if replaying the call shows one. */
MUST_USE enum status eth_explain_failure(struct rpc rpc, struct arena *arena, const struct receipt *receipt,
                                         struct contract_call call, struct error *error);

#endif
