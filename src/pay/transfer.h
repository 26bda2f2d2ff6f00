/* A transfer that its payer has signed for another to send, whichever protocol carried it: making it, reading it and
 * checking it. On an EVM chain it is EIP-3009's transferWithAuthorization, and on Stellar what stellar.h says. A
 * refusal is ERR_INPUT, with one of the codes below. Any other failure is the chain's. */
#ifndef TALLYROD_PAY_TRANSFER_H
#define TALLYROD_PAY_TRANSFER_H

#include "chain/chain.h"

#define PAYMENT_EXPIRED "PAYMENT_EXPIRED"
#define PAYMENT_TOO_EARLY "PAYMENT_TOO_EARLY"
#define PAYMENT_UNSIGNED "PAYMENT_UNSIGNED"
#define PAYMENT_USED "PAYMENT_USED"
#define PAYMENT_UNFUNDED "PAYMENT_UNFUNDED"
#define PAYMENT_WOULD_FAIL "PAYMENT_WOULD_FAIL"
#define PAYMENT_MISPLACED "PAYMENT_MISPLACED" /* it answers no offer that was made for this request */

/* For those who settle. */
#define SETTLEMENT_FAILED "SETTLEMENT_FAILED"
#define SETTLEMENT_UNPROVEN "SETTLEMENT_UNPROVEN"
#define SETTLEMENT_PENDING "SETTLEMENT_PENDING"

#define FAIL_PAYMENT_USED(error) FAIL((error), ERR_INPUT, PAYMENT_USED, "the nonce has been used or cancelled")
#define FAIL_SETTLEMENT_PENDING(error)                                                                                 \
    FAIL_HINT((error), ERR_UNREACHABLE, SETTLEMENT_PENDING, "send the same request again, and sign no new payment",    \
              "the payment may yet be settled")

enum {
    PAYMENT_SIGNATURE_BYTES_MAX = 4096,
    PAYMENT_MARGIN_S = 6,     /* the least time that must be left, to get into a block */
    PAYMENT_GAS_MAX = 600000, /* for a dry run, since a payer that is a contract runs its own code */
};

struct signed_transfer {
    struct address payer;
    struct address payee;
    struct u256 value;
    struct u256 valid_after;
    struct u256 valid_before;
    struct hash nonce;
    struct bytes signature;
    bool is_by_key;      /* as transfer_recognise found */
    int64_t last_ledger; /* on Stellar, where only its payer has a `valid_before`, and that is an estimate */
};

/* The line of a task that a payment is from the vault for. */
struct vault_source {
    struct hash task_id;
    size_t line;
};

/* The chain's time as it was last read, so that a payment that is good costs one request. It starts as zeros. */
struct chain_clock {
    _Atomic int64_t now_s;
    _Atomic int64_t good_until_ms;
    _Atomic int64_t ledger;
};

/* A payer's three steps, for one that has its payer, payee, value and nonce. `source` may be NULL. */
void transfer_set_end(struct signed_transfer *payment, const struct block *head, int64_t now_s, int64_t end_s);
json_t *transfer_typed(struct arena *arena, const struct network *network, const struct signed_transfer *payment,
                       const struct vault_source *source);
MUST_USE enum status transfer_finish(struct rpc chain, struct arena *arena, const struct network *network,
                                     struct signed_transfer *payment, const struct vault_source *source,
                                     struct bytes signature, struct error *error);
/* That its payee can hold the token, which on Stellar takes a trustline. */
MUST_USE enum status transfer_check_payee(struct rpc chain, struct arena *arena, const struct network *network,
                                          const struct signed_transfer *payment, struct error *error);

/* The `payload` of an x402 payment, or of an MPP charge's credential. */
MUST_USE enum status transfer_from_payload(const struct network *network, struct field payload, bool is_mpp,
                                           struct signed_transfer *out, struct error *error);
json_t *transfer_to_payload(struct arena *arena, const struct signed_transfer *payment, bool is_mpp);
MUST_USE enum status signature_read(struct field field, struct bytes *out, struct error *error);

/* For a database. */
struct bytes transfer_encode(struct arena *arena, const struct signed_transfer *payment);
MUST_USE enum status transfer_decode(struct arena *arena, struct bytes encoded, struct signed_transfer *out,
                                     struct error *error);
/* The codes are WRONG_PAYEE and WRONG_VALUE. */
MUST_USE enum status transfer_check_price(const struct signed_transfer *payment, struct address payee,
                                          struct amount price, struct error *error);

/* Finds whether the payer's key signed it. Do this once, before any of what follows. */
void transfer_recognise(struct arena *arena, const struct network *network, struct signed_transfer *payment);

/* Of what is honoured once: the payer and the nonce, or the line that Stellar's vault pays. */
struct hash transfer_key(struct arena *arena, const struct network *network, const struct signed_transfer *payment);
/* Over all of it, the signature too. */
struct hash transfer_fingerprint(struct arena *arena, const struct signed_transfer *payment);
/* The call that settles it. It takes the token's `bytes` form only if the payer's key did not sign. */
struct contract_call transfer_call(struct arena *arena, const struct network *network,
                                   const struct signed_transfer *payment);
/* One such call, by which to ask whether a Pact allows them. */
struct contract_call transfer_sample_call(struct arena *arena, const struct network *network);

/* Some wallets write v as 0 or 1, which a contract would refuse. So if this is true, `signature` has it as 27 or 28. */
bool signature_is_by_key(struct arena *arena, struct hash digest, struct address signer, struct bytes *signature);
/* Whether a contract accepts the signature by ERC-1271, when `asker` calls it. */
MUST_USE enum status contract_accepts(struct rpc chain, struct arena *arena, struct address asker,
                                      struct address contract, struct hash digest, struct bytes signature, bool *out,
                                      struct error *error);
/* What its payer will have in the next block. */
MUST_USE enum status transfer_read_funds(struct rpc chain, struct arena *arena, const struct token *token,
                                         const struct signed_transfer *payment, struct u256 *out, struct error *error);
/* That at least `margin_s` of it was left when transfer_check read the clock. */
MUST_USE enum status transfer_check_margin(const struct signed_transfer *payment, const struct chain_clock *clock,
                                           int64_t margin_s, struct error *error);
/* That `settler` could settle it in the next block. Time is the chain's, so this machine's clock does not matter. */
MUST_USE enum status transfer_check(struct rpc chain, struct chain_clock *clock, struct arena *arena,
                                    const struct network *network, struct address settler,
                                    const struct signed_transfer *payment, struct error *error);
#endif
