#include "kernel/decide.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "evidence/score.h"
#include "kernel/log.h"

struct court {
    struct book book;
    struct hearing *hearing;
    struct docket *docket;
    struct holdout *holdout; /* or NULL */
};

/* The owner may have revoked the capsule, or closed its holdout, since it was read. */
static enum status convene(struct book book, struct hearing *hearing, struct court *out, struct error *error)
{
    struct docket *docket = &hearing->docket;
    struct docket stored;

    *out = (struct court){book, hearing, docket, NULL};
    TRY(docket_load(book, docket->id, &stored, error));
    docket->state = stored.state;
    docket->entry = stored.entry;
    docket->is_escalated = stored.is_escalated;
    if (hash_is_zero(docket->capsule.holdout))
        return OK;
    out->holdout = ARENA_NEW(book.arena, struct holdout, 1);
    return holdout_load(book, hash_format(docket->capsule.holdout).text, out->holdout, error);
}

static enum status record(struct court court, enum capsule_state state, enum decision decision, json_t *more,
                          struct error *error)
{
    return docket_record(court.book, court.docket, court.holdout, state, decision, more, error);
}

/* One that is turned away again for the same cause gets the same receipt, so that asking cannot swell the log. */
static enum status turn_away(struct court court, enum decision decision, json_t *cause, struct error *error)
{
    json_t *last;

    if (court.docket->state == CAPSULE_COMMITTED) {
        TRY(log_read(court.book, court.docket->entry, &last, error));
        if (json_equal(json_object_get(last, "detail"), json_object_get(cause, "detail")))
            return OK;
    }
    return record(court, CAPSULE_COMMITTED, decision, cause, error);
}

static enum status refuse(struct court court, const char *code, const char *detail, struct error *error)
{
    return turn_away(court, DECISION_REFUSED, docket_cause(court.book.arena, code, detail), error);
}

static enum status hold(struct court court, const char *detail, struct error *error)
{
    if (court.docket->state == CAPSULE_HELD)
        return OK;
    return record(court, CAPSULE_HELD, DECISION_HELD, docket_cause(court.book.arena, "PENDING_APPROVAL", detail),
                  error);
}

static enum status freeze(struct court court, const char *code, const char *detail, struct error *error)
{
    court.holdout->state = HOLDOUT_FROZEN;
    TRY(holdout_record(court.book, court.holdout, "frozen", docket_cause(court.book.arena, code, detail), error));
    return refuse(court, code, detail, error);
}

/* The rules are asked each time, so that one which the owner has since tightened counts. */
static enum status decide_action(struct court court, struct error *error)
{
    const struct docket *docket = court.docket;
    enum permit permit = kernel_policy_permit(court.hearing->policy, &docket->capsule, docket->is_wasm);
    const char *what = docket->capsule.claim.intent == CLAIM_PERSIST ? "this write"
                       : docket->is_wasm                             ? "this tool"
                                         : "a tool that is not Wasm, and cannot be verified";

    if (permit == PERMIT_DENY)
        return refuse(court, REFUSAL_DENIED, text_format(court.book.arena, "no rule of the owner's allows %s", what),
                      error);
    if (docket->state == CAPSULE_SETTLED) {
        json_t *last;

        TRY(log_read(court.book, docket->entry, &last, error));
        if (permit == PERMIT_ALLOW || json_is_true(json_object_get(last, "approved")))
            return OK;
    }
    if (permit == PERMIT_HOLD && !court.hearing->is_approved)
        return hold(court, text_format(court.book.arena, "the owner must approve %s", what), error);
    return record(
        court, CAPSULE_SETTLED, DECISION_ALLOWED,
        json_make(court.book.arena, "{sb sb}", "approved", court.hearing->is_approved, "verified", docket->is_wasm),
        error);
}

static int64_t price_of(struct court court)
{
    return court.holdout->terms.attempts > 0 ? 1 : capsule_microbits(&court.docket->capsule);
}

static bool can_afford(struct court court)
{
    return court.holdout->spent + price_of(court) <= holdout_budget(&court.holdout->terms);
}

/* A job whose provider lapses is opened again, with what is left of its attempts. */
static bool is_spent_by_another(struct court court)
{
    return !address_is_zero(court.holdout->provider) &&
           !address_equal(court.holdout->provider, court.hearing->provider);
}

/* Why this holdout takes no such capsule now, or NULL. A reply that has been paid for can always be had. */
static json_t *find_bar(struct court court, bool is_paid_for)
{
    const struct holdout *holdout = court.holdout;
    int64_t job_id = court.docket->capsule.claim.job_id;
    struct arena *arena = court.book.arena;

    if (!address_is_zero(holdout->client) && (job_id == 0 || (holdout->job_id != 0 && holdout->job_id != job_id)))
        return docket_cause(arena, "HOLDOUT_TAKEN",
                            "the holdout is pledged to one job, and this capsule is not for it");
    if (is_paid_for)
        return NULL;
    if (is_spent_by_another(court) &&
        (holdout->state == HOLDOUT_FROZEN || holdout->state == HOLDOUT_RETIRED || !can_afford(court)))
        return docket_cause(arena, "HOLDOUT_USED", "an earlier provider of the job has spent the holdout's attempts");
    switch (holdout->state) {
    case HOLDOUT_OPEN: return NULL;
    case HOLDOUT_FROZEN: return docket_cause(arena, REFUSAL_FROZEN, "the holdout is frozen");
    case HOLDOUT_RETIRED: return docket_cause(arena, REFUSAL_RETIRED, "a pass has retired the holdout");
    case HOLDOUT_REVEALED: return docket_cause(arena, "HOLDOUT_REVEALED", "the holdout has been opened");
    }
    UNREACHABLE();
}

static enum status throttle(struct court court, int64_t until_ms, struct error *error)
{
    const char *until = text_format(court.book.arena, "%s", time_format(until_ms / 1000 + 1).text);
    json_t *cause = docket_cause(
        court.book.arena, "THROTTLED",
        text_format(court.book.arena, "it is nearly the same as several just before it; send it again at %s", until));

    json_put(cause, "retry_at", json_make(court.book.arena, "s", until));
    return turn_away(court, DECISION_THROTTLED, cause, error);
}

static enum status watch_for_burst(struct court court, bool *out_is_decided, struct error *error)
{
    struct burst_limits limits = court.hearing->policy->bursts;
    int64_t now_ms = clock_now_ms();
    struct burst burst;

    *out_is_decided = true;
    TRY(burst_note(court.book, court.holdout, court.docket->id, &court.hearing->sketch, now_ms - limits.window_s * 1000,
                   &burst, error));
    switch (burst_stage(limits, burst.near_count, now_ms - burst.latest_ms)) {
    case BURST_NONE: *out_is_decided = false; return OK;
    case BURST_THROTTLE: return throttle(court, burst.latest_ms + limits.pause_s * 1000, error);
    case BURST_ESCALATE:
        court.docket->is_escalated = true;
        return hold(court, "it is nearly the same as many just before it, so it waits for the owner", error);
    case BURST_FREEZE:
        return freeze(court, REFUSAL_FROZEN, "a burst of near-identical submissions has frozen the holdout", error);
    }
    UNREACHABLE();
}

static enum status charge(struct court court, struct error *error)
{
    struct holdout *holdout = court.holdout;
    int64_t price = price_of(court);

    if (!can_afford(court))
        return freeze(court, REFUSAL_OVERDRAFT, "the reply would cost more than is left of the holdout's budget",
                      error);
    if (holdout->spent == 0)
        holdout->provider = court.hearing->provider;
    holdout->spent += price;
    holdout->job_id = court.docket->capsule.claim.job_id;
    court.docket->charged = price;
    TRY(holdout_save(court.book, holdout, error));
    return record(court, CAPSULE_SEALED, DECISION_SEALED, NULL, error);
}

static enum status settle(struct court court, json_t *reply, struct error *error)
{
    return record(court, CAPSULE_SETTLED, DECISION_SETTLED,
                  json_make(court.book.arena, "{sO sb}", "reply", reply, "certified", reply_certifies(reply)), error);
}

static enum status decide_test(struct court court, struct error *error)
{
    const struct capsule *capsule = &court.docket->capsule;
    bool is_approved = court.hearing->is_approved;
    bool is_decided = false;
    json_t *reply;

    TRY(docket_find_running(court.book, court.docket, &court.hearing->running_twin, error));
    if (!hash_is_zero(court.hearing->running_twin))
        return OK;
    TRY(docket_find_reply(court.book, court.docket, &reply, error));

    json_t *bar = find_bar(court, reply != NULL);
    if (bar != NULL)
        return turn_away(court, DECISION_REFUSED, bar, error);
    /* A job's attempts are few, and its owner is the one who would pay, so they never wait for the owner. */
    if (reply == NULL && !is_approved && capsule->claim.job_id == 0)
        TRY(watch_for_burst(court, &is_decided, error));
    if (is_decided)
        return OK;
    if ((capsule->lane == LANE_HEAVY || court.docket->is_escalated) && !is_approved)
        return hold(court, "the HEAVY lane waits for the owner", error);
    return reply != NULL ? settle(court, reply, error) : charge(court, error);
}

enum status decide_admit(struct book book, void *hearing, struct error *error)
{
    struct court court;
    bool is_tainted;

    TRY(convene(book, hearing, &court, error));
    if (court.docket->state == CAPSULE_TAINTED || court.docket->state == CAPSULE_REJECTED)
        return OK;
    TRY(docket_is_tainted(book, court.docket, &is_tainted, error));
    /* The owner must not escape paying for a job by revoking the same work somewhere else. */
    if (is_tainted && court.docket->capsule.claim.job_id == 0)
        return record(court, CAPSULE_TAINTED, DECISION_TAINTED,
                      docket_cause(book.arena, "TAINTED", "it repeats, or descends from, a capsule that was revoked"),
                      error);
    if (court.hearing->objection != NULL)
        return turn_away(court, DECISION_REFUSED, court.hearing->objection, error);
    return court.holdout != NULL ? decide_test(court, error) : decide_action(court, error);
}

enum status decide_settle(struct book book, void *hearing, struct error *error)
{
    struct court court;

    TRY(convene(book, hearing, &court, error));
    if (court.docket->state != CAPSULE_SEALED)
        return OK;

    struct holdout *holdout = court.holdout;
    INVARIANT(holdout != NULL);
    TRY(settle(court, court.hearing->reply, error));
    if (holdout->terms.attempts == 0 || !reply_certifies(court.hearing->reply) || holdout->state >= HOLDOUT_RETIRED)
        return OK;
    holdout->state = HOLDOUT_RETIRED;
    return holdout_record(book, holdout, "retired", NULL, error);
}

enum status decide_reject(struct book book, void *hearing, struct error *error)
{
    struct court court;

    TRY(convene(book, hearing, &court, error));
    if (court.docket->state != CAPSULE_HELD)
        return OK;
    return record(court, CAPSULE_REJECTED, DECISION_REFUSED,
                  docket_cause(book.arena, REFUSAL_DENIED, "the owner rejected it"), error);
}
