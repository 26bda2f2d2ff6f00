/* EIP-1559 transactions, with an empty access list. */
#ifndef TALLYROD_EVM_TRANSACTION_H
#define TALLYROD_EVM_TRANSACTION_H

#include "evm/address.h"
#include "evm/u256.h"

struct transaction {
    int64_t chain_id;
    int64_t nonce;
    struct u256 max_priority_fee_per_gas;
    struct u256 max_fee_per_gas;
    int64_t gas;
    bool creates_contract; /* then `to` is not used */
    struct address to;
    struct u256 value;
    struct bytes data;
};

enum { PLAIN_TRANSFER_GAS = 21000 };

/* Whether it does nothing but use up a nonce of `sender`. */
bool transaction_is_blank(const struct transaction *transaction, struct address sender);
/* The sender signs its Keccak-256. */
struct bytes transaction_preimage(struct arena *arena, const struct transaction *transaction);
/* What eth_sendRawTransaction takes. Its Keccak-256 is the transaction's hash. */
struct bytes transaction_encode(struct arena *arena, const struct transaction *transaction,
                                const struct signature *signature);
/* The reverse: false unless `raw` is that very transaction, with some signature. */
MUST_USE bool transaction_read_signature(struct arena *arena, const struct transaction *transaction, struct bytes raw,
                                         struct signature *out);
/* The address of the contract that `sender` creates with that nonce. */
struct address transaction_created_address(struct arena *arena, struct address sender, int64_t nonce);

#endif
