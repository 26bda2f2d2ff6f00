/* An unlocked wallet. Several threads may use one at once. */
#ifndef TALLYROD_WALLET_WALLET_H
#define TALLYROD_WALLET_WALLET_H

#include <pthread.h>

#include "chain/sender.h"
#include "wallet/ledger.h"
#include "wallet/passes.h"
#include "wallet/signers.h"
#include "wallet/vault_channels.h"

struct account {
    const char *name;
    struct signer signer;
    const struct share *share; /* or NULL */
    struct sender sender;
    pthread_mutex_t sending;
    _Atomic int queued; /* for `sending`, which guards what follows */
    int64_t sent_ms;    /* when it last sent, or the wallet started */
    struct sender_streak streak;
    struct signer_rest rest;
};

struct wallet_rules {
    struct amount fee_ceiling; /* for a unit of gas, in wei; 64 bits at most */
    struct amount low_gas;     /* the balance below which the owner is warned */
    int64_t review_window_s;
    int64_t signer_timeout_ms;
};

struct wallet {
    struct ledger ledger;
    struct rpc chain;
    struct wallet_rules rules;
    struct hash owner_token_hash;
    struct passes *passes;
    struct account *accounts;
    size_t account_count;
    _Atomic int64_t challenge_window_s; /* the UMA arbiter's, which cannot change; 0 until it has been read */
    struct vault_channels vault_channels;

    struct hub *hub;
    struct identity identity; /* with no seed, unless an account has a share */
    /* Set in a co-signer alone, which serves no agents and sends nothing. */
    enum status (*cosigned_tend)(const struct sender *sender, struct arena *arena, struct error *error);
    _Atomic bool is_linked;
};

/* The arena must outlast the wallet, and closes it. Only one process can have a folder open. */
MUST_USE enum status wallet_open(struct arena *arena, struct keyring keyring, struct rpc chain,
                                 const struct network *network, struct wallet_rules rules, struct wallet **out,
                                 struct error *error);

/* ERR_UNAUTHORIZED unless it is the owner's token. It may be NULL. */
MUST_USE enum status wallet_check_owner(const struct wallet *wallet, const char *token, struct error *error);
/* The same, but a pass for the owner's page will do too. */
MUST_USE enum status wallet_check_overseer(const struct wallet *wallet, const char *token, struct error *error);
MUST_USE enum status wallet_find_named(const struct wallet *wallet, struct arena *arena, const char *name,
                                       struct account **out, struct error *error);
MUST_USE enum status wallet_find_account(const struct wallet *wallet, const struct grant *grant, struct account **out,
                                         struct error *error);

#endif
