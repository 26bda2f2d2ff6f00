/* What a request to sign would do, read from the very bytes that would be signed. No I/O.
 * What cannot be read in full is ERR_DENIED: the wallet signs nothing that it does not understand. */
#ifndef TALLYROD_WALLET_INTENT_H
#define TALLYROD_WALLET_INTENT_H

#include "chain/soroban.h"
#include "chain/terms.h"
#include "chain/vault.h"

enum policy_type { POLICY_CONTRACT_CALL, POLICY_TRANSFER, POLICY_PAYMENT, POLICY_MESSAGE };

#define POLICY_BIT(type) (1U << (unsigned)(type))

/* A Pact has a budget for each. The numbers of this enum and the next two are stored. */
enum purse { PURSE_TOKEN, PURSE_NATIVE, PURSE_GAS };
enum { PURSE_COUNT = PURSE_GAS + 1 };

/* A signature that someone can later turn into a payment. */
enum authority { AUTHORITY_NONE, AUTHORITY_EIP3009, AUTHORITY_EIP2612, AUTHORITY_PERMIT2, AUTHORITY_SOROBAN };

/* Money put into a job, some of which can come back. */
enum stake { STAKE_NONE, STAKE_DEPOSIT, STAKE_BOND, STAKE_APPEAL, STAKE_CHALLENGE };

/* What an orchestrator signs to pay from the vault. */
#define VAULT_PAYMENT "VaultPayment"
#define VAULT_VOUCHER "VaultVoucher"

enum channel_step {
    CHANNEL_STEP_NONE,
    CHANNEL_STEP_OPEN,
    CHANNEL_STEP_TOP_UP,
    CHANNEL_STEP_VOUCHER,
    CHANNEL_STEP_VAULT_VOUCHER, /* which only the chain can tell from the last: see vault_channels_recognize */
};

/* Past its opening, only the ledger knows a channel's payee: see deposits_judge. */
struct channel_intent {
    enum channel_step step;
    struct hash salt; /* with the signer, of one that is being opened */
    struct address signer;
    struct hash id; /* of any other */
    struct amount voucher;
};

struct intent {
    unsigned policy_types; /* the bits of those that can allow it */
    struct address target; /* the contract that is called, or that would accept the signature; zero for plain text */
    const char *function;
    const char *text; /* a message that pays nothing, or what else the owner should see; or NULL */

    bool pays;
    enum purse purse;
    struct address payee;
    struct amount amount;
    bool grants_credit;      /* it lets the payee take the amount later */
    struct address draws_on; /* the spender whose allowance it uses up, or zero */
    bool is_uncharged;       /* limits apply, but no budget: the money stays the account's own, or never was */

    /* An EIP-3009 authorization and the call that carries it have the same key and time, since the token honours
     * one payment between them. Only the signature has an `authority`. */
    enum authority authority;
    struct hash key;        /* zero for what can be repeated */
    int64_t valid_before_s; /* or 0 */
    struct hash nonce;
    struct hash digest;  /* of typed data, or zero */
    int64_t last_ledger; /* of a Soroban authorisation, whose time is not known before intent_date; or 0 */

    const struct terms *terms; /* of a call about a job, or NULL */
    int64_t job_id;            /* 0 for one that is being created */
    enum stake stake;
    bool deals;         /* it commits the account to the job's other parties */
    bool pays_provider; /* then the wallet must fill in `provider` from the chain */
    struct address provider;
    int64_t challenge_window_s; /* which the wallet fills in, for a deposit or a bond in a job at UMA */

    struct channel_intent channel;

    const struct vault_plan *plan; /* or NULL. Its lines have the payees, and the amount is their sum. */
    bool pays_line;                /* a call that has the vault pay a line of some user's plan */
};

/* An appeal's bond, or a challenge's. */
bool stake_is_with_arbiter(enum stake stake);

/* Whether it is a signature that is good only until `valid_before_s`. */
bool intent_runs_out(const struct intent *intent);

/* Stands for the chain's own coin where a Pact lists tokens, as in ERC-7528. */
struct address native_token_address(void);
/* Uniswap's Permit2, which has the same address on every chain. */
struct address permit2_address(void);
struct asset purse_asset(const struct network *network, enum purse purse);

MUST_USE enum status intent_from_call(struct arena *arena, const struct network *network, struct contract_call call,
                                      struct u256 value, struct intent *out, struct error *error);
/* `out_digest` is what to sign. */
MUST_USE enum status intent_from_typed_data(const struct network *network, struct address account,
                                            struct field typed_data, struct intent *out, struct hash *out_digest,
                                            struct error *error);
MUST_USE enum status intent_from_text(struct arena *arena, struct bytes message, struct intent *out,
                                      struct error *error);

/* On Stellar a function has the name that it has on an EVM chain, so that one Pact reads the same on both.
 * `out_tree` is all that the account must authorise for the call. */
MUST_USE enum status intent_from_invocation(struct arena *arena, const struct network *network, struct address account,
                                            struct soroban_call call, struct call_tree *out_tree, struct intent *out,
                                            struct error *error);
/* `digest` is what would be signed. With `is_for_line`, the entry is the vault's. */
MUST_USE enum status intent_from_entry(struct arena *arena, const struct network *network, struct address account,
                                       const struct authorization *entry, bool is_for_line, struct hash digest,
                                       struct intent *out, struct error *error);
MUST_USE enum status intent_from_statement(const struct network *network, struct address account,
                                           struct field statement, struct hash digest, struct intent *out,
                                           struct error *error);
/* For one that has a `last_ledger`, given the latest. */
MUST_USE enum status intent_date(struct intent *intent, int64_t ledger, int64_t now_s, struct error *error);
/* The `nonce` of an AUTHORITY_SOROBAN has all of a traced transfer but its addresses. */
struct hash intent_pack_trace(const struct traced_transfer *traced);
struct traced_transfer intent_unpack_trace(struct hash packed);

/* The NULL-terminated names that `function` can have under a type of policy. */
const char *const *intent_function_names(struct arena *arena, enum policy_type type);
/* In plain words, with all that an owner needs to approve it. */
const char *intent_describe(struct arena *arena, const struct network *network, const struct intent *intent);

#endif
