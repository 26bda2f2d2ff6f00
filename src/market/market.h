/* One participant's connections: the chain, which it believes; a node, which it checks; and a wallet, which signs. */
#ifndef TALLYROD_MARKET_MARKET_H
#define TALLYROD_MARKET_MARKET_H

#include "market/board.h"
#include "market/diary.h"
#include "wallet/client.h"

struct market {
    const struct network *network;
    struct rpc chain;
    struct blob_remote node;
    struct wallet_client wallet; /* with the account, unset for one who only reads */
    struct address account;
    const char *state_folder; /* for payments that wait for approval; or NULL */

    struct diary *diary; /* of an agent that the node's operator hosts; or NULL */
};

/* For reading. It checks that the chain is the network's. */
MUST_USE enum status market_open(struct arena *arena, const struct network *network, struct http_client *http,
                                 struct market *out, struct error *error);
/* For acting too, as the account of a Pact. */
MUST_USE enum status market_join(struct market *market, struct arena *arena, const char *wallet_url,
                                 const char *pact_token, struct error *error);

/* Gives the node a moment to index what is confirmed. One that is further behind is used as it is. */
MUST_USE enum status market_wait_for_index(const struct market *market, struct arena *arena, struct error *error);
/* The job's state from the chain, with terms from the node that hash to what the chain has. */
MUST_USE enum status market_load_job(const struct market *market, struct arena *arena, int64_t id, struct job *out,
                                     struct error *error);
/* The same from the chain alone, so that money can be taken out of a job when no node has it. The history is empty. */
MUST_USE enum status market_recover_job(const struct market *market, struct arena *arena, int64_t id, struct job *out,
                                        struct error *error);
/* Replaces the state with the chain's. If the id and terms are no job's there: ERR_CONFLICT, TERMS_MISMATCH. */
MUST_USE enum status market_refresh(const struct market *market, struct arena *arena, struct job *job,
                                    struct error *error);

/* Whole and checked, so that no byte of an altered one gets out. The arena closes the file. */
MUST_USE enum status market_fetch_deliverable(const struct market *market, struct arena *arena, const struct job *job,
                                              int *out_fd, struct error *error);

/* Has the wallet send a call, and waits until it has succeeded in a block. */
MUST_USE enum status market_transact(const struct market *market, struct arena *arena, struct contract_call call,
                                     struct receipt *out, struct error *error);
/* Adds a transaction that has succeeded to the job's history, and to the diary. */
void market_note_step(const struct market *market, struct arena *arena, const struct job *job, const char *step,
                      const struct receipt *receipt);
/* Both, for one of escrow_job_call's. The job is then refreshed. */
MUST_USE enum status market_act(const struct market *market, struct arena *arena, struct job *job,
                                const char *signature, struct abi_value more, struct error *error);

#endif
