/* Sends one account's transactions, and owns its nonce. The caller lets one thread at a time use a sender.
 *
 * A transaction is prepared, recorded, and only then broadcast. From then on sender_tend sees it into a block: it is
 * broadcast again if the chain loses it, and replaced at a higher fee if it is stuck. Several transactions can so come
 * to share a nonce. Once the nonce is confirmed, each call that wanted it is told what became of it. */
#ifndef TALLYROD_CHAIN_SENDER_H
#define TALLYROD_CHAIN_SENDER_H

#include "chain/eth.h"
#include "chain/outbox.h"
#include "chain/signer.h"

enum { STUCK_AFTER_BLOCKS = 3 };

enum fate {
    FATE_SUCCEEDED,
    FATE_REVERTED,
    FATE_DISPLACED, /* another of ours was mined at its nonce */
    /* The nonce has gone, and the chain shows a receipt for none of ours. Most likely the key was used elsewhere, but
     * a provider that has lost a receipt looks the same. */
    FATE_UNKNOWN,
};

/* How a sender asks and tells whoever pays for its calls, which it names by their origin. The last two run in a
 * database transaction. */
struct sender_books {
    void *context;
    /* Whether a call that is not yet mined should be cancelled, and never offered to the chain again. */
    enum status (*is_unwanted)(void *context, struct arena *arena, struct hash origin, bool *out, struct error *error);
    /* Its gas may now cost this much in all. ERR_DENIED leaves the transaction as it is. */
    enum status (*raise_gas)(void *context, struct db_transaction *transaction, struct arena *arena, struct hash origin,
                             struct amount cost, struct error *error);
    /* `receipt` is for the gas that the call must pay: its own, or its cancellation's. Otherwise it is NULL. */
    enum status (*settle)(void *context, struct db_transaction *transaction, struct arena *arena, struct hash origin,
                          enum fate fate, const struct receipt *receipt, struct error *error);
};

struct sender {
    struct rpc rpc;
    struct db *db;
    int64_t chain_id;
    int64_t confirmations;
    struct u256 fee_ceiling; /* for a unit of gas; 64 bits at most */
    struct address account;
    const struct signer *signer;
    struct sender_books books;
};

MUST_USE enum status attempt_sign(struct arena *arena, const struct transaction *transaction,
                                  const struct signer *signer, struct attempt *out, struct error *error);
/* The most that its gas can cost. */
struct amount attempt_gas_cost(const struct attempt *attempt);

/* What the chain said for one call, which those queued behind it can go by, so that each costs two requests and not
 * six. Zero it whenever the account's next transaction may not follow straight on the last that was prepared. */
struct sender_streak {
    int64_t good_until_ms;
    int64_t next_nonce;
    struct fees fees;
    struct amount funds; /* less all that those calls could cost */
};

/* Simulates the call, and checks that the account can pay for it. The attempt is not yet signed. If the
 * simulation reverts, `out_revert` is the chain's own error object, for clients that decode it themselves. */
MUST_USE enum status sender_prepare(const struct sender *sender, struct sender_streak *streak, struct arena *arena,
                                    struct contract_call call, struct amount value, struct attempt *out,
                                    json_t **out_revert, struct error *error);
/* Then record it with outbox_add. */
MUST_USE enum status sender_sign(const struct sender *sender, struct arena *arena, struct attempt *prepared,
                                 struct error *error);
/* OK if the chain took the transaction, or gave no answer and will get it later. If the chain refuses it, that is
 * ERR_REMOTE, and the next transaction will have its nonce. A provider can pass on what it claims to refuse, so the
 * call stays open like any other until that nonce is confirmed. If nothing else uses it, sender_tend cancels it. */
MUST_USE enum status sender_broadcast(const struct sender *sender, struct arena *arena, const struct attempt *recorded,
                                      struct error *error);

/* For a caller who asks for the same call again: if it was refused, offers the same bytes once more. */
MUST_USE enum status sender_repeat(const struct sender *sender, struct arena *arena, struct hash origin,
                                   struct error *error);

/* How long a signer that has failed is left in peace by sender_tend. It starts as zeros. */
struct signer_rest {
    int64_t until_ms;
    int64_t length_ms; /* which doubles with each failure in a row */
};

/* Call it every block or so. Unless `look_back` is set, it asks the chain nothing when no transaction is open. */
MUST_USE enum status sender_tend(const struct sender *sender, struct signer_rest *rest, struct arena *arena,
                                 bool look_back, struct error *error);

struct nonce_search {
    int64_t nonce;
    int64_t signed_block; /* the head when the first transaction at that nonce was signed */
    int64_t used_block;   /* by whose end it had been used */
};

enum { BLOCK_FORGOTTEN = -1 };

/* The block that used the account's nonce, or BLOCK_FORGOTTEN if that is so old that the provider cannot tell. */
MUST_USE enum status sender_find_block_of_nonce(const struct sender *sender, struct arena *arena,
                                                struct nonce_search search, int64_t *out, struct error *error);

#endif
