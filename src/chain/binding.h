/* How each family of chains does what chain.h and vault.h promise. Only those two look in here. */
#ifndef TALLYROD_CHAIN_BINDING_H
#define TALLYROD_CHAIN_BINDING_H

#include "chain/chain.h"
#include "chain/vault_event.h"

struct chain_binding {
    enum status (*check_network)(struct rpc, struct arena *, const struct network *, struct error *);
    enum status (*head)(struct rpc, struct arena *, struct block *, struct error *);
    enum status (*now)(struct rpc, struct arena *, int64_t *, struct error *);
    enum status (*native_balance)(struct rpc, struct arena *, struct address, struct amount *, struct error *);
    enum status (*token_balance)(struct rpc, struct arena *, const struct token *, struct address, struct amount *,
                                 struct error *);
    enum status (*call_cost)(struct rpc, struct arena *, int64_t, struct amount *, struct error *);
    struct contract_call (*transfer_call)(struct arena *, const struct network *, struct plain_transfer,
                                          struct amount *);
    enum status (*receipt)(struct rpc, struct arena *, struct hash, struct receipt *, struct error *);
    enum status (*explain_failure)(struct rpc, struct arena *, const struct receipt *, struct contract_call,
                                   struct error *);
    struct amount (*paid_in)(struct arena *, const struct network *, const struct receipt *, struct address,
                             struct address);
};

struct vault_binding {
    struct hash (*task_id)(struct arena *, struct address, struct hash);
    json_t *(*plan_typed)(struct arena *, const struct network *, const struct vault_plan *);
    struct contract_call (*call)(struct arena *, const struct network *, struct vault_request);
    enum status (*read_account)(struct rpc, struct arena *, const struct network *, struct address,
                                struct vault_account *, struct error *);
    enum status (*read_task)(struct rpc, struct arena *, const struct network *, struct hash, int64_t,
                             struct vault_task *, struct error *);
    enum status (*read_unsettled)(struct rpc, struct arena *, const struct network *, struct address, struct hash **,
                                  size_t *, struct error *);
    enum status (*find_logs)(struct rpc, struct arena *, const struct network *, struct hash, int64_t,
                             struct event_logs *, struct error *);
    enum status (*decode_event)(struct arena *, const struct event_log *, struct vault_event *, struct error *);
};

extern const struct chain_binding EVM_CHAIN, STELLAR_CHAIN;
extern const struct vault_binding EVM_VAULT, STELLAR_VAULT;

MUST_USE enum status vault_event_decode_evm(struct arena *arena, const struct event_log *log, struct vault_event *out,
                                            struct error *error);

#endif
