#include "market/appeal.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "market/payment.h"

/* Anyone can name any contract as an arbiter, so its nonsense is an answer too. */
enum status appeal_quote(struct rpc chain, struct arena *arena, const struct terms *terms, struct amount *out,
                         struct error *error)
{
    enum status status = arbiter_read_appeal_bond(chain, arena, terms, out, error);

    if (status != ERR_REVERTED && status != ERR_INPUT && !(status == ERR_REMOTE && error_is(error, "BAD_REPLY")))
        return status;
    return FAIL(error, ERR_CONFLICT, "NO_APPEALS", "the arbiter %s can hear no appeal: %s",
                address_format(terms->arbiter).text, error->detail);
}

const char *appeal_describe_cost(struct arena *arena, const struct network *network, const struct terms *terms,
                                 struct amount bond)
{
    struct amount_text cost = amount_describe(bond, network->token.asset);
    const char *challenge = network_is_uma(network, terms->arbiter)
                                ? " An appeal to UMA wins unless the other side stakes as much to challenge it."
                                : "";

    if (amount_compare(bond, terms->reward) <= 0)
        return text_format(arena, "An appeal would take a bond of %s.%s", cost.text, challenge);
    return text_format(arena, "warning: an appeal would take a bond of %s, which is more than the reward of %s.%s",
                       cost.text, amount_describe(terms->reward, network->token.asset).text, challenge);
}

static json_t *case_to_json(struct arena *arena, struct asset asset, const struct uma_case *heard)
{
    struct address_text challenger = address_format(heard->challenger);

    return json_make(arena, "{ss ss ss ss ss ss? ss ss}", "stage", STAGE_NAMES[heard->stage], "assertion_id",
                     hash_format(heard->assertion_id).text, "asks_for",
                     RULING_NAMES[heard->pay_provider ? RULING_PAY_PROVIDER : RULING_REFUND_CLIENT], "appellant",
                     address_format(heard->appellant).text, "respondent", address_format(heard->respondent).text,
                     "challenger", address_is_zero(heard->challenger) ? NULL : challenger.text, "bond",
                     amount_format(heard->bond, asset).text, "challenge_ends_at",
                     time_format(heard->challenge_by_s).text);
}

enum status appeal_add_to_json(struct rpc chain, struct arena *arena, const struct network *network,
                               const struct job *job, json_t *json, struct error *error)
{
    struct asset asset = network->token.asset;
    struct uma_case heard;

    TRY(uma_read_case(chain, arena, network, job->id, &job->terms, BLOCK_LATEST, &heard, error));
    json_put(json, "uma_case", heard.stage == STAGE_NONE ? json_null() : case_to_json(arena, asset, &heard));

    /* UMA's price can move, but a challenge costs what the appeal did. */
    struct amount bond = heard.bond;
    enum status status = heard.stage == STAGE_NONE ? appeal_quote(chain, arena, &job->terms, &bond, error) : OK;

    json_put(json, "appeal_bond", status == OK ? json_make(arena, "s", amount_format(bond, asset).text) : json_null());
    return status == ERR_CONFLICT ? OK : status;
}

/* The two requests that a challenge makes of the wallet. No policy looks at a job's id, or at a payment's nonce. */
static enum status check_pact_allows_challenge(const struct market *market, struct arena *arena,
                                               const struct terms *terms, struct amount bond, struct error *error)
{
    struct token_authorization authorization = {.from = market->account, .to = terms->arbiter, .value = bond};
    json_t *typed_data = typed_authorization(arena, market->network, TYPED_RECEIVE_AUTHORIZATION, &authorization);
    struct abi_value payment = payment_to_abi(arena, &(struct payment){0});

    TRY(wallet_client_check_sign(market->wallet, arena, market->account, typed_data, error));
    return wallet_client_check_send(market->wallet, arena, market->account,
                                    uma_challenge_call(arena, 0, terms, bond, payment), error);
}

enum status market_check_can_challenge(const struct market *market, struct arena *arena, const struct terms *terms,
                                       struct error *error)
{
    struct amount stake = address_equal(terms->client, market->account) ? terms_deposit(terms) : terms->bond;
    const char *purpose = "this job and a challenge at UMA";
    struct amount needed;
    struct amount bond;

    if (!network_is_uma(market->network, terms->arbiter))
        return OK;
    TRY(appeal_quote(market->chain, arena, terms, &bond, error));
    if (!amount_add(stake, bond, &needed))
        return FAIL(error, ERR_CONFLICT, "NO_APPEALS", "UMA's bond is more than anyone could pay");
    TRY(market_check_funds(market, arena, needed, purpose, error));
    TRY_IN(check_pact_allows_challenge(market, arena, terms, bond, error), error,
           "an appeal to UMA could not be challenged");
    return wallet_client_check_budget(market->wallet, arena, market->network->token.asset, needed, purpose, error);
}

enum status market_dispute(const struct market *market, struct arena *arena, struct job *job, struct error *error)
{
    struct payment_order order = {.signature = ESCROW_DISPUTE,
                                  .job_id = job->id,
                                  .terms_hash = job->state.terms_hash,
                                  .payee = job->terms.arbiter};
    int64_t now_s;

    TRY(job_check_status(job, STATUS_BIT(JOB_RESOLVED), "disputed", error));
    TRY(job_check_party(job, job_loser(job), "losing side", market->account, error));
    TRY(eth_now(market->chain, arena, &now_s, error));
    TRY(job_check_in_time(job, "dispute window", job->state.clock, now_s, error));
    TRY(appeal_quote(market->chain, arena, &job->terms, &order.amount, error));
    TRY(market_check_funds(market, arena, order.amount, "the appeal bond", error));
    return market_act_paying(market, arena, job, order, abi_amount(order.amount), error);
}

static enum status call_arbiter(const struct market *market, struct arena *arena, struct job *job, const char *step,
                                struct contract_call call, struct error *error)
{
    struct receipt receipt;

    TRY_IN(market_transact(market, arena, call, &receipt, error), error, "%s", step);
    market_note_step(market, arena, job, step, &receipt);
    return market_refresh(market, arena, job, error);
}

enum status appeal_check_challenger(const struct network *network, const struct job *job, const struct uma_case *heard,
                                    struct address challenger, int64_t now_s, struct error *error)
{
    TRY(job_check_status(job, STATUS_BIT(JOB_DISPUTED), "challenged", error));
    if (!network_is_uma(network, job->terms.arbiter))
        return FAIL(error, ERR_CONFLICT, "WRONG_ARBITER",
                    "only an appeal to the network's uma_arbiter can be challenged, and job %" PRId64 " went to %s",
                    job->id, network_name(network, job->terms.arbiter).text);
    TRY(job_check_party(job, heard->respondent, "winning side", challenger, error));
    if (!address_is_zero(heard->challenger))
        return FAIL(error, ERR_CONFLICT, "ALREADY_CHALLENGED", "%s has already challenged the appeal of job %" PRId64,
                    address_format(heard->challenger).text, job->id);
    return job_check_in_time(job, "challenge window", heard->challenge_by_s, now_s, error);
}

enum status market_challenge(const struct market *market, struct arena *arena, struct job *job, struct error *error)
{
    struct abi_value payment;
    struct uma_case heard;
    struct ticket ticket;
    int64_t now_s;

    TRY(uma_read_case(market->chain, arena, market->network, job->id, &job->terms, BLOCK_LATEST, &heard, error));
    TRY(eth_now(market->chain, arena, &now_s, error));
    TRY(appeal_check_challenger(market->network, job, &heard, market->account, now_s, error));
    TRY(market_check_funds(market, arena, heard.bond, "the challenge's bond", error));

    struct payment_order order = {.signature = UMA_CHALLENGE,
                                  .job_id = job->id,
                                  .terms_hash = job->state.terms_hash,
                                  .payee = job->terms.arbiter,
                                  .amount = heard.bond};
    TRY(ticket_start(market, arena, order, &ticket, &payment, error));
    enum status status = call_arbiter(market, arena, job, "challenge",
                                      uma_challenge_call(arena, job->id, &job->terms, heard.bond, payment), error);
    return ticket_finish(arena, &ticket, status, error);
}

enum status market_rule(const struct market *market, struct arena *arena, struct job *job, bool pay_provider,
                        struct error *error)
{
    struct abi_value arguments = ABI_TUPLE(arena, abi_integer(job->id), abi_bool(pay_provider));
    int64_t now_s;

    TRY(job_check_status(job, STATUS_BIT(JOB_DISPUTED), "ruled on", error));
    if (network_is_uma(market->network, job->terms.arbiter))
        return FAIL(error, ERR_CONFLICT, "WRONG_ARBITER", "job %" PRId64 " went to UMA, which has no panel", job->id);
    TRY(eth_now(market->chain, arena, &now_s, error));
    TRY(job_check_in_time(job, "arbiter's window", job->state.clock, now_s, error));
    return call_arbiter(market, arena, job, "rule", eth_function(arena, job->terms.arbiter, PANEL_RULE, arguments),
                        error);
}

enum status appeal_check_case_is_over(struct rpc chain, struct arena *arena, const struct job *job,
                                      const struct uma_case *heard, int64_t now_s, struct error *error)
{
    bool can_settle;

    TRY(uma_read_can_settle(chain, arena, job->id, &job->terms, &can_settle, error));
    if (can_settle)
        return OK;
    if (heard->stage == STAGE_CLAIMED && now_s <= heard->challenge_by_s)
        return FAIL(error, ERR_CONFLICT, "TOO_EARLY", "the appeal of job %" PRId64 " can be challenged for %s more",
                    job->id, duration_format(heard->challenge_by_s + 1 - now_s).text);
    return FAIL_HINT(error, ERR_CONFLICT, "TOO_EARLY", "a vote takes days, and a watcher settles it once it is over",
                     "UMA's oracle cannot settle the appeal of job %" PRId64 " yet", job->id);
}

enum status appeal_check_timeout(struct rpc chain, struct arena *arena, const struct job *job,
                                 const struct uma_case *heard, int64_t now_s, struct error *error)
{
    if (!uma_case_is_open(heard) || job->state.status != JOB_DISPUTED || now_s > job->state.clock + CASE_OVERTIME_S)
        return OK;
    return appeal_check_case_is_over(chain, arena, job, heard, now_s, error);
}

enum status market_close_case(const struct market *market, struct arena *arena, struct job *job,
                              const struct uma_case *heard, int64_t now_s, struct error *error)
{
    if (job->state.status == JOB_DISPUTED && now_s > job->state.clock)
        return appeal_check_timeout(market->chain, arena, job, heard, now_s, error);
    TRY(appeal_check_case_is_over(market->chain, arena, job, heard, now_s, error));
    return call_arbiter(market, arena, job, "closeCase", uma_settle_call(arena, job->id, &job->terms), error);
}
