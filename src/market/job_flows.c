/* What a job's events do with its client's money. */
#include "market/flows.h"
#include "market/index_parts.h"

static enum status add(struct db_transaction *transaction, const struct job *job, const struct escrow_event *event,
                       enum flow_kind kind, struct address payee, struct amount amount, struct error *error)
{
    return flows_add(transaction, (struct flow){kind, event->time_s, event->block, job->terms.client, payee, amount},
                     error);
}

/* In equal shares, with any odd units in the last. */
static enum status pay_voters(struct db_transaction *transaction, const struct job *job,
                              const struct escrow_event *event, struct amount amount, struct error *error)
{
    unsigned voters = job->state.approvals | job->state.rejections;

    for (size_t seat = 0; seat < job->terms.committee.size; seat++) {
        if ((voters >> seat & 1) == 0)
            continue;

        struct amount share = amount_divide(amount, (uint64_t)__builtin_popcount(voters >> seat));
        TRY(add(transaction, job, event, FLOW_PAID, job->terms.committee.members[seat], share, error));
        amount = amount_less(amount, share);
    }
    return OK;
}

enum status job_flows_add(struct db_transaction *transaction, const struct job *job, const struct escrow_event *event,
                          struct error *error)
{
    static const struct address nobody = {0};

    if (event->kind == EVENT_JOB_FUNDED)
        return add(transaction, job, event, FLOW_LOCKED, nobody, event->amount, error);
    if (event->kind == EVENT_JOB_COMPLETED)
        return add(transaction, job, event, FLOW_PAID, event->party, event->amount, error);
    if (event->kind == EVENT_REFUND_CLAIMED)
        return add(transaction, job, event, FLOW_REFUNDED, nobody, event->amount, error);
    if (event->kind == EVENT_FEE_SETTLED && job->state.status == JOB_COMPLETED) {
        TRY(pay_voters(transaction, job, event, amount_less(job->terms.fee, event->second_amount), error));
        return add(transaction, job, event, FLOW_REFUNDED, nobody, event->second_amount, error);
    }
    if (event->kind == EVENT_JOB_REJECTED) {
        /* The provider's bond may have paid some of the fee, so the client's part is what it did not get back. */
        TRY(pay_voters(transaction, job, event, amount_less(terms_deposit(&job->terms), event->amount), error));
        return add(transaction, job, event, FLOW_REFUNDED, nobody, event->amount, error);
    }
    return OK;
}
