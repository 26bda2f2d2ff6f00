/* Makes a claim out of what an agent sent, and has it settled. A claim is built up member by member, so whatever else
 * came with it stays on this side. */
#ifndef TALLYROD_ADAPTER_SNAP_H
#define TALLYROD_ADAPTER_SNAP_H

#include "adapter/adapter.h"

struct snap {
    struct claim claim; /* without its artifact's hash */
    struct bytes artifact;
};

/* From the arguments of submit_for_settlement. */
MUST_USE enum status snap_submission(const struct adapter_settings *settings, struct field arguments, struct snap *out,
                                     struct error *error);
/* From a call that a rule makes a capsule. */
MUST_USE enum status snap_call(const struct adapter_settings *settings, const struct tool_rule *rule, const char *tool,
                               struct field arguments, struct snap *out, struct error *error);
/* From the definition of a tool that has appeared or changed by no known means. */
MUST_USE enum status snap_definition(struct arena *arena, const char *tool, const json_t *definition, struct snap *out,
                                     struct error *error);

/* Of the artifact, only Wasm and the two columns of predictions cross; of anything else, its hash. What is held is
 * saved in the state folder, for the owner to read. */
MUST_USE enum status snap_settle(const struct adapter_settings *settings, struct arena *arena, struct snap snap,
                                 struct evidence_receipt *out, struct error *error);

#endif
