/* All that the adapter itself tells an agent. */
#ifndef TALLYROD_ADAPTER_WORDS_H
#define TALLYROD_ADAPTER_WORDS_H

#include "adapter/rules.h"
#include "evidence/receipt.h"

#define SETTLEMENT_TOOL "submit_for_settlement"

extern const char ADAPTER_INSTRUCTIONS[];

json_t *words_describe_tool(struct arena *arena, const struct adapter_rules *rules);

/* Results of tools/call. A receipt is an error unless its capsule was settled or allowed. */
json_t *words_receipt(struct arena *arena, const struct evidence_receipt *receipt);
json_t *words_failure(struct arena *arena, const struct error *error);
/* {"code", "detail"}. Only a fault in what the agent sent is described. */
json_t *words_problem(struct arena *arena, const struct error *error);

#endif
