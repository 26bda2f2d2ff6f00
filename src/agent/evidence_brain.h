/* For a job that is paid on a test, an agent's opinion does not count: it votes as a verified receipt says.
 *
 * A client chooses the kernel, and one that it controls can say anything. So an agent bids and votes only where its
 * owner trusts the kernel's key. */
#ifndef TALLYROD_AGENT_EVIDENCE_BRAIN_H
#define TALLYROD_AGENT_EVIDENCE_BRAIN_H

#include "agent/desk.h"

/* Answers if the question is one that evidence decides. Otherwise it is left to the agent's own brain. */
MUST_USE enum status evidence_brain_ask(const struct desk *desk, struct arena *arena, int64_t job_id,
                                        const struct brain_task *task, enum question question, bool *out_has_answered,
                                        struct opinion *out, struct error *error);

#endif
