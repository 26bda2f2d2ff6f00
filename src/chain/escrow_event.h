/* The escrow's events, decoded. */
#ifndef TALLYROD_CHAIN_ESCROW_EVENT_H
#define TALLYROD_CHAIN_ESCROW_EVENT_H

#include "chain/eth.h"
#include "chain/terms.h"

enum escrow_event_kind {
    EVENT_JOB_CREATED,
    EVENT_JOB_FUNDED,
    EVENT_ACCEPT_COMMITTED,
    EVENT_JOB_ACCEPTED,
    EVENT_JOB_REOPENED,
    EVENT_WORK_SUBMITTED,
    EVENT_VOTE_CAST,
    EVENT_JOB_RESOLVED,
    EVENT_JOB_DISPUTED,
    EVENT_DISPUTE_RESOLVED,
    EVENT_DISPUTE_TIMED_OUT,
    EVENT_JOB_RELEASED,
    EVENT_JOB_COMPLETED,
    EVENT_JOB_REJECTED,
    EVENT_FEE_SETTLED,
    EVENT_JOB_CANCELLED,
    EVENT_REFUND_CLAIMED,
    EVENT_CREDITED,
    EVENT_WITHDRAWN,
};

/* The events' arguments under common names. Those that a kind does not have are zero. */
struct escrow_event {
    enum escrow_event_kind kind;
    int64_t block;
    int64_t time_s; /* as its log has it */
    struct hash transaction;
    int64_t job_id;              /* 0 for a sealed bid and a withdrawal */
    struct address party;        /* the indexed address */
    const struct terms *terms;   /* when created */
    const char *uri;             /* of the specification or the deliverable; valid text */
    struct hash hash;            /* a commitment, a deliverable's hash, or that of a vote's reasons */
    int64_t ends_s;              /* the last second of the window that the event starts */
    struct amount amount;        /* the event's first amount */
    struct amount second_amount; /* a bond returned, or the unearned part of a fee */
    bool favours_provider;       /* a vote or a ruling */
    bool relayed;
    enum outcome outcome;
    unsigned voters;
};

/* As in Solidity: "JobCreated". */
const char *escrow_event_name(struct arena *arena, enum escrow_event_kind kind);
/* The first topic of its log. */
struct hash escrow_event_topic(enum escrow_event_kind kind);

/* A log that is none of the escrow's events is ERR_INPUT. */
MUST_USE enum status escrow_event_decode(struct arena *arena, const struct event_log *log, struct escrow_event *out,
                                         struct error *error);

#endif
