#include "market/market.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "chain/logs.h"
#include "codec/json.h"
#include "market/job_history.h"

enum { INDEX_WAIT_MS = 3000, INDEX_POLL_MS = 40 };

enum status market_open(struct arena *arena, const struct network *network, struct http_client *http,
                        struct market *out, struct error *error)
{
    *out = (struct market){.network = network,
                           .chain = rpc_for_network(arena, http, network),
                           .node = {.http = http, .node_url = network->node_url}};
    return chain_check_network(out->chain, arena, network, error);
}

enum status market_join(struct market *market, struct arena *arena, const char *wallet_url, const char *pact_token,
                        struct error *error)
{
    market->wallet = (struct wallet_client){
        .http = market->chain.http, .url = wallet_url, .token = pact_token, .family = market->network->family};
    return wallet_client_account(market->wallet, arena, &market->account, error);
}

enum status market_wait_for_index(const struct market *market, struct arena *arena, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + INDEX_WAIT_MS + market->network->poll_ms;
    struct block head;
    int64_t indexed;

    TRY(chain_head(market->chain, arena, &head, error));
    for (;;) {
        TRY(board_read_cursor(market->node, arena, market->network, &indexed, error));
        if (indexed >= head.number - market->network->confirmations || clock_monotonic_ms() >= deadline_ms)
            return OK;
        TRY(stop_or_sleep(INDEX_POLL_MS + market->network->poll_ms / 10, error));
    }
}

static enum status adopt_state(struct arena *arena, struct job *job, const struct job_state *state, struct error *error)
{
    if (!hash_equal(state->terms_hash, terms_hash(arena, &job->terms)))
        return FAIL_HINT(error, ERR_CONFLICT, "TERMS_MISMATCH",
                         "the chain was reorganised, or the node is not to be trusted",
                         "the terms given for job %" PRId64 " are not those on the chain", job->id);
    job->state = *state;
    return OK;
}

/* The state is read first, so that the history is at least as new. */
enum status market_load_job(const struct market *market, struct arena *arena, int64_t id, struct job *out,
                            struct error *error)
{
    struct job_state state;

    TRY(escrow_read_job(market->chain, arena, market->network->escrow, id, &state, error));
    if (state.status == JOB_NONE)
        return FAIL_HINT(error, ERR_NOT_FOUND, "JOB_NOT_FOUND", "`tallyrod job list` shows the jobs",
                         "there is no job %" PRId64, id);
    TRY(market_wait_for_index(market, arena, error));

    enum status status = board_get_job(market->node, arena, id, out, error);
    if (status == ERR_NOT_FOUND)
        return FAIL_HINT(error, ERR_CONFLICT, "JOB_NOT_INDEXED", "try again once its block is confirmed",
                         "job %" PRId64 " is on the chain, but the node has not indexed it yet", id);
    TRY(status);
    return adopt_state(arena, out, &state, error);
}

static enum status find_creation(const struct market *market, struct arena *arena, int64_t id, struct event_log *out,
                                 struct error *error)
{
    const struct network *network = market->network;
    struct hash id_topic;

    u256_to_bytes(u256_from_u64((uint64_t)id), id_topic.bytes);
    json_t *topics =
        json_make(arena, "[ss]", hash_format(escrow_event_topic(EVENT_JOB_CREATED)).text, hash_format(id_topic).text);

    enum status status = logs_find_last(market->chain, arena,
                                        (struct log_search){network->escrow, topics, network->start_block}, out, error);
    if (status != ERR_NOT_FOUND)
        return status;
    return FAIL(error, ERR_NOT_FOUND, "JOB_NOT_FOUND", "the chain has no log of job %" PRId64 " being created", id);
}

enum status market_recover_job(const struct market *market, struct arena *arena, int64_t id, struct job *out,
                               struct error *error)
{
    struct escrow_event created;
    struct event_log log;

    TRY(find_creation(market, arena, id, &log, error));
    TRY(rpc_blame(market->chain, escrow_event_decode(arena, &log, &created, error), error));
    *out = (struct job){.history = job_history_make(arena)};
    job_apply(arena, out, &created);
    out->id = id;
    return market_refresh(market, arena, out, error);
}

enum status market_refresh(const struct market *market, struct arena *arena, struct job *job, struct error *error)
{
    struct job_state state;

    TRY(escrow_read_job(market->chain, arena, market->network->escrow, job->id, &state, error));
    return adopt_state(arena, job, &state, error);
}

enum status market_transact(const struct market *market, struct arena *arena, struct contract_call call,
                            struct receipt *out, struct error *error)
{
    struct hash transaction;

    TRY(wallet_client_send(market->wallet, arena, market->account, call, AMOUNT_ZERO, &transaction, error));
    TRY(wallet_client_wait(market->wallet, arena, transaction,
                           (struct patience){market->network->poll_ms, RECEIPT_WAIT_S}, out, error));
    rpc_raise_floor(market->chain, out->block);
    return out->succeeded ? OK : chain_explain_failure(market->chain, arena, out, call, error);
}

void market_note_step(const struct market *market, struct arena *arena, const struct job *job, const char *step,
                      const struct receipt *receipt)
{
    job_history_add_step(arena, job, step, receipt->transaction, receipt->block);
    diary_write(market->diary, arena,
                (struct note){.job_id = job->id, .step = step, .transaction = receipt->transaction});
}

enum status market_act(const struct market *market, struct arena *arena, struct job *job, const char *signature,
                       struct abi_value more, struct error *error)
{
    const char *step = text_format(arena, "%.*s", (int)strcspn(signature, "("), signature);
    struct receipt receipt;

    TRY_IN(market_transact(market, arena,
                           escrow_job_call(arena, market->network, signature, job->id, &job->terms, more), &receipt,
                           error),
           error, "%s", step);
    market_note_step(market, arena, job, step, &receipt);
    TRY_IN(market_refresh(market, arena, job, error), error, "%s succeeded in %s, but then", step,
           hash_format(receipt.transaction).text);
    return OK;
}

enum status market_fetch_deliverable(const struct market *market, struct arena *arena, const struct job *job,
                                     int *out_fd, struct error *error)
{
    if (hash_is_zero(job->state.deliverable_hash))
        return FAIL(error, ERR_CONFLICT, "NOT_DELIVERED", "job %" PRId64 " is %s, and has no deliverable", job->id,
                    JOB_STATUS_NAMES[job->state.status]);
    TRY(file_create_nameless(arena, path_temporary_folder(), out_fd, error));
    TRY_IN(blob_download(market->node, arena, job->state.deliverable_hash, *out_fd, error), error, "the deliverable");
    return OK;
}
