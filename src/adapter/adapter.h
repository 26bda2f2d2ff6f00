/* Stands between an agent and the evidence kernel, and in front of the agent's other MCP servers. docs/adapter.md is
 * the manual. */
#ifndef TALLYROD_ADAPTER_ADAPTER_H
#define TALLYROD_ADAPTER_ADAPTER_H

#include "adapter/rules.h"
#include "evidence/client.h"
#include "mcp/files.h"
#include "mcp/toolbox.h"

struct adapter_settings {
    struct adapter_rules rules;
    struct kernel_client kernel;
    struct files files;
    const char *state_folder;
};

/* Starts the servers, which the arena stops. The settings must outlive the toolbox's use. */
MUST_USE enum status adapter_open(struct arena *arena, const struct adapter_settings *settings, struct toolbox *out,
                                  struct error *error);

#endif
