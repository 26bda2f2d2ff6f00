/* The evidence kernel: the one process that reads holdouts. docs/evidence.md is the manual.
 *
 * Its folder has kernel.db (budgets, capsules and the log), holdouts/ (their rows), log.key, and the files below. */
#ifndef TALLYROD_KERNEL_KERNEL_H
#define TALLYROD_KERNEL_KERNEL_H

#include "http/server.h"
#include "kernel/policy.h"
#include "market/market.h"

/* Each holds one line. */
#define KERNEL_OWNER_TOKEN_FILE "owner-token"
#define KERNEL_AGENT_TOKEN_FILE "agent-token"
#define KERNEL_KEY_FILE "log.pub"
#define KERNEL_URL_FILE "url"

struct kernel_settings {
    const char *folder;
    struct http_front front;
    struct kernel_policy policy;
    const struct market *market; /* for reading jobs; or NULL */
};

/* Serves until the process is asked to stop. */
MUST_USE enum status kernel_serve(struct arena *arena, const struct kernel_settings *settings, struct error *error);

MUST_USE enum status kernel_read_line(struct arena *arena, const char *folder, const char *file, const char **out,
                                      struct error *error);

#endif
