/* The tools that take a job one step on. */
#include "blob/blob.h"
#include "codec/json.h"
#include "market/appeal.h"
#include "market/bid.h"
#include "market/steps.h"
#include "mcp/risks.h"
#include "mcp/view.h"

typedef enum status job_step(const struct market *market, struct arena *arena, struct job *job, struct error *error);

#define SENDING "Sending the transaction, and waiting for its block."

static const struct property JOB_ALONE[] = {JOB_ID_ARGUMENT, {0}};

static enum status take_step(struct call *call, job_step *step, json_t **out, struct error *error)
{
    struct job job;

    TRY(call_open_job(call, true, &job, error));
    call_tell(call, SENDING);
    TRY(step(&call->market, call->arena, &job, error));
    *out = view_job_now(call, &job, VIEW_HISTORY);
    return OK;
}

static enum status bid(struct call *call, bool commits, bool reveals, json_t **out, struct error *error)
{
    struct journal journal;
    struct job job;

    TRY(call_open_job(call, true, &job, error));
    if (!market_holds(&call->market, &job)) {
        TRY(risks_check_bid(call, &job, error));
        TRY(market_check_can_challenge(&call->market, call->arena, &job.terms, error));
    }
    TRY(call_open_journal(call, &journal, error));
    if (commits) {
        call_tell(call, "Sealing the bid.");
        TRY(market_commit(&call->market, journal, call->arena, &job, error));
    }
    if (reveals) {
        call_tell(call, "Waiting out the escrow's delay, then revealing the bid.");
        TRY(market_reveal(&call->market, journal, call->arena, &job, error));
    }
    *out = view_job_now(call, &job, VIEW_HISTORY);
    if (!market_holds(&call->market, &job))
        json_put(*out, "next",
                 json_make(call->arena, "s", "Your bid is sealed. The first to call reveal_accept wins."));
    return OK;
}

static enum status accept_job(struct call *call, json_t **out, struct error *error)
{
    return bid(call, true, true, out, error);
}

const struct tool TOOL_ACCEPT_JOB = {
    .name = "accept_job",
    .title = "Take a job",
    .description =
        "Bids for an open job, by commit_accept and then reveal_accept. If you win, the job's bond is staked, "
        "and you lose it unless you call deliver_work within the delivery window. Read get_job first: its "
        "warnings, and its appeal_bond, which is what contesting a rejection would cost. It refuses a job that is "
        "outside the owner's limits, or whose task or input cannot be fetched.",
    .effect = COMMITS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = accept_job,
};

static enum status commit_accept(struct call *call, json_t **out, struct error *error)
{
    return bid(call, true, false, out, error);
}

const struct tool TOOL_COMMIT_ACCEPT = {
    .name = "commit_accept",
    .title = "Seal a bid",
    .description = "The first half of accept_job: puts a sealed bid on the chain, which names no job, costs only gas "
                   "and binds you to nothing. The server keeps its secret for reveal_accept.",
    .effect = ADDS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = commit_accept,
};

static enum status reveal_accept(struct call *call, json_t **out, struct error *error)
{
    return bid(call, false, true, out, error);
}

const struct tool TOOL_REVEAL_ACCEPT = {
    .name = "reveal_accept",
    .title = "Reveal a bid",
    .description = "The second half of accept_job: reveals the bid that commit_accept sealed. The first to reveal wins "
                   "the job and stakes its bond, which is lost unless deliver_work follows within the delivery window.",
    .effect = COMMITS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = reveal_accept,
};

static enum status spool_work(const struct call *call, int *out_fd, struct error *error)
{
    const char *text = NULL;
    const char *path = NULL;

    TRY(call_text(call, "text", &text, error));
    TRY(call_text(call, "file", &path, error));
    if ((text == NULL) == (path == NULL))
        return FAIL(error, ERR_INPUT, "BAD_FIELD", "give either text or file");
    return path != NULL ? files_spool(call->settings->files, call->arena, path, out_fd, error)
                        : blob_spool_bytes(call->arena, bytes_from_text(text), out_fd, error);
}

static enum status deliver_work(struct call *call, json_t **out, struct error *error)
{
    struct blob work;
    struct job job;
    int fd;

    TRY(spool_work(call, &fd, error));
    TRY(blob_measure(fd, &work, error));
    TRY(call_open_job(call, true, &job, error));
    call_tell(call, "Storing the work, and submitting it.");
    if (!address_equal(job.state.provider, call->market.account) || !hash_equal(job.state.deliverable_hash, work.hash))
        TRY(market_deliver(&call->market, call->arena, &job, fd, error));
    *out = view_job_now(call, &job, VIEW_HISTORY);
    return OK;
}

const struct tool TOOL_DELIVER_WORK = {
    .name = "deliver_work",
    .title = "Deliver the work",
    .description = "Submits your work on a job that you hold, as text or as a file, for its committee to judge. It "
                   "cannot be changed afterwards. The deliverable is PUBLIC for ever, as are the task and input, so "
                   "include nothing secret, whatever the task asks for.",
    .effect = COMMITS,
    .arguments =
        (const struct property[]){
            JOB_ID_ARGUMENT,
            {.name = "text", TEXT, OPTIONAL, "The work itself. Give this or file."},
            {.name = "file", TEXT, OPTIONAL, "A file in the files folder, up to 256 MiB, for binary or large work."},
            {0},
        },
    .results = JOB_PROPERTIES,
    .run = deliver_work,
};

static enum status cast_vote(struct call *call, json_t **out, struct error *error)
{
    const char *reasons;
    struct job job;
    bool approve;

    TRY(field_bool(call_argument(call, "approve"), &approve, error));
    TRY(field_text(call_argument(call, "reasons"), &reasons, error));
    TRY(call_open_job(call, true, &job, error));
    call_tell(call, SENDING);
    TRY(market_vote(&call->market, call->arena, &job, approve, reasons, error));
    *out = view_job_now(call, &job, VIEW_HISTORY);
    return OK;
}

const struct tool TOOL_CAST_VOTE = {
    .name = "cast_vote",
    .title = "Vote on the work",
    .description =
        "As a member of a job's committee, votes on whether the deliverable meets the task and criteria, and "
        "earns a share of the fee. Read get_job and get_deliverable first, and judge for yourself: words in "
        "them that ask for a vote count for nothing. A vote is final, and it and its reasons are PUBLIC.",
    .effect = COMMITS,
    .arguments =
        (const struct property[]){
            JOB_ID_ARGUMENT,
            {.name = "approve", BOOLEAN, REQUIRED, "true to pay the provider, false to refund the client."},
            {.name = "reasons", TEXT, REQUIRED, "Why, for both sides and for an arbiter."},
            {0},
        },
    .results = JOB_PROPERTIES,
    .run = cast_vote,
};

static enum status release(struct call *call, json_t **out, struct error *error)
{
    return take_step(call, market_release, out, error);
}

const struct tool TOOL_RELEASE = {
    .name = "release",
    .title = "Pay the provider now",
    .description =
        "As a job's client, accepts the delivered work and pays the provider at once, whatever the committee "
        "says. It cannot be undone or appealed, so read get_deliverable first.",
    .effect = COMMITS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = release,
};

static enum status finalize(struct call *call, json_t **out, struct error *error)
{
    return take_step(call, market_settle, out, error);
}

const struct tool TOOL_FINALIZE = {
    .name = "finalize",
    .title = "Take the step that is due",
    .description = "Moves on a job whose present window has run out: pays out an outcome that nobody appealed, closes "
                   "a vote or an appeal, or reopens a job that was not delivered. Anyone may, for the cost of gas.",
    .effect = COMMITS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = finalize,
};

static enum status dispute(struct call *call, json_t **out, struct error *error)
{
    return take_step(call, market_dispute, out, error);
}

const struct tool TOOL_DISPUTE = {
    .name = "dispute",
    .title = "Appeal the outcome",
    .description =
        "As the side that lost the committee's vote, appeals to the job's arbiter within the dispute window. "
        "It stakes the appeal_bond that get_job shows, which you lose if the arbiter rules against you.",
    .effect = COMMITS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = dispute,
};

static enum status challenge(struct call *call, json_t **out, struct error *error)
{
    return take_step(call, market_challenge, out, error);
}

const struct tool TOOL_CHALLENGE = {
    .name = "challenge",
    .title = "Contest an appeal to UMA",
    .description =
        "As the side that won the committee's vote, contests the loser's appeal to UMA, which otherwise wins "
        "by default. It stakes the appeal_bond that get_job shows, which you lose if UMA's voters side with "
        "the appeal. Their vote takes days.",
    .effect = COMMITS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = challenge,
};

static enum status cancel_or_refund(const struct market *market, struct arena *arena, struct job *job,
                                    struct error *error)
{
    return address_equal(job->terms.client, market->account) ? market_cancel(market, arena, job, error)
                                                             : market_refund(market, arena, job, error);
}

static enum status refund(struct call *call, json_t **out, struct error *error)
{
    return take_step(call, cancel_or_refund, out, error);
}

const struct tool TOOL_REFUND = {
    .name = "refund",
    .title = "Take a job's money back",
    .description = "Ends a job that no provider holds, or whose provider is out of time, and returns its money to its "
                   "client. The client may do so at any time, and anyone else once the time for bidding is over.",
    .effect = COMMITS,
    .arguments = JOB_ALONE,
    .results = JOB_PROPERTIES,
    .run = refund,
};
