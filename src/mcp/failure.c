/* An error as a model gets it: {"code", "detail", "hint"}, and the "id" of a request that is held.
 *
 * Once a call has connected, its error may have been written by a node, or quote a stranger's file or contract. So the
 * detail is fenced, and the hint is always one of ours, which also names tools where the error's own names commands. */
#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "mcp/fence.h"
#include "mcp/tool.h"

#define ASK_FOR_PACT "call onboard to ask the owner for a Pact"
#define ASK_FOR_FUNDS "ask the owner to send some to the address that my_wallet shows"
#define SEE_TASK "get_task shows where the task stands"
#define SEE_JOB "get_job shows where the job stands, and its `next` what you can do"

static const struct {
    const char *code;
    const char *hint;
} HINTS[] = {
    {"NO_PACT", ASK_FOR_PACT},
    {"UNKNOWN_PACT_TOKEN", ASK_FOR_PACT},
    {"PACT_REVOKED", "tell the user, and only if they want you to go on, " ASK_FOR_PACT},
    {"PACT_EXPIRED", ASK_FOR_PACT ", or ask the owner to run `tallyrod pact extend`"},
    {"JOB_OUTLIVES_PACT", "choose a job with shorter windows, or ask the owner to run `tallyrod pact extend`"},
    {"PACT_MISMATCH",
     "a server has one Pact; ask the owner for another server with its own --profile, or to revoke it"},
    {"REQUEST_REJECTED", "tell the user, and do not ask again unless they want you to"},
    {"TOO_MANY_PENDING", "ask the owner to decide what `tallyrod pact pending` lists"},
    {"TOO_MANY_CALLS", "let some calls finish, then call again"},
    {"UNKNOWN_ACCOUNT", "ask the owner which of the wallet's accounts to use, and give it as `account`"},
    {"NOT_ENOUGH_TOKEN", ASK_FOR_FUNDS},
    {"NOT_ENOUGH_GAS", ASK_FOR_FUNDS},
    {"JOB_NOT_FOUND", "list_open_jobs shows others' jobs, and my_wallet your own"},
    {"TERMS_MISMATCH", "the node gave false terms, or the chain was reorganised; try once more, then tell the user"},
    {"BLOB_ALTERED", "the node gave other bytes than the chain names; do not vote or bid, and tell the user"},
    {"BLOB_NOT_FOUND", "try again later, and until the file can be had, do not bid or vote"},
    {"BAD_SPEC", "if you are posting, mend it; otherwise leave this job alone"},
    {"RACE_LOST", "no bond was taken; list_open_jobs shows other jobs"},
    {"NOT_COMMITTED", "call commit_accept first, or accept_job for both steps"},
    {"TOO_EARLY", "wait_for_job returns when a step is due"},
    {"NOT_DELIVERED", "wait_for_job with `until` Submitted returns when the work is in"},
    {"APPEAL_TOO_DEAR", "choose another arbiter or a larger reward; or if the user accepts it, give appeal_bond_max"},
    {"OWNER_LIMIT", "choose other terms or another job; only the owner can change this server's settings"},
    {"NO_COMMITTEE", "ask the user which evaluators they trust; never make up an address"},
    {"NO_APPEALS", "when posting, choose another arbiter"},
    {"NO_FILES_FOLDER", "use text, or ask the owner to start this server with --files-dir"},
    {"FILE_NOT_ALLOWED", "name a plain file in the folder that my_wallet shows as files_folder"},
    {"PRICE_OVER_MAX", "nothing was paid; call again with a higher `max` only if the user would want that"},
    {"NO_USABLE_OFFER", "nothing was paid, and this seller cannot be; look for another"},
    {"PAYMENT_REFUSED", "tell the user; calling again with the same arguments cannot pay twice"},
    {"PAID_BUT_REFUSED", "tell the user, since the seller has kept the money; do not buy from it again"},
    {"OVERCHARGED", "tell the user, and do not buy from this seller again"},
    {"REPLY_NOT_KEPT", "give a new request_id to buy it again"},
    {"ADDRESS_NOT_ALLOWED", "only public addresses can be fetched, unless the owner sets allow_ips"},
    {"BALANCE_TOO_SMALL", "make a cheaper plan, or ask the user to run `tallyrod vault deposit`"},
    {"NOT_REGISTERED", "ask the user to run `tallyrod vault register`"},
    {"NO_BRAIN", "write the steps yourself as `plan`; search_agents shows what can be hired"},
    {"BAD_PLAN", "mend each of its faults; search_agents shows what can be hired"},
    {"INFEASIBLE", "tell the user; search_agents shows what can be hired"},
    {"NO_ORCHESTRATOR", "tell the user that this node runs no tasks"},
    {"NOT_A_USER", "tell the user, who can ask the node's operator"},
    {"TOO_MANY_TASKS", "cancel a task that list_tasks shows, or wait for one to end"},
    {"TASK_NOT_FOUND", "list_tasks shows your tasks"},
    {"WRONG_TASK_STATUS", SEE_TASK},
    {"STEP_NOT_FOUND", SEE_TASK},
    {"NO_OUTPUT", SEE_TASK},
    {"PLAN_MISMATCH", "the node made another plan than you asked for; do not approve it, and tell the user"},
    {"FILE_EXISTS", "choose another name, since no file is ever overwritten"},
};

static const char *hint_by_status(struct arena *arena, const struct error *error, const char *id)
{
    switch (error->status) {
    case ERR_INPUT:
    case ERR_TOO_LARGE: return "change what the detail names, and call again";
    case ERR_NOT_FOUND:
    case ERR_CONFLICT:
    case ERR_REVERTED: return SEE_JOB;
    case ERR_UNAUTHORIZED:
    case ERR_DENIED: return "my_wallet shows what the Pact allows; only the owner can change it, so tell the user";
    case ERR_PENDING:
        if (id == NULL)
            return "you cannot approve it: ask the owner to look at `tallyrod pact pending` on the co-signer's host, "
                   "then call this tool again with the same arguments";
        return text_format(arena,
                           "you cannot approve it: ask the owner to run `tallyrod pact approve %s`, then call this "
                           "tool again with the same arguments",
                           id);
    case ERR_REMOTE:
    case ERR_UNREACHABLE:
    case ERR_STOPPED: return "it may or may not have taken effect; calling again with the same arguments is safe";
    case ERR_SYSTEM: return "something failed on the server's machine; tell the user";
    case OK: break;
    }
    UNREACHABLE();
}

static const char *if_made_of(const char *text, const char *characters)
{
    return text[0] != '\0' && text[strspn(text, characters)] == '\0' ? text : NULL;
}

/* There is no structuredContent, since clients hold even an error's to the tool's output schema. */
json_t *tool_failure(const struct call *call, const struct error *error)
{
    struct arena *arena = call->arena;
    const char *code = if_made_of(error->code, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    const char *id = if_made_of(error->subject, "0123456789abcdef");
    const char *hint = hint_by_status(arena, error, id);
    json_t *detail = call->market.network != NULL ? fence(arena, error->detail) : json_make(arena, "s", error->detail);

    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        hint = error_is(error, HINTS[i].code) ? HINTS[i].hint : hint;

    json_t *problem = json_make(arena, "{ss sO ss ss*}", "code", code != NULL ? code : "BAD_REPLY", "detail", detail,
                                "hint", hint, "id", id);
    if (call->faults != NULL)
        json_put(problem, "faults", fence(arena, json_compact(arena, call->faults)));
    return json_make(arena, "{s[{ss ss}] sb}", "content", "type", "text", "text", json_compact(arena, problem),
                     "isError", true);
}
