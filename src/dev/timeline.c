#include "dev/timeline.h"

#include <inttypes.h>

#include "base/text.h"
#include "chain/chain.h"
#include "codec/json.h"
#include "market/job_history.h"

#define WHO_AND_WHAT "  %-12s %-58s"

void timeline_remark(FILE *output, const char *who, const char *what)
{
    (void)fprintf(output, "  %-12s %s\n", who, what);
    (void)fflush(output);
}

/* NULL for an event that another of its transaction already tells. */
static const char *describe(const struct timeline *timeline, struct arena *arena, const struct escrow_event *event)
{
    struct asset asset = timeline->world->network.token.asset;
    struct amount_text amount = amount_describe(event->amount, asset);
    struct address_text party = world_name(timeline->world, event->party);

    switch (event->kind) {
    case EVENT_JOB_FUNDED: return text_format(arena, "posts the job and pays in %s", amount.text);
    case EVENT_ACCEPT_COMMITTED: return "seals a bid";
    case EVENT_JOB_ACCEPTED: return "reveals its bid, stakes the bond and takes the job";
    case EVENT_JOB_REOPENED: return text_format(arena, "reopens the job, which %s let lapse", party.text);
    case EVENT_WORK_SUBMITTED: return "delivers";
    case EVENT_VOTE_CAST:
        return text_format(arena, "relays a vote: %s %s", party.text, event->favours_provider ? "approves" : "rejects");
    case EVENT_JOB_RESOLVED:
        return text_format(arena, "the outcome is %s; no money moves yet", OUTCOME_NAMES[event->outcome]);
    case EVENT_JOB_COMPLETED: return text_format(arena, "finalizes: %s is paid %s", party.text, amount.text);
    case EVENT_JOB_REJECTED: return text_format(arena, "finalizes: %s is refunded %s", party.text, amount.text);
    case EVENT_JOB_CREATED:
    case EVENT_JOB_DISPUTED:
    case EVENT_DISPUTE_RESOLVED:
    case EVENT_DISPUTE_TIMED_OUT:
    case EVENT_JOB_RELEASED:
    case EVENT_FEE_SETTLED:
    case EVENT_JOB_CANCELLED:
    case EVENT_REFUND_CLAIMED:
    case EVENT_CREDITED:
    case EVENT_WITHDRAWN: return NULL;
    }
    UNREACHABLE();
}

static void tell_losers(struct timeline *timeline, const char *winner)
{
    for (size_t i = 0; i < json_array_size(timeline->bidders); i++) {
        const char *bidder = json_string_value(json_array_get(timeline->bidders, i));

        if (!text_equal(bidder, winner))
            timeline_remark(timeline->output, bidder, "loses the race, and stakes nothing");
    }
}

/* `events` are those of one transaction. */
static enum status tell(struct timeline *timeline, struct arena *arena, const struct escrow_event *events, size_t count,
                        struct error *error)
{
    const char *step = job_step_name(&events[0], count > 1 ? &events[1] : NULL);
    struct hash_text hash = hash_format(events[0].transaction);
    const char **lines = ARENA_NEW(arena, const char *, count + 1);
    size_t line_count = 0;
    struct receipt receipt;

    TRY(chain_wait_receipt(timeline->market->chain, arena, events[0].transaction, (struct patience){0, RECEIPT_WAIT_S},
                           &receipt, error));
    struct address_text who = world_name(timeline->world, receipt.from);

    lines[0] = step;
    for (size_t i = 0; i < count; i++) {
        const char *line = describe(timeline, arena, &events[i]);

        if (line != NULL)
            lines[line_count++] = line;
    }
    (void)fprintf(timeline->output, WHO_AND_WHAT " %.10s…  %8" PRId64 "\n", who.text, lines[0], hash.text,
                  receipt.gas_used);
    for (size_t i = 1; i < line_count; i++)
        timeline_remark(timeline->output, "", lines[i]);
    json_push(timeline->steps, json_make(timeline->arena, "{ss ss ss sI}", "step", step, "by", who.text, "hash",
                                         hash.text, "gas", (json_int_t)receipt.gas_used));
    if (events[0].kind == EVENT_ACCEPT_COMMITTED)
        json_push(timeline->bidders, json_make(timeline->arena, "s", who.text));
    if (events[0].kind == EVENT_JOB_ACCEPTED)
        tell_losers(timeline, who.text);
    (void)fflush(timeline->output);
    return OK;
}

/* A sealed bid names no job, so each one made during this job is taken to be for it. */
static enum status tell_logs(struct timeline *timeline, struct arena *arena, struct event_logs logs,
                             struct error *error)
{
    struct escrow_event *events = ARENA_NEW(arena, struct escrow_event, logs.count);

    for (size_t i = 0; i < logs.count; i++)
        TRY(escrow_event_decode(arena, &logs.items[i], &events[i], error));
    for (size_t first = 0, end = 0; first < logs.count; first = end) {
        while (end < logs.count && hash_equal(events[end].transaction, events[first].transaction))
            end++;
        if (events[first].job_id == timeline->job_id || events[first].kind == EVENT_ACCEPT_COMMITTED)
            TRY(tell(timeline, arena, &events[first], end - first, error));
    }
    return OK;
}

static enum status tell_declines(struct timeline *timeline, struct arena *arena, const struct job *job,
                                 struct error *error)
{
    struct field declines = field_get(field_root(arena, job->history, ""), "declines");

    for (size_t i = 0; i < json_array_size(declines.value); i++) {
        struct address provider;
        const char *reason;

        TRY(field_address(field_get(field_at(declines, i), "provider"), &provider, error));
        TRY(field_text(field_get(field_at(declines, i), "reason"), &reason, error));

        struct address_text who = world_name(timeline->world, provider);
        if (json_object_get(timeline->decliners, who.text) == NULL) {
            json_put(timeline->decliners, who.text, json_true());
            timeline_remark(timeline->output, who.text,
                            text_printable(arena, text_format(arena, "declines: %s", reason)));
        }
    }
    return OK;
}

/* The job is read first, so every event that led to its state is told. */
static enum status advance(struct timeline *timeline, struct arena *arena, struct job *out, struct error *error)
{
    const struct market *market = timeline->market;
    struct event_logs logs;
    struct block head;

    TRY(market_load_job(market, arena, timeline->job_id, out, error));
    TRY(eth_block(market->chain, arena, BLOCK_LATEST, &head, error));
    if (head.number >= timeline->next_block) {
        TRY(eth_logs(market->chain, arena, market->network->escrow, timeline->next_block, head.number, NULL, &logs,
                     error));
        TRY(tell_logs(timeline, arena, logs, error));
        timeline->next_block = head.number + 1;
    }
    return tell_declines(timeline, arena, out, error);
}

enum status timeline_advance(struct timeline *timeline, struct job *out, struct error *error)
{
    struct arena scratch = {0};
    enum status status = advance(timeline, &scratch, out, error);

    out->history = NULL;
    arena_reset(&scratch);
    return status;
}

struct timeline timeline_start(struct arena *arena, const struct world *world, const struct market *market,
                               FILE *output, const struct job *posted)
{
    (void)fprintf(output, WHO_AND_WHAT " %-12s %8s\n", "who", "what", "transaction", "gas");
    return (struct timeline){.arena = arena,
                             .world = world,
                             .market = market,
                             .output = output,
                             .job_id = posted->id,
                             .next_block = posted->state.clock,
                             .steps = json_make(arena, "[]"),
                             .bidders = json_make(arena, "[]"),
                             .decliners = json_make(arena, "{}")};
}
