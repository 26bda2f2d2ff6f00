/* The tools about the agent's own standing: my_wallet and onboard. */
#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chain.h"
#include "chain/token.h"
#include "codec/json.h"
#include "market/post_once.h"
#include "mcp/permission.h"
#include "mcp/token.h"
#include "mcp/tool.h"
#include "wallet/onboarding.h"

enum { RECENT_JOBS_MAX = 32, APPROVAL_POLL_MS = 500 };

static const struct property PACT[] = {
    {.name = "id", TEXT, REQUIRED},
    {.name = "name", TEXT, REQUIRED},
    {.name = "status", TEXT, REQUIRED, "active, expired or revoked."},
    {.name = "expires_at", TEXT, REQUIRED},
    {.name = "left", TEXT, REQUIRED, "What it may still spend."},
    {.name = "allows", TEXT_LIST, REQUIRED},
    {0},
};

static const struct property OWN_JOB[] = {
    {.name = "job_id", INTEGER, REQUIRED},
    {.name = "status", TEXT, REQUIRED},
    {.name = "is_provider", BOOLEAN, REQUIRED, "Whether this account holds it."},
    {0},
};

static const struct property STANDING[] = {
    {.name = "next", TEXT, REQUIRED, "What you can do now."},
    {.name = "chain_id", INTEGER, REQUIRED},
    {.name = "symbol", TEXT, REQUIRED},
    {.name = "files_folder", TEXT, OPTIONAL, "The only folder that tools read and write files in."},
    {.name = "pact", OBJECT, OPTIONAL, "The limits that the owner set.", NULL, PACT},
    {.name = "address", TEXT, OPTIONAL},
    {.name = "balance", TEXT, OPTIONAL, "Of the token."},
    {.name = "gas_balance", TEXT, OPTIONAL, "In ETH."},
    {.name = "jobs", OBJECT_LIST, OPTIONAL, "Unfinished ones among the last 32 posted or bid for here.", NULL, OWN_JOB},
    {.name = "undecided_posts", INTEGER, OPTIONAL, "Calls of post_job that have made no job so far, but still could."},
    {0},
};

/* The field is missing if this server has no Pact. */
static enum status read_pact(const struct call *call, struct arena *arena, struct field *out, struct error *error)
{
    struct wallet_client wallet = {.http = call->settings->http, .url = call->settings->wallet_url};
    enum status status = token_find(call->settings, arena, &wallet.token, error);

    if (status == OK)
        status = wallet_client_call(wallet, arena, "tallyrod_getPact", NULL, out, error);
    if (status == OK || !(error_is(error, "NO_PACT") || error_is(error, "UNKNOWN_PACT_TOKEN")))
        return status;
    *out = field_root(arena, NULL, "");
    return OK;
}

static bool says(struct field object, const char *key, const char *text)
{
    return json_equal(field_get(object, key).value, json_make(object.arena, "s", text));
}

static enum status add_jobs(const struct call *call, json_t *standing, struct error *error)
{
    const struct market *market = &call->market;
    json_t *jobs = json_make(call->arena, "[]");
    struct journal journal;
    struct db_rows ids;
    int64_t undecided;

    TRY(call_open_journal(call, &journal, error));
    TRY(market_trace_posts(market, journal, call->arena, &undecided, error));
    TRY(journal_list_jobs(journal, call->arena, RECENT_JOBS_MAX, &ids, error));
    for (size_t i = 0; i < ids.count; i++) {
        int64_t id = ids.at[i][0].integer;
        struct job_state state;

        TRY(escrow_read_job(market->chain, call->arena, market->network->escrow, id, &state, error));
        if (state.status != JOB_NONE && state.status < JOB_COMPLETED)
            json_push(jobs, json_make(call->arena, "{sI ss sb}", "job_id", (json_int_t)id, "status",
                                      JOB_STATUS_NAMES[state.status], "is_provider",
                                      address_equal(state.provider, market->account)));
    }
    json_put(standing, "jobs", jobs);
    json_put(standing, "undecided_posts", json_make(call->arena, "I", (json_int_t)undecided));
    return OK;
}

static enum status add_account(struct call *call, struct field pact, json_t *standing, struct error *error)
{
    const struct token *token = &call->settings->network->token;
    struct market *market = &call->market;
    struct arena *arena = call->arena;
    json_t *summary = json_make(arena, "{}");
    struct amount balance;
    struct amount gas;

    for (const struct property *member = PACT; member->name != NULL; member++) {
        TRY(field_expect(field_get(pact, member->name), true, "part of a Pact", error));
        json_put(summary, member->name, field_get(pact, member->name).value);
    }
    /* The account is taken from the Pact, since one that has ended cannot join. */
    TRY(call_connect(call, error));
    TRY(field_address_on(market->network->family, field_get(pact, "address"), &market->account, error));
    TRY(chain_or_nothing(chain_token_balance(market->chain, arena, token, market->account, &balance, error), &balance,
                         error));
    TRY(chain_or_nothing(chain_native_balance(market->chain, arena, market->account, &gas, error), &gas, error));
    json_put(standing, "pact", summary);
    json_put(standing, "address", json_make(arena, "s", address_format(market->account).text));
    json_put(standing, "balance", json_make(arena, "s", amount_format(balance, token->asset).text));
    json_put(standing, "gas_balance",
             json_make(arena, "s", amount_format(gas, family_coin(market->network->family)).text));
    return add_jobs(call, standing, error);
}

static enum status my_wallet(struct call *call, json_t **out, struct error *error)
{
    const struct mcp_settings *settings = call->settings;
    struct field pact;

    TRY(read_pact(call, call->arena, &pact, error));
    const char *next = says(pact, "status", "active")
                           ? "You can act within this Pact. Only the owner can widen or extend it."
                           : "You can read jobs, but have no live Pact to act under. onboard asks the owner for one.";

    *out = json_make(call->arena, "{ss sI ss ss*}", "next", next, "chain_id", (json_int_t)settings->network->chain_id,
                     "symbol", settings->network->token.asset.symbol, "files_folder", settings->files.folder);
    return field_present(pact) ? add_account(call, pact, *out, error) : OK;
}

const struct tool TOOL_MY_WALLET = {
    .name = "my_wallet",
    .title = "Show my wallet",
    .description = "Gives your account's address and balances, what its Pact allows and has left, and your unfinished "
                   "jobs. Call it first, and after any call that was cancelled or timed out.",
    .effect = READS,
    .arguments = (const struct property[]){{0}},
    .results = STANDING,
    .run = my_wallet,
};

static enum status read_proposal(const struct call *call, json_t **out, struct error *error)
{
    const char *gas_budget = "0.01";
    const char *lifetime = "7d";
    const char *account = NULL;
    struct amount budget;
    const char *purpose;
    size_t role;

    TRY(field_choice(call_argument(call, "role"), ONBOARDING_ROLES, &role, error));
    TRY(field_amount(call_argument(call, "budget"), call->settings->network->token.asset, &budget, error));
    TRY(field_text(call_argument(call, "purpose"), &purpose, error));
    TRY(call_text(call, "gas_budget", &gas_budget, error));
    TRY(call_text(call, "expires_in", &lifetime, error));
    TRY(call_text(call, "account", &account, error));
    *out = json_make(call->arena, "{ss ss ss ss ss ss ss*}", "role", ONBOARDING_ROLES[role], "name",
                     text_format(call->arena, "mcp-%s", call->settings->profile), "purpose", purpose, "budget",
                     amount_format(budget, call->settings->network->token.asset).text, "gas_budget", gas_budget,
                     "expires_in", lifetime, "account", account);
    return OK;
}

static enum status explain_hold(const struct call *call, struct field hold, struct error *error)
{
    enum status status = says(hold, "status", HOLD_PENDING) ? ERR_PENDING : ERR_DENIED;
    const char *description;
    const char *id;

    TRY(field_text(field_get(hold, "id"), &id, error));
    TRY(field_text(field_get(hold, "description"), &description, error));
    if (status == ERR_PENDING) {
        error_set(error, status, "PENDING_APPROVAL", "request %s waits for the owner's approval: %s", id, description);
    } else {
        TRY(token_abandon(call->settings, hold.arena, error));
        error_set(error, status, "REQUEST_REJECTED", "request %s %s: %s", id,
                  says(hold, "status", HOLD_LAPSED) ? "lapsed unanswered" : "was turned down by the owner",
                  description);
    }
    text_copy(error->subject, sizeof error->subject, id);
    return status;
}

static enum status check_match(const struct call *call, struct field pact, const json_t *proposal, struct error *error)
{
    static const struct {
        const char *role;
        const char *function;
    } duties[] = {{"client", "postJob"}, {"provider", "revealAccept"}, {"evaluator", "castVote"}};
    const char *role = json_string_value(json_object_get(proposal, "role"));
    const char *account = json_string_value(json_object_get(proposal, "account"));

    if (account != NULL && !says(pact, "account", account))
        return FAIL(error, ERR_CONFLICT, "PACT_MISMATCH",
                    "nothing is granted: this server has a live Pact on another account");
    for (size_t i = 0; i < COUNT_OF(duties); i++) {
        if (text_equal(role, duties[i].role) &&
            !permission_covers(pact, call->settings->network->escrow, duties[i].function))
            return FAIL(error, ERR_CONFLICT, "PACT_MISMATCH",
                        "nothing is granted: this server has a live Pact, which does not let it act as %s", role);
    }
    return OK;
}

/* OK once there is a live Pact for what was proposed. */
static enum status ask(const struct call *call, struct arena *arena, json_t *proposal, struct error *error)
{
    struct wallet_client wallet = {.http = call->settings->http, .url = call->settings->wallet_url};
    struct hash token_hash;
    struct field pact;
    json_t *reply;

    TRY(read_pact(call, arena, &pact, error));
    if (says(pact, "status", "active"))
        return check_match(call, pact, proposal, error);
    TRY(token_propose(call->settings, arena, &token_hash, error));
    json_put(proposal, "token_hash", json_make(arena, "s", hash_format(token_hash).text));
    TRY(wallet_client_request(wallet, arena, "POST", "/onboarding", proposal, &reply, error));

    struct field hold = field_root(arena, reply, "");
    if (!says(hold, "status", HOLD_COLLECTED))
        return explain_hold(call, hold, error);
    TRY(read_pact(call, arena, &pact, error));
    return check_match(call, pact, proposal, error);
}

static enum status onboard(struct call *call, json_t **out, struct error *error)
{
    int64_t started_ms = clock_monotonic_ms();
    int64_t wait_s = 0;
    json_t *proposal;

    TRY(read_proposal(call, &proposal, error));
    TRY(call_integer(call, "wait_s", 0, WAIT_S_MAX, &wait_s, error));
    for (;;) {
        struct arena scratch = {0};
        enum status status = ask(call, &scratch, proposal, error);

        arena_reset(&scratch);
        if (status == OK)
            return my_wallet(call, out, error);
        if (status != ERR_PENDING || clock_monotonic_ms() - started_ms >= 1000 * wait_s)
            return status;
        call_tell(call, "Waiting for the owner, who can see the request with `tallyrod pact pending`.");
        TRY(stop_or_sleep(APPROVAL_POLL_MS, error));
    }
}

const struct tool TOOL_ONBOARD = {
    .name = "onboard",
    .title = "Ask the owner for a Pact",
    .description = "Asks the wallet's owner for a Pact, which you need in order to post, bid or vote. You cannot grant "
                   "it yourself: the first call answers PENDING_APPROVAL with an id, for you to show the user. Once "
                   "they approve, the server works under it. While a request waits, calls ask about that one. If you "
                   "already have a live Pact, nothing is asked: it is returned if it allows the role, and otherwise "
                   "the call fails.",
    .effect = ADDS,
    .waits = true,
    .arguments =
        (const struct property[]){
            {.name = "role",
             TEXT,
             REQUIRED,
             "A client posts jobs, a provider does them, and an evaluator votes.",
             ONBOARDING_ROLES},
            {.name = "budget",
             TEXT,
             REQUIRED,
             "The most to spend or stake in all, such as \"20\". An evaluator needs \"0\"."},
            {.name = "purpose", TEXT, REQUIRED, "A sentence for the owner on why, up to 300 bytes."},
            {.name = "expires_in", TEXT, OPTIONAL, "Such as 12h or 30d; 7d by default. It must outlast each job."},
            {.name = "gas_budget", TEXT, OPTIONAL, "In ETH; 0.01 by default."},
            {.name = "account",
             TEXT,
             OPTIONAL,
             "By default the wallet's only account, or the one named as the role is."},
            {.name = "wait_s",
             INTEGER,
             OPTIONAL,
             "Seconds to wait for the owner: 0 by default. Try 45 once they know."},
            {0},
        },
    .results = STANDING,
    .run = onboard,
};
