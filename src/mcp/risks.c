#include "mcp/risks.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "evidence/job_test.h"
#include "market/appeal.h"

struct objections {
    const char *by[LIMIT_COUNT]; /* NULL where the terms pass */
};

static struct trust trust_that_accepts(const struct terms *terms)
{
    return (struct trust){.evaluators = terms->committee.members,
                          .evaluator_count = terms->committee.size,
                          .arbiters = &terms->arbiter,
                          .arbiter_count = 1,
                          .bond_max = terms->bond,
                          .bond_per_reward_max = INT64_MAX,
                          .delivery_window_max_s = INT64_MAX,
                          .payout_wait_max_s = INT64_MAX};
}

/* trust_objection gives only its first, so each limit is put to it alone. */
static struct objections find_objections(const struct call *call, const struct terms *terms)
{
    const struct trust *trust = &call->settings->trust;
    struct trust alone[LIMIT_COUNT];
    struct objections objections;

    for (size_t i = 0; i < LIMIT_COUNT; i++)
        alone[i] = trust_that_accepts(terms);
    if (call->settings->limits[LIMIT_EVALUATORS].is_owners) {
        alone[LIMIT_EVALUATORS].evaluators = trust->evaluators;
        alone[LIMIT_EVALUATORS].evaluator_count = trust->evaluator_count;
    }
    alone[LIMIT_ARBITERS].arbiters = trust->arbiters;
    alone[LIMIT_ARBITERS].arbiter_count = trust->arbiter_count;
    alone[LIMIT_REWARD_MIN].reward_min = trust->reward_min;
    alone[LIMIT_BOND_MAX].bond_max = trust->bond_max;
    alone[LIMIT_BOND_PER_REWARD_MAX].bond_per_reward_max = trust->bond_per_reward_max;
    alone[LIMIT_DELIVERY_WINDOW_MIN].delivery_window_min_s = trust->delivery_window_min_s;
    alone[LIMIT_DELIVERY_WINDOW_MAX].delivery_window_max_s = trust->delivery_window_max_s;
    alone[LIMIT_VOTING_WINDOW_MIN].voting_window_min_s = trust->voting_window_min_s;
    alone[LIMIT_DISPUTE_WINDOW_MIN].dispute_window_min_s = trust->dispute_window_min_s;
    alone[LIMIT_PAYOUT_WAIT_MAX].payout_wait_max_s = trust->payout_wait_max_s;
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        objections.by[i] = trust_objection(call->arena, call->settings->network, &alone[i], terms);
    return objections;
}

static void warn_of_limit(struct arena *arena, struct limit_source limit, const char *objection, json_t *warnings)
{
    if (objection == NULL)
        return;

    const char *warning =
        limit.is_owners
            ? text_format(arena, "You may not bid, as your owner's %s says: \"%s\".", limit.setting, objection)
            : text_format(arena, "Your owner has set no %s, and a careful provider would decline: \"%s\".",
                          limit.setting, objection);
    json_push(warnings, json_make(arena, "s", warning));
}

/* NULL unless the owner has set a limit. */
static const char *object_to_appeal(const struct call *call, const struct terms *terms, struct amount appeal_bond)
{
    const struct mcp_settings *settings = call->settings;

    if (settings->trust.appeal_bond_max == NULL)
        return NULL;
    return trust_appeal_objection(call->arena, settings->network->token.asset, &settings->trust, terms, appeal_bond);
}

void risks_warn(const struct call *call, const struct terms *terms, struct amount appeal_bond, json_t *warnings)
{
    const struct mcp_settings *settings = call->settings;
    bool may_bid = !address_equal(terms->client, call->market.account);
    const struct {
        bool applies;
        const char *text;
    } risks[] = {
        {amount_compare(appeal_bond, terms->reward) > 0, "An appeal would stake more than the reward."},
        {network_is_uma(settings->network, terms->arbiter),
         "An appeal goes to UMA, where it wins unless the other side stakes as much to challenge it. Follow the job "
         "to its end."},
        {!network_is_arbiter(settings->network, terms->arbiter),
         "The arbiter is not one of this network's own, and could overturn any outcome."},
        {may_bid && !settings->limits[LIMIT_EVALUATORS].is_owners,
         "The client chose the committee, which could reject good work. Your owner has named no trusted evaluators."},
        {may_bid && !amount_is_zero(terms->bond) && amount_compare(terms->bond, terms->reward) >= 0,
         "The bond is no less than the reward, and the client gains it if you do not deliver in time."},
    };

    for (size_t i = 0; i < COUNT_OF(risks); i++) {
        if (risks[i].applies)
            json_push(warnings, json_make(call->arena, "s", risks[i].text));
    }
    if (!may_bid)
        return;

    struct objections objections = find_objections(call, terms);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        warn_of_limit(call->arena, settings->limits[i], objections.by[i], warnings);
    warn_of_limit(call->arena, (struct limit_source){"appeal_bond_max", true},
                  object_to_appeal(call, terms, appeal_bond), warnings);
}

static enum status refuse(const char *setting, const char *objection, struct error *error)
{
    return FAIL(error, ERR_DENIED, "OWNER_LIMIT", "the owner's %s says: \"%s\"", setting, objection);
}

enum status risks_check_appeal(const struct call *call, const struct terms *terms, struct error *error)
{
    struct amount bond;

    if (call->settings->trust.appeal_bond_max == NULL)
        return OK;
    TRY(appeal_quote(call->market.chain, call->arena, terms, &bond, error));

    const char *objection = object_to_appeal(call, terms, bond);
    return objection != NULL ? refuse("appeal_bond_max", objection, error) : OK;
}

static enum status check_files(const struct call *call, const struct job *job, struct error *error)
{
    struct spec spec;
    int fd;

    TRY(spec_download(call->market.node, call->arena, job->terms.spec_hash, &spec, error));
    TRY(job_test_check_bid(&call->market, &call->settings->guard, call->arena, &spec, job->id, error));
    if (spec.input_name == NULL)
        return OK;
    TRY(file_create_nameless(call->arena, path_temporary_folder(), &fd, error));
    TRY_IN(blob_download(call->market.node, call->arena, spec.input.hash, fd, error), error, "the input");

    uint64_t size_bytes = (uint64_t)lseek(fd, 0, SEEK_END);
    if (size_bytes == spec.input.size_bytes)
        return OK;
    return FAIL(error, ERR_INPUT, "BAD_SPEC", "the input has %" PRIu64 " bytes, but the specification says %" PRIu64,
                size_bytes, spec.input.size_bytes);
}

enum status risks_check_bid(const struct call *call, const struct job *job, struct error *error)
{
    const struct terms *terms = &job->terms;
    const struct limit_source *limits = call->settings->limits;
    struct objections objections = find_objections(call, terms);

    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        if (limits[i].is_owners && objections.by[i] != NULL)
            return refuse(limits[i].setting, objections.by[i], error);
    }
    TRY(risks_check_appeal(call, terms, error));
    call_tell(call, "Checking that the task and its input can be had.");
    TRY_IN(check_files(call, job, error), error, "this call stakes nothing");
    return OK;
}
