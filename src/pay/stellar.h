/* A payment on Stellar, for transfer.c and proof.c: an envelope with one call, the token's `transfer`, and the payer's
 * authorisation of just that. Whoever settles it sends the call in a transaction of their own.
 *
 * A signed_transfer's `signature` is that envelope, and its nonce has the authorisation's as its first 8 bytes. */
#ifndef TALLYROD_PAY_STELLAR_H
#define TALLYROD_PAY_STELLAR_H

#include "pay/proof.h"

MUST_USE enum status stellar_payment_read(const struct network *network, struct field transaction,
                                          struct signed_transfer *out, struct error *error);
struct bytes stellar_payment_encode(struct arena *arena, const struct signed_transfer *payment);
/* False for what that did not write. */
MUST_USE bool stellar_payment_decode(struct arena *arena, struct bytes encoded, struct signed_transfer *out);

/* Of the task and the line that a payment from the vault names, once stellar_payment_read has taken it. */
struct hash stellar_payment_line_key(struct arena *arena, const struct signed_transfer *payment);

json_t *stellar_payment_typed(struct arena *arena, const struct network *network, const struct signed_transfer *payment,
                              const struct vault_source *source);
MUST_USE enum status stellar_payment_finish(struct rpc chain, struct arena *arena, const struct network *network,
                                            struct signed_transfer *payment, const struct vault_source *source,
                                            struct bytes signature, struct error *error);
struct contract_call stellar_payment_sample(struct arena *arena, const struct network *network);
MUST_USE enum status stellar_payment_check(struct rpc chain, struct chain_clock *clock, struct arena *arena,
                                           const struct signed_transfer *payment, struct error *error);

bool stellar_payment_is_in(struct arena *arena, const struct signed_transfer *payment, const struct receipt *receipt);
MUST_USE enum status stellar_payment_judge(struct rpc chain, struct arena *arena, const struct network *network,
                                           const struct signed_transfer *payment, int64_t first_ledger,
                                           enum verdict *out, struct hash *out_transaction, struct error *error);

#endif
