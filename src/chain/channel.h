/* The network's payment channels. contracts/src/interfaces/IChannel.sol says what each call does. */
#ifndef TALLYROD_CHAIN_CHANNEL_H
#define TALLYROD_CHAIN_CHANNEL_H

#include "chain/eth.h"

#define CHANNEL_OPEN "open(address,address,uint128,bytes32,address)"
#define CHANNEL_TOP_UP "topUp(bytes32,uint128)"
#define CHANNEL_SETTLE "settle(bytes32,uint128,bytes)"
#define CHANNEL_CLOSE "close(bytes32,uint128,bytes)"
#define CHANNEL_REQUEST_CLOSE "requestClose(bytes32)"
#define CHANNEL_WITHDRAW "withdraw(bytes32)"

/* Each has the channel's id, its payer and its payee as topics. */
#define CHANNEL_OPENED "ChannelOpened(bytes32,address,address,address,bytes32,uint128)"
#define CHANNEL_TOPPED_UP "ToppedUp(bytes32,address,address,uint128,uint128)"
#define CHANNEL_CLOSE_REQUESTED "CloseRequested(bytes32,address,address,uint256)"
#define CHANNEL_CLOSE_CANCELLED "CloseRequestCancelled(bytes32,address,address)"
#define CHANNEL_CLOSED "ChannelClosed(bytes32,address,address,uint128,uint128)"

/* What a channel's id is made from, besides the network. */
struct channel_terms {
    struct address payer;
    struct address payee;
    struct hash salt;
    struct address signer; /* zero for the payer */
};

struct channel_state {
    struct address payer; /* zero if there is no such channel */
    struct address payee;
    struct address signer; /* of its vouchers, even if that is the payer */
    struct amount deposit;
    struct amount settled;
    int64_t close_requested_s; /* or 0 */
    bool is_final;
};

/* A payer's word that the payee may have this much of the deposit, in all. */
struct voucher {
    struct amount total;
    struct bytes signature;
};

struct hash channel_id(struct arena *arena, const struct network *network, const struct channel_terms *terms);
struct hash channel_voucher_digest(struct arena *arena, const struct network *network, struct hash id,
                                   struct amount total);
/* `signature` is that of settle or of close. */
struct contract_call channel_redeem_call(struct arena *arena, const struct network *network, const char *signature,
                                         struct hash id, struct voucher voucher);
/* That channel's log of that event in the receipt, or NULL. */
const struct event_log *channel_find_log(const struct network *network, const struct receipt *receipt,
                                         const char *event, struct hash id);

MUST_USE enum status channel_read(struct rpc rpc, struct arena *arena, const struct network *network, struct hash id,
                                  int64_t block, struct channel_state *out, struct error *error);
/* How long a payee has to settle, once the payer has asked to close. It also checks the contract's token. */
MUST_USE enum status channel_read_grace(struct rpc rpc, struct arena *arena, const struct network *network,
                                        int64_t *out_s, struct error *error);

#endif
