/* Counts feedback once the chain shows its payment.
 *
 * No payment has two names that its payer's side could use. The tokens of a channel, a task or a job leave a contract,
 * which signs no feedback, so they are no transfer of the signer's; and the payer of a task's channel is the vault. */
#include "registry/registry_parts.h"

#include "chain/channel.h"

#include "chain/token.h"
#include "chain/vault.h"
#include "codec/json.h"

#include "chain/chain.h"
#include "registry/feedback.h"

/* What is being looked for. Each finder fills in the rating's payer, amount and block. */
struct inquest {
    const struct registry *registry;
    struct arena *arena;
    struct payment_name name;
    struct address signer;
    int64_t confirmed_block;
    struct rating rating;
};

static enum status not_paid(const struct inquest *inquest, struct error *error)
{
    return FAIL_HINT(error, ERR_INPUT, "NOT_THE_PAYER", "only the payer's side of a payment can rate it",
                     "%s is no payment from %s to %s", inquest->rating.payment, address_format(inquest->signer).text,
                     address_format(inquest->rating.agent).text);
}

static enum status unconfirmed(const struct inquest *inquest, struct error *error)
{
    return FAIL_HINT(error, ERR_CONFLICT, "PAYMENT_UNCONFIRMED", "send the feedback again once it has been",
                     "the chain does not show that %s has been settled and confirmed", inquest->rating.payment);
}

static enum status find_transfer(struct inquest *inquest, struct error *error)
{
    struct rating *rating = &inquest->rating;
    struct receipt receipt;
    enum status status = chain_receipt(inquest->registry->chain, inquest->arena, inquest->name.hash, &receipt, error);

    if (status == ERR_NOT_FOUND || (status == OK && receipt.block > inquest->confirmed_block))
        return unconfirmed(inquest, error);
    TRY(status);
    rating->amount =
        chain_paid_in(inquest->arena, inquest->registry->network, &receipt, inquest->signer, rating->agent);
    rating->block = receipt.block;
    return amount_is_zero(rating->amount) ? not_paid(inquest, error) : OK;
}

static enum status find_channel(struct inquest *inquest, struct error *error)
{
    const struct registry *registry = inquest->registry;
    struct channel_state state;

    TRY(network_require(registry->network, "channel", error));
    TRY(channel_read(registry->chain, inquest->arena, registry->network, inquest->name.hash, inquest->confirmed_block,
                     &state, error));
    if (address_is_zero(state.payer))
        return unconfirmed(inquest, error);
    if (!address_equal(state.payer, inquest->signer) || !address_equal(state.payee, inquest->rating.agent))
        return not_paid(inquest, error);
    inquest->rating.amount = state.settled;
    return amount_is_zero(state.settled) ? unconfirmed(inquest, error) : OK;
}

/* The user is the payer, and the orchestrator that the user chose may speak for them until they do. */
static enum status find_task_line(struct inquest *inquest, struct error *error)
{
    const struct registry *registry = inquest->registry;
    size_t place = (size_t)inquest->name.number;
    struct vault_task task;

    TRY(network_require(registry->network, "vault", error));
    TRY(vault_read_task(registry->chain, inquest->arena, registry->network, inquest->name.hash,
                        inquest->confirmed_block, &task, error));
    if (task.status == VAULT_NONE)
        return unconfirmed(inquest, error);
    if ((!address_equal(task.user, inquest->signer) && !address_equal(task.orchestrator, inquest->signer)) ||
        place >= task.line_count || !address_equal(task.lines[place].payee, inquest->rating.agent))
        return not_paid(inquest, error);
    inquest->rating.payer = task.user;
    if (!address_equal(task.user, inquest->signer))
        inquest->rating.rater = RATER_ORCHESTRATOR;
    inquest->rating.amount = task.lines[place].spent;
    if (!amount_is_zero(inquest->rating.amount))
        return OK;
    return task.status == VAULT_OPEN || task.lines[place].status == LINE_IN_CHANNEL ? unconfirmed(inquest, error)
                                                                                    : not_paid(inquest, error);
}

/* The escrow's outcome has been counted already, and stands. The client adds the stars. */
static enum status find_job(struct inquest *inquest, struct error *error)
{
    const struct registry *registry = inquest->registry;
    struct rating *rating = &inquest->rating;
    struct db_transaction *transaction;
    struct rating outcome;
    bool is_found;

    TRY(db_begin(registry->db, DB_READ, &transaction, error));
    TRY(db_end(transaction, ratings_find(transaction, inquest->arena, rating, &outcome, &is_found, error), error));
    if (!is_found)
        return FAIL_HINT(error, ERR_CONFLICT, "PAYMENT_UNCONFIRMED",
                         "only its client can rate a job, once it is completed or its work is rejected",
                         "the node has seen no end of %s with %s as its client and %s as its provider", rating->payment,
                         address_format(rating->payer).text, address_format(rating->agent).text);
    rating->amount = outcome.amount;
    rating->block = outcome.block;
    rating->is_success = outcome.is_success;
    if (!outcome.is_success)
        rating->stars = 1;
    return OK;
}

static enum status find_payment(struct inquest *inquest, struct error *error)
{
    static enum status (*const finders[])(struct inquest * inquest, struct error * error) = {
        [PAYMENT_TRANSFER] = find_transfer,
        [PAYMENT_CHANNEL] = find_channel,
        [PAYMENT_TASK_LINE] = find_task_line,
        [PAYMENT_JOB] = find_job,
    };
    const struct registry *registry = inquest->registry;
    struct block head;

    TRY(chain_head(registry->chain, inquest->arena, &head, error));
    inquest->rating.block = inquest->confirmed_block = head.number - registry->network->confirmations;
    if (inquest->confirmed_block < registry->network->start_block)
        return unconfirmed(inquest, error);
    TRY(finders[inquest->name.kind](inquest, error));
    if (address_equal(inquest->rating.payer, inquest->rating.agent) ||
        address_equal(inquest->signer, inquest->rating.agent))
        return FAIL(error, ERR_INPUT, "OWN_FEEDBACK", "an agent cannot rate itself");
    return OK;
}

static enum status count_and_read(struct db_transaction *transaction, struct arena *arena, const struct rating *rating,
                                  struct standing *out, struct error *error)
{
    TRY(ratings_add(transaction, arena, rating, error));
    return ratings_read_standing(transaction, arena, rating->agent, out, error);
}

enum status registry_take_feedback(struct registry *registry, struct field body, json_t **out, struct error *error)
{
    struct arena *arena = body.arena;
    struct inquest inquest = {.registry = registry, .arena = arena};
    struct buffer text = {.arena = arena};
    struct db_transaction *transaction;
    struct feedback feedback;
    struct standing standing;

    TRY(feedback_read(body, registry->network, &feedback, error));
    TRY(payment_name_parse(arena, feedback.payment, &inquest.name, error));
    inquest.signer = feedback.signer;
    inquest.rating = (struct rating){.payment = payment_name_format(arena, inquest.name),
                                     .agent = feedback.agent,
                                     .payer = feedback.signer,
                                     .is_success = feedback.is_success,
                                     .stars = feedback.rating,
                                     .latency_ms = feedback.latency_ms,
                                     .rater = RATER_PAYER};
    TRY(find_payment(&inquest, error));
    TRY(db_begin(registry->db, DB_WRITE, &transaction, error));
    TRY(db_end(transaction, count_and_read(transaction, arena, &inquest.rating, &standing, error), error));
    TRY(registry_refresh(registry, error));
    standing_write(&text, &standing, registry->network->token.asset);
    return json_parse(arena, buffer_bytes(&text), out, error);
}
