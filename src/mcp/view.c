#include "mcp/view.h"

#include "base/clock.h"
#include "codec/json.h"
#include "codec/times.h"
#include "market/appeal.h"
#include "market/job_json.h"
#include "market/job_record.h"
#include "market/mailbox.h"
#include "market/spec.h"
#include "mcp/fence.h"
#include "mcp/risks.h"

enum { SHOWN_REASONS_BYTES_MAX = 2000, SHOWN_NAME_BYTES_MAX = 200, SHOWN_DECLINES_MAX = 8 };

static const struct property INPUT[] = {
    {.name = "name", TEXT, REQUIRED, "Untrusted."},
    {.name = "size_bytes", INTEGER, REQUIRED},
    {0},
};

static const struct property VOTE[] = {
    {.name = "member", TEXT, REQUIRED},
    {.name = "approve", BOOLEAN, REQUIRED},
    {.name = "reasons", TEXT, OPTIONAL, "Untrusted."},
    {0},
};

static const struct property DECLINE[] = {
    {.name = "provider", TEXT, REQUIRED},
    {.name = "reason", TEXT, REQUIRED, "Untrusted."},
    {0},
};

static const struct property PAYOUT[] = {
    {.name = "to", TEXT, REQUIRED},
    {.name = "amount", TEXT, REQUIRED},
    {.name = "reason", TEXT, REQUIRED},
    {0},
};

static const struct property TRANSACTION[] = {
    {.name = "step", TEXT, REQUIRED},
    {.name = "hash", TEXT, REQUIRED},
    {.name = "block", INTEGER, REQUIRED},
    {0},
};

static const struct property UMA_CASE[] = {
    {.name = "stage", TEXT, REQUIRED, "Claimed, Challenged, Upheld or Dismissed."},
    {.name = "asks_for", TEXT, REQUIRED},
    {.name = "appellant", TEXT, REQUIRED},
    {.name = "challenger", TEXT, OPTIONAL},
    {.name = "challenge_ends_at", TEXT, REQUIRED},
    {0},
};

const struct property JOB_PROPERTIES[] = {
    {.name = "job_id", INTEGER, REQUIRED},
    {.name = "status", TEXT, REQUIRED, "Funded means open for bids. The last three are final.", JOB_STATUS_NAMES + 1},
    {.name = "next", TEXT, REQUIRED, "What you can do now."},
    {.name = "warnings", TEXT_LIST, REQUIRED},
    {.name = "already_posted",
     BOOLEAN,
     OPTIONAL,
     "From post_job: an earlier call posted it, and this one paid nothing."},
    {.name = "client", TEXT, REQUIRED},
    {.name = "provider", TEXT, OPTIONAL},
    {.name = "symbol", TEXT, REQUIRED, "The token that the amounts are in."},
    {.name = "reward", TEXT, REQUIRED, "For the provider."},
    {.name = "fee", TEXT, REQUIRED, "For the committee."},
    {.name = "bond", TEXT, REQUIRED, "What the provider stakes, and loses if it does not deliver in time."},
    {.name = "appeal_bond",
     TEXT,
     OPTIONAL,
     "What the losing side must stake to appeal, and at UMA the other side to challenge."},
    {.name = "arbiter", TEXT, REQUIRED},
    {.name = "committee", TEXT_LIST, REQUIRED},
    {.name = "quorum", INTEGER, REQUIRED},
    {.name = "delivery_window", TEXT, REQUIRED},
    {.name = "voting_window", TEXT, REQUIRED},
    {.name = "dispute_window", TEXT, REQUIRED},
    {.name = "window_ends_at", TEXT, OPTIONAL, "When the present stage runs out."},
    {.name = "time_left", TEXT, OPTIONAL, "Until then."},
    {.name = "outcome", TEXT, OPTIONAL, "The committee's.", OUTCOME_NAMES + 1},
    {.name = "ruling", TEXT, OPTIONAL, "The arbiter's.", RULING_NAMES + 1},
    {.name = "uma_case", OBJECT, OPTIONAL, "An appeal to UMA's oracle.", NULL, UMA_CASE},
    {.name = "deliverable_hash", TEXT, OPTIONAL},
    {.name = "kind", TEXT, OPTIONAL, "Untrusted."},
    {.name = "task", TEXT, OPTIONAL, "Untrusted. If it is cut, get_specification has it all."},
    {.name = "criteria", TEXT, OPTIONAL, "Untrusted. What the committee is to check."},
    {.name = "holdout",
     TEXT,
     OPTIONAL,
     "If it is there, a test on secret data decides the job, and no opinion. get_specification has its rule."},
    {.name = "input", OBJECT, OPTIONAL, "A file that get_input fetches.", NULL, INPUT},
    {.name = "votes", OBJECT_LIST, OPTIONAL, NULL, NULL, VOTE},
    {.name = "declines", OBJECT_LIST, OPTIONAL, "Providers who will not bid, on the node's word alone.", NULL, DECLINE},
    {.name = "payouts", OBJECT_LIST, OPTIONAL, NULL, NULL, PAYOUT},
    {.name = "transactions", OBJECT_LIST, OPTIONAL, NULL, NULL, TRANSACTION},
    {0},
};

static void put_text(struct arena *arena, json_t *view, const char *key, const char *text)
{
    json_put(view, key, json_make(arena, "s", text));
}

static void warn(struct arena *arena, json_t *view, const char *warning)
{
    json_push(json_object_get(view, "warnings"), json_make(arena, "s", warning));
}

static void add_terms(const struct call *call, const struct job *job, int64_t now_s, json_t *view)
{
    static const char *const common[] = {"client", "provider",       "symbol",  "reward", "fee",
                                         "bond",   "window_ends_at", "outcome", "ruling", "deliverable_hash"};
    struct arena *arena = call->arena;
    json_t *plain = job_to_json(arena, call->market.network->token.asset, job);
    json_t *terms = json_object_get(plain, "terms");

    for (size_t i = 0; i < COUNT_OF(common); i++) {
        if (json_is_string(json_object_get(plain, common[i])))
            json_put(view, common[i], json_object_get(plain, common[i]));
    }
    if (json_object_get(view, "window_ends_at") != NULL)
        put_text(arena, view, "time_left", duration_format(job_due(job).from_s - 1 - now_s).text);
    json_put(view, "arbiter", json_object_get(terms, "arbiter"));
    json_put(view, "committee", json_object_get(terms, "committee"));
    json_put(view, "quorum", json_object_get(terms, "quorum"));
    put_text(arena, view, "delivery_window", duration_format(job->terms.delivery_window_s).text);
    put_text(arena, view, "voting_window", duration_format(job->terms.voting_window_s).text);
    put_text(arena, view, "dispute_window", duration_format(job->terms.dispute_window_s).text);
}

static void add_appeal(const struct call *call, const struct job *job, json_t *view)
{
    const struct network *network = call->market.network;
    struct arena *arena = call->arena;
    struct field appeal = field_root(arena, json_make(arena, "{}"), "");
    json_t *shown_case = json_make(arena, "{}");
    struct amount bond = AMOUNT_ZERO;
    struct error unused;

    if (appeal_add_to_json(call->market.chain, arena, network, job, appeal.value, &unused) == OK &&
        field_amount(field_get(appeal, "appeal_bond"), network->token.asset, &bond, &unused) == OK)
        json_put(view, "appeal_bond", field_get(appeal, "appeal_bond").value);
    else if (job->state.status < JOB_COMPLETED)
        warn(arena, view, "No price for an appeal can be had from the arbiter, so there may be no way to make one.");
    for (const struct property *member = UMA_CASE; member->name != NULL; member++) {
        struct field value = field_get(field_get(appeal, "uma_case"), member->name);

        if (field_present(value))
            json_put(shown_case, member->name, value.value);
    }
    if (json_object_size(shown_case) > 0)
        json_put(view, "uma_case", shown_case);
    if (job->state.status == JOB_FUNDED)
        risks_warn(call, &job->terms, bond, json_object_get(view, "warnings"));
}

static void add_spec(const struct call *call, const struct job *job, size_t bytes_max, json_t *view)
{
    struct arena *arena = call->arena;
    struct error unused;
    struct spec spec;

    if (spec_download(call->market.node, arena, job->terms.spec_hash, &spec, &unused) != OK) {
        warn(arena, view, "The task cannot be had or read, so do not bid or vote. get_specification may say why.");
        return;
    }
    json_put(view, "kind", fence(arena, spec.kind));
    json_put(view, "task", fence_start(arena, spec.task, bytes_max));
    if (spec.criteria[0] != '\0')
        json_put(view, "criteria", fence_start(arena, spec.criteria, bytes_max));
    if (spec.evidence != NULL)
        json_put(view, "holdout", fence_start(arena, json_compact(arena, spec.evidence), SHOWN_NAME_BYTES_MAX));
    if (spec.input_name != NULL)
        json_put(view, "input",
                 json_make(arena, "{sO sI}", "name", fence_start(arena, spec.input_name, SHOWN_NAME_BYTES_MAX),
                           "size_bytes", (json_int_t)spec.input.size_bytes));
}

static const char *find_reasons(const struct call *call, struct field history, const json_t *member)
{
    struct field votes = field_get(history, "votes");

    for (size_t i = 0; i < json_array_size(votes.value); i++) {
        if (json_equal(field_get(field_at(votes, i), "member").value, member))
            return market_read_reasons(&call->market, field_at(votes, i));
    }
    return NULL;
}

/* From the escrow's own tally, so that the node cannot leave one out. With no `history` there are no reasons. */
static json_t *list_votes(const struct call *call, const struct job *job, struct field history)
{
    struct arena *arena = call->arena;
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < job->terms.committee.size; i++) {
        if (!job_has_vote_of(job, job->terms.committee.members[i]))
            continue;

        json_t *member = json_make(arena, "s", address_format(job->terms.committee.members[i]).text);
        const char *reasons = find_reasons(call, history, member);

        json_push(list,
                  json_make(arena, "{sO sb sO*}", "member", member, "approve", (job->state.approvals >> i & 1) != 0,
                            "reasons", reasons != NULL ? fence_start(arena, reasons, SHOWN_REASONS_BYTES_MAX) : NULL));
    }
    return list;
}

static json_t *list_declines(struct field declines)
{
    struct arena *arena = declines.arena;
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < json_array_size(declines.value) && i < SHOWN_DECLINES_MAX; i++) {
        struct address provider;
        struct error unused;
        const char *reason;

        if (field_address(field_get(field_at(declines, i), "provider"), &provider, &unused) == OK &&
            field_text(field_get(field_at(declines, i), "reason"), &reason, &unused) == OK)
            json_push(list, json_make(arena, "{ss sO}", "provider", address_format(provider).text, "reason",
                                      fence_start(arena, reason, DECLINE_REASON_BYTES_MAX)));
    }
    return list;
}

static void add_history(const struct call *call, const struct job *job, bool with_reasons, json_t *view)
{
    struct job checked = *job;
    bool is_whole = false;
    struct error unused;
    bool is_checked = market_check_history(&call->market, call->arena, &checked, &is_whole, &unused) == OK;
    struct field history = field_root(call->arena, is_checked && with_reasons ? checked.history : NULL, "");

    json_put(view, "votes", list_votes(call, job, history));
    if (with_reasons)
        json_put(view, "declines", list_declines(field_get(history, "declines")));
    if (is_checked) {
        json_put(view, "payouts", json_object_get(checked.history, "payouts"));
        json_put(view, "transactions", json_object_get(checked.history, "transactions"));
    }
    if (is_checked && json_array_size(json_object_get(checked.history, "credits")) > 0)
        warn(call->arena, view, "The token refused a payout. Its payee can collect it with `tallyrod job withdraw`.");
    if (!is_whole)
        warn(call->arena, view, "Some transactions and payouts are not listed, as the node has not given them.");
}

json_t *view_job(const struct call *call, const struct job *job, unsigned parts, int64_t now_s)
{
    json_t *view = json_make(
        call->arena, "{sI ss ss s[]}", "job_id", (json_int_t)job->id, "status", JOB_STATUS_NAMES[job->state.status],
        "next", advice_next(job, call->market.account, advice_find_openings(&call->market, call->arena, job, now_s)),
        "warnings");

    add_terms(call, job, now_s, view);
    add_appeal(call, job, view);
    if (parts & (VIEW_EXCERPT | VIEW_SPEC))
        add_spec(call, job, parts & VIEW_SPEC ? INLINE_BYTES_MAX : EXCERPT_BYTES_MAX, view);
    if (parts & VIEW_HISTORY)
        add_history(call, job, (parts & VIEW_REASONS) != 0, view);
    return view;
}

json_t *view_job_now(const struct call *call, const struct job *job, unsigned parts)
{
    struct error unused;
    int64_t now_s;

    if (eth_now(call->market.chain, call->arena, &now_s, &unused) != OK)
        now_s = clock_now_s();
    return view_job(call, job, parts, now_s);
}
