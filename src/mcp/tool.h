/* What a tool is, and what it has to work with. To add one, define it beside its code, and list it here and in the
 * table in tools.c. */
#ifndef TALLYROD_MCP_TOOL_H
#define TALLYROD_MCP_TOOL_H

#include "market/journal.h"
#include "market/market.h"
#include "mcp/mcp.h"

/* Clients commonly give up on a call after 60 seconds. */
enum { WAIT_S_DEFAULT = 45, WAIT_S_MAX = 600 };

enum shape { TEXT, INTEGER, BOOLEAN, OBJECT, TEXT_LIST, OBJECT_LIST };
enum presence { OPTIONAL, REQUIRED };

/* One member of a JSON object. A list of them ends with one that has no name. */
struct property {
    const char *name;
    enum shape shape;
    enum presence presence; /* what is optional is left out, and never null */
    const char *description;
    const char *const *choices;
    const struct property *members;
};

enum effect {
    READS,
    ADDS,    /* it changes something, but moves no money and overwrites nothing */
    COMMITS, /* it spends, publishes or decides, for good */
};

struct call {
    const struct mcp_settings *settings;
    struct arena *arena;
    void (*hear)(void *listener, const char *news);
    void *listener;
    struct field arguments;
    struct market market; /* once it has connected or joined */
    json_t *faults;       /* all that is wrong with a plan, to go with its failure; or NULL */
};

/* Every tool must be safe to call again with the same arguments. */
struct tool {
    const char *name;
    const char *title;
    const char *description;
    enum effect effect;
    bool waits; /* and does nothing that must be seen through if its client leaves */
    const struct property *arguments;
    const struct property *results;
    enum status (*run)(struct call *call, json_t **out, struct error *error);
};

extern const struct tool TOOL_MY_WALLET, TOOL_ONBOARD;
extern const struct tool TOOL_LIST_OPEN_JOBS, TOOL_GET_JOB, TOOL_WAIT_FOR_JOB;
extern const struct tool TOOL_GET_SPECIFICATION, TOOL_GET_INPUT, TOOL_GET_DELIVERABLE;
extern const struct tool TOOL_QUOTE_JOB, TOOL_POST_JOB;
extern const struct tool TOOL_ACCEPT_JOB, TOOL_COMMIT_ACCEPT, TOOL_REVEAL_ACCEPT, TOOL_DELIVER_WORK, TOOL_CAST_VOTE;
extern const struct tool TOOL_RELEASE, TOOL_FINALIZE, TOOL_DISPUTE, TOOL_CHALLENGE, TOOL_REFUND;
extern const struct tool TOOL_PAID_FETCH;
extern const struct tool TOOL_SEARCH_AGENTS, TOOL_VAULT_BALANCE;
extern const struct tool TOOL_PLAN_TASK, TOOL_APPROVE_TASK, TOOL_GET_TASK, TOOL_GET_TASK_OUTPUT, TOOL_LIST_TASKS,
    TOOL_CANCEL_TASK;

/* As the result of tools/call. */
json_t *tool_failure(const struct call *call, const struct error *error);

/* Progress, in our own words alone. */
void call_tell(const struct call *call, const char *news);
struct field call_argument(const struct call *call, const char *name);
/* These two leave `out` alone if the argument was left out. */
MUST_USE enum status call_integer(const struct call *call, const char *name, int64_t minimum, int64_t maximum,
                                  int64_t *out, struct error *error);
MUST_USE enum status call_text(const struct call *call, const char *name, const char **out, struct error *error);

/* For reading. The account is set too, if there is a Pact and the wallet answers. */
MUST_USE enum status call_connect(struct call *call, struct error *error);
/* For acting, under the Pact. */
MUST_USE enum status call_join(struct call *call, struct error *error);
MUST_USE enum status call_open_journal(const struct call *call, struct journal *out, struct error *error);

#define JOB_ID_ARGUMENT                                                                                                \
    {                                                                                                                  \
        .name = "job_id", INTEGER, REQUIRED, "The job's id."                                                           \
    }
/* Joins if it is `acting`, or else connects, and loads the job that `job_id` names. */
MUST_USE enum status call_open_job(struct call *call, bool acting, struct job *out, struct error *error);

#endif
