/* The transactions for each step of a job that has been created. Each step is checked against the chain first, so
 * that the caller hears why it cannot be taken before paying gas to find out. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "market/appeal.h"
#include "market/mailbox.h"
#include "node/calldata.h"
#include "node/jobs.h"
#include "node/requests.h"

#define ANYONE ((struct address){0})

struct stepping {
    struct recipe recipe;
    struct field query;
    const char *name;
    struct job job;
    int64_t now_s;
};

static struct payment_order order_for(const struct job *job, const char *signature, struct address payee,
                                      struct amount amount)
{
    return (struct payment_order){signature, job->id, job->state.terms_hash, payee, amount};
}

static void put_hash(struct recipe *recipe, json_t *object, const char *key, struct hash hash)
{
    json_put(object, key, json_make(recipe->arena, "s", hash_format(hash).text));
}

static enum status add_funding(struct stepping *step, struct error *error)
{
    const struct job *job = &step->job;
    struct payment_order order =
        order_for(job, ESCROW_FUND, step->recipe.node->network->escrow, terms_deposit(&job->terms));
    struct abi_value payment;

    TRY(job_check_status(job, STATUS_BIT(JOB_OPEN), "funded", error));
    TRY(job_check_in_time(job, "time for funding", job->terms.deadline_s, step->now_s, error));
    TRY(recipe_pay(&step->recipe, step->query, job->terms.client, order, &payment, error));
    recipe_add_job_call(&step->recipe, job, ESCROW_FUND, job->terms.client, ABI_TUPLE(step->recipe.arena, payment));
    return OK;
}

static enum status read_bidder(struct stepping *step, struct address *out, struct error *error)
{
    struct amount appeal_bond;

    TRY(field_address(field_get(step->query, "provider_address"), out, error));
    TRY(job_check_bidder(&step->job, *out, step->now_s, error));
    return recipe_add_appeal_bond(&step->recipe, &step->job.terms, &appeal_bond, error);
}

/* With no salt, the calldata has zeros in its place: after the selector, the id and the offset of the terms. */
static enum status add_reveal_by(struct stepping *step, struct address bidder, struct error *error)
{
    enum { SALT_OFFSET = 4 + 2 * 32 };
    const struct job *job = &step->job;
    struct recipe *recipe = &step->recipe;
    struct payment_order order = order_for(job, ESCROW_REVEAL_ACCEPT, recipe->node->network->escrow, job->terms.bond);
    struct abi_value payment;
    struct hash salt = {0};

    if (field_present(field_get(step->query, "salt")))
        TRY(field_hash(field_get(step->query, "salt"), &salt, error));
    else
        json_put(recipe->reply, "salt_offset", json_make(recipe->arena, "i", SALT_OFFSET));
    TRY(recipe_pay(recipe, step->query, bidder, order, &payment, error));
    recipe_add_job_call(recipe, job, ESCROW_REVEAL_ACCEPT, bidder, ABI_TUPLE(recipe->arena, abi_hash(salt), payment));
    return OK;
}

static enum status add_reveal(struct stepping *step, struct error *error)
{
    struct address bidder;

    TRY(read_bidder(step, &bidder, error));
    return add_reveal_by(step, bidder, error);
}

static enum status add_acceptance(struct stepping *step, struct error *error)
{
    struct recipe *recipe = &step->recipe;
    const struct network *network = recipe->node->network;
    struct contract_call getter = eth_function(recipe->arena, network->escrow, "revealDelayBlocks()", ABI_NOTHING);
    struct hash commitment;
    struct address bidder;
    int64_t delay_blocks;

    TRY(read_bidder(step, &bidder, error));
    if (field_present(field_get(step->query, "commitment"))) {
        TRY(field_hash(field_get(step->query, "commitment"), &commitment, error));
        INVARIANT(json_object_del(step->query.value, "commitment") == 0);
    } else {
        struct hash salt = hash_random();

        commitment = escrow_bid_commitment(recipe->arena, network, step->job.id, bidder, salt);
        put_hash(recipe, recipe->reply, "salt", salt);
        put_hash(recipe, step->query.value, "salt", salt);
    }
    TRY(eth_read_integer(recipe->node->chain, recipe->arena, getter, &delay_blocks, error));
    put_hash(recipe, recipe->reply, "commitment", commitment);
    json_put(recipe->reply, "reveal_delay_blocks", json_make(recipe->arena, "I", (json_int_t)delay_blocks));
    recipe_add(recipe, ESCROW_COMMIT_ACCEPT, bidder,
               eth_function(recipe->arena, network->escrow, ESCROW_COMMIT_ACCEPT,
                            ABI_TUPLE(recipe->arena, abi_hash(commitment))));
    json_put(step->query.value, "step", json_make(recipe->arena, "s", "revealAccept"));
    return add_reveal_by(step, bidder, error);
}

enum status calldata_check_delivery(const struct node *node, struct arena *arena, const struct job *job,
                                    struct error *error)
{
    int64_t now_s;

    TRY(job_check_status(job, STATUS_BIT(JOB_ACCEPTED), "delivered", error));
    TRY(eth_now(node->chain, arena, &now_s, error));
    return job_check_in_time(job, "delivery window", job->state.clock, now_s, error);
}

void calldata_add_delivery(struct recipe *recipe, const struct job *job, struct hash deliverable, const char *uri)
{
    recipe_add_job_call(recipe, job, ESCROW_SUBMIT_WORK, job->state.provider,
                        ABI_TUPLE(recipe->arena, abi_hash(deliverable), abi_text(uri)));
}

static enum status add_delivery(struct stepping *step, struct error *error)
{
    struct field location = field_get(step->query, "deliverable_uri");
    struct hash hash;
    const char *uri;

    TRY(field_hash(field_get(step->query, "deliverable_hash"), &hash, error));
    TRY(field_text(location, &uri, error));
    if (strlen(uri) > BLOB_URI_BYTES_MAX)
        return FAIL_FIELD(location, error, "it is over the limit of %d bytes", BLOB_URI_BYTES_MAX);
    TRY(calldata_check_delivery(step->recipe.node, step->recipe.arena, &step->job, error));
    calldata_add_delivery(&step->recipe, &step->job, hash, uri);
    return OK;
}

static enum status add_vote(struct stepping *step, struct error *error)
{
    static const char *const verdicts[] = {"false", "true", NULL};
    const struct job *job = &step->job;
    struct recipe *recipe = &step->recipe;
    struct hash reasons = {0};
    struct address member;
    size_t approves;

    TRY(field_address(field_get(step->query, "member"), &member, error));
    TRY(field_choice(field_get(step->query, "approve"), verdicts, &approves, error));
    if (field_present(field_get(step->query, "reasons_hash")))
        TRY(field_hash(field_get(step->query, "reasons_hash"), &reasons, error));
    TRY(job_check_voter(job, member, error));
    recipe_add_job_call(recipe, job, ESCROW_CAST_VOTE, member,
                        ABI_TUPLE(recipe->arena, abi_bool(approves == 1), abi_hash(reasons)));
    json_put(
        recipe->reply, "typed_data",
        typed_vote(recipe->arena, recipe->node->network, job->id, approves == 1, job->state.deliverable_hash, reasons));
    return OK;
}

static enum status add_signed_votes(struct stepping *step, struct error *error)
{
    struct recipe *recipe = &step->recipe;
    struct quorum quorum;

    TRY(mailbox_read_quorum(recipe->node->index, recipe->arena, &step->job, clock_now_s(), &quorum, error));
    if (quorum.count == 0)
        return FAIL(error, ERR_CONFLICT, "NO_QUORUM", "the node has no signed votes to send for job %" PRId64 " yet",
                    step->job.id);

    struct abi_value votes = votes_to_abi(recipe->arena, quorum.votes, quorum.count);
    recipe_add_job_call(recipe, &step->job, ESCROW_CAST_VOTES, ANYONE, ABI_TUPLE(recipe->arena, votes));
    return OK;
}

static enum status add_release(struct stepping *step, struct error *error)
{
    TRY(job_check_status(&step->job, STATUS_BIT(JOB_SUBMITTED) | STATUS_BIT(JOB_RESOLVED), "released", error));
    recipe_add_job_call(&step->recipe, &step->job, ESCROW_RELEASE, step->job.terms.client, ABI_NOTHING);
    return OK;
}

static enum status add_cancellation(struct stepping *step, struct error *error)
{
    TRY(job_check_status(&step->job, STATUS_BIT(JOB_OPEN) | STATUS_BIT(JOB_FUNDED), "cancelled", error));
    recipe_add_job_call(&step->recipe, &step->job, ESCROW_CANCEL, step->job.terms.client, ABI_NOTHING);
    return OK;
}

static enum status add_appeal(struct stepping *step, struct error *error)
{
    const struct job *job = &step->job;
    struct recipe *recipe = &step->recipe;
    struct abi_value payment;
    struct amount bond;

    TRY(job_check_status(job, STATUS_BIT(JOB_RESOLVED), "disputed", error));
    TRY(job_check_in_time(job, "dispute window", job->state.clock, step->now_s, error));
    TRY(recipe_add_appeal_bond(recipe, &job->terms, &bond, error));
    TRY(recipe_pay(recipe, step->query, job_loser(job), order_for(job, ESCROW_DISPUTE, job->terms.arbiter, bond),
                   &payment, error));
    recipe_add_job_call(recipe, job, ESCROW_DISPUTE, job_loser(job),
                        ABI_TUPLE(recipe->arena, abi_amount(bond), payment));
    return OK;
}

static enum status read_case(struct stepping *step, struct uma_case *out, struct error *error)
{
    const struct node *node = step->recipe.node;

    return uma_read_case(node->chain, step->recipe.arena, node->network, step->job.id, &step->job.terms, BLOCK_LATEST,
                         out, error);
}

static enum status add_challenge(struct stepping *step, struct error *error)
{
    const struct job *job = &step->job;
    struct recipe *recipe = &step->recipe;
    struct abi_value payment;
    struct uma_case heard;

    TRY(read_case(step, &heard, error));
    TRY(appeal_check_challenger(recipe->node->network, job, &heard, heard.respondent, step->now_s, error));
    json_put(recipe->reply, "appeal_bond",
             json_make(recipe->arena, "s", amount_format(heard.bond, recipe->node->network->token.asset).text));
    TRY(recipe_pay(recipe, step->query, heard.respondent, order_for(job, UMA_CHALLENGE, job->terms.arbiter, heard.bond),
                   &payment, error));
    recipe_add(recipe, UMA_CHALLENGE, heard.respondent,
               uma_challenge_call(recipe->arena, job->id, &job->terms, heard.bond, payment));
    return OK;
}

static enum status add_closing(struct stepping *step, struct error *error)
{
    struct recipe *recipe = &step->recipe;
    struct uma_case heard;

    TRY(read_case(step, &heard, error));
    if (!uma_case_is_open(&heard))
        return FAIL(error, ERR_CONFLICT, "WRONG_STATUS", "job %" PRId64 " has no open case at UMA", step->job.id);
    TRY(appeal_check_case_is_over(recipe->node->chain, recipe->arena, &step->job, &heard, step->now_s, error));
    recipe_add(recipe, step->name, ANYONE, uma_settle_call(recipe->arena, step->job.id, &step->job.terms));
    return OK;
}

static enum status add_due(struct stepping *step, struct error *error)
{
    const struct job *job = &step->job;
    enum job_action action = job_due(job).action;
    struct uma_case heard;

    TRY(job_check_due(job, step->now_s, error));
    if (!text_equal(step->name, "due") && !text_equal(step->name, job_action_name(action)))
        return FAIL(error, ERR_CONFLICT, "WRONG_STATUS", "step: job %" PRId64 " is %s, and is due for %s", job->id,
                    JOB_STATUS_NAMES[job->state.status], job_action_name(action));
    TRY(read_case(step, &heard, error));
    TRY(appeal_check_timeout(step->recipe.node->chain, step->recipe.arena, job, &heard, step->now_s, error));
    recipe_add_job_call(&step->recipe, job, job_action_signature(action), ANYONE, ABI_NOTHING);
    return OK;
}

static const struct step {
    const char *name;
    enum status (*add)(struct stepping *step, struct error *error);
    const char *keys[8];
} STEPS[] = {
    {"accept", add_acceptance, {"step", "provider_address", "commitment"}},
    {"revealAccept", add_reveal, {"step", "provider_address", "salt", PAYMENT_KEYS}},
    {"fund", add_funding, {"step", PAYMENT_KEYS}},
    {"submitWork", add_delivery, {"step", "deliverable_hash", "deliverable_uri"}},
    {"castVote", add_vote, {"step", "member", "approve", "reasons_hash"}},
    {"castVotes", add_signed_votes, {"step"}},
    {"release", add_release, {"step"}},
    {"cancel", add_cancellation, {"step"}},
    {"dispute", add_appeal, {"step", PAYMENT_KEYS}},
    {"challenge", add_challenge, {"step", PAYMENT_KEYS}},
    {"closeCase", add_closing, {"step"}},
    {"due", add_due, {"step"}},
    {"claimRefund", add_due, {"step"}},
    {"reopen", add_due, {"step"}},
    {"forceResolve", add_due, {"step"}},
    {"finalize", add_due, {"step"}},
    {"resolveTimeout", add_due, {"step"}},
};

static enum status read_step(struct field query, const struct step **out, struct error *error)
{
    const char *names[COUNT_OF(STEPS) + 1] = {0};
    size_t index = 0;

    for (size_t i = 0; i < COUNT_OF(STEPS); i++)
        names[i] = STEPS[i].name;
    if (field_present(field_get(query, "step")))
        TRY(field_choice(field_get(query, "step"), names, &index, error));
    *out = &STEPS[index];
    return field_object(query, STEPS[index].keys, error);
}

enum status get_job_calldata(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct stepping stepping = {.recipe = recipe_start(node, request->arena)};
    const struct step *step;
    int64_t id;

    TRY(request_id(request, &id, error));
    TRY(request_query(request, NULL, &stepping.query, error));
    TRY(read_step(stepping.query, &step, error));
    TRY(node_load_live_job(node, request->arena, id, &stepping.job, error));
    TRY(eth_now(node->chain, request->arena, &stepping.now_s, error));
    stepping.name = step->name;
    TRY(step->add(&stepping, error));
    return http_reply_json(request, 200, stepping.recipe.reply);
}

enum status get_withdraw_calldata(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct address contracts[CUSTODIANS_MAX];
    size_t count = network_custodians(node->network, contracts);
    struct recipe recipe = recipe_start(node, request->arena);
    struct address owner;
    struct amount credit;
    struct field query;

    TRY(request_query(request, KEYS("address"), &query, error));
    TRY(field_address(field_get(query, "address"), &owner, error));
    for (size_t i = 0; i < count; i++) {
        TRY(custody_read_credit(node->chain, recipe.arena, contracts[i], owner, &credit, error));
        if (!amount_is_zero(credit))
            recipe_add(&recipe, CUSTODY_WITHDRAW, owner,
                       eth_function(recipe.arena, contracts[i], CUSTODY_WITHDRAW, ABI_NOTHING));
    }
    return http_reply_json(request, 200, recipe.reply);
}
