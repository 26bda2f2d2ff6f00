/* What a model should know before it posts or bids, and what its owner has ruled out. The limits are those of the
 * provider's loop: one that the owner set refuses a job, and one that has its default only warns. */
#ifndef TALLYROD_MCP_RISKS_H
#define TALLYROD_MCP_RISKS_H

#include "mcp/tool.h"

/* Adds to a list. */
void risks_warn(const struct call *call, const struct terms *terms, struct amount appeal_bond, json_t *warnings);

/* A refusal for one of the owner's limits is ERR_DENIED, with the code OWNER_LIMIT. */
MUST_USE enum status risks_check_appeal(const struct call *call, const struct terms *terms, struct error *error);
/* That limit and all the others. Then it fetches the specification and the input, so that no bond is staked on a job
 * that cannot be done. */
MUST_USE enum status risks_check_bid(const struct call *call, const struct job *job, struct error *error);

#endif
