#include "chain/escrow_event.h"

#include <pthread.h>
#include <string.h>

#include "base/text.h"
#include "crypto/keccak.h"

/* Where an argument goes in `struct escrow_event`. */
enum slot { END, JOB, PARTY, TERMS, URI, HASH, ENDS, AMOUNT, SECOND_AMOUNT, FAVOURS, RELAYED, OUTCOME, VOTERS };

static const struct layout {
    const char *signature;
    enum slot topics[3];
    const char *data_types;
    enum slot data[4];
} LAYOUTS[] = {
    [EVENT_JOB_CREATED] = {"JobCreated(uint256,address," TERMS_TYPE ",string)",
                           {JOB, PARTY},
                           "(" TERMS_TYPE ",string)",
                           {TERMS, URI}},
    [EVENT_JOB_FUNDED] = {"JobFunded(uint256,uint256)", {JOB}, "(uint256)", {AMOUNT}},
    [EVENT_ACCEPT_COMMITTED] = {"AcceptCommitted(address,bytes32)", {PARTY}, "(bytes32)", {HASH}},
    [EVENT_JOB_ACCEPTED] = {"JobAccepted(uint256,address,bytes32,uint256)",
                            {JOB, PARTY},
                            "(bytes32,uint256)",
                            {HASH, ENDS}},
    [EVENT_JOB_REOPENED] = {"JobReopened(uint256,address,uint256)", {JOB, PARTY}, "(uint256)", {AMOUNT}},
    [EVENT_WORK_SUBMITTED] = {"WorkSubmitted(uint256,bytes32,string,uint256)",
                              {JOB},
                              "(bytes32,string,uint256)",
                              {HASH, URI, ENDS}},
    [EVENT_VOTE_CAST] = {"VoteCast(uint256,address,bool,bytes32,bool)",
                         {JOB, PARTY},
                         "(bool,bytes32,bool)",
                         {FAVOURS, HASH, RELAYED}},
    [EVENT_JOB_RESOLVED] = {"JobResolved(uint256,uint8,uint256)", {JOB}, "(uint8,uint256)", {OUTCOME, ENDS}},
    [EVENT_JOB_DISPUTED] = {"JobDisputed(uint256,address,uint256,uint256)",
                            {JOB, PARTY},
                            "(uint256,uint256)",
                            {AMOUNT, ENDS}},
    [EVENT_DISPUTE_RESOLVED] = {"DisputeResolved(uint256,bool)", {JOB}, "(bool)", {FAVOURS}},
    [EVENT_DISPUTE_TIMED_OUT] = {"DisputeTimedOut(uint256)", {JOB}, "()", {END}},
    [EVENT_JOB_RELEASED] = {"JobReleased(uint256,uint256)", {JOB}, "(uint256)", {ENDS}},
    [EVENT_JOB_COMPLETED] = {"JobCompleted(uint256,address,uint256,uint256)",
                             {JOB, PARTY},
                             "(uint256,uint256)",
                             {AMOUNT, SECOND_AMOUNT}},
    [EVENT_JOB_REJECTED] = {"JobRejected(uint256,address,uint256,uint256)",
                            {JOB, PARTY},
                            "(uint256,uint256)",
                            {AMOUNT, SECOND_AMOUNT}},
    [EVENT_FEE_SETTLED] = {"FeeSettled(uint256,uint8,uint256,uint256)",
                           {JOB},
                           "(uint8,uint256,uint256)",
                           {VOTERS, AMOUNT, SECOND_AMOUNT}},
    [EVENT_JOB_CANCELLED] = {"JobCancelled(uint256)", {JOB}, "()", {END}},
    [EVENT_REFUND_CLAIMED] = {"RefundClaimed(uint256,address,uint256)", {JOB, PARTY}, "(uint256)", {AMOUNT}},
    [EVENT_CREDITED] = {"Credited(uint256,address,uint256)", {JOB, PARTY}, "(uint256)", {AMOUNT}},
    [EVENT_WITHDRAWN] = {"Withdrawn(address,uint256)", {PARTY}, "(uint256)", {AMOUNT}},
};

/* With their own arbiter, anyone may name any appeal bond. That must not stall an index, so an amount too large for
 * any real token is capped. */
static struct amount read_amount(struct abi_value value)
{
    struct amount amount;

    if (!u256_to_amount(value.word, &amount))
        memset(&amount, 0xff, sizeof amount);
    return amount;
}

static enum status store(struct arena *arena, enum slot slot, struct abi_value value, struct escrow_event *out,
                         struct error *error)
{
    switch (slot) {
    case END: UNREACHABLE();
    case JOB: return abi_to_integer(value, &out->job_id, error);
    case ENDS: return abi_to_integer(value, &out->ends_s, error);
    case PARTY: out->party = abi_to_address(value); break;
    case URI: out->uri = text_from_bytes(arena, value.bytes); break;
    case HASH: out->hash = abi_to_hash(value); break;
    case AMOUNT: out->amount = read_amount(value); break;
    case SECOND_AMOUNT: out->second_amount = read_amount(value); break;
    case FAVOURS: out->favours_provider = abi_to_bool(value); break;
    case RELAYED: out->relayed = abi_to_bool(value); break;
    case VOTERS: out->voters = (unsigned)value.word.limbs[0]; break;
    case OUTCOME:
        if (value.word.limbs[0] > OUTCOME_NO_QUORUM)
            return FAIL(error, ERR_INPUT, "BAD_ENCODING", "an outcome that the escrow does not have");
        out->outcome = (enum outcome)value.word.limbs[0];
        break;
    case TERMS: {
        struct terms *terms = ARENA_NEW(arena, struct terms, 1);

        out->terms = terms;
        return terms_from_abi(value, terms, error);
    }
    }
    return OK;
}

static enum status decode(struct arena *arena, const struct layout *layout, const struct event_log *log,
                          struct escrow_event *out, struct error *error)
{
    struct abi_value values;

    for (size_t i = 0; layout->topics[i] != END; i++) {
        if (i + 1 >= log->topic_count)
            return FAIL(error, ERR_INPUT, "BAD_ENCODING", "too few topics");
        TRY(abi_decode(arena, layout->topics[i] == JOB ? "(uint256)" : "(address)", BYTES_OF(log->topics[i + 1].bytes),
                       &values, error));
        TRY(store(arena, layout->topics[i], values.items[0], out, error));
    }
    TRY(abi_decode(arena, layout->data_types, log->data, &values, error));
    for (size_t i = 0; i < values.count; i++)
        TRY(store(arena, layout->data[i], values.items[i], out, error));
    return OK;
}

const char *escrow_event_name(struct arena *arena, enum escrow_event_kind kind)
{
    return text_format(arena, "%.*s", (int)strcspn(LAYOUTS[kind].signature, "("), LAYOUTS[kind].signature);
}

/* Written once, and constant from then on. Hashing them for each log would cost more than decoding it. */
static struct hash topics[COUNT_OF(LAYOUTS)];

static void hash_signatures(void)
{
    for (size_t kind = 0; kind < COUNT_OF(LAYOUTS); kind++)
        topics[kind] = keccak256(bytes_from_text(LAYOUTS[kind].signature));
}

struct hash escrow_event_topic(enum escrow_event_kind kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    INVARIANT(pthread_once(&once, hash_signatures) == 0);
    return topics[kind];
}

enum status escrow_event_decode(struct arena *arena, const struct event_log *log, struct escrow_event *out,
                                struct error *error)
{
    for (size_t kind = 0; log->topic_count > 0 && kind < COUNT_OF(LAYOUTS); kind++) {
        const struct layout *layout = &LAYOUTS[kind];

        if (!hash_equal(log->topics[0], escrow_event_topic((enum escrow_event_kind)kind)))
            continue;
        *out = (struct escrow_event){.kind = (enum escrow_event_kind)kind,
                                     .block = log->block,
                                     .time_s = log->time_s,
                                     .transaction = log->transaction};
        TRY_IN(decode(arena, layout, log, out, error), error, "an event of transaction %s",
               hash_format(log->transaction).text);
        return OK;
    }
    return FAIL(error, ERR_INPUT, "BAD_ENCODING", "transaction %s has an event that the escrow does not emit",
                hash_format(log->transaction).text);
}
