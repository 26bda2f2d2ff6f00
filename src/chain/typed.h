/* The messages that Tallyrod's agents sign. On an EVM chain each is EIP-712 data, as eth_signTypedData_v4 takes it.
 *
 * On Stellar a statement, which no contract reads, is {"domain": {"network", "vault"}, "message", "primaryType"}, and
 * is signed as text in RFC 8785's form. An authorisation is {"preimage"}, with "task_id" and "line" if it is the
 * vault's. */
#ifndef TALLYROD_CHAIN_TYPED_H
#define TALLYROD_CHAIN_TYPED_H

#include "chain/network.h"
#include "evm/message.h"

#define AUTHORIZATION_MEMBERS                                                                                          \
    "(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"

/* Under the token's domain. */
#define TYPED_TRANSFER_AUTHORIZATION "TransferWithAuthorization" AUTHORIZATION_MEMBERS
#define TYPED_RECEIVE_AUTHORIZATION "ReceiveWithAuthorization" AUTHORIZATION_MEMBERS
/* Under the channel contract's. */
#define TYPED_VOUCHER "Voucher(bytes32 channelId,uint128 cumulativeAmount)"
/* Under the escrow's. No contract reads a decline: it tells a client why a provider will not bid. */
#define TYPED_VOTE "Vote(uint256 jobId,bool approve,bytes32 deliverableHash,bytes32 reasonsHash)"
#define TYPED_DECLINE "Decline(uint256 jobId,bytes32 termsHash,string reason)"
/* With this one, a job's provider lets an evidence kernel spend one of its attempts. */
#define TYPED_ATTEMPT "Attempt(uint256 jobId,bytes32 holdout,bytes32 artifactHash,string intent)"
/* Nor does any read these two, which a node takes once each. `node` is its URL, and the deadline is by its clock. */
#define TYPED_REGISTRATION                                                                                             \
    "Registration(address participant,string role,string name,string node,bytes32 nonce,uint256 deadline)"
#define TYPED_DELIVERY "Delivery(uint256 jobId,bytes32 deliverableHash,string node,bytes32 nonce,uint256 deadline)"
/* The registry's, which every node of the network takes. An empty document takes the agent off the list. */
#define TYPED_MANIFEST "Manifest(address agent,string document,uint64 issuedAtMs,uint64 liveUntil)"
#define TYPED_FEEDBACK "Feedback(address agent,string payment,bool success,uint8 rating,uint32 latencyMs)"
/* Under the vault's. No contract reads the second, with which a user signs in to the node at that URL. */
#define TYPED_PLAN                                                                                                     \
    "Plan(bytes32 planHash,address user,address orchestrator,bytes32 nonce,uint64 deadline,uint32 staleAfter,"         \
    "Line[] lines)Line(address payee,uint128 price,uint8 kind)"
#define TYPED_TASK_ACCESS "TaskAccess(address user,string node,uint64 deadline)"

struct authorization;

struct token_authorization {
    struct address from;
    struct address to;
    struct amount value;
    int64_t valid_before_s;
    struct hash nonce;
};

/* `type` is one of the two for authorizations. */
json_t *typed_authorization(struct arena *arena, const struct network *network, const char *type,
                            const struct token_authorization *authorization);
json_t *typed_voucher(struct arena *arena, const struct network *network, struct hash channel_id, struct amount total);
json_t *typed_vote(struct arena *arena, const struct network *network, int64_t job_id, bool approve,
                   struct hash deliverable_hash, struct hash reasons_hash);
json_t *typed_decline(struct arena *arena, const struct network *network, int64_t job_id, struct hash terms_hash,
                      const char *reason);

/* Any type under the escrow's domain, or the vault's. */
json_t *typed_for_escrow(struct arena *arena, const struct network *network, const char *type, json_t *message);
json_t *typed_for_vault(struct arena *arena, const struct network *network, const char *type, json_t *message);

json_t *typed_entry(struct arena *arena, const struct network *network, const struct authorization *entry);

/* ERR_INPUT, with the code BAD_SIGNATURE, unless `signer` signed the typed data that one of the above made. */
MUST_USE enum status typed_check_signer(struct arena *arena, json_t *typed, struct bytes signature,
                                        struct address signer, struct error *error);

struct hash typed_token_domain(struct arena *arena, const struct network *network);
struct hash typed_channel_domain(struct arena *arena, const struct network *network);
struct hash typed_vault_domain(struct arena *arena, const struct network *network);
struct hash typed_escrow_domain(struct arena *arena, const struct network *network);

#endif
