/* Talking to a wallet: as an agent, with a Pact token, or as its owner. */
#ifndef TALLYROD_WALLET_CLIENT_H
#define TALLYROD_WALLET_CLIENT_H

#include "chain/chain.h"

struct wallet_client {
    struct http_client *http;
    const char *url;
    const char *token;
    const char *request_id; /* for a request that must have one effect across restarts; or NULL */
    enum family family;
};

struct wallet_request {
    const char *method;
    json_t *parameters;
};

/* How to ask a wallet on the chain that `from` is of. The typed data is any of typed.h's. */
struct wallet_request wallet_request_send(struct arena *arena, struct address from, struct contract_call call,
                                          struct amount value);
struct wallet_request wallet_request_sign(struct arena *arena, struct address from, json_t *typed_data);

MUST_USE enum status wallet_client_account(struct wallet_client wallet, struct arena *arena, struct address *out,
                                           struct error *error);
/* Each of these two has a request id, fresh unless one is given, so the tries within it have one effect between them.
 */
MUST_USE enum status wallet_client_send(struct wallet_client wallet, struct arena *arena, struct address from,
                                        struct contract_call call, struct amount value, struct hash *out,
                                        struct error *error);
MUST_USE enum status wallet_client_sign(struct wallet_client wallet, struct arena *arena, struct address from,
                                        json_t *typed_data, struct bytes *out, struct error *error);
/* On Stellar: gives the account a trustline for the network's token, and waits for it. */
MUST_USE enum status wallet_client_trust(struct wallet_client owner, struct arena *arena, struct receipt *out,
                                         struct error *error);
/* The authorised signer to name in a channel that is opened with that salt; zero if the account is quick enough. */
MUST_USE enum status wallet_client_channel_signer(struct wallet_client wallet, struct arena *arena, struct hash salt,
                                                  struct address *out, struct error *error);
/* Dry runs of sending and signing. A denial is ERR_DENIED. What would be held is OK, and so is anything of the owner's.
 */
MUST_USE enum status wallet_client_check_send(struct wallet_client wallet, struct arena *arena, struct address from,
                                              struct contract_call call, struct error *error);
MUST_USE enum status wallet_client_check_sign(struct wallet_client wallet, struct arena *arena, struct address from,
                                              json_t *typed_data, struct error *error);
/* The same for one that would be held: ERR_PENDING. */
MUST_USE enum status wallet_client_check_hold(struct wallet_client wallet, struct arena *arena, struct address from,
                                              json_t *typed_data, struct error *error);

/* For a service that must not take on work whose payment it could not collect. It starts as zeros. */
struct wallet_leave {
    _Atomic int64_t good_until_ms;
    _Atomic int64_t renewing_until_ms;
};

/* wallet_client_check_send, and that there is gas for such a call. A success is believed for a second. Any
 * thread may call. */
MUST_USE enum status wallet_client_check_leave(struct wallet_client wallet, struct arena *arena, struct address from,
                                               struct contract_call call, struct wallet_leave *leave,
                                               struct error *error);

/* Through the wallet, which knows of any transaction that it sent in that one's place. */
MUST_USE enum status wallet_client_wait(struct wallet_client wallet, struct arena *arena, struct hash transaction,
                                        struct patience patience, struct receipt *out, struct error *error);
/* One of the tallyrod_ methods. */
MUST_USE enum status wallet_client_call(struct wallet_client wallet, struct arena *arena, const char *method,
                                        json_t *parameters, struct field *out, struct error *error);

/* What an agent must plan around. For the owner, who has no Pact, both are as generous as can be. */
struct pact_outlook {
    int64_t left_s;
    int64_t review_s; /* how long a request could be held; 0 if none ever is */
};

MUST_USE enum status wallet_client_outlook(struct wallet_client wallet, struct arena *arena, struct pact_outlook *out,
                                           struct error *error);
/* ERR_DENIED, with the code BUDGET_EXCEEDED, unless the Pact has that much of its token left. The owner always has. */
MUST_USE enum status wallet_client_check_budget(struct wallet_client wallet, struct arena *arena, struct asset token,
                                                struct amount needed, const char *purpose, struct error *error);
/* Whether a held request is in this state, one of those in holds.h. */
MUST_USE enum status wallet_client_request_is(struct wallet_client wallet, struct arena *arena, const char *held_id,
                                              const char *state, bool *out, struct error *error);
/* Returns once a held request is no longer pending. Sending it again then shows which way it went. One that a co-signer
 * holds has an empty id, and is only given a moment. */
MUST_USE enum status wallet_client_await(struct wallet_client wallet, const char *held_id, struct error *error);

/* One of the REST routes. `body` may be NULL. */
MUST_USE enum status wallet_client_request(struct wallet_client wallet, struct arena *arena, const char *method,
                                           const char *path, const json_t *body, json_t **out, struct error *error);

#endif
